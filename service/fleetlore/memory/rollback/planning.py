"""What a rollback has to do before it erases, read a step at a time. A dry run reads the same steps."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from fleetlore.memory.credit import scripts as credit
from fleetlore.memory.credit.verdicts import Retraction, log_bounds
from fleetlore.memory.erasure.handlers import read_tombstones
from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.erasure.searches import Search
from fleetlore.memory.facts.handlers import values_of
from fleetlore.memory.learnings.scripts import get_learnings
from fleetlore.memory.reading.lookup import locate
from fleetlore.store.ledger import Logged
from fleetlore.store.records import REPLACED_ID, Stored
from fleetlore.store.scopes import ABOVE_REPLACED, EARLIER, Scope
from fleetlore.store.space import Space, scan
from fleetlore.store.windows import Window

_VERDICTS_A_STEP = 200


class Value(NamedTuple):
    earlier: Stored
    current: str | None  # the id of the one that it displaces


class Rules(NamedTuple):
    scope: Scope
    going: list[Target]
    returning: list[str]


@dataclass
class Step:
    following: str | None = None  # where its stage goes on
    not_restorable: int = 0
    verdicts: list[Logged] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    rules: Rules | None = None


async def read_step(space: Space, search: Search, cursor: str) -> Step:
    """A cursor is a stage's number and a place in it. It begins at '', and there is none after the last."""
    stage, _, place = (cursor or "0").partition(" ")
    step = await _STAGES[int(stage)](space, search, place)
    if step.following is not None:
        step.following = f"{stage} {step.following}"
    elif int(stage) + 1 < len(_STAGES):
        step.following = str(int(stage) + 1)
    return step


async def _old_verdicts(space: Space, search: Search, _: str) -> Step:
    """Those that are no longer kept singly have no times."""
    counting = Retraction(space, dry_run=True)
    await counting.take_totals(search.author, Window(*search.window or ()), with_totals=False)
    return Step(not_restorable=counting.not_retractable)


async def _verdicts(space: Space, search: Search, below: str) -> Step:
    lowest, top = log_bounds(Window(*search.window or ()))
    read = credit.read_log(lowest, below or top, credit.Grader(search.author), _VERDICTS_A_STEP)
    members, following = await space.run(read)
    return Step(following, verdicts=members)


async def _keys(space: Space, search: Search, first: str) -> Step:
    records, following = await space.run(scan(EARLIER, int(first or 0), None))
    step, histories = Step(None if following is None else str(following)), dict[str, list[Stored]]()
    for value in records:
        # Format 1 did not note who replaced a value.
        if ("ended" in value.times and not _was_ended(search, value)) or await _is_its_doing(
            space, search, value
        ):
            continue
        if (key := value.body["key"]) not in histories:
            histories[key] = [view.record for view in await values_of(space, key)]
        if value.id not in (ids := [each.id for each in histories[key]]):
            continue
        newer = histories[key][: ids.index(value.id)]
        if "ended" not in value.times and not (newer and search.covers(newer[-1].author, newer[-1].created)):
            continue
        if all([await _stands_aside(space, search, other) for other in newer]):
            step.values.append(Value(value, next((v.id for v in newer if not v.scope.is_past), None)))
        else:
            step.not_restorable += 1
    return step


def _was_ended(search: Search, record: Stored) -> bool:
    return search.covers(record.agents.get("ender"), record.times.get("ended"))


async def _is_its_doing(space: Space, search: Search, record: Stored) -> bool:
    """Whether the agent alone wrote it in the window, or made it current again."""
    target = await search.target(space, record)
    was_reverted_to = search.covers(record.agents.get("returner"), record.times.get("returned"))
    return was_reverted_to or bool(target and not target.revision)


async def _stands_aside(space: Space, search: Search, value: Stored) -> bool:
    """Whether a later value of a key lets an earlier one return. One that another agent replaced does not."""
    return await _is_its_doing(space, search, value) and (
        "ended" not in value.times or _was_ended(search, value)
    )


async def _lists(space: Space, search: Search, after: str) -> Step:
    async for scope, *_ in space.scopes(after or ABOVE_REPLACED):
        if scope.kind == "checkpoint":
            break
        if scope.kind == "learning" and scope != after and (scope.team or scope.owner == search.author):
            return await _list(space, search, scope)
    return Step()


async def _list(space: Space, search: Search, past: Scope) -> Step:
    replaced = [rule async for page in space.scan(past) for rule in page]
    cap, _, views = await space.run(get_learnings(scope := past.of_kind("learning")))
    going = [target for view in views if (target := await search.target(space, view.record))]
    kept = {view.record.lookup for view in views if view.record.id not in {each.id for each in going}}
    last_by_others = max(
        (rule.times["round"] for rule in replaced if not _was_ended(search, rule)), default=0
    )
    step, returning = Step(past), list[str]()
    for rule in sorted(replaced, key=lambda rule: (-rule.times["round"], rule.times["position"])):
        if not _was_ended(search, rule) or rule.lookup in kept or await search.target(space, rule):
            continue
        if rule.times["round"] > last_by_others and len(kept) < cap:
            kept.add(rule.lookup)
            returning.append(rule.id)
        else:
            step.not_restorable += 1
    step.rules = Rules(scope, going, returning) if returning else None
    return step


async def _erased(space: Space, search: Search, _: str) -> Step:
    """What the agent's calls erased, but for its own writes that later ones pushed out."""
    left = [
        each
        async for each in read_tombstones(space)
        if search.covers(each.agent, each.at)
        and (each.reason == "forgotten" or not search.covers(each.agent, each.own_since or None))
    ]
    replaced = [each.id for each in left if each.reason == "replaced"]
    still_there = await locate(space, [*replaced, *(REPLACED_ID + id for id in replaced)])
    return Step(not_restorable=len(left) - sum(map(bool, still_there)))


# Erasing comes after these, since it would hide who replaced what.
_STAGES: list[Callable[[Space, Search, str], Awaitable[Step]]] = [
    _old_verdicts,
    _verdicts,
    _keys,
    _lists,
    _erased,
]
