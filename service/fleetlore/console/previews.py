"""Previews and their confirmations. What takes long goes on in the background, while its page asks again."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

import orjson

from fleetlore.console import reading
from fleetlore.console.notices import not_done
from fleetlore.console.places import Detour
from fleetlore.console.visit import Visit
from fleetlore.errors import RateLimited, VersionConflict
from fleetlore.models import Record
from fleetlore.store.records import digest

T = TypeVar("T")

CHANGED = "Nothing was done, because this changed after you were asked. Here it is as it is now."
_UNKNOWN = "This server no longer knows how that ended. Here is what is left to do."
_WAIT_SECONDS = 0.15
_ABANDONED_SECONDS = 20
_AT_ONCE = 8


class _Running(dict[bytes, tuple[asyncio.Task[Any], asyncio.TimerHandle]]):
    """Each with the timer that drops it if nobody asks again."""

    def keep(self, key: bytes, task: asyncio.Task[Any], writes: bool) -> None:
        if key in self:
            self[key][1].cancel()

        def abandon() -> None:
            return self.keep(key, task, writes) if writes and not task.done() else self.drop(key)

        self[key] = task, asyncio.get_running_loop().call_later(_ABANDONED_SECONDS, abandon)

    def drop(self, key: bytes) -> None:
        if found := self.pop(key, None):
            task, timer = found
            timer.cancel()
            task.cancel()  # on one that has ended, this only keeps its error out of the log


async def patiently(
    visit: Visit, work: Callable[[], Coroutine[Any, Any, T]], back: str, once: str | None = None
) -> T:
    """The result of this address's work, or else a page that waits for it. A write has its form's `once`."""
    running, grant, writes = visit.space.store.state(_Running), visit.caller.grant, once is not None
    key = digest(orjson.dumps([grant and grant.token_id, visit.here(back=None, once=None), once]))
    if key in running:
        task: asyncio.Task[T] = running[key][0]
    elif writes and visit.form is None:
        raise Detour(not_done(visit.cookies, visit.here(once=None), _UNKNOWN))
    elif sum(not task.done() for task, _ in running.values()) < _AT_ONCE:
        task = asyncio.create_task(work())
    else:
        raise RateLimited(f"This server works on {_AT_ONCE} long requests already.")
    running.keep(key, task, writes)
    await asyncio.wait([task], timeout=_WAIT_SECONDS)
    if not task.done() or task.cancelled():
        response = visit.show("waiting", 202, back=back, writes=writes)
        response.headers["refresh"] = f"1; url={visit.here(back=back, once=once)}"
        raise Detour(response)
    if not writes or task.exception():  # a second click may ask for a write's result
        running.drop(key)
    return task.result()


async def ask_or_act(visit: Visit, operation: str, back: str, /, **arguments: Any) -> Any:
    """A dry run's result, which has a `preview`; or once that is confirmed, the real one's."""
    if visit.form is None and "once" not in visit.query:
        return await patiently(visit, partial(visit.run, operation, **arguments, dry_run=True), back)
    sent = visit.form or visit.query
    act = partial(visit.write, operation, **arguments, preview=sent.get("preview"))
    try:
        return await patiently(visit, act, back, sent.get("once", ""))
    except VersionConflict:
        raise Detour(not_done(visit.cookies, visit.here(back=back, once=None), CHANGED)) from None


async def touched(visit: Visit, ids: list[str]) -> list[Record]:
    """The first of the records that a dry run lists."""
    return [*(await reading.by_id(visit, ids[: reading.PAGE])).values()]
