"""One scope as one query sees it: its blocks' places, and the copies that the process has of them."""

import asyncio
from collections.abc import Hashable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from fleetlore.search.index import cache
from fleetlore.search.index.edit_log import Edited, History, Stamp, Turn, read_edits
from fleetlore.search.index.postings import Mask, Places
from fleetlore.store import keys
from fleetlore.store.scopes import Edit, Scope
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped

_KEYS_A_COMMAND, _LONG_STRINGS_A_COMMAND = 512, 16


class Seen(NamedTuple):
    """What a searcher finds of a scope."""

    id: Scope
    records: int
    length: int  # of all its records, in terms
    blocks: Annotated[tuple[int, ...], AfterValidator(lambda blocks: tuple(sorted(blocks)))]
    is_dated: bool  # whether it has records that did not occur when they were written
    name: Escaped  # of a partition
    has_queries: bool  # whether any verdict in it came with one
    next: int
    saved: int
    position: int  # of the end of its log of edits
    tail: bytes  # of that log


class Copy(NamedTuple):
    stamp: Stamp
    value: Any


class Section:
    """Its blocks lie end to end from `start`, so that each record has one place among all of a query's."""

    def __init__(self, key: cache.Key, prefix: bytes, seen: Seen, history: History, start: int) -> None:
        self.seen, self.history, self.start = seen, history, start
        self.blocks, self.block_size, self.is_wide = seen.blocks, seen.id.block_size, seen.id.is_wide
        self.stop = start + len(seen.blocks) * self.block_size
        # From this place on, there was no record yet when the searcher was opened.
        self.spare = self.stop - max((seen.blocks[-1] + 1) * self.block_size - seen.next, 0)
        self.stamp = Stamp(history.number, seen.position, seen.blocks, seen.next, seen.saved)
        self._key, self._prefix = key, prefix

    def keys(self, blocks: Iterable[int], part: bytes) -> list[bytes]:
        return [b"%b%d:%b" % (self._prefix, block, part) for block in blocks]

    def places_of(self, numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], Mask]:
        """The places of those records that it has, and which they are."""
        places, known = places_among(self.blocks, self.block_size, numbers)
        return places + self.start, known

    def numbers_at(self, places: Places) -> list[int]:
        """Of the records at those of the places that are its own."""
        indices, offsets = np.divmod(
            places[(places >= self.start) & (places < self.stop)] - self.start, self.block_size
        )
        numbers: list[int] = (np.take(self.blocks, indices) * self.block_size + offsets).tolist()
        return numbers

    def recall(self, name: Hashable) -> Copy | None:
        """A copy, if the log says all that has happened to it."""
        copy: Copy | None = cache.shared().get((*self._key, name))
        return copy if copy and self.history.covers(copy.stamp) else None

    def keep(self, name: Hashable, value: object, size: int) -> None:
        if self.seen.tail:  # a scope that an earlier release wrote has no log yet
            cache.shared().put((*self._key, name), Copy(self.stamp, value), size + 8 * len(self.blocks))

    def edits(self, since: Stamp, sort: Edit) -> Edited | None:
        return self.history.between(since.position, self.stamp.position, sort)

    def edited(self, since: Stamp, sorts: Iterable[Edit], unit: int = 1) -> set[int]:
        """The numbers of the records that had such edits, divided by `unit`."""
        found = (self.edits(since, sort) for sort in sorts)
        return {number for some in found if some for number in np.unique(some.numbers // unit).tolist()}

    def edited_blocks(self, since: Stamp, sorts: Iterable[Edit]) -> set[int]:
        return self.edited(since, sorts, self.block_size)

    def grown_blocks(self, since: Stamp) -> set[int]:
        """Those that may have other records at their end."""
        if (since.next, since.saved) == (self.stamp.next, self.stamp.saved):
            return set()
        first = (since.next - 1) // self.block_size
        return {block for block in self.blocks if block >= first}


def places_among(
    blocks: Sequence[int], size: int, numbers: NDArray[np.int64]
) -> tuple[NDArray[np.int64], Mask]:
    """Where some records lie among blocks that are end to end, and which of them do."""
    rising, (own, offsets) = np.array(blocks), np.divmod(numbers, size)
    indices = rising.searchsorted(own)
    known = rising.take(indices, mode="clip") == own
    return (indices * size + offsets)[known], known


async def sections_of(space: Space, epoch: int, scopes: list[Seen], turn: Turn) -> list[Section]:
    store, sections, start = space.store, [], 0
    owner = store.state(cache.Owner).number
    for seen in scopes:
        prefix = keys.scope(space.root, epoch, seen.id)
        history = await _caught_up(space, (owner, prefix), seen, turn)
        sections.append(section := Section((owner, prefix), prefix, seen, history, start))
        start = section.stop
    return sections


async def _caught_up(space: Space, key: cache.Key, seen: Seen, turn: Turn) -> History:
    history: History | None = cache.shared().get(key)
    if history and history.began.reconnections == turn.reconnections:
        entries = seen.tail
        if history.turn < turn and len(seen.blocks) > 1 and history.lacks(seen.position, entries):
            entries = await space.run(read_edits(seen.id, history.end - 1, seen.position))
        if history.began <= turn <= history.turn:  # it has followed this searcher already, or a later one
            return history
        before = history.end
        if history.turn < turn and history.follow(seen.position, entries, turn):
            if history.end > before:
                cache.shared().put(key, history, history.size)
            return history
    fresh = History(seen.position, seen.tail, turn)
    if not history or history.turn < turn:
        cache.shared().put(key, fresh, 0)
    return fresh


async def read_strings(
    space: Space, short: Sequence[bytes], long: Sequence[bytes] = ()
) -> dict[bytes, bytes]:
    """By their keys, from commands that each hold Redis briefly."""
    if not (short or long):
        return {}
    short, long, few = [*dict.fromkeys(short)], [*dict.fromkeys(long)], _LONG_STRINGS_A_COMMAND
    pages = [*_pages(short + long[:few], _KEYS_A_COMMAND), *_pages(long[few:], few)]
    reads = [space.store.command(space.root, b"MGET", *page) for page in pages]
    replies = [await read for read in reads] if len(reads) < 2 else await asyncio.gather(*reads)
    strings = (string or b"" for reply in replies for string in reply)
    return dict(zip(short + long, strings, strict=True))


def _pages(names: list[bytes], size: int) -> list[list[bytes]]:
    return [names[i : i + size] for i in range(0, len(names), size)]
