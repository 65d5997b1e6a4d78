"""Pools the facts that only the agent had kept apart. This comes last, once its statements are gone."""

from functools import partial
from itertools import permutations

from fleetlore.memory.facts.handlers import values_of
from fleetlore.memory.facts.identity import fact_content
from fleetlore.memory.facts.pooling import Tenures, pool_with_twin, pooling
from fleetlore.memory.rollback.keys import Page, is_held, page_of_facts
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store import scripts
from fleetlore.store.records import Stored
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.tenures import ABSENCES_KEPT, pack_absences
from fleetlore.store.windows import LATEST


@script
def _possible_twins(since: int, scope_id: Scope, first: int) -> Page: ...


async def pool(rollback: Rollback, place: str) -> Step:
    space, since = rollback.space, rollback.window.since
    facts, following = await page_of_facts(space, place, partial(_possible_twins, since))
    is_done = True
    for fact in facts:
        if "key" not in fact.body and fact.lookup.encode() != fact_content(fact.text, None)[0]:
            is_done &= await pool_with_twin(space, fact, since)
    for key in {fact.body["key"] for fact in facts if fact.scope.is_past}:
        values = [view.record for view in await values_of(space, key, with_statements=True)]
        for first, twin in permutations(values, 2):
            step = _pooling(first, twin) if twin.said[0].created >= since else None
            if step and await space.run(step) is not None:
                is_done = False  # the key's other values must be read again
                break
    return Step(following if is_done else place)


def _pooling(first: Stored, twin: Stored) -> scripts.Step[bool | None] | None:
    """Pools a value that was stated while another with its text was current, and so was a repeat."""
    stated = twin.said[0].created
    if twin.text != first.text or not is_held(first, stated - 1):
        return None
    if not twin.away and twin.times.get("ended", LATEST) <= stated:  # it went straight to the history
        return pooling(first, twin)
    if first.times.get("ended") != stated:
        return None
    away = [*first.away, *(absence for absence in twin.away if absence.ended > stated)][-ABSENCES_KEPT:]
    return pooling(
        first, twin, Tenures(pack_absences(away) or None, twin.times.get("ended"), twin.agents.get("ender"))
    )
