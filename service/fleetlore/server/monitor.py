"""`/healthz`, `/readyz` and `/metrics`. They need no token, so they name no space, agent or address."""

import asyncio
import logging
import time
from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fleetlore.errors import FleetloreError, Unavailable
from fleetlore.memory.runs.counts import COUNTS
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.upkeep.health import Health, read_health

_log = logging.getLogger("fleetlore")
_FRESH_SECONDS = 1.0

_GAUGES = {
    "workers": ("fleetlore_workers", "Workers that are alive."),
    "spaces_due": ("fleetlore_spaces_due", "Spaces with deferred work to do now."),
    "merges": ("fleetlore_merge_backlog", "Journal entries that wait to be merged."),
    "merge_age_seconds": ("fleetlore_merge_age_seconds", "How long the oldest of them has waited."),
    "erasures": ("fleetlore_erasure_backlog", "Erasure tasks that are due."),
    "erasure_age_seconds": ("fleetlore_erasure_age_seconds", "How long the oldest of them has waited."),
    "jobs": ("fleetlore_job_backlog", "Jobs in the queue that are due or running."),
    "job_age_seconds": ("fleetlore_job_age_seconds", "How long the oldest of them has been due."),
    "scrub_failing": ("fleetlore_scrub_failing", "1 if the private Redis cannot rewrite its files."),
    "stuck": ("fleetlore_stuck", "1 if that is so, or if work or a job has waited for over a minute."),
}


class Monitor:
    """Reports on one store. However often it is asked, it reads the store about once a second at most."""

    def __init__(self, store: Store, queue: Address | None = None) -> None:
        self._store = store
        self._queue = queue
        self._reading = asyncio.Lock()
        self._health: Health | None = None
        self._stale_at = 0.0

    def routes(self) -> list[Route]:
        return [
            Route("/healthz", self._alive),
            Route("/readyz", self._ready),
            Route("/metrics", self._metrics),
        ]

    async def _alive(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _ready(self, request: Request) -> Response:
        if (health := await self._read()) is None:
            raise Unavailable("The server cannot read its Redis. Its log says why.")
        # Reads and writes need no worker, so stuck work does not take the server out of service.
        return JSONResponse({"status": "stuck" if health.stuck else "ok", **health.model_dump()})

    async def _metrics(self, request: Request) -> Response:
        store = generate_latest(_StoreMetrics(await self._read()))
        process = generate_latest(REGISTRY) + generate_latest(_RunMetrics())
        return Response(process + store, media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def _read(self) -> Health | None:
        async with self._reading:
            if time.monotonic() >= self._stale_at:
                try:
                    self._health = await read_health(self._store, self._queue)
                except FleetloreError as error:
                    _log.warning("The health check failed: %s", error.message)
                    self._health = None
                self._stale_at = time.monotonic() + _FRESH_SECONDS
            return self._health


class _RunMetrics(Collector):
    """Every series is there from the start, so that `increase` counts its first events."""

    def collect(self) -> Iterator[Metric]:
        for name, description, label, counts in (
            ("fleetlore_runs", "Named runs begun, with memory or held out.", "memory", COUNTS.runs),
            (
                "fleetlore_outcomes",
                "Outcomes reported: a run's first, or another.",
                "status",
                COUNTS.outcomes,
            ),
            ("fleetlore_success", "The sum of those outcomes, each from 0 to 1.", "status", COUNTS.success),
        ):
            family = CounterMetricFamily(name, description, labels=[label])
            for value, count in counts.items():
                family.add_metric([value], count)
            yield family
        yield CounterMetricFamily(
            "fleetlore_rules_withheld",
            "Times that a failing rule was kept from a prompt.",
            COUNTS.rules_withheld,
        )


class _StoreMetrics(Collector):
    def __init__(self, health: Health | None) -> None:
        self._health = health

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("fleetlore_redis_up", "1 if Redis answers.", self._health is not None)
        if self._health is None:
            return
        yield GaugeMetricFamily(
            "fleetlore_queue_up", "1 if the queue answers.", self._health.jobs is not None
        )
        for field, (name, description) in _GAUGES.items():
            if (value := getattr(self._health, field)) is not None:
                yield GaugeMetricFamily(name, description, value)
        erased = CounterMetricFamily("fleetlore_erased", "Records erased, by reason.", labels=["reason"])
        for reason, count in self._health.erased.items():
            erased.add_metric([reason], count)
        yield erased
