"""One worker: a heartbeat, a sweep for deferred work and, where there is a queue, its consumer."""

import asyncio
from contextlib import suppress

from fleetlore.errors import FleetloreError
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.records import new_id
from fleetlore.upkeep import health
from fleetlore_workers.consumer import Consumer
from fleetlore_workers.supervision import Outage, rest
from fleetlore_workers.sweep import Sweeper


async def run(store: Store, queue: Address | None, stop: asyncio.Event, keep_results: float = 3600) -> None:
    """Works until `stop` is set, then finishes what it has begun. Without a queue, it runs no write jobs."""
    stopping = asyncio.Event()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_beat(store, stopping))
        tasks.create_task(Sweeper(store, stopping).run())
        if queue:
            tasks.create_task(Consumer(queue, store, keep_results).run(stopping))
        try:
            await stop.wait()
        finally:
            stopping.set()  # on cancellation too, which redis-py can swallow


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
