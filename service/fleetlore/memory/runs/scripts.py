"""The scripts that workers, erasures and retractions run on runs."""

from fleetlore.store.scripts import script
from fleetlore.store.values import Escaped


@script
def expire_runs() -> bool | None:
    """Says whether there are more."""


@script
def retract_outcomes(
    grader: Escaped, since: int, latest: int, take: bool, receipt: str | None, first: int
) -> tuple[int, int | None]:
    """How many reports of a grader a page of runs has in a window, and the number to go on from."""


@script
def forget_run_queries(people: bytes, first: int) -> int | None:
    """Gives the number to go on from."""
