"""Runs a client's calls on a fleetlore server, over its REST API."""

import asyncio
import random
import re
import time
from contextlib import nullcontext
from secrets import token_hex
from typing import Any, cast
from urllib.parse import quote

import httpx
from pydantic import ValidationError
from pydantic_core import to_json

from fleetlore.client import tracing
from fleetlore.contract.arguments import MAX_REQUEST_BYTES
from fleetlore.contract.batch import BatchItem, BatchOutcome, BatchResults, check_size
from fleetlore.contract.caller import Caller
from fleetlore.contract.operation import R
from fleetlore.contract.operations import Operation, find_operation
from fleetlore.contract.settings import Settings
from fleetlore.errors import FleetloreError, InvalidArgument, TooLarge, Unauthenticated, Unavailable

# httpx's pool slows down with the square of the requests in it, so the rest wait outside.
_CONNECTIONS = 16
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)
_DRY_RUN_SECONDS = 300  # a dry run may read a whole space before it answers
_PASSING = (408, 502, 503, 504)
_NO_PROXY = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))


class Remote:
    """The `Backend` for an http:// or https:// URL. The server records its own interface as provenance."""

    def __init__(self, settings: Settings) -> None:
        self._url = _server_url(settings.url.get_secret_value() if settings.url else "")
        self._timeout = settings.timeout
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        headers = {"content-type": "application/json"}
        if settings.token:
            headers["authorization"] = _bearer(settings.token.get_secret_value())
        self._http = httpx.AsyncClient(headers=headers, timeout=None, mounts=_NO_PROXY, limits=_LIMITS)

    async def invoke(
        self, operation: Operation[..., R], space: str, caller: Caller, given: dict[str, Any]
    ) -> R:
        arguments = _checked(operation, given)
        if operation.result is not BatchResults:
            return await self._call(operation, space, caller, arguments)
        items, refused = _checked_items(arguments["operations"])
        result = await self._call(operation, space, caller, arguments | {"operations": items})
        for position, error in refused.items():
            cast("BatchResults", result).results[position] = BatchOutcome(ok=False, error=error.to_dict())
        return result

    async def open(self) -> None:
        await self._request("GET", "/readyz", {}, b"")

    async def close(self) -> None:
        await self._http.aclose()

    async def _call(
        self, operation: Operation[..., R], space: str, caller: Caller, arguments: dict[str, Any]
    ) -> R:
        if len(body := to_json(arguments)) > MAX_REQUEST_BYTES:
            raise TooLarge("The request is larger than 4 MiB. Send it in parts.")
        names = {
            "fleetlore-agent-id": caller.agent_id,
            "fleetlore-user-id": caller.user_id,
            "fleetlore-run": caller.run,
            "fleetlore-own-only": "true" if caller.is_confined else None,
            "fleetlore-call-id": token_hex(10) if operation.writes else None,
        }
        headers = {header: _encode(name) for header, name in names.items() if name} | tracing.carrier()
        path = f"/v1/spaces/{_encode(space)}/{operation.name}"
        response = await self._request(
            "POST",
            path,
            headers,
            body,
            arguments.get("wait_seconds", 0),
            bool(arguments.get("dry_run") or arguments.get("preview")),
        )
        try:
            return operation.result.model_validate_json(response.content)
        except ValidationError:
            raise self._foreign(response) from None

    async def _request(
        self,
        method: str,
        path: str,
        headers: dict[str, str],
        body: bytes,
        waits: float = 0,
        is_dry_run: bool = False,
    ) -> httpx.Response:
        failure, pause = self._unavailable(f"no answer within {self._timeout:g} s"), 0.01
        retry_until = time.monotonic() + self._timeout + waits
        try:
            async with asyncio.timeout(self._timeout + waits + _DRY_RUN_SECONDS * is_dry_run):
                while True:
                    try:
                        # A call that waits for changes skips the limit, or it would hold up others.
                        async with nullcontext() if waits else self._turns:
                            return await self._attempt(method, path, headers, body)
                    except Unavailable as error:
                        if time.monotonic() > retry_until:
                            raise
                        failure = error
                    await asyncio.sleep(pause * random.uniform(0.5, 1))
                    pause = min(pause * 2, 0.5)
        except TimeoutError:
            raise failure from None

    async def _attempt(self, method: str, path: str, headers: dict[str, str], body: bytes) -> httpx.Response:
        if self._http.is_closed:
            raise InvalidArgument("This client is closed. Connect again.")
        try:
            response = await self._http.request(method, self._url + path, headers=headers, content=body)
        except httpx.RequestError as error:
            # Only a connection error's message is safe: the others may quote what was sent or received.
            cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise self._unavailable(cause) from None
        if response.status_code != httpx.codes.OK:
            raise self._explain(response)
        return response

    def _explain(self, response: httpx.Response) -> FleetloreError:
        try:
            document = response.json()
            return FleetloreError.from_dict(document | {"message": document["detail"]})
        except (ValueError, TypeError, KeyError):
            if response.status_code in _PASSING:
                return self._unavailable(f"status {response.status_code}")
            return self._foreign(response)

    def _unavailable(self, cause: str) -> Unavailable:
        return Unavailable(f"The server at {self._url} is unavailable: {cause}.")

    def _foreign(self, response: httpx.Response) -> FleetloreError:
        return FleetloreError(
            f"The answer from {self._url} (status {response.status_code}) is not a fleetlore server's. "
            "Check the URL, and any proxy on the way."
        )


def _server_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()  # the parser's own message may quote a secret
    if not url.host or url.userinfo or url.query or url.fragment or not 0 <= (url.port or 0) < 2**16:
        raise InvalidArgument("url: give http(s)://host[:port][/path] and no more. A token goes in `token`.")
    return str(url).rstrip("/?#")


def _bearer(token: str) -> str:
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise Unauthenticated("token: this is no token. Copy it again from `fleetlore token create`.")
    return f"Bearer {token}"


def _encode(name: str) -> str:
    # Bare dots would be read as steps in the path.
    return quote(name, safe="").replace(".", "%2E")


def _checked(operation: Operation[..., Any], given: dict[str, Any]) -> dict[str, Any]:
    """Arguments that JSON can carry. Checking them here refuses the rest just as a direct client does."""
    declared = operation.signature.parameters
    return {
        name: value
        for name, value in operation.parse(given).items()
        if name in given or value != declared[name].default
    }


def _checked_items(items: list[BatchItem]) -> tuple[list[BatchItem], dict[int, FleetloreError]]:
    """A batch's items, and the errors of the bad ones.

    Keys depend on positions, so a bad item's place is held by a nested batch, which the server refuses.
    """
    check_size(items)
    checked: list[BatchItem] = [{"operation": "batch"}] * len(items)
    refused = {}
    for position, item in enumerate(items):
        if (name := item["operation"]) != "batch":
            try:
                arguments = _checked(find_operation(name), item.get("arguments", {}))
                checked[position] = {"operation": name, "arguments": arguments}
            except FleetloreError as error:
                refused[position] = error
    return checked, refused
