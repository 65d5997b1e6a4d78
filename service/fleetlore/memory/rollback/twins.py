"""Joins duplicate facts that only the agent's acts kept apart. It runs after those acts are erased."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

from fleetlore.memory.facts.handlers import values_of
from fleetlore.memory.facts.identity import fact_content
from fleetlore.memory.facts.pooling import Tenures, pool_with_twin, pooling
from fleetlore.memory.rollback.keys import Page, is_held, page_of_facts
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store.records import Stored
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.tenures import ABSENCES_KEPT, Absence, pack_absences
from fleetlore.store.windows import LATEST

Moment = tuple[int, str | None]  # the time of an act, and its agent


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
            step = (
                pooling(first, twin, _tenures_of_both(first, twin)) if _repeats(twin, first, since) else None
            )
            if step and await space.run(step) is not None:
                is_done = False  # the key's other values must be read again
                break
    return Step(following if is_done else place)


def _repeats(twin: Stored, first: Stored, since: int) -> bool:
    """Whether a value was stated while another with its text was current."""
    stated = twin.said[0].created
    return stated >= since and twin.text == first.text and is_held(first, stated - 1)


def _tenures_of_both(first: Stored, twin: Stored) -> Tenures:
    spans = [*_spans(first), *(span for span in _spans(twin) if span[0][0] < span[1][0])]
    (_, (end, ender)), *later = sorted(spans, key=lambda span: (span[0][0], span[1][0]))
    away = []
    for (start, starter), stop in later:
        if start > end:
            away.append(Absence(end, start, ender, starter))
        end, ender = stop if stop[0] > end else (end, ender)
    return Tenures(pack_absences(away[-ABSENCES_KEPT:]) or None, None if end == LATEST else end, ender)


def _spans(value: Stored) -> Iterator[tuple[Moment, Moment]]:
    """The beginning and the end of each time that a value held its key."""
    starts = [(value.worded, value.writer), *((each.returned, each.returner) for each in value.away)]
    last = value.times.get("ended", LATEST), value.agents.get("ender")
    return zip(starts, [*((each.ended, each.ender) for each in value.away), last], strict=True)
