"""Runs a claimed job on arq's Worker: its tries, its result, and what is kept of it if it fails."""

import asyncio
import random
import sys
from typing import Any, NamedTuple

from arq import Retry, Worker, func
from arq.constants import (
    abort_jobs_ss,
    in_progress_key_prefix,
    job_key_prefix,
    result_key_prefix,
    retry_key_prefix,
)
from arq.utils import timestamp_ms

from fleetlore.contract.arguments import MAX_NAME
from fleetlore.errors import FleetloreError, NotFound, Unavailable
from fleetlore.queue.producer import MAX_FAILURES
from fleetlore.queue.wire import ABORTED, decode, dial, encode
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore_workers import envelopes
from fleetlore_workers.jobs import JOB_SECONDS, Job
from fleetlore_workers.supervision import log

_REDIS_SECONDS = 5.0
_TRIES = 10
_FIRST_BACKOFF_SECONDS, _LAST_BACKOFF_SECONDS = 1.0, 60.0
_HOUR_MS = 3_600_000
_FAILURE_MS = 24 * _HOUR_MS
# Well inside the default idempotency window, since a try that timed out may have written.
_RETRY_WINDOW_MS = 12 * _HOUR_MS
# No fault of the job's: it may succeed once an operator has acted.
_WORTH_KEEPING = ("unavailable", "out_of_memory", "unsupported_format", "internal")


class JobKeys(NamedTuple):
    payload: bytes
    tries: bytes
    claim: bytes
    result: bytes


_PREFIXES = [
    p.encode() for p in (job_key_prefix, retry_key_prefix, in_progress_key_prefix, result_key_prefix)
]


def keys_of(job_id: bytes) -> JobKeys:
    return JobKeys._make(prefix + job_id for prefix in _PREFIXES)


class Writer(Worker):
    """Only the two ways in which a job ends are overridden: arq would neither list a failure nor keep it."""

    def __init__(self, queue: Address, store: Store, keep_results: float) -> None:
        self._store = store
        self._shares_redis = queue.label == store.address.label
        self._result_ms = int(keep_results * 1000)
        super().__init__(
            functions=[func(self._write, name="write")],
            queue_name=store.keys.jobs,
            redis_pool=dial(queue, store.keys.jobs, _REDIS_SECONDS),
            job_serializer=_pack_result,
            job_deserializer=_unpack_job,
            job_timeout=JOB_SECONDS + 1,
            max_tries=sys.maxsize,  # `_write` counts them
            allow_abort_jobs=True,
            health_check_interval=10,
            handle_signals=False,
            log_results=False,
        )

    async def _write(self, ctx: dict[Any, Any], job: Job) -> envelopes.Envelope:
        tries = ctx["job_try"]
        if tries > _TRIES:  # perhaps it is this job that kills them
            job.fault = Unavailable("The workers that took this job stopped before it was done.")
        outcome = await job.run(self._store, ctx["job_id"])
        if not outcome["ok"] and outcome["error"]["retryable"] and tries < _TRIES:
            backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** (tries - 1), _LAST_BACKOFF_SECONDS)
            raise Retry(backoff * random.uniform(0.75, 1))
        return outcome

    async def finish_job(self, job_id: str, finish: bool, result_data: bytes | None, *rest: Any) -> None:
        if finish and result_data:
            await self._settle(job_id.encode(), result_data)
        else:
            await self.pool.pexpire(keys_of(job_id.encode()).payload, _RETRY_WINDOW_MS, lt=True)
            await super().finish_job(job_id, finish, result_data, *rest)

    async def finish_failed_job(self, job_id: str, result_data: bytes | None) -> None:
        """Every payload can be unpacked, so arq comes here only for one that was aborted or is gone."""
        if result_data and decode(result_data).get(ABORTED):
            await self._settle(job_id.encode(), result_data)
        else:
            await self.discard(job_id.encode(), NotFound("The job expired before it could be done."))

    async def discard(self, job_id: bytes, error: FleetloreError) -> None:
        """Takes out a job that cannot be run."""
        now, id = timestamp_ms(), job_id.decode(errors="backslashreplace")
        result = {"id": id, "q": self.queue_name, "t": 0, "et": now, "st": now, "ft": now, "a": [Job()]}
        # A job that expired while it waited for a retry keeps the result that says why it failed.
        has_failed = await self.pool.zscore(self._store.keys.failed_jobs, job_id)
        earlier = has_failed and await self.pool.get(keys_of(job_id).result)
        data = earlier or _pack_result(result | {"r": envelopes.failure(error.to_dict())})
        await self._settle(job_id, data, may_keep=False)

    async def _settle(self, job_id: bytes, data: bytes, *, may_keep: bool = True) -> None:
        """Ends a job in one step: its result appears as its payload goes."""
        result, keys, own, now = decode(data), self._store.keys, keys_of(job_id), timestamp_ms()
        code = None if result["r"]["ok"] or ABORTED in result else result["r"]["error"]["code"]
        async with self.pool.pipeline() as step:
            step.set(own.result, data, px=_FAILURE_MS if code else self._result_ms)
            step.delete(own.tries, own.claim)
            step.zrem(abort_jobs_ss, job_id)  # an abort that came too late
            if may_keep and code in _WORTH_KEEPING:
                # It comes due again once its payload has expired, which lets a worker note the erasure.
                step.pexpire(own.payload, _RETRY_WINDOW_MS, lt=True)
                step.zadd(keys.jobs, {job_id: now + _RETRY_WINDOW_MS + 60_000})
            else:
                step.delete(own.payload)
                step.zrem(keys.jobs, job_id)
                if self._shares_redis:
                    # Even a job that succeeds may hold text that was not stored, or is erased already.
                    step.incr(keys.of_shards("erasures")[0])
            if code:
                step.zadd(keys.failed_jobs, {job_id: result["ft"]})
                step.pexpire(keys.failed_jobs, _FAILURE_MS)
                step.zremrangebyscore(keys.failed_jobs, "-inf", now - _FAILURE_MS)
                step.zremrangebyrank(keys.failed_jobs, 0, -MAX_FAILURES - 1)
            else:
                step.zrem(keys.failed_jobs, job_id)
            await step.execute()
        if code:
            log.warning("A job failed with %s (%s).", code, result["f"] or "unreadable")


def _unpack_job(raw: bytes) -> dict[str, Any]:
    """Hands arq a job that it can neither choke on nor quote."""
    job = Job.read(raw)
    return {"f": "write", "a": [job], "k": {}, "t": None, "et": job.enqueued_ms}


def _pack_result(result: dict[str, Any]) -> bytes:
    """arq's result, without the arguments that it copies there. An error is a value, as JSON needs."""
    job, outcome = result["a"][0] if result["a"] else Job(), result["r"]
    kept = {"f": job.operation, "a": [], "k": {"space": job.space}, "s": True, "id": result["id"][:MAX_NAME]}
    if isinstance(outcome, asyncio.CancelledError):
        kept[ABORTED] = True
        outcome = envelopes.failure(NotFound("The job was aborted.").to_dict())
    elif isinstance(outcome, BaseException):
        outcome = envelopes.failure(Unavailable("The job was cut short.").to_dict())
    return encode(result | kept | {"r": outcome})
