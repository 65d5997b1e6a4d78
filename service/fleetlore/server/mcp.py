"""The MCP server, over stdio and stateless streamable HTTP."""

import asyncio
import logging
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.types import ASGIApp, Receive, Scope, Send

from fleetlore.client.memory import Memory
from fleetlore.contract.arguments import MAX_REQUEST_BYTES
from fleetlore.errors import FleetloreError, InvalidArgument
from fleetlore.memory import run as run_operation
from fleetlore.server.auth import Gate, headers_of
from fleetlore.server.body import Bodies
from fleetlore.server.metrics import observe
from fleetlore.server.problems import problem
from fleetlore.server.tools.catalog import INSTRUCTIONS, TOOLS, Tool, find_tool, refusal_text, result_data
from fleetlore.server.tools.compact import bounded, compact_text
from fleetlore.store.connection import Store
from fleetlore.store.space import Space

Context = ServerRequestContext[Any, Any]
Run = Callable[[Context, Tool, dict[str, Any]], Awaitable[BaseModel]]

_ADMITTED, _COMPACT = "fleetlore.admitted", "fleetlore.compact"
# These can erase or replace what was stored before.
_DESTRUCTIVE = {
    "append_learning",
    "remember",
    "report_outcome",
    "remember_in_partition",
    "close_partition",
    "close_session",
    "update",
    "forget",
}
# A repeat of these changes nothing, even without an idempotency key.
_IDEMPOTENT = {
    "remember",
    "report_outcome",
    "append_checkpoint",
    "open_partition",
    "close_partition",
    "close_session",
}


async def serve_stdio(memory: Memory, compact: bool = False) -> None:
    """Serves one client on standard input and output, until it leaves or this is cancelled."""

    def run(_: Context, tool: Tool, arguments: dict[str, Any]) -> Awaitable[BaseModel]:
        method: Callable[..., Awaitable[BaseModel]] = getattr(memory, tool.name)
        return method(**arguments)

    async def serve() -> None:
        async with stdio_server(stdin) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    server, stdin = _server(run, lambda _: compact), _Input()
    serving = asyncio.create_task(serve())
    try:
        await asyncio.shield(serving)
    finally:
        # The SDK stops cleanly when its input ends, but not when it is cancelled amid a message.
        stdin.end()
        await serving


@asynccontextmanager
async def http_endpoint(store: Store, gate: Gate, bodies: Bodies) -> AsyncIterator[ASGIApp]:
    """The app for `/mcp`."""
    endpoint = _Endpoint(store, gate, bodies)
    async with endpoint.sessions.run():
        yield endpoint


class _Endpoint:
    """A request that the gate turns away gets an HTTP error, as MCP clients expect."""

    def __init__(self, store: Store, gate: Gate, bodies: Bodies) -> None:
        self._store = store
        self._gate = gate
        self._bodies = bodies
        self.sessions = StreamableHTTPSessionManager(
            _server(self._run, self._is_compact),
            stateless=True,
            json_response=True,
            max_request_body_size=MAX_REQUEST_BYTES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = headers_of(scope)
        try:
            caller = await self._gate.admit(headers, "mcp")
            scope[_ADMITTED] = Space(self._store, self._gate.space(headers, caller)), caller
            scope[_COMPACT] = _asks_for_compact(headers)
        except FleetloreError as error:
            return await problem(error)(scope, receive, send)
        return await self._bodies.pass_on(self.sessions.handle_request, scope, receive, send)

    @staticmethod
    def _run(context: Context, tool: Tool, arguments: dict[str, Any]) -> Awaitable[BaseModel]:
        assert context.request is not None
        space, caller = context.request.scope[_ADMITTED]
        return run_operation(tool.operation, space, caller, arguments)

    @staticmethod
    def _is_compact(context: Context) -> bool:
        assert context.request is not None
        return bool(context.request.scope[_COMPACT])


def _carrier(context: Context) -> Mapping[str, Any] | None:
    """A trace is named in the request's `_meta`, or else in its HTTP headers."""
    if context.meta and "traceparent" in context.meta:
        return context.meta
    return None if context.request is None else context.request.headers


def _asks_for_compact(headers: dict[str, str]) -> bool:
    shape = headers.get("fleetlore-results", "").strip().lower()
    if shape not in ("", "compact", "full"):
        raise InvalidArgument("Fleetlore-Results: give compact or full.")
    return shape == "compact"


def _server(run: Run, is_compact: Callable[[Context], bool]) -> Server[Any]:
    listings = {
        compact: types.ListToolsResult(tools=[_listed(tool, compact) for tool in TOOLS.values()])
        for compact in (False, True)
    }

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return listings[is_compact(context)]

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        compact = is_compact(context)
        try:
            tool = find_tool(params.name)
            with observe(tool.name, "mcp", _carrier(context)):
                arguments = tool.mend(params.arguments or {})
                data = result_data(await run(context, tool, bounded(arguments) if compact else arguments))
        except FleetloreError as error:
            # Text alone: some clients check even an error's structured content against the output schema.
            return types.CallToolResult(content=[types.TextContent(text=refusal_text(error))], is_error=True)
        if compact:
            return types.CallToolResult(
                content=[types.TextContent(text=compact_text(tool.name, arguments, data))]
            )
        text = types.TextContent(text=to_json(data).decode())
        return types.CallToolResult(content=[text], structured_content=data)

    for name in ("mcp.server", "mcp.shared"):  # below this level, they quote requests
        logging.getLogger(name).setLevel(logging.WARNING)
    server: Server[Any] = Server(
        "fleetlore",
        version=version("fleetlore"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # Without this, the SDK lists every tool on each call to look for arguments that travel in headers.
        get_tool_input_schema=lambda name: None,
    )
    server.middleware.clear()  # its tracing costs a tenth of a call, and would record exceptions' text
    return server


def _listed(tool: Tool, compact: bool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not tool.operation.writes, open_world_hint=False)
    if tool.operation.writes:
        hints.destructive_hint = tool.name in _DESTRUCTIVE
        hints.idempotent_hint = tool.name in _IDEMPOTENT
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=None if compact else tool.output_schema,  # which would demand structured content
        annotations=hints,
    )


class _Input(anyio.AsyncFile[str]):
    """Standard input that can be ended early. With the SDK's, SIGTERM waits for the next line."""

    def __init__(self) -> None:
        super().__init__(open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._pump, args=[asyncio.get_running_loop()], daemon=True).start()

    def _pump(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop closed first
            try:
                for line in self.wrapped:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(self.end)

    def end(self) -> None:
        self._lines.put_nowait("")

    async def readline(self) -> str:
        return await self._lines.get()
