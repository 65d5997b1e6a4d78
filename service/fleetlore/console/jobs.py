"""The backlog and the failed jobs. The queue knows no tokens, so who may see a job is decided here."""

from starlette.responses import Response

from fleetlore.console.notices import done
from fleetlore.console.places import action, page
from fleetlore.console.visit import Visit
from fleetlore.errors import FleetloreError, Forbidden, NotFound
from fleetlore.queue.producer import FailedJob, Queue
from fleetlore.upkeep.health import STUCK_SECONDS, read_health

_FAILURES_READ = 1000
_QUEUE_SECONDS = 5.0


@page
async def backlog(visit: Visit) -> Response:
    stats, health = await visit.run("stats"), await read_health(visit.space.store, visit.queue)
    jobs, trouble = [], None
    try:
        jobs = await _failed_jobs(visit)
    except FleetloreError as error:  # the rest of the page does not need the queue
        trouble = error
    waited = max(
        stats.backlog.merge_age_seconds, stats.backlog.erasure_age_seconds, health.job_age_seconds or 0
    )
    return visit.show(
        "backlog", stats=stats, health=health, stuck=waited > STUCK_SECONDS, jobs=jobs, trouble=trouble
    )


@action
async def retry(visit: Visit) -> Response:
    id = visit.required("id")
    job = next((job for job in await _failed_jobs(visit) if job.job_id == id), None)
    try:
        if job is None:
            raise NotFound("There is no such failed job in this space.")
        if visit.form is None:  # a job may be an erasure
            return visit.show("confirm/retry", job=job)
        async with _queue(visit) as queue:
            await queue.retry(id)
    except NotFound:
        if "once" not in (visit.form or {}):
            raise
        # It could be retried when the form was made, so another click has come first.
        return done(visit, visit.url("backlog"), "The job no longer waits for a retry.")
    return done(visit, visit.url("backlog"), "The job is queued again.")


async def _failed_jobs(visit: Visit) -> list[FailedJob]:
    """A job may be any write by any agent for any user, so it takes the rights to the whole space."""
    grant, space = visit.caller.grant, visit.space.name
    if not visit.governs:
        raise Forbidden(
            "Failed jobs are shown to this space's admin tokens that are bound to no agent or user."
        )
    # A job that could not be read names no space, and may be any tenant's.
    spaces = (space, None) if grant is None or "*" in grant.spaces else (space,)
    async with _queue(visit) as queue:
        return [job for job in await queue.failed(_FAILURES_READ) if job.space in spaces]


def _queue(visit: Visit) -> Queue:
    if visit.queue is None:
        raise NotFound("This server has no job queue.")
    return Queue(visit.queue, visit.space.store.keys, _QUEUE_SECONDS)
