"""The cron sweep and its wake-up jobs, on a queue of their own so that write jobs cannot starve them."""

from contextlib import suppress
from typing import Any

from arq import Retry, cron, func
from redis.exceptions import RedisError

from fleetlore.queue.wire import serialize
from fleetlore.store.address import Address
from fleetlore.store.keys import escape
from fleetlore_workers.consumer import Consumer, read_job
from fleetlore_workers.sweep import SPACES_AT_ONCE, Sweeper

# A job costs milliseconds, so a longer backlog of spaces is left to the next sweep or the direct one.
_WAKEUPS_A_SWEEP = 200


class WakeupConsumer(Consumer):
    def __init__(self, address: Address, sweeper: Sweeper) -> None:
        self._sweeper = sweeper
        name = sweeper.store.keys.wakeups
        super().__init__(
            address,
            name,
            functions=[func(self._wake, name="wake")],
            # Job ids are shared by all queues, so this one's begin with its name.
            cron_jobs=[cron(self._sweep, name=f"{name}:sweep", second=set(range(60)), max_tries=None)],
            max_jobs=SPACES_AT_ONCE,
            keep_result=0,  # a kept result would block the space's next wake-up
            job_serializer=lambda result: serialize(result | {"r": None}),
            job_deserializer=read_job,
        )

    async def heart_beat(self) -> None:
        await super().heart_beat()
        self._sweeper.note_queue_works()

    async def _sweep(self, ctx: dict[Any, Any], *args: Any, **kwargs: Any) -> None:
        # The next poll reports what is wrong with the queue, and the direct sweep takes over.
        with suppress(RedisError, OSError):
            for space in (await self._sweeper.due())[:_WAKEUPS_A_SWEEP]:
                id = f"{self.queue_name}:wake:{escape(space)}"  # one wake-up a space at a time
                await self.pool.enqueue_job("wake", _job_id=id, space=space)

    async def _wake(self, ctx: dict[Any, Any], space: str) -> None:
        if await self._sweeper.work(space):
            raise Retry(defer=0.001)  # to the back of the queue, so that spaces take turns
