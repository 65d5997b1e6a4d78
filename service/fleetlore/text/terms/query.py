"""What a query asks of the index."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from fleetlore.text.terms import words
from fleetlore.text.terms.analyzer import analyzer_for
from fleetlore.text.terms.memo import Memo

Analyses = tuple[tuple[str, ...], ...]  # each set of languages that records may be indexed by


class Term(NamedTuple):
    forms: tuple[str, ...]  # a record has the term if it has any of these
    part: str  # as it was written, in lower case and without accents
    word: str = ""  # what it is a part of
    is_minor: bool = False  # a function word


def terms_of(query: str, analyses: Analyses) -> list[Term]:
    """Its distinct terms, in order. None if it has no words."""
    analyzers = [analyzer_for(languages) for languages in analyses]
    spaced, runs = words.split(query, any(analyzer.stemming.needs_accents for analyzer in analyzers))
    if len(spaced) > 1 and spaced[-1].rstrip(".") == "a":  # no article ends a question
        spaced[-1] = "A"
    known = _known_words(analyses)
    found = [term for word in spaced for term in known[word]]
    found += [Term((pair,), pair) for run in runs for pair in words.likely_words(run)]
    if not found:
        found = [Term((term,), term) for term in analyzers[0].terms(query)]
    distinct: dict[str, Term] = {}
    for term in found:
        if distinct.setdefault(term.forms[0], term).is_minor:
            distinct[term.forms[0]] = term
    return list(distinct.values())


def stems(part: str, analyses: Analyses) -> tuple[str, ...]:
    if len(analyses) == 1:
        return analyzer_for(analyses[0]).stemming.stems(part)
    return tuple(dict.fromkeys(stem for languages in analyses for stem in stems(part, (languages,))))


@lru_cache(maxsize=16)
def _known_words(analyses: Analyses) -> Memo[str, Sequence[Term]]:
    return Memo(lambda word: _word_terms(word, analyses))


def _word_terms(word: str, analyses: Analyses) -> Sequence[Term]:
    function_words = analyzer_for(analyses[0]).stemming.function_words
    found: dict[str, Term] = {}
    for languages in analyses:
        stemming = analyzer_for(languages).stemming
        spelling = word if stemming.needs_accents else words.without_accents(word)
        for part in words.parts(spelling, stemming.stop_words):
            plain, forms = words.without_accents(part), stemming.stems(part)
            if term := found.get(plain):
                found[plain] = term._replace(forms=tuple(dict.fromkeys(term.forms + forms)))
            elif forms:
                is_name = word == "A" or word[1:].isupper()
                found[plain] = Term(forms, plain, word, part in function_words and not is_name)
    return list(found.values())
