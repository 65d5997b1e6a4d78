"""From format 1 to format 2."""

from typing import NamedTuple

from fleetlore.memory.facts.identity import fact_content
from fleetlore.store.records import Stored
from fleetlore.store.scopes import FACTS
from fleetlore.store.scripts import script
from fleetlore.store.space import END, Space

_UPGRADES_A_SCRIPT = 64


class Upgrade(NamedTuple):
    id: str
    old_lookup: str  # as it was read: a correction changes it
    lookup: bytes | None


@script
def _upgrade_records(records: list[Upgrade]) -> None: ...


@script
def _drop_stray_keys(cursor: str) -> str:
    """One page of a SCAN, which gives the next cursor."""


async def finish_drop(space: Space, cursor: str) -> tuple[str, int]:
    """Format 1 dropped a space's keys in any order, so only a scan finds what an unfinished drop left."""
    following = await space.run(_drop_stray_keys(cursor or "0"))
    return END if following == "0" else following, 0


async def migrate(space: Space, records: list[Stored]) -> bool:
    """Finds facts by their plain wording, sets long texts apart, and dates merged entries."""
    lookups = {
        r.id: fact_content(r.text, None)[0] for r in records if r.scope == FACTS and "key" not in r.body
    }
    upgrades = [Upgrade(record.id, record.lookup, lookups.get(record.id)) for record in records]
    for first in range(0, len(upgrades), _UPGRADES_A_SCRIPT):
        await space.run(_upgrade_records(upgrades[first : first + _UPGRADES_A_SCRIPT]))
    return True
