"""The record, as scripts take it and give it back. `lua/records.lua` has the layout."""

import os
from binascii import b2a_base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from hashlib import blake2b
from typing import Annotated, Any, NamedTuple, Self
from urllib.parse import unquote

import orjson
from pydantic import BeforeValidator

from fleetlore.contract.arguments import PARTITION_TAG, Value
from fleetlore.store.credit import Tallies
from fleetlore.store.labels import read_labels
from fleetlore.store.scopes import Scope
from fleetlore.store.statements import Statement, as_one, read_statements
from fleetlore.store.tenures import Absence, read_absences
from fleetlore.store.values import Decoded, Lazy

MILLION = 1_000_000
ID_DIGITS = b"0123456789abcdefghjkmnpqrstvwxyz" * 8
FLAGS = {
    "follows": "n",  # it continues the run of the record before it
    "merged": "e",  # it is an entry that holds contributions
    "wording": "w",  # it is a contribution that adds a wording to its entry
    "sealed": "s",  # it takes no more contributions
    "gone": "g",  # it is erased, and waits for a worker
    "restated": "r",  # its statements lie apart, since it has had several
    "pinned": "p",  # it is a learning that every prompt has
    "normal": "o",  # it is a checkpoint that was saved again as normal
    "sensitive": "v",  # or as sensitive
}
_AGENTS = ("editor", "ender")
_FOR_SCRIPTS = ("group", "returner")
REPLACED_ID = "was-"  # prefixed to a replaced learning's id, so that the old id finds nothing
_HASHER, _URL_SAFE = blake2b(digest_size=12), bytes.maketrans(b"+/", b"-_")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def new_id() -> str:
    """70 random bits, so that no two stores or failovers give the same id."""
    return os.urandom(14).translate(ID_DIGITS).decode()


def digest(data: str | bytes) -> bytes:
    """16 characters that stand for `data`."""
    raw = data.encode() if isinstance(data, str) else data
    hasher = _HASHER.copy()
    hasher.update(raw)
    return b2a_base64(hasher.digest(), newline=False).translate(_URL_SAFE)


def moment(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)


def start_of(when: date, zone: tzinfo) -> int:
    """A time, or a day's first moment. `zone` is for those that name none."""
    at = when if isinstance(when, datetime) else datetime.combine(when, time.min)
    return microseconds(at if at.tzinfo else at.replace(tzinfo=zone))


def end_of(when: date, zone: tzinfo) -> int:
    """A time, or a day's last moment."""
    if isinstance(when, datetime) or when == date.max:
        return start_of(when, zone)
    return start_of(when + timedelta(days=1), zone) - 1


class Draft(NamedTuple):
    """A new record. `lookup` finds it again in its scope."""

    id: str
    author: str  # percent-encoded
    lookup: bytes
    labels: bytes
    body: bytes
    terms: Lazy
    occurred: Lazy = b""
    ttl: int | None = None


class AsRead(NamedTuple):
    """What a script compares, to change a record only if nobody else has since it was read."""

    id: str
    scope: Scope
    number: int
    head: bytes
    labels: bytes


@dataclass(slots=True)
class Stored(Decoded):
    """One record, or one contribution to a journal entry, as Redis holds it."""

    scope: Scope
    number: int
    id: str
    at: int  # by the space's time, which never goes back
    author: str | None
    lookup: str
    entry: str | None  # the journal entry that it was merged into
    flags: str
    labels: bytes
    tags: list[str]
    metadata: dict[str, Value]
    body: dict[str, Any]
    # Each only where it applies: occurred; asserted; expires; restated, when its latest statement occurred;
    # skew, how far `at` is ahead of Redis's clock; edited, when `update` gave it its text; ended, when
    # it was replaced; returned, when it was last reverted to; a replaced learning's round and position;
    # and of its statements: their version, their weight in bytes, and a time before which none lapses.
    times: dict[str, int]
    agents: dict[str, str]  # its editor and ender
    away: Sequence[Absence]
    heirs: Sequence[str]  # the learnings that got a replaced one's credit
    head: bytes
    # Its live statements, if it has had several. A recall without filters gets them only if one has lapsed.
    statements: Sequence[Statement]

    @classmethod
    def from_reply(cls, raw: list[Any]) -> Self:
        scope, number, blob, entry, *rows = raw
        head, labels, packed, _spans = blob.split(b"\n", 3)
        id, at, author, lookup, _group, flags, _length, *optional = head.decode().split(" ")
        body = orjson.loads(packed)
        if FLAGS["sensitive"] in flags:
            body["sensitivity"] = "sensitive"
        elif FLAGS["normal"] in flags and body["sensitivity"] == "public":
            body["sensitivity"] = "normal"
        times, agents, away, heirs = {}, {}, list[Absence](), []
        for each in optional:
            name, value = each.split("=")
            if name in _AGENTS:
                agents[name] = unquote(value)
            elif name == "away":
                away = read_absences(value)
            elif name == "heirs":
                heirs = value.split(",")
            elif name not in _FOR_SCRIPTS:
                times[name] = int(value)
        record = cls(
            Scope.from_reply(scope),
            number,
            id,
            int(at),
            unquote(author) or None,
            lookup,
            entry.decode() or None,
            flags,
            labels,
            *(read_labels(labels) if labels else ([], {})),
            body,
            times,
            agents,
            away,
            heirs,
            head,
            read_statements(rows[0], body["text"]) if rows else (),
        )
        return record.showing(record.statements) if "lapses" in times and record.statements else record

    def showing(self, statements: Sequence[Statement]) -> Self:
        """The record with the author and labels of only these of its statements."""
        one = as_one(statements, self.text)
        return replace(self, author=one.author, tags=one.tags, metadata=one.metadata, statements=statements)

    @property
    def said(self) -> Sequence[Statement]:
        """Its statements, oldest first. Most records have one, which they hold themselves."""
        if self.statements:
            return self.statements
        times = self.at, self.occurred, self.times.get("expires"), self.times.get("skew", 0), self.asserted
        return [Statement(self.author, None, self.tags, self.metadata, self.text, *times)]

    @property
    def is_pinned(self) -> bool:
        return self.has("pinned") or bool(self.scope.team)

    @property
    def as_read(self) -> AsRead:
        return AsRead(self.id, self.scope, self.number, self.head, self.labels)

    def has(self, flag: str) -> bool:
        return FLAGS[flag] in self.flags

    @property
    def created(self) -> int:
        """When the record was written, by Redis's clock as it was then."""
        return self.at - self.times.get("skew", 0)

    @property
    def occurred(self) -> int:
        """When the event that the record describes happened."""
        return self.times.get("occurred", self.created)

    @property
    def asserted(self) -> int:
        """When the record's writer last stated it. For a job, that is when the job was submitted."""
        return self.times.get("asserted", self.created)

    @property
    def writer(self) -> str | None:
        """The agent that wrote the present text: the last to reword it, or else the author."""
        return self.agents.get("editor") if "edited" in self.times else self.author

    @property
    def worded(self) -> int:
        """When the record got its present text."""
        return self.times.get("edited", self.created)

    @property
    def expires(self) -> int | None:
        """When the record expires, if it has a lifetime of its own."""
        return self.times["expires"] - self.times.get("skew", 0) if "expires" in self.times else None

    @property
    def text(self) -> str:
        text: str = self.body["text"]
        return text


def shown_tags(tags: list[str], body: dict[str, Any]) -> list[str]:
    return [*tags, PARTITION_TAG + body["partition"]] if "partition" in body else tags


class Merged(NamedTuple):
    """What an entry's contributions lend it. A facet begins with two marks: see `contributions.lua`."""

    contributions: int
    last_at: int
    kept_from: int  # retention counts from here
    tags: list[Annotated[str, BeforeValidator(lambda facet: orjson.loads(facet[2:]))]]
    agents: list[Annotated[str, BeforeValidator(lambda facet: unquote(facet[2:]))]]
    wordings: list[Annotated[str, BeforeValidator(lambda facet: orjson.loads(facet[2:])["text"])]]


class View(NamedTuple):
    """What a reader gets for a record."""

    record: Stored
    credit: Tallies
    ttl: int
    pending: bool
    merged: Merged | None
    space: str = ""  # a search says which of its spaces has the record

    @property
    def identity(self) -> tuple[str, str]:
        """The space and the id. An id alone is not unique, since an imported space keeps its source's ids."""
        return self.space, self.record.id
