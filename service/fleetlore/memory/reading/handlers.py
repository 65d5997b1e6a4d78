"""Recalling, listing and getting records."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from fleetlore.contract.arguments import PARTITION_TAG, Kind, MemoryUse, NamedRun
from fleetlore.contract.listing import Contribution, Listing, RecordDetail, RecordPage, Statement, Warrant
from fleetlore.contract.recall import Recall, Recalled
from fleetlore.errors import MemoryUseDenied, NotFound
from fleetlore.memory.call import Call, handles
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.records import etag_of, occurred_at, record_fields, to_credit, to_record
from fleetlore.memory.runs.noting import enter, note_run, run_of
from fleetlore.search import pipeline
from fleetlore.search.index import newest
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.lexical.matching import Query
from fleetlore.store.records import Stored, moment
from fleetlore.store.scopes import UNDO
from fleetlore.store.statements import without_repeats

T = TypeVar("T")

_CONTRIBUTIONS = 100
_WARRANTS = 32


@handles(Recall.recall)
async def recall(
    call: Call, query: str, k: int, memory_use: MemoryUse, run: NamedRun, **filters: Any
) -> Recalled:
    seen, found = await find(call, query, k, memory_use, run, **filters)
    if seen.run:
        agent, shown = call.caller.agent(filters["agent_id"]), [match.view for match in found.matches]
        await note_run(call, seen, agent, query, memory_use, shown, found.outcomes)
    return to_recalled(seen, found, memory_use)


async def find(
    call: Call, query: str, k: int, memory_use: MemoryUse, run: NamedRun, **filters: Any
) -> tuple[Searcher, pipeline.Found]:
    async def read(seen: Searcher, asked: Query) -> tuple[Searcher, pipeline.Found]:
        return seen, await pipeline.best(seen, asked, k)

    return await search(call, query, memory_use, run, Filters(**filters), read)


async def search(
    call: Call,
    query: str,
    memory_use: MemoryUse,
    run: NamedRun,
    filters: Filters,
    read: Callable[[Searcher, Query], Awaitable[T]],
) -> T:
    if memory_use == "disabled":
        raise MemoryUseDenied("memory_use is disabled for this request. Go on without memory.")
    named = run_of(call, run)
    return await pipeline.search(
        call.space, call.caller, filters, query, lambda seen, asked: read(enter(seen, named), asked)
    )


def to_recalled(seen: Searcher, found: pipeline.Found, memory_use: MemoryUse) -> Recalled:
    return Recalled(
        hits=[
            {
                **record_fields(match.view),
                "space": match.view.space,
                "score": match.score,
                "relevance": match.relevance,
                "credit_factor": match.factor,
                "matched_terms": match.terms,
                "closeness": match.closeness,
                "replaces": match.replaces,
                "learned": match.lesson.learned,
                "explored": match.explored,
            }
            for match in found.matches
        ],
        mode="lexical" if found.why_lexical else "semantic",
        why_lexical=found.why_lexical,
        unembedded=found.unembedded,
        reranked=found.reranked,
        automatic_saving="off" if memory_use == "read_only" else seen.consent,
        memory_generation=seen.generation,
        held_out=seen.is_held_out,
    )


@handles(Listing.get)
async def get(call: Call, id: str) -> RecordDetail:
    (found,) = await locate(call.space, [id], call.reach, _CONTRIBUTIONS)
    if not found or found.named.scope == UNDO:
        raise NotFound("id: there is no such record. It may have been erased.")
    warrants = sorted((w for _, credit in found.parts for w in credit.warrants.listed()), key=lambda w: w.at)
    contributions = [
        Contribution(
            id=part.id,
            text=part.text,
            tags=part.tags,
            created_at=moment(part.created),
            occurred_at=occurred_at(part),
            agent_id=part.author,
            credit=to_credit(credit.tallies.total),
        )
        for part, credit in found.parts
    ]
    return RecordDetail(
        **record_fields(found.view),
        etag=etag_of(found.view),
        warrants=[Warrant(text=w.text, at=moment(w.at), grader=w.grader) for w in warrants[-_WARRANTS:]],
        contributions=contributions if found.named.scope.kind == "journal" else None,
        statements=_statements(found.named),
    )


def _statements(fact: Stored) -> list[Statement] | None:
    if len(found := without_repeats(fact.statements)) < 2:
        return None
    return [
        Statement(
            text=s.text, tags=s.tags, metadata=s.metadata, agent_id=s.author, created_at=moment(s.created)
        )
        for s in found[:_CONTRIBUTIONS]
    ]


@handles(Listing.list_records)
async def list_records(
    call: Call,
    kind: Kind | None,
    partition: str | None,
    tags: list[str] | None,
    cursor: str | None,
    limit: int,
    **filters: Any,
) -> RecordPage:
    tags = [*(tags or ()), *([PARTITION_TAG + partition] if partition else ())]
    wanted = Filters(kinds=[kind] if kind else None, tags=tags, **filters)
    at, _, scope = (cursor or "").partition(":")
    after = (int(at), scope) if cursor else None
    views = await pipeline.search(
        call.space, call.caller, wanted, "", lambda seen, _: newest.newest(seen, limit + 1, after)
    )
    return RecordPage(
        records=[to_record(view) for view in views[:limit]],
        next_cursor="{}:{}".format(*newest.position(views[limit - 1])) if len(views) > limit else None,
    )
