"""The stages of an erasure by phrase or by person.

Each takes a short step that is safe to repeat. It gives the cursor to go on from, or None once it is over.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from fleetlore.memory.erasure import scripts as erasure
from fleetlore.memory.erasure.forgetting import forget_some
from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.erasure.traces import scripts
from fleetlore.memory.logbook.scripts import people
from fleetlore.memory.partitions.keeping import keep_some
from fleetlore.memory.partitions.scripts import closed_sessions
from fleetlore.memory.runs.scripts import forget_run_queries
from fleetlore.memory.spaces.scripts import drop_epochs
from fleetlore.search.rank.query_fingerprint import of_user
from fleetlore.store.keys import escape
from fleetlore.store.scopes import EVERYWHERE
from fleetlore.store.scripts import Step
from fleetlore.store.space import END, Space
from fleetlore.text.phrases import holds

_CLOSES_A_STEP = 32
_TOMBSTONES_A_STEP = 500


class Work(NamedTuple):
    space: Space
    receipt: str
    selection: Selection
    people: bytes | None

    def is_in(self, name: str | None) -> bool:
        return self.selection.is_in_name(name)


def _unless_last(following: bytes) -> str | None:
    return None if following == b"0" else following.decode()


async def _search(work: Work, cursor: str) -> str | None:
    return cursor if await forget_some(work.space, work.receipt) else None


async def _people(work: Work, cursor: str) -> str | None:
    if not work.selection.phrases:
        return None
    following, rows = await work.space.run(people(cursor.encode() or b"0", EVERYWHERE))
    named = [
        scripts.Person(row.user, of_user(row.user))
        for row in rows
        if holds(work.selection.phrases, [row.user])
    ]
    await work.space.run(scripts.forget_people(work.receipt, named))
    return _unless_last(following)


async def _partitions(work: Work, cursor: str) -> str | None:
    following, rows = await work.space.run(scripts.named_partitions(cursor.encode() or b"0"))
    found, is_done = [row for row in rows if work.is_in(row.name) or work.is_in(row.session)], True
    for i in range(0, len(found), _CLOSES_A_STEP):
        some = found[i : i + _CLOSES_A_STEP]
        names: list[str | None] = [row.name for row in some if work.is_in(row.name)]
        sessions: list[str | None] = [row.name for row in some if work.is_in(row.session)]
        if not await work.space.run(scripts.unname_partitions(work.receipt, names, sessions)):
            is_done = False
            for row in some:
                await keep_some(work.space, escape(row.name))
    return _unless_last(following) if is_done else cursor


async def _sessions(work: Work, cursor: str) -> str | None:
    following, rows = await work.space.run(closed_sessions(cursor.encode() or b"0"))
    await work.space.run(scripts.unname_sessions([name for name, _ in rows if work.is_in(name)]))
    return _unless_last(following)


async def _queries(work: Work, cursor: str) -> str | None:
    if work.people is None:
        return None
    step = scripts.queries(work.people, cursor.encode(), work.receipt)
    following, _ = await work.space.run(step)
    return following.decode() if following else None


async def _runs(work: Work, cursor: str) -> str | None:
    if work.people is None:
        return None
    following = await work.space.run(forget_run_queries(work.people, int(cursor or 0)))
    return str(following) if following else None


async def _hidden(kind: str, step: Callable[[str], Step[Any]], work: Work, cursor: str) -> str | None:
    """No search sees what has expired, or was closed or dropped. This finishes the tasks that remove it."""
    following, tasks = await work.space.run(scripts.due_tasks(cursor.encode() or b"0", kind))
    has_more = [await work.space.run(step(argument)) for argument in tasks]
    return cursor if any(has_more) else _unless_last(following)


async def _tombstones(work: Work, cursor: str) -> str | None:
    """Erases partitions' names. New tombstones push the rest to later pages, so none is missed."""
    first = int(cursor or 0)
    page = (await work.space.run(erasure.tombstones(None, first))).tombstones
    if names := [name for name in {each.partition for each in page} if work.is_in(name)]:
        await work.space.run(scripts.unname_tombstones(first, _TOMBSTONES_A_STEP, names))
        return str(first + _TOMBSTONES_A_STEP)
    return str(first + len(page)) if len(page) > _TOMBSTONES_A_STEP else None


# The stages run in this order.
_STAGES: dict[str, Callable[[Work, str], Awaitable[str | None]]] = {
    "search": _search,
    "people": _people,
    "partitions": _partitions,
    "sessions": _sessions,
    "queries": _queries,
    "runs": _runs,
    "expired": partial(_hidden, "expire", erasure.expire),
    "entries": partial(_hidden, "expire_entry", erasure.expire_entry),
    "closed": partial(_hidden, "erase", erasure.erase_scope),
    "dropped": partial(_hidden, "drop_epochs", drop_epochs),
    "tombstones": _tombstones,
}


def _after(stage: str) -> str:
    return next((f"{following} " for name, following in pairwise(_STAGES) if name == stage), END)


async def forget_traces(space: Space, receipt: str) -> bool:
    """Takes the work one step further. Says whether it has more to do now."""
    if not (state := await space.run(scripts.step(receipt))):
        return False
    selection = Selection.load(state.search) if state.search else Selection(None, False, None, *EVERYWHERE)
    work = Work(space, receipt, selection, state.people)
    stage, cursor = state.cursor.split(" ", 1)
    following = await _STAGES[stage](work, cursor)
    advance = scripts.Advance(state.cursor, _after(stage) if following is None else f"{stage} {following}")
    return bool(await space.run(scripts.step(receipt, advance)))
