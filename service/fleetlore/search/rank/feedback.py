"""What verdicts and outcomes on like queries say of the records that a recall may give."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fleetlore.search.index.postings import NOWHERE, Mask, Places, among, numbered
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.index.section import Section, Spot
from fleetlore.search.lexical import bm25
from fleetlore.search.lexical.bm25 import Scores
from fleetlore.search.lexical.relevance import Relevance
from fleetlore.search.rank import query_fingerprint, verdict_weights
from fleetlore.search.rank.effects import Effects
from fleetlore.search.rank.outcomes import Outcomes, read_outcomes
from fleetlore.search.rank.verdict_weights import Lesson, Meaning, Table
from fleetlore.search.semantic.nearest import Nearness
from fleetlore.store.ledger import Ledger, read_asked
from fleetlore.store.scopes import Place, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import together

_CANDIDATES = 12  # by their own text, and as many by their verdicts
_PRESUMED = 3  # best matches that outcomes must not crowd out before they are tried
_MORE_IF_SELECTIVE = 8  # since the index also holds verdicts that do not count


class Suggested(NamedTuple):
    postings: list[bytes | None]  # for each term
    numbers: list[int]  # all that have verdicts, where they are few and meaning counts


@script
def _suggest(scope_id: Scope, terms: list[bytes], by_meaning: bool) -> Suggested: ...


@script
def read_ledgers(places: list[Place]) -> list[Ledger]:
    """The ledger at each place in turn, as many as fit in one reply."""


class Feedback:
    """One query's feedback. It reads only a few candidates' verdicts, so that its cost is bounded."""

    def __init__(self, searcher: Searcher, reader: IndexReader, near: Nearness) -> None:
        self.known: dict[int, Lesson] = {}  # by place
        self._searcher, self._reader = searcher, reader
        self._judged = [section for section in reader.sections if section.seen.has_queries]
        self._tables: dict[int, Table] = {}
        self._ledgers: dict[int, Ledger] = {}
        self._direct = 0.0
        self._effects: Effects | None = None
        self._outcomes, self._landmarks = Outcomes(), list[Spot]()
        self._most_suggested = _CANDIDATES * (_MORE_IF_SELECTIVE if searcher.is_selective else 1)
        self._is_active = bool(self._judged or searcher.run) or searcher.has_outcomes
        if self._is_active:
            each = (query_fingerprint.of_words(searcher.query, languages) for languages in searcher.analyses)
            self._terms = list(dict.fromkeys(term for terms in each for term in terms))
            self._meaning = near.asked and Meaning(query_fingerprint.of_meaning(near.asked[0]), near.asked[1])

    async def widen(self, ranked: Relevance, mask: Mask | None, k: int) -> Places:
        """Reads the verdicts of the best matches and of suggested records. Gives the places lifted."""
        if not self._is_active:
            return NOWHERE
        places, scores = ranked.leaders(3 * _CANDIDATES, mask)  # enough for the draw that follows, too
        if len(best := bm25.best_of(scores, _CANDIDATES)):
            self._direct = min(1, float(scores[best[0]]) / (1 + bm25.MEANING_WEIGHT * bool(self._meaning)))
        if self._searcher.run or self._searcher.has_outcomes:
            self._landmarks = self._reader.records_at(places[best[: query_fingerprint.LANDMARKS]])
            self._searcher.expect(self._landmarks)
        reads = [self._suggested(section, mask) for section in self._judged]
        if self._searcher.has_outcomes:
            reads.append(self._seen_by_like_runs(places[best[:_PRESUMED]].tolist(), mask))
            best = bm25.best_of(scores, 2 * _CANDIDATES) if self._searcher.run else best
        gains = sorted((gain for some in await together(reads) for gain in some), reverse=True)
        most = sum(gain == math.inf for gain, _ in gains) + self._most_suggested
        chosen = [*places[best].tolist(), *(place for _, place in gains[:most])]
        if self._searcher.has_outcomes:
            if self._searcher.run:
                relevance = _relevance_at(ranked, chosen, mask)
            else:
                relevance = dict(zip(places[best].tolist(), scores[best].tolist(), strict=True))
            self._effects = Effects(self._outcomes, self._searcher.run, relevance)
        await self.read(chosen)
        if self._effects:
            self._outcomes.luck = self._effects.luck(k)
        return np.array(sorted(place for place, each in self.known.items() if each.learned), np.int32)

    async def read(self, places: Iterable[int]) -> None:
        """Reads and weighs the verdicts and outcomes of those places that are not yet known."""
        if not (
            self._is_active and (new := [each for each in dict.fromkeys(places) if each not in self.known])
        ):
            return
        self.known |= dict.fromkeys(new, Lesson())
        await together([self._read_ledgers(section, new) for section in self._judged])
        for place in self._outcomes.cited.keys() & new:
            self._tables[place] = verdict_weights.joined(self._tables.get(place), self._outcomes.cited[place])
        if not self._tables.keys().isdisjoint(new):
            feedback = verdict_weights.weigh(
                [*self._tables.values()], self._terms, self._meaning, self._direct
            )
            weighed = dict(zip(self._tables, feedback, strict=True))
            self.known.update({place: weighed[place] for place in new if place in weighed})
        if self._effects:
            self.known.update({place: self._effects.added_to(self.known[place], place) for place in new})

    async def _read_ledgers(self, section: Section, places: list[int]) -> None:
        own = [place for place in places if section.start <= place < section.stop]
        spots = [spot.place for spot in self._reader.records_at(np.array(own, np.int32))]
        for place, ledger in zip(
            own, await section.layer.space.run_for_all(read_ledgers, spots), strict=True
        ):
            if ledger:
                self._ledgers[place] = ledger
                self._tables[place] = verdict_weights.table_of(ledger, section.layer.rules)

    async def outcomes(self) -> Outcomes:
        if not self._outcomes.landmarks:
            views = filter(None, await self._searcher.fetch(self._landmarks))
            self._outcomes.landmarks = [query_fingerprint.of_landmark(view.record.id) for view in views]
        return self._outcomes

    def judged(self) -> list[int]:
        """The places that are known to have verdicts."""
        return [*self._tables]

    def without_praise(self, place: int | None, authors: set[str | None]) -> Lesson:
        """What a record's verdicts say, less its authors' good ones that have no warrant."""
        if place is None or place not in self._ledgers:
            return Lesson()
        kept = (
            v for v in self._ledgers[place].listed() if v.grader not in authors or v.counted or not v.good
        )
        others = [table for other, table in self._tables.items() if other != place]
        own = verdict_weights.table_of(Ledger.of(kept), self._reader.section_at(place).layer.rules)
        return verdict_weights.weigh([own, *others], self._terms, self._meaning, self._direct)[0]

    async def _seen_by_like_runs(self, best: list[int], mask: Mask | None) -> list[tuple[float, int]]:
        landmarks = (await self.outcomes()).landmarks
        outcomes = await read_outcomes(self._searcher, self._reader, self._terms + landmarks, best)
        self._outcomes, outcomes.landmarks = outcomes, landmarks
        return [(math.inf, at) for at in (*outcomes.effects, *outcomes.cited) if mask is None or mask[at]]

    async def _suggested(self, section: Section, mask: Mask | None) -> list[tuple[float, int]]:
        """The records that most often proved right for the query's rarer terms: how often, and their places.

        Where meaning counts and few records have verdicts, all of those are to be read, and gain infinity.
        """
        terms = [*self._terms, *(query_fingerprint.bands(self._meaning.sketch) if self._meaning else ())]
        found = await section.layer.space.run(_suggest(section.seen.id, terms, bool(self._meaning)))
        postings = [each for each in found.postings if each]
        numbers, counts = read_asked(b"".join(postings))
        sizes = np.array([len(each) // 6 for each in postings], np.int64)
        numbers, positions = numbered(numbers)
        gains = np.bincount(positions, np.log1p(256 / sizes).repeat(sizes) * counts / (counts + 1.0))
        numbers = np.concatenate([numbers, np.array(found.numbers, np.int64)])
        places, known = section.places_of(numbers)
        gains = np.concatenate([gains, np.full(len(found.numbers), math.inf)])[known]
        if mask is not None:
            places, gains = places[mask[places]], gains[mask[places]]
        best = bm25.best_of(gains, self._most_suggested + len(found.numbers))
        return [*zip(gains[best].tolist(), places[best].tolist(), strict=True)]


def _relevance_at(ranked: Relevance, wanted: list[int], mask: Mask | None) -> dict[int, float]:
    rising = np.array(sorted(set(wanted)), np.int32)
    places, scores = ranked.leaders(3 * _CANDIDATES, mask, also=rising)
    positions, found = among(places, rising)
    matched = zip(rising[found].tolist(), scores[positions[found]].tolist(), strict=True)
    return dict.fromkeys(wanted, 0.0) | dict(matched)


def applied(known: dict[int, Lesson], places: Places, scores: Scores) -> tuple[Scores, Scores | float]:
    """Applies the known lessons to rising places. Gives their new relevance and their factors."""
    if not known:
        return scores, 1.0
    positions, found = among(places, np.array([*known], np.int32))
    learned, factors, _ = np.array([*known.values()], np.float32)[found].T
    relevance, all_factors = scores.copy(), np.ones_like(scores)
    relevance[positions[found]] += learned
    all_factors[positions[found]] = factors
    return relevance, all_factors
