"""Forgetting records, and reading the evidence that is left."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from fleetlore.contract.arguments import MAX_ITEMS, Author, User
from fleetlore.contract.erasure import Erasure, Forgotten, Tombstone, Tombstones, UserForgotten
from fleetlore.contract.records import Receipt
from fleetlore.errors import Forbidden, InvalidArgument
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.confirming import preview_of, read_time, require_same, time_of
from fleetlore.memory.erasure import scripts
from fleetlore.memory.erasure.copies import copies_of
from fleetlore.memory.erasure.forgetting import forget_some
from fleetlore.memory.erasure.previews import Preview
from fleetlore.memory.erasure.receipts import Stepper, read_progress, read_scrubbed, read_undone, step_until
from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.erasure.traces import scripts as traces
from fleetlore.memory.erasure.traces.finding import selection_for
from fleetlore.memory.erasure.traces.stages import forget_traces
from fleetlore.memory.reading.lookup import locate
from fleetlore.search.rank.query_fingerprint import of_user
from fleetlore.store.records import REPLACED_ID, digest, moment, new_id
from fleetlore.store.space import Refusal, Space

# A search of a small space ends within the call. Workers finish a longer one.
_STEPS_AT_ONCE = 32
_SECONDS_IN_THE_CALL = 3  # so that a busy server answers before its caller gives up


@handles(Erasure.forget)
async def forget(
    call: Call,
    ids: list[str] | None,
    tag: str | None,
    agent_id: Author,
    mentioning: list[str] | None,
    dry_run: bool,
    preview: str | None,
) -> Forgotten:
    if [ids, tag, agent_id, mentioning].count(None) != 3:
        raise InvalidArgument("Give exactly one of ids, tag, agent_id and mentioning.")
    if mentioning == []:
        raise InvalidArgument("mentioning: give at least one phrase.")
    if mentioning:
        return Forgotten(**await _forget_traces(call, None, mentioning, dry_run, preview))
    if ids is not None:
        return await _forget_ids(call, list(dict.fromkeys(ids)), dry_run, preview)
    caller = call.caller
    if caller.own_only and agent_id is not None and str(agent_id) != caller.agent():
        raise Forbidden("This caller may erase only its own agent's records.")
    by_author = agent_id is not None or caller.own_only
    selection = Selection(
        tag and digest(tag).decode(), by_author, caller.agent(agent_id), *call.reach, None, caller.own_only
    )
    if dry_run or preview:  # what is written after a dry run stays, so a busy agent cannot hold this up
        selection = replace(selection, before=min(time_of(preview), await call.space.run(read_time())))
        found = await Preview.of(call.space, selection)
        if dry_run:
            return Forgotten(**found.fields())
        await require_same(call, preview, found.mark)
    fence = fences.of_writing(selection.author if by_author else fences.ANYONE, tag)
    receipt = await call.write(scripts.forget_begin(new_id(), selection.dump(), fence))
    return Forgotten(**await _start(forget_some, call.space, receipt))


@handles(Erasure.forget_user)
async def forget_user(
    call: Call, user_id: User, mentioning: list[str] | None, dry_run: bool, preview: str | None
) -> UserForgotten:
    return UserForgotten(
        **await _forget_traces(call, call.caller.person(user_id), mentioning, dry_run, preview)
    )


async def _forget_traces(
    call: Call, user: str | None, mentioning: list[str] | None, dry_run: bool, preview: str | None
) -> dict[str, Any]:
    if mentioning and (call.caller.own_only or call.caller.is_bound):
        raise Forbidden(
            "mentioning reaches everyone's records. Use an admin token bound to no agent or user."
        )
    selection = selection_for(mentioning or [], user, call.reach)
    left: dict[str, Any] = {}
    if dry_run or preview:  # a mention written since the dry run refuses the call, so it is not missed
        selection = replace(selection, before=await call.space.run(read_time()))
        found = await Preview.of(call.space, selection)
        left = {"remaining": found.remaining}
        if dry_run:
            return found.fields() | left | {"memory_generation": found.generation}
        await require_same(call, preview, found.mark)
    person = traces.Person(user, of_user(user)) if user else None
    raised = [*map(fences.of_phrase, selection.phrases), *map(fences.of_user, [user] if user else [])]
    receipt, generation = await call.write(traces.begin(new_id(), selection.dump(), person, raised))
    return await _start(forget_traces, call.space, receipt) | left | {"memory_generation": generation}


async def _start(step: Stepper, space: Space, receipt: str) -> dict[str, Any]:
    """Takes an erasure's first steps, and gives its receipt's fields."""
    await step_until(time.monotonic() + _SECONDS_IN_THE_CALL, step, space, receipt, _STEPS_AT_ONCE)
    return (await read_progress(space, receipt)).fields()


async def _forget_ids(call: Call, ids: list[str], dry_run: bool, preview: str | None) -> Forgotten:
    while True:
        try:
            return await _forget_as_read(call, ids, dry_run, preview)
        except Refusal as refusal:
            if refusal.reason == "author":
                message = f"Nothing was erased: {refusal.detail(str)} is another agent's record."
                raise Forbidden(message) from None


async def _forget_as_read(call: Call, ids: list[str], dry_run: bool, preview: str | None) -> Forgotten:
    """The script refuses if a record has changed since it was read here."""
    own_only, agent = call.caller.own_only, call.caller.agent()
    located = await locate(call.space, [*ids, *(REPLACED_ID + id for id in ids)], call.reach)
    records = [each.named for each in located if each]
    named = [
        scripts.Named(id, each.named.number if each else None) for id, each in zip(ids, located, strict=False)
    ]
    copies = {
        copy.id: copy
        for copy in await copies_of(call.space, records)
        if copy.id not in ids and not (own_only and all(said.author != agent for said in copy.said))
    }
    # Only ids that were found are stored, since any other may be anyone's text.
    selection = Selection(
        None, own_only, agent, *call.reach, [*{each.id for each in records} | {*copies}], own_only
    )
    raised, shown = set[str](), []
    for record in records:
        raised.update(fences.of_record(record, agent if own_only else fences.ANYONE))
        shown.append((record.id, digest(record.text).decode()))
        await asyncio.sleep(0)  # a thousand long texts would hold up the process's other calls for a second
    counts = [each.view.merged.contributions for each in located if each and each.view.merged]
    mark = preview_of(0, shown, counts, sorted(copies))
    await require_same(call, None if dry_run else preview, mark)
    receipt = None if dry_run else new_id()
    progress, positions = await call.write(
        scripts.forget(named, receipt, call.reach, own_only, agent, selection.dump(), bool(copies), [*raised])
    )
    missing = [ids[position] for position in positions]
    if dry_run:
        wordings = [id for id, copy in copies.items() if not copy.scope.is_replaced]
        found = [*(id for id in ids if id not in missing), *wordings][:MAX_ITEMS]
        erased = progress.erased + len(wordings)
        return Forgotten(
            receipt_id=None, erased=erased, status="dry_run", missing=missing, ids=found, preview=mark
        )
    if progress.pending and not progress.erased:
        # It has no deadline: the ids are bounded, and what is forgotten by id is gone when the call returns.
        while await forget_some(call.space, progress.receipt_id):
            pass
        progress = await read_progress(call.space, progress.receipt_id)
    return Forgotten(**progress.fields(), missing=missing)


@handles(Erasure.get_receipt)
async def get_receipt(call: Call, receipt_id: str) -> Receipt:
    progress = await read_scrubbed(call.space, receipt_id)
    undone = await call.space.run(read_undone(receipt_id))
    return Receipt(**progress.fields(), **(undone.counts() if undone else {}))


@handles(Erasure.tombstones)
async def tombstones(call: Call, partition: str | None, limit: int) -> Tombstones:
    found = []
    async for tombstone in read_tombstones(call.space):
        if partition in (None, tombstone.partition):
            found.append(shown_tombstone(tombstone))
        if len(found) == limit:
            break
    page = await call.space.run(scripts.tombstones(partition, 2**31))
    return Tombstones(tombstones=found, counts=Counter(page.counts) + Counter(expired=page.unswept))


async def read_tombstones(space: Space) -> AsyncIterator[scripts.Tombstone]:
    """A space's tombstones, newest first."""
    start, seen = 0, set()  # a new tombstone pushes those that were read on to the next page
    while page := (await space.run(scripts.tombstones(None, start))).tombstones:
        start += len(page)
        for left in page:
            if left.id not in seen:
                seen.add(left.id)
                yield left


def shown_tombstone(left: scripts.Tombstone) -> Tombstone:
    at = moment(left.at)
    return Tombstone(id=left.id, reason=left.reason, at=at, partition=left.partition, agent_id=left.agent)
