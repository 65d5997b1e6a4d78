"""Lists and counts failed and waiting jobs. All spaces share one queue, so it reads each job's space."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

import orjson
from arq import ArqRedis
from arq.constants import job_key_prefix, result_key_prefix, retry_key_prefix
from arq.utils import timestamp_ms
from pydantic import BaseModel

from fleetlore.contract.arguments import MAX_REQUEST_BYTES, checked_name
from fleetlore.errors import FleetloreError
from fleetlore.queue.wire import decode
from fleetlore.store.keys import Keys

MAX_FAILURES = 10_000
_A_READ = 1000
_BYTES_READ = 2 * MAX_REQUEST_BYTES


class FailedJob(BaseModel):
    """A job that was refused or given up on. `operation` and `space` are None if it could not be read."""

    job_id: str
    operation: str | None
    space: str | None
    code: str
    message: str
    tries: int
    failed_at: datetime
    can_retry: bool


class Failures(BaseModel):
    """A page of failed jobs, newest first. If the list `is_full`, older failures have dropped out of it."""

    jobs: list[FailedJob]
    matching: int
    by_code: dict[str, int]  # of all in those spaces, matching or not
    is_full: bool


class Waiting(BaseModel):
    """A space's jobs. If `is_partial`, only the head of a long queue was read, and there may be more."""

    due: int
    age_seconds: float  # of the first that is due
    retrying: int
    is_partial: bool


async def read_failures(
    redis: ArqRedis, keys: Keys, spaces: Collection[str | None] | None, containing: str, page: slice
) -> Failures:
    ids = await redis.zrevrange(keys.failed_jobs, 0, -1)
    results = [orjson.loads(raw) for raw in await _get(redis, result_key_prefix, ids) if raw]
    failed = [r for r in results if not r["r"]["ok"] and (spaces is None or r["k"].get("space") in spaces)]
    matching = [result for result in failed if containing.casefold() in _words_of(result).casefold()]
    sizes = await _sizes(redis, [result["id"].encode() for result in matching[page]])
    return Failures(
        jobs=[_describe(result, bool(size)) for result, size in zip(matching[page], sizes, strict=True)],
        matching=len(matching),
        by_code=Counter(result["r"]["error"]["code"] for result in failed),
        is_full=len(ids) >= MAX_FAILURES,
    )


async def read_waiting(redis: ArqRedis, keys: Keys, space: str) -> Waiting:
    now = timestamp_ms()
    due = await redis.zrangebyscore(keys.jobs, "-inf", now, 0, _A_READ)
    later = await redis.zrangebyscore(keys.jobs, f"({now}", "+inf", 0, _A_READ)
    # Of the later ones, only those that a worker will try again have a count of tries.
    tries = await _get(redis, retry_key_prefix, later)
    retrying = [id for id, count in zip(later, tries, strict=True) if count]
    ids = [*retrying, *due]
    read = ids[: sum(total <= _BYTES_READ for total in accumulate(await _sizes(redis, ids)))]
    payloads = await _get(redis, job_key_prefix, read)
    own = {id for id, raw in zip(read, payloads, strict=True) if raw and _space_of(raw) == space}
    first = next((id for id in due if id in own), None)
    since = first and await redis.zscore(keys.jobs, first)
    return Waiting(
        due=len(own.intersection(due)),
        # A lower score is not a time: it only puts a job at the head of the queue.
        age_seconds=(now - since) / 1000 if since and 10**12 < since < now else 0,
        retrying=len(own.intersection(retrying)),
        is_partial=_A_READ in (len(due), len(retrying)) or len(read) < len(ids),
    )


async def _get(redis: ArqRedis, prefix: str, ids: list[bytes]) -> list[bytes | None]:
    names = [prefix.encode() + id for id in ids]
    return [raw for i in range(0, len(names), _A_READ) for raw in await redis.mget(names[i : i + _A_READ])]


async def _sizes(redis: ArqRedis, ids: list[bytes]) -> list[int]:
    """Of jobs' payloads. One that is gone, or is no string, has none."""
    async with redis.pipeline(transaction=False) as pipeline:
        for id in ids:
            pipeline.strlen(job_key_prefix.encode() + id)
        return [size if isinstance(size, int) else 0 for size in await pipeline.execute(raise_on_error=False)]


def _space_of(payload: bytes) -> str | None:
    with suppress(FleetloreError):
        if isinstance(keywords := decode(payload).get("k"), dict):
            return checked_name("space", keywords.get("space")) or "default"
    return None


def _words_of(result: dict[str, Any]) -> str:
    return " ".join(
        [result["id"], result["f"], result["r"]["error"]["code"], result["r"]["error"]["message"]]
    )


def _describe(result: dict[str, Any], can_retry: bool) -> FailedJob:
    return FailedJob(
        job_id=result["id"],
        operation=result["f"] or None,
        space=result["k"].get("space"),
        code=result["r"]["error"]["code"],
        message=result["r"]["error"]["message"],
        tries=result["t"],
        failed_at=datetime.fromtimestamp(result["ft"] / 1000, UTC),
        can_retry=can_retry,
    )
