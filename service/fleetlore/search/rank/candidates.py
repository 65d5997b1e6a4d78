"""The records that a query has fetched, for the stages that reorder them."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from operator import attrgetter

import numpy as np

from fleetlore.contract.arguments import Kind
from fleetlore.search.index.credit_levels import Levels
from fleetlore.search.index.postings import NOWHERE, Mask, Places, among
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.lexical.bm25 import Scores, best_of
from fleetlore.search.lexical.matching import Matching
from fleetlore.search.lexical.relevance import Leaders, Relevance
from fleetlore.search.rank.feedback import Feedback
from fleetlore.search.rank.outcomes import Outcomes
from fleetlore.search.rank.top_k import Lead, Match, choose, factors_for
from fleetlore.search.rank.verdict_weights import Lesson
from fleetlore.search.semantic.nearest import Nearness


class Candidates:
    def __init__(
        self,
        searcher: Searcher,
        reader: IndexReader,
        matching: Matching,
        near: Nearness,
        mask: Mask | None,
        ranked: Relevance,
        levels: Levels | None,
        size: int,
        least: float,  # relevance
    ) -> None:
        self.searcher, self.reader, self.size, self.least = searcher, reader, size, least
        self._drawn: set[int] = set()  # places
        self._matching, self._near, self._mask, self._ranked = matching, near, mask, ranked
        self._factors = factors_for(levels, searcher.is_selective)
        self._matches: dict[tuple[str, str], Match] = {}
        self._feedback = Feedback(searcher, reader, near)
        self._lifted = NOWHERE  # by their verdicts

    async def learn(self, k: int) -> None:
        """Reads the verdicts and outcomes that may change which are the best `k`."""
        self._lifted = await self._feedback.widen(self._ranked, self._mask, k)

    def likely(self, count: int) -> Places:
        """The places that a draw of that many will probably take."""
        places, scores = self._lead(self._mask)(count + 1)
        return places[best_of(scores * self._factors.at(places) if self._factors else scores, count)]

    async def draw_best(self) -> list[Match]:
        return await self._draw(self.searcher, self._lead(self._mask), self.size)

    async def draw_boosted(self, searcher: Searcher, within: Mask, boost: float) -> list[Match]:
        """Adds the best of those places that another searcher may see, with their relevance multiplied."""
        mask = within if self._mask is None else within & self._mask
        return await self._draw(searcher, self._lead(mask, boost), self.size)

    def of_kind(self, kind: Kind, count: int) -> "Candidates":
        """Other candidates, not yet drawn: the best of that kind alone."""
        sections = [section for section in self.reader.sections if section.seen.id.kind == kind]
        scopes = [section.seen for section in sections]
        part, (start, stop) = copy(self), (sections[0].start, sections[-1].stop)
        part._ranked = self._ranked.between(start, stop)
        part._lifted = self._lifted[(self._lifted >= start) & (self._lifted < stop)]
        part.searcher, part.size, part._matches = replace(self.searcher, scopes=scopes), count, {}
        return part

    async def draw_relevant(self, least: float, count: int) -> list[Match]:
        """Adds the best of those whose own text is that relevant."""

        def lead(depth: int) -> Leaders:
            places, scores = self._lead(self._mask, least=least)(depth)
            return Leaders(places[scores >= least], scores[scores >= least])

        return await self._draw(self.searcher, lead, count)

    async def draw_all(self, places: Places, scores: Scores) -> None:
        """Adds some of the runners-up, however low their own relevance is."""
        if len(places):
            await self._draw(self.searcher, lambda _: Leaders(places, scores), len(places), least=0)

    async def draw_credited(self, least: float, count: int) -> None:
        """Adds the best of the records with verdicts whose own text is that relevant."""

        def lead(depth: int) -> Leaders:
            places, scores = self._lead(self._mask, least=least)(depth + len(self._drawn))
            is_credited = np.isin(places, self._feedback.judged())
            if self._factors:
                is_credited |= self._factors.at(places) != 1
            is_credited &= ~np.isin(places, [*self._drawn])
            return Leaders(places[is_credited], scores[is_credited])

        if len(lead(count).places):
            await self._draw(self.searcher, lead, count)

    async def outcomes(self) -> Outcomes:
        return await self._feedback.outcomes()

    def lesson_without(self, match: Match, authors: set[str | None]) -> Lesson:
        place = self.reader.place_of(match.view.space, match.view.record.scope, match.view.record.number)
        return self._feedback.without_praise(place, authors)

    def terms_at(self, places: list[int]) -> list[list[str]]:
        return self._matching.forms_at(places, self._ranked.terms_at(places))

    def changers(self, runners_up: int) -> tuple[Places, Scores]:
        """The undrawn facts that state a change, among the best and the runners-up, by rising place."""
        if not len(changers := self._matching.changers()):
            return NOWHERE, np.empty(0, np.float32)
        known = np.array([*self._feedback.known], np.int32)
        places, scores = self._ranked.leaders(
            most := self.size + runners_up, self._mask, self._factors, 0, known
        )
        positions, found = among(places, changers)
        least = np.partition(scores, -most)[-most] if len(scores) > most else 0
        best = (
            positions[found & (scores.take(positions, mode="clip") >= least)][-most:]
            if len(places)
            else NOWHERE
        )
        best = np.array(sorted({i for i in best.tolist() if places[i] not in self._drawn}), np.intp)
        return places[best], scores[best]

    def add(self, matches: Iterable[Match]) -> None:
        """A record that is here already keeps the better of its two scores."""
        for match in matches:
            kept = self._matches.setdefault(match.view.identity, match)
            if kept is not match and match.score > kept.score:
                self._matches[match.view.identity] = match

    def best(self, count: int | None = None) -> list[Match]:
        return sorted(self._matches.values(), key=attrgetter("score"), reverse=True)[:count]

    def _lead(self, mask: Mask | None, boost: float = 1, least: float = 0) -> Lead:
        """Gives the matching records, and with relevance 0 those that only their verdicts bring in."""
        least = max(least, self.least / boost)
        known, lifted = np.array([*self._feedback.known], np.int32), self._lifted

        def lead(depth: int) -> Leaders:
            places, scores = self._ranked.leaders(depth, mask, self._factors, least, known)
            if len(lifted):
                positions, matched = among(places, lifted)
                if (new := ~matched if mask is None else ~matched & mask[lifted]).any():
                    places, scores = (
                        np.insert(places, positions[new], lifted[new]),
                        np.insert(scores, positions[new], 0),
                    )
            return Leaders(places, scores * boost)

        return lead

    async def _draw(
        self, searcher: Searcher, lead: Lead, count: int, least: float | None = None
    ) -> list[Match]:
        least = self.least if least is None else least
        top = await choose(searcher, self.reader, self._feedback, lead, self._factors, count, least)
        for (place, match), terms in zip(top.items(), self.terms_at([*top]), strict=True):
            match.terms = terms
            if self._near.closeness is not None:
                match.closeness = float(self._near.closeness[place])
        self._drawn |= top.keys()
        self.add(matches := list(top.values()))
        return matches
