"""Does the work that writes have recorded: merging, expiry, erasure, embedding and migration.

Each task takes short steps and is safe to run twice, so a worker may die at any point.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import unquote

from fleetlore.memory import indexing
from fleetlore.memory.erasure import scripts as erasure
from fleetlore.memory.erasure.forgetting import forget_some
from fleetlore.memory.erasure.traces.stages import forget_traces
from fleetlore.memory.facts.revising import drop_lapsed
from fleetlore.memory.journal import merging
from fleetlore.memory.journal.days import DayCaches
from fleetlore.memory.migrations.running import migrate_some
from fleetlore.memory.partitions.handlers import close_some
from fleetlore.memory.partitions.keeping import keep_some
from fleetlore.memory.partitions.scripts import retire_session
from fleetlore.memory.rollback.handlers import undo_some
from fleetlore.memory.runs.scripts import expire_runs
from fleetlore.memory.spaces.scripts import drop_epochs, expire_replies
from fleetlore.store.connection import Store
from fleetlore.store.records import new_id
from fleetlore.store.scripts import Script, script
from fleetlore.store.space import Space
from fleetlore.store.values import pairs
from fleetlore.upkeep import embedding

_LEASE_MS = 10_000
_SPACES_A_SHARD = 100
_SECONDS_A_TURN = 0.05


@script
def _next_task(worker: str, lease_ms: int, finished: str) -> str | None:
    """Takes or renews a worker's lease on a space and gives its most overdue task, or lets the space go.

    A lease only saves double work: every task is safe to run twice.
    """


def _scripted(script: Script[..., Any]) -> Callable[..., Awaitable[None]]:
    """Repeats a script for a whole turn while it has more to do, since one run of it does very little."""

    async def step(space: Space, *arguments: str) -> None:
        deadline = time.monotonic() + _SECONDS_A_TURN
        while await space.run(script(*arguments)) and time.monotonic() < deadline:
            pass

    return step


# One step of each kind of task. Each ends its task in its own script, except `compact`, which gives True.
_STEPS: dict[str, Callable[..., Awaitable[Any]]] = {
    "merge": lambda space: merging.merge_some(space),
    "forget": forget_some,
    "forget_traces": forget_traces,
    "rollback": undo_some,
    "lapse": drop_lapsed,
    "keep": keep_some,
    "close": close_some,
    "embed": embedding.start,
    "migrate": migrate_some,
    "compact": indexing.compact,
    "purge": _scripted(erasure.purge),
    "expire": _scripted(erasure.expire),
    "expire_entry": _scripted(erasure.expire_entry),
    "expire_runs": _scripted(expire_runs),
    "free_replies": _scripted(expire_replies),
    "erase": _scripted(erasure.erase_scope),
    "drop_block": _scripted(erasure.drop_block),
    "drop_epochs": _scripted(drop_epochs),
    "retire_session": _scripted(retire_session),
}


async def due_spaces(store: Store) -> list[str]:
    """The spaces that have work to do now, longest waiting first. Idle spaces cost nothing."""
    store.state(DayCaches).drop_idle()
    now = await store.now(store.keys.shards[0])
    shards = await asyncio.gather(
        *(
            store.command(key, "ZRANGEBYSCORE", key, "-inf", now, "WITHSCORES", "LIMIT", 0, _SPACES_A_SHARD)
            for key in store.keys.of_shards("due")
        )
    )
    return [
        unquote(name) for _, name in sorted((float(at), name) for flat in shards for name, at in pairs(flat))
    ]


async def work(space: Space, seconds: float) -> bool:
    """Works on a space for about `seconds`. Says whether it got a turn and left work that is due."""
    worker, deadline, finished = new_id(), time.monotonic() + seconds, ""
    while task := await space.run(_next_task(worker, _LEASE_MS, finished)):
        finished = task if await _step(space, task) else ""
        if time.monotonic() >= deadline:
            await space.run(_next_task(worker, 0, finished))
            return True
    return False


async def _step(space: Space, task: str) -> bool:
    kind, *arguments = task.split(" ")
    return await _STEPS[kind](space, *arguments) and kind == "compact"


async def drain(store: Store) -> None:
    """Does all the work that is due, in every space."""
    while (names := await due_spaces(store)) or await embedding.finish(store):
        for name in names:
            await work(Space(store, name), 0.25)
        await asyncio.sleep(0.001)  # another worker may hold a space
