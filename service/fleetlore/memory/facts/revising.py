"""Works out what a record becomes when its statements change, for `revise` in `statements.lua`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fleetlore.memory.facts.identity import fact_content, variant_of
from fleetlore.memory.records import body_like, draft
from fleetlore.store.labels import agree
from fleetlore.store.records import AsRead, Draft, Stored
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.statements import Packed, Statement, as_one, pack_statements


class Part(NamedTuple):
    """Statements that become a fact of their own."""

    draft: Draft
    variant: bytes | None
    statements: list[Packed]


class Revision(NamedTuple):
    left: Draft
    occurred: int
    is_redated: bool  # whether it takes the time of its first statement
    statements: list[Packed]
    parts: list[Part]


@script
def apply_revision(read: AsRead, revision: Revision, has_lapsed_statement: bool = False) -> bool:
    """Says whether the record was as it had been read."""


@script
def _find_lapsed(id: str) -> Stored | None:
    """The record, if one of its statements has lapsed. Otherwise it ends or postpones the task."""


def revision(
    record: Stored, kept: Sequence[Statement], leaving: Iterable[Sequence[Statement]] = ()
) -> Revision:
    shown = as_one(kept, record.text)
    body: dict[str, Any] = record.body | {"text": shown.text}
    if "via" in body and shown.author != record.author:  # a checkpoint's token was the first agent's
        body["via"] = body["via"] | {"token_id": None}
    return Revision(
        draft((record.lookup.encode(), body_like(record, body)), shown.author, shown.tags, shown.metadata),
        shown.occurred,
        # The wordings of one value of a key know each other by their time.
        not ("key" in body or "edited" in record.times or record.scope.is_past),
        pack_statements(kept, body),
        [*map(part_of, leaving)],
    )


def part_of(statements: Sequence[Statement]) -> Part:
    shown = as_one(statements, statements[0].text)
    content = fact_content(shown.text, None)
    new = draft(content, shown.author, shown.tags, shown.metadata)
    return Part(new, variant_of(new.lookup, shown.metadata), pack_statements(statements, content[1]))


def by_fact(statements: Iterable[Statement]) -> list[list[Statement]]:
    """Groups those that have the same words and whose metadata agree. The first stays in the first group."""
    groups: list[tuple[bytes, dict[str, Any], list[Statement]]] = []
    for said in statements:
        words = fact_content(said.text, None)[0]
        group = next((g for g in groups if g[0] == words and agree(said.metadata, g[1])), None)
        if group is None:
            groups.append(group := (words, {}, []))
        group[1].update(said.metadata)
        group[2].append(said)
    return [sorted(members, key=lambda said: said.at) for _, _, members in groups]


async def drop_lapsed(space: Space, id: str) -> None:
    """Readers pass over a statement from the moment that it lapses. This erases it."""
    if record := await space.run(_find_lapsed(id)):
        await space.run(apply_revision(record.as_read, revision(record, record.said), True))
