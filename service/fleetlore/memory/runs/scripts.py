"""The scripts that workers, erasures and retractions run on runs."""

from fleetlore.store.scripts import script
from fleetlore.store.values import Escaped


@script
def expire_runs() -> bool | None:
    """Erases some runs that are too old or too many. Says whether more are due."""


@script
def retract_outcomes(
    grader: Escaped, since: int, latest: int, take: bool, receipt: str | None, first: int
) -> tuple[int, int | None]:
    """Counts a grader's reports in a page of runs, and with `take` removes them. Gives where to go on."""


@script
def forget_run_queries(people: bytes, first: int) -> int | None:
    """Erases these people's queries from a page of runs. Gives the number to go on from."""
