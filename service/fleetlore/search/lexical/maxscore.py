"""Finds the few records that may be among the best, without adding up all postings (MaxScore).

Terms are taken by falling weight. Once those that are left cannot lift a new record to the best so far,
they are only looked up for the records that still have a chance. A neighbour never lifts a record above
itself, so each of the best has a high score of its own, or lies beside a record that has.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.credit_levels import Levels
from fleetlore.search.index.postings import NOWHERE, ONCE, Codes, Mask, Places, Postings, among
from fleetlore.search.lexical.bm25 import Scores, best_of

Units = NDArray[np.uint16]

_UNIT = 2**14  # in 1 of relevance, which stays below 4
_SAMPLE = 256  # so many leaders are scored in full, to learn early how high the best are
_STEPS_A_SEARCH = 12  # adding so many postings costs as much as searching for one
_AROUND = np.array([[-1], [0], [1]])


class Factors(NamedTuple):
    """The most that credit multiplies each record's relevance by."""

    levels: Levels
    of_levels: Scores
    highest: float

    def at(self, places: NDArray[np.integer]) -> Scores:
        return self.of_levels.take(self.levels.at(places))

    def around(self, places: Places) -> Scores:
        """The highest factor among each record and its neighbours, and at least 1."""
        highest: Scores = np.maximum(self.of_levels, 1).take(self.levels.at(places + _AROUND).max(axis=0))
        return highest


class Source(NamedTuple):
    """One term's postings, or the closeness in meaning."""

    places: Places
    codes: Codes
    gains: Units  # by code, rounded up
    most: int
    finds: bool  # whether a record matches by it alone


def term_sources(postings: Postings, tables: Scores, minor: Sequence[bool]) -> list[Source]:
    """`tables` has each term's gains by code."""
    gains, runs = np.ceil(tables * _UNIT).astype(np.uint16), postings.runs()
    terms = [term for term, count in enumerate(postings.counts) if count]
    starts = [*accumulate(filter(None, postings.counts), initial=0)][:-1]
    # None gains more than the highest frequency would in the shortest record.
    best = np.maximum.reduceat(postings.codes, starts) // ONCE * ONCE
    best += np.maximum.reduceat(postings.codes & (ONCE - 1), starts)
    most = gains[terms, best].tolist()
    return [Source(*runs[t], gains[t], bound, not minor[t]) for t, bound in zip(terms, most, strict=True)]


def meaning_source(places: Places, closeness: Scores) -> Source:
    codes = np.ceil(closeness * _UNIT).astype(np.uint16)
    most = int(codes.max())
    return Source(places, codes, np.arange(most + 1, dtype=np.uint16), most, True)


class Pruning:
    """One search for the `count` best by relevance times factor, of those that `mask` and `least` leave."""

    def __init__(
        self,
        sources: list[Source],
        sums: Units,
        count: int,
        mask: Mask | None,
        factors: Factors | None,
        least: float,
    ) -> None:
        self._left = sorted(sources, key=lambda source: (source.finds, source.most))
        self._rest = sum(source.most for source in sources)
        self._error = 2 * len(sources) + 2  # of a sum of rounded gains
        self._count, self._mask, self._factors = count, mask, factors
        self._highest = factors.highest if factors else 1.0
        self._least = least * _UNIT
        self._sums = sums  # zeros at every place, which it leaves so
        self._bar = 0.0  # a score that `count` records are known to reach

    def survivors(self) -> Places:
        """The unsorted places that may be best. Each of the best records is among them, or next to one."""
        places, sums = self._gather()
        factors = self._factors.around(places) if self._factors and self._highest > 1 else None
        while len(places) > self._count:
            if not self._bar or not self._left or len(places) <= _SAMPLE * 2:
                self._raise_bar(places, sums)
            passes = sums >= self._need
            if factors is not None:
                passes &= (sums + np.float32(self._rest + self._error)) * factors >= self._bar
            (kept,) = passes.nonzero()
            places, sums, factors = (
                places.take(kept),
                sums.take(kept),
                None if factors is None else factors.take(kept),
            )
            if not self._left or len(places) <= 8 * self._count:
                break
            sums += self._look_up(self._next(), places)
        return places

    @property
    def _need(self) -> int:
        """The least sum so far of a record that is among the best, or lifts one."""
        return max(int(max(self._bar / self._highest, self._least)) - self._error - self._rest, 0)

    def _next(self) -> Source:
        source = self._left.pop()
        self._rest -= source.most
        return source

    def _gather(self) -> tuple[Places, Units]:
        """Adds up sources for as long as a record that is new may still be among the best."""
        near, since_sample = _with_neighbours(self._mask), 0
        found: list[Places] = []
        while self._left and self._left[-1].finds and not self._need:
            if since_sample and since_sample + len(self._left[-1].places) > 4 * _SAMPLE * len(self._left):
                found, since_sample = [np.concatenate(found)], 0
                self._sample(found[0])
                continue
            places, codes, gains, *_ = self._next()
            if near is not None:
                (kept,) = near.take(places).nonzero()
                places, codes = places.take(kept), codes.take(kept)
            indices, sums = places.astype(np.intp), gains.take(codes)
            had = self._sums.take(indices) if found else None
            if had is not None:
                sums += had
            if self._need:
                (kept,) = (sums >= self._need).nonzero()
                places, indices, sums = places.take(kept), indices.take(kept), sums.take(kept)
                had = None if had is None else had.take(kept)
            self._sums[indices] = sums
            found.append(places if had is None else places[had == 0])
            since_sample += len(places)
        places = np.concatenate([NOWHERE, *found])
        sums = self._sums.take(indices := places.astype(np.intp))
        self._sums[indices] = 0
        (kept,) = (sums >= self._need).nonzero()
        return places.take(kept), sums.take(kept)

    def _sample(self, places: Places) -> None:
        if self._mask is not None:
            places = places[self._mask.take(places)]
        if len(places) < self._count:
            return
        if len(places) > (most := max(_SAMPLE, 2 * self._count)):
            places = places[self._sums.take(places).astype(np.int32).argpartition(-most)[-most:]]
        places = np.sort(places)
        sums = self._sums.take(places)
        for source in self._left:
            sums += self._look_up(source, places)
        self._raise_bar(places, sums)

    def _raise_bar(self, places: Places, sums: Units) -> None:
        """Raises the score to beat. The sums may lack terms, so the bar is never set too high."""
        if len(places) > 32 * self._count and self._mask is None:
            best = best_of(sums, 4 * self._count)
            places, sums = places.take(best), sums.take(best)
        scores = sums - np.float32(self._error)
        if self._least:
            scores *= scores >= self._least
        if self._factors:
            scores *= self._factors.at(places)
        if self._mask is not None:
            scores *= self._mask.take(places)
        scores.partition(-self._count)
        self._bar = max(self._bar, float(scores[-self._count]))

    def _look_up(self, source: Source, places: Places) -> Units:
        if len(places) * _STEPS_A_SEARCH > len(source.places) + len(self._sums) // 64:
            gains = np.zeros_like(self._sums)
            gains[source.places] = source.gains.take(source.codes)
            return gains.take(places)
        positions, found = among(source.places, places)
        return source.gains.take(source.codes.take(positions, mode="clip")) * found


def _with_neighbours(mask: Mask | None) -> Mask | None:
    if mask is None:
        return None
    near = mask.copy()
    near[1:] |= mask[:-1]
    near[:-1] |= mask[1:]
    return near
