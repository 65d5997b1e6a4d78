"""Runs an app under uvicorn on loopback, in the test's own event loop.

    async with serve(world.store) as url: ...

A blocking client would stop that loop: call it through `asyncio.to_thread`.
"""

import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn

from fleetlore.app import create_app


def serve(store, *, open_access=True, **options):
    """Serves fleetlore on `store`, and gives its URL. `options` are those of `create_app`."""
    return serve_app(create_app(store, open_access=open_access, **options))


@asynccontextmanager
async def serve_app(app, *, lifespan="on"):
    """Serves any ASGI app, and gives its URL."""
    server = uvicorn.Server(
        uvicorn.Config(app, lifespan=lifespan, log_config=None, timeout_graceful_shutdown=5)
    )
    server.capture_signals = nullcontext  # Ctrl-C stays pytest's
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        running = asyncio.create_task(server.serve([listener]))
        while not server.started:
            if running.done():
                raise RuntimeError("The server did not start.") from running.exception()
            await asyncio.sleep(0.002)
        try:
            yield url
        finally:
            server.should_exit = True
            await running
