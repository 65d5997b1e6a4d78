"""The stages of a rollback, read a step at a time. A dry run reads the same steps, up to `ERASING`."""

from collections.abc import Awaitable, Callable
from functools import partial

from fleetlore.memory.credit import scripts as credit
from fleetlore.memory.credit.verdicts import log_bounds
from fleetlore.memory.erasure.forgetting import forget_some
from fleetlore.memory.erasure.handlers import read_tombstones
from fleetlore.memory.migrations.running import has_todays_format
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.rollback import corrections, keys, lists, twins
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store.records import REPLACED_ID

ERASING = "erasing"
_VERDICTS_A_STEP = 200


async def read_step(rollback: Rollback, cursor: str) -> Step:
    """A cursor is a stage's name and a place in it. An unknown one starts again, which is safe."""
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
    """The other stages need fields that earlier formats lack."""
    return Step(None if await has_todays_format(rollback.space) else "")


async def _folded_verdicts(rollback: Rollback, _: str) -> Step:
    """Folded verdicts go before listed ones, since retracting a listed one moves a folded one back."""
    await rollback.verdicts.take_totals(rollback.selection.author, rollback.window, with_totals=False)
    return Step(not_restorable=rollback.verdicts.not_retractable)


async def _outcomes(rollback: Rollback, _: str) -> Step:
    await rollback.verdicts.take_outcomes(rollback.selection.author, rollback.window)
    return Step()


async def _listed_verdicts(rollback: Rollback, below: str) -> Step:
    lowest, top = log_bounds(rollback.window)
    read = credit.read_log(lowest, below or top, credit.Grader(rollback.selection.author), _VERDICTS_A_STEP)
    members, following = await rollback.space.run(read)
    await rollback.verdicts.take(members)
    return Step(following)


async def _lost(rollback: Rollback, _: str) -> Step:
    """Lists what the agent's calls erased for good. Its own writes that were pushed out are no loss."""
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


async def _erasing(rollback: Rollback, _: str) -> Step:
    return Step("on" if await forget_some(rollback.space, rollback.receipt) else None)


# Erasing comes late, since it would hide who replaced what. A rule needs its old words before it can return
# to a list. A rule that was shared after a team's drop leaves before the dropped ones return, and one that
# was shared earlier goes back to its author's list only after them.
_STAGES: dict[str, Callable[[Rollback, str], Awaitable[Step]]] = {
    "migration": _migration,
    "folded": _folded_verdicts,
    "verdicts": _listed_verdicts,
    "outcomes": _outcomes,
    "keys": keys.plan,
    "corrections": partial(corrections.plan, ("text", "tags", "metadata", "pin")),
    "inheritance": lists.plan_inheritance,
    "lists": partial(lists.plan, False),
    "late_shares": corrections.plan_late_shares,
    "teams": partial(lists.plan, True),
    "shares": corrections.plan_shares,
    "lost": _lost,
    ERASING: _erasing,
    "twins": twins.pool,
}
