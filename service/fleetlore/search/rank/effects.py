"""Applies records' effects on outcomes to their scores. A named run adds noise, to try doubtful records."""

import math
from statistics import NormalDist

import numpy as np

from fleetlore.search.rank.outcomes import RIDGE, Outcomes
from fleetlore.search.rank.verdict_weights import Lesson
from fleetlore.store.runs import draw

# Help adds relevance, in units of the best, and harm takes a share away. A false lift crowds out a better
# match in every like run, so help weighs less.
_HELP, _HARM = 9, 14
_EXPLORATION = 0.7  # of an effect's spread
_SETTLING = 8  # Trying costs success, so its variance is halved once like runs weigh this much.
_OTHER_DRAWS = 8
_NORMAL = NormalDist()


class Effects:
    """What one query makes of its like runs' outcomes. `best` is the highest relevance of any record."""

    def __init__(self, outcomes: Outcomes, run: str | None, best: float) -> None:
        self._outcomes, self._run, self._best = outcomes, run, best
        # Runs that say what they used teach without any swaps.
        self._exploration = _EXPLORATION * outcomes.uncited / math.sqrt(1 + outcomes.like_runs / _SETTLING)
        self._tried: dict[int, tuple[float, float, float, float]] = {}  # gain, factor, spread and noise

    def added_to(self, lesson: Lesson, place: int) -> Lesson:
        effect = self._outcomes.trust * self._outcomes.effects.get(place, 0)
        learned = lesson.learned + self._best * _HELP * max(effect, 0)
        factor = lesson.factor * max(1 + _HARM * min(effect, 0), 0.05)
        if self._run:
            spread = self._exploration * self._outcomes.spreads.get(place, RIDGE**-0.5)
            noise = _NORMAL.inv_cdf(draw(self._run, str(place)))
            self._tried[place] = learned, factor, spread, noise
            factor *= math.exp(spread * noise)
        return Lesson(learned, factor, lesson.tried)

    def luck(self, relevance: dict[int, float], k: int) -> float:
        """How much more effect the run's noise gave its `k` best than other noise would have.

        A hard task cannot cause that, so outcomes follow it only if the records really have their effects.
        """
        if not (self._run and self._tried and self._outcomes.effects):
            return 0.0
        learned, factors, spreads, noise = np.array([*self._tried.values()]).T
        chance = np.random.default_rng(int(draw(self._run, "other noise") * 2**48))
        draws = np.vstack([noise, chance.standard_normal((_OTHER_DRAWS, len(noise)))])
        scores = (learned + [relevance.get(place, 0) for place in self._tried]) * factors
        effects = np.array([self._outcomes.effects.get(place, 0) for place in self._tried]) * (scores > 0)
        own, *others = effects[np.argsort(-scores * np.exp(spreads * draws))[:, :k]].sum(axis=1)
        return float(own - np.mean(others))
