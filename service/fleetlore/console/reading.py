"""Reads across whichever scopes a page chooses. Unlike an agent's read, it keeps no partition from idling."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from fleetlore.console.visit import Visit
from fleetlore.contract.operations import OPERATIONS
from fleetlore.memory.reading.handlers import find, to_recalled
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.records import to_credit, to_record
from fleetlore.memory.running import prepare
from fleetlore.models import Credit, Hit, Record, RecordPage
from fleetlore.search.index import newest
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.searcher import open_searcher
from fleetlore.server.metrics import observe
from fleetlore.store.records import View, moment
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.windows import LATEST, Window

PAGE = 25
MOST_COUNTED = 500
_CONTRIBUTIONS = 100
_SCOPES_AT_FIRST, _MOST_SCOPES_A_READ, _READS_AT_ONCE = 4, 32, 8


class Ranked(NamedTuple):
    hit: Hit
    counted: Credit  # the verdicts without a query that the policy lets count
    asked: Credit  # and those with one


@script
def _last_written(latest: int, since: int, through: int, scope_ids: list[Scope]) -> list[int | None]: ...


async def best(
    visit: Visit, scopes: Sequence[Scope], query: str, k: int, **filters: Any
) -> tuple[list[Ranked], bool]:
    """Also says whether a space that recalls by meaning had to go by words alone."""
    given = {"query": query, "k": k, **filters}
    with observe("recall", "console"):
        call, arguments = prepare(OPERATIONS["recall"], visit.space, visit.caller, given)
        seen, found = await find(call, scopes=scopes, **arguments)
    credits = {match.view.record.id: seen.rules.counted(match.view.credit) for match in found.matches}
    hits = [Ranked(hit, *map(to_credit, credits[hit.id])) for hit in to_recalled(seen, found, "enabled").hits]
    return hits, seen.policy.semantic and bool(found.why_lexical)


async def latest(visit: Visit, scopes: Sequence[Scope], limit: int = PAGE, **filters: Any) -> RecordPage:
    """The page that the address's cursor names. With an author, each record is as that agent said it."""
    views = await _newest(visit, scopes, limit + 1, cursor=visit.query.get("cursor"), **filters)
    return await _page_of(visit, views, limit, filters)


async def latest_and_total(visit: Visit, scopes: Sequence[Scope], **filters: Any) -> tuple[RecordPage, int]:
    """The first page, and a count that stops just past `MOST_COUNTED`."""
    views = await _newest(visit, scopes, MOST_COUNTED + 1, **filters)
    return await _page_of(visit, views, PAGE, filters), len(views)


async def _page_of(visit: Visit, views: list[View], limit: int, filters: Mapping[str, Any]) -> RecordPage:
    records = [to_record(view) for view in views[:limit]]
    if author := filters.get("author"):
        await _as_said_by(visit, records, author, window_of(visit, filters))
    following = "{}:{}".format(*newest.position(views[limit - 1])) if len(views) > limit else None
    return RecordPage(records=records, next_cursor=following)


def window_of(visit: Visit, filters: Mapping[str, Any]) -> Window:
    asked = OPERATIONS["list_records"].parse(filters)
    return Window.of(asked["since"], asked["until"], visit.zone)


async def _as_said_by(visit: Visit, records: list[Record], author: str, window: Window) -> None:
    located = await locate(visit.space, [record.id for record in records], visit.reach, _CONTRIBUTIONS)
    for record, found in zip(records, located, strict=True):
        if not found:
            continue
        parts = [part for part, _ in found.parts] if found.view.merged else [found.named]
        own = [s for part in parts for s in part.said if s.author == author and window.holds(s.occurred)]
        for said in own[-1:]:
            record.agent_id, record.created_at, record.text = author, moment(said.created), said.text
            record.occurred_at = moment(said.occurred) if said.occurred != said.created else None


async def _newest(visit: Visit, scopes: Sequence[Scope], limit: int, **given: Any) -> list[View]:
    """Scopes are read until none can hold a newer record."""
    with observe("list_records", "console"):
        _, arguments = prepare(OPERATIONS["list_records"], visit.space, visit.caller, given)
        wanted = {name: value for name, value in arguments.items() if name in Filters._fields}
        at, _, scope = (arguments["cursor"] or f"{LATEST}:").partition(":")
        after = (min(int(at), LATEST), scope)

        async def read(some: list[Scope]) -> list[View]:
            seen = await open_searcher(visit.space, visit.caller, Filters(scopes=some, **wanted))
            return await newest.newest(seen, limit, after)

        views: list[View] = []
        window = Window.of(arguments["since"], arguments["until"], visit.zone)
        waiting, size = await _newest_first(visit, scopes, after[0], window), _SCOPES_AT_FIRST
        while waiting and (len(views) < limit or waiting[0][0] >= newest.position(views[-1])[0]):
            some, waiting, size = [scope for _, scope in waiting[:size]], waiting[size:], 2 * size
            # A read takes its scopes in turn, and each of its round trips may wait behind a preview's.
            step = min(math.ceil(len(some) / _READS_AT_ONCE), _MOST_SCOPES_A_READ)
            reads = (read(some[i : i + step]) for i in range(0, len(some), step))
            found = {view.record.id: view for each in [views, *await asyncio.gather(*reads)] for view in each}
            views = sorted(found.values(), key=newest.position, reverse=True)[:limit]
    return views


async def _newest_first(
    visit: Visit, scopes: Sequence[Scope], until: int, window: Window
) -> list[tuple[int, Scope]]:
    """Each scope that may have a record of the window written up to a time, with that of its last."""
    lasts = await visit.space.run_for_all(partial(_last_written, until, *window), [*scopes])
    found = [(last, scope) for last, scope in zip(lasts, scopes, strict=True) if last is not None]
    return sorted(found, reverse=True)


async def by_id(visit: Visit, ids: Sequence[str]) -> dict[str, Record]:
    """Those that are live and within reach. A contribution has its own id and text, and its entry's rest."""
    ids = list(dict.fromkeys(ids))
    return {
        id: to_record(found.view).model_copy(update={"id": id, "text": found.named.text})
        for id, found in zip(ids, await locate(visit.space, ids, visit.reach), strict=True)
        if found
    }
