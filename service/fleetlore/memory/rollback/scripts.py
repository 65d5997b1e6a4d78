"""The scripts of a rollback. Its receipt holds how far it has come."""

from typing import NamedTuple

from fleetlore.memory.erasure.scripts import Target
from fleetlore.store.records import Draft
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script, write


class State(NamedTuple):
    search: bytes
    cursor: str


class Advance(NamedTuple):
    """The end of the step at `cursor`. After the last, there is no `following`."""

    cursor: str
    following: str | None
    not_restorable: int


@write()
def begin_rollback(receipt: str, search: bytes, fence: str, latest: int) -> str:
    """Gives the receipt's id."""


@script
def advance_rollback(receipt: str, advance: Advance | None = None) -> State | None:
    """Says where it stands. The last advance begins the search that erases."""


@script
def restore_value(receipt: str, value: Draft, current: str | None) -> bool:
    """Says whether the key's values were as they had been read."""


@script
def restore_rules(receipt: str, scope_id: Scope, going: list[Target], returning: list[str]) -> bool:
    """Erases some learnings and puts replaced ones back. Says whether it got through them all."""


@script
def present() -> int:
    """The time up to which the space has been written."""
