"""Gives records their vectors.

A model can be slow or missing, so this runs as a job beside the other deferred work and never holds it up.
The space's `embed` task stays recorded, a little in the future, until the job has finished.
"""

import asyncio
import logging
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from fleetlore.embedding import embedder
from fleetlore.embedding.source import ModelUnavailable, Vectors
from fleetlore.errors import FleetloreError
from fleetlore.store.connection import Store
from fleetlore.store.records import Stored, new_id
from fleetlore.store.scripts import Script
from fleetlore.store.space import Space, parse_all

_NEXT, _LATER = Script("vectors/next"), Script("vectors/later")
_ADOPT, _PUT = Script("vectors/adopt"), Script("vectors/put")
_BATCH = 64
_VECTORS_A_SCRIPT = 8  # adding to a vector set takes Redis up to a millisecond
_BATCHES_AT_ONCE = 2
_TIMEOUT = 20.0
_CLAIM_MS = 45_000
_log = logging.getLogger("fleetlore")


@dataclass
class _Jobs:
    running: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_BATCHES_AT_ONCE))


_jobs: WeakKeyDictionary[Store, _Jobs] = WeakKeyDictionary()


async def start(space: Space) -> None:
    """Makes sure that this process has a job for the space."""
    await space.run(_LATER, "", _CLAIM_MS)
    jobs = _jobs.setdefault(space.store, _Jobs())
    if space.name not in jobs.running:
        jobs.running[space.name] = asyncio.create_task(_run(space, jobs))


async def finish(store: Store) -> bool:
    """Waits for this process's jobs. Says whether there were any."""
    running = list(_jobs.get(store, _Jobs()).running.values())
    await asyncio.gather(*running)
    return bool(running)


async def _run(space: Space, jobs: _Jobs) -> None:
    job = _Job(space)
    try:
        more = True
        while more:
            async with jobs.turns:
                more = await job.step()
    except FleetloreError as error:
        _log.warning("Embedding will be tried again: %s", error.message)
    finally:
        del jobs.running[space.name]


class _Job:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._id = new_id()
        self._finished: tuple[bytes, int] = (b"", 0)

    async def step(self) -> bool:
        """Embeds one batch. Says whether to go on."""
        reply = await self._space.run(_NEXT, self._id, _CLAIM_MS, _BATCH, *self._finished)
        self._finished = (b"", 0)
        if isinstance(reply, int):
            return bool(reply)
        probe, item, reached, flat = reply
        records = parse_all(item.decode().partition(" ")[0], flat)
        model = embedder.embedder_of(self._space.store)
        try:
            vectors, signature = await model.embed_records([record.text for record in records], _TIMEOUT)
        except ModelUnavailable:
            return await self._give_way()
        own_probe = embedder.quantize(signature.probe)
        if not signature.matches(probe) and not await self._space.run(_ADOPT, self._id, own_probe):
            return await self._give_way()
        await self._put(records, vectors)
        self._finished = (item, reached)
        return True

    async def _put(self, records: list[Stored], vectors: Vectors) -> None:
        rows = [
            (record.number, record.id, embedder.quantize(vector), vector.astype("<f4").tobytes())
            for record, vector in zip(records, vectors, strict=True)
            if vector.any()
        ]
        for i in range(0, len(rows), _VECTORS_A_SCRIPT):
            parts = [part for row in rows[i : i + _VECTORS_A_SCRIPT] for part in row]
            await self._space.run(_PUT, self._id, records[0].scope, *parts)

    async def _give_way(self) -> bool:
        """Leaves the work for later. Says to go on only if the policy has changed meanwhile."""
        return not await self._space.run(_LATER, self._id, int(embedder.RETRY_SECONDS * 1000))
