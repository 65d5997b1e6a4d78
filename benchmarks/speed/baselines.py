"""Serves an empty FastAPI route, an empty Starlette one and an echo tool, on the port that is given."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send


async def echo(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=(params.arguments or {})["text"])])


tools = Server("echo", on_call_tool=echo, get_tool_input_schema=lambda name: None)
tools.middleware.clear()  # as fleetlore does
sessions = StreamableHTTPSessionManager(tools, stateless=True, json_response=True)


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with sessions.run():
        yield


class Mcp:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await sessions.handle_request(scope, receive, send)


async def bare(request: Request) -> Response:
    await request.body()
    return Response(b"{}", media_type="application/json")


app = FastAPI(lifespan=lifespan, openapi_url=None)
app.add_route("/bare", bare, ["POST"])
app.add_route("/mcp", Mcp(), ["POST"])


@app.post("/empty")
async def empty(body: dict[str, Any]) -> dict[str, Any]:
    return {}


if __name__ == "__main__":
    uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", access_log=False, server_header=False)
