"""Returns the learnings that an agent's replacements dropped."""

from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.learnings.scripts import get_learnings
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store.records import REPLACED_ID
from fleetlore.store.scopes import ABOVE_REPLACED, UNDO, Scope
from fleetlore.store.scripts import script


@script
def _restore_rules(receipt: str, scope_id: Scope, going: list[Target], returning: list[str]) -> bool:
    """Erases some learnings and puts replaced ones back. Says whether it got through them all."""


async def plan(rollback: Rollback, after: str) -> Step:
    async for scope, *_ in rollback.space.scopes(after or ABOVE_REPLACED):
        if scope.kind == "checkpoint":
            break
        if scope.is_replaced and scope not in (after, UNDO):
            return await _plan_list(rollback, scope)
    return Step()


async def _plan_list(rollback: Rollback, past: Scope) -> Step:
    selection, space, step = rollback.selection, rollback.space, Step(past)
    replaced = [rollback.latest(rule) async for page in space.scan(past) for rule in page]
    if not any(map(rollback.has_ended, replaced)):
        return step
    cap, _, views = await space.run(get_learnings(scope := past.of_kind("learning")))
    found = await locate(space, [view.record.id for view in views])  # with their statements
    listed = [rollback.latest(each.named) for each in found if each]
    going = [target for rule in listed if (target := selection.target(rule)) and not target.revision]
    kept = {rule.lookup for rule in listed if not selection.takes_whole(rule)}
    # Another agent's later replacement would have dropped these as well.
    last_by_others = max(
        (rule.times["round"] for rule in replaced if not rollback.has_ended(rule)), default=0
    )
    returning = []
    for rule in sorted(replaced, key=lambda rule: (-rule.times["round"], rule.times["position"])):
        if not rollback.has_ended(rule) or rule.lookup in kept or selection.takes_whole(rule):
            continue
        if rule.times["round"] > last_by_others and len(kept) < cap:
            kept.add(rule.lookup)
            returning.append(rule.id)
        else:
            step.lost.append(rule.id.removeprefix(REPLACED_ID))
    if returning:
        step.writes.append(_restore_rules(rollback.receipt, scope, going, returning))
        step.restored = [id.removeprefix(REPLACED_ID) for id in returning]
    return step
