"""Partitions: scratch memory that is capped, expires, and is erased when it is closed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import BaseModel, Field

from fleetlore.errors import (
    CapReached,
    FleetloreError,
    Forbidden,
    InvalidArgument,
    NotFound,
    PartitionClosed,
    TooLarge,
)
from fleetlore.memory.arguments import Author, IdempotencyKey, Ids, Name, Tags, Text
from fleetlore.memory.call import Call
from fleetlore.memory.facts import fact_lookup
from fleetlore.memory.listing import locate
from fleetlore.memory.operation import Written, operation
from fleetlore.memory.receipts import Receipt, receipt_fields
from fleetlore.memory.records import MILLION, moment
from fleetlore.policy import Lifetime, MaxRecords
from fleetlore.store.keys import escape
from fleetlore.store.records import digest, draft, new_id
from fleetlore.store.scripts import Lazy, Script
from fleetlore.store.space import Refusal, pairs

_OPEN, _REMEMBER, _LIST = Script("open_partition"), Script("remember_in_partition"), Script("list_partitions")
_CLOSE, _CLOSE_SESSION = Script("close_partition"), Script("close_session")

# What is kept is indexed in one step, for which the whole fleet waits.
_KEPT_BYTES = 256 * 1024

PartitionName = Annotated[Name, Field(description="The partition's name.")]
Session = Annotated[Name | None, Field(description="A session that closes it too.")]


class Partition(BaseModel):
    """A partition's rules and fill."""

    name: str
    status: Literal["open", "closed"]
    count: int
    max_records: int
    ttl_seconds: float
    idle_timeout_seconds: float | None
    session_id: str | None
    opened_by: str | None
    opened_at: datetime
    closed_at: datetime | None


class PartitionOpened(Partition, Written):
    """An open partition. `created` is false if it was open already."""

    created: bool


class ListedPartition(Partition):
    """A partition, and how many records it has lost for each reason."""

    erased: dict[str, int]


class PartitionList(BaseModel):
    """Open partitions and those closed in the last 30 days, by name."""

    partitions: list[ListedPartition]


class PartitionSaved(Written):
    """A scratch record, the partition's fill after it, and the records that it pushed out."""

    id: str
    count: int
    evicted: list[str]
    expires_at: datetime


class Partitions:
    @operation("agent")
    @staticmethod
    async def open_partition(
        call: Call,
        name: PartitionName,
        max_records: Annotated[
            MaxRecords | None, Field(description="Default 1,000; then the oldest goes.")
        ] = None,
        ttl_seconds: Annotated[
            Lifetime | None, Field(description="Each record's life. Default 7 days.")
        ] = None,
        *,
        session_id: Session = None,
        idle_timeout_seconds: Annotated[
            Lifetime | None, Field(description="Close when unused this long.")
        ] = None,
        max_age_days: Annotated[
            Annotated[float, Field(ge=1e-7, le=3660)] | None, Field(description="The TTL, in days.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> PartitionOpened:
        """Open scratch memory with rules of your own, or start a closed name afresh."""
        if max_age_days is not None:
            if ttl_seconds is not None:
                raise InvalidArgument("Give ttl_seconds or max_age_days, not both.")
            ttl_seconds = max_age_days * 86_400
        ttl, idle = (round(s * MILLION) if s else "" for s in (ttl_seconds, idle_timeout_seconds))
        opener, session = escape(call.caller.agent() or ""), escape(session_id or "")
        try:
            created, *rules = await call.write(
                _OPEN, escape(name), opener, max_records or "", ttl, idle, session
            )
        except Refusal as refusal:
            raise _explain(
                refusal,
                name,
                max_records=max_records,
                ttl_seconds=ttl and int(ttl) / MILLION,
                idle_timeout_seconds=idle and int(idle) / MILLION,
                session_id=session_id,
            ) from None
        return PartitionOpened(created=created == "1", **_describe(name, rules))

    @operation("agent", pipelined=True)
    @staticmethod
    async def remember_in_partition(
        call: Call,
        partition: Annotated[Name, Field(description="A new name opens a partition.")],
        text: Annotated[Text, Field(description="The note.")],
        key: Annotated[
            Name | None, Field(description="Replaces this partition's note with that key.")
        ] = None,
        tags: Tags = None,
        *,
        session_id: Session = None,
        agent_id: Author = None,
        idempotency_key: IdempotencyKey = None,
    ) -> PartitionSaved:
        """Save a scratch note that must go away: at its expiry, at the cap, or when the partition closes."""
        body = {"text": text, "partition": partition} | ({} if key is None else {"key": key})
        new = draft(
            new_id(), call.caller.agent(agent_id), b"" if key is None else digest(key), tags or (), body
        )
        try:
            id, count, expiry, evicted = await call.write(
                _REMEMBER, escape(partition), escape(session_id or ""), call.caller.queued_at or "", *new
            )
        except Refusal as refusal:
            raise _explain(refusal, partition, session_id=session_id) from None
        return PartitionSaved(
            id=id, count=int(count), evicted=[evicted] if evicted else [], expires_at=moment(expiry)
        )

    @operation("agent")
    @staticmethod
    async def close_partition(
        call: Call,
        name: PartitionName,
        keep: Annotated[Ids | None, Field(description="Records to turn into facts first.")] = None,
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Receipt:
        """Erase a partition when its task is over. Later writes to it are refused."""
        keep = list(dict.fromkeys(keep or ()))
        facts: list[Lazy] = []
        room = _KEPT_BYTES
        for id, found in zip(keep, await locate(call, keep), strict=True):
            text, tags = (found.named.text, found.named.tags) if found else ("", [])
            if (room := room - len(text.encode())) < 0:
                raise TooLarge("keep: these hold more than 256 KiB of text. Save the longest with remember.")
            facts += draft(id, None, fact_lookup(text, None), tags, {"text": text})
        try:
            reply = await call.write(
                _CLOSE, escape(name), *_closer(call), call.caller.queued_at or "", new_id(), *facts
            )
        except Refusal as refusal:
            raise _explain(refusal, name) from None
        return Receipt(**receipt_fields(reply))

    @operation("agent")
    @staticmethod
    async def close_session(
        call: Call,
        session_id: Annotated[Name, Field(description="The session to end.")],
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Receipt:
        """Erase all of a session's partitions. The session takes no new ones."""
        try:
            reply = await call.write(_CLOSE_SESSION, escape(session_id), *_closer(call), new_id())
        except Refusal as refusal:
            raise _explain(refusal, session_id) from None
        return Receipt(**receipt_fields(reply))

    @operation("reader")
    @staticmethod
    async def list_partitions(call: Call) -> PartitionList:
        """List open partitions and lately closed ones, with their rules and fill."""
        found, cursor = {}, None
        while cursor != b"0":
            cursor, *page = await call.space.run(_LIST, cursor or 0)
            for escaped, rules, counts in page:
                name, erased = unquote(escaped), {why.decode(): int(count) for why, count in pairs(counts)}
                found[name] = ListedPartition(erased=erased, **_describe(name, rules.decode().split(" ")))
        return PartitionList(partitions=[found[name] for name in sorted(found)])


def _closer(call: Call) -> tuple[str, int]:
    return escape(call.caller.agent() or ""), int(call.caller.own_only)


def _describe(name: str, words: Sequence[str]) -> dict[str, Any]:
    count, most, ttl, idle, opened, closed = map(int, words[:6])
    return {
        "name": name,
        "status": "closed" if closed else "open",
        "count": count,
        "max_records": most,
        "ttl_seconds": ttl / MILLION,
        "idle_timeout_seconds": idle / MILLION or None,
        "session_id": unquote(words[6]) or None,
        "opened_by": unquote(words[7]) or None,
        "opened_at": moment(opened),
        "closed_at": moment(closed) if closed else None,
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
                f"A session holds at most {refusal.facts[0]} open partitions. Close some first."
            )
        case "opener":
            return Forbidden("Only the agent that opened a partition, or an admin, may close it.")
        case "keep":
            id = refusal.facts[0].decode()
            return NotFound(f"keep: {id!r} is not a live record of partition {name!r}. Nothing was closed.")
    present = _describe(name, refusal.facts[0].decode().split(" "))
    differing = {rule: value for rule, value in asked.items() if value and value != present[rule]}
    return InvalidArgument(
        f"Partition {name!r} is open with other rules: "
        + "; ".join(f"{rule} is {present[rule]!r}, not {value!r}" for rule, value in differing.items())
        + ". Leave them out, or close it first.",
        {rule: present[rule] for rule in differing},
    )
