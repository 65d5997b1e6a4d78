"""The scripts that erase by phrase or by person. `names` are percent-encoded."""

from typing import NamedTuple

from fleetlore.store.ledger import Ledger
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Escaped, Unescaped


class Person(NamedTuple):
    user: Escaped
    digest: bytes  # as verdicts have it


class State(NamedTuple):
    search: bytes | None
    people: bytes | None  # their digests, between spaces
    cursor: str  # a stage's name, and its own cursor


class Advance(NamedTuple):
    cursor: str
    following: str


class Named(NamedTuple):
    name: Unescaped
    session: Unescaped


class Asked(NamedTuple):
    id: str
    verdict: Ledger


@write()
def begin(receipt: str, search: bytes, person: Person | None, fences: list[str]) -> tuple[str, int]:
    """Records the work, and resets the person. Gives the receipt's id and their next generation."""


@script
def step(receipt: str, advance: Advance | None = None) -> State | None:
    """Notes how far the work has come, and says where it stands, unless it is over or has to wait."""


@script
def forget_people(receipt: str, people: list[Person]) -> None: ...


@script
def named_partitions(cursor: bytes) -> tuple[bytes, list[Named]]: ...


@script
def unname_partitions(receipt: str, names: list[Escaped], sessions: list[Escaped]) -> bool:
    """Closes partitions. `names` lose their name, and `sessions` their session's. Says whether all did."""


@script
def unname_sessions(sessions: list[Escaped]) -> None:
    """Erases the names of these closed sessions."""


@script
def unname_tombstones(first: int, most: int, names: list[Escaped]) -> None: ...


@script
def queries(people: bytes, after: bytes, receipt: str | None) -> tuple[bytes | None, list[Asked]]:
    """Erases some people's queries in a page of the log, and gives where to go on.

    Without a receipt it only lists their verdicts.
    """


@script
def due_tasks(cursor: bytes, kind: str) -> tuple[bytes, list[str]]:
    """A page of the arguments of the tasks of one kind that are due."""
