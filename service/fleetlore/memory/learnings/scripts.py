"""The scripts of learnings."""

from typing import NamedTuple

from fleetlore.store.records import Draft, View
from fleetlore.store.scopes import Reach, Scope
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Commas


class Rule(NamedTuple):
    draft: Draft
    fails_hygiene: bool
    merged_from: list[str]


class Held(NamedTuple):
    cap: int
    version: int
    views: list[View]


class Appended(NamedTuple):
    total: int
    version: int
    added: int
    doubted: Commas[int]  # the positions to warn about
    ids: Commas[str]
    evicted: Commas[str] = []  # noqa: RUF012 - pydantic copies it, for a reply that was kept without it


@write(grouped=True)
def append_learning(
    scope_id: Scope,
    replace: str | None,
    expected_version: int | None,
    rules: list[Rule],
    curated_at: int | None,
    evictable: list[str],
) -> Appended:
    """Appends to, or replaces, one list of learnings: all of the rules or none.

    To replace it, give the list's fence as `replace`. To make room, it drops the first of `evictable`.
    If a rule may be a rewording, or room could be made, `curated_at` must be the list's version.
    """


@script
def get_learnings(scope_id: Scope) -> Held: ...


@write()
def share_learning(id: str, scope_id: Scope, reach: Reach, image_id: str) -> tuple[str, int, int]:
    """Gives the rule's id in the team's list, and that list's length and version."""
