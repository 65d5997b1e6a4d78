"""The async SDK."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, Protocol, Self

from fleetlore.client import tracing
from fleetlore.contract.arguments import MAX_ITEMS, checked_name
from fleetlore.contract.caller import Caller
from fleetlore.contract.changes import Change
from fleetlore.contract.operation import R
from fleetlore.contract.operations import Operation, Operations
from fleetlore.contract.settings import Settings
from fleetlore.errors import FleetloreError, InvalidArgument, RateLimited

_WAIT_SECONDS = 5  # a blocking client's `close` waits this long for a thread that follows


class Backend(Protocol):
    """Where a client's calls run."""

    def invoke(
        self, operation: Operation[..., R], space: str, caller: Caller, given: dict[str, Any]
    ) -> Coroutine[Any, Any, R]: ...
    async def open(self) -> None: ...
    async def close(self) -> None: ...


class Memory(Operations):
    """A client for one space. Its methods are the operations; one client serves any number of tasks."""

    def __init__(
        self, _backend: Backend, _space: str, _caller: Caller, _session_id: str | None = None
    ) -> None:
        self._backend = _backend
        self._space = _space
        self._caller = _caller
        self._session_id = _session_id

    @classmethod
    def connect(
        cls,
        url: str | None = None,
        *,
        space: str | None = None,
        agent_id: int | str | None = None,
        user_id: int | str | None = None,
        token: str | None = None,
        key_prefix: str | None = None,
        timeout: float | None = None,
        wait_replicas: int | None = None,
        wait_fsync: bool | None = None,
    ) -> Self:
        """A client for Redis or a fleetlore server. What is left out comes from `FLEETLORE_*` variables."""
        given = {name: value for name, value in locals().items() if name != "cls"}
        settings = Settings.load(**given)
        return cls(
            _backend_for(settings),
            settings.space,
            Caller(settings.agent_id, settings.user_id, run=settings.run),
        )

    def using(
        self,
        *,
        space: str | None = None,
        agent_id: int | str | None = None,
        user_id: int | str | None = None,
        run: int | str | None = None,
    ) -> Self:
        """A client for another space, agent, user or run, on the same connection."""
        caller = replace(
            self._caller,
            agent_id=checked_name("agent_id", agent_id) or self._caller.agent_id,
            user_id=checked_name("user_id", user_id) or self._caller.user_id,
            run=checked_name("run", run) or self._caller.run,
        )
        return type(self)(
            self._backend, checked_name("space", space) or self._space, caller, self._session_id
        )

    def _confined(self, read_spaces: Sequence[str] = ()) -> Self:
        """A client that acts as its own agent and user alone, for a model's tools."""
        return type(self)(self._backend, self._space, self._caller.confined(read_spaces), self._session_id)

    @asynccontextmanager
    async def session(self, session_id: str | None = None) -> AsyncIterator[Self]:
        """A client whose partitions are closed and erased when the block ends, however it ends."""
        session_id = checked_name("session_id", session_id) or token_hex(10)
        try:
            yield type(self)(self._backend, self._space, self._caller, session_id)
        finally:
            await self.close_session(session_id)

    async def follow(self, cursor: str | None = None) -> AsyncIterator[Change]:
        """Each change after `cursor`, as it happens. One called `truncated` stands for any that were missed.

        It raises `Unavailable` after an outage longer than `timeout`. Go on from the last change's cursor.
        """
        while True:
            found, cursor = await self._next_changes(cursor)
            for change in found:
                yield change

    async def _next_changes(
        self, cursor: str | None, wait_seconds: float = _WAIT_SECONDS
    ) -> tuple[list[Change], str | None]:
        try:
            page = await self.changes(cursor, MAX_ITEMS, wait_seconds)
        except RateLimited as error:
            await asyncio.sleep(error.details.get("retry_after_seconds", 1))
            return [], cursor
        if page.truncated:
            at = page.changes[0].at if page.changes else datetime.now(UTC)
            page.changes.insert(0, Change(cursor=cursor or "0-0-0", at=at, change="truncated"))
        return page.changes, page.next_cursor

    async def close(self) -> None:
        """Closes the connection, for the clients from `using` too."""
        await self._backend.close()

    async def __aenter__(self) -> Self:
        try:
            await self._backend.open()
        except FleetloreError:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def _invoke(self, operation: Operation[..., R], arguments: dict[str, Any]) -> Coroutine[Any, Any, R]:
        if self._session_id:
            arguments = _in_session(operation.name, arguments, self._session_id)
        invoke = self._traced if tracing.is_on() else self._backend.invoke
        return invoke(operation, self._space, self._caller, arguments)

    async def _traced(
        self, operation: Operation[..., R], space: str, caller: Caller, given: dict[str, Any]
    ) -> R:
        with tracing.span(operation.name, caller.interface, "CLIENT"):
            return await self._backend.invoke(operation, space, caller, given)


def _backend_for(settings: Settings) -> Backend:
    if settings.url is None:
        raise InvalidArgument("url: give a Redis or a fleetlore server, here or as FLEETLORE_URL.")
    if settings.is_remote:
        from fleetlore.client.remote import Remote

        return Remote(settings)
    try:
        from fleetlore.client.direct import Direct, store_at
        from fleetlore.store.address import Address
    except ModuleNotFoundError as error:
        raise InvalidArgument(
            f"url: a Redis URL needs {error.name}. Install fleetlore-client[redis], or give a server's URL."
        ) from None
    return Direct(store_at(Address.parse(settings.url.get_secret_value()), settings))


def _in_session(name: object, arguments: Any, session_id: str) -> Any:
    """Arguments that open their partitions in the session. Malformed ones pass, to be refused as usual."""
    if not isinstance(arguments, dict):
        return arguments
    if name in ("open_partition", "remember_in_partition") and arguments.get("session_id") is None:
        return arguments | {"session_id": session_id}
    if name == "batch" and isinstance(items := arguments.get("operations"), list | tuple):
        bound = [
            item | {"arguments": _in_session(item.get("operation"), item.get("arguments", {}), session_id)}
            if isinstance(item, dict)
            else item
            for item in items
        ]
        return arguments | {"operations": bound}
    return arguments
