"""One query's relevance, worked out for no more records than are asked for."""

from collections.abc import Sequence
from copy import copy
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fleetlore.search.index.postings import NOWHERE, Mask, Places, Postings, Run, among, distinct, postings_of
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.lexical import maxscore
from fleetlore.search.lexical.bm25 import Gains, Scores
from fleetlore.search.lexical.exhaustive import Scored
from fleetlore.search.lexical.maxscore import Factors, Pruning, Source

WORTH_PRUNING = 6000  # postings
_ALWAYS_SOUGHT = 20_000  # beyond this, searches may cost more than scoring every posting


class Evidence(NamedTuple):
    """What the index holds for a query's terms."""

    postings: Postings
    minor: Sequence[bool]  # for each term, whether it only orders the records that the others find


class Leaders(NamedTuple):
    """Rising places that include the best records. The scores of the other places may be too low."""

    places: Places
    scores: Scores


class _Search(NamedTuple):
    depth: int
    mask: Mask | None
    factors: Factors | None
    least: float
    survivors: Places


class Relevance:
    _last: _Search | None
    _scored: Scored | None
    _sources: list[Source]
    _is_small: bool
    _around: Places  # those that a large search has scored

    def __init__(self, evidence: Evidence, reader: IndexReader, closeness: Scores | None = None) -> None:
        """`closeness` holds, for each place, how close its record is to the query in meaning."""
        postings, self._minor = evidence
        records = sum(section.seen.records for section in reader.sections)
        mean_length = sum(section.seen.length for section in reader.sections) / max(records, 1)
        self._gains = Gains(postings, self._minor, records, mean_length)
        self._reader, self._seams, self._closeness = reader, reader.seams(), closeness
        self._take(postings, NOWHERE if closeness is None else (closeness > 0).nonzero()[0].astype(np.int32))

    def leaders(
        self,
        count: int,
        mask: Mask | None,
        factors: Factors | None = None,
        least: float = 0,
        also: Places = NOWHERE,
    ) -> Leaders:
        """The `count` best that `mask` leaves with the `least` relevance or more, their ties, and `also`."""
        if self._is_small:
            self._scored = self._scored or self._score(self._postings, self._close)
        else:
            wanted = np.concatenate([self._survivors(count, mask, factors, least), also])
            if not self._scored or not np.array_equal(wanted, self._around):
                self._scored, self._around = self._score_around(wanted), wanted
        places, scores = self._scored.places, self._scored.scores
        if mask is not None:
            (kept,) = mask.take(places).nonzero()
            places, scores = places.take(kept), scores.take(kept)
        return Leaders(places, scores)

    def between(self, start: int, stop: int) -> "Relevance":
        """The same relevance, for only the places from `start` up to `stop`."""
        bounds, part = np.array([start, stop], np.int32), copy(self)
        if self._is_small and self._scored:
            part._scored = self._scored.between(bounds)
            return part
        cuts = [slice(*run.places.searchsorted(bounds).tolist()) for run in self._postings.runs()]
        runs = [
            [Run(run.places[cut], run.codes[cut])]
            for run, cut in zip(self._postings.runs(), cuts, strict=True)
        ]
        part._take(postings_of(runs), self._close[slice(*self._close.searchsorted(bounds))])
        return part

    def terms_at(self, places: list[int]) -> list[list[int]]:
        """The numbers of the terms that each of the last leaders has."""
        return self._scored.terms_at(places) if self._scored else []

    def _take(self, postings: Postings, close: Places) -> None:
        self._postings, self._close, self._around = postings, close, NOWHERE
        self._is_small = len(postings.places) + len(close) < WORTH_PRUNING
        self._last, self._scored, self._sources = None, None, []

    def _survivors(self, count: int, mask: Mask | None, factors: Factors | None, least: float) -> Places:
        last = self._last
        if not (
            last
            and last.depth >= count
            and last.mask is mask
            and last.factors is factors
            and last.least == least
        ):
            self._sources = self._sources or self._as_sources()
            with self._reader.zeros() as sums:
                survivors = Pruning(self._sources, sums, count, mask, factors, least).survivors()
            self._last = last = _Search(count, mask, factors, least, survivors)
        return last.survivors

    def _as_sources(self) -> list[Source]:
        sources = maxscore.term_sources(self._postings, self._gains.tables(), self._minor)
        if self._closeness is not None and len(self._close):
            sources.append(maxscore.meaning_source(self._close, self._closeness.take(self._close)))
        return sources

    def _score_around(self, places: Places) -> Scored:
        places = distinct(np.concatenate([places - 1, places, places + 1]))
        postings, ends = self._postings, np.array([*accumulate(self._postings.counts, initial=0)])
        if len(places) * len(postings.counts) > max(len(postings.places), _ALWAYS_SOUGHT) or not ends[-1]:
            return self._score(postings, self._close)
        close = places[among(self._close, places)[1]] if len(self._close) else NOWHERE
        positions = np.array([run.places.searchsorted(places) for run in postings.runs()]) + ends[:-1, None]
        found = (postings.places.take(positions, mode="clip") == places) & (positions < ends[1:, None])
        positions, counts = positions[found], found.sum(axis=1).tolist()
        return self._score(
            Postings(counts, postings.places.take(positions), postings.codes.take(positions)), close
        )

    def _score(self, postings: Postings, close: Places) -> Scored:
        near = None if self._closeness is None else (close, self._closeness.take(close))
        return Scored(postings, self._gains, self._minor, near, self._seams)
