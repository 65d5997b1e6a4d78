"""The SDK for code without an event loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

from fleetlore.client.memory import Memory
from fleetlore.contract.changes import Change
from fleetlore.contract.operation import R
from fleetlore.contract.operations import Operation, Operations
from fleetlore.errors import FleetloreError, InvalidArgument

_P = ParamSpec("_P")
_T = TypeVar("_T")


class _Loop:
    """An event loop in a thread of its own."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fleetlore", daemon=True)
        self._thread.start()
        self._calls: set[Future[Any]] = set()
        self._admitting = threading.Lock()
        self._is_stopping = False

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
        call = self._begin(work)
        try:
            return call.result()
        finally:
            self._calls.discard(call)

    def _begin(self, work: Coroutine[Any, Any, _T]) -> Future[_T]:
        if self._thread.is_alive():  # after a fork, the lock may be held for good
            with self._admitting:
                if not self._is_stopping:
                    self._calls.add(call := asyncio.run_coroutine_threadsafe(work, self._loop))
                    return call
        work.close()
        raise InvalidArgument("This client is closed, or was made before a fork. Connect again.")

    def stop(self, last: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Lets other threads' calls end first: on a stopped loop they would wait for ever."""
        if not self._thread.is_alive():
            return
        with self._admitting:
            if self._is_stopping:
                return
            self._is_stopping = True
        try:
            wait(self._calls.copy())
            asyncio.run_coroutine_threadsafe(last(), self._loop).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()


def _blocking(connect: Callable[_P, Memory]) -> Callable[_P, "SyncMemory"]:
    def connect_blocking(*args: _P.args, **kwargs: _P.kwargs) -> "SyncMemory":
        return SyncMemory(connect(*args, **kwargs), _Loop())

    return wraps(connect)(connect_blocking)


class SyncMemory(Operations):
    """`Memory` without `await`. Threads may share one."""

    def __init__(self, _memory: Memory, _loop: _Loop) -> None:
        self._memory = _memory
        self._loop = _loop

    connect = staticmethod(_blocking(Memory.connect))

    def using(
        self,
        *,
        space: str | None = None,
        agent_id: int | str | None = None,
        user_id: int | str | None = None,
        run: int | str | None = None,
    ) -> Self:
        """A client for another space, agent or user, on the same connection."""
        return type(self)(
            self._memory.using(space=space, agent_id=agent_id, user_id=user_id, run=run), self._loop
        )

    @contextmanager
    def session(self, session_id: str | None = None) -> Iterator[Self]:
        """A client whose partitions are closed and erased when the block ends, however it ends."""
        session = self._memory.session(session_id)
        memory = self._loop.run(session.__aenter__())
        try:
            yield type(self)(memory, self._loop)
        finally:
            self._loop.run(session.__aexit__(None, None, None))

    def follow(self, cursor: str | None = None) -> Iterator[Change]:
        """Each change after `cursor`, as it happens. See `Memory.follow`."""
        while True:
            found, cursor = self._loop.run(self._memory._next_changes(cursor))
            yield from found

    def close(self) -> None:
        """Closes the connection, for the clients from `using` too."""
        self._loop.stop(self._memory.close)

    def __enter__(self) -> Self:
        try:
            self._loop.run(self._memory.__aenter__())
        except FleetloreError:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _invoke_blocking(self, operation: Operation[..., R], arguments: dict[str, Any]) -> R:
        return self._loop.run(self._memory._invoke(operation, arguments))
