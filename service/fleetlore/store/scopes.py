"""Scope ids. A scope is a set of records with one visibility and an index of its own."""

from enum import IntEnum
from typing import NamedTuple, Self
from urllib.parse import unquote

from fleetlore.contract.arguments import Kind
from fleetlore.store.keys import escape
from fleetlore.store.values import Decoded

WIDE_BLOCK = 16_384
NARROW_BLOCK = 512
EDITS_KEPT = 32_768  # a large scope's log has from this many to twice as many

# An id is its kind's letter and then: for learnings, and those replaced, the agent or @<team>; for a
# logbook, <generation>.<user>; for one opening of a partition, its number. In falling order, ids are in the
# order that records move in, but for what is shared, reverted or rolled back.
KINDS = {
    "partition": "p",
    "learning": "l",
    "journal": "j",
    "fact": "f",
    "earlier": "e",
    "replaced": "d",
    "checkpoint": "c",
}
_BY_LETTER: dict[str, Kind] = {
    "p": "partition",
    "l": "learning",
    "j": "journal",
    "f": "fact",
    "e": "fact",
    "d": "learning",
    "c": "checkpoint",
}


class Edit(IntEnum):
    """What an entry of a scope's log says of a record. See `lua/edits.lua`."""

    opened = 0  # it is the first of a block
    gained = 1  # postings
    lost = 2  # its level is 1 if the record only repeated the entry that it merged into
    level = 3
    traits = 4
    vector = 5


class Scope(Decoded, str):
    __slots__ = ()

    @classmethod
    def from_reply(cls, raw: bytes) -> Self:
        return cls(raw.decode())

    @classmethod
    def of_learnings(cls, agent: str) -> Self:
        return cls(KINDS["learning"] + escape(agent))

    @classmethod
    def of_team(cls, team: str) -> Self:
        return cls(f"{KINDS['learning']}@{escape(team)}")

    @property
    def team(self) -> str | None:
        return unquote(self[2:]) if self[1:2] == "@" else None

    @property
    def is_past(self) -> bool:
        """Whether it holds what has been replaced: earlier values of keys, replaced learnings, or `UNDO`."""
        return self[0] in (KINDS["earlier"], KINDS["replaced"])

    @property
    def is_replaced(self) -> bool:
        return self[0] == KINDS["replaced"]

    def of_kind(self, kind: str) -> Self:
        """The same owner's learnings, or replaced learnings."""
        return type(self)(KINDS[kind] + self[1:])

    @property
    def kind(self) -> Kind:
        """The kind of the scope's records."""
        return _BY_LETTER[self[0]]

    @property
    def owner(self) -> str:
        """The agent whose learnings it holds, or the user whose logbook it is."""
        return unquote(self.partition(".")[2] if self.kind == "checkpoint" else self[1:])

    @property
    def is_wide(self) -> bool:
        return self in (FACTS, JOURNAL)

    @property
    def block_size(self) -> int:
        return WIDE_BLOCK if self.is_wide else NARROW_BLOCK


FACTS, EARLIER, JOURNAL = (Scope(KINDS[kind]) for kind in ("fact", "earlier", "journal"))
# What corrections and shares replaced, kept for a rollback. It is of no agent or team.
UNDO = Scope(KINDS["replaced"] + "!")
# Just above every scope of that kind, in the order of ids.
ABOVE_REPLACED = Scope(chr(ord(KINDS["replaced"]) + 1))
ABOVE_LEARNINGS = Scope(chr(ord(KINDS["learning"]) + 1))


class Reach(NamedTuple):
    """The agent and user that a token is bound to, percent-encoded. `in_reach` in Lua applies it."""

    agent: str = ""
    user: str = ""


EVERYWHERE = Reach()
NOBODY = "!"  # no percent-encoded name is this, so it reaches no list and no logbook


class Place(NamedTuple):
    scope: Scope
    number: int
