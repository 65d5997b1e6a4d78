"""The scripts of partitions and sessions. Times and lengths of time are microseconds."""

from typing import Any, NamedTuple

from fleetlore.memory.erasure.receipts import Progress
from fleetlore.store.records import MILLION, Draft, Stored, moment
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Counts, Escaped, FirstAndRest, Unescaped, Words


class Rules(NamedTuple):
    """What a partition is opened with. The policy gives what is left out."""

    opener: Escaped
    max: int | None
    ttl: int | None
    idle: int | None
    session: str | None  # percent-encoded


class Closer(NamedTuple):
    agent: Escaped
    own_only: bool


class State(NamedTuple):
    live: int
    max: int
    ttl: int
    idle: int
    opened: int
    closed: int
    session: Escaped
    opener: Escaped

    def fields(self) -> dict[str, Any]:
        return {
            "max_records": self.max,
            "ttl_seconds": self.ttl / MILLION,
            "idle_timeout_seconds": self.idle / MILLION or None,
            "session_id": self.session,
            "opened_by": self.opener,
            "opened_at": moment(self.opened),
            "closed_at": moment(self.closed) if self.closed else None,
        }


class Listed(NamedTuple):
    scope: Scope
    name: Unescaped
    state: Words[State]
    erased: Counts
    uncounted: Counts  # records that have expired or idled out, and that no worker has counted yet
    used: int
    implicit: bool
    reopened: bool


class Kept(NamedTuple):
    fact: Draft
    variant: bytes | None


@write()
def open_partition(name: Escaped, rules: Rules) -> FirstAndRest[bool, State]:
    """Opens a partition, or confirms that it is open with these rules. Says whether it was opened now."""


@write(grouped=True)
def remember_in_partition(name: Escaped, session: str | None, new: Draft) -> tuple[str, int, int, str]:
    """Gives the record's id, the partition's count, the record's expiry, and the id that it evicted."""


@write()
def close_partition(name: Escaped, closer: Closer, receipt: str, keep: list[str]) -> Progress:
    """Closes a partition. With records to keep, it only stops writes, and `keep_step` closes it."""


@script
def keep_step(name: str, kept: list[Kept]) -> tuple[bool, list[Stored]]:
    """Turns some records into facts. Says whether the partition is still closing, and gives the next."""


@write()
def close_session(session: Escaped, closer: Closer, receipt: str) -> Progress:
    """A caller who may close only their own partitions closes those, and leaves the session open."""


@script
def close_step(receipt: str) -> bool:
    """Closes more of a large session's partitions. Says whether some are still open."""


@script
def partition_names(cursor: bytes) -> tuple[bytes, list[Unescaped]]: ...


@script
def read_partitions(names: list[Escaped]) -> list[Listed]: ...


@script
def closed_sessions(cursor: bytes) -> tuple[bytes, list[tuple[Unescaped, int]]]:
    """Each with the time from which it may be used again."""


@script
def retire_session(session: str) -> None:
    """Lets a session that was closed long enough ago be used again."""
