"""The scripts of credit. `listed` are members of the space's log of verdicts."""

from typing import NamedTuple

from pydantic import Json

from fleetlore.store.ledger import Ledger, Logged
from fleetlore.store.scopes import Reach, Scope
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Commas, Escaped, Lazy


class Warrant(NamedTuple):
    digest: bytes
    folded: str
    json: bytes


class Grader(NamedTuple):
    name: Escaped


class Read(NamedTuple):
    id: str
    line: Ledger
    warrant: Json[str]
    copies: int


@write(grouped=True)
def credit(
    ids: list[str],
    reach: Reach,
    grader: Escaped,
    good: bool,
    amount: int,
    warrant: Warrant | None,
    user: bytes,
    terms: Lazy,
    run: str | None,
) -> list[Commas[str]]:
    """Gives, for each id, its entry's id and tally. That is empty if the record is missing or was
    reworded since it was shown, and '-' if an earlier id led to the same entry.

    Last come the verdict's id, and "semantic" if the space uses vectors. Format 1 kept replies without these.
    """


@script
def add_sketch(verdict_id: str, ids: list[str], terms: bytes, sketch: bytes) -> None: ...


@script
def read_log(lowest: str, below: str, grader: Grader | None, most: int) -> tuple[list[Logged], Logged | None]:
    """Members from `lowest` to before `below`, newest first, and the one to go on below."""


@script
def members_on(id: str, reach: Reach) -> list[Logged] | None:
    """The log's members for the entry that an id names, or nothing if there is no such entry."""


@script
def read_verdicts(reach: Reach, listed: list[Logged]) -> list[Read | None]:
    """It may answer for only the first few of `listed`, as may the scripts below."""


@write()
def begin_retraction(fence: str | None, undoings: list[str], latest: int) -> list[str]:
    """Gives the time up to which it reaches and, on a replay, any counts that it ended with."""


@script
def retract(receipt: str | None, submitted: int | None, listed: list[Logged]) -> list[int]:
    """Gives how many verdicts went for each member. A rollback's receipt counts them too."""


@script
def graded_by(cursor: bytes, scope_id: Scope, grader: Escaped) -> tuple[bytes, list[str]]:
    """The records whose counts name a grader."""


@script
def retract_folded(
    grader: Escaped,
    since: int,
    latest: int,
    take: bool,
    receipt: str | None,
    submitted: int | None,
    ids: list[str],
) -> list[tuple[int, bool]]:
    """Counts a grader's folded verdicts in a window on each record, and says whether it reached them all.

    With `take`, they are retracted.
    """


@script
def retract_totals(grader: Escaped, since: int, latest: int, take: bool, ids: list[str]) -> list[int]:
    """Gives, for each record, the weight of a grader's verdicts that are no longer kept singly.

    It is 0 where none of them can lie in the window. With `take`, they are retracted.
    """
