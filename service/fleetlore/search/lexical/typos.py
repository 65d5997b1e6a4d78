"""Chooses the guesses at a query's spellings that are worth looking up."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from fleetlore.search.index.reader import IndexReader
from fleetlore.text.terms import spelling, words
from fleetlore.text.terms.analyzer import analyzer_for
from fleetlore.text.terms.query import Analyses, Term, stems

_SHORT_QUERY = 3
_MOST_CHEAP, _MOST_UNKNOWN = 64, 4
_KEYS, _FEWEST_FORMS = 8192, 128  # to read for one query's unknown words


class Guess(NamedTuple):
    term: int  # the number of the term that it stands in for
    form: str
    check: Callable[[str], bool] | None = None  # of a record's words, where the index cannot tell


def cheap(terms: list[Term], analyses: Analyses) -> list[Guess]:
    """The few that are looked up with the query itself: hashes of another length, and other spacing."""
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
    """For words that no record has: those a typo away, and pairs of words, that some record does have."""
    plain = [(number, term.part) for number, term in unknown.items() if spelling.is_plain(term)]
    plain = sorted(plain, key=lambda item: -len(item[1]))[:_MOST_UNKNOWN]
    if not plain:
        return []
    stemming = analyzer_for(analyses[0]).stemming
    ignored = (stemming.stop_words, stemming.function_words)
    by_turns = chain.from_iterable(zip_longest(*(_candidates(*item, analyses, ignored) for item in plain)))
    tried = list(islice(filter(None, by_turns), max(reader.affords(_KEYS), _FEWEST_FORMS)))
    forms = list({guess.form for guesses in tried for guess in guesses})
    counts = dict(zip(forms, await reader.count(forms), strict=True))
    rarest = (min(guesses, key=lambda guess: counts[guess.form]) for guesses in tried)
    return list(dict.fromkeys(guess for guess in rarest if counts[guess.form]))


def _candidates(
    number: int, word: str, analyses: Analyses, ignored: tuple[Collection[str], Collection[str]]
) -> Iterator[list[Guess]]:
    """Lists of guesses that a record must have all of."""
    stop_words, function_words = ignored
    for halves in spelling.halves(word):
        check = partial(spelling.has_halves, first=halves[0], second=halves[1])
        yield [Guess(number, stems(half, analyses)[0], check) for half in halves if half not in stop_words]
    for meant in spelling.corrections(word):
        if meant not in stop_words and meant not in function_words:
            for form in stems(meant, analyses):
                yield [Guess(number, form)]
