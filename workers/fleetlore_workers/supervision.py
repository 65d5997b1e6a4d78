"""Keeps a failure from spreading, and reports it without users' text."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from redis.exceptions import RedisError

from fleetlore.errors import FleetloreError

T = TypeVar("T")

log = logging.getLogger("fleetlore.workers")


async def isolated(work: Awaitable[T]) -> T | BaseException:
    """The result of `work`, or what it raised: even a bug must fail one job or space, and no more."""
    (outcome,) = await asyncio.gather(work, return_exceptions=True)
    return outcome


async def rest(stop: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await stop.wait()


def describe(error: BaseException) -> str:
    """An error's kind, and for a bug its place. Most messages are left out, since they may quote text."""
    if isinstance(error, FleetloreError):
        return f"{error.code}: {error.message}" if error.retryable else error.code
    if isinstance(error, RedisError | OSError):
        return type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    return f"{type(error).__name__} at " + " > ".join(f"{f.filename}:{f.lineno}" for f in frames)


class Outage:
    """Logs when something stops working and when it works again, not each attempt in between."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._cause: str | None = None

    def note(self, error: BaseException) -> None:
        if (cause := describe(error)) != self._cause:
            log.warning("%s stopped, and will be tried again: %s", self._what, cause)
        self._cause = cause

    def end(self) -> None:
        if self._cause:
            log.info("%s resumed.", self._what)
        self._cause = None
