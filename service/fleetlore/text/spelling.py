"""Telling another spelling of a word (an inflection, a synonym, a typo) from another word."""

import re
from functools import cached_property
from itertools import pairwise

import Stemmer
from rapidfuzz.distance import OSA

from fleetlore.text import guard_words as known
from fleetlore.text.synonyms import GROUPS
from fleetlore.text.wording import split_words

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_PLACES = {key: (y, x + y / 2) for y, row in enumerate(_KEY_ROWS) for x, key in enumerate(row)}
_LONGEST_WORD = 40
# Endings that make another form of a word and that the stemmer leaves: north, northern.
_ENDINGS = frozenset({"al", "an", "ary", "ern", "ial", "ian", "ic", "ical", "ish", "ly", "me", "ous"})

_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?:[-_./@\\]|::)++[A-Za-z0-9]++)++")
_CHUNK = re.compile(r"[\w./@\\-]+", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_/@\\\d]|[a-z][A-Z]|\w\.[a-z]")
_CAPITALS = re.compile(r"\b[A-Z]{2,5}\b")
_NAME = re.compile(r"\b[A-Z][a-z]{1,5}\b")

_stemmer = Stemmer.Stemmer("english", 0)  # no cache: it would hold on to erased words


def _stem(word: str) -> str:
    return str(_stemmer.stemWord(word)) if word.isalpha() and len(word) <= _LONGEST_WORD else word


def _number_groups() -> dict[str, set[int]]:
    numbers: dict[str, set[int]] = {}
    for number, group in enumerate(GROUPS):
        for word in group:
            numbers.setdefault(_stem(word), set()).add(number)
    return numbers


_GROUPS_OF = _number_groups()
_REAL_WORDS = known.LOOKALIKES | known.FILLERS | known.LINKS | known.REVERSALS | known.NUMERALS


class Spelling:
    """What the way that two texts are written says about their words."""

    def __init__(self, one: str, other: str) -> None:
        self._texts = (one, other)

    def same_word(self, one: str, other: str) -> bool:
        if not _same_sense(one, other) and not self._is_typo(one, other):
            return False
        return one not in self._identifiers or other not in self._identifiers

    @cached_property
    def joints(self) -> set[tuple[str, str]]:
        """Neighbouring words that are parts of one name, as in `api-v2` or `/var/log`."""
        names = set(_COMPOUND.findall(" ".join(self._texts)))
        return {pair for name in names for pair in pairwise(split_words(name))}

    @cached_property
    def acronyms(self) -> set[str]:
        """Words in capitals within a text that is not: US and IT are no filler."""
        return {
            word.lower() for text in self._texts if not text.isupper() for word in _CAPITALS.findall(text)
        }

    @cached_property
    def _identifiers(self) -> set[str]:
        chunks = _CHUNK.findall(" ".join(self._texts))
        return self.acronyms.union(split_words(" ".join(filter(_LOOKS_LIKE_CODE.search, chunks))))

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


def _same_sense(one: str, other: str) -> bool:
    (short, short_stem), (long, long_stem) = ((word, _stem(word)) for word in sorted((one, other), key=len))
    return (
        short_stem == long_stem
        or not _GROUPS_OF.get(short_stem, set()).isdisjoint(_GROUPS_OF.get(long_stem, ()))
        or (len(short) > 3 and any(long.removeprefix(root) in _ENDINGS for root in (short, short_stem)))
    )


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
