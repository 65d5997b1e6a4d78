"""Makes one fact of two that say the same. A rollback and a migration can each leave such twins."""

from operator import attrgetter
from typing import NamedTuple

from fleetlore.memory.facts.identity import fact_content, variant_of
from fleetlore.memory.facts.revising import Revision, revision
from fleetlore.store.labels import agree
from fleetlore.store.records import AsRead, Stored
from fleetlore.store.scripts import Step, script
from fleetlore.store.space import Space
from fleetlore.store.statements import Statement
from fleetlore.store.values import Escaped

_MOST_STATEMENTS = 1000


class Tenures(NamedTuple):
    """When a value held its key, as its record notes it. The current value has no `ended`."""

    away: str | None
    ended: int | None
    ender: Escaped


@script
def _find_twins(id: str, lookup: bytes, variant: bytes | None) -> list[Stored]:
    """Gives a fact and the other one that its repeats join. If there is none, they join it from now on."""


@script
def _pool_facts(
    read: AsRead, twin_read: AsRead, words: bytes, revision: Revision, tenures: Tenures | None
) -> bool | None:
    """Says whether both were as they had been read. It gives nothing if they have too many labels for one."""


async def pool_with_twin(space: Space, fact: Stored, since: int = 0) -> bool:
    """Pools a fact without a key, if the later twin is from `since` on. Says no if either has changed."""
    lookup = fact_content(fact.text, None)[0]
    twins = await space.run(_find_twins(fact.id, lookup, variant_of(lookup, fact.metadata)))
    twins.sort(key=attrgetter("at"))
    step = pooling(twins[0], twins[1]) if twins and twins[1].created >= since else None
    return step is None or await space.run(step) is not False


def pooling(first: Stored, twin: Stored, tenures: Tenures | None = None) -> Step[bool | None] | None:
    """Gives `first` the statements and credit of a later twin, if those could have been repeats of it.

    A key's value gets `tenures` too.
    """
    if (
        "edited" in twin.times
        or twin.said[0].created <= first.worded
        or not agree(first.metadata, twin.metadata)
    ):
        return None
    if any(each.statements and "version" not in each.times for each in (first, twin)):
        return None  # its statements have yet to be migrated
    # The twin's id lives on as an alias. A statement and its repeats must have the same one.
    aliased = [*map(_repeated, twin.said)]
    said = [
        each._replace(alias=twin.id) if not each.alias and _repeated(each) in aliased else each
        for each in sorted([*first.said, *twin.said], key=attrgetter("at"))
    ]
    if len(said) > _MOST_STATEMENTS:
        return None
    return _pool_facts(
        first.as_read, twin.as_read, fact_content(first.text, None)[0], revision(first, said), tenures
    )


def _repeated(said: Statement) -> tuple[object, ...]:
    return said.author, said.text, said.tags, said.metadata
