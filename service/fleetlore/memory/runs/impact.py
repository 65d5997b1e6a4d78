"""Works out what memory adds to runs' success."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, tzinfo
from functools import partial
from statistics import fmean

from fleetlore.contract.runs import Day, Lift, RecordEffect
from fleetlore.memory.runs.intervals import Estimate, contrast, mean_of
from fleetlore.memory.runs.trials import effect_of_rule
from fleetlore.store.records import moment
from fleetlore.store.runs import Run, find_successors
from fleetlore.store.scopes import Reach
from fleetlore.store.space import Space

Outcomes = Sequence[tuple[Run, float]]


def by_day(runs: Sequence[Run], reported: Outcomes, zone: tzinfo) -> list[Day]:
    counts, outcomes = defaultdict[date, int](int), defaultdict[date, list[float]](list)
    for run in runs:
        counts[moment(run.at).astimezone(zone).date()] += 1
    for run, outcome in reported:
        outcomes[moment(run.at).astimezone(zone).date()].append(outcome)
    return [
        Day(
            day=day,
            runs=count,
            reported=len(outcomes[day]),
            success=fmean(outcomes[day]) if outcomes[day] else None,
        )
        for day, count in sorted(counts.items())
    ]


def lift_of(reported: Outcomes) -> Lift | None:
    had_memory = [not run.is_held_out for run, _ in reported]
    if not (found := contrast([outcome for _, outcome in reported], had_memory)):
        return None
    low, high = found.bounds
    return Lift(value=found.value, low=low, high=high, held_out=had_memory.count(False))


async def effects_of(space: Space, reported: Outcomes, reach: Reach) -> list[RecordEffect]:
    """Of the live records that a caller may see. A checkpoint's would tell of its person."""
    naming = defaultdict[str, list[tuple[Run, float]]](list)
    for run, outcome in reported:
        for id in () if run.is_held_out else {*run.shown, *run.left_out}:
            naming[id].append((run, outcome))
    merged = defaultdict[str, list[tuple[Run, float]]](list)
    found = []
    successors = await space.run_for_all(partial(find_successors, reach=reach), [*naming])
    for id, now in zip(naming, successors, strict=True):
        if not now or now.scope.kind == "checkpoint":
            continue
        runs = [(run, outcome) for run, outcome in naming[id] if run.at >= now.reworded]
        if now.scope.kind != "learning":
            merged[f"{now.scope.kind} {now.id}"] += runs
        elif now.id == id:
            trials = [each for each in runs if "t" in each[0].marks]
            found.append(
                _effect(
                    id, "learning", sum(id in run.shown for run, _ in runs), effect_of_rule(id, trials, 0)
                )
            )
    for name, runs in merged.items():
        kind, id = name.split()
        gains = [outcome - run.expected for run, outcome in runs if run.expected is not None]
        found.append(_effect(id, kind, len(runs), mean_of(gains) if gains else None))
    return found


def _effect(id: str, kind: str, shown: int, estimate: Estimate | None) -> RecordEffect:
    known = (
        dict(zip(("effect", "low", "high"), (estimate.value, *estimate.bounds), strict=True))
        if estimate
        else {}
    )
    return RecordEffect.model_validate({"id": id, "kind": kind, "shown": shown, **known})
