"""Dry runs. One that reads a whole large space goes on in the background, while its page asks again."""

import asyncio
from typing import Any

import orjson
from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.visit import Visit
from fleetlore.errors import RateLimited
from fleetlore.models import Record
from fleetlore.store.records import digest

_WAIT_SECONDS = 0.3
_ABANDONED_SECONDS = 20
_AT_ONCE = 8


class _Running(dict[bytes, tuple[asyncio.Task[Any], asyncio.TimerHandle]]):
    """Each with the timer that drops it if nobody asks again."""

    def drop(self, key: bytes) -> None:
        if found := self.pop(key, None):
            task, timer = found
            timer.cancel()
            task.cancel()  # on one that has ended, this only keeps its error out of the log


async def dry_run(visit: Visit, operation: str, **arguments: Any) -> Any:
    """Its result, or None if that is not there yet."""
    running, grant = visit.space.store.state(_Running), visit.caller.grant
    key = digest(orjson.dumps([visit.space.name, grant and grant.token_id, operation, arguments]))
    if key in running:
        task, timer = running[key]
        timer.cancel()
    elif len(running) < _AT_ONCE:
        task = asyncio.create_task(visit.run(operation, **arguments, dry_run=True))
    else:
        raise RateLimited(f"This server works on {_AT_ONCE} previews already.")
    running[key] = task, asyncio.get_running_loop().call_later(_ABANDONED_SECONDS, running.drop, key)
    await asyncio.wait([task], timeout=_WAIT_SECONDS)
    if not task.done() or task.cancelled():
        return None
    running.drop(key)
    return task.result()


def waiting(visit: Visit, back: str) -> Response:
    response = visit.show("waiting", 202, back=back)
    response.headers["refresh"] = f"1; url={visit.here(back=back)}"
    return response


async def touched(visit: Visit, ids: list[str]) -> list[Record]:
    """The first of the records that a dry run lists."""
    return [*(await reading.by_id(visit, ids[: reading.PAGE])).values()]
