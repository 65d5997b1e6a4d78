"""Deferred work."""

from starlette.responses import Response

from fleetlore.api.console.visit import Visit
from fleetlore.memory.health import STUCK_SECONDS, read_health


async def backlog(visit: Visit) -> Response:
    stats = await visit.run("stats")
    return visit.show(
        "backlog",
        stats=stats,
        stuck=max(stats.backlog.merge_age_seconds, stats.backlog.erasure_age_seconds) > STUCK_SECONDS,
        workers=(await read_health(visit.space.store)).workers,
    )
