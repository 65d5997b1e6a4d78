"""What the outcomes of like runs say of the records that they saw. `docs/runs.md` gives the reasons."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import numbered
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.index.survey import Layer
from fleetlore.search.rank.verdict_weights import Floats, Table
from fleetlore.store.ledger import ONE
from fleetlore.store.runs import (
    Postings,
    Report,
    Run,
    find_successors,
    read_run_postings,
    read_runs,
)
from fleetlore.store.space import together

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
    places: dict[str, int] = field(default_factory=dict)  # by the names that runs have for records
    cited: dict[int, Table] = field(default_factory=dict)  # what runs said that they used, as verdicts

    def predicted(self, shown: Sequence[str]) -> float:
        return sum(self.effects.get(self.places.get(name, -1), 0) for name in shown) - self.usual


class _Present(NamedTuple):
    """The record that a run's name for one leads to."""

    place: int
    reworded: int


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
    outcomes = np.array([report.outcome for *_, report in counted])
    found.expected = float(outcomes @ weights / weights.sum())

    # A row for each run, and a column for each record that it says it used, or else was shown.
    lists = [report.used or run.shown for _, run, report in counted]
    names = list(dict.fromkeys(every := [*chain.from_iterable(lists)]))
    columns = np.fromiter(
        map(dict(zip(names, count(), strict=False)).__getitem__, every), np.intp, len(every)
    )
    rows = np.arange(len(lists)).repeat([*map(len, lists)])
    cites = np.array([bool(report.used) for *_, report in counted])
    chosen = set[int]()
    for sort, most in ((~cites, _RECORDS), (cites, _CITED)):
        sums = np.bincount(columns, (weights * sort)[rows], len(names))
        best = np.argsort(-sums, kind="stable")[:most]
        chosen.update(best[sums[best] > 0].tolist())
    present = await _present(searcher, reader, [names[column] for column in sorted(chosen)], found)
    _cite(found, [(run, report) for _, run, report in counted if report.used], present)
    if present and not cites.all():
        places, reworded = np.array([present.get(name, (-1, 0)) for name in names], np.int64)[columns].T
        counts = (places >= 0) & (np.array([run.at for _, run, _ in counted])[rows] >= reworded)
        known = np.unique([each.place for each in present.values()])
        shown = np.zeros((len(counted), len(known)))
        shown[rows[counts], known.searchsorted(places[counts])] = 1
        _regress(found, known.tolist(), shown[~cites], outcomes[~cites], weights[~cites])
    return found


async def _present(
    searcher: Searcher, reader: IndexReader, names: list[str], found: Outcomes
) -> dict[str, _Present]:
    """For those of the names that lead to a record of this read."""
    layers, asked = (
        {layer.suffix: layer for layer in searcher.layers.values()},
        defaultdict[Layer, list[str]](list),
    )
    for id, at, digest in (name.partition("@") for name in names):
        if layer := layers.get(at + digest):
            asked[layer].append(id)
    present, reads = {}, [layer.space.run(find_successors(ids)) for layer, ids in asked.items()]
    for (layer, ids), successors in zip(asked.items(), await together(reads), strict=True):
        for id, now in zip(ids, successors, strict=True):
            if now and (place := reader.place_of(layer.space.name, now.scope, now.number)) is not None:
                present[id + layer.suffix] = _Present(place, now.reworded)
                found.places[now.id + layer.suffix] = place
    return present


def _overlaps(postings: Postings) -> tuple[NDArray[np.int64], Floats, Floats]:
    """The nearest runs, oldest first; the rarity of the terms that each shares; and each term's rarity."""
    lists = [np.fromstring((each or b"").strip(), np.int64, sep=" ") for each in postings.numbers]
    total = postings.stop - postings.first
    # A list holds only the latest runs, so its span says how common its term is.
    shares = [
        len(each) / max(postings.stop - each.min(), min(total, 512)) if len(each) else 1 / (total + 1)
        for each in lists
    ]
    rarities = np.log1p(1 / np.array(shares))
    numbers, positions = numbered(np.concatenate(lists))
    shared = np.bincount(positions, rarities.repeat([*map(len, lists)]))
    nearest = np.sort(np.argsort(shared, kind="stable")[-_NEAREST:])
    return numbers[nearest], shared[nearest].astype(np.float64), rarities


def _trust(postings: Postings) -> float:
    """The slope of outcomes on what was predicted before them, less twice its greatest error."""
    if postings.spread <= 0:
        return 0.0
    slope = postings.agreement / postings.spread - 1 / math.sqrt(postings.spread / ONE)
    return min(max(slope / _FULL_SLOPE, 0.0), 1.0)


def _cite(found: Outcomes, runs: Sequence[tuple[Run, Report]], places: dict[str, _Present]) -> None:
    for run, report in runs:
        for place, reworded in {places[id] for id in report.used if id in places}:
            if run.at >= reworded and (amount := round((2 * report.outcome - 1) * ONE)):
                table = found.cited.setdefault(place, Table([], [], None))
                table.amounts.append(amount)
                table.terms.append(run.terms.encode())
    found.cited = {
        at: Table(t.amounts[-_CITATIONS:], t.terms[-_CITATIONS:], None) for at, t in found.cited.items()
    }


def _regress(found: Outcomes, places: list[int], shown: Floats, outcomes: Floats, weights: Floats) -> None:
    """Weighted ridge regression of the outcomes on which of the records at these places were shown."""
    usual = weights @ shown / weights.sum()
    weighted = (centred := shown - usual).T * weights
    inverse = np.linalg.inv(weighted @ centred + RIDGE * np.eye(len(places)))
    effects = inverse @ (weighted @ (outcomes - outcomes @ weights / weights.sum()))
    found.effects = dict(zip(places, effects.tolist(), strict=True))
    found.spreads = dict(zip(places, np.sqrt(inverse.diagonal()).tolist(), strict=True))
    found.usual = float(usual @ effects)
