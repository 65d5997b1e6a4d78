"""Indexes stored records again: by today's analyzer, or at the end of their scope so that a block can go."""

from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from fleetlore.memory.journal.merging import lent
from fleetlore.memory.journal.scripts import NOTHING_LENT, Lent
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.records import terms_of
from fleetlore.store.records import Stored
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Lazy

_RECORDS_A_STEP = 32
_CHARACTERS_A_STEP = 8192


class Indexed(NamedTuple):
    """A record's terms, or those that it lends its entry, with the labels and entry that it had when read."""

    id: str
    number: int
    labels: bytes
    entry: str
    terms: Lazy
    lent: Lent


@script
def _repost(records: list[Indexed], relocate: bool) -> int:
    """Gives how many had changed since they were read, and were left alone."""


async def analyzed(space: Space, records: list[Stored]) -> AsyncIterator[list[Indexed]]:
    """The terms that today's analyzer gives some records, in parts that one script can take."""
    for part in _parts(records):
        found = await locate(space, list({record.entry for record in part if record.entry}))
        entries = {each.named.id: each.named.text for each in found if each}
        yield [
            Indexed(
                r.id,
                r.number,
                r.labels,
                r.entry or "",
                b"" if r.entry else terms_of(r),
                lent(r.text, r.tags, entries.get(r.entry, "")) if r.entry else NOTHING_LENT,
            )
            for r in part
        ]


def _parts(records: list[Stored]) -> Iterator[list[Stored]]:
    first = characters = 0
    for stop, record in enumerate(records, 1):
        characters += len(record.text)
        if stop - first == _RECORDS_A_STEP or characters > _CHARACTERS_A_STEP or stop == len(records):
            yield records[first:stop]
            first, characters = stop, 0


async def repost(space: Space, records: list[Stored], *, relocate: bool = False) -> bool:
    """Says whether all were as they had been read."""
    return not sum([await space.run(_repost(part, relocate)) async for part in analyzed(space, records)])


async def compact(space: Space, scope_id: str, block: str) -> bool:
    """Moves some of a block's last records on. Says whether it was empty."""
    scope = Scope(scope_id)
    async for records in space.scan(
        scope, int(block) * scope.block_size, (int(block) + 1) * scope.block_size
    ):
        if records:
            await repost(space, records, relocate=True)
            return False
    return True
