"""Estimates with 95% intervals that hold however often one looks: asymptotic confidence sequences."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_ALPHA = 0.05
_TIGHTEST_AT = 400  # observations
_BLOCK = 50


class Estimate(NamedTuple):
    value: float
    error: float  # its standard error
    size: int

    @property
    def bounds(self) -> tuple[float, float]:
        mixed = 8 * self.size / _TIGHTEST_AT
        radius = self.error * math.sqrt(2 * (mixed + 1) / mixed * math.log(math.sqrt(mixed + 1) / _ALPHA))
        return max(self.value - radius, -1), min(self.value + radius, 1)


def contrast(outcomes: ArrayLike, treated: ArrayLike) -> Estimate | None:
    """The difference between treated runs and others, within blocks of neighbours in time.

    So a drift in success does not pass for an effect when the share that is treated changes.
    """
    ys, xs = np.array(outcomes, np.float64), np.array(treated, np.float64)
    count, blocks = int(min(xs.sum(), len(xs) - xs.sum())), np.arange(len(xs)) // _BLOCK
    if not count:
        return None
    ys, xs = (each - (np.bincount(blocks, each) / np.bincount(blocks))[blocks] for each in (ys, xs))
    if not (spread := float(xs @ xs)):
        return None
    value = float(xs @ ys) / spread
    return Estimate(value, math.sqrt(float(((xs * (ys - value * xs)) ** 2).sum()) + 0.5) / spread, count)
