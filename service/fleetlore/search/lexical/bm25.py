"""The parts of a score: what words (BM25) and meaning add to relevance, and the factor of credit."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import LENGTHS, ONCE, Postings, Run

Scores = NDArray[np.float32]

K1, B = 0.9, 0.4
# Where one agent wrote two matches in a row, the weaker closes this share of the gap, and never passes.
NEIGHBOUR_SHARE = 0.5
# On a scale from 0 for a model's unrelated texts to 1 for equal ones, meaning counts only above this.
MEANING_FLOOR = 0.25
# What the same meaning adds to relevance. Having every word of the query adds about 1.
MEANING_WEIGHT = 0.6
# What a guess at a spelling counts for, beside the word itself.
GUESS_WEIGHT = 0.8
# What a query's function words together count for, beside its rarest other word, until one is common.
MINOR_SHARE = 0.5
_COMMON = 50  # a word is common if it is in at least 50 records, and in at least one record in 50
_CODED_LENGTHS = LENGTHS[::-1].repeat(4)


def credit_factor(mean: float) -> float:
    """What relevance is multiplied by, given the mean of the Beta posterior. No credit gives 1.

    Success at most doubles it, so that a weak match cannot crowd out strong ones. Failure counts for
    more, so that a well-worded record that does not work soon gives the others their turn.
    """
    return 2 * mean if mean >= 0.5 else (2 * mean) ** 2


def closeness(cosines: Scores, unrelated: float) -> Scores:
    """What meaning adds to relevance: 0 up to a little above the model's cosine for unrelated texts."""
    floor = unrelated + MEANING_FLOOR * (1 - unrelated)
    above: Scores = np.maximum(cosines - floor, 0)
    above *= MEANING_WEIGHT / max(1 - floor, 1e-6)
    return above


class Gains:
    """What each posting adds to its record's relevance, which is about 1 where every term matches."""

    def __init__(self, postings: Postings, minor: Sequence[bool], records: int, mean_length: float) -> None:
        self.weights = _weights(postings.counts, minor, records)
        times = int(postings.codes.max(initial=ONCE)) // ONCE
        self._shares = _saturations(times, mean_length)
        # However short its record is, a guess gains less than any exact match.
        self._caps: Scores | None = None
        if postings.codes.min(initial=ONCE) < ONCE:
            self._caps = GUESS_WEIGHT * np.array([*map(self._least, postings.runs())], np.float32)

    def of(self, postings: Postings) -> Scores:
        gains = self._shares.take(postings.codes)
        if self._caps is not None:
            np.minimum(gains, self._caps.repeat(postings.counts), out=gains, where=postings.codes < ONCE)
        gains *= self.weights.repeat(postings.counts)
        return gains

    def tables(self) -> Scores:
        """For each term, a table of the gain for each posting code."""
        shares = self._shares[None, :]
        if self._caps is not None:
            shares = shares.repeat(len(self.weights), axis=0)
            np.minimum(shares[:, :ONCE], self._caps[:, None], out=shares[:, :ONCE])
        return shares * self.weights[:, None]

    def _least(self, run: Run) -> float:
        if run.codes.min(initial=ONCE) >= ONCE:
            return 1
        return float(self._shares.take(run.codes[run.codes >= ONCE]).min(initial=1))


@lru_cache(maxsize=16)
def _saturations(most_times: int, mean_length: float) -> Scores:
    """By code: how much of its term's weight a posting gains."""
    times = np.maximum(np.arange(most_times + 1, dtype=np.float32), 1)[:, None]
    shares = times / (_CODED_LENGTHS * np.float32(K1 * B / max(mean_length, 1)) + (times + K1 * (1 - B)))
    shares[0] *= GUESS_WEIGHT
    return shares.astype(np.float32).ravel()


def _weights(counts: list[int], minor: Sequence[bool], records: int) -> Scores:
    """Each term's share of the query, given how many records have it."""
    rarities = [_rarity(count, records) for count in counts]
    if any(minor):
        known = [(rarity, n, less) for rarity, n, less in zip(rarities, counts, minor, strict=True) if n]
        scale = 1.0
        # In a small space, or one mostly in another language, function words are as rare as any.
        if not any(less and n >= max(_COMMON, records / _COMMON) for _, n, less in known):
            most = MINOR_SHARE * max((rarity for rarity, _, less in known if not less), default=1)
            scale = most / max(most, sum(rarity for rarity, _, less in known if less))
        rarities = [rarity * scale if less else rarity for rarity, less in zip(rarities, minor, strict=True)]
    total = sum(rarities)
    return np.array([rarity / total * (K1 + 1) for rarity in rarities], np.float32)


def _rarity(matches: int, records: int) -> float:
    matches = min(matches, records)
    return math.log(1 + (records - matches + 0.5) / (matches + 0.5))


def best_of(scores: NDArray[np.number], count: int) -> NDArray[np.intp]:
    """The indices of the highest scores, best first and later before earlier."""
    if len(scores) <= 8 * count:
        return scores.argsort(kind="stable")[: -count - 1 : -1]
    # Each of that many groups has a score as high as this, which rules out most at little cost.
    floor = scores[: len(scores) // count * count].reshape(count, -1).max(axis=1).min()
    (order,) = (scores >= floor).nonzero()
    high = scores[order]
    order = order[high >= np.partition(high, -count)[-count]]
    best: NDArray[np.intp] = order[scores[order].argsort(kind="stable")[: -count - 1 : -1]]
    return best
