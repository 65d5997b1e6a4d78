"""arq's Worker, made to outlive its Redis, survive bad jobs, idle cheaply and stop in good order."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from arq import Worker
from arq.constants import in_progress_key_prefix, job_key_prefix, retry_key_prefix
from arq.utils import timestamp_ms
from redis.exceptions import ResponseError

from fleetlore.errors import FleetloreError, InvalidArgument
from fleetlore.queue.wire import deserialize, dial
from fleetlore.store.address import Address
from fleetlore_workers.supervision import Outage, isolated, rest

# arq holds a killed worker's jobs for its longest timeout plus 10 s, and they must resume within 30 s.
JOB_SECONDS = 15.0
_REDIS_SECONDS = 5.0
_BUSY_POLL_SECONDS, _IDLE_POLL_SECONDS = 0.005, 0.25
_RESTART_SECONDS = 1.0
_YEAR_5000_MS = 10**14


def read_job(raw: bytes) -> dict[str, Any]:
    """A job in arq's form. arq trusts these fields, and one of the wrong type would kill it."""
    data = deserialize(raw)
    for field, well_formed, wanted in (
        ("f", isinstance(data.get("f"), str), "the operation's name"),
        ("k", isinstance(data.get("k"), dict), "an object of arguments"),
        ("a", data.get("a", []) == [], "empty, since arguments go by keyword"),
        ("t", data.get("t") is None or type(data["t"]) is int, "null or a whole number"),
        ("et", type(data.get("et")) is int and 0 < data["et"] < _YEAR_5000_MS, "whole Unix milliseconds"),
    ):
        if not well_formed:
            raise InvalidArgument(f"The job is malformed: {field} must be {wanted}.")
    return {"f": data["f"], "k": data["k"], "et": data["et"], "a": [], "t": None}


class Consumer(Worker):
    """Runs one queue's jobs on a pool of its own. It serves once: after a failure, build another."""

    def __init__(self, address: Address, queue_name: str, **options: Any) -> None:
        super().__init__(
            queue_name=queue_name,
            redis_pool=dial(address, queue_name, _REDIS_SECONDS),
            handle_signals=False,
            job_timeout=JOB_SECONDS + 1,
            max_tries=sys.maxsize,  # jobs count their own tries
            queue_read_limit=250,
            health_check_interval=10,  # this write also finds out that the server has become a replica
            log_results=False,
            **options,
        )

    async def serve(self, stop: asyncio.Event, outage: Outage) -> None:
        """Stands in for arq's `main`, which needs INFO, polls at a fixed rate and cancels jobs to stop."""
        pause = _BUSY_POLL_SECONDS
        try:
            while not stop.is_set():
                await self.heart_beat()
                await self._start_due_jobs()
                outage.end()
                if self.tasks:
                    await self._await_a_job()
                    pause = _BUSY_POLL_SECONDS
                else:
                    await rest(stop, pause)
                    pause = min(pause * 2, _IDLE_POLL_SECONDS)
            await asyncio.gather(*self.tasks.values(), return_exceptions=True)
        finally:
            # Jobs that are cut short here stay in the queue, and are safe to run again.
            for task in self.tasks.values():
                task.cancel()
            await asyncio.gather(*self.tasks.values(), return_exceptions=True)
            await self.pool.aclose(close_connection_pool=True)

    async def run_job(self, job_id: str, score: int) -> None:
        try:
            await super().run_job(job_id, score)
        except ResponseError as error:
            if "WRONGTYPE" not in str(error):
                raise
            await self.discard(job_id.encode(), InvalidArgument("The job's key is not a Redis string."))

    async def discard(self, job_id: bytes, error: FleetloreError) -> None:
        """Takes out a job that cannot be run."""
        await self.pool.delete(*keys_of(job_id))
        await self.pool.zrem(self.queue_name, job_id)

    async def _start_due_jobs(self) -> None:
        if len(self.tasks) >= self.max_jobs:
            return
        due = await self.pool.zrangebyscore(
            self.queue_name, "-inf", timestamp_ms(), 0, self.queue_read_limit, withscores=True
        )
        if not due:
            return
        # One look at all the claims spares arq three round trips for each job that is taken.
        claims = await self.pool.mget([in_progress_key_prefix.encode() + id for id, _ in due])
        free = []
        for (id, score), claim in zip(due, claims, strict=True):
            if score < 1:  # arq would leave it at the head of the queue for ever
                await self.pool.zadd(self.queue_name, {id: 1}, xx=True)
            if not _is_utf8(id):
                await self.discard(id, InvalidArgument("The job's id is not UTF-8."))
            elif not claim and id.decode() not in self.tasks:
                free.append(id)
        await self.start_jobs(free)

    async def _await_a_job(self) -> None:
        await asyncio.wait(self.tasks.values(), timeout=_IDLE_POLL_SECONDS, return_when="FIRST_COMPLETED")
        for id in [id for id, task in self.tasks.items() if task.done()]:
            self.tasks.pop(id).result()


async def consume(what: str, build: Callable[[], Consumer], stop: asyncio.Event) -> None:
    """Keeps a consumer running until `stop` is set, whatever happens to its Redis."""
    outage = Outage(what)
    while not stop.is_set():
        if error := await isolated(build().serve(stop, outage)):
            outage.note(error)
            await rest(stop, _RESTART_SECONDS)


def keys_of(job_id: bytes) -> list[bytes]:
    """A job's payload, count of tries and claim."""
    return [prefix.encode() + job_id for prefix in (job_key_prefix, retry_key_prefix, in_progress_key_prefix)]


def _is_utf8(raw: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        raw.decode()
        return True
    return False
