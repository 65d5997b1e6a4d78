"""Follows a scope's log of edits, to tell which blocks of a copy are out of date.

Each searcher brings the log's last entries. If the entry that the process saw last is still in its place,
what follows it is all that has happened. If not, as after a failover or a restore, every copy is void.
"""

import asyncio
from array import array
from bisect import bisect_left
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.store.connection import Store
from fleetlore.store.scopes import EDITS_KEPT, Edit, Scope
from fleetlore.store.scripts import script

_ENTRY = 24
_LEVEL_BITS = 8
_numbers = count()
TAIL_BYTES = 128 * _ENTRY
UNKNOWN = -1  # among the numbers of records that left, when the log does not say which did
MOVED = -2  # and where one of them was more than a repeat


@script
def read_edits(scope_id: Scope, first: int, stop: int) -> bytes:
    """The entries at these positions, or nothing if some have been cut off."""


def losses_after(known: bytes, tail: bytes) -> tuple[int, dict[int, int]]:
    """How many entries a log's tail has after an earlier tail, and the levels of its losses by record."""
    last = known[-_ENTRY:]
    if (start := tail.rfind(last) if last else 0) < 0:
        return TAIL_BYTES // _ENTRY, {UNKNOWN: 0}
    entries = [int(tail[i + 10 : i + _ENTRY], 16) for i in range(start + len(last), len(tail), _ENTRY)]
    return len(entries), {entry >> 16: entry & 255 for entry in entries if entry >> 8 & 255 == Edit.lost}


class Stamp(NamedTuple):
    """A scope's state when a copy was made. The copy may be newer than this, but never older."""

    history: int
    position: int
    blocks: tuple[int, ...]
    next: int  # the number that the next record takes
    saved: int  # when a record last came or went


class Turn(NamedTuple):
    """Numbers surveys in the order of their replies, since concurrent queries may use them out of order."""

    number: int
    # A copy may hold edits that a failover undid, so every copy is dropped after a reconnection.
    reconnections: int

    @classmethod
    def now(cls, store: Store) -> "Turn":
        return cls(next(_numbers), store.reconnections)


class Edited(NamedTuple):
    numbers: NDArray[np.int64]
    levels: NDArray[np.int64]


class History:
    """The part of one scope's log that this process has seen."""

    def __init__(self, position: int, tail: bytes, turn: Turn) -> None:
        self.number = next(_numbers)
        self.began = self.turn = turn
        self.first = self.end = position
        self.reads = 0
        self.lock = asyncio.Lock()  # for a copy that is slow to make
        self.waste = 0  # of a narrow scope: how many full blocks were read whole since it was last sorted
        self._last = tail[-_ENTRY:]
        self._edits: dict[int, tuple[array[int], array[int]]] = {}  # by sort: positions, and what was edited

    @property
    def size(self) -> int:
        return 20 * (self.end - self.first) + 256 * len(self._edits)

    def lacks(self, position: int, entries: bytes) -> bool:
        """Whether `entries`, which end at `position`, start too late to overlap the known log."""
        return position - len(entries) // _ENTRY >= self.end

    def follow(self, position: int, entries: bytes, turn: Turn) -> bool:
        """Takes in the entries that end at `position`. Says whether they go on from those that it has."""
        start = len(entries) - (position - self.end) * _ENTRY
        if start < _ENTRY or entries[start - _ENTRY : start] != self._last:
            return False
        for at, i in enumerate(range(start, len(entries), _ENTRY), self.end):
            entry = int(entries[i + 10 : i + _ENTRY], 16)
            sort = entry >> 8 & 255
            positions, edited = self._edits.get(sort) or self._edits.setdefault(
                sort, (array("q"), array("q"))
            )
            positions.append(at)
            edited.append(entry >> 16 << _LEVEL_BITS | entry & 255)
        self.end, self._last, self.turn = position, entries[-_ENTRY:], turn
        self.reads += 1
        if self.end - self.first > 2 * EDITS_KEPT:
            self.first = self.end - EDITS_KEPT
            for positions, edited in self._edits.values():
                cut = bisect_left(positions, self.first)
                del positions[:cut], edited[:cut]
        return True

    def covers(self, stamp: Stamp) -> bool:
        return stamp.history == self.number and stamp.position >= self.first

    def between(self, first: int, stop: int, sort: Edit) -> Edited | None:
        """The edits of one sort, if there are any."""
        if first >= stop or sort not in self._edits:
            return None
        positions, edited = self._edits[sort]
        if not (some := edited[bisect_left(positions, first) : bisect_left(positions, stop)]):
            return None
        return Edited(*np.divmod(np.frombuffer(some, np.int64), 1 << _LEVEL_BITS))
