"""The HTTP server behind `serve` and a worker's metrics."""

import asyncio
import errno
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from fleetlore.errors import FleetloreError, InvalidArgument, Unavailable
from fleetlore.server.heads import BoundedHeads
from fleetlore.server.monitor import Monitor
from fleetlore.server.problems import problem
from fleetlore.store.address import Address
from fleetlore.store.connection import Store

_DRAIN_SECONDS = 20


def listen(host: str, port: int, flag: str) -> socket.socket:
    """Takes the port before anything else starts. `flag` is the option that chooses another."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} on {host} is in use, perhaps by another fleetlore. "
                f"Stop that program, or choose another port with {flag}."
            ) from None
        raise InvalidArgument(f"Cannot listen on {host!r}, port {port}: {error}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def monitor(store: Store, queue: Address | None) -> ASGIApp:
    """An app with only `/metrics`, `/healthz` and `/readyz`."""

    async def explain(request: Request, error: Exception) -> Response:
        return problem(cast("FleetloreError", error))

    return Starlette(routes=Monitor(store, queue).routes(), exception_handlers={FleetloreError: explain})


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The command handles signals, since it has more than this server to stop."""
        yield


async def serve(app: ASGIApp, listener: socket.socket, stop: asyncio.Event) -> None:
    """Serves until `stop` is set, then answers the requests that are under way."""
    server = _Server(
        uvicorn.Config(
            app,
            lifespan="on",
            http=BoundedHeads,
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_DRAIN_SECONDS,
        )
    )
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])
    stopping.cancel()
