"""One worker: a heartbeat, a direct sweep, and, where there is a queue, two consumers of it."""

import asyncio
import logging
from contextlib import suppress

from fleetlore.errors import FleetloreError
from fleetlore.memory import health
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.records import new_id
from fleetlore_workers.consumer import consume
from fleetlore_workers.supervision import Outage, rest
from fleetlore_workers.sweep import Sweeper
from fleetlore_workers.wakeups import WakeupConsumer
from fleetlore_workers.writes import WriteConsumer


async def run(store: Store, queue: Address | None, stop: asyncio.Event) -> None:
    """Works until `stop` is set, then finishes what it has begun. Without a queue, it runs no write jobs."""
    # At INFO, arq writes two lines for each job, and the sweep is a job every second.
    logging.getLogger("arq").setLevel(logging.WARNING)
    stopping = asyncio.Event()
    sweeper = Sweeper(store, stopping)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_beat(store, stopping))
        tasks.create_task(sweeper.run())
        if queue:
            tasks.create_task(consume("Wake-ups", lambda: WakeupConsumer(queue, sweeper), stopping))
            tasks.create_task(consume("Write jobs", lambda: WriteConsumer(queue, store), stopping))
        try:
            await stop.wait()
        finally:
            stopping.set()  # on cancellation too, which redis-py can swallow
    if queue and queue is not store.address:
        await queue.release()


async def _beat(store: Store, stop: asyncio.Event) -> None:
    worker, outage = new_id(), Outage("Heartbeats")
    while not stop.is_set():
        try:
            await health.heartbeat(store, worker)
            outage.end()
        except FleetloreError as error:
            outage.note(error)
        await rest(stop, health.SILENT_SECONDS / 5)
    with suppress(FleetloreError, TimeoutError):
        async with asyncio.timeout(1):
            await health.heartbeat(store, worker, alive=False)
