"""When each record occurred and who wrote it, as `store/lua/traits.lua` stores that."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.columns import Column
from fleetlore.search.index.postings import Mask
from fleetlore.store import keys
from fleetlore.store.scopes import Edit

_SIZE, _ALL = 18, 2**48 - 1
_PART = keys.PARTS["traits"].encode()


class Times(NamedTuple):
    """The times of a block's records, in milliseconds. `outer` and `inner` test a whole block at once."""

    first: NDArray[np.int64]
    last: NDArray[np.int64]
    outer: tuple[int, int]  # the earliest first time, and the latest last time
    inner: tuple[int, int]  # the earliest last time, and the latest first time

    def within(self, since: int, until: int) -> Mask | bool:
        since, until = since // 1000 + 2**47, until // 1000 + 2**47
        if self.outer[0] > until or self.outer[1] < since:
            return False
        if self.inner[0] >= since and self.inner[1] <= until:
            return True
        return (self.first <= until) & (self.last >= since)

    def may_be_shared(self) -> Mask | bool:
        return False if self.first is self.last else self.first < self.last


class Authors(NamedTuple):
    """The authors of a block's records. Few signatures occur, so each record has an index into them."""

    signatures: list[int]
    indices: NDArray[np.uint16]

    def including(self, signature: int) -> Mask | bool:
        fit = [each & signature == signature for each in self.signatures]
        if not any(fit) or all(fit):
            return fit[0]
        found: Mask = self.indices == fit.index(True) if sum(fit) == 1 else np.take(fit, self.indices)
        return found


def signature_of(author: str) -> int:
    hashed = 0
    for byte in keys.escape(author).encode():
        hashed = (hashed + byte) * 48271 % 2147483647
    return sum(1 << (hashed >> 3 * i & 7) << 8 * i for i in range(6))


def _part(string: bytes, size: int, number: int) -> NDArray[np.int64]:
    """One of the three numbers of each record."""
    padded = string.ljust(size * _SIZE + 2, b"\0")
    part: NDArray[np.int64] = np.ndarray(size, "<i8", padded, 6 * number, (_SIZE,)) & _ALL
    return part


def _times(string: bytes, size: int) -> Times:
    first, last = _part(string, size, 0), _part(string, size, 1)
    last[first == 0] = _ALL  # unknown
    is_there = first <= last
    inner = int(last.min(where=is_there, initial=_ALL)), int(first.max(where=is_there, initial=0))
    is_one = np.array_equal(first, last)
    return Times(first, first if is_one else last, (int(first.min()), int(last.max())), inner)


def _authors(string: bytes, size: int) -> Authors:
    signed = _part(string, size, 2)
    signed[_part(string, size, 0) == 0] = _ALL
    signatures = np.unique(signed)
    return Authors(signatures.tolist(), signatures.searchsorted(signed).astype(np.uint16))


TIMES = Column("times", _PART, (Edit.traits,), _times, lambda t: t.first.nbytes * (2 - (t.first is t.last)))
AUTHORS = Column(
    "authors", _PART, (Edit.traits,), _authors, lambda a: a.indices.nbytes + 40 * len(a.signatures)
)
