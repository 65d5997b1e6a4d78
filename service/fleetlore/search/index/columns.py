"""What a process keeps block by block for the filters."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from fleetlore.search.index.section import Section, read_strings
from fleetlore.store import keys
from fleetlore.store.scopes import Edit

T = TypeVar("T")

_POSTINGS = keys.PARTS["postings"].encode()
_BLOCK_OVERHEAD = 512


class Column(NamedTuple, Generic[T]):
    """One property of every record, such as a tag or its times, and how to read it from a block."""

    name: Hashable
    part: bytes  # the end of its keys: a part's name, or a bucket
    spoiled_by: tuple[Edit, ...]
    decode: Callable[[bytes, int], T]  # from a block's string and size
    size_of: Callable[[T], int]


class _Reading(Generic[T]):
    """One column of one section. Read `keys` before asking for its `values`."""

    def __init__(self, section: Section, column: Column[T]) -> None:
        self._section, self._column = section, column
        copy = section.recall(column.name)
        self._held: dict[int, T] = copy.value if copy else {}
        self._is_current = copy is not None and copy.stamp == section.stamp
        self.keys: dict[int, bytes] = {}
        if not self._is_current:
            kept = set(self._held)
            if copy:
                kept -= section.edited_blocks(copy.stamp, column.spoiled_by) | section.grown_blocks(
                    copy.stamp
                )
            stale = [block for block in section.blocks if block not in kept]
            part = _POSTINGS if len(column.part) == 2 and not section.is_wide else column.part
            self.keys = dict(zip(stale, section.keys(stale, part), strict=True))

    def values(self, strings: Mapping[bytes, bytes]) -> list[T]:
        if self._is_current:
            return [*self._held.values()]
        section, column = self._section, self._column
        read = {block: column.decode(strings[key], section.block_size) for block, key in self.keys.items()}
        held = {block: read[block] if block in read else self._held[block] for block in section.blocks}
        section.keep(column.name, held, sum(map(column.size_of, held.values())) + _BLOCK_OVERHEAD * len(held))
        return [*held.values()]


async def read_columns(sections: Sequence[Section], columns: Sequence[Column[T]]) -> list[list[list[T]]]:
    """For each column and section, its blocks' values."""
    rows = [[_Reading(section, column) for section in sections] for column in columns]
    wanted = [key for row in rows for reading in row for key in reading.keys.values()]
    strings = await read_strings(sections, (), wanted)
    return [[reading.values(strings) for reading in row] for row in rows]
