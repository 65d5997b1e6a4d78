"""Opening, writing to and closing partitions."""

from collections.abc import AsyncIterator
from datetime import date
from typing import Any

from fleetlore.contract.arguments import Author, Metadata
from fleetlore.contract.partitions import (
    ListedPartition,
    PartitionList,
    PartitionOpened,
    Partitions,
    PartitionSaved,
)
from fleetlore.contract.records import Receipt
from fleetlore.errors import (
    CapReached,
    FleetloreError,
    Forbidden,
    InvalidArgument,
    NotFound,
    PartitionClosed,
    TooLarge,
)
from fleetlore.memory.call import Call, handles
from fleetlore.memory.erasure.receipts import read_progress
from fleetlore.memory.partitions import scripts
from fleetlore.memory.partitions.keeping import keep_some
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.records import Content, draft
from fleetlore.store.keys import escape
from fleetlore.store.records import MILLION, digest, moment, new_id
from fleetlore.store.space import Refusal, Space
from fleetlore.store.values import Words

_KEPT_BYTES = 256 * 1024  # bounded, because the caller waits while kept text is indexed
_NAMES_A_READ = 100


def scratch_content(partition: str, text: str, key: str | None) -> Content:
    body = {"text": text, "partition": partition}
    return (b"", body) if key is None else (digest(key), body | {"key": key})


def rules_of(
    opener: str | None,
    max_records: int | None,
    ttl_seconds: float | None,
    idle_seconds: float | None,
    session: str | None,
) -> scripts.Rules:
    ttl, idle = (round(seconds * MILLION) if seconds else None for seconds in (ttl_seconds, idle_seconds))
    return scripts.Rules(opener, max_records, ttl, idle, session and escape(session))


@handles(Partitions.open_partition)
async def open_partition(
    call: Call,
    name: str,
    max_records: int | None,
    ttl_seconds: float | None,
    session_id: str | None,
    idle_timeout_seconds: float | None,
    max_age_days: float | None,
) -> PartitionOpened:
    if max_age_days is not None:
        if ttl_seconds is not None:
            raise InvalidArgument("Give ttl_seconds or max_age_days, not both.")
        ttl_seconds = max_age_days * 86_400
    rules = rules_of(call.caller.agent(), max_records, ttl_seconds, idle_timeout_seconds, session_id)
    try:
        created, state = await call.write(scripts.open_partition(name, rules))
    except Refusal as refusal:
        raise _explain(
            refusal,
            name,
            max_records=max_records,
            ttl_seconds=rules.ttl and rules.ttl / MILLION,
            idle_timeout_seconds=rules.idle and rules.idle / MILLION,
            session_id=session_id,
        ) from None
    if state.session == "*":  # a kept reply has this in place of the name
        named = (
            [session_id]
            if session_id
            else [r.state.session async for r in read_partitions(call.space, [name])]
        )
        state = state._replace(session=next(iter(named), None))
    return PartitionOpened(created=created, **_describe(name, state))


@handles(Partitions.remember_in_partition, pipelined=True)
async def remember_in_partition(
    call: Call,
    partition: str,
    text: str,
    key: str | None,
    tags: list[str] | None,
    session_id: str | None,
    metadata: Metadata,
    occurred_at: date | None,
    agent_id: Author,
) -> PartitionSaved:
    new = draft(
        scratch_content(partition, text, key), call.caller.agent(agent_id), tags, metadata, occurred_at
    )
    step = scripts.remember_in_partition(partition, session_id and escape(session_id), new)
    try:
        id, count, expiry, evicted = await call.write(step)
    except Refusal as refusal:
        raise _explain(refusal, partition, session_id=session_id) from None
    return PartitionSaved(id=id, count=count, evicted=[evicted] if evicted else [], expires_at=moment(expiry))


@handles(Partitions.close_partition)
async def close_partition(call: Call, name: str, keep: list[str] | None) -> Receipt:
    keep = list(dict.fromkeys(keep or ()))
    if sum(len(each.named.text.encode()) for each in await locate(call.space, keep) if each) > _KEPT_BYTES:
        raise TooLarge("keep: these hold more than 256 KiB of text. Save the longest with remember.")
    try:
        step = scripts.close_partition(name, _closer(call), new_id(), keep)
        progress = await call.write(step)
    except Refusal as refusal:
        raise _explain(refusal, name) from None
    while keep and await keep_some(call.space, escape(name)):
        pass
    return (await read_progress(call.space, progress.receipt_id) if keep else progress).receipt()


@handles(Partitions.close_session)
async def close_session(call: Call, session_id: str) -> Receipt:
    try:
        progress = await call.write(scripts.close_session(session_id, _closer(call), new_id()))
    except Refusal as refusal:
        raise _explain(refusal, session_id) from None
    if progress.pending:
        while await close_some(call.space, progress.receipt_id):
            pass
        progress = await read_progress(call.space, progress.receipt_id)
    return progress.receipt()


async def close_some(space: Space, receipt: str) -> bool:
    return await space.run(scripts.close_step(receipt))


@handles(Partitions.list_partitions)
async def list_partitions(call: Call, cursor: str | None, limit: int | None) -> PartitionList:
    names = [name for name in await partition_names(call.space) if cursor is None or name > cursor]
    page = names[:limit]
    return PartitionList(
        partitions=[to_listed(row) async for row in read_partitions(call.space, page)],
        next_cursor=page[-1] if len(page) < len(names) else None,
    )


def to_listed(row: scripts.Listed) -> ListedPartition:
    return ListedPartition(erased=row.erased, **_describe(row.name, row.state))


async def partition_names(space: Space) -> list[str]:
    return sorted({name async for name in space.rows(scripts.partition_names)})


async def read_partitions(space: Space, names: list[str]) -> AsyncIterator[scripts.Listed]:
    for i in range(0, len(names), _NAMES_A_READ):
        for row in await space.run(scripts.read_partitions([*names[i : i + _NAMES_A_READ]])):
            yield row


def _closer(call: Call) -> scripts.Closer:
    return scripts.Closer(call.caller.agent(), call.caller.own_only)


def _describe(name: str, state: scripts.State) -> dict[str, Any]:
    return {
        "name": name,
        "status": "closed" if state.closed else "open",
        "count": state.live,
        **state.fields(),
    }


def _explain(refusal: Refusal, name: str, **asked: object) -> FleetloreError:
    match refusal.reason:
        case "closed":
            return PartitionClosed(
                f"Partition {name!r} is closed. Use another name, or open_partition to start it afresh."
            )
        case "stale":
            return PartitionClosed(
                f"Partition {name!r} was closed and opened afresh after this job was queued."
            )
        case "session_closed":
            return PartitionClosed(
                "This session is closed and takes no new partitions. Use a new session_id."
            )
        case "session_full":
            return CapReached(
                f"A session holds at most {refusal.detail(int)} open partitions. Close some first."
            )
        case "keeping":
            return PartitionClosed(f"Partition {name!r} is still closing. Open it afresh in a moment.")
        case "ceiling":
            return InvalidArgument(
                f"max_records: this space's partition_records_ceiling is {refusal.detail(int):,}."
            )
        case "opener":
            return Forbidden("Only the agent that opened a partition, or an admin, may close it.")
        case "keep":
            id = refusal.detail(str)
            return NotFound(f"keep: {id!r} is not a live record of partition {name!r}. Nothing was closed.")
    present = _describe(name, refusal.detail(Words[scripts.State]))
    differing = {rule: value for rule, value in asked.items() if value and value != present[rule]}
    return InvalidArgument(
        f"Partition {name!r} is open with other rules: "
        + "; ".join(f"{rule} is {present[rule]!r}, not {value!r}" for rule, value in differing.items())
        + ". Leave them out, or close it first.",
        {rule: present[rule] for rule in differing},
    )
