"""Telling another spelling of a word (an inflection, a synonym, a typo) from another word."""

import re
from functools import cached_property
from itertools import pairwise

import Stemmer
from rapidfuzz.distance import OSA

from fleetlore.text.hygiene.grammar import is_past
from fleetlore.text.similarity import guard_words as known
from fleetlore.text.similarity.synonyms import GROUPS
from fleetlore.text.similarity.wording import split_words

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_PLACES = {key: (y, x + y / 2) for y, row in enumerate(_KEY_ROWS) for x, key in enumerate(row)}
_LONGEST_WORD, _LONGEST_DENIAL = 40, 7
# Endings that make another form of a word and that the stemmer leaves: north, northern.
_ENDINGS = frozenset({"al", "an", "ary", "ern", "ial", "ian", "ic", "ical", "ish", "ly", "me", "ous"})
_INFLECTIONS = (("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))

_COMPOUND = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:(?:[-_./@\\]|::)++[A-Za-z0-9]++)++")
_CHUNK = re.compile(r"[\w./@\\-]+", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_/@\\\d]|[a-z][A-Z]|\w\.[a-z]")
_CAPITALS = re.compile(r"\b[A-Z]{2,5}\b")
_NAME = re.compile(r"\b[A-Z][a-z]{1,5}\b")
_WITHIN_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\d_a-z]\w+")
_HAN = re.compile("[\u3400-\u9fff]")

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
_REAL_WORDS = known.LOOKALIKES.union(known.FILLERS, known.LINKS, known.REVERSALS, known.NUMERALS, *GROUPS)


class Spelling:
    """What the way that two texts are written says about their words."""

    def __init__(self, one: str, other: str) -> None:
        self._texts = (one, other)

    def same_word(self, one: str, other: str) -> bool:
        if _same_sense(one, other):
            if self._is_another_stage(one, other):
                return False
        elif not self._is_typo(one, other):
            return False
        return not ({one, other} <= self._identifiers or self._are_names(one, other))

    def may_deny(self, word: str) -> bool:
        """Whether it is a short word of a language whose negations the guard does not know."""
        if len(word) > _LONGEST_DENIAL or not word[0].isalpha() or _is_known(word):
            return False
        return word[0] >= "\u0370" or not self._is_in_known_language  # Latin letters end there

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
    def _is_in_known_language(self) -> bool:
        words = {word for word in split_words(" ".join(self._texts)) if word[0].isalpha()}
        return not known.ENGLISH.isdisjoint(words) or 2 * sum(map(_is_known, words)) > len(words)

    @cached_property
    def _names(self) -> set[str]:
        texts = " | ".join(text for text in self._texts if not text.istitle())
        return {word.casefold() for word in _WITHIN_SENTENCE.findall(texts) if word.istitle()}

    def _are_names(self, one: str, other: str) -> bool:
        """Whether both have a capital within a sentence, and are no common words: Daniel and Daniela."""
        return {one, other} <= self._names and not (_is_real(one) or _is_real(other))

    def _is_another_stage(self, one: str, other: str) -> bool:
        """Whether one is done and the other under way, or still to do, as a verb that opens a text is."""
        if is_past(one) == is_past(other):
            return False
        undone = other if is_past(one) else one
        return undone.endswith("ing") or any(split_words(text[:80])[:1] == [undone] for text in self._texts)

    @cached_property
    def _short_names(self) -> set[str]:
        return {name.lower() for name in _NAME.findall(" ".join(self._texts))}

    def _is_typo(self, one: str, other: str) -> bool:
        """Whether one slip of the hand explains the difference better than another word does."""
        short, long = sorted((one, other), key=len)
        if not 3 <= len(short) <= _LONGEST_WORD or OSA.distance(one, other, score_cutoff=1) > 1:
            return False
        real = _is_real(one) + _is_real(other)
        if real == 2 or not (one + other).isalpha():
            return False
        if sorted(one) == sorted(other):
            return True
        # A letter in front can deny a word (möjlig, omöjlig), and a last vowel makes another name.
        if not real and (long[1:] == short or (short.startswith(long[:-1]) and long[-1] in "aeio")):
            return False
        # Dana and Dina, or Alex and Alexa, are two people.
        names = not real and {one, other} <= self._short_names
        if len(short) < len(long):
            return not (names and long.startswith(short))
        if names or len(one) == 3:
            return False
        # Another letter at the start of a word, or in a short one, more often makes another word.
        at = next(at for at, letter in enumerate(one) if letter != other[at])
        return len(one) >= (5 - real if at else 9) or _neighbouring_keys(one[at], other[at])


def _same_sense(one: str, other: str) -> bool:
    (short, short_stem), (long, long_stem) = ((word, _stem(word)) for word in sorted((one, other), key=len))
    return (
        short_stem == long_stem
        or not _GROUPS_OF.get(short_stem, set()).isdisjoint(_GROUPS_OF.get(long_stem, ()))
        or (len(short) > 3 and any(long.removeprefix(root) in _ENDINGS for root in (short, short_stem)))
    )


def _is_real(word: str) -> bool:
    return word in _REAL_WORDS or any(
        word.endswith(ending) and word.removesuffix(ending) + restored in _REAL_WORDS
        for ending, restored in _INFLECTIONS
    )


def _is_known(word: str) -> bool:
    return _is_real(word) or bool(_HAN.match(word))


def _neighbouring_keys(one: str, other: str) -> bool:
    if one not in _KEY_PLACES or other not in _KEY_PLACES:
        return False
    return all(abs(a - b) <= 1 for a, b in zip(_KEY_PLACES[one], _KEY_PLACES[other], strict=True))
