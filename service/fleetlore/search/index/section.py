"""One scope as one query sees it: its blocks' places, and the copies that the process has of them."""

import asyncio
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index import cache
from fleetlore.search.index.edit_log import (
    MOVED,
    TAIL_BYTES,
    UNKNOWN,
    Edited,
    History,
    Stamp,
    Turn,
    losses_after,
    read_edits,
)
from fleetlore.search.index.postings import Mask, Places
from fleetlore.search.index.survey import Layer, Seen
from fleetlore.store import keys
from fleetlore.store.scopes import Edit, Place
from fleetlore.store.space import Space

_KEYS_A_COMMAND, _LONG_STRINGS_A_COMMAND = 512, 16
_EDITS = keys.PARTS["edits"].encode()


class Spot(NamedTuple):
    """Where a record lies, among several spaces."""

    space: str
    place: Place


class Copy(NamedTuple):
    stamp: Stamp
    value: Any
    until: int  # the copy holds no edit after this position in the log
    left: frozenset[int]  # the records that it may lack, though they were there at its stamp


class Section:
    """One scope in a query. Its blocks lie end to end from `start`, so each record has a unique place."""

    def __init__(
        self, key: tuple[int, bytes], layer: Layer, seen: Seen, history: History, start: int
    ) -> None:
        self.layer, self.seen, self.history, self.start = layer, seen, history, start
        self.blocks, self.block_size, self.is_wide = seen.blocks, seen.id.block_size, seen.id.is_wide
        self.stop = start + len(seen.blocks) * self.block_size
        # From this place on, there was no record yet when the searcher was opened.
        self.spare = self.stop - max((seen.blocks[-1] + 1) * self.block_size - seen.next, 0)
        self.stamp = Stamp(history.number, seen.position, seen.blocks, seen.next, seen.saved)
        self._key, self._prefix = key, key[1]
        # These records left after the survey. Later reads lack their old places, and earlier ones their new.
        self.left: frozenset[int] = frozenset()
        self._until = seen.position

    def keys(self, blocks: Iterable[int], part: bytes) -> list[bytes]:
        return [b"%b%d:%b" % (self._prefix, block, part) for block in blocks]

    def places_of(self, numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], Mask]:
        """The places of the records whose blocks this section has, and a mask of which those are."""
        places, known = places_among(self.blocks, self.block_size, numbers)
        return places + self.start, known

    def place_of(self, number: int) -> int | None:
        block, offset = divmod(number, self.block_size)
        i = bisect_left(self.blocks, block)
        return self.start + i * self.block_size + offset if self.blocks[i : i + 1] == (block,) else None

    def spot(self, number: int) -> Spot:
        return Spot(self.seen.space, Place(self.seen.id, number))

    def numbers_at(self, places: Places) -> list[int]:
        """The record numbers at these places, skipping places outside this section."""
        indices, offsets = np.divmod(
            places[(places >= self.start) & (places < self.stop)] - self.start, self.block_size
        )
        numbers: list[int] = (np.take(self.blocks, indices) * self.block_size + offsets).tolist()
        return numbers

    def recall(self, name: Hashable) -> Copy | None:
        """The cached copy, unless the known log is too short to say what has changed since."""
        copy: Copy | None = cache.shared().get((*self._key, name))
        if not (copy and self.history.covers(copy.stamp)):
            return None
        if copy.until > self.stamp.position:
            lost = self.history.between(self.stamp.position, copy.stamp.position, Edit.lost)
            levels = dict(zip(lost.numbers.tolist(), lost.levels.tolist(), strict=True)) if lost else {}
            self._note(copy.until, dict.fromkeys(copy.left, 1) | levels)
        return copy

    def keep(self, name: Hashable, value: object, size: int) -> None:
        if self.seen.tail:  # a scope that an earlier release wrote has no log yet
            copy = Copy(self.stamp, value, self._until, self.left)
            cache.shared().put((*self._key, name), copy, size + 8 * len(self.blocks))

    def holds_any(self, names: bytes) -> bool:
        """Whether one of these joined keys is its own."""
        return self._prefix in names

    async def note_losses(self, names: bytes | None = None) -> None:
        """Notes the records that left since the survey. It is sent after an index read, in one trip.

        Given the joined keys of that read, it skips other blocks. Most that leave are in the last, which the
        survey has brought.
        """
        space = self.layer.space
        tail = await space.store.command(space.root, b"GETRANGE", self._prefix + _EDITS, -TAIL_BYTES, -1)
        count, lost = losses_after(self.seen.tail, tail)
        if names:
            lost = {n: level for n, level in lost.items() if n == UNKNOWN or self._block_key(n) in names}
        self._note(self.seen.position + count, lost)

    def _block_key(self, number: int) -> bytes:
        return self.keys([number // self.block_size], b"")[0]

    def _note(self, until: int, levels: Mapping[int, int]) -> None:
        self._until = max(self._until, until)
        self.left = self.left.union(levels, () if all(levels.values()) else [MOVED])

    def edits(self, since: Stamp, sort: Edit) -> Edited | None:
        return self.history.between(since.position, self.stamp.position, sort)

    def edited(self, since: Stamp, sorts: Iterable[Edit], unit: int = 1) -> set[int]:
        """The numbers of the records that had such edits, divided by `unit`."""
        found = (self.edits(since, sort) for sort in sorts)
        return {number for some in found if some for number in np.unique(some.numbers // unit).tolist()}

    def edited_blocks(self, since: Stamp, sorts: Iterable[Edit]) -> set[int]:
        return self.edited(since, sorts, self.block_size)

    def grown_blocks(self, since: Stamp) -> set[int]:
        """The blocks that may have gained records since a stamp."""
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


async def sections_of(layers: Mapping[str, Layer], scopes: list[Seen]) -> list[Section]:
    sections, start = [], 0
    for seen in scopes:
        layer = layers[seen.space]
        space = layer.space
        key = space.store.state(cache.Owner).number, keys.scope(space.root, seen.epoch, seen.id)
        history = await _caught_up(space, key, seen, seen.turn)
        sections.append(section := Section(key, layer, seen, history, start))
        start = section.stop
    return sections


async def _caught_up(space: Space, key: cache.Key, seen: Seen, turn: Turn) -> History:
    history: History | None = cache.shared().get(key)
    if history and history.began.reconnections == turn.reconnections:
        entries = seen.tail
        if history.turn < turn and len(seen.blocks) > 1 and history.lacks(seen.position, entries):
            entries = await space.run(read_edits(seen.id, history.end - 1, seen.position))
        if history.began <= turn <= history.turn:  # it has followed this survey already, or a later one
            history.reads += 1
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
    sections: Sequence[Section], short: Sequence[bytes], long: Sequence[bytes] = (), *, exact: bool = True
) -> dict[bytes, bytes]:
    """Index strings by key. Those that no survey brought are read in pages, so Redis is not held up.

    Unless it is to be `exact`, a record that moves meanwhile is no reason to begin the query again.
    """
    found: dict[bytes, bytes] = {}
    pages: list[tuple[Space, list[bytes]]] = []
    for layer in {section.layer for section in sections} if short or long else ():
        found |= layer.strings
        root, few = layer.space.root.encode(), _LONG_STRINGS_A_COMMAND
        small, large = (
            [key for key in dict.fromkeys(some) if key not in found and key.startswith(root)]
            for some in (short, long)
        )
        parts = *_pages(small + large[:few], _KEYS_A_COMMAND), *_pages(large[few:], few)
        pages += [(layer.space, page) for page in parts]
    if not pages:
        return found
    names = b"".join([b"".join(page) for _, page in pages])
    replies = await asyncio.gather(
        *(space.store.command(space.root, b"MGET", *page) for space, page in pages),
        *(s.note_losses(names) for s in sections if exact and s.holds_any(names)),
    )
    for (_, page), reply in zip(pages, replies, strict=False):
        found.update({key: string or b"" for key, string in zip(page, reply, strict=True)})
    return found


def _pages(names: list[bytes], size: int) -> list[list[bytes]]:
    return [names[i : i + size] for i in range(0, len(names), size)]
