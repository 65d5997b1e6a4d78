"""Scores: relevance from words (BM25) and from meaning, and the factor by which credit moves it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Places = NDArray[np.int64]

K1, B = 0.9, 0.4
# Where one agent wrote two matches in a row, the weaker closes this share of the gap, and never passes.
NEIGHBOUR_SHARE = 0.5
# On a scale from 0 for a model's unrelated texts to 1 for equal ones, meaning counts only above this.
MEANING_FLOOR = 0.25
# What the same meaning adds to relevance. Having every word of the query adds about 1.
MEANING_WEIGHT = 0.6


class Postings(NamedTuple):
    """Where one term occurs. A place is a record's position among all that a query may see."""

    places: Places
    frequencies: Scores
    lengths: Scores
    follows: NDArray[np.bool_]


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


def relevance(
    terms: Sequence[Postings], size: int, records: int, mean_length: float, near: Scores | None = None
) -> tuple[Places, Scores]:
    """The places that match, rising, and their relevance: about 1 where every term matches.

    `near` is the closeness in meaning at every place.
    """
    scores = np.zeros(size + 1, np.float32)
    follows = np.zeros(size + 1, np.bool_)
    weights = [_rarity(len(term.places), records) for term in terms]
    total = sum(weights)
    for term, weight in zip(terms, weights, strict=True):
        damping = term.frequencies + K1 * (1 - B) + (K1 * B / max(mean_length, 1)) * term.lengths
        scores[term.places] += (weight / total * (K1 + 1)) * term.frequencies / damping
        follows[term.places] = term.follows
    if near is not None:
        scores[:size] += near
    places = np.flatnonzero(scores > 0)
    neighbour = np.maximum(scores[places - 1] * follows[places], scores[places + 1] * follows[places + 1])
    own = scores[places]
    own += NEIGHBOUR_SHARE * np.maximum(neighbour - own, 0)
    return places, own


def _rarity(matches: int, records: int) -> float:
    return math.log(1 + (max(records - matches, 0) + 0.5) / (matches + 0.5))


def best_first(scores: Scores, first: int, most: int) -> Iterator[Places]:
    """Indices into `scores`, best first and later before earlier, in batches that grow to `most`."""
    done, batch = 0, first
    order = np.empty(0, np.int64)
    while done < len(scores):
        if done + batch > len(order) < len(scores):
            wanted = min(len(scores), 4 * (done + batch))
            order = np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])
            order = order[np.argsort(scores[order], kind="stable")[::-1]]
        yield order[done : done + batch]
        done, batch = done + batch, min(most, batch * 2)
