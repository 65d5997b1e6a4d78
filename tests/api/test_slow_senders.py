"""A sender that stalls, or has no token, holds neither memory nor a connection for long."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from fleetlore.app import create_app
from fleetlore.cli import http
from fleetlore.store.connection import Store
from fleetlore.store.fake import FakeStorage
from tests.servers import HOST

STATS = "/v1/spaces/default/stats"


@asynccontextmanager
async def served(*, open_access=True):
    """The server of `fleetlore serve`. Gives its URL, and a function that dials it and sends some bytes."""
    store, stop, writers = Store(FakeStorage().address), asyncio.Event(), []

    async def dial(sent):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writers.append(writer)
        writer.write(sent)
        return reader, writer

    with http.listen(HOST, 0, "--port") as listener:
        url = f"http://{HOST}:{listener.getsockname()[1]}"
        serving = asyncio.create_task(http.serve(create_app(store, open_access=open_access), listener, stop))
        try:
            async with asyncio.timeout(8):
                yield url, dial
        finally:
            for writer in writers:
                writer.close()
            stop.set()
            await serving
            await store.close()


def head(path, length):
    return f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n".encode()


async def status(reader):
    return int((await reader.readline()).split()[1])


async def send_until_closed(reader, writer, piece):
    with suppress(ConnectionError):
        closed = asyncio.create_task(reader.read())
        while not closed.done():
            writer.write(piece)
            await asyncio.sleep(0.01)
        await closed


@pytest.mark.parametrize(("path", "refusal"), [(STATS, 401), ("/mcp", 401), ("/console/sign-in", 413)])
async def test_a_large_body_without_a_token_is_refused_before_it_is_sent(path, refusal):
    async with served(open_access=False) as (_, dial):
        reader, _ = await dial(head(path, 4_000_000))
        assert await status(reader) == refusal


async def test_the_oldest_stalled_upload_makes_room_for_a_new_one(monkeypatch):
    monkeypatch.setattr("fleetlore.server.body._UNFINISHED_BYTES", 2500)
    async with served() as (url, dial), httpx.AsyncClient(base_url=url) as client:
        uploads = []
        for _ in range(3):
            uploads.append(await dial(head(STATS, 1002) + b" " * 1000))
            assert (await client.post(STATS)).status_code == 200
        assert await status(uploads[0][0]) == 503
        for reader, writer in uploads[1:]:
            writer.write(b"{}")
            assert await status(reader) == 200


@pytest.mark.parametrize(
    ("opening", "piece"),
    [
        (b"", b""),
        (b"POST /mcp HTTP/1.1\r\nx: ", b"y"),
        (b"GET /healthz HTTP/1.1\r\n\r\nGET /healthz HTTP/1.1\r\nx: ", b"y"),
        (head(STATS, 4_000_000), b" "),
    ],
    ids=["silence", "half a head", "half a second head", "a refused body"],
)
async def test_a_connection_that_brings_no_request_is_closed(monkeypatch, opening, piece):
    monkeypatch.setattr("fleetlore.server.heads._HEAD_SECONDS", 0.2)
    async with served(open_access=False) as (_, dial):
        reader, writer = await dial(opening)
        await send_until_closed(reader, writer, piece)
        assert reader.exception() or reader.at_eof()


async def test_endless_headers_are_cut_off():
    async with served() as (_, dial):
        reader, writer = await dial(b"GET /healthz HTTP/1.1\r\nx: ")
        await send_until_closed(reader, writer, b"y" * 20_000)
        assert reader.exception() or reader.at_eof()


async def test_a_request_may_take_longer_than_its_headers_may(monkeypatch):
    monkeypatch.setattr("fleetlore.server.heads._HEAD_SECONDS", 0.3)
    async with served() as (_, dial):
        reader, writer = await dial(head(STATS, 2))
        await asyncio.sleep(0.6)
        writer.write(b"{}")
        assert await status(reader) == 200
