"""What the outcomes of like runs say of the records that they saw. `docs/runs.md` gives the reasons."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.rank.verdict_weights import Floats, Table
from fleetlore.store.ledger import ONE
from fleetlore.store.runs import Postings, Report, Run, find_successors, read_run_postings, read_runs

RIDGE = 4.0
_NEAREST, _RECORDS, _CITED = 300, 64, 16
_CITATIONS = 128  # of one record, as a ledger keeps
_FULL_SLOPE = 0.3  # predictions that hold this well are trusted whole


@dataclass
class Outcomes:
    """Records go by their places."""

    trust: float = 0.0
    expected: float | None = None  # the success of like runs
    usual: float = 0.0  # the sum of effects that they were shown
    effects: dict[int, float] = field(default_factory=dict)
    spreads: dict[int, float] = field(default_factory=dict)
    places: dict[str, int] = field(default_factory=dict)
    cited: dict[int, Table] = field(default_factory=dict)  # what runs said that they used, as verdicts

    def predicted(self, shown: Sequence[str]) -> float:
        return sum(self.effects.get(self.places.get(id, -1), 0) for id in shown) - self.usual


async def read_outcomes(searcher: Searcher, reader: IndexReader, terms: list[bytes]) -> Outcomes:
    postings = await searcher.space.run(read_run_postings(terms))
    numbers, shared, rarities = _overlaps(postings)
    runs = await searcher.space.run(read_runs(numbers.tolist())) if len(numbers) else []
    counted = [
        (i, run, report) for i, run in enumerate(runs) if run and (report := run.counted(searcher.rules))
    ]
    found = Outcomes(_trust(postings))
    if not counted:
        return found
    shared = shared[[i for i, *_ in counted]]
    # The terms of a run that the query lacks count as much as the query's do on average.
    sizes = np.maximum(np.array([len(run.terms) // 4 for _, run, _ in counted]) * rarities.mean(), shared)
    likeness = shared / np.sqrt(sizes * rarities.sum())
    weights = likeness * likeness / likeness.max()
    found.expected = float(np.average([report.outcome for *_, report in counted], weights=weights))

    seen, used = Counter[str](), Counter[str]()
    for (_, run, report), weight in zip(counted, weights.tolist(), strict=True):
        for id in report.used or run.shown:
            (used if report.used else seen)[id] += weight
    ids = list({id: None for id, _ in (*seen.most_common(_RECORDS), *used.most_common(_CITED))})
    places, scopes = dict[str, tuple[int, int]](), {scope.id for scope in searcher.scopes}
    for id, now in zip(ids, await searcher.space.run(find_successors(ids)), strict=True):
        if now and now.scope in scopes and (place := reader.place_of(now.scope, now.number)) is not None:
            places[id] = place, now.reworded
            found.places[now.id] = place
    _cite(found, [(run, report) for _, run, report in counted if report.used], places)
    uncited = [i for i, (*_, report) in enumerate(counted) if not report.used]
    _regress(found, [counted[i][1:] for i in uncited], weights[uncited], places)
    return found


def _overlaps(postings: Postings) -> tuple[NDArray[np.int64], Floats, Floats]:
    """The nearest runs, oldest first; the rarity of the terms that each shares; and each term's rarity."""
    lists = [np.array((each or b"").split(), np.int64) for each in postings.numbers]
    total = postings.stop - postings.first
    # A list holds only the latest runs, so its span says how common its term is.
    shares = [
        len(each) / max(postings.stop - each.min(), min(total, 512)) if len(each) else 1 / (total + 1)
        for each in lists
    ]
    rarities = np.log1p(1 / np.array(shares))
    numbers, positions = np.unique(np.concatenate(lists), return_inverse=True)
    shared = np.bincount(positions, rarities.repeat([*map(len, lists)]))
    nearest = np.sort(np.argsort(shared, kind="stable")[-_NEAREST:])
    return numbers[nearest], shared[nearest].astype(np.float64), rarities


def _trust(postings: Postings) -> float:
    """The slope of outcomes on what was predicted before them, less twice its greatest error."""
    if postings.spread <= 0:
        return 0.0
    slope = postings.agreement / postings.spread - 1 / math.sqrt(postings.spread / ONE)
    return min(max(slope / _FULL_SLOPE, 0.0), 1.0)


def _cite(found: Outcomes, runs: Sequence[tuple[Run, Report]], places: dict[str, tuple[int, int]]) -> None:
    for run, report in runs:
        for place, reworded in {places[id] for id in report.used if id in places}:
            if run.at >= reworded and (amount := round((2 * report.outcome - 1) * ONE)):
                table = found.cited.setdefault(place, Table([], [], None))
                table.amounts.append(amount)
                table.terms.append(run.terms.encode())
    found.cited = {
        at: Table(t.amounts[-_CITATIONS:], t.terms[-_CITATIONS:], None) for at, t in found.cited.items()
    }


def _regress(
    found: Outcomes, runs: Sequence[tuple[Run, Report]], weights: Floats, places: dict[str, tuple[int, int]]
) -> None:
    """Weighted ridge regression of the outcomes on which records were shown."""
    columns = {place: i for i, place in enumerate(dict.fromkeys(place for place, _ in places.values()))}
    if runs and columns:
        shown = np.zeros((len(runs), len(columns)))
        cells = [
            (row, columns[known[0]])
            for row, (run, _) in enumerate(runs)
            for id in run.shown
            if (known := places.get(id)) and run.at >= known[1]
        ]
        shown[tuple(np.array(cells, np.intp).reshape(-1, 2).T)] = 1
        outcomes, usual = np.array([report.outcome for _, report in runs]), np.average(shown, 0, weights)
        weighted = (shown - usual).T * weights
        inverse = np.linalg.inv(weighted @ (shown - usual) + RIDGE * np.eye(len(columns)))
        effects = inverse @ (weighted @ (outcomes - np.average(outcomes, weights=weights)))
        found.effects = dict(zip(columns, effects.tolist(), strict=True))
        found.spreads = dict(zip(columns, np.sqrt(inverse.diagonal()).tolist(), strict=True))
        found.usual = float(usual @ effects)
