"""Statements: who said a record's words, with which labels, and when. `lua/statements.lua` has the layout."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from fleetlore.contract.arguments import Value
from fleetlore.store.labels import pack_labels, read_labels
from fleetlore.store.values import Escaped, pairs


class Statement(NamedTuple):
    """One time that an agent said a record's words. A repeat is another, which differs only in its times."""

    author: str | None
    alias: str | None  # the id of the scratch record that it was kept from
    tags: list[str]
    metadata: dict[str, Value]
    text: str
    at: int
    occurred: int
    expires: int | None
    skew: int  # how far `at` and `expires` are ahead of Redis's clock
    asserted: int  # a job makes it as of its submission

    @property
    def created(self) -> int:
        return self.at - self.skew


class Packed(NamedTuple):
    """A statement, as a script takes it."""

    author: Escaped
    alias: str | None
    labels: bytes
    body: bytes
    at: int
    occurred: int
    expires: int | None
    skew: int
    asserted: int


def read_statements(rows: list[bytes], wording: str) -> list[Statement]:
    """Oldest first. `wording` is the record's own text, which a row leaves out."""
    found = []
    for field, repeats in pairs(rows):
        head, labels, body = field.split(b"\n")
        author, alias = head.decode().split(" ")
        text = orjson.loads(body)["text"] if body else wording
        said = unquote(author) or None, alias or None, *read_labels(labels), text
        for times in repeats.split(b","):
            at, occurred, expires, skew, asserted = map(int, times.split())
            found.append(Statement(*said, at, occurred, expires or None, skew, asserted))
    return sorted(found, key=lambda statement: statement.at)


def pack_statements(statements: Sequence[Statement], body: dict[str, Any]) -> list[Packed]:
    """Packs statements for a record with `body`. A statement with the record's text gets an empty body."""
    return [
        Packed(
            said.author,
            said.alias,
            pack_labels(said.tags, said.metadata),
            b"" if said.text == body["text"] else orjson.dumps(body | {"text": said.text}),
            *said[-5:],
        )
        for said in statements
    ]


def as_one(statements: Sequence[Statement], wording: str) -> Statement:
    """What a record shows of its statements: everyone's labels, and the first author of its wording."""
    first = next((each for each in statements if each.text == wording), statements[0])
    return first._replace(
        tags=list(dict.fromkeys(tag for each in statements for tag in each.tags)),
        metadata={name: value for each in statements for name, value in each.metadata.items()},
    )


def without(statements: Iterable[Statement], others: Iterable[Statement]) -> list[Statement]:
    by_time = defaultdict[tuple[int, str | None], list[Statement]](list)
    for said in others:
        by_time[said.at, said.author].append(said)
    return [said for said in statements if said not in by_time[said.at, said.author]]


def without_repeats(statements: Sequence[Statement]) -> list[Statement]:
    """The latest repeat of each distinct statement, oldest first."""
    latest = {(s.author, s.alias, s.text, pack_labels(s.tags, s.metadata)): s for s in statements}
    return sorted(latest.values(), key=lambda statement: statement.at)


def first_of(said: Statement, created: int) -> Statement:
    """For a migration: format 2 noted only when a repeated statement was first made."""
    occurred = created if said.occurred == said.created else said.occurred
    return said._replace(at=created + said.skew, occurred=occurred, asserted=created)
