"""The feed of changes, newest first."""

import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import NamedTuple

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.notices import find_receipt
from fleetlore.console.places import page
from fleetlore.console.visit import Visit
from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.errors import Forbidden, InvalidArgument
from fleetlore.memory.changes.handlers import Noted
from fleetlore.models import Record
from fleetlore.store.records import moment
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.values import Words
from fleetlore.store.windows import Window

SORTS = {
    "writes": ("written", "restated", "kept"),
    "corrections": ("updated", "reverted", "restored", "shared"),
    "merges": ("merged", "unmerged"),
    "verdicts": ("verdict", "retracted"),
    "erasures": ("erased", "withdrawn"),
    "closes and resets": ("closed",),
    "settings": ("consent", "policy"),
}
MOST_READ = 10_000  # for one page, however long the feed is
_A_STEP = 500
_ROWS = 50
_CURSOR = re.compile("[1-9][0-9]{0,17}-[0-9]{1,18}")


class Entry(NamedTuple):
    cursor: str
    noted: Words[Noted]


class Corrections(NamedTuple):
    made: list[tuple[Record, datetime]]
    known_since: datetime | None  # where the feed does not go back far enough


@script
def _latest_changes(before: str | None, most: int) -> list[Entry]: ...


@page
async def activity(visit: Visit) -> Response:
    if not visit.governs("changes"):
        raise Forbidden("Activity is shown to admin tokens that are bound to no agent or user.")
    agent, sort, cursor = (visit.query.get(name) or None for name in ("agent", "sort", "cursor"))
    if sort not in (None, *SORTS):
        raise InvalidArgument(f"sort: use one of {', '.join(SORTS)}.")
    if cursor and not _CURSOR.fullmatch(cursor):
        raise InvalidArgument("This is no page of the list.")
    found: list[Noted] = []
    read, following = 0, None
    async for cursor_after, noted in latest_changes(visit, cursor):
        if agent in (None, noted.agent) and (sort is None or noted.change in SORTS[sort]):
            if len(found) == _ROWS:
                break
            found.append(noted)
        read, following = read + 1, cursor_after
    else:
        following = following if read >= MOST_READ else None
    if not found:
        visit.try_trimmed()
    return visit.show(
        "activity",
        sorts=SORTS,
        page={"next_cursor": following},
        changes=[(each, moment(each.at), Scope(each.kind).kind if each.kind else None) for each in found],
        held=await reading.by_id(visit, [each.id for each in found if each.id]),
        receipts={each.id: await find_receipt(visit, each.id) for each in found if each.change == "closed"},
    )


async def corrections_by(visit: Visit, agent: str, window: Window) -> Corrections:
    found, read, earliest = dict[str, datetime](), 0, None
    async for _, noted in latest_changes(visit):
        if noted.at < window.since:
            break
        if (noted.agent, noted.change) == (agent, "updated") and window.holds(noted.at):
            found.setdefault(noted.id, moment(noted.at))
        read, earliest = read + 1, noted.at
    is_cut = read >= min(visit.rules.policy.change_limit, MOST_READ)
    records = await reading.by_id(visit, [*found][:MAX_ITEMS])
    return Corrections(
        [(record, found[id]) for id, record in records.items()],
        (moment(earliest) if earliest else datetime.now(UTC)) if is_cut else None,
    )


async def latest_changes(visit: Visit, before: str | None = None) -> AsyncIterator[Entry]:
    for _ in range(0, MOST_READ, _A_STEP):
        if not (entries := await visit.space.run(_latest_changes(before, _A_STEP))):
            return
        before = entries[-1].cursor
        for entry in entries:
            yield entry
