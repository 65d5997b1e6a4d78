"""The analyzer: turns a text into the terms that the index matches on.

When a text would give other terms, raise `ANALYZER` in `store/formats.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from fleetlore.text.terms import words
from fleetlore.text.terms.memo import Memo
from fleetlore.text.terms.stemming import Stemming

_Value = TypeVar("_Value")

ENGLISH = ("en",)
_WRITTEN_WORDS = 100_000


class Analyzer:
    def __init__(self, languages: tuple[str, ...]) -> None:
        self.stemming = Stemming(languages)
        self._known = Memo(self._word_terms)

    def terms(
        self, text: str, split_unspaced: Callable[[str], list[str]] = words.characters_and_pairs
    ) -> list[str]:
        return self._analyze(text, split_unspaced, self._known, str)

    def encoder(
        self, encode: Callable[[str], _Value], encode_hint: Callable[[str], _Value]
    ) -> Callable[[str], list[_Value]]:
        """Gives a text's terms and hints, encoded. A known word costs it one look-up.

        A hint is another way to write a word, by which a query finds it as a guess.
        """

        stop_words, stems = self.stemming.stop_words, self.stemming.stems

        def encoded(word: str) -> tuple[_Value, ...]:
            # Ids and rare plain words are most of what no cache has seen, so they take a short cut.
            if len(word) < words.LONG_HASH:
                if not (bare := word.rstrip(".,")).isalpha():
                    if words.PLAIN_ID.fullmatch(bare) and not words.VERSIONED.fullmatch(bare):
                        return (encode(bare),)
                elif (bare.islower() or bare.istitle()) and bare.isascii() and bare.lower() not in stop_words:
                    return tuple(map(encode, stems(bare.lower())))
            found = self._word_terms(word)
            hints = [term[: words.SHORT_HASH] for term in found if words.is_long_hash(term)]
            others = [name[1] for term in found if (name := words.VERSIONED.fullmatch(term))]
            if "-" in word and (closed := words.closed_up(word)):
                others.append(closed)
            hints += [stem for other in others for stem in stems(other) if stem not in found]
            return (*map(encode, found), *map(encode_hint, hints))

        known, encode_once = Memo(encoded, _WRITTEN_WORDS), Memo(encode, _WRITTEN_WORDS).__getitem__
        return lambda text: self._analyze(text, words.characters_and_pairs, known, encode_once)

    def _word_terms(self, word: str) -> Sequence[str]:
        stemming = self.stemming
        return [stem for part in words.parts(word, stemming.stop_words) for stem in stemming.stems(part)]

    def _analyze(
        self,
        text: str,
        split_unspaced: Callable[[str], list[str]],
        word_terms: Mapping[str, Sequence[_Value]],
        encode: Callable[[str], _Value],
    ) -> list[_Value]:
        spaced, runs = words.split(text, self.stemming.needs_accents)
        found = [*chain.from_iterable(map(word_terms.__getitem__, spaced))]
        for run in runs:
            found += map(encode, split_unspaced(run))
        # "To be or not to be" has nothing but stop words to be found by.
        return found or [encode(bare) for word in spaced if (bare := word.strip(words.JOINERS).casefold())]


analyzer_for = lru_cache(maxsize=16)(Analyzer)


def terms(text: str, languages: tuple[str, ...] = ENGLISH) -> list[str]:
    """The terms of a document, repeats kept."""
    return analyzer_for(languages).terms(text)


def query_terms(text: str, languages: tuple[str, ...] = ENGLISH) -> list[str]:
    """The distinct terms of a query."""
    return list(dict.fromkeys(analyzer_for(languages).terms(text, words.likely_words)))
