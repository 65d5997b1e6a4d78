"""Returns the learnings that an agent's replacements dropped, and the credit that they moved."""

from collections.abc import AsyncIterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.learnings.scripts import get_learnings
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store.records import REPLACED_ID, Stored
from fleetlore.store.scopes import ABOVE_REPLACED, UNDO, Scope
from fleetlore.store.scripts import script


class Returning(NamedTuple):
    id: str
    position: int


@script
def _restore_rules(
    receipt: str, scope_id: Scope, going: list[Target], returning: list[Returning], shares: list[Returning]
) -> bool:
    """Erases some learnings and puts replaced ones back. Says whether it got through them all.

    One that is listed again already only passes on its credit and its pin. The images of `shares` get
    positions that count the returning ones.
    """


@script
def _disinherit(id: str) -> bool:
    """Takes back the credit that a replaced rule, or a listed rule's image, passed to its heirs."""


async def _replaced_scopes(rollback: Rollback, start: str = "") -> AsyncIterator[Scope]:
    async for scope, *_ in rollback.space.scopes(start or ABOVE_REPLACED):
        if scope.kind == "checkpoint":
            return
        if scope.is_replaced:
            yield scope


async def plan_inheritance(rollback: Rollback, _: str) -> Step:
    """Takes back inherited credit, latest first, since a later heir may hold an earlier one's credit."""
    moves = [
        (rule.times["ended"], rule.id)
        async for scope in _replaced_scopes(rollback)
        async for page in rollback.space.scan(scope)
        for rule in page
        if rule.heirs and rollback.has_ended(rule)
    ]
    return Step(writes=[_disinherit(id) for _, id in sorted(moves, reverse=True)])


async def first_drop_from_a_team(rollback: Rollback) -> int | None:
    """When the agent first dropped one of a team's rules."""
    scopes = [scope async for scope in _replaced_scopes(rollback) if scope.team]
    rules = [rule for scope in scopes async for page in rollback.space.scan(scope) for rule in page]
    return min((rule.times["ended"] for rule in rules if rollback.has_ended(rule)), default=None)


async def plan(of_teams: bool, rollback: Rollback, after: str) -> Step:
    async for scope in _replaced_scopes(rollback, after):
        if scope not in (after, UNDO) and bool(scope.team) == of_teams:
            return await _plan_list(rollback, scope)
    return Step()


async def _plan_list(rollback: Rollback, past: Scope) -> Step:
    selection, space, step = rollback.selection, rollback.space, Step(past)
    replaced = [rollback.latest(rule) async for page in space.scan(past) for rule in page]
    replaced = [rule for rule in replaced if rule.id not in rollback.unshared]
    if not any(map(rollback.has_ended, replaced)):
        return step
    cap, _, views = await space.run(get_learnings(scope := past.of_kind("learning")))
    found = await locate(space, [view.record.id for view in views])  # with their statements
    listed = [
        rollback.latest(each.named) for each in found if each and each.named.id not in rollback.unshared
    ]
    going = [target for rule in listed if (target := selection.target(rule)) and not target.revision]
    kept = {rule.lookup for rule in listed if not selection.takes_whole(rule)}
    # Another agent's later replacement would have dropped these as well.
    last_by_others = max(
        (rule.times["round"] for rule in replaced if not rollback.has_ended(rule)), default=0
    )
    replaced.sort(key=lambda rule: (-rule.times["round"], rule.times["position"]))
    returning, twins = list[str](), list[str]()
    for rule in replaced:
        if not rollback.has_ended(rule) or selection.takes_whole(rule):
            continue
        id = rule.id.removeprefix(REPLACED_ID)
        may_return = rule.times["round"] > last_by_others
        if rule.lookup in kept:
            twins += [rule.id] * may_return
        elif may_return and len(kept) < cap:
            kept.add(rule.lookup)
            returning.append(rule.id)
            step.restored.append(id)
            rollback.relisted.add(rule.id)
        else:
            step.lost.append(id)
    if returning or twins:
        staying = {rule.id for rule in listed} - {target.id for target in going}
        shares = [] if past.team else [i for i in await read_shares(rollback) if i.body["list"] == scope]
        left = [*replaced, *(replace(image, id=image.lookup) for image in shares)]
        whole, present = _order_before(listed, left), staying.union(returning)
        order = [id for id in whole if id in present]
        placed = [Returning(id, position) for position, id in enumerate(order, 1) if id in returning]
        placed += [Returning(id, len(order) + 1) for id in twins]
        moved = []
        for image in filter(rollback.has_ended, shares):  # a later stage puts these back, the latest first
            present.add(image.lookup)
            moved.append(Returning(image.id, [id for id in whole if id in present].index(image.lookup) + 1))
        step.writes.append(_restore_rules(rollback.receipt, scope, going, placed, moved))
    return step


async def read_shares(rollback: Rollback) -> list[Stored]:
    """The images that sharing rules has left, the latest first."""
    pages = rollback.space.scan(UNDO)
    images = [image async for page in pages for image in page if image.body["aspect"] == "list"]
    return sorted(images, key=lambda image: -image.times["ended"])


def _order_before(listed: list[Stored], left: list[Stored]) -> list[str]:
    """Puts back every rule that left, since a position also counts the rules that will not return."""
    order = [rule.id for rule in listed]
    latest_first = sorted(left, key=lambda rule: (-rule.times["ended"], rule.times["position"]))
    for _, dropped in groupby(latest_first, lambda rule: rule.times["ended"]):
        rules = [*dropped]
        # What a replacement added, a microsecond apart, was not in the list from which it dropped these.
        began = rules[0].times["ended"] - len(order)
        added = {rule.id for rule in (*listed, *latest_first) if rule.created > began}
        for rule in rules:
            ahead = [id for id in order if id not in added][: rule.times["position"] - 1]
            order.insert(order.index(ahead[-1]) + 1 if ahead else 0, rule.id)
    return order
