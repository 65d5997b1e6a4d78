"""The rule by which one journal entry folds into another."""

from fleetlore.text.similarity import alignment
from fleetlore.text.similarity.guard import disagree
from fleetlore.text.similarity.wording import Wording, normalize

__all__ = ["adds_wording", "match", "normalize", "plain_score"]


def match(earlier: str, later: str, *, threshold: float = 0.9, guard: bool = True) -> float | None:
    """The similarity of the two texts, from 0 to 1, if `later` folds into `earlier`; else None.

    It folds if it is at least `threshold` similar or `earlier` contains it, and, under the guard, the two
    do not disagree. A contained text can score below the threshold: the tightest container scores highest.
    """
    first, second = Wording(earlier), Wording(later)
    score = plain_score(first, second, threshold)
    return None if score is None or (guard and disagree(first, second)) else score


def adds_wording(earlier: str, later: str) -> bool:
    """Whether `later` is worded in a way that `earlier` does not already hold."""
    first, second = Wording(earlier), Wording(later)
    return first.plain != second.plain and not first.contains(second)


def plain_score(earlier: Wording, later: Wording, threshold: float) -> float | None:
    """What `match` gives without the guard. The score is rapidfuzz's `ratio`, over 100."""
    if earlier.plain == later.plain:
        return 1.0
    length = len(earlier.plain) + len(later.plain)
    if earlier.contains(later):
        return 1 - (len(earlier.plain) - len(later.plain)) / length
    # Counting in whole edits keeps rounding from losing a pair that lies exactly on the threshold.
    allowed = int((1 - threshold) * length + 1e-9)
    edits = alignment.distance(earlier.plain, later.plain, allowed)
    return None if edits is None else 1 - edits / length
