"""For your tests: the real SDK and the real Lua, on fakeredis.

With pytest, put `pytest_plugins = ["fleetlore.testing"]` in conftest.py and use the fixtures below.
Elsewhere, use `async with FakeFleet() as fleet` or `with SyncFakeFleet() as fleet`.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import timedelta
from typing import Self
from unittest.mock import patch

from fleetlore.client.memory import Memory
from fleetlore.client.sync import SyncMemory, _Loop
from fleetlore.contract.caller import Caller
from fleetlore.contract.extras import needs

with needs("fleetlore.testing", "fleetlore-client[testing]"):
    from fleetlore.client.direct import Direct
    from fleetlore.store.connection import Store
    from fleetlore.store.fake import FakeStorage
    from fleetlore.upkeep import tasks

__all__ = ["FakeFleet", "SyncFakeFleet"]


class _Server(FakeStorage):
    def backend(self) -> Direct:
        return Direct(Store(self.address))

    @contextmanager
    def intercept(self) -> Iterator[None]:
        with patch("fleetlore.client.memory._backend_for", lambda settings: self.backend()):
            yield


class _Fleet:
    def __init__(self, _server: _Server | None = None) -> None:
        self._server = _server or _Server()
        self._store = Store(self._server.address)

    def advance(self, by: float | timedelta) -> None:
        """Moves the store's clock by seconds or a timedelta, back if negative. Yours stays as it is."""
        self._server.advance(by.total_seconds() if isinstance(by, timedelta) else by)

    def intercept(self) -> AbstractContextManager[None]:
        """In this block, `Memory.connect` and `SyncMemory.connect` reach this store, whatever the URL."""
        return self._server.intercept()


class FakeFleet(_Fleet):
    """An empty store in this process. No worker runs until you call `drain`."""

    def connect(
        self, *, space: str = "default", agent_id: int | str | None = None, user_id: int | str | None = None
    ) -> Memory:
        """A client of this store."""
        memory = Memory(_Shared(self._store), "default", Caller())
        return memory.using(space=space, agent_id=agent_id, user_id=user_id)

    async def drain(self) -> None:
        """Does all that workers would do by now: merging, expiry and erasure."""
        await tasks.drain(self._store)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._store.close()


class SyncFakeFleet(_Fleet):
    """`FakeFleet` without `await`."""

    def __init__(self, _server: _Server | None = None) -> None:
        super().__init__(_server)
        self._loop = _Loop()
        self._closing = ExitStack()
        self._closing.callback(self._loop.stop, self._store.close)

    def connect(
        self, *, space: str = "default", agent_id: int | str | None = None, user_id: int | str | None = None
    ) -> SyncMemory:
        """A client of this store, which is closed with it."""
        memory = Memory(self._server.backend(), "default", Caller())
        client = SyncMemory(memory.using(space=space, agent_id=agent_id, user_id=user_id), _Loop())
        self._closing.callback(client.close)
        return client

    def drain(self) -> None:
        """Does all that workers would do by now: merging, expiry and erasure."""
        self._loop.run(tasks.drain(self._store))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()


class _Shared(Direct):
    async def close(self) -> None:
        """The store outlives each of its clients, as a server would."""


with suppress(ImportError):
    import pytest

    @pytest.fixture
    def _fleetlore_server() -> _Server:
        """The one store behind all of a test's fixtures."""
        return _Server()

    @pytest.fixture
    def fake_connect(_fleetlore_server: _Server) -> Iterator[None]:
        """Makes `Memory.connect` and `SyncMemory.connect` reach the test's store, whatever the URL."""
        with _fleetlore_server.intercept():
            yield

    @pytest.fixture
    def sync_fleet(_fleetlore_server: _Server) -> Iterator[SyncFakeFleet]:
        """`fleet` without `await`."""
        with SyncFakeFleet(_fleetlore_server) as fake:
            yield fake

    @pytest.fixture
    def sync_memory(sync_fleet: SyncFakeFleet) -> SyncMemory:
        """A client of `sync_fleet`, as the agent "test"."""
        return sync_fleet.connect(agent_id="test")

    # Last, so that the fixtures above are there without it.
    import pytest_asyncio

    @pytest_asyncio.fixture
    async def fleet(_fleetlore_server: _Server) -> AsyncIterator[FakeFleet]:
        """An empty store, with `connect`, `drain` and `advance`."""
        async with FakeFleet(_fleetlore_server) as fake:
            yield fake

    @pytest.fixture
    def memory(fleet: FakeFleet) -> Memory:
        """A client of `fleet`, as the agent "test"."""
        return fleet.connect(agent_id="test")
