"""Chooses the guesses at a query's spellings that are worth looking up."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

from fleetlore.search.index.layout import term_hash
from fleetlore.search.index.reader import IndexReader
from fleetlore.store.space import together
from fleetlore.text.terms import spelling, words
from fleetlore.text.terms.analyzer import analyzer_for
from fleetlore.text.terms.query import Analyses, Term, stems

_SHORT_QUERY = 3
_MOST_CHEAP, _MOST_UNKNOWN = 64, 4
_KEYS, _FEWEST_FORMS = 8192, 128  # to read for one query's unknown words
_SPELLING_BYTES = 400


class Guess(NamedTuple):
    term: int  # the number of the term that it stands in for
    form: str
    check: Callable[[str], bool] | None = None  # of a record's words, where the index cannot tell


_Spelling = tuple[str, Callable[[str], bool] | None]  # a guess's form and check


class _Candidates(NamedTuple):
    pairs: dict[tuple[str, str], list[str]]  # the forms of each pair of words that a word may be
    meant: list[str]  # and those of its corrections
    hashes: dict[str, bytes]


def cheap(terms: list[Term], analyses: Analyses) -> list[Guess]:
    """The guesses cheap enough for every query: hashes of another length, and other spacing."""
    guesses = []
    for number, term in enumerate(terms):
        if words.HEX.fullmatch(term.part):
            check = partial(spelling.has_hash, digits=term.part)
            guesses += [Guess(number, start, check) for start in spelling.hash_starts(term.part)]
        if "-" in term.word and (closed := words.closed_up(term.word)):
            guesses += [Guess(number, form) for form in stems(closed, analyses)]
        if serial := spelling.SERIAL.fullmatch(term.part):
            check = partial(spelling.has_serial, label=serial[1], number=serial[2])
            guesses.append(Guess(number, serial[2], check))
    for number, (first, second) in enumerate(pairwise(terms)):
        are_words = first.word.isalpha() and second.word.isalpha() and first.word != second.word
        if (are_words and len(terms) <= _SHORT_QUERY) or (first.part.isalpha() and second.part.isdigit()):
            forms = stems(first.part + second.part, analyses)
            guesses += [Guess(number + i, form) for form in forms for i in (0, 1)]
    return guesses[:_MOST_CHEAP]


async def for_unknown(reader: IndexReader, unknown: dict[int, Term], analyses: Analyses) -> list[Guess]:
    """Guesses for unknown words: indexed words one typo away, and splits into two words."""
    plain = [(number, term.part) for number, term in unknown.items() if spelling.is_plain(term)]
    plain = sorted(plain, key=lambda item: -len(item[1]))[:_MOST_UNKNOWN]
    if not plain:
        return []
    most = max(reader.affords(_KEYS), _FEWEST_FORMS) // len(plain)
    found = await together([_indexed(reader, word, analyses, most) for _, word in plain])
    return [Guess(number, *each) for (number, _), some in zip(plain, found, strict=True) for each in some]


async def _indexed(reader: IndexReader, word: str, analyses: Analyses, most: int) -> list[_Spelling]:
    """The candidates that some record has. A fleet asks for the same unknown words again and again."""
    name = "spellings", word, analyses, most
    found: list[_Spelling] | None = reader.recall(name)
    if found is None:
        pairs, meant, hashes = _candidates(word, analyses, most)
        counts, found = await reader.count(hashes), []
        for (first, second), both in pairs.items():
            if counts[rarest := min(both, key=counts.__getitem__)]:
                found.append((rarest, partial(spelling.has_halves, first=first, second=second)))
        found += [(form, None) for form in dict.fromkeys(filter(counts.__getitem__, meant))]
        reader.keep(name, found, _SPELLING_BYTES * len(found))
    return found


@lru_cache(maxsize=64)  # of about 50 KB each
def _candidates(word: str, analyses: Analyses, most: int) -> _Candidates:
    stemming = analyzer_for(analyses[0]).stemming
    stop_words, function_words = stemming.stop_words, stemming.function_words
    pairs = {
        halves: forms
        for halves in spelling.halves(word)
        if (forms := [stems(half, analyses)[0] for half in halves if half not in stop_words])
    }
    meant = [
        each for each in spelling.corrections(word) if each not in stop_words and each not in function_words
    ]
    room = most - len(pairs)
    found = [analyzer_for(languages).stemming.stems_of_all(meant[:room]) for languages in analyses]
    meant = [*chain.from_iterable(each[: room // len(analyses)] for each in found)]
    return _Candidates(pairs, meant, {form: term_hash(form) for form in chain(meant, *pairs.values())})
