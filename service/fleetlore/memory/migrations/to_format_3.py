"""From format 2 to format 3."""

from operator import attrgetter

from fleetlore.memory.facts.identity import fact_content, lookup_in_format_2
from fleetlore.memory.facts.pooling import pool_with_twin
from fleetlore.memory.facts.revising import apply_revision, by_fact, revision
from fleetlore.memory.migrations import to_format_2
from fleetlore.store.records import Stored
from fleetlore.store.scopes import EARLIER, FACTS
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.statements import Statement, first_of

_UPGRADES_A_SCRIPT = 64
_SPLITS_A_SCRIPT = 16


@script
def _complete_records(ids: list[str]) -> None: ...


async def migrate(space: Space, records: list[Stored]) -> bool:
    """Splits the facts whose statements disagree, pools twins, and gives tenures their ends and agents."""
    is_done = await to_format_2.migrate(space, [*filter(_lost_a_units_case, records)])
    for record in (each for each in records if each.statements):
        kept, *leaving = _groups(record)
        kept = sorted(
            [*kept, *(said for group in leaving[_SPLITS_A_SCRIPT:] for said in group)], key=attrgetter("at")
        )
        step = apply_revision(record.as_read, revision(record, kept, leaving[:_SPLITS_A_SCRIPT]))
        is_done &= await space.run(step) and len(leaving) <= _SPLITS_A_SCRIPT
    ids = [
        r.id for r in records if r.away or r.has("merged") or (r.scope == EARLIER and "ended" not in r.times)
    ]
    for first in range(0, len(ids), _UPGRADES_A_SCRIPT):
        await space.run(_complete_records(ids[first : first + _UPGRADES_A_SCRIPT]))
    for record in records:
        if is_done and record.scope == FACTS and (not record.lookup or _lost_a_units_case(record)):
            is_done = await pool_with_twin(space, record)
    return is_done


def _lost_a_units_case(record: Stored) -> bool:
    """Such a fact needs today's lookup, which the step before gives."""
    if record.scope != FACTS or "key" in record.body:
        return False
    return record.lookup.encode() == lookup_in_format_2(record.text) != fact_content(record.text, None)[0]


def _groups(record: Stored) -> list[list[Statement]]:
    said = [*record.statements]
    if "version" not in record.times:  # format 2 has a row's first time where `asserted` is now
        said = [each._replace(asserted=each.created) for each in said]
        said += [first_of(each, each.asserted) for each in record.statements if each.asserted < each.created]
        said.sort(key=attrgetter("at"))
    # Past its thousandth statement, a fact took metadata that no statement kept.
    if len(said) > 1000 and (
        orphans := record.metadata.keys() - {name for each in said for name in each.metadata}
    ):
        said[-1] = said[-1]._replace(
            metadata=said[-1].metadata | {name: record.metadata[name] for name in orphans}
        )
    return by_fact(said) if record.scope == FACTS and "key" not in record.body else [said]
