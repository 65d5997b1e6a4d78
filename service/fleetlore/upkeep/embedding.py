"""Gives records their vectors.

A model can be slow or missing, so this runs as a job beside the other deferred work and never holds it up.
The space's `embed` task stays recorded, a little in the future, until the job has finished.
"""

import asyncio
import logging
import math
from dataclasses import dataclass, field
from typing import NamedTuple

from fleetlore.errors import FleetloreError
from fleetlore.search.semantic.embedding import embedder
from fleetlore.search.semantic.embedding.source import ModelUnavailable, RequestFailed, Throttled, Vectors
from fleetlore.store.connection import Store
from fleetlore.store.records import Stored, new_id
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space

_BATCH = 64
_TRIES_ALONE = 3
_VECTORS_A_SCRIPT = 8  # adding to a vector set takes Redis up to a millisecond
_BATCHES_AT_ONCE = 2
_TIMEOUT = 20.0
_CLAIM_MS = 45_000
_log = logging.getLogger("fleetlore")


class Reached(NamedTuple):
    """How far a batch goes in an item of the queue."""

    item: str
    reached: int


class Vector(NamedTuple):
    number: int
    id: str
    quantized: bytes
    floats: bytes


@script
def _next_to_embed(
    job: str, claim_ms: int, most: int, finished: Reached | None
) -> tuple[bool, tuple[bytes, Reached, list[Stored]] | None]:
    """Claims the space's embedding for a job. Gives whether to go on, the model's probe and a batch."""


@script
def _adopt_model(job: str, probe: bytes) -> bool:
    """Makes a job's model the space's, and has all embedded again, unless it changed too lately."""


@script
def _put_vectors(job: str, scope_id: Scope, vectors: list[Vector]) -> None:
    """Stores those of the records that are still listed, unless the job's claim is void."""


@script
def _postpone_embedding(job: str | None, milliseconds: int) -> bool:
    """A job that names itself also gives up its claim. False says that the claim was void."""


@dataclass
class _Pace:
    """How many records a space sends at once. Halving after a failure finds a size, or a text, at fault."""

    most: int = _BATCH
    _to_pass: int = 0  # records, before the size grows again
    _failures_alone: int = 0

    def shrink(self, sent: int) -> None:
        self.most, self._to_pass = max(1, sent // 2), _BATCH

    def passed(self, sent: int) -> None:
        self._to_pass, self._failures_alone = self._to_pass - sent, 0
        if self._to_pass <= 0:
            self.most = min(2 * self.most, _BATCH)

    def failed_alone(self) -> bool:
        """Says whether to leave the record out."""
        self._failures_alone += 1
        return self._failures_alone >= _TRIES_ALONE


@dataclass
class _Jobs:
    paces: dict[str, _Pace] = field(default_factory=dict)  # of the spaces that wait for the model
    running: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_BATCHES_AT_ONCE))


async def start(space: Space) -> None:
    """Makes sure that this process has a job for the space."""
    await space.run(_postpone_embedding(None, _CLAIM_MS))
    jobs = space.store.state(_Jobs)
    if space.name not in jobs.running:
        jobs.running[space.name] = asyncio.create_task(_run(space, jobs))


async def finish(store: Store) -> bool:
    """Waits for this process's jobs. Says whether there were any."""
    running = list(store.state(_Jobs).running.values())
    await asyncio.gather(*running)
    return bool(running)


async def _run(space: Space, jobs: _Jobs) -> None:
    job = _Job(space, jobs.paces.pop(space.name, _Pace()))
    try:
        more = True
        while more:
            async with jobs.turns:
                more = await job.step()
    except FleetloreError as error:
        _log.warning("Embedding will be tried again: %s", error.message)
    finally:
        del jobs.running[space.name]
        if job.gave_way:
            jobs.paces[space.name] = job.pace


class _Job:
    def __init__(self, space: Space, pace: _Pace) -> None:
        self.pace, self.gave_way = pace, False
        self._space = space
        self._id = new_id()
        self._finished: Reached | None = None

    async def step(self) -> bool:
        """Embeds one batch. Says whether to go on."""
        step = _next_to_embed(self._id, _CLAIM_MS, self.pace.most, self._finished)
        go_on, batch = await self._space.run(step)
        self._finished = None
        if batch is None:
            return go_on
        probe, reached, records = batch
        model = embedder.embedder_of(self._space.store)
        try:
            vectors, signature = await model.embed_records([record.text for record in records], _TIMEOUT)
        except RequestFailed as error:
            return self._narrow(records, reached, error) if records else await self._give_way()
        except ModelUnavailable as error:
            if isinstance(error, Throttled):
                self.pace.shrink(len(records))
            return await self._give_way(error.retry_after)
        own_probe = embedder.quantize(signature.probe)
        if not signature.matches(probe) and not await self._space.run(_adopt_model(self._id, own_probe)):
            return await self._give_way()
        await self._put(records, vectors)
        self._pass(records, reached)
        return True

    def _narrow(self, records: list[Stored], reached: Reached, error: RequestFailed) -> bool:
        """Goes on with fewer. The model must pass its probes first, so an outage uses up no tries."""
        self.pace.shrink(len(records))
        if len(records) == 1 and self.pace.failed_alone():
            _log.warning("Record %s is found by its words alone: %s.", records[0].id, error)
            self._pass(records, reached)
        return True

    def _pass(self, records: list[Stored], reached: Reached) -> None:
        self.pace.passed(len(records))
        self._finished = reached

    async def _put(self, records: list[Stored], vectors: Vectors) -> None:
        rows = []
        for record, vector in zip(records, vectors, strict=True):
            if vector.any():
                floats = vector.astype("<f4").tobytes()
                rows.append(Vector(record.number, record.id, embedder.quantize(vector), floats))
            else:
                _log.warning("Record %s is found by its words alone: the model declined it.", record.id)
        for i in range(0, len(rows), _VECTORS_A_SCRIPT):
            await self._space.run(_put_vectors(self._id, records[0].scope, rows[i : i + _VECTORS_A_SCRIPT]))

    async def _give_way(self, seconds: float | None = None) -> bool:
        """Leaves the work for later. Says to go on only if the policy has changed meanwhile."""
        self.gave_way = True
        milliseconds = math.ceil((seconds or embedder.RETRY_SECONDS) * 1000)
        return not await self._space.run(_postpone_embedding(self._id, milliseconds))
