"""`jobs`: the queue's failed jobs. These commands need Redis itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from fleetlore.cli.common import QUEUE_FLAGS, Shown, command, open_briefly
from fleetlore.cli.terminal import print_table, say
from fleetlore.cli.views import when

if TYPE_CHECKING:
    from fleetlore.contract.settings import Settings
    from fleetlore.queue import Queue

jobs = typer.Typer(name="jobs", help="List or retry the queue's failed jobs.", no_args_is_help=True)


@jobs.command()
@command(QUEUE_FLAGS)
async def failed(
    settings: "Settings",
    limit: Annotated[int, typer.Option(help="How many to show.")] = 100,
) -> Shown:
    """Show the last day's failed jobs, in every space, newest first."""
    async with _open_queue(settings) as queue:
        found = await queue.failed(limit)
    yield {"jobs": found}
    if found:
        print_table(
            ["job", "operation", "space", "failed", "tries", "can retry", "error"],
            (
                [
                    job.job_id,
                    job.operation,
                    job.space,
                    when(job.failed_at),
                    job.tries,
                    "yes" if job.can_retry else "no",
                    f"{job.code}: {job.message}",
                ]
                for job in found
            ),
        )
    else:
        say("No failed jobs.", err=True)


@jobs.command()
@command(QUEUE_FLAGS)
async def retry(
    settings: "Settings",
    job_id: Annotated[str, typer.Argument(help="From `jobs failed`.")],
) -> Shown:
    """Put a failed job back in the queue, for a worker to run."""
    async with _open_queue(settings) as queue:
        await queue.retry(job_id)
    yield {"job_id": job_id, "status": "queued"}
    say(f"Job {job_id} is back in the queue.")


@asynccontextmanager
async def _open_queue(settings: "Settings") -> AsyncIterator["Queue"]:
    from fleetlore.queue import Queue

    on_queue = settings.model_copy(update={"url": settings.queue_url or settings.url})
    async with open_briefly(on_queue) as store, Queue(store.address, store.keys, settings.timeout) as queue:
        yield queue
