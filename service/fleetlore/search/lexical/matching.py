"""Looks a query's terms up in the index, with guesses at their spellings."""

from collections.abc import Collection

import numpy as np

from fleetlore.search.index import layout
from fleetlore.search.index.postings import CHANGES, ONCE, Mask, Places, Postings, Run, among, postings_of
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.lexical import typos
from fleetlore.search.lexical.relevance import WORTH_PRUNING, Evidence
from fleetlore.search.lexical.typos import Guess
from fleetlore.store.records import View
from fleetlore.text.terms import words
from fleetlore.text.terms.query import Analyses, Term, terms_of

_MAX_TERMS, _AT_EACH_END = 256, 32
_LONG_QUERY_KEYS = 32_768
_MOST_CHECKED = 64


class Query:
    """A query's terms, and the forms that are looked up for them at once."""

    def __init__(self, text: str, analyses: Analyses) -> None:
        self.text, self.analyses, self.terms = text, analyses, terms_of(text, analyses)
        self.rows = _rows_for(self.terms[:_MAX_TERMS], analyses)

    def buckets(self) -> list[bytes]:
        return [layout.asked_hash(row.form)[:2] for row in self.rows]


def _rows_for(terms: list[Term], analyses: Analyses) -> list[Guess]:
    exact = [Guess(number, form) for number, term in enumerate(terms) for form in term.forms]
    return exact + typos.cheap(terms, analyses)


class Matching:
    """What the index holds for one query."""

    def __init__(self, searcher: Searcher, reader: IndexReader) -> None:
        self._searcher, self._reader, self._analyses = searcher, reader, searcher.analyses

    async def read(self, query: Query) -> None:
        self._terms, self._rows = query.terms, [*query.rows]
        if len(query.terms) > _MAX_TERMS:
            self._terms = await self._most_telling(query.terms)
            self._rows = _rows_for(self._terms, self._analyses)
        self._exact = sum([len(term.forms) for term in self._terms])
        forms = self._searcher.terms = [row.form for row in self._rows]
        self._postings = await self._reader.read(forms)

    def changers(self) -> Places:
        """The facts that state a change of one of the query's terms, or give it a number."""
        return self._postings.places.take((self._postings.codes & CHANGES).nonzero()[0])

    async def evidence(self, mask: Mask | None, spelt_right: Collection[str]) -> Evidence:
        """The postings to rank by. Typos cost many look-ups, so they are tried only for unknown words."""
        if not all(self._postings.counts[: self._exact]):
            await self._guess_at_unknown(spelt_right)
        if guessed := sum(self._postings.counts[self._exact :]):
            self._postings.codes[-guessed:] &= ONCE - 1
            await self._check(mask)
        minor = [term.is_minor for term in self._terms]
        return Evidence(self._by_term(), [False] * len(minor) if all(minor) else minor)

    def forms_at(self, places: list[int], terms: list[list[int]]) -> list[list[str]]:
        """The forms in which the record at each place has these terms."""
        rows = self._rows
        if self._is_plain():
            return [[rows[term].form for term in some] for some in terms]
        wanted = np.array(places, np.int32)
        forms: list[dict[int, str]] = [{} for _ in places]
        for row, run in zip(rows, self._postings.runs(), strict=True):
            for i in among(run.places, wanted)[1].nonzero()[0].tolist() if len(run.places) else ():
                forms[i].setdefault(row.term, row.form)  # an exact form wins
        return [
            list(dict.fromkeys(map(has.__getitem__, some))) for has, some in zip(forms, terms, strict=True)
        ]

    def _is_plain(self) -> bool:
        """Whether each term is found in one form."""
        return len(self._terms) == self._exact and not any(self._postings.counts[self._exact :])

    def _by_term(self) -> Postings:
        if self._is_plain():
            return self._postings._replace(counts=self._postings.counts[: self._exact])
        owners = [row.term for row in self._rows]
        if len(self._postings.places) < WORTH_PRUNING:
            return self._postings.in_order(owners, len(self._terms))
        forms: list[list[Run]] = [[] for _ in self._terms]
        for term, run in zip(owners, self._postings.runs(), strict=True):
            forms[term] += [run] * bool(len(run.places))
        return postings_of(
            [runs if len(runs) < 2 else postings_of([runs]).in_order().runs() for runs in forms]
        )

    async def _most_telling(self, terms: list[Term]) -> list[Term]:
        """Cuts a long query to its ends, where people put the question, and its rarest known terms."""
        half = max(self._reader.affords(_LONG_QUERY_KEYS), _MAX_TERMS) // 2
        terms = terms[:half] + terms[half:][-half:]
        hashes = {form: layout.term_hash(form) for term in terms for form in term.forms}
        counts = await self._reader.count(hashes)
        known = [(count, term) for term in terms if (count := max([counts[form] for form in term.forms]))]
        ends = {*terms[:_AT_EACH_END], *terms[-_AT_EACH_END:]}
        between = [term for _, term in sorted(known) if term not in ends]
        kept = ends.union(between[: _MAX_TERMS - len(ends)])
        return [term for term in terms if term in kept]

    async def _guess_at_unknown(self, spelt_right: Collection[str]) -> None:
        known = {row.term for row, count in zip(self._rows, self._postings.counts, strict=True) if count}
        unknown = {
            number: term
            for number, term in enumerate(self._terms)
            if not (number in known or term.is_minor or term.part in spelt_right)
        }
        if guesses := await typos.for_unknown(self._reader, unknown, self._analyses):
            await self._add(guesses[:_MAX_TERMS])

    async def _add(self, guesses: list[Guess]) -> None:
        more = await self._reader.read([guess.form for guess in guesses])
        self._postings = self._postings.joined(more)
        self._rows += guesses
        self._searcher.terms = [row.form for row in self._rows]

    async def _check(self, mask: Mask | None) -> None:
        """Drops the guesses that their records' own words do not bear out, and those too many to check."""
        postings = self._postings
        if not any(count and row.check for row, count in zip(self._rows, postings.counts, strict=True)):
            return
        rows = postings.owners()
        kept = np.array([row.check is None for row in self._rows])[rows]
        doubtful = np.flatnonzero(~kept if mask is None else ~kept & mask[postings.places])
        rarest_first = np.lexsort((-postings.places[doubtful], np.take(postings.counts, rows[doubtful])))
        doubtful = doubtful[rarest_first[:_MOST_CHECKED]]
        views = await self._searcher.fetch(self._reader.records_at(postings.places[doubtful]))
        for i, view in zip(doubtful.tolist(), views, strict=True):
            check = self._rows[rows[i]].check
            kept[i] = bool(view and check and check(_words_of(view)))
        self._postings = postings.only(kept)


def _words_of(view: View) -> str:
    record, merged = view.record, view.merged
    texts = [record.text, record.body.get("key") or "", *record.tags, *(merged.wordings if merged else ())]
    return " ".join(words.split(" ".join(texts))[0]).casefold()
