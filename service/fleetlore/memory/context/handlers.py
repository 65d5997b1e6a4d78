"""Gathering what a run should start with."""

import asyncio
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import PARTITION_TAG, Kind, MemoryUse, NamedRun, Owner
from fleetlore.contract.context import Context, Contexts
from fleetlore.contract.records import Record
from fleetlore.memory.call import Call, handles
from fleetlore.memory.context import block
from fleetlore.memory.context.lines import Line
from fleetlore.memory.context.person import Standing
from fleetlore.memory.context.rules import Listed, choose_rules, read_rules
from fleetlore.memory.reading.handlers import search, to_recalled
from fleetlore.memory.records import to_record
from fleetlore.memory.runs.counts import COUNTS
from fleetlore.memory.runs.noting import note_run
from fleetlore.search import pipeline
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.newest import expect_newest, newest
from fleetlore.search.index.searcher import Searcher, open_searcher
from fleetlore.search.lexical.matching import Query
from fleetlore.search.pipeline import Found
from fleetlore.store.credit import Tally
from fleetlore.store.records import View, moment
from fleetlore.text.excerpts import sought

T = TypeVar("T")

_KINDS: list[Kind] = ["fact", "journal", "checkpoint", "partition"]
_NO_VERDICTS = Tally()
_HITS = 20
_HITS_OF_EACH_KIND = 3
_SCRATCH = 5  # the newest notes of the named partitions are about this task, whatever their words


@handles(Contexts.get_context)
async def get_context(
    call: Call,
    agent_id: Owner,
    query: str,
    max_tokens: int,
    memory_use: MemoryUse,
    run: NamedRun,
    **filters: Any,
) -> Context:
    agent = call.caller.agent(agent_id)

    async def gather(seen: Searcher, asked: Query) -> tuple[Searcher, Found, Listed, list[View]]:
        """All of it shares the round trip of the search."""
        person = await Standing.expected(await _logbook(call, seen))
        expect_newest(partitions := seen.of_kind("partition"), _SCRATCH)
        found, listed, scratch = await asyncio.gather(
            pipeline.best(seen, asked, _HITS, _HITS_OF_EACH_KIND),
            read_rules(seen, agent),
            newest(partitions, _SCRATCH),
            return_exceptions=True,  # so that none is still at work when the read begins again
        )
        return seen, _given(found), _given(listed), await person.views() + _given(scratch)

    wanted = Filters(kinds=_KINDS, **filters)
    seen, found, listed, standing = await search(call, query, memory_use, run, wanted, gather)
    rules, withheld, on_trial = await choose_rules(seen, listed, query)

    recalled, zone, terms = (
        to_recalled(seen, found, memory_use),
        ZoneInfo(seen.policy.timezone),
        sought(query),
    )
    successors = {(hit.space, hit.replaces): hit.id for hit in recalled.hits}

    def line(view: View, record: Record, *matched: str) -> Line:
        verdicts = seen.rules_for(view).counted(view.credit).both if view.credit else _NO_VERDICTS
        at = record.occurred_at or record.created_at
        space = None if view.space == call.space.name else view.space
        return Line(record, at, verdicts, terms.union(matched), zone, successors.get(view.identity), space)

    hits = {
        match.view.identity: line(match.view, hit, *hit.matched_terms)
        for match, hit in zip(found.matches, recalled.hits, strict=True)
    }
    own = [line(view, to_record(view)) for view in rules]
    others = [line(view, to_record(view)) for view in standing if view.identity not in hits]
    may_credit = call.caller.grant is None or call.caller.grant.role != "reader"
    asks = may_credit and not seen.run  # a named run's outcome is reported by whoever named it
    frame = block.Frame(moment(seen.now).astimezone(zone), query.strip(), asks, recalled, withheld)
    prompt, shown = block.write(frame, own, [*hits.values()], others, max_tokens)
    offered = zip((*rules, *(match.view for match in found.matches)), (*own, *hits.values()), strict=True)
    views = [view for view, each in offered if each in shown]
    await note_run(call, seen, agent, query, memory_use, views, found.outcomes, on_trial)
    COUNTS.rules_withheld += withheld
    return Context(
        learnings=[each.record for each in own if each in shown],
        learnings_version=listed.version,
        hits=[hit for hit, each in zip(recalled.hits, hits.values(), strict=True) if each in shown],
        standing=[each.record for each in others if each in shown],
        mode=recalled.mode,
        why_lexical=recalled.why_lexical,
        automatic_saving=recalled.automatic_saving,
        memory_generation=recalled.memory_generation,
        held_out=seen.is_held_out,
        omitted=withheld + len(own) + len(hits) + len(others) - len(shown),
        prompt=prompt,
    )


def _given(result: T | BaseException) -> T:
    if isinstance(result, BaseException):
        raise result
    return result


async def _logbook(call: Call, seen: Searcher) -> Searcher:
    """No filter applies, not even a partition's tag, which leaves the logbook out of a searcher."""
    if any(tag.startswith(PARTITION_TAG) for tag in seen.sieve.filters.tags or ()):
        seen = await open_searcher(
            call.space, call.caller, Filters(kinds=["checkpoint"], user_id=seen.sieve.filters.user_id)
        )
    return seen.of_kind("checkpoint").unfiltered()
