"""Does the work that writes have recorded: merging, expiry, erasure and embedding.

Each task takes short steps and is safe to run twice, so a worker may die at any point.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from fleetlore.memory import embedding, erasure, merging
from fleetlore.store import index
from fleetlore.store.connection import Store
from fleetlore.store.records import Stored, new_id, pack_tags, pack_terms
from fleetlore.store.scripts import Script
from fleetlore.store.space import Space

_NEXT, _REPOST = Script("tasks/next"), Script("repost")
_LEASE_MS = 10_000
_SPACES_A_SHARD = 100


async def repost(space: Space, records: list[Stored], *, relocate: bool) -> bool:
    """Indexes records again with today's analyzer. Says whether all were as they had been read."""
    changed = 0
    for i in range(0, len(records), 32):
        parts = [
            p for r in records[i : i + 32] for p in (r.id, pack_tags(r.tags), pack_terms(r.text, r.tags))
        ]
        changed += await space.run(_REPOST, int(relocate), *parts)
    return changed == 0


async def _compact(space: Space, scope: str, block: str) -> bool:
    size = index.block_size(scope)
    async for records in space.scan(scope, int(block) * size, (int(block) + 1) * size):
        if records:
            await repost(space, records, relocate=True)
            return False
    return True


async def _merge(space: Space) -> bool:
    await merging.merge_some(space)
    return False


async def _embed(space: Space) -> bool:
    await embedding.start(space)
    return False


async def _forget(space: Space, receipt: str) -> bool:
    await erasure.forget_some(space, receipt)
    return False


def _scripted(name: str) -> Callable[..., Awaitable[bool]]:
    script = Script(f"tasks/{name}")

    async def step(space: Space, *arguments: str) -> bool:
        await space.run(script, *arguments)
        return False

    return step


# One step of each task. True ends the task; most are ended by their own script, atomically.
_STEPS: dict[str, Callable[..., Awaitable[bool]]] = {
    "merge": _merge,
    "forget": _forget,
    "embed": _embed,
    "compact": _compact,
    **{
        name: _scripted(name)
        for name in ("purge", "expire", "erase", "drop_block", "drop_epochs", "retire_session")
    },
}


async def due_spaces(store: Store) -> list[str]:
    """The spaces that have work to do now, longest waiting first. Idle spaces cost nothing."""
    merging.drop_idle_caches(store)
    seconds, microseconds = await store.command(store.keys.shards[0], "TIME")
    now = int(seconds) * 10**6 + int(microseconds)
    shards = await asyncio.gather(
        *(
            store.command(key, "ZRANGEBYSCORE", key, "-inf", now, "WITHSCORES", "LIMIT", 0, _SPACES_A_SHARD)
            for key in store.keys.of_shards("due")
        )
    )
    due = sorted((float(flat[i + 1]), flat[i]) for flat in shards for i in range(0, len(flat), 2))
    return [unquote(name) for _, name in due]


async def work(space: Space, seconds: float) -> bool:
    """Works on a space for about `seconds`. Says whether it got a turn and left work that is due."""
    worker, deadline, finished = new_id(), time.monotonic() + seconds, ""
    while task := await space.run(_NEXT, worker, _LEASE_MS, finished):
        name, *arguments = task.decode().split(" ")
        finished = task if await _STEPS[name](space, *arguments) else ""
        if time.monotonic() >= deadline:
            await space.run(_NEXT, worker, 0, finished)
            return True
    return False


async def drain(store: Store) -> None:
    """Does all the work that is due, in every space."""
    while (names := await due_spaces(store)) or await embedding.finish(store):
        for name in names:
            await work(Space(store, name), 0.25)
        await asyncio.sleep(0.001)  # another worker may hold a space
