"""Postings as a query holds them. A place is a record's position among all that the query sees."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int32]
Mask = NDArray[np.bool_]  # at every place
# From the highest bits: the term's frequency, 255 less the record's length, whether the record states a
# change of the term, and whether it follows another record. So the greater of two is the better match.
Codes = NDArray[np.uint16]
CHANGES = 2
ONCE = 1 << 10  # codes below this have no frequency, and are guesses
MOST_TIMES = 63
# A length is one byte: exact to 127, then in steps of 4%.
LENGTHS = np.array([n if n < 128 else 128 * 1.04 ** (n - 128) for n in range(256)], np.float32)

NOWHERE: Places = np.empty(0, np.int32)


class Run(NamedTuple):
    """One term's postings, by rising place."""

    places: Places
    codes: Codes


class Postings(NamedTuple):
    """Several terms' postings, one term's after another's."""

    counts: list[int]
    places: Places
    codes: Codes

    def owners(self) -> NDArray[np.int64]:
        """For each posting, the number of its term."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def runs(self) -> list[Run]:
        bounds = pairwise(accumulate(self.counts, initial=0))
        return [Run(self.places[first:stop], self.codes[first:stop]) for first, stop in bounds]

    def joined(self, more: "Postings") -> "Postings":
        places, codes = np.concatenate([self.places, more.places]), np.concatenate([self.codes, more.codes])
        return Postings(self.counts + more.counts, places, codes)

    def only(self, kept: Mask) -> "Postings":
        counts = np.bincount(self.owners()[kept], minlength=len(self.counts)).tolist()
        return Postings(counts, self.places[kept], self.codes[kept])

    def in_order(self, owners: Sequence[int] | None = None, terms: int = 0) -> "Postings":
        """Sorts each term's places, and keeps each record's best posting. `owners` groups terms."""
        numbers = np.arange(len(self.counts)) if owners is None else np.array(owners, np.int64)
        keys = (numbers << 32).repeat(self.counts)
        keys += self.places
        if owners is None and (keys[1:] > keys[:-1]).all():
            return self
        keys <<= 16
        keys += self.codes
        keys.sort(kind="stable")  # it is quick on what is nearly in order
        bare, is_best = keys >> 16, np.ones(len(keys), np.bool_)
        np.not_equal(bare[1:], bare[:-1], out=is_best[:-1])
        if not is_best.all():
            keys, bare = keys[is_best], bare[is_best]
        ends = bare.searchsorted(np.arange((terms or len(self.counts)) + 1) << 32)
        return Postings((ends[1:] - ends[:-1]).tolist(), bare.astype(np.int32), keys.astype(np.uint16))


NO_RUN = Run(NOWHERE, np.empty(0, np.uint16))


def run_of(pieces: Sequence[Run]) -> Run:
    return Run(*map(np.concatenate, zip(NO_RUN, *pieces, strict=True)))


def postings_of(terms: Sequence[Sequence[Run]]) -> Postings:
    """Joins each term's runs into one `Postings`."""
    counts = [sum([len(piece.places) for piece in pieces]) for pieces in terms]
    return Postings(counts, *run_of([piece for pieces in terms for piece in pieces]))


def among(rising: Places, wanted: Places) -> tuple[NDArray[np.intp], Mask]:
    """Where each of `wanted` is, and whether it is there."""
    positions = rising.searchsorted(wanted)
    if not len(rising):
        return positions, np.zeros(len(wanted), np.bool_)
    return positions, rising.take(positions, mode="clip") == wanted


def distinct(places: Places) -> Places:
    """The distinct places, rising. It sorts its argument in place."""
    places.sort()
    return places[changes(places)]


def changes(values: NDArray[np.integer]) -> Mask:
    """Where a value differs from the one before it."""
    found = np.empty(len(values), np.bool_)
    found[:1] = True
    np.not_equal(values[1:], values[:-1], out=found[1:])
    return found


def numbered(values: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """As `np.unique` with its inverse, in a third of the time, for up to 2**24 values below 2**39."""
    keys = np.left_shift(values, 24, dtype=np.int64) + np.arange(len(values))
    keys.sort()
    is_new, inverse = changes(rising := keys >> 24), np.empty(len(values), np.intp)
    inverse[keys & 2**24 - 1] = is_new.cumsum() - 1
    return rising[is_new], inverse
