"""The commands that run until they are stopped: `serve`, `worker` and `mcp`."""

import asyncio
import errno
import ipaddress
import socket
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli.common import CLIENT_FLAGS, QUEUE_FLAGS, RUN, client, command, on_signal
from fleetlore.cli.terminal import say, warn
from fleetlore.errors import FleetloreError, InvalidArgument, Unavailable

if TYPE_CHECKING:
    from fleetlore.settings import Settings
    from fleetlore.store.connection import Store


def register(app: typer.Typer) -> None:
    for service in (serve, worker, mcp):
        app.command(rich_help_panel=RUN)(service)


@command((*QUEUE_FLAGS, "space"), log_level="info")
async def serve(
    settings: "Settings",
    host: Annotated[str, typer.Option(help="Any address but loopback demands tokens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    ephemeral: Annotated[
        bool, typer.Option("--ephemeral", help="Run on fakeredis: nothing is kept.")
    ] = False,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave deferred work to others.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name that clients call this server by. Repeatable.")
    ] = None,
    require_token: Annotated[
        bool, typer.Option("--require-token", help="Demand tokens on loopback too, as behind a proxy.")
    ] = False,
) -> None:
    """Serve REST, MCP and the console, with a worker."""
    import fleetlore_workers
    from fleetlore.api.app import create_app
    from fleetlore.cli import http
    from fleetlore.runtime import open_store, queue_address

    with _stop_on_signal() as stop, _listen(host, port, "--port") as listener:
        is_open = ipaddress.ip_address(listener.getsockname()[0]).is_loopback and not require_token
        async with open_store(settings, ephemeral=ephemeral) as store:
            # Jobs from a real queue must not be spent on a store that keeps nothing.
            queue = None if ephemeral else queue_address(settings, store)
            app = create_app(
                store, open_access=is_open, hosts=allow_host or (), queue=queue, default_space=settings.space
            )
            await http.greet(settings, store, listener, is_open=is_open, has_worker=not no_worker)
            parts = [http.serve(app, listener, stop), _check_redis(store, stop)]
            await _together(stop, *parts, *([] if no_worker else [fleetlore_workers.run(store, queue, stop)]))


@command(QUEUE_FLAGS, log_level="info")
async def worker(
    settings: "Settings",
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve Prometheus metrics on this port.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(help="The address for --metrics-port.")] = "127.0.0.1",
) -> None:
    """Run queued jobs, merging, expiry and erasure. Any number may run."""
    import fleetlore_workers
    from fleetlore.runtime import open_store, queue_address

    with _stop_on_signal() as stop:
        async with open_store(settings) as store:
            queue = queue_address(settings, store)
            await _together(stop, fleetlore_workers.run(store, queue, stop), _check_redis(store, stop))


@command(CLIENT_FLAGS)
async def mcp(settings: "Settings") -> None:
    """Serve MCP on standard input and output. Needs nothing else running."""
    import fleetlore_workers
    from fleetlore.api.mcp import serve_stdio
    from fleetlore.runtime import open_store

    with _stop_on_signal() as stop:
        async with AsyncExitStack() as stack:
            store = None if settings.is_remote else await stack.enter_async_context(open_store(settings))
            memory = client(settings, store, "mcp")
            stack.push_async_callback(memory.close)
            parts = [fleetlore_workers.run(store, None, stop), _check_redis(store, stop)] if store else []
            await _together(stop, _until(stop, serve_stdio(memory)), *parts)


@contextmanager
def _stop_on_signal() -> Iterator[asyncio.Event]:
    stop = asyncio.Event()
    with on_signal(asyncio.get_running_loop(), stop.set):
        yield stop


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


async def _check_redis(store: "Store", stop: asyncio.Event) -> None:
    """Warns once if Redis is down, and of its eviction policy as soon as it answers."""
    from fleetlore.client import eviction_warning

    async def check() -> None:
        warned = False
        while True:
            try:
                message = eviction_warning(await store.info())
            except FleetloreError as error:
                if not warned:
                    warn(f"{error.message} Calls fail until it answers.")
                warned = True
                await asyncio.sleep(1)
            else:
                if message:
                    warn(message)
                return

    await _until(stop, check())
    await stop.wait()


def _listen(host: str, port: int, flag: str) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} on {host} is in use, perhaps by another fleetlore. Stop that, or give {flag}."
            ) from None
        raise InvalidArgument(f"Cannot listen on {host!r}, port {port}: {error}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
