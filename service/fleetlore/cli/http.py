"""The HTTP server behind `serve`, and what it says when it starts."""

import asyncio
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp

from fleetlore.api.tokens import create_token
from fleetlore.cli.terminal import say
from fleetlore.settings import Settings
from fleetlore.store.connection import Store

_DRAIN_SECONDS = 20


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


async def greet(
    settings: Settings, store: Store, listener: socket.socket, *, is_open: bool, has_worker: bool
) -> None:
    host, port = listener.getsockname()[:2]
    base = _base_url(host, port)
    say(f"fleetlore is serving on {_bracketed(host)}:{port}. Stop it with Ctrl-C.\n", bold=True)
    rows = {
        "Console": f"{base}/console",
        "REST": f"{base}/docs",
        "MCP": f"{base}/mcp",
        "Store": _describe_store(settings, store),
        "Worker": "in this process" if has_worker else "none here: run `fleetlore worker`",
        "Access": "open to this machine" if is_open else "by token only",
    }
    for label, value in rows.items():
        say(f"{label:<9}{value}", indent=2)
    if not is_open:
        say(f"\n{await _how_to_get_a_token(settings, store)}")
    say("\nTry:")
    say(f"curl {base}/v1/spaces/{quote(settings.space, safe='')}/remember \\", indent=2)
    if not is_open:
        say('-H "Authorization: Bearer $FLEETLORE_TOKEN" \\', indent=4)
    say(
        """-H 'Content-Type: application/json' -d '{"text": "The staging database is in Oslo"}'\n""", indent=4
    )


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _base_url(host: str, port: int) -> str:
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://{_bracketed(host)}:{port}"


def _describe_store(settings: Settings, store: Store) -> str:
    if store.address.is_fake:
        return "fakeredis, in this process: nothing is kept"
    return store.address.label if settings.url else f"a private Redis, kept in {settings.data_dir}"


async def _how_to_get_a_token(settings: Settings, store: Store) -> str:
    if not store.address.is_fake:
        return (
            "Make a token, with the same store settings as this server:\n"
            "  export FLEETLORE_TOKEN=$(fleetlore token create --role agent)"
        )
    secret, _ = await create_token(
        store, space="*", role="admin", agent_id=None, user_id=None, rate_limit=None, name="ephemeral"
    )
    return f"No other process can reach this store, so here is its admin token:\n  export FLEETLORE_TOKEN={secret}"
