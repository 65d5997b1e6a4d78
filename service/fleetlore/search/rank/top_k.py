"""Chooses the best of the records that match, by relevance and credit."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.credit_levels import Levels
from fleetlore.search.index.postings import Places
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import FETCH_LIMIT, Searcher
from fleetlore.search.lexical import bm25
from fleetlore.search.lexical.maxscore import Factors
from fleetlore.search.lexical.relevance import Leaders
from fleetlore.search.rank.feedback import Feedback, applied
from fleetlore.search.rank.verdict_weights import Lesson
from fleetlore.store.credit import LEVEL_MEANS
from fleetlore.store.records import View

_FACTORS = np.array([*map(bm25.credit_factor, LEVEL_MEANS)], np.float32)
_FACTORS_AT_BEST = np.array([_FACTORS[0], *[_FACTORS[-1]] * 255], np.float32)
_LEVEL_ERROR = 0.98
_NO_LESSON = Lesson()

Lead = Callable[[int], Leaders]  # gives that many of the best, with the relevance that is their own


@dataclass
class Match:
    view: View
    relevance: float
    factor: float
    terms: list[str]
    closeness: float | None = None
    replaces: str | None = None
    lesson: Lesson = _NO_LESSON
    explored: bool = False

    @property
    def score(self) -> float:
        return self.relevance * self.factor


def credit_factor(view: View, searcher: Searcher) -> float:
    """A record's credit factor, from its plain verdicts that the policy lets count."""
    return (
        bm25.credit_factor(searcher.rules_for(view).counted(view.credit).plain.mean) if view.credit else 1.0
    )


def factors_for(levels: Levels | None, is_selective: bool) -> Factors | None:
    """Levels count every plain verdict. Where only some count, any credited record may be the best."""
    if not levels:
        return None
    of_levels = _FACTORS_AT_BEST if is_selective else _FACTORS
    return Factors(levels, of_levels, max(1.0, float(of_levels[levels.highest])))


async def choose(
    searcher: Searcher,
    reader: IndexReader,
    feedback: Feedback,
    leaders: Lead,
    factors: Factors | None,
    k: int,
    least: float,
) -> dict[int, Match]:
    """The best `k` by place, best first. Fetches only the records that may be among them."""
    slack = 1.0 if searcher.is_selective else _LEVEL_ERROR
    matches: dict[tuple[str, str], tuple[int, Match]] = {}
    queue, count = _Queue(leaders, dict(feedback.known), factors, least, k), k
    while best := queue.best():
        if len(matches) >= k:
            to_beat = heapq.nlargest(k, ((match.score, place) for place, match in matches.values()))[-1]
            if (best[0] * slack, best[1]) < to_beat:
                break
        (places, own), count = queue.take(count), min(2 * count, FETCH_LIMIT)
        views = await searcher.fetch(reader.records_at(places))
        fetched = [*zip(views, places.tolist(), own.tolist(), strict=True)]
        await feedback.read(place for view, place, _ in fetched if view and view.credit.has_queries)
        for view, place, score in fetched:
            if view:
                lesson = feedback.known.get(place, _NO_LESSON)
                factor = credit_factor(view, searcher) * lesson.factor
                match = Match(view, score + lesson.learned, factor, [], lesson=lesson)
                matches.setdefault(view.identity, (place, match))
    return dict(heapq.nlargest(k, matches.values(), key=lambda found: (found[1].score, found[0])))


class _Queue:
    """The matches, by the most that each may score. It works out no more of them than are taken."""

    def __init__(
        self, leaders: Lead, known: dict[int, Lesson], factors: Factors | None, least: float, k: int
    ) -> None:
        self._leaders, self._known, self._factors, self._least = leaders, known, factors, least
        self._taken = 0
        self._rank(k + 1)

    def best(self) -> tuple[float, int] | None:
        """The next one's highest score, and its place."""
        if not len(following := self._following(1)):
            return None
        return float(self._ceilings[following[0]]), int(self._places[following[0]])

    def take(self, count: int) -> tuple[Places, bm25.Scores]:
        """The next `count` places, and their relevance before verdicts add to it."""
        following = self._following(count)
        self._taken += count
        return self._places[following], self._own[following]

    def _following(self, count: int) -> NDArray[np.intp]:
        if (end := self._taken + count) > self._depth:
            self._rank(4 * end)
        return self._order[self._taken : end]

    def _rank(self, depth: int) -> None:
        known = self._known
        places, own = self._leaders(depth + sum(lesson.factor < 1 for lesson in known.values()))
        relevance, known_factors = applied(known, places, own)
        ceilings = (relevance * self._factors.at(places) if self._factors else relevance) * known_factors
        if self._least:
            kept = np.flatnonzero(relevance >= self._least)
            places, own, ceilings = places[kept], own[kept], ceilings[kept]
        self._places, self._own, self._ceilings = places, own, ceilings
        self._depth, self._order = depth, bm25.best_of(ceilings, depth)
