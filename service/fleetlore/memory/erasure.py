"""Forgetting records, and the evidence that is left: receipts and tombstones."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import unquote

import orjson
from pydantic import BaseModel, Field

from fleetlore.errors import Forbidden, InvalidArgument
from fleetlore.memory.arguments import MAX_ITEMS, FilterTag, Id, IdempotencyKey, Identity, Ids, Name
from fleetlore.memory.call import Call
from fleetlore.memory.merging import release_contributions
from fleetlore.memory.operation import Written, operation
from fleetlore.memory.receipts import Receipt, read_receipt, receipt_fields
from fleetlore.memory.records import moment, tags_of
from fleetlore.store.keys import escape
from fleetlore.store.records import Stored, digest, new_id
from fleetlore.store.scripts import Script
from fleetlore.store.space import Refusal, Space, pairs

_FORGET, _BEGIN, _STEP = Script("forget"), Script("forget_begin"), Script("forget_step")
_TOMBSTONES = Script("tombstones")
# A search of a small space ends within the call. Workers finish a longer one.
_STEPS_AT_ONCE = 32
_ERASURES_A_STEP = 64


class Forgotten(Written):
    """An erasure, or with `dry_run` what it would erase. `missing` lists the ids that were not found."""

    receipt_id: str | None
    erased: int
    status: Literal["pending", "complete", "dry_run"]
    missing: list[str] = Field(default_factory=list)


class Tombstone(BaseModel):
    """All that is left of an erased record."""

    id: str
    reason: str
    at: datetime
    partition: str | None = None


class Tombstones(BaseModel):
    """The latest tombstones, newest first, and exact counts by reason."""

    tombstones: list[Tombstone]
    counts: dict[str, int]


@dataclass(frozen=True)
class Search:
    """What to forget, without any text: it is stored until the search ends."""

    tag: str | None  # a digest
    by_author: bool
    author: str | None
    agent: str
    user: str

    def covers(self, scope: str) -> bool:
        if scope[0] == "l":
            return self.agent in ("", scope[1:])
        return scope[0] != "c" or self.user in ("", scope.partition(".")[2])

    def matches(self, record: Stored) -> bool:
        if self.by_author and record.author != self.author:
            return False
        return self.tag is None or any(digest(tag).decode() == self.tag for tag in tags_of(record))


class Erasure:
    @operation("agent")
    @staticmethod
    async def forget(
        call: Call,
        ids: Annotated[Ids | None, Field(description="These records.")] = None,
        *,
        tag: Annotated[FilterTag | None, Field(description="Or all with this tag.")] = None,
        agent_id: Annotated[Identity | None, Field(description="Or all that this agent wrote.")] = None,
        dry_run: Annotated[bool, Field(description="Only count them.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Forgotten:
        """Erase records for good. Of a merged journal entry, a tag or an agent takes only what carries it."""
        if [ids, tag, agent_id].count(None) != 2:
            raise InvalidArgument("Give exactly one of ids, tag and agent_id.")
        if ids is not None:
            return await _forget_ids(call, list(dict.fromkeys(ids)), dry_run)
        caller = call.caller
        if caller.own_only and agent_id is not None and str(agent_id) != caller.agent():
            raise Forbidden("This token may erase only its own agent's records.")
        search = Search(
            tag and digest(tag).decode(),
            agent_id is not None or caller.own_only,
            caller.agent(agent_id),
            *caller.reach,
        )
        if dry_run:
            return Forgotten(receipt_id=None, erased=await _count(call.space, search), status="dry_run")
        (receipt,) = await call.write(_BEGIN, new_id(), orjson.dumps(asdict(search)))
        for _ in range(_STEPS_AT_ONCE):
            if not await forget_some(call.space, receipt):
                break
        return Forgotten(**(await read_receipt(call.space, receipt)).model_dump())

    @operation("reader")
    @staticmethod
    async def get_receipt(
        call: Call, receipt_id: Annotated[Id, Field(description="From a close, forget, reset or drop.")]
    ) -> Receipt:
        """See whether an erasure's last trace is gone."""
        return await read_receipt(call.space, receipt_id)

    @operation("reader")
    @staticmethod
    async def tombstones(
        call: Call,
        partition: Annotated[Name | None, Field(description="Only this partition's.")] = None,
        *,
        limit: Annotated[int, Field(ge=1, le=MAX_ITEMS, description="How many to list.")] = MAX_ITEMS,
    ) -> Tombstones:
        """List what was erased, when and why. A close is counted at once, and listed as workers erase it."""
        found: dict[str, Tombstone] = {}
        name, start = escape(partition or ""), 0
        while True:
            flat, unswept, lines = await call.space.run(_TOMBSTONES, name, start)
            for id, reason, at, where in (line.decode().split(" ") for line in lines):
                if name in ("", where) and len(found) < limit:
                    found[id] = Tombstone(
                        id=id, reason=reason, at=moment(at), partition=unquote(where) or None
                    )
            if not lines or len(found) >= limit:
                break
            start += len(lines)
        counts = {reason.decode(): int(count) for reason, count in pairs(flat)}
        if unswept:
            counts["expired"] = counts.get("expired", 0) + unswept
        return Tombstones(tombstones=list(found.values()), counts=counts)


async def _forget_ids(call: Call, ids: list[str], dry_run: bool) -> Forgotten:
    author = "@" + escape(call.caller.agent() or "") if call.caller.own_only else ""
    while True:
        try:
            *receipt, missing = await call.write(
                _FORGET, "" if dry_run else new_id(), *call.caller.reach, author, *ids
            )
        except Refusal as refusal:
            if refusal.reason == "author":
                id = refusal.facts[0].decode()
                raise Forbidden(f"Nothing was erased: {id} is another agent's record.") from None
            await _release(call.space, refusal)
        else:
            fields = receipt_fields(receipt) | ({"receipt_id": None, "status": "dry_run"} if dry_run else {})
            return Forgotten(**fields, missing=[ids[int(i)] for i in missing.split(",") if i])


async def _release(space: Space, refusal: Refusal) -> None:
    for entry in refusal.facts[0]:
        await release_contributions(space, entry.decode())


async def _count(space: Space, search: Search) -> int:
    count = 0
    async for scope, _ in space.scopes():
        if search.covers(scope):
            async for records in space.scan(scope):
                count += sum(map(search.matches, records))
    return count


async def forget_some(space: Space, receipt: str) -> bool:
    """Takes a search one page further. Says whether it has more to do."""
    if not (state := await space.run(_STEP, receipt)):
        return False
    search, before, cursor = Search(**orjson.loads(state[0])), int(state[1]), state[2].decode()
    start, _, number = cursor.partition(" ")
    ids, following = [], "end"
    async for scope, _ in space.scopes(start):
        if (scope == start and number == "done") or not search.covers(scope):
            continue
        records, more = await space.page(scope, int(number) if scope == start else 0)
        chosen = [record for record in records if record.at <= before and search.matches(record)]
        if len(chosen) > _ERASURES_A_STEP:
            chosen, more = chosen[:_ERASURES_A_STEP], chosen[_ERASURES_A_STEP].number
        ids, following = [record.id for record in chosen], f"{scope} {'done' if more is None else more}"
        break
    try:
        return bool(await space.run(_STEP, receipt, cursor, following, *ids))
    except Refusal as refusal:
        await _release(space, refusal)
        return True
