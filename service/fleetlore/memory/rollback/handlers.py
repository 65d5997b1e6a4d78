"""Running a rollback, and its dry run."""

import time
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.contract.caller import Caller
from fleetlore.contract.undoing import RolledBack, Undoing
from fleetlore.memory import fences
from fleetlore.memory.call import Call, Once, handles
from fleetlore.memory.confirming import require_same, time_of
from fleetlore.memory.credit.handlers import window_of
from fleetlore.memory.erasure.receipts import Undone, read_progress, read_undone, step_until
from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.rollback.fates import with_plan
from fleetlore.memory.rollback.planning import ERASING, read_step
from fleetlore.memory.rollback.steps import Rollback
from fleetlore.store.records import REPLACED_ID, new_id
from fleetlore.store.scopes import EVERYWHERE
from fleetlore.store.scripts import script, write
from fleetlore.store.space import Space
from fleetlore.store.windows import LATEST, Window

_SECONDS_IN_THE_CALL = 2  # workers finish a longer one


class Advance(NamedTuple):
    """The end of the step at `cursor`. After the last, there is no `following`."""

    cursor: str
    following: str | None
    lost: list[str]
    not_restorable: int
    search: bytes  # the selection, with the end of its window


@write()
def _begin_rollback(receipt: str, search: bytes, fence: str, undoing: str | None, latest: int) -> str:
    """Gives the receipt's id. The receipt holds the window's end, and how far the rollback has come."""


@script
def _advance_rollback(receipt: str, advance: Advance | None = None) -> tuple[bytes, str, int | None] | None:
    """Gives the selection, the cursor and the window's end, until done. `ERASING` begins the search."""


@script
def present() -> int:
    """The time up to which the space has been written."""


@handles(Undoing.rollback)
async def rollback(
    call: Call, agent_id: int | str, since: date, until: date | None, dry_run: bool, preview: str | None
) -> RolledBack:
    call.caller.require_unbound()
    first, last = await window_of(call, since, until)
    last = min(last, time_of(preview))
    agent, window = str(agent_id), Window(first, last)
    selection = selection_of(agent, window)
    if dry_run or preview:
        found = await _preview(Rollback(call.space, _until(selection, await call.space.run(present())), ""))
        if dry_run:
            return found
        await require_same(call, preview, found.preview)
    receipt = await _begin(call, agent, window, fences.of_undoing("rollback", agent, window))
    await step_until(time.monotonic() + _SECONDS_IN_THE_CALL, undo_some, call.space, receipt)
    progress = await read_progress(call.space, receipt)
    undone = await call.space.run(read_undone(receipt)) or Undone(0, 0, 0, "", "")
    ids, lost = (each.split(",") if each else [] for each in (undone.ids, undone.lost))
    return RolledBack(**progress.fields(), **undone.counts(), ids=ids, lost=lost)


def selection_of(agent: str, window: Window) -> Selection:
    return Selection(None, True, agent, *EVERYWHERE, window=[*window])


async def _begin(call: Call, agent: str, window: Window, undoing: str | None) -> str:
    search = selection_of(agent, window).dump()
    return await call.write(_begin_rollback(new_id(), search, fences.of_acts(agent), undoing, window.until))


async def roll_back_again(space: Space, agent: str, window: Window) -> None:
    """Runs a rollback to its end, in a space that already has its fence."""
    receipt = await _begin(Call(space, Caller(), Once(new_id())), agent, window, None)
    while await undo_some(space, receipt):
        pass


async def undo_some(space: Space, receipt: str) -> bool:
    """Takes a rollback one step further. Says whether it has more to do."""
    if not (state := await space.run(_advance_rollback(receipt))):
        return False
    search, cursor, ends = state
    selection = _until(Selection.load(search), ends or LATEST)
    step = await read_step(Rollback(space, selection, receipt), cursor)
    for write_step in step.writes:
        if not await space.run(write_step):
            return True
    unlisted = step.not_restorable + len(step.lost[MAX_ITEMS:])
    advance = Advance(cursor, step.following, step.lost[:MAX_ITEMS], unlisted, selection.dump())
    return bool(await space.run(_advance_rollback(receipt, advance)))


def _until(selection: Selection, end: int) -> Selection:
    first, last = selection.window or ()
    return replace(selection, window=[first, min(last, end)])


async def _preview(rollback: Rollback) -> RolledBack:
    restored, lost, unlisted = dict[str, None](), list[str](), 0
    cursor = ""
    while cursor != ERASING:
        step = await read_step(rollback, cursor)
        restored |= dict.fromkeys(step.restored)
        cursor, lost, unlisted = step.following or ERASING, lost + step.lost, unlisted + step.not_restorable
    targets = [
        target._replace(id=target.id.removeprefix(REPLACED_ID))
        async for records in rollback.selection.pages(rollback.space)
        for record in records
        if not record.scope.is_replaced or record.id in rollback.relisted
        if (target := rollback.selection.target(rollback.latest(record)))
    ]
    lost += [target.id for target in targets if target.is_loss]
    ids = [*restored, *(target.id for target in targets), *rollback.verdicts.ids]
    found = RolledBack(
        receipt_id=None,
        status="dry_run",
        erased=len(targets),
        restored=len(restored),
        retracted=rollback.verdicts.retracted,
        not_restorable=len(lost) + unlisted,
        ids=list(dict.fromkeys(ids))[:MAX_ITEMS],
        lost=list(dict.fromkeys(lost))[:MAX_ITEMS],
    )
    return await with_plan(found, rollback, [*restored], targets)
