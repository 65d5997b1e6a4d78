"""Who is calling over HTTP, and what reaches logs and metrics."""

import logging

import httpx
import pytest
from prometheus_client import REGISTRY

from fleetlore.server.tokens import create_token


def rpc(tool, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }


async def post(url, body, headers=None):
    headers = {"accept": "application/json, text/event-stream"} | (headers or {})
    async with httpx.AsyncClient(trust_env=False) as client:
        return await client.post(f"{url}/mcp", json=body, headers=headers)


async def token(world, role, **bound):
    return (await create_token(world.store, space="sales", role=role, **bound))[0]


@pytest.mark.parametrize(
    ("open_access", "headers", "status", "code"),
    [
        (False, {}, 401, "unauthenticated"),
        (False, {"authorization": "Bearer unknown"}, 401, "unauthenticated"),
        (True, {"origin": "https://elsewhere.example"}, 403, "forbidden"),
        (True, {"host": "elsewhere.example"}, 403, "forbidden"),
    ],
)
async def test_the_gate_answers_with_a_problem(serve, real_world, open_access, headers, status, code):
    async with serve(open_access) as url:
        response = await post(url, rpc("remember", text="zebra"), headers)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.headers["content-type"] == "application/problem+json"
    assert ("www-authenticate" in response.headers) is (status == 401)
    assert not real_world.holds("zebra")


async def test_a_token_decides_the_space_the_agent_and_the_role(serve, http, real_world):
    writer, reader = await token(real_world, "agent", agent_id="ann"), await token(real_world, "reader")
    async with serve(open_access=False) as url:
        async with http(url, {"authorization": f"Bearer {writer}"}) as client:
            await client.call_tool("remember", {"text": "Mine"})
            as_another = await client.call_tool("remember", {"text": "Theirs", "agent_id": "bo"})
        async with http(url, {"authorization": f"Bearer {reader}"}) as client:
            as_reader = await client.call_tool("remember", {"text": "A reader's"})
    assert all(result.content[0].text.startswith("forbidden: ") for result in (as_another, as_reader))
    records = (await real_world.connect(space="sales").list_records()).records
    assert [(record.text, record.agent_id) for record in records] == [("Mine", "ann")]


async def test_headers_name_the_space_and_the_user(serve, http, real_world):
    checkpoint = {"title": "Tea", "body": "Likes tea.", "sensitivity": "normal", "idempotency_key": "1"}
    async with serve() as url, http(url, {"fleetlore-space": "home", "fleetlore-user-id": "ann"}) as client:
        await client.call_tool("append_checkpoint", checkpoint)
    assert len((await real_world.connect(space="home", user_id="ann").recall("tea")).hits) == 1
    assert not (await real_world.connect(space="home").recall("tea")).hits


async def test_stdio_serves_a_remote_server(serve, stdio, real_world):
    secret = await token(real_world, "agent", agent_id="ann")
    async with serve(open_access=False) as url, stdio(url=url, token=secret, space="sales") as client:
        saved = await client.call_tool("remember", {"text": "Far away", "tags": "remote"})
        refused = await client.call_tool("get", {"id": "none"})
    assert (await real_world.connect(space="sales").get(saved.structured_content["id"])).agent_id == "ann"
    assert refused.content[0].text.startswith("not_found: ")


async def test_no_text_reaches_the_debug_logs_of_a_host_program(serve, caplog):
    caplog.set_level(logging.DEBUG)
    async with serve() as url:
        assert (await post(url, {"jsonrpc": "2.0", "text": "zebra"})).status_code == 400
        assert "result" in (await post(url, rpc("remember", text="zebra"))).json()
    assert "remember over mcp: ok" in caplog.text
    assert "zebra" not in caplog.text


async def test_calls_are_counted_by_operation_and_outcome(serve):
    def counts():
        labels = {"operation": "append_journal", "interface": "mcp"}
        return [
            REGISTRY.get_sample_value("fleetlore_calls_total", labels | {"code": code}) or 0
            for code in ("ok", "invalid_argument")
        ]

    saved, refused = counts()
    async with serve() as url:
        await post(url, rpc("memory_append", text="Swept"))
        await post(url, rpc("append_journal", text="Swept", tags="[a, b]"))
    assert counts() == [saved + 1, refused + 1]


async def test_an_agent_id_of_any_size_is_echoed(serve):
    async with serve() as url:
        call = rpc("append_learning", agent_id=2**70, learnings=["Always page lists"])
        response = await post(url, call, {"Fleetlore-Own-Only": "false"})
    assert response.json()["result"]["structuredContent"]["agent_id"] == 2**70
