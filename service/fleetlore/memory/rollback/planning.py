"""What a rollback has to do before it erases, read a step at a time. A dry run reads the same steps."""

from collections.abc import Awaitable, Callable
from functools import partial

from fleetlore.memory.credit import scripts as credit
from fleetlore.memory.credit.verdicts import log_bounds
from fleetlore.memory.erasure.handlers import read_tombstones
from fleetlore.memory.migrations.running import has_todays_format
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.rollback import corrections, keys, lists
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store.records import REPLACED_ID
from fleetlore.store.scopes import EARLIER, FACTS
from fleetlore.store.windows import Window

_VERDICTS_A_STEP = 200


async def read_step(rollback: Rollback, cursor: str) -> Step:
    """A cursor is a stage's name and a place in it. Any other begins the first. All are safe to repeat."""
    stage, _, place = cursor.partition(" ")
    names = [*_STAGES]
    stage, place = (stage, place) if stage in _STAGES else (names[0], "")
    step = await _STAGES[stage](rollback, place)
    if step.following is not None:
        step.following = f"{stage} {step.following}"
    elif stage != names[-1]:
        step.following = names[names.index(stage) + 1]
    return step


async def _migration(rollback: Rollback, _: str) -> Step:
    """Earlier formats did not note all that the other stages go by."""
    return Step(None if await has_todays_format(rollback.space) else "")


async def _folded_verdicts(rollback: Rollback, _: str) -> Step:
    """These go first, or they would return to the ledgers as the listed ones leave."""
    selection, taking = rollback.selection, rollback.verdicts
    await taking.take_totals(selection.author, Window(*selection.window or ()), with_totals=False)
    return Step(not_restorable=taking.not_retractable)


async def _outcomes(rollback: Rollback, _: str) -> Step:
    await rollback.verdicts.take_outcomes(rollback.selection.author, Window(*rollback.selection.window or ()))
    return Step()


async def _listed_verdicts(rollback: Rollback, below: str) -> Step:
    lowest, top = log_bounds(Window(*rollback.selection.window or ()))
    read = credit.read_log(lowest, below or top, credit.Grader(rollback.selection.author), _VERDICTS_A_STEP)
    members, following = await rollback.space.run(read)
    await rollback.verdicts.take(members)
    return Step(following)


async def _erased(rollback: Rollback, _: str) -> Step:
    """What the agent's calls erased, but for its own writes that later ones pushed out."""
    covers = rollback.selection.covers
    left = [
        each
        async for each in read_tombstones(rollback.space)
        if covers(each.agent, each.at)
        and (each.reason == "forgotten" or not covers(each.agent, each.own_since or None))
    ]
    replaced = [each.id for each in left if each.reason == "replaced"]
    found = await locate(rollback.space, [*replaced, *(REPLACED_ID + id for id in replaced)])
    still_there = {each.named.id.removeprefix(REPLACED_ID) for each in found if each}
    return Step(lost=[each.id for each in left if each.id not in still_there])


# Erasing comes after these, since it would hide who replaced what. A rule must have its words back before it
# can return to a list, and be in a team's list before it can leave that.
_STAGES: dict[str, Callable[[Rollback, str], Awaitable[Step]]] = {
    "migration": _migration,
    "folded": _folded_verdicts,
    "verdicts": _listed_verdicts,
    "outcomes": _outcomes,
    "earlier": partial(keys.plan, EARLIER),
    "current": partial(keys.plan, FACTS),
    "corrections": partial(corrections.plan, ("text", "tags", "metadata")),
    "lists": lists.plan,
    "shares": partial(corrections.plan, ("list",)),
    "erased": _erased,
}
