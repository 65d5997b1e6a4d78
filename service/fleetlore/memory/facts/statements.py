"""The statements of a fact that was stated in more than one way. `statements.lua` has their layout."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from fleetlore.contract.arguments import Value
from fleetlore.memory.records import draft
from fleetlore.store.keys import escape
from fleetlore.store.records import Draft, Stored, moment, pack_labels, read_labels
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped


class Statement(NamedTuple):
    field: bytes
    author: str | None
    alias: str | None  # the id of the scratch record that it was kept from
    tags: list[str]
    metadata: dict[str, Value]
    text: str
    at: int
    occurred: int
    expires: int | None
    skew: int = 0  # how far `at` and `expires` are ahead of Redis's clock
    first: int = 0  # when it was first made; `at` is its latest repeat
    asserted: int = 0  # when it was last made; by a job, as of its submission

    @property
    def created(self) -> int:
        return self.at - self.skew


class Said(NamedTuple):
    """A statement, as a script takes it."""

    author: Escaped
    alias: str | None
    labels: bytes
    body: bytes  # empty for the record's own
    at: int
    occurred: int
    expires: int | None
    skew: int
    first: int
    asserted: int


class Revision(NamedTuple):
    """What to take out of a fact's statements, and the fact that is left."""

    fields: list[bytes]
    authors: list[str]  # those who have no statement left, percent-encoded
    left: Draft
    restated: int | None
    expires: int | None


@script
def _read_statements(id: str, cursor: bytes) -> tuple[bytes, int, list[tuple[bytes, bytes]]]:
    """The next cursor, the statements' version, and a page of them."""


async def read_statements(space: Space, fact: Stored) -> tuple[int, list[Statement]]:
    """The version at which the reading began, and the statements, oldest first."""
    cursor, version, rows = await space.run(_read_statements(fact.id, b"0"))
    while cursor != b"0":
        cursor, _, more = await space.run(_read_statements(fact.id, cursor))
        rows += more
    found = [_statement(fact, field, times) for field, times in dict(rows).items()]
    return version, sorted(found, key=lambda statement: statement.at)


def _statement(fact: Stored, field: bytes, times: bytes) -> Statement:
    head, labels, body = field.split(b"\n")
    author, alias = head.decode().split(" ")
    at, occurred, expires, skew, first, *asserted = map(int, times.split())
    text = orjson.loads(body)["text"] if body else fact.text
    return Statement(
        field,
        unquote(author) or None,
        alias or None,
        *read_labels(labels),
        text,
        at,
        occurred,
        expires or None,
        skew,
        first,
        asserted[0] if asserted else at - skew,
    )


def to_said(said: Statement, body: dict[str, Any]) -> Said:
    labels = pack_labels(said.tags, said.metadata)
    wording = b"" if said.text == body["text"] else orjson.dumps(body | {"text": said.text})
    times = said.at, said.occurred, said.expires, said.skew, said.first, said.asserted
    return Said(said.author, said.alias, labels, wording, *times)


def as_one(statements: Sequence[Statement], wording: str) -> Statement:
    """What a fact shows of its statements, given oldest first. It keeps its `wording` while one has that."""
    first = next((each for each in statements if each.text == wording), statements[0])
    ends = [each.expires for each in statements if each.expires]
    return first._replace(
        tags=list(dict.fromkeys(tag for each in statements for tag in each.tags)),
        metadata={name: value for each in statements for name, value in each.metadata.items()},
        expires=max(ends) if len(ends) == len(statements) else None,
    )


def revision(fact: Stored, gone: Sequence[Statement], kept: Sequence[Statement]) -> Revision:
    shown, latest = as_one(kept, fact.text), max(each.occurred for each in kept)
    occurred = None if shown.occurred == fact.created else moment(shown.occurred)
    body = fact.body | {"text": shown.text}
    if "via" in body and shown.author != fact.author:  # a checkpoint's token was the first agent's
        body["via"] = fact.body["via"] | {"token_id": None}
    return Revision(
        [each.field for each in gone],
        [escape(name or "") for name in {each.author for each in gone} - {each.author for each in kept}],
        draft((b"", body), shown.author, shown.tags, shown.metadata, occurred),
        latest if latest > shown.occurred else None,
        shown.expires,
    )
