"""Submits writes as jobs, awaits their results, and lists and retries the ones that failed."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from copy import copy
from itertools import count
from typing import Any, Generic, Self, TypeVar

from arq.constants import job_key_prefix, result_key_prefix
from arq.utils import timestamp_ms
from redis.exceptions import AuthenticationError, NoPermissionError, OutOfMemoryError, RedisError

from fleetlore.client import tracing
from fleetlore.contract.arguments import checked_name
from fleetlore.contract.operation import Operation, P, R
from fleetlore.contract.settings import Settings
from fleetlore.errors import FleetloreError, InvalidArgument, NotFound, OutOfMemory, Unavailable
from fleetlore.queue import backlog
from fleetlore.queue.sending import Sender
from fleetlore.queue.wire import WITHHELD_NAMES, decode, dial, serialize
from fleetlore.store.address import Address
from fleetlore.store.keys import Keys

T = TypeVar("T")


class Submitted(Generic[R]):
    """A job in the queue. Its result is the acknowledgement of the write."""

    def __init__(self, queue: "Queue", id: str, result: type[R], _names: dict[str, str]) -> None:
        self.id = id
        self._queue = queue
        self._result = result
        self._names = _names  # those that the stored result withholds

    async def result(self, timeout: float = 60) -> R:
        """Waits for the result, through outages too. Raises what the SDK would, without the text."""
        async for _ in _attempts(timeout):
            if outcome := await self._queue._outcome(self.id):
                if not outcome["ok"]:
                    raise FleetloreError.from_dict(outcome["error"])
                return self._result.model_validate(outcome["result"] | self._names)
        raise Unavailable(f"The job gave no result in {timeout:g} s, and may still run. Is a worker running?")


class Queue:
    """A producer of jobs for one space. Nothing is dialled before the first call."""

    def __init__(self, _address: Address, _keys: Keys, _timeout: float) -> None:
        self._address = _address
        self._keys = _keys
        self._timeout = _timeout
        self._redis = dial(_address, _keys.jobs, _timeout)
        self._sender = Sender(_address, _keys.jobs, _timeout)
        self._defaults = {"space": "default"}

    @classmethod
    def connect(
        cls,
        url: str | None = None,
        *,
        space: str | None = None,
        agent_id: int | str | None = None,
        user_id: int | str | None = None,
        key_prefix: str | None = None,
        timeout: float | None = None,
    ) -> Self:
        """A producer on the queue's Redis. What is left out comes from `FLEETLORE_*` variables."""
        settings = Settings.load(
            queue_url=url,
            space=space,
            agent_id=agent_id,
            user_id=user_id,
            key_prefix=key_prefix,
            timeout=timeout,
        )
        found = settings.queue_url or settings.url
        if found is None or found.get_secret_value().startswith(("http://", "https://")):
            raise InvalidArgument(
                "url: give the queue's Redis, not a fleetlore server, here or as FLEETLORE_QUEUE_URL. "
                "`fleetlore serve` prints the address of its private Redis."
            )
        queue = cls(Address.parse(found.get_secret_value()), Keys(settings.key_prefix), settings.timeout)
        return queue.using(space=settings.space, agent_id=settings.agent_id, user_id=settings.user_id)

    def using(
        self, *, space: str | None = None, agent_id: int | str | None = None, user_id: int | str | None = None
    ) -> Self:
        """A producer for another space, agent or user, on the same connections."""
        given = {"space": space, "agent_id": agent_id, "user_id": user_id}
        other = copy(self)
        other._defaults = self._defaults | {k: name for k, v in given.items() if (name := checked_name(k, v))}
        return other

    async def submit(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Submitted[R]:
        """Checks a write's arguments and enqueues it: `await queue.submit(Memory.remember, text=...)`."""
        if not operation.writes:
            raise InvalidArgument(f"{operation.name} is a read, and only writes are jobs. Use Memory.")
        # The checked values are sent, since checking uses up an iterator.
        checked, declared = operation.parse(operation.by_name(args, kwargs)), operation.signature.parameters
        keywords: dict[str, Any] = dict(self._defaults)
        if operation.name == "forget":  # its agent_id says what to erase, not who asks
            keywords.pop("agent_id", None)
        keywords |= {name: value for name, value in checked.items() if value != declared[name].default}
        # Ids rise with time, since the queue orders the jobs of one millisecond by them.
        id, now = f"{time.time_ns():016x}{os.urandom(8).hex()}", timestamp_ms()
        with tracing.span(operation.name, "queue", "PRODUCER"):
            job = serialize({"t": None, "f": operation.name, "a": [], "k": keywords, "et": now})
            await self._enqueue(id, job, now)
        names = {name: str(keywords[name]) for name in WITHHELD_NAMES if name in keywords}
        return Submitted(self, id, operation.result, names)

    async def failed(self, limit: int = 100) -> list[backlog.FailedJob]:
        """The last day's failed jobs, in every space, newest first."""
        if not 1 <= limit <= backlog.MAX_FAILURES:
            raise InvalidArgument(f"limit: give 1 to {backlog.MAX_FAILURES}.")
        return (await self.failures(limit=limit)).jobs

    async def failures(
        self,
        spaces: Collection[str | None] | None = None,
        containing: str = "",
        start: int = 0,
        limit: int = 100,
    ) -> backlog.Failures:
        """Counts and lists some spaces' failed jobs whose id, operation, code or message holds a text."""
        page = slice(start, start + limit)
        return await self._patiently(
            lambda: backlog.read_failures(self._redis, self._keys, spaces, containing, page)
        )

    async def waiting(self) -> backlog.Waiting:
        """Counts this space's jobs that are due, and those that wait to be tried again."""
        return await self._patiently(
            lambda: backlog.read_waiting(self._redis, self._keys, self._defaults["space"])
        )

    async def retry(self, job_id: str) -> None:
        """Puts a failed job whose `can_retry` is true back in the queue."""
        if not await self._patiently(lambda: self._requeue(job_id)):
            raise NotFound(
                "job_id: no such job is waiting for a retry. A refused or expired job keeps no arguments: "
                "submit it again."
            )

    async def close(self) -> None:
        """Closes the connections, for the producers from `using` too."""
        await self._sender.close()
        await self._redis.aclose(close_connection_pool=True)
        await self._address.release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _enqueue(self, id: str, job: bytes, due: int) -> None:
        tries = count()

        async def attempt() -> None:
            # After a lost reply the job may be there, or have been run.
            if not (next(tries) and await self._redis.exists(job_key_prefix + id, result_key_prefix + id)):
                await self._sender.send(id, job, due)

        await self._patiently(attempt)

    async def _outcome(self, job_id: str) -> dict[str, Any] | None:
        """A job's envelope; None while it has none, or Redis does not answer."""
        try:
            # In this order, a job that ends between the two reads is not taken for lost.
            async with self._redis.pipeline(transaction=False) as pipeline:
                pipeline.zscore(self._keys.jobs, job_id)
                pipeline.get(result_key_prefix + job_id)
                queued, raw = await pipeline.execute()
        except (RedisError, OSError):
            return None
        if raw is None and queued is None:
            raise NotFound(
                "The job is not in the queue and has no result: it was lost, or its result has expired."
            )
        return decode(raw)["r"] if raw else None

    async def _requeue(self, job_id: str) -> bool:
        payload, result = job_key_prefix + job_id, result_key_prefix + job_id
        async with self._redis.pipeline() as step:
            await step.watch(payload, result)
            if not await step.zscore(self._keys.jobs, job_id) or await step.exists(payload, result) < 2:
                return False
            step.multi()
            step.delete(result)
            step.zrem(self._keys.failed_jobs, job_id)
            step.zadd(self._keys.jobs, {job_id: timestamp_ms()})
            await step.execute()
        return True

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Tries until the timeout, as the SDK does, to ride out a restart or a failover."""
        async for _ in _attempts(self._timeout):
            try:
                return await attempt()
            except OutOfMemoryError:
                raise OutOfMemory("The queue's Redis is full, and nothing was queued.") from None
            except (RedisError, OSError) as error:
                cause = type(error).__name__  # redis-py's own message may quote the job
                if isinstance(error, AuthenticationError | NoPermissionError):
                    break
        raise Unavailable(f"The queue at {self._address.label} is unavailable: {cause}.")


async def _attempts(seconds: float) -> AsyncIterator[None]:
    """Paces attempts until a deadline. Not `asyncio.timeout`: redis-py can swallow its cancellation."""
    deadline, pause = time.monotonic() + seconds, 0.005
    yield
    while (left := deadline - time.monotonic()) > 0:
        await asyncio.sleep(min(pause, left))
        pause = min(pause * 1.5, 0.5)
        yield
