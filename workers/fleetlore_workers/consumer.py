"""Takes jobs off arq's queue and answers them, in batches. arq's own loop takes nine round trips for each."""

import asyncio
from contextlib import suppress
from typing import TypeVar

from arq.utils import timestamp_ms

from fleetlore.errors import FleetloreError
from fleetlore.queue import claims
from fleetlore.queue.backlog import MAX_FAILURES
from fleetlore.queue.claims import Claimed, Ending
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.records import new_id
from fleetlore.store.scripts import Step
from fleetlore_workers.attempts import attempt
from fleetlore_workers.supervision import Outage, describe, isolated, log, rest

T = TypeVar("T")

_JOBS_AT_ONCE = 128
_MOST_BYTES = 512 * 1024  # of running jobs' payloads, past which no more are claimed
_CLAIM_MS = 26_000  # well over a job's longest time, and a killed worker's jobs resume within 30 s
_BUSY_POLL_SECONDS, _WORKING_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.005, 0.025, 0.25
_REDIS_SECONDS, _RESTART_SECONDS = 5.0, 1.0


class Consumer:
    def __init__(self, queue: Address, store: Store, keep_results: float) -> None:
        self._store = store
        self._queue = Store(queue, key_prefix=store.keys.prefix, timeout=_REDIS_SECONDS)
        erasures = store.keys.of_shards("erasures")[0] if queue.label == store.address.label else None
        self._names = claims.Names(store.keys.failed_jobs, erasures)
        self._result_ms = int(keep_results * 1000)
        self._token = new_id()  # of the next claim
        self._running: dict[asyncio.Task[Ending], tuple[Claimed, str]] = {}
        self._outage = Outage("Write jobs")

    async def run(self, stop: asyncio.Event) -> None:
        """Runs jobs until `stop` is set, whatever happens to the queue's Redis, and then finishes them."""
        try:
            pause = _BUSY_POLL_SECONDS
            while not stop.is_set():
                if isinstance(found := await isolated(self._turn()), BaseException):
                    self._outage.note(found)
                    await rest(stop, _RESTART_SECONDS)
                    continue
                self._outage.end()
                pause = _BUSY_POLL_SECONDS if found else min(pause * 2, _IDLE_POLL_SECONDS)
                if self._running:
                    older_half = [*self._running][: _JOBS_AT_ONCE // 2]  # the rest go on during the next turn
                    await asyncio.wait(older_half, timeout=_WORKING_POLL_SECONDS)
                else:
                    await rest(stop, pause)
            while self._running:
                await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
                if await isolated(self._finish()):
                    break
        finally:
            await self._leave()

    async def _turn(self) -> bool:
        """Answers the jobs that have ended, starts others in their place, and says whether there were any."""
        busy = [job for task, (job, _) in self._running.items() if not task.done()]
        room = _JOBS_AT_ONCE - len(busy)
        if sum(len(job.payload) for job in busy) >= _MOST_BYTES:
            room = 0
        # Sent together, the two take one round trip.
        outcomes = await asyncio.gather(self._finish(), self._claim(room), return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return bool(outcomes[1])

    async def _claim(self, room: int) -> int:
        if room <= 0:
            return 0
        jobs = await self._send(claims.claim(self._names, self._token, timestamp_ms(), _CLAIM_MS, room))
        token, self._token = self._token, new_id()
        for job in jobs:
            self._running[asyncio.create_task(attempt(self._store, job, token))] = job, token
        return len(jobs)

    async def _finish(self) -> None:
        """The jobs stay in `_running` until Redis has their results, so an outage loses none."""
        if ended := [task for task in self._running if task.done()]:
            endings = [self._ending(task) for task in ended]
            await self._send(
                claims.finish(self._names, timestamp_ms(), self._result_ms, MAX_FAILURES, endings)
            )
            for task in ended:
                del self._running[task]

    def _ending(self, task: asyncio.Task[Ending]) -> Ending:
        job, token = self._running[task]
        if task.cancelled():  # it is safe to run again
            return Ending(job.id, token, "postponed", due=timestamp_ms())
        if error := task.exception():
            log.error("A job met a bug: %s", describe(error))
            return Ending(job.id, token, "postponed", due=timestamp_ms() + _CLAIM_MS)
        return task.result()

    async def _leave(self) -> None:
        """Frees the jobs that are cut short, so that no worker need wait for their claims to lapse."""
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        with suppress(FleetloreError, TimeoutError):
            async with asyncio.timeout(1):
                await self._finish()
        await self._queue.close()

    async def _send(self, step: Step[T]) -> T:
        return step.script.decode(await self._queue.run(self._store.keys.jobs, step))
