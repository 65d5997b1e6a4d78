"""The official MCP client, on a real `fleetlore mcp` process or a real HTTP server."""

import asyncio
import socket
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from fleetlore.app import create_app


@pytest.fixture
def stdio():
    """Makes a client of a new `fleetlore mcp`. Settings are given in lower case, without their prefix."""

    def connect(mode="auto", flags=(), **settings):
        env = {f"FLEETLORE_{name.upper()}": str(value) for name, value in settings.items()}
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "fleetlore", "mcp", *flags], env=env
        )
        return Client(command, mode=mode)

    return connect


@pytest.fixture
def serve(real_world):
    """Serves `real_world` on loopback, and gives the server's URL."""

    @asynccontextmanager
    async def serving(open_access=True):
        app = create_app(real_world.store, open_access=open_access)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            running = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                await running

    return serving


@pytest.fixture
def http():
    """Makes a client of the server at a URL."""

    @asynccontextmanager
    async def connect(url, headers, mode="auto"):
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as session,
            Client(streamable_http_client(f"{url}/mcp", http_client=session), mode=mode) as client,
        ):
            yield client

    return connect
