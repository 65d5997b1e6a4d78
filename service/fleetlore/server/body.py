"""Reads requests' bodies, each bounded in size and in time, and all together in memory."""

import asyncio
from contextlib import suppress
from http import HTTPStatus

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fleetlore.contract.arguments import MAX_REQUEST_BYTES
from fleetlore.errors import TooLarge, Unavailable
from fleetlore.server.metrics import count_refusal
from fleetlore.server.problems import problem

_READ_SECONDS = 60
_LINGER_SECONDS = 1
_UNFINISHED_BYTES = 32 * MAX_REQUEST_BYTES
_UNADMITTED_BYTES = 512 * 1024  # a form of the console is read before its token is known


class Bodies:
    """One server's uploads. When they hold too much, the oldest makes room, so none can shut others out."""

    def __init__(self) -> None:
        self._unfinished: dict[asyncio.Timeout, int] = {}
        self._held = 0

    async def read(self, scope: Scope, receive: Receive, send: Send, limit: int) -> bytes | None:
        """A request's whole body; None if its sender has left, or has been refused here."""
        try:
            async with asyncio.timeout(_READ_SECONDS) as upload:
                return await self._collect(upload, scope, receive, limit)
        except ClientDisconnect:
            return None
        except TooLarge as error:
            count_refusal("http", error)
            refusal = problem(error)
        except TimeoutError:
            if upload.when() == 0:
                refusal = problem(Unavailable("Too many uploads are unfinished. Send the request again."))
            else:
                late = Unavailable(
                    f"The request's body did not arrive within {_READ_SECONDS} s. Send it again."
                )
                refusal = problem(late, HTTPStatus.REQUEST_TIMEOUT)
        await _hang_up(refusal, receive, send)
        return None

    async def pass_on(
        self, app: ASGIApp, scope: Scope, receive: Receive, send: Send, limit: int = MAX_REQUEST_BYTES
    ) -> None:
        """Runs `app`, which gets the whole body in its first message."""
        if (body := await self.read(scope, receive, send, limit)) is None:
            return
        waiting: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        await app(scope, replay, send)

    async def _collect(self, upload: asyncio.Timeout, scope: Scope, receive: Receive, limit: int) -> bytes:
        size, body = int(dict(scope["headers"]).get(b"content-length", 0)), bytearray()
        try:
            while max(size, len(body)) <= limit:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                body += message.get("body", b"")
                if message.get("more_body"):
                    self._hold(upload, len(body))
                elif len(body) <= limit:
                    return bytes(body)
            most = f"{limit / 2**20:g} MiB"
            raise TooLarge(f"The request is larger than {most}. Send it in parts.")
        finally:
            self._held -= self._unfinished.pop(upload, 0)
            body.clear()  # a traceback would keep it

    def _hold(self, upload: asyncio.Timeout, size: int) -> None:
        self._held += size - self._unfinished.get(upload, 0)
        self._unfinished[upload] = size
        while self._held > _UNFINISHED_BYTES:
            oldest = next(iter(self._unfinished))
            self._held -= self._unfinished.pop(oldest)
            if not oldest.expired():
                oldest.reschedule(0)


class SmallBodies:
    """ASGI middleware for the routes that read a body before they admit its sender: all but `/mcp`."""

    def __init__(self, app: ASGIApp, bodies: Bodies) -> None:
        self._app = app
        self._bodies = bodies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].removeprefix(scope.get("root_path", "")) == "/mcp":
            return await self._app(scope, receive, send)
        return await self._bodies.pass_on(self._app, scope, receive, send, _UNADMITTED_BYTES)


async def _hang_up(response: Response, receive: Receive, send: Send) -> None:
    """Answers, lingers and closes: closing at once could cost a client that is still sending the answer."""
    headers = [*response.raw_headers, (b"connection", b"close")]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await receive()).get("more_body"):
                await asyncio.sleep(0)
    await send({"type": "http.response.body"})
