"""The scripts that erase."""

from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from fleetlore.memory.erasure.receipts import Progress
from fleetlore.memory.facts.revising import Revision
from fleetlore.memory.journal.scripts import Freed
from fleetlore.store.scopes import Reach
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Commas, Counts, Escaped, Words


class Target(NamedTuple):
    """A record to forget. Unless it goes `whole`, others' contributions and statements stay."""

    id: str
    whole: bool = False
    version: int = 0  # of its statements, as they were read
    revision: Revision | None = None
    is_loss: bool = False  # a rollback counts it as lost, since the text that it had before is gone


class Named(NamedTuple):
    """An id, and the number that its record had when it was read."""

    id: str
    number: int | None


class Page(NamedTuple):
    """What a search found at `cursor`."""

    cursor: str
    following: str
    targets: list[Target]


class SearchState(NamedTuple):
    search: bytes
    before: int
    cursor: str
    entry: str | None  # after the last page: a merged entry whose own text has yet to go
    queued: int  # what was asserted after this is spared


class Tombstone(NamedTuple):
    id: str
    reason: str
    at: int
    partition: Escaped
    agent: Escaped = None  # whose call erased it
    own_since: int = 0  # when that agent wrote the record, or 0 if another did


class TombstonePage(NamedTuple):
    counts: Counts
    unswept: int  # records that have expired, and are not yet counted
    tombstones: list[Words[Tombstone]]


@write()
def forget(
    records: list[Named],
    receipt: str | None,
    reach: Reach,
    own_only: bool,
    author: Escaped,
    search: bytes,
    has_copies: bool,
    fences: list[str],
) -> Annotated[tuple[Progress, Commas[int]], BeforeValidator(lambda words: (words[:-1], words[-1]))]:
    """Forgets by id, or without a receipt only counts. Gives the positions of the missing ids too.

    If the records are too much for one script, or have copies, it only records `search` for later steps.
    """


@write()
def forget_begin(receipt: str, search: bytes, fence: str) -> str:
    """Records a search, which covers all that was written until now. Gives the receipt's id."""


@script
def forget_step(receipt: str, page: Page | None = None) -> SearchState | None:
    """Forgets what a page of a search found, and says where the search stands, unless it is over."""


@script
def moved(first: int, most: int) -> list[str]:
    """The ids of what has moved, or gained another record's warrants, while searches were under way."""


@script
def hand_over(receipt: str, entry_id: str, successor: Freed) -> None:
    """Forgets an entry's own contribution. Another with the same text takes its place."""


@script
def expire_entry(id: str) -> None:
    """Erases a merged entry once its latest contribution has expired."""


@script
def open_tasks(cursor: bytes, kind: str) -> tuple[bytes, list[str]]:
    """The arguments of the unfinished tasks of one kind."""


@script
def tombstones(partition: Escaped, first: int) -> TombstonePage:
    """A page of the space's tombstones, newest first, and the counts of the space or of one partition."""


@script
def purge() -> bool | None:
    """Removes records that are hidden already, with their contributions. Says whether there are more."""


@script
def expire(scope_id: str) -> bool | None:
    """Erases some of a scope's expired records, or closes it if it is idle. Says whether there are more."""


@script
def erase_scope(scope_id: str) -> bool | None:
    """Removes a closed scope's content at once, then a page of its ids. Says whether there are more."""


@script
def drop_block(scope_id: str, block: str) -> None:
    """Removes the buckets of a wide block in which nothing lives."""
