"""Spaces: their policy, their size, and dropping one."""

import asyncio
from typing import Annotated, Any
from urllib.parse import unquote

import orjson
from pydantic import BaseModel, Field

from fleetlore import policy
from fleetlore.memory.arguments import MAX_TAGS, IdempotencyKey, Identity
from fleetlore.memory.call import Call
from fleetlore.memory.operation import operation
from fleetlore.memory.receipts import Receipt, receipt_fields
from fleetlore.memory.records import KINDS, MILLION, read_settings
from fleetlore.policy import Policy
from fleetlore.store.connection import Store
from fleetlore.store.keys import escape
from fleetlore.store.records import new_id
from fleetlore.store.scripts import Argument, Script
from fleetlore.store.space import Space, pairs

_STATUS, _CONFIGURE, _DROP = Script("status"), Script("configure"), Script("drop_space")


class Configured(Policy, frozen=True):
    """A space's policy after a change."""

    replayed: bool = False


class Backlog(BaseModel):
    """Entries to merge and erasure tasks that are due, and how long the oldest of each has waited."""

    merges: int
    merge_age_seconds: float
    erasures: int
    erasure_age_seconds: float


class Stats(BaseModel):
    """A space's size. `stored` is what its quota counts: merged contributions and earlier values too."""

    space: str
    records: dict[str, int] = Field(description="Live records of each kind.")
    stored: int
    learnings: dict[str, int] = Field(description="How many learnings each agent has.")
    erased: dict[str, int] = Field(description="Tombstones ever left, by reason.")
    backlog: Backlog


class SpaceList(BaseModel):
    """The spaces that have been written to."""

    spaces: list[str]


async def read_policy(space: Space) -> Policy:
    return read_settings((await space.run(_STATUS))[0])[1]


async def read_backlog(space: Space) -> Backlog:
    return _backlog(await space.run(_STATUS))


def _backlog(status: list[Any]) -> Backlog:
    _, now, _, merges, oldest_entry, tasks, oldest_task = status
    return Backlog(
        merges=merges,
        merge_age_seconds=max(0, now - oldest_entry) / MILLION,
        erasures=tasks,
        erasure_age_seconds=(now - oldest_task) / MILLION,
    )


async def space_names(store: Store) -> list[str]:
    shards = await asyncio.gather(
        *(store.command(key, "SMEMBERS", key) for key in store.keys.of_shards("spaces"))
    )
    return sorted(unquote(name) for names in shards for name in names)


def policy_fields(changes: dict[str, Any]) -> list[Argument]:
    """Policy values as the space's root hash holds them."""
    fields: list[Argument] = [part for name, value in changes.items() for part in (name, orjson.dumps(value))]
    if "trusted_graders" in changes:  # scripts decode no JSON
        fields += ("graders", f" {' '.join(map(escape, changes['trusted_graders']))} ")
    return fields


class Spaces:
    @operation("reader")
    @staticmethod
    async def get_policy(call: Call) -> Policy:
        """Read the space's policy."""
        return await read_policy(call.space)

    @operation("admin")
    @staticmethod
    async def configure(
        call: Call,
        *,
        learnings_cap: policy.LearningsCap | None = None,
        hygiene: policy.Hygiene | None = None,
        timezone: policy.Timezone | None = None,
        merge_threshold: policy.MergeThreshold | None = None,
        merge_guard: policy.MergeGuard | None = None,
        credit_requires_warrant: policy.RequiresWarrant | None = None,
        trusted_graders: Annotated[list[Identity], Field(max_length=MAX_TAGS), policy.GRADERS] | None = None,
        partition_max_records: policy.MaxRecords | None = None,
        partition_ttl_seconds: policy.Lifetime | None = None,
        idempotency_window_seconds: policy.IdempotencyWindow | None = None,
        journal_retention_days: policy.RetentionDays | None = None,
        history_limit: policy.HistoryLimit | None = None,
        tombstone_limit: policy.TombstoneLimit | None = None,
        record_quota: policy.RecordQuota | None = None,
        semantic: policy.Semantic | None = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Configured:
        """Change the parts of the space's policy that are given."""
        changes = {name: value for name, value in locals().items() if name in Policy.model_fields}
        call.caller.require_unbound()
        changes["trusted_graders"] = trusted_graders and [str(grader) for grader in trusted_graders]
        fields = policy_fields({name: value for name, value in changes.items() if value is not None})
        chosen = await call.write(_CONFIGURE, " ".join(Policy.model_fields), *fields)
        return Configured(**orjson.loads(" ".join(chosen)), replayed=call.replayed)

    @operation("reader")
    @staticmethod
    async def stats(call: Call) -> Stats:
        """Count the space's records, erasures and deferred work."""
        records: dict[str, int] = dict.fromkeys(KINDS.values(), 0)
        learnings = {}
        async for scope, count in call.space.scopes():
            if scope != "e":
                records[KINDS[scope[0]]] += count
            if scope[0] == "l" and count and call.caller.reach[0] in ("", scope[1:]):
                learnings[unquote(scope[1:])] = count
        status = await call.space.run(_STATUS)
        return Stats(
            space=call.space.name,
            records=records,
            stored=int(read_settings(status[0])[0].get("records", 0)),
            learnings=dict(sorted(learnings.items())),
            erased={reason.decode(): int(count) for reason, count in pairs(status[2])},
            backlog=_backlog(status),
        )

    @operation("reader")
    @staticmethod
    async def list_spaces(call: Call) -> SpaceList:
        """List the spaces that the caller may use."""
        grant = call.caller.grant
        return SpaceList(
            spaces=[n for n in await space_names(call.space.store) if not grant or grant.covers(n)]
        )

    @operation("admin")
    @staticmethod
    async def drop_space(call: Call, *, idempotency_key: IdempotencyKey = None) -> Receipt:
        """Erase the whole space: records, policy, consent and tombstones."""
        call.caller.require_unbound()
        return Receipt(**receipt_fields(await call.write(_DROP, new_id())))
