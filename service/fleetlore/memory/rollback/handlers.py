"""Running a rollback, and its dry run."""

import time
from datetime import date
from functools import partial

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.contract.undoing import RolledBack, Undoing
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.credit import scripts as credit
from fleetlore.memory.credit.handlers import window_of
from fleetlore.memory.credit.verdicts import Retraction
from fleetlore.memory.erasure.receipts import Undone, read_progress, read_undone, step_until
from fleetlore.memory.erasure.searches import Search, forget_some, pages
from fleetlore.memory.records import redraft
from fleetlore.memory.rollback import scripts
from fleetlore.memory.rollback.planning import Step, read_step
from fleetlore.store.records import REPLACED_ID, new_id
from fleetlore.store.scopes import EVERYWHERE
from fleetlore.store.space import Space

_SECONDS_IN_THE_CALL = 2  # workers finish a longer one
_SECONDS_IN_A_PAGE = 0.3


@handles(Undoing.rollback)
async def rollback(
    call: Call, agent_id: int | str, since: date, until: date | None, dry_run: bool
) -> RolledBack:
    call.caller.require_unbound()
    first, last = await window_of(call, since, until)
    window = [first, min(last, await call.space.run(scripts.present()))]
    search = Search(None, True, str(agent_id), *EVERYWHERE, window=window)
    if dry_run:
        return await _preview(call.space, search)
    receipt = await call.write(
        scripts.begin_rollback(new_id(), search.dump(), fences.of_acts(search.author), last)
    )
    deadline = time.monotonic() + (
        _SECONDS_IN_A_PAGE if call.caller.interface == "console" else _SECONDS_IN_THE_CALL
    )
    for step in (undo_some, forget_some):
        await step_until(deadline, step, call.space, receipt)
    progress = await read_progress(call.space, receipt)
    undone = await call.space.run(read_undone(receipt)) or Undone(0, 0, 0, "")
    return RolledBack(**progress.fields(), **undone.counts(), ids=undone.ids.split(",") if undone.ids else [])


async def undo_some(space: Space, receipt: str) -> bool:
    """Takes a rollback one step further. Says whether it has more to do before it erases."""
    if not (state := await space.run(scripts.advance_rollback(receipt))):
        return False
    step = await read_step(space, Search.load(state.search), state.cursor)
    if not await _apply(space, receipt, step):
        return True
    advance = scripts.Advance(state.cursor, step.following, step.not_restorable)
    return bool(await space.run(scripts.advance_rollback(receipt, advance)))


async def _apply(space: Space, receipt: str, step: Step) -> bool:
    """Says whether it is all done. If not, the step is read again."""
    await space.run_for_all(partial(credit.retract, receipt), step.verdicts)
    for earlier, current in step.values:
        if not await space.run(scripts.restore_value(receipt, redraft(earlier), current)):
            return False
    return not step.rules or await space.run(scripts.restore_rules(receipt, *step.rules))


async def _preview(space: Space, search: Search) -> RolledBack:
    verdicts, restored, lost = Retraction(space, dry_run=True), list[str](), 0
    cursor: str | None = ""
    while cursor is not None:
        step = await read_step(space, search, cursor)
        await verdicts.take(step.verdicts)
        restored += [value.earlier.id for value in step.values]
        restored += [id.removeprefix(REPLACED_ID) for id in step.rules.returning] if step.rules else []
        cursor, lost = step.following, lost + step.not_restorable
    targets = [
        target
        async for records in pages(space, search)
        for record in records
        if not record.scope.is_replaced and (target := await search.target(space, record))
    ]
    return RolledBack(
        receipt_id=None,
        status="dry_run",
        erased=len(targets),
        restored=len(restored),
        retracted=verdicts.retracted,
        not_restorable=lost + sum(target.is_loss for target in targets),
        ids=list(dict.fromkeys([*restored, *(target.id for target in targets), *verdicts.ids]))[:MAX_ITEMS],
    )
