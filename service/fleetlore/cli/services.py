"""The commands that run until they are stopped: `serve`, `worker` and `mcp`."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli.common import (
    CLIENT_FLAGS,
    QUEUE_FLAGS,
    client,
    command,
    on_signal,
    open_briefly,
    open_memory,
)
from fleetlore.errors import FleetloreError, InvalidArgument, Unavailable

if TYPE_CHECKING:
    from fleetlore.contract.settings import Settings
    from fleetlore.store.connection import Store

_log = logging.getLogger("fleetlore")

_KeepResults = Annotated[
    int,
    typer.Option(
        min=1,
        max=7 * 86_400,
        envvar="FLEETLORE_KEEP_RESULTS",
        metavar="SECONDS",
        help="How long the queue keeps the result of a job that succeeded.",
    ),
]
_OwnOnly = Annotated[
    bool,
    typer.Option(
        "--own-only/--no-own-only",
        envvar="FLEETLORE_OWN_ONLY",
        help="Let the MCP tools act only as their own agent and user, and erase only that agent's records.",
    ),
]


@command((*QUEUE_FLAGS, "space"), log_level="info")
async def serve(
    settings: "Settings",
    host: Annotated[str, typer.Option(help="Any address but loopback demands tokens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    ephemeral: Annotated[bool, typer.Option("--ephemeral", help="Use fakeredis: nothing is kept.")] = False,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave deferred work to others.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name that clients call this server by. Repeatable.")
    ] = None,
    require_token: Annotated[
        bool,
        typer.Option(
            "--require-token",
            envvar="FLEETLORE_REQUIRE_TOKEN",
            help="Demand tokens on loopback too, even if the store has none. Use it behind a proxy.",
        ),
    ] = False,
    keep_results: _KeepResults = 3600,
    own_only: _OwnOnly = True,
    max_waiting: Annotated[
        int,
        typer.Option(
            min=0, envvar="FLEETLORE_MAX_WAITING", help="Readers that may wait for changes at once."
        ),
    ] = 100,
) -> None:
    """Serve REST, MCP and the console, with a worker."""
    import fleetlore_workers
    from fleetlore.app import create_app
    from fleetlore.cli import greeting, http
    from fleetlore.cli.runtime import open_store, queue_address
    from fleetlore.memory.changes.handlers import Waiters

    with (
        _stop_on_signal() as stop,
        http.listen(host, port, "--port") as listener,
        _offering_ephemeral(settings),
    ):
        async with _watched(open_store(settings, ephemeral=ephemeral)) as store:
            # Jobs from a real queue must not be spent on a store that keeps nothing.
            queue = None if ephemeral else queue_address(settings, store)
            open_access = http.is_loopback(listener) and not require_token
            app = create_app(
                store,
                open_access=open_access,
                hosts=allow_host or (),
                queue=queue,
                default_space=settings.space,
                own_only=own_only,
            )
            store.state(Waiters).most, store.state(Waiters).stop = max_waiting, stop
            await greeting.greet(settings, store, listener, open_access=open_access, has_worker=not no_worker)
            gc.freeze()  # so that a full collection, which holds every caller up, skips the libraries
            workers = [] if no_worker else [fleetlore_workers.run(store, queue, stop, keep_results)]
            await _together(stop, http.serve(app, listener, stop), *workers)


@command(QUEUE_FLAGS, log_level="info")
async def worker(
    settings: "Settings",
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve /metrics, /healthz and /readyz on this port.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(help="The address for --metrics-port.")] = "127.0.0.1",
    keep_results: _KeepResults = 3600,
) -> None:
    """Run queued jobs, merging, expiry and erasure."""
    import fleetlore_workers
    from fleetlore.cli import http
    from fleetlore.cli.runtime import open_store, queue_address

    listening = http.listen(metrics_host, metrics_port, "--metrics-port") if metrics_port else nullcontext()
    with _stop_on_signal() as stop, listening as listener:
        async with _watched(open_store(settings)) as store:
            queue = queue_address(settings, store)
            monitors = [http.serve(http.monitor(store, queue), listener, stop)] if listener else []
            gc.freeze()
            # Running jobs hold fewer objects than this, so a batch of them starts no collection.
            gc.set_threshold(20_000)
            await _together(stop, fleetlore_workers.run(store, queue, stop, keep_results), *monitors)


@command(CLIENT_FLAGS)
async def mcp(
    settings: "Settings",
    compact: Annotated[bool, typer.Option("--compact", help="Give short results, as text alone.")] = False,
    own_only: _OwnOnly = True,
    read_space: Annotated[
        list[str] | None, typer.Option(help="A space that the model may read too. Repeatable.")
    ] = None,
) -> None:
    """Serve MCP over stdio. Needs nothing else running."""
    import fleetlore_workers
    from fleetlore.server.mcp import serve_stdio

    with _stop_on_signal() as stop:
        if settings.is_remote:
            if read_space:
                raise InvalidArgument("--read-space: through a server, give it to `fleetlore token create`.")
            async with open_memory(settings) as memory:
                await _until(stop, serve_stdio(memory._confined() if own_only else memory, compact))
            return
        async with _watched(open_briefly(settings)) as store:
            memory = client(settings, store, "mcp")
            memory = memory._confined(read_space or ()) if own_only else memory
            serving = _until(stop, serve_stdio(memory, compact))
            await _together(stop, serving, fleetlore_workers.run(store, None, stop))


@contextmanager
def _stop_on_signal() -> Iterator[asyncio.Event]:
    stop = asyncio.Event()
    with on_signal(asyncio.get_running_loop(), stop.set):
        yield stop


@contextmanager
def _offering_ephemeral(settings: "Settings") -> Iterator[None]:
    from fleetlore.store.programs import find_server

    try:
        yield
    except Unavailable as error:
        if settings.url or find_server():
            raise
        raise Unavailable(
            f"{error.message}\nOr keep nothing, for a try: fleetlore serve --ephemeral"
        ) from None


async def _together(stop: asyncio.Event, *parts: Coroutine[Any, Any, None]) -> None:
    """Runs parts that end when `stop` is set. If one ends by itself, the others finish their work too."""
    tasks = [asyncio.create_task(part) for part in parts]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    stop.set()
    await asyncio.wait(tasks)
    await asyncio.gather(*tasks)


async def _until(stop: asyncio.Event, work: Coroutine[Any, Any, None]) -> None:
    """Runs `work`, and cancels it when `stop` is set."""
    task, stopping = asyncio.create_task(work), asyncio.create_task(stop.wait())
    await asyncio.wait([task, stopping], return_when=asyncio.FIRST_COMPLETED)
    task.cancel()
    stopping.cancel()
    with suppress(asyncio.CancelledError):
        await task


@asynccontextmanager
async def _watched(opening: AbstractAsyncContextManager["Store"]) -> AsyncIterator["Store"]:
    """The store at once, even if it is down. Warnings about it follow."""
    async with opening as store:
        checking = asyncio.create_task(_check_redis(store))
        try:
            yield store
        finally:
            checking.cancel()


async def _check_redis(store: "Store") -> None:
    """Warns once if Redis is down, and of its eviction policy and its ACL as soon as it answers."""
    from fleetlore.client.direct import eviction_warning
    from fleetlore.upkeep.doctor import command_faults

    info, warned = None, False
    while info is None:
        try:
            info = await store.info()
        except FleetloreError as error:
            if not warned:
                _log.warning("Calls fail until Redis answers. %s", error.message)
            warned = True
            await asyncio.sleep(1)
    if message := eviction_warning(info):
        _log.warning("%s", message)
    for fault in await command_faults(store):
        _log.warning("%s", fault.detail)
