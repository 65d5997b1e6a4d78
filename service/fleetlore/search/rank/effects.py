"""Applies records' effects on outcomes to their scores. A named run adds noise, to try doubtful records."""

import math
from statistics import NormalDist

import numpy as np

from fleetlore.search.rank.outcomes import RIDGE, Outcomes
from fleetlore.search.rank.verdict_weights import Lesson
from fleetlore.store.runs import draw

# Help adds relevance, in units of the best, and harm takes a share away. A false lift crowds out a better
# match in every like run, so help weighs less.
_HELP, _HARM = 4, 14
_EXPLORATION = 0.55  # in units of the best relevance, for each unit of an effect's spread
_LEAST_FACTOR, _MOST_BY_NOISE = 0.05, 4
_SETTLING = 8  # Trying costs success, so its variance is halved once like runs weigh this much.
_OTHER_DRAWS = 8
_NORMAL = NormalDist()


class Effects:
    """What one query makes of its like runs' outcomes. `relevance` is of the places that a run may try."""

    def __init__(self, outcomes: Outcomes, run: str | None, relevance: dict[int, float]) -> None:
        self._outcomes, self._run, self._relevance = outcomes, run, relevance
        self._best = max(relevance.values(), default=0) or 1.0
        # Runs that say what they used teach without any swaps.
        self._exploration = _EXPLORATION * outcomes.uncited / math.sqrt(1 + outcomes.like_runs / _SETTLING)
        self._tried: dict[int, tuple[float, float, float]] = {}  # a score, and its noise's spread and draw

    def added_to(self, lesson: Lesson, place: int) -> Lesson:
        effect = self._outcomes.trust * self._outcomes.effects.get(place, 0)
        learned = lesson.learned + self._best * _HELP * max(effect, 0)
        factor = lesson.factor * max(1 + _HARM * min(effect, 0), _LEAST_FACTOR)
        if self._run and place in self._relevance and (score := (self._relevance[place] + learned) * factor):
            # The noise is no share of the score, since the right record may well be a poor match.
            spread = self._best * self._exploration * self._outcomes.spreads.get(place, RIDGE**-0.5) / score
            noise = _NORMAL.inv_cdf(draw(self._run, str(place)))
            self._tried[place] = score, spread, noise
            factor *= min(max(1 + spread * noise, _LEAST_FACTOR), _MOST_BY_NOISE)
        return Lesson(learned, factor, lesson.tried)

    def luck(self, k: int) -> float:
        """How much more effect the run's noise gave its `k` best than other noise would have.

        A hard task cannot cause that, so outcomes follow it only if the records really have their effects.
        """
        if not (self._run and self._tried and self._outcomes.effects):
            return 0.0
        scores, spreads, noise = np.array([*self._tried.values()]).T
        chance = np.random.default_rng(int(draw(self._run, "other noise") * 2**48))
        draws = np.vstack([noise, chance.standard_normal((_OTHER_DRAWS, len(noise)))])
        tried = scores * np.clip(1 + spreads * draws, _LEAST_FACTOR, _MOST_BY_NOISE)
        effects = np.array([self._outcomes.effects.get(place, 0) for place in self._tried])
        own, *others = effects[np.argsort(-tried)[:, :k]].sum(axis=1)
        return float(own - np.mean(others))
