"""What a record becomes when it gets other words or labels, for `rewrite` in `rewriting.lua`."""

from collections.abc import Sequence
from typing import NamedTuple

from fleetlore.memory.facts.identity import fact_content, variant_of
from fleetlore.memory.journal.merging import lent
from fleetlore.memory.journal.scripts import Freed, Lent
from fleetlore.memory.learnings.handlers import learning_content
from fleetlore.memory.records import Content, draft
from fleetlore.store.records import AsRead, Draft, Stored
from fleetlore.store.scopes import FACTS
from fleetlore.store.statements import Packed, Statement, as_one, pack_statements


class Rewrite(NamedTuple):
    read: AsRead
    contributions: int  # how many it had when it was read
    draft: Draft
    is_found_by_words: bool  # true of a fact without a key
    variant: bytes | None
    statements: list[Packed]
    freed: list[Freed]  # contributions that keep the old words, as entries of their own
    lent: Lent | None  # what a contribution adds to its entry, if only its tags change


def rewrite_of(
    record: Stored, said: Sequence[Statement], contributions: int = 0, freed: Sequence[Freed] = ()
) -> Rewrite:
    """Plans the rewrite that leaves `record` with the statements `said`."""
    shown = as_one(said, record.text)
    content = _content(record, shown.text)
    is_found_by_words = record.scope == FACTS and "key" not in record.body
    is_retagged = record.entry and (shown.text, shown.metadata) == (record.text, record.metadata)
    return Rewrite(
        record.as_read,
        contributions,
        draft(content, shown.author, shown.tags, shown.metadata),
        is_found_by_words,
        variant_of(content[0], shown.metadata) if is_found_by_words else None,
        pack_statements(said, content[1]) if record.statements else [],
        [*freed],
        lent(shown.text, shown.tags, shown.text) if is_retagged else None,
    )


def _content(record: Stored, text: str) -> Content:
    if record.scope.kind == "fact":
        return fact_content(text, record.body.get("key"))
    if record.scope.kind == "learning":
        return learning_content(text)
    return record.lookup.encode(), record.body | {"text": text}
