"""The scripts of export, restore and import. Times are microseconds."""

from typing import NamedTuple

from fleetlore.memory.journal.scripts import Lent
from fleetlore.memory.partitions.scripts import Rules
from fleetlore.store.credit import OwnCredit
from fleetlore.store.ledger import Ledger
from fleetlore.store.records import Draft, Stored
from fleetlore.store.root import Root, Setting
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script, write
from fleetlore.store.statements import Packed
from fleetlore.store.values import Argument, Counts, Escaped


class Overview(NamedTuple):
    """Where a space stands as an export begins. An `end` is the next number of a scope."""

    root: Root
    now: int
    erased: Counts
    unswept: int  # journal entries that have expired, and are not yet counted
    journal_end: int
    facts_end: int
    earlier_end: int


class Exported(NamedTuple):
    record: Stored
    credit: OwnCredit
    pending: bool
    kept_from: int | None  # under retention, the time of a merged entry's latest write
    folded: Ledger


class Page(NamedTuple):
    records: list[Exported]
    following: int | None
    end: int
    version: int
    order: list[str]  # of learnings, on the last page
    now: int


class Past(NamedTuple):
    """What has been done to a record since it was written. `Stored` says what these are."""

    asserted: int | None = None
    edited: int | None = None
    editor: Escaped = None
    returned: int | None = None
    ended: int | None = None
    ender: Escaped = None
    round: int | None = None
    position: int | None = None
    away: str | None = None
    heirs: str | None = None


class Arrival(NamedTuple):
    """A record that brings its own id, time and credit: to a scope, a user's logbook or a partition."""

    scope: Scope | None
    user: Escaped
    partition: Escaped
    draft: Draft
    keyed: bool
    variant: bytes | None
    at: int | None
    credit: OwnCredit
    folded: Ledger
    statements: list[Packed]
    restated: int | None
    expires: int | None
    written: int | None
    past: Past


class RecordLine(NamedTuple):
    arrival: Arrival
    follows: bool
    pinned: bool
    pending: bool
    entry: str | None
    lent: Lent


class PartitionLine(NamedTuple):
    name: Escaped
    rules: Rules
    implicit: bool
    reopened: bool
    opened: int
    used: int
    closed: int | None
    receipt: str


class Line(NamedTuple):
    """A backup's line. `restore_lines.lua` takes its record, its partition, or else its words."""

    position: int
    type: str
    words: list[Argument]
    record: RecordLine | None = None
    partition: PartitionLine | None = None


class Start(NamedTuple):
    """A backup's policy, the digest of its space's name, and its time."""

    settings: list[Setting]
    origin: bytes
    exported: int


class Lineage(NamedTuple):
    """When a space began and was dropped, up to when it has lost its fences, and what was restored in it."""

    born: int
    dropped: int
    unfenced: int
    origin: bytes | None
    origin_at: int


@script
def overview() -> Overview: ...


@script
def export_records(scope_id: Scope, first: int, stop: int | None) -> Page:
    """A page of a scope's live records and contributions, whole and in write order."""


@script
def begin_restore(checksum: str, start: Start, dry_run: bool) -> int | None:
    """Claims a fresh space for a backup. Gives the last line restored, or None if all are."""


@script
def read_lineage() -> Lineage: ...


@script
def begin_replacing(id: str, start: Start, seconds: int) -> bool:
    """Holds the space, and stages its next epoch. If another restore has staged it, this only ends that."""


@script
def hold_space(id: str, seconds: int) -> None:
    """Keeps writes out for so much longer. With 0, it abandons the restore."""


@script
def finish_replacing(id: str) -> None:
    """Makes the staged epoch the space's, and leaves the old one to workers."""


@script
def restored_entries(ids: list[str]) -> list[Stored | None]: ...


@script
def restore_lines(restore_id: str, is_older: bool, lines: list[Line]) -> int:
    """Gives how many records were stored. What an older format held, workers then migrate."""


@script
def held_ids(ids: list[str]) -> list[str]:
    """Those of some ids that are records of the space."""


@script
def read_fences(cursor: bytes) -> tuple[bytes, list[tuple[int, str]]]:
    """Each after its time."""


@script
def imported_ids(cursor: bytes) -> tuple[bytes, list[str]]: ...


@write()
def import_records(
    arrivals: list[Arrival], line_ids: list[str], again: bool, would_have_added: int | None
) -> list[str]:
    """Stores records under the limits of their operations. A dry run says how many it has added so far.

    Gives for each: added, known, repeated, erased, expired, future, closed, outdated, full, cap or quota.
    """
