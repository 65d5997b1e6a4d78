"""Turns the chosen records of a closing partition into facts, a few at a time."""

from fleetlore.memory.facts.identity import fact_content, variant_of
from fleetlore.memory.partitions import scripts
from fleetlore.memory.records import draft
from fleetlore.store.records import Stored
from fleetlore.store.space import Space


async def keep_some(space: Space, escaped_name: str) -> bool:
    """Says whether there are more."""
    more, records = await space.run(scripts.keep_step(escaped_name, []))
    return more and (await space.run(scripts.keep_step(escaped_name, [*map(_kept, records)])))[0]


def _kept(record: Stored) -> scripts.Kept:
    fact = draft(fact_content(record.text, None), record.author, record.tags, record.metadata, id=record.id)
    return scripts.Kept(fact, variant_of(fact.lookup, record.metadata))
