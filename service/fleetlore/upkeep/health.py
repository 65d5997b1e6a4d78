"""Whether workers are alive and keeping up, over all spaces."""

import asyncio
import logging
from collections import Counter

from pydantic import BaseModel, computed_field

from fleetlore.contract.spaces import Backlog
from fleetlore.errors import FleetloreError
from fleetlore.memory.spaces.scripts import status
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.records import MILLION
from fleetlore.store.scripts import bare_script
from fleetlore.store.space import Space
from fleetlore.store.values import pairs
from fleetlore.upkeep.tasks import due_spaces

SILENT_SECONDS = 15
STUCK_SECONDS = 60
_SPACES_READ = 200
_QUEUE_SECONDS = 1.0
_YEAR_2001_MS = 10**12  # a lower score is not a time: it only puts a job at the head of the queue
_log = logging.getLogger("fleetlore")


class Health(BaseModel):
    """Live workers, and the backlog of the 200 spaces that have waited longest."""

    workers: int
    spaces_due: int
    merges: int
    merge_age_seconds: float
    erasures: int
    erasure_age_seconds: float
    jobs: int | None  # due or running; None while the queue does not answer
    job_age_seconds: float | None
    scrub_failing: bool  # the private Redis cannot rid its files of erased text
    erased: dict[str, int]  # by reason, since the store began

    def longest_wait(self) -> float:
        return max(self.merge_age_seconds, self.erasure_age_seconds, self.job_age_seconds or 0)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def stuck(self) -> bool:
        return self.scrub_failing or self.longest_wait() > STUCK_SECONDS


@bare_script
def _heartbeat(worker: str, seconds: int) -> None:
    """Notes until when a worker counts as alive."""


async def heartbeat(store: Store, worker: str, *, alive: bool = True) -> None:
    """Says that a worker lives, or that it has stopped. It is taken for dead after `SILENT_SECONDS`."""
    await store.run(store.keys.workers, _heartbeat(worker, SILENT_SECONDS * alive))


async def _backlog(space: Space) -> Backlog:
    return (await space.run(status())).backlog


async def _read_jobs(queue: Store) -> tuple[int, float]:
    key = queue.keys.jobs
    seconds, microseconds = await queue.command(key, "TIME")
    now = int(seconds) * 1000 + int(microseconds) // 1000
    first = await queue.command(key, "ZRANGEBYSCORE", key, _YEAR_2001_MS, now, "WITHSCORES", "LIMIT", 0, 1)
    age = max((now - float(due) for _, due in pairs(first)), default=0) / 1000
    return await queue.command(key, "ZCOUNT", key, "-inf", now), age


async def _waiting_jobs(store: Store, address: Address | None) -> tuple[int | None, float | None]:
    """How many jobs are due, and for how long the first has been. The store works without its queue."""
    queue = store
    if address and address is not store.address:
        queue = Store(address, key_prefix=store.keys.prefix, timeout=_QUEUE_SECONDS)
    try:
        return await _read_jobs(queue)
    except FleetloreError as error:
        _log.warning("The queue cannot be read: %s", error.message)
        return None, None
    finally:
        if queue is not store:
            await queue.close()


async def read_health(store: Store, queue: Address | None = None) -> Health:
    """Give `queue` if it may be on another Redis than the store."""
    key, names = store.keys.workers, await due_spaces(store)
    workers = await store.command(key, "ZCOUNT", key, f"({await store.now(key) // MILLION}", "+inf")
    backlogs = await asyncio.gather(*(_backlog(Space(store, name)) for name in names[:_SPACES_READ]))
    merge_age = max((backlog.merge_age_seconds for backlog in backlogs), default=0)
    erasure_age = max((backlog.erasure_age_seconds for backlog in backlogs), default=0)
    erased = Counter[str]()
    for flat in await asyncio.gather(
        *(store.command(k, "HGETALL", k) for k in store.keys.of_shards("erased"))
    ):
        erased.update({reason.decode(): int(count) for reason, count in pairs(flat)})
    jobs, job_age = await _waiting_jobs(store, queue)
    mark = store.keys.of_shards("unscrubbed")[0]
    scrub_failing = bool(await store.command(mark, "EXISTS", mark))
    return Health(
        workers=workers,
        spaces_due=len(names),
        merges=sum(backlog.merges for backlog in backlogs),
        merge_age_seconds=merge_age,
        erasures=sum(backlog.erasures for backlog in backlogs),
        erasure_age_seconds=erasure_age,
        jobs=jobs,
        job_age_seconds=job_age,
        scrub_failing=scrub_failing,
        erased=erased,
    )
