"""The ASGI app: REST, `/mcp`, the console and the monitoring endpoints, on one store."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from http import HTTPStatus

import orjson
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fleetlore import console
from fleetlore.errors import FleetloreError, InvalidArgument, NotFound
from fleetlore.server import mcp, openapi
from fleetlore.server.auth import Gate
from fleetlore.server.body import Bodies, SmallBodies
from fleetlore.server.monitor import Monitor
from fleetlore.server.problems import problem
from fleetlore.server.rest import Rest
from fleetlore.store.address import Address
from fleetlore.store.connection import Store


def create_app(
    store: Store,
    *,
    open_access: bool,
    hosts: Sequence[str] = (),
    queue: Address | None = None,
    default_space: str = "default",
    own_only: bool = True,
) -> Starlette:
    """Give `open_access` only to a server that listens on loopback alone. `Gate` explains the rest."""
    gate = Gate(store, open_access=open_access, hosts=hosts, default_space=default_space, own_only=own_only)
    bodies = Bodies()

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with mcp.http_endpoint(store, gate, bodies) as endpoint:
            app.routes.insert(0, route := Route("/mcp", endpoint))
            yield
            app.routes.remove(route)

    return Starlette(
        routes=[
            Route("/openapi.json", _openapi),
            *Monitor(store, queue).routes(),
            *console.routes(store, gate, queue),
        ],
        middleware=[Middleware(Rest, store, gate, bodies), Middleware(SmallBodies, bodies)],
        exception_handlers={FleetloreError: _explain, HTTPException: _explain, Exception: _explain},
        lifespan=lifespan,
    )


@cache
def _openapi_json() -> bytes:
    return orjson.dumps(openapi.document())


async def _openapi(request: Request) -> Response:
    return Response(_openapi_json(), media_type="application/json")


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, FleetloreError):
        return problem(error)
    if not isinstance(error, HTTPException):
        return problem(FleetloreError("The server failed. Its log says where."))
    if error.status_code == HTTPStatus.NOT_FOUND:
        return problem(NotFound("There is no such path. Operations are at /v1/spaces/{space}/{operation}."))
    response = problem(InvalidArgument(f"{error.detail}."), error.status_code)
    response.headers.update(error.headers or {})
    return response
