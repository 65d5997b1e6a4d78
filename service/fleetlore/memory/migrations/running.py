"""Brings a space up to date: each numbered step in turn, and then its index, if the analyzer has changed.

The first script to find a space out of date records the task, and the space stays in use meanwhile. So
today's code must read what a step has not reached yet. A step does a bounded part of its work from a cursor,
and that part must be safe to repeat: a process may die before it saves the next cursor, or another get ahead.
"""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from fleetlore.memory import indexing
from fleetlore.memory.migrations import to_format_2, to_format_3
from fleetlore.memory.spaces.scripts import status
from fleetlore.store.conventions import conventions_of
from fleetlore.store.records import Stored
from fleetlore.store.scripts import script
from fleetlore.store.space import END, Space

# From a cursor, which is '' at first, to the next one or `END`, and the number of records passed.
MigrationStep = Callable[[Space, str], Awaitable[tuple[str, int]]]


def for_each_page(migrate: Callable[[Space, list[Stored]], Awaitable[bool]]) -> MigrationStep:
    """A step over all of a space's records. Where `migrate` says no, its page is read again."""

    async def step(space: Space, cursor: str) -> tuple[str, int]:
        records, following = await space.walk(cursor)
        return (following, len(records)) if await migrate(space, records) else (cursor, 0)

    return step


def in_turn(*parts: MigrationStep) -> MigrationStep:
    """A step made of several. Its cursor has a part's number before that part's own."""

    async def step(space: Space, cursor: str) -> tuple[str, int]:
        # 1.1 stored no number, and its step then begins again.
        turn, inner = (int(cursor[0]), cursor[1:]) if cursor[:1].isdigit() else (0, "")
        following, records = await parts[turn](space, inner)
        if following != END:
            return f"{turn}{following}", records
        return END if turn + 1 == len(parts) else str(turn + 1), records

    return step


# Only ever add to the end, and raise `formats.STEPS` to match.
STEPS: list[MigrationStep] = [
    in_turn(to_format_2.finish_drop, for_each_page(to_format_2.migrate)),
    for_each_page(to_format_3.migrate),
]
_INDEX_AGAIN = for_each_page(indexing.repost)


class Position(NamedTuple):
    epoch: int
    steps: int
    cursor: str
    conventions: bytes


@script
def _advance_migration(taken: Position, following: str, records: int) -> None:
    """Saves the next cursor, or ends a step. After the last, it ends the task."""


async def migrate_some(space: Space) -> None:
    root = (await space.run(status())).root
    step = STEPS[root.steps] if root.steps < len(STEPS) else _INDEX_AGAIN
    following, records = (END, 0) if root.migrating is None else await step(space, root.migrating)
    taken = Position(root.epoch, root.steps, root.migrating or "", conventions_of(root.policy).stored)
    await space.run(_advance_migration(taken, following, records))


async def has_todays_format(space: Space) -> bool:
    """If not, it takes the migration one step further, for a caller that cannot count on workers."""
    root = (await space.run(status())).root
    if is_behind := root.migrating is not None and root.steps < len(STEPS):
        await migrate_some(space)
    return not is_behind
