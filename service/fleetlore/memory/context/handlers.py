"""Gathering what a run should start with."""

from typing import Any
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import PARTITION_TAG, Kind, MemoryUse, NamedRun, Owner
from fleetlore.contract.context import Context, Contexts
from fleetlore.contract.records import Record
from fleetlore.memory.call import Call, handles
from fleetlore.memory.context import block
from fleetlore.memory.context.lines import Line
from fleetlore.memory.context.person import standing_in
from fleetlore.memory.context.rules import choose_rules
from fleetlore.memory.learnings import scripts
from fleetlore.memory.reading.handlers import find, to_recalled
from fleetlore.memory.records import to_record
from fleetlore.memory.runs.counts import COUNTS
from fleetlore.memory.runs.noting import note_run
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.newest import newest
from fleetlore.search.index.searcher import Searcher, open_searcher
from fleetlore.store.credit import Tally
from fleetlore.store.records import View, moment
from fleetlore.store.scopes import Scope
from fleetlore.text.excerpts import sought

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
    seen, found = await find(call, query, _HITS, memory_use, run, _HITS_OF_EACH_KIND, kinds=_KINDS, **filters)
    version, listed = await _rules(call, seen, agent_id)
    rules, withheld, on_trial = await choose_rules(seen, agent := call.caller.agent(agent_id), listed, query)
    standing = await _person(call, seen) + await newest(seen.of_kind("partition"), _SCRATCH)

    recalled, zone, terms = (
        to_recalled(seen, found, memory_use),
        ZoneInfo(seen.policy.timezone),
        sought(query),
    )
    successors = {hit.replaces: hit.id for hit in recalled.hits}

    def line(view: View, record: Record, *matched: str) -> Line:
        verdicts = seen.rules.counted(view.credit).both if view.credit else _NO_VERDICTS
        at = record.occurred_at or record.created_at
        return Line(record, at, verdicts, terms.union(matched), zone, successors.get(record.id))

    hits = {
        hit.id: line(match.view, hit, *hit.matched_terms)
        for match, hit in zip(found.matches, recalled.hits, strict=True)
    }
    own = [line(view, to_record(view)) for view in rules]
    others = [line(view, to_record(view)) for view in standing if view.record.id not in hits]
    may_credit = call.caller.grant is None or call.caller.grant.role != "reader"
    asks = may_credit and not seen.run  # a named run's outcome is reported by whoever named it
    frame = block.Frame(moment(seen.now).astimezone(zone), query.strip(), asks, recalled, withheld)
    prompt, shown = block.write(frame, own, [*hits.values()], others, max_tokens)
    ids = [each.record.id for each in (*own, *hits.values()) if each.record.id in shown]
    await note_run(call, seen, agent, query, memory_use, ids, found.outcomes, on_trial)
    COUNTS.rules_withheld += withheld
    return Context(
        learnings=[each.record for each in own if each.record.id in shown],
        learnings_version=version,
        hits=[hit for hit in recalled.hits if hit.id in shown],
        standing=[each.record for each in others if each.record.id in shown],
        mode=recalled.mode,
        why_lexical=recalled.why_lexical,
        automatic_saving=recalled.automatic_saving,
        memory_generation=recalled.memory_generation,
        held_out=seen.is_held_out,
        omitted=withheld + len(own) + len(hits) + len(others) - len(shown),
        prompt=prompt,
    )


async def _rules(call: Call, seen: Searcher, agent_id: Owner) -> tuple[int, list[View]]:
    """The version of the agent's list, and the rules that it is to follow: its own, and then its teams'."""
    if (agent := call.caller.agent(agent_id)) is None:
        return 0, []
    scopes = [Scope.of_learnings(agent), *map(Scope.of_team, seen.rules.teams_of(agent))]
    lists = [await call.space.run(scripts.get_learnings(scope)) for scope in scopes]
    distinct: dict[str, View] = {}
    for view in (view for held in lists for view in held.views):
        if view.record.scope.team and not distinct.get(view.record.lookup, view).record.scope.team:
            del distinct[view.record.lookup]  # the agent's own copy could be withheld
        distinct.setdefault(view.record.lookup, view)
    return lists[0].version, [*distinct.values()]


async def _person(call: Call, seen: Searcher) -> list[View]:
    """No filter applies, not even a partition's tag, which leaves the logbook out of a searcher."""
    if any(tag.startswith(PARTITION_TAG) for tag in seen.sieve.filters.tags or ()):
        seen = await open_searcher(
            call.space, call.caller, Filters(kinds=["checkpoint"], user_id=seen.sieve.filters.user_id)
        )
    return await standing_in(seen.of_kind("checkpoint").unfiltered())
