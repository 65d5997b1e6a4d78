"""Weighs records' verdicts by how like a query theirs were. `docs/credit.md` gives the reasons."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import numbered
from fleetlore.search.lexical import bm25
from fleetlore.search.rank import query_fingerprint
from fleetlore.store.ledger import ONE, Ledger, Verdict
from fleetlore.store.lists import Rules

Floats = NDArray[np.float64]

LIFT = 2.0  # the most that verdicts add to relevance
DECAY = 0.85  # for each later verdict on the same query
MEANING_SHARE = 0.85
_FEWEST_FOR_A_TEMPLATE, _TEMPLATE_WEIGHT = 4, 0.1
_BAND_MARK = query_fingerprint.BAND_MARK.encode()


class Lesson(NamedTuple):
    """What a record's verdicts say for one query."""

    learned: float = 0.0
    factor: float = 1.0
    tried: float = 0.0  # how many verdicts' worth that rests on


class Meaning(NamedTuple):
    sketch: bytes
    unrelated: float


class Table(NamedTuple):
    """A record's verdicts with a query that count, oldest first."""

    amounts: list[int]  # below zero for bad ones
    terms: list[bytes]
    sketches: NDArray[np.uint8] | None


def table_of(ledger: Ledger, rules: Rules) -> Table:
    if not rules.is_selective:
        return _whole_table(ledger)
    return _table(Ledger.of(each for each in ledger.listed() if counts(each, rules)))


def counts(verdict: Verdict, rules: Rules) -> bool:
    lacks_warrant = rules.policy.credit_requires_warrant and verdict.good and not verdict.counted
    return rules.trusts(verdict.grader) and not lacks_warrant


def _table(ledger: Ledger) -> Table:
    amounts, terms, sketches = ledger.queries()
    if not (all(amounts) and all(terms)):
        kept = [i for i, amount in enumerate(amounts) if amount and terms[i]]
        amounts, terms, sketches = (
            [amounts[i] for i in kept],
            [terms[i] for i in kept],
            [sketches[i] for i in kept],
        )
    if _BAND_MARK in b"".join(terms):
        terms = [each.partition(_BAND_MARK)[0] for each in terms]
    return Table(amounts, terms, query_fingerprint.unpacked(sketches) if any(sketches) else None)


def joined(table: Table | None, later: Table) -> Table:
    """Appends the verdicts of `later`, which must have no sketches, to a table."""
    if table is None:
        return later
    sketches = None if table.sketches is None else np.pad(table.sketches, ((0, len(later.amounts)), (0, 0)))
    return Table(table.amounts + later.amounts, table.terms + later.terms, sketches)


_whole_table = lru_cache(maxsize=512)(_table)


def weigh(
    tables: Sequence[Table], asked: Sequence[bytes], meaning: Meaning | None, direct: float
) -> list[Lesson]:
    """`direct` is how well the best record's own text matches, from 0 to 1."""
    counts = np.array([len(table.amounts) for table in tables])
    if not counts.any():
        return [Lesson()] * len(tables)
    records = np.arange(len(tables)).repeat(counts)
    amounts = np.array([amount for table in tables for amount in table.amounts]) / ONE
    likeness = _by_words(tables, records, amounts > 0, np.frombuffer(b"".join(asked), np.uint32))
    if meaning:
        likeness = _with_meaning(tables, likeness, meaning)
    if not likeness.any():
        return [Lesson()] * len(tables)

    weights = np.abs(amounts) * likeness * (likeness / likeness.max()) ** 3
    running = weights.cumsum()
    later = running[(counts.cumsum() - 1)[records]] - running
    weights *= DECAY**later
    good, bad = (np.bincount(records, weights * sort, len(tables)) for sort in (amounts > 0, amounts < 0))

    # However many they are, verdicts on loosely like queries say little, and less beside a direct match.
    closest = np.zeros(len(tables))
    np.maximum.at(closest, records, likeness)
    bearing = np.sqrt(closest) * np.minimum(1, closest / max(direct, 1e-6)) ** 2
    learned = LIFT * bearing * np.maximum(good - bad, 0) / (good + bad + 1)
    means = (1 + good) / (2 + good + bad)
    return [
        Lesson(lift, bm25.credit_factor(mean) ** power, tried)
        for lift, mean, power, tried in zip(
            learned.tolist(), means.tolist(), bearing.tolist(), ((good + bad) * bearing).tolist(), strict=True
        )
    ]


def _by_words(
    tables: Sequence[Table], records: NDArray[np.int64], is_good: NDArray[np.bool_], asked: NDArray[np.uint32]
) -> Floats:
    """The cosine of each verdict's terms with the query's. A term weighs more, the fewer rivals have it."""
    each = [terms for table in tables for terms in table.terms]
    verdicts = np.arange(len(records)).repeat(np.array([*map(len, each)]) // 4)
    known, terms = numbered(np.concatenate([np.frombuffer(b"".join(each), np.uint32), asked]))
    terms, own = terms[: len(verdicts)], terms[len(verdicts) :]
    shared = np.bincount(own, minlength=len(known))[terms] > 0
    is_rival = np.bincount(records[verdicts[shared]], minlength=len(tables)) > 0
    has = np.zeros((len(tables), len(known)), np.bool_)
    has[records[verdicts], terms] = True
    rarity = np.log1p((is_rival.sum() + 1) / (has[is_rival].sum(axis=0) + 1))
    # A word that several records have each proved right for is part of a template, and tells no query apart.
    proved = np.zeros_like(has)
    proved[records[verdicts][is_good[verdicts]], terms[is_good[verdicts]]] = True
    if len(proved := proved[is_rival & proved.any(axis=1)]) >= _FEWEST_FOR_A_TEMPLATE:
        rarity[proved.all(axis=0)] *= _TEMPLATE_WEIGHT
    sizes = np.bincount(verdicts, rarity[terms], len(records)) * rarity[own].sum()
    cosines: Floats = np.bincount(verdicts, rarity[terms] * shared, len(records)) / np.sqrt(sizes)
    return cosines


def _with_meaning(tables: Sequence[Table], by_words: Floats, meaning: Meaning) -> Floats:
    likeness, first = by_words.copy(), 0
    for table in tables:
        part = likeness[first : (first := first + len(table.amounts))]
        if table.sketches is not None:
            cosines = query_fingerprint.cosines(table.sketches, meaning.sketch)
            closeness = bm25.closeness(cosines, meaning.unrelated) / bm25.MEANING_WEIGHT
            # The same words are the same query, even if another model made the sketch.
            mixed = np.maximum(MEANING_SHARE * closeness + (1 - MEANING_SHARE) * part, part**3)
            np.copyto(part, mixed, where=table.sketches.any(axis=1))
    return likeness
