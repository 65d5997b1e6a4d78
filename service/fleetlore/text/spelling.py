"""Telling another spelling of a word (an inflection, a synonym, a typo) from another word."""

import re
from functools import cached_property

import Stemmer
from rapidfuzz.distance import OSA

from fleetlore.text import guard_words as known
from fleetlore.text.wording import split_words

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_PLACES = {key: (y, x + y / 2) for y, row in enumerate(_KEY_ROWS) for x, key in enumerate(row)}
_LONGEST_WORD = 40

_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?:[-_./@\\]|::)++[A-Za-z0-9]++)++")
_CHUNK = re.compile(r"[\w./@\\-]+", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_/@\\\d]|[a-z][A-Z]|\w\.[a-z]")
_NAME = re.compile(r"\b[A-Z][a-z]{1,5}\b")

_stemmer = Stemmer.Stemmer("english", 0)  # no cache: it would hold on to erased words


def _stem(word: str) -> str:
    return str(_stemmer.stemWord(word)) if word.isalpha() and len(word) <= _LONGEST_WORD else word


_SENSES = {_stem(word): _stem(head) for word, head in known.SAME_AS.items()}
_REAL_WORDS = known.LOOKALIKES | known.FILLERS | known.LINKS | known.REVERSALS | known.NUMERALS


class Spelling:
    """What the way that two texts are written says about their words."""

    def __init__(self, one: str, other: str) -> None:
        self._texts = (one, other)

    def same_word(self, one: str, other: str) -> bool:
        if sense(one) != sense(other) and not self._is_typo(one, other):
            return False
        return one not in self._identifiers or other not in self._identifiers

    @cached_property
    def joints(self) -> set[tuple[str, str]]:
        """Neighbouring words that are parts of one name, as in `api-v2` or `/var/log`."""
        parts = split_words(" 0x0 ".join(_COMPOUND.findall(" ".join(self._texts))))
        return set(zip(parts, parts[1:], strict=False))

    @cached_property
    def _identifiers(self) -> set[str]:
        chunks = _CHUNK.findall(" ".join(self._texts))
        return set(split_words(" ".join(filter(_LOOKS_LIKE_CODE.search, chunks))))

    @cached_property
    def _short_names(self) -> set[str]:
        return {name.lower() for name in _NAME.findall(" ".join(self._texts))}

    def _is_typo(self, one: str, other: str) -> bool:
        if not _one_slip_apart(one, other) or (_is_real(one) and _is_real(other)):
            return False
        # Dana and Dina are two people, but Redis and Reids, or Failed and Faild, are one word.
        if sorted(one) == sorted(other) or _is_real(one) or _is_real(other):
            return True
        return not {one, other} <= self._short_names


def sense(word: str) -> str:
    """A key that a word shares with its inflections and close synonyms."""
    stem = _stem(word)
    return _SENSES.get(stem, stem)


def _is_real(word: str) -> bool:
    if word in _REAL_WORDS:
        return True
    stem = _stem(word)
    # The stemmer also trims misspellings ("tabl", "updatd"), so ask for a regular ending.
    regular = (f"{stem}s", f"{stem}ed", f"{stem}ing", f"{stem[:-1]}ed", f"{stem[:-1]}ing")
    return stem in _REAL_WORDS and (word in regular[:3] or (stem.endswith("e") and word in regular))


def _one_slip_apart(one: str, other: str) -> bool:
    length = max(len(one), len(other))
    if not 3 <= length <= _LONGEST_WORD or OSA.distance(one, other, score_cutoff=1) > 1:
        return False
    if not (one + other).isalpha():
        return False
    if len(one) != len(other):
        return length > 3
    changed = [(at, a, b) for at, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
    if len(changed) == 2:
        return True
    # Another letter in a short word, or at the start of one, more often makes another word.
    at, a, b = changed[0]
    return length >= (5 if at else 9) or (length > 3 and _neighbouring_keys(a, b))


def _neighbouring_keys(one: str, other: str) -> bool:
    if one not in _KEY_PLACES or other not in _KEY_PLACES:
        return False
    return all(abs(a - b) <= 1 for a, b in zip(_KEY_PLACES[one], _KEY_PLACES[other], strict=True))
