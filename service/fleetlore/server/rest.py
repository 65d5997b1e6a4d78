"""`POST /v1/spaces/{space}/{operation}`, for every operation in the table."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from pydantic_core import from_json
from starlette.types import ASGIApp, Receive, Scope, Send

from fleetlore.contract.arguments import MAX_REQUEST_BYTES
from fleetlore.contract.caller import Caller
from fleetlore.contract.operations import find_operation
from fleetlore.errors import FleetloreError, InvalidArgument
from fleetlore.memory import run
from fleetlore.server.auth import Gate, decode_name, header_name, headers_of
from fleetlore.server.body import Bodies
from fleetlore.server.metrics import observe
from fleetlore.server.problems import problem
from fleetlore.store.connection import Store
from fleetlore.store.space import Space

_PATH = re.compile(r"/v1/spaces/(.*)/([^/]*)")


class Rest:
    """ASGI middleware. It reads no body before the gate has admitted its sender.

    It is no route because a router sees the path decoded, and so loses some names, and costs time.
    """

    def __init__(self, app: ASGIApp, store: Store, gate: Gate, bodies: Bodies) -> None:
        self._app = app
        self._store = store
        self._gate = gate
        self._bodies = bodies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (path := _PATH.fullmatch(_raw_path(scope))):
            return await self._app(scope, receive, send)
        if scope["method"] != "POST":
            refusal = problem(InvalidArgument("Call operations with POST."), HTTPStatus.METHOD_NOT_ALLOWED)
            refusal.headers["allow"] = "POST"
            return await refusal(scope, receive, send)
        headers = headers_of(scope)
        try:
            caller = await self._gate.admit(headers, "rest")
            if (body := await self._bodies.read(scope, receive, send, MAX_REQUEST_BYTES)) is None:
                return None
            result = await self._call(path[1], path[2], caller, headers, body)
        except FleetloreError as error:
            return await problem(error)(scope, receive, send)
        described = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(result))]
        await send({"type": "http.response.start", "status": 200, "headers": described})
        return await send({"type": "http.response.body", "body": result})

    async def _call(
        self, space: str, name: str, caller: Caller, headers: Mapping[str, str], body: bytes
    ) -> bytes:
        with observe(name, "rest", headers):
            operation, given = find_operation(name), _arguments(body)
            if operation.writes and (key := header_name(headers, "idempotency-key")):
                if given.get("idempotency_key") not in (None, key):
                    raise InvalidArgument("idempotency_key: it differs from the Idempotency-Key header.")
                given["idempotency_key"] = key
            result = await run(operation, Space(self._store, decode_name("space", space)), caller, given)
            encoded: bytes = result.__pydantic_serializer__.to_json(result)
            return encoded


def _raw_path(scope: Scope) -> str:
    path: str = scope["raw_path"].decode("latin-1")
    return path.removeprefix(scope.get("root_path", ""))


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        # Unlike orjson, this parser keeps a long integer exact.
        given = from_json(body or b"{}", allow_inf_nan=False, cache_strings="keys")
    except ValueError as error:
        raise InvalidArgument(f"The body is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(given, dict):
        raise InvalidArgument("The body must be a JSON object that holds the arguments by name.")
    return given
