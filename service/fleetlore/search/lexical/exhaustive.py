"""Adds up each record's relevance, from all the postings that it is given."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import Places, Postings, among, changes
from fleetlore.search.lexical.bm25 import NEIGHBOUR_SHARE, Gains, Scores

Packed = NDArray[np.int64]

# A packed posting's fields. A gain is below 2, in units of 2**-22.
_UNIT, _FOLLOWS, _TERM, _PLACE = 2**22, 2**23, 24, 33
_MEANING = 511  # the last term's number, for closeness


class Scored:
    """The `places` that match, rising, and their `scores`.

    Each posting becomes one number, of place, term, whether it follows, and gain, and a sort brings each
    record's together.
    """

    def __init__(
        self,
        postings: Postings,
        gains: Gains,
        minor: Sequence[bool],
        near: tuple[Places, Scores] | None,
        seams: Places,
    ) -> None:
        """`near` has the closeness in meaning of some places. At `seams`, no record follows another."""
        packed = _pack(postings.places, gains.of(postings))
        packed += (np.arange(len(postings.counts)) << _TERM).repeat(postings.counts)
        packed += (postings.codes & 1) * np.int32(_FOLLOWS)
        if near:
            packed = np.concatenate([packed, _pack(*near) + (_MEANING << _TERM)])
        packed.sort()
        self._packed = packed

        (firsts,) = changes(places := packed >> _PLACE).nonzero()
        own = _sums(packed & (_FOLLOWS - 1), firsts)
        if any(minor):
            finds = np.ones(_MEANING + 1, np.int64)
            finds[np.flatnonzero(minor)] = 0
            found = _sums(finds[packed >> _TERM & _MEANING], firsts) > 0
            firsts, own = firsts[found], own[found]
        self.places: Places = places[firsts].astype(np.int32)
        self.scores: Scores = np.multiply(own, 1 / _UNIT, dtype=np.float32)

        (earlier,) = (self.places[:-1] + 1 == self.places[1:]).nonzero()
        earlier = earlier[packed[firsts[earlier + 1]] & _FOLLOWS > 0]
        if len(earlier) and len(seams):
            earlier = earlier[~among(seams, self.places[earlier + 1])[1]]
        if len(earlier):
            first, second = self.scores[earlier], self.scores[earlier + 1]
            self.scores[earlier] = np.maximum(first, first + NEIGHBOUR_SHARE * (second - first))
            lifted = second + NEIGHBOUR_SHARE * (first - second)
            self.scores[earlier + 1] = np.maximum(self.scores[earlier + 1], lifted)

    def between(self, bounds: Places) -> "Scored":
        """The same scores, for only the places from the first bound up to the second."""
        part, cut = copy(self), slice(*self.places.searchsorted(bounds).tolist())
        part.places, part.scores = self.places[cut], self.scores[cut]
        return part

    def terms_at(self, places: list[int]) -> list[list[int]]:
        """The numbers of the terms that each record has."""
        bounds = [place << _PLACE | end for place in places for end in (0, _MEANING << _TERM)]
        ends = self._packed.searchsorted(bounds).tolist()
        return [
            [posting >> _TERM & _MEANING for posting in self._packed[first:stop].tolist()]
            for first, stop in zip(ends[::2], ends[1::2], strict=True)
        ]


def _pack(places: Places, gains: Scores) -> Packed:
    packed: Packed = np.left_shift(places, _PLACE, dtype=np.int64)
    packed += np.ceil(gains * _UNIT).astype(np.int32)  # no match is rounded down to nothing
    return packed


def _sums(values: Packed, firsts: NDArray[np.intp]) -> Packed:
    """Sums the values from each of `firsts` to the next. Several times faster than `np.add.reduceat`."""
    running = np.zeros(len(values) + 1, np.int64)
    values.cumsum(out=running[1:])
    bounds = np.concatenate([running[firsts], running[-1:]])
    return bounds[1:] - bounds[:-1]
