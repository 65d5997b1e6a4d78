"""What the outcomes of like runs say of the records that they saw. `docs/runs.md` gives the reasons."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import numbered
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.rank.query_fingerprint import BAND_MARK, words_in
from fleetlore.search.rank.run_records import Present, find_present
from fleetlore.search.rank.verdict_weights import Floats, Table
from fleetlore.store.ledger import ONE
from fleetlore.store.runs import Ended, Postings, read_ended, read_run_postings

RIDGE = 2.0
_NEAREST, _RECORDS, _CITED = 300, 64, 16
_CITATIONS = 128  # of one record, as a ledger keeps
_FEW_LIKE_RUNS, _FEW_RUNS = 20, 2000
_LANDMARK_WEIGHT = 0.75  # of a word as rare, since the words have led to it
_FULL_SLOPE = 0.3  # predictions that hold this well are trusted whole


@dataclass
class Outcomes:
    """What the outcomes of similar runs say for one query. Records are identified by their places."""

    trust: float = 0.0
    runs: int = 0  # of the whole space
    landmarks: list[bytes] = field(default_factory=list)  # what a run keeps of the query's best matches
    like_runs: float = 0.0  # the number of similar runs, weighted by likeness
    uncited: float = 1.0  # the share of that weight which did not say what it used
    expected: float | None = None  # the success of like runs
    usual: float = 0.0  # the sum of effects that they were shown
    luck: float = 0.0  # what the run's own noise added to its sum
    effects: dict[int, float] = field(default_factory=dict)
    spreads: dict[int, float] = field(default_factory=dict)
    places: dict[str, int] = field(default_factory=dict)  # by the names that runs have for records
    cited: dict[int, Table] = field(default_factory=dict)  # what runs said that they used, as verdicts

    def predicted(self, shown: Sequence[str]) -> float:
        """What the records should add to the run's success. Trust rests on how well this has held.

        The gain over like runs tells soonest. But it also follows which records come with hard tasks, and
        enough runs would take that for an effect, so the run's luck takes its place as they add up.
        """
        gain = sum(self.effects.get(self.places.get(name, -1), 0) for name in shown) - self.usual
        return self.luck + (gain - self.luck) / (1 + (self.runs / _FEW_RUNS) ** 4)


async def read_outcomes(
    searcher: Searcher, reader: IndexReader, terms: list[bytes], best: list[int]
) -> Outcomes:
    """`best` has the places of the query's few best matches."""
    space, epoch = searcher.space, searcher.layers[searcher.space.name].survey.root.epoch
    postings = await space.run(read_run_postings(terms))
    numbers, shared, rarities = _overlaps(postings, terms)
    found = Outcomes(_trust(postings), postings.stop - postings.first)
    if not len(numbers) or not (
        runs := await read_ended(space, epoch, numbers.tolist(), postings.oldest, searcher.rules)
    ):
        return found
    shared = shared[numbers.searchsorted(runs.numbers)]
    # The terms of a run that the query lacks count as much as the query's do on average.
    sizes = np.maximum(np.array([*map(len, runs.terms)]) // 4 * rarities.mean(), shared)
    likeness = shared / np.sqrt(sizes * rarities.sum())
    weights = likeness * (likeness / likeness.max()) ** 1.5
    found.like_runs = float(weights.sum())
    # The chance results of the nearest few also shape the effects, which would then seem to predict.
    found.expected = float(np.average(runs.outcomes, weights=weights + _FEW_LIKE_RUNS / len(weights)))

    # A row for each run, and a column for each record that it says it used, or else was shown.
    lists = [used or shown for used, shown in zip(runs.used, runs.shown, strict=True)]
    numbering = defaultdict[str, int](count().__next__)
    every = ",".join(lists).split(",")
    columns, names = np.fromiter(map(numbering.__getitem__, every), np.intp, len(every)), [*numbering]
    rows = np.arange(len(lists)).repeat([each.count(",") + 1 for each in lists])
    cites = np.array([*map(bool, runs.used)])
    found.uncited = float(weights[~cites].sum()) / found.like_runs
    chosen = set[int]()
    for sort, most in ((~cites, _RECORDS), (cites, _CITED)):
        sums = np.bincount(columns, (weights * sort)[rows], len(names))
        commonest = np.argsort(-sums, kind="stable")[:most]
        chosen.update(commonest[sums[commonest] > 0].tolist())
    chosen.discard(numbering.get("", -1))  # of the runs that were shown nothing
    present = await find_present(reader, [names[column] for column in sorted(chosen)])
    found.places = {each.name: each.place for each in present.values()}
    if cites.any():
        _cite(found, runs, present)
    if present and not cites.all():
        leads = np.full((len(names), 2), -1)
        leads[[*map(numbering.__getitem__, present)]] = [each[:2] for each in present.values()]
        places, reworded = leads[columns].T
        counts = (places >= 0) & (runs.times[rows] >= reworded)
        known = np.array(sorted({each.place for each in present.values()}))
        shown = np.zeros((len(lists), len(known)))
        shown[rows[counts], known.searchsorted(places[counts])] = 1
        shown, weights = shown[~cites], weights[~cites]
        _regress(found, known.tolist(), shown, runs.outcomes[~cites], weights)
        _presume(found, best, shown, weights)
    return found


def _overlaps(postings: Postings, terms: list[bytes]) -> tuple[NDArray[np.int64], Floats, Floats]:
    """The nearest runs, oldest first; the rarity of the terms that each shares; and each term's rarity."""
    lists = [np.fromstring((each or b"").strip(), np.int64, sep=" ") for each in postings.numbers]
    total = postings.stop - postings.first
    # A list holds only the latest runs, so its span says how common its term is.
    shares = [
        len(each) / max(postings.stop - each.min(), min(total, 512)) if len(each) else 1 / (total + 1)
        for each in lists
    ]
    rarities = np.log1p(1 / np.array(shares))
    rarities[[term.startswith(BAND_MARK.encode()) for term in terms]] *= _LANDMARK_WEIGHT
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


def _cite(found: Outcomes, runs: Ended, places: dict[str, Present]) -> None:
    for at, terms, outcome, used in zip(
        runs.times.tolist(), runs.terms, runs.outcomes.tolist(), runs.used, strict=True
    ):
        for place, reworded in {places[id][:2] for id in used.split(",") if id in places}:
            if at >= reworded and (amount := round((2 * outcome - 1) * ONE)):
                table = found.cited.setdefault(place, Table([], [], None))
                table.amounts.append(amount)
                table.terms.append("".join(words_in(terms)).encode())
    found.cited = {
        at: Table(t.amounts[-_CITATIONS:], t.terms[-_CITATIONS:], None) for at, t in found.cited.items()
    }


def _regress(found: Outcomes, places: list[int], shown: Floats, outcomes: Floats, weights: Floats) -> None:
    """Weighted ridge regression of the outcomes on which of the records at these places were shown.

    It adds one made-up run that was shown nothing and failed. Records that like runs always saw then share
    some of their success, and so come to a wording that does not match them.
    """
    usual = np.einsum("r,rc->c", weights, shown) / (weights.sum() + 1)
    columns = shown.T.copy()
    weighted = (columns - usual[:, None]) * weights
    # A product of matrices would wake BLAS's threads, which costs many times the work on a busy machine.
    inverse = np.linalg.inv(np.vecdot(columns[:, None], weighted) + RIDGE * np.eye(len(places)))
    effects = np.vecdot(inverse, np.vecdot(weighted, outcomes))
    found.effects = dict(zip(places, effects.tolist(), strict=True))
    found.spreads = dict(zip(places, np.sqrt(inverse.diagonal()).tolist(), strict=True))
    found.usual = float(usual @ effects)


def _presume(found: Outcomes, best: list[int], shown: Floats, weights: Floats) -> None:
    """Takes a best match to be as good as the average record, for the like runs from before any saw it.

    Otherwise what those runs saw would crowd out a new record, or the answer to a new question.
    """
    average = max(found.usual, 0) / max(float(weights @ shown.sum(axis=1)) / weights.sum(), 1)
    columns = dict(zip(found.effects, count()))
    for place in best:
        first = shown[:, columns[place]].nonzero()[0].min(initial=len(shown)) if place in columns else None
        unseen = weights[:first].sum() / weights.sum()
        found.effects[place] = found.effects.get(place, 0) + float(average * unseen)
