"""Works out what memory adds to runs' success."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, tzinfo
from statistics import fmean

import numpy as np

from fleetlore.contract.runs import Day, Lift, RecordEffect
from fleetlore.memory.runs.intervals import Estimate, contrast
from fleetlore.memory.runs.trials import effect_of_rule
from fleetlore.search.rank.query_fingerprint import words_in
from fleetlore.store.records import moment
from fleetlore.store.runs import Run, Successor, split_name, successors_of
from fleetlore.store.scopes import Reach
from fleetlore.store.space import Space

Outcomes = Sequence[tuple[Run, float]]

_SAMPLE, _MOST_LIKE = 50, 5000  # a term is chosen from 50 runs, and up to 5,000 that have it are compared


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


def in_order(records: Iterable[RecordEffect], order: str) -> list[RecordEffect]:
    """Sorts by the cautious end of each interval, so that a few lucky runs put no record first."""
    return sorted(
        records, key=lambda r: (r.effect is None, (r.high or 0) if order == "harm" else -(r.low or 0), r.id)
    )


async def effects_of(spaces: dict[str, Space], reported: Outcomes, reach: Reach) -> list[RecordEffect]:
    """The effects of the live records in reach. Checkpoints are left out, since they are personal."""
    with_memory = [(run, outcome) for run, outcome in reported if not run.is_held_out]
    naming = await asyncio.to_thread(_by_record, with_memory)
    present = await successors_of(spaces, [*naming], reach)
    added = {suffix: space.name for suffix, space in spaces.items() if suffix}
    return await asyncio.to_thread(_effects, with_memory, naming, present, added)


def _by_record(reported: Outcomes) -> dict[str, list[int]]:
    """The positions of the runs that each record was shown to, or left out of."""
    naming = defaultdict[str, list[int]](list)
    for position, (run, _) in enumerate(reported):
        for id in {*run.shown, *run.left_out}:
            naming[id].append(position)
    return naming


def _effects(
    reported: Outcomes, naming: dict[str, list[int]], present: dict[str, Successor], added: dict[str, str]
) -> list[RecordEffect]:
    merged, found = defaultdict[tuple[str, str | None, str], set[int]](set), []
    for name, now in present.items():
        if now.scope.kind == "checkpoint":
            continue
        id, suffix = split_name(name)
        positions = [at for at in naming[name] if reported[at][0].at >= now.reworded]
        if now.scope.kind != "learning":
            merged[now.id, added.get(suffix), now.scope.kind].update(positions)
        elif now.id == id:
            runs = [reported[at] for at in positions]
            effect = effect_of_rule(name, [each for each in runs if "t" in each[0].marks], 0)
            shown = sum(name in run.shown for run, _ in runs)
            found.append(_effect(id, added.get(suffix), "learning", shown, effect))
    like = _LikeRuns(reported)
    return found + [_effect(*record, len(saw), like.effect_of(sorted(saw))) for record, saw in merged.items()]


class _LikeRuns:
    """Compares the runs that saw a record with similar runs of the same period that did not."""

    def __init__(self, reported: Outcomes) -> None:
        self._terms = [words_in(run.terms) for run, _ in reported]
        having = defaultdict[str, list[int]](list)
        for position, terms in enumerate(self._terms):
            for term in terms:
                having[term].append(position)
        self._having = {term: np.array(positions) for term, positions in having.items()}
        # Each outcome is measured against the earlier success of similar runs, to allow for hard tasks.
        usual = fmean(outcome for _, outcome in reported) if reported else 0
        self._gains = np.array(
            [outcome - (usual if r.expected is None else r.expected) for r, outcome in reported]
        )

    def effect_of(self, shown: list[int]) -> Estimate | None:
        """Compares runs that share the query term most closely tied to the record."""
        sample = shown[-_SAMPLE:]
        if not (counts := Counter(term for position in sample for term in self._terms[position])):
            return None
        term = max(counts, key=lambda term: counts[term] / (len(shown) + len(self._having[term])))
        like = self._having[term]
        like = like[like >= shown[0]][
            -_MOST_LIKE:
        ]  # before that, the record or its text may not have been there
        return contrast(self._gains[like], np.isin(like, shown))


def _effect(id: str, space: str | None, kind: str, shown: int, estimate: Estimate | None) -> RecordEffect:
    known = (
        dict(zip(("effect", "low", "high"), (estimate.value, *estimate.bounds), strict=True))
        if estimate
        else {}
    )
    return RecordEffect.model_validate({"id": id, "space": space, "kind": kind, "shown": shown, **known})
