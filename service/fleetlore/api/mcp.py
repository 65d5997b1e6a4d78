"""The MCP server, over stdio and stateless streamable HTTP."""

import logging
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import orjson
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from fleetlore.client import Memory
from fleetlore.errors import FleetloreError
from fleetlore.memory.arguments import MAX_REQUEST_BYTES
from fleetlore.store.connection import Store
from fleetlore.store.space import Space
from fleetlore.tools import INSTRUCTIONS, TOOLS, Tool, find_tool, refusal_text, result_data

if TYPE_CHECKING:
    from fleetlore.api.auth import Gate

Context = ServerRequestContext[Any, Any]
Run = Callable[[Context, Tool, dict[str, Any]], Awaitable[BaseModel]]

_ADMITTED = "fleetlore.admitted"
# These can erase or replace what was stored before.
_DESTRUCTIVE = {"append_learning", "remember_in_partition", "close_partition", "close_session", "forget"}
# A repeat of these changes nothing, even without an idempotency key.
_IDEMPOTENT = {"remember", "append_checkpoint", "open_partition", "close_partition", "close_session"}


async def serve_stdio(memory: Memory) -> None:
    """Serves one client on standard input and output, until it leaves."""

    def run(_: Context, tool: Tool, arguments: dict[str, Any]) -> Awaitable[BaseModel]:
        method: Callable[..., Awaitable[BaseModel]] = getattr(memory, tool.name)
        return method(**arguments)

    server = _server(run)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


@asynccontextmanager
async def http_endpoint(store: Store, gate: "Gate") -> AsyncIterator[ASGIApp]:
    """The app for `/mcp`. A request that the gate turns away gets an HTTP error, as MCP clients expect."""

    async def run(context: Context, tool: Tool, arguments: dict[str, Any]) -> BaseModel:
        assert context.request is not None
        result: BaseModel = await tool.operation.run(*context.request.scope[_ADMITTED], arguments)
        return result

    sessions = StreamableHTTPSessionManager(
        _server(run), stateless=True, json_response=True, max_request_body_size=MAX_REQUEST_BYTES
    )

    async def endpoint(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        caller = await gate.admit(headers, "mcp")
        scope[_ADMITTED] = Space(store, gate.space(headers, caller)), caller
        await sessions.handle_request(scope, receive, send)

    async with sessions.run():
        yield endpoint


def _server(run: Run) -> Server[Any]:
    listing = types.ListToolsResult(tools=[_listed(tool) for tool in TOOLS.values()])

    async def list_tools(_: Context, params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            tool = find_tool(params.name)
            data = result_data(await run(context, tool, tool.mend(params.arguments or {})))
        except FleetloreError as error:
            # Text alone: some clients check even an error's structured content against the output schema.
            return types.CallToolResult(content=[types.TextContent(text=refusal_text(error))], is_error=True)
        text = types.TextContent(text=orjson.dumps(data).decode())
        return types.CallToolResult(content=[text], structured_content=data)

    _keep_payloads_out_of_logs()
    return Server(
        "fleetlore",
        version=version("fleetlore"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # Without this, the SDK lists every tool on each call to look for arguments that travel in headers.
        get_tool_input_schema=lambda name: None,
    )


def _listed(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not tool.operation.writes, open_world_hint=False)
    if tool.operation.writes:
        hints.destructive_hint = tool.name in _DESTRUCTIVE
        hints.idempotent_hint = tool.name in _IDEMPOTENT
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=hints,
    )


class _WithoutPayloads(logging.Handler):
    """Logs the SDK's warnings without their arguments and exception messages, which quote requests."""

    def emit(self, record: logging.LogRecord) -> None:
        message = str(record.msg)
        if record.exc_info and (kind := record.exc_info[0]):
            message += f" ({kind.__name__})\n{''.join(traceback.format_tb(record.exc_info[2]))}"
        logging.getLogger("fleetlore.mcp").log(record.levelno, "%s", message)


def _keep_payloads_out_of_logs() -> None:
    for name in ("mcp.server", "mcp.shared"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.WARNING)
        logger.handlers, logger.propagate = [_WithoutPayloads()], False
