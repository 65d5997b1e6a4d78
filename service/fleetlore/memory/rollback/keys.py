"""Gives a key's values the tenures that they would have had without the agent, by replaying other acts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.facts.handlers import values_of
from fleetlore.memory.facts.pooling import Tenures
from fleetlore.memory.records import terms_of
from fleetlore.memory.rollback.steps import Rollback, Step
from fleetlore.store import scripts
from fleetlore.store.records import MILLION, AsRead, Stored
from fleetlore.store.scopes import EARLIER, FACTS, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.tenures import ABSENCES_KEPT, Absence, pack_absences
from fleetlore.store.values import Escaped, Lazy
from fleetlore.store.windows import LATEST

_DAY = 86_400 * MILLION

Page = tuple[list[Stored], int | None]  # some facts, and the number to go on from


class Act(NamedTuple):
    time: int
    begins: bool  # False sorts first, so a value ends before its successor begins at the same time
    value: str
    agent: str | None
    as_of: int = 0  # the time that the value speaks for, which decides whether a later write is late
    may_be_late: bool = False  # it went straight to the history when it was written
    is_revert: bool = False
    is_correction: bool = False  # so it is as recent as the value that it corrects
    is_repeat: bool = False  # it joined the current value, which the agent may have put there

    def is_late_for(self, as_of: int) -> bool:
        # A date is stored as its first moment, and is late only once its last has passed.
        return (self.may_be_late and self.as_of < as_of) or (self.is_repeat and self.as_of + _DAY <= as_of)


class Retimed(NamedTuple):
    read: AsRead
    tenures: Tenures
    terms: Lazy
    rewordings: list[str]  # the agent's corrections of the value, which took its id and perhaps its credit


@script
def _touched_values(agent: Escaped, since: int, latest: int, scope_id: Scope, first: int) -> Page:
    """The values whose tenures the agent may have changed."""


@script
def _set_tenures(receipt: str, lookup: str, current: str | None, values: list[Retimed]) -> bool: ...


async def page_of_facts(
    space: Space, place: str, read: Callable[[Scope, int], scripts.Step[Page]]
) -> tuple[list[Stored], str | None]:
    """One page of the earlier values or, after those, of the current facts, and the place that follows it."""
    scope = Scope(place[:1] or EARLIER)
    facts, number = await space.run(read(scope, int(place[1:] or 0)))
    return facts, f"{scope}{number}" if number is not None else FACTS if scope == EARLIER else None


async def plan(rollback: Rollback, place: str) -> Step:
    selection, space = rollback.selection, rollback.space
    read = partial(_touched_values, selection.author, *rollback.window)
    touched, following = await page_of_facts(space, place, read)
    step = Step(following)
    for key in dict.fromkeys(value.body["key"] for value in touched):
        values = [view.record for view in await values_of(space, key, with_statements=True)]
        current = next((value.id for value in values if not value.scope.is_past), None)
        if changes := [*_changes(selection, values)]:
            step.writes.append(_set_tenures(rollback.receipt, values[0].lookup, current, changes))
            returning = (
                each
                for each in changes
                if each.tenures.ended is None and (each.read.id != current or each.rewordings)
            )
            step.restored += [[each.read.id, *each.rewordings][-1] for each in returning]
            by_id = {value.id: value for value in values}
            for each in changes:
                for last in each.rewordings[-1:]:  # the two swap their ids
                    rollback.rewritten[last] = replace(by_id[last], id=each.read.id)
                    rollback.rewritten[each.read.id] = replace(by_id[each.read.id], id=last)
                    rollback.stored_ids[last] = each.read.id
    return step


def _changes(selection: Selection, values: Sequence[Stored]) -> Iterator[Retimed]:
    going = {value.id: value for value in values if selection.takes_whole(value)}
    acts = sorted(_acts(selection, values, going), key=lambda act: act[:2])
    replayed = _replay(acts, [value for value in values if value.id not in going])
    for value in values:
        now = Tenures(pack_absences(value.away) or None, value.times.get("ended"), value.agents.get("ender"))
        # A value that is about to be erased only has to stop being the current one.
        then = replayed.get(value.id, now if value.scope.is_past else Tenures(None, value.worded, None))
        if then != now:
            rewordings = [] if value.id in going else [*_rewordings(value, [*going.values()])]
            yield Retimed(value.as_read, then, terms_of(value), rewordings)


def _acts(selection: Selection, values: Sequence[Stored], going: dict[str, Stored]) -> Iterator[Act]:
    """What everyone else did to the key."""
    # Without the agent, nobody could have reverted to a value that it wrote, so such a revert is left out.
    void = {absence.returned for value in going.values() for absence in value.away}
    for value in values:
        ends = [
            *((a.ended, a.ender) for a in value.away),
            (value.times.get("ended"), value.agents.get("ender")),
        ]
        for time, agent in ends:
            if time and time > value.worded and time not in void and not selection.covers(agent, time):
                yield Act(time, False, value.id, agent)
        for act in _beginnings(value) if value.id not in going else ():
            # A value that came too late stays in the history, unless it was the agent that had made it late.
            is_void = act.may_be_late and not _had_acted_on_current(selection, values, act.time)
            if not (is_void or selection.covers(act.agent, act.time)):
                yield act


def _beginnings(value: Stored) -> list[Act]:
    said = [Act(s.created, True, value.id, s.author, min(s.occurred, s.asserted)) for s in value.said]
    if "edited" in value.times:
        said = [
            said[0]._replace(time=value.worded, agent=value.writer, is_correction=True),
            *(s for s in said if s.time > value.worded),
        ]
    first_end = value.away[0].ended if value.away else value.times.get("ended")
    return [
        said[0]._replace(may_be_late=first_end is not None and first_end <= value.worded),
        *(each._replace(is_repeat=True) for each in said[1:]),
        *(Act(a.returned, True, value.id, a.returner, a.returned, is_revert=True) for a in value.away),
    ]


def _had_acted_on_current(selection: Selection, values: Sequence[Stored], time: int) -> bool:
    return any(
        act.time <= time and selection.covers(act.agent, act.time)
        for value in values
        if is_held(value, time)
        for act in _beginnings(value)
    )


def is_held(value: Stored, time: int) -> bool:
    """Whether a value was its key's current one at a time."""
    is_away = any(absence.ended <= time < absence.returned for absence in value.away)
    return value.worded <= time < value.times.get("ended", LATEST) and not is_away


def _replay(acts: Sequence[Act], staying: Sequence[Stored]) -> dict[str, Tenures]:
    # A value is absent from its writing until an act begins its first tenure.
    ends: dict[str, tuple[int, str | None] | None] = {value.id: (value.worded, None) for value in staying}
    away: dict[str, list[Absence]] = {value.id: [] for value in staying}
    current, as_of = None, 0
    for act in acts:
        if act.begins and act.value == current:
            as_of = as_of if act.is_revert else max(as_of, act.as_of)  # such a revert changes nothing
        elif not (current and act.is_late_for(as_of)):
            if current:
                ends[current] = act.time, act.agent
            current = act.value if act.begins else None
            if current and (end := ends[current]):
                # Otherwise the value was current up to this revert.
                if not (act.is_revert and end[0] == act.time):
                    as_of = max(as_of, act.as_of) if act.is_correction else act.as_of
                away[current] += [Absence(end[0], act.time, end[1], act.agent)] * (end[0] < act.time)
                ends[current] = None
    return {
        id: Tenures(pack_absences(away[id][-ABSENCES_KEPT:]) or None, *(end or (None, None)))
        for id, end in ends.items()
    }


def _rewordings(value: Stored, going: Sequence[Stored]) -> Iterator[str]:
    """The ids of the agent's corrections of a value, in order. Each began just as the one before it ended."""
    ends = {value.times.get("ended"), *(absence.ended for absence in value.away)}
    later = [each for each in going if each.at == value.at and each.worded > value.worded]
    later.sort(key=lambda each: each.worded)
    if following := next((each for each in later if each.times.get("edited", 0) in ends), None):
        yield following.id
        yield from _rewordings(following, going)
