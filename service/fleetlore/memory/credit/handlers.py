"""Giving verdicts, listing them and taking them back."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from zoneinfo import ZoneInfo

import orjson

from fleetlore.contract.arguments import User
from fleetlore.contract.credit import Credited, Crediting, Grader, Retracted, Verdict, VerdictPage
from fleetlore.errors import Forbidden, InvalidArgument, NotFound, OutOfMemory
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.confirming import preview_of, read_time, require_same, time_of
from fleetlore.memory.credit import scripts
from fleetlore.memory.credit.verdicts import Retraction, log_bounds, read_log
from fleetlore.memory.runs.noting import run_of
from fleetlore.memory.spaces.handlers import read_policy
from fleetlore.search.rank import query_fingerprint
from fleetlore.search.semantic.embedding.embedder import embedder_of
from fleetlore.search.semantic.embedding.source import ModelUnavailable
from fleetlore.store.conventions import Conventions
from fleetlore.store.credit import Cited, Tally
from fleetlore.store.ledger import ONE, Logged
from fleetlore.store.records import digest, moment
from fleetlore.store.scopes import Reach
from fleetlore.store.windows import Window

_EMBEDDING_TIMEOUT = 2.5
_SKETCHED_RECORDS = 32
_VERDICT_ID = re.compile("[0-9a-f]{14}")


def _warrant(text: str) -> scripts.Warrant:
    digests = Cited.of([digest(text.casefold())[:10].decode()])
    return scripts.Warrant(digests, text.lower(), orjson.dumps(text))


def _terms(query: str, conventions: Conventions) -> bytes:
    return b"".join(query_fingerprint.of_words(query, conventions.languages))


@handles(Crediting.credit, pipelined=True)
async def credit(
    call: Call, ids: list[str], outcome: bool, weight: float, warrant: str, query: str | None, user_id: User
) -> Credited:
    ids, warrant, query = list(dict.fromkeys(ids)), warrant.strip(), (query or "").strip()
    step = scripts.credit(
        ids,
        call.reach,
        call.caller.agent(),
        outcome,
        round(weight * ONE),
        _warrant(warrant) if warrant else None,
        query_fingerprint.of_user(call.caller.user(user_id)) if query else b"",
        partial(_terms, query) if query else b"",
        run_of(call, None),
    )
    replies = await call.write(step)
    updated, taken, missing = [], [], []
    for id, judged in zip(ids, replies, strict=False):
        if not judged:
            missing.append(id)
        elif judged != ["-"]:
            entry, *amounts = judged
            tally = Tally(*map(int, amounts))
            updated.append({"id": entry, "mean": tally.mean, **tally.in_verdicts()})
            taken.append(id)
    if not updated or len(replies) == len(ids):
        return Credited(updated=updated, missing=missing)
    verdict_id, *flags = replies[-1]
    if query and "semantic" in flags:
        await _add_meaning(call, verdict_id, taken[:_SKETCHED_RECORDS], query)
    return Credited(updated=updated, missing=missing, verdict_id=verdict_id, counts="uncounted" not in flags)


async def _add_meaning(call: Call, verdict_id: str, ids: list[str], query: str) -> None:
    """The query is not stored, so it must be embedded now. If that fails, the verdict counts by its words."""
    with suppress(ModelUnavailable, OutOfMemory):
        vector, _ = await embedder_of(call.space.store).embed_query(query, _EMBEDDING_TIMEOUT)
        if vector.any():
            sketch = query_fingerprint.of_meaning(vector)
            await call.space.run(
                scripts.add_sketch(verdict_id, ids, b"".join(query_fingerprint.bands(sketch)), sketch)
            )


@handles(Crediting.list_verdicts)
async def list_verdicts(
    call: Call,
    id: str | None,
    grader: Grader,
    since: date | None,
    until: date | None,
    cursor: str | None,
    limit: int,
) -> VerdictPage:
    lowest, below = log_bounds(await window_of(call, since, until))
    wanted = None if grader is None else scripts.Grader(str(grader))
    below = min(below, cursor or below)
    pages = (
        read_log(call.space, lowest, below, wanted) if id is None else _on(call, id, lowest, below, wanted)
    )
    found: list[tuple[Logged, scripts.Read]] = []
    async for members in pages:
        read = await call.space.run_for_all(partial(scripts.read_verdicts, call.reach), members)
        found += [(member, each) for member, each in zip(members, read, strict=True) if each]
        if len(found) > limit:
            break
    return VerdictPage(
        verdicts=[_shown(each) for _, each in found[:limit]],
        next_cursor=found[limit - 1][0] if len(found) > limit else None,
    )


async def _on(
    call: Call, id: str, lowest: str, below: str, grader: scripts.Grader | None
) -> AsyncIterator[list[Logged]]:
    if (members := await call.space.run(scripts.members_on(id, call.reach))) is None:
        raise NotFound("id: there is no such record. It may have been erased.")
    wanted = {
        each for each in members if lowest <= each < below and (not grader or each.grader == grader.name)
    }
    yield sorted(wanted, reverse=True)


def _shown(read: scripts.Read) -> Verdict:
    (verdict,) = read.line.listed()
    return Verdict(
        verdict_id=verdict.id,
        id=read.id,
        grader=verdict.grader,
        outcome="good" if verdict.good else "bad",
        weight=verdict.amount / ONE,
        warrant=read.warrant,
        at=moment(verdict.at),
        has_query=bool(verdict.terms),
    )


async def window_of(call: Call, since: date | None, until: date | None) -> Window:
    zone = ZoneInfo((await read_policy(call.space)).timezone if since or until else "UTC")
    return Window.of(since, until, zone)


@handles(Crediting.retract)
async def retract(
    call: Call,
    verdict_ids: list[str] | None,
    grader: Grader,
    since: date | None,
    until: date | None,
    dry_run: bool,
    preview: str | None,
) -> Retracted:
    if (verdict_ids is None) == (grader is None):
        raise InvalidArgument("Give exactly one of verdict_ids and grader.")
    window = await window_of(call, since, until)
    # An agent's verdicts are its own wherever they lie, but another person's logbook is out of reach.
    done = Retraction(call.space, dry_run, Reach(user=call.reach.user))
    members, done.not_retractable = await _named(done, verdict_ids or [], window)
    caller, graders = call.caller, {each.grader for each in members} if grader is None else {str(grader)}
    if (caller.own_only or (caller.grant and caller.grant.agent_id)) and graders - {caller.agent()}:
        raise Forbidden("Nothing was retracted: this token may retract only its own agent's verdicts.")

    async def take(into: Retraction, latest: int) -> None:
        if grader is None:
            await into.take(members)
        else:
            before = window._replace(until=min(window.until, latest, time_of(preview)))
            await into.take_by(str(grader), before, with_totals=not (since or until))

    if dry_run or preview:
        found, time = replace(done, dry_run=True, ids={}), await call.space.run(read_time())
        await take(found, time)
        mark = preview_of(min(time, time_of(preview)), found.retracted, sorted(found.ids))
        if dry_run:
            return Retracted(
                retracted=found.retracted,
                not_retractable=found.not_retractable,
                ids=[*found.ids],
                preview=mark,
            )
        await require_same(call, preview, mark)
    fence = None if grader is None else fences.of_verdicts(str(grader))
    undoings = [*{fences.of_retracted(each[:14]) for each in members}]
    if grader is not None:
        taken = window._replace(until=min(window.until, time_of(preview), caller.queued_at or window.until))
        undoings = [fences.of_undoing("retract" if since or until else "retract-all", str(grader), taken)]
    began, *ended = await call.write(scripts.begin_retraction(fence, undoings, window.until))
    if ended:
        return Retracted(retracted=int(ended[0]), not_retractable=int(ended[1]))
    done.submitted = None if grader is None else caller.queued_at
    await take(done, int(began))
    await call.extend_reply(began, f"{done.retracted} {done.not_retractable}")
    return Retracted(retracted=done.retracted, not_retractable=done.not_retractable)


async def _named(done: Retraction, verdict_ids: list[str], window: Window) -> tuple[list[Logged], int]:
    """The log's members for some verdicts, and how many of the ids have none."""
    members, unknown = [], 0
    for id in dict.fromkeys(verdict_ids):
        pages = (
            [await done.in_reach(page) async for page in read_log(done.space, id, id + "~")]
            if _VERDICT_ID.fullmatch(id)
            else []
        )
        unknown += not any(pages)
        members += [each for page in pages for each in page if window.holds(int(id, 16))]
    return members, unknown
