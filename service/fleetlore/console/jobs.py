"""The backlog and the failed jobs. The queue knows no tokens, so who may see a job is decided here."""

from starlette.responses import Response

from fleetlore.console.names import ROWS, asked_page, pages_for
from fleetlore.console.notices import done
from fleetlore.console.places import action, page
from fleetlore.console.visit import Visit
from fleetlore.errors import FleetloreError, Forbidden, NotFound
from fleetlore.memory.spaces.handlers import migration_of
from fleetlore.memory.spaces.scripts import status
from fleetlore.queue import Failures, Queue
from fleetlore.queue.backlog import MAX_FAILURES
from fleetlore.upkeep.health import STUCK_SECONDS, read_health

_QUEUE_SECONDS = 5.0


@page
async def backlog(visit: Visit) -> Response:
    state, number = await visit.space.run(status()), asked_page(visit)
    waiting, failures, trouble = None, None, None
    try:
        async with _queue(visit) as queue:
            waiting = await queue.waiting()
        failures = await _failures(visit, visit.query.get("filter", "").strip(), (number - 1) * ROWS, ROWS)
    except FleetloreError as error:  # the rest of the page does not need the queue
        trouble = error
    due = state.backlog
    waited = max(due.merge_age_seconds, due.erasure_age_seconds, waiting.age_seconds if waiting else 0)
    return visit.show(
        "backlog",
        due=due,
        migration=migration_of(state.root),
        health=await read_health(visit.space.store),
        stuck=waited > STUCK_SECONDS,
        waiting=waiting,
        failures=failures,
        most_failures=MAX_FAILURES,
        place={"page": number, "pages": pages_for(failures.matching if failures else 0)},
        trouble=trouble,
    )


@action
async def retry(visit: Visit) -> Response:
    id = visit.required("id")
    job = next((job for job in (await _failures(visit, id, 0, MAX_FAILURES)).jobs if job.job_id == id), None)
    try:
        if job is None:
            raise NotFound("There is no such failed job in this space. A failed job is listed for a day.")
        if visit.form is None:  # a job may be an erasure
            return visit.show("confirm/retry", job=job)
        visit.require("configure")  # the job runs with an admin's rights
        async with _queue(visit) as queue:
            await queue.retry(id)
    except NotFound:
        if "once" not in (visit.form or {}):
            raise
        # It could be retried when the form was made, so another click has come first, or it has expired.
        return done(visit, visit.url("backlog"), "The job no longer waits for a retry.")
    return done(visit, visit.url("backlog"), "The job is queued again.")


async def _failures(visit: Visit, containing: str, start: int, limit: int) -> Failures:
    """A job may be any write by any agent for any user, so it takes the rights to the whole space."""
    grant, space = visit.caller.grant, visit.space.name
    if not visit.governs("changes"):
        raise Forbidden(
            "Failed jobs are shown to this space's admin tokens that are bound to no agent or user."
        )
    # A job that could not be read names no space, and may be any tenant's.
    spaces = (space, None) if grant is None or "*" in grant.spaces else (space,)
    async with _queue(visit) as queue:
        return await queue.failures(spaces, containing, start, limit)


def _queue(visit: Visit) -> Queue:
    if visit.queue is None:
        raise NotFound("This server has no job queue.")
    return Queue(visit.queue, visit.space.store.keys, _QUEUE_SECONDS).using(space=visit.space.name)
