import asyncio
import json
from urllib.parse import quote

import httpx
import pytest

from fleetlore.contract.arguments import MAX_REQUEST_BYTES
from fleetlore.contract.operations import OPERATIONS
from fleetlore.memory.call import HANDLERS
from fleetlore.server import body
from tests.web import serve

SPACE = "/v1/spaces/default"


@pytest.fixture
async def http(real_world):
    async with serve(real_world.store) as url, httpx.AsyncClient(base_url=url) as client:
        yield client


def refusal(response):
    """A problem document's status and code."""
    document = response.json()
    assert response.headers["content-type"] == "application/problem+json"
    assert document.keys() == {"type", "title", "status", "detail", "code", "retryable", "details"}
    assert document["status"] == response.status_code
    return response.status_code, document["code"]


async def test_a_write_is_read_back_on_either_store(world):
    async with serve(world.store) as url, httpx.AsyncClient(base_url=url) as http:
        saved = await http.post(f"{SPACE}/remember", json={"text": "外币汇率", "tags": ["a,b"]})
        (hit,) = (await http.post(f"{SPACE}/recall")).json()["hits"]
    assert (hit["id"], hit["text"], hit["tags"]) == (saved.json()["id"], "外币汇率", ["a,b"])


async def test_a_refusal_carries_its_details(http, real_world):
    await real_world.connect().configure(learnings_cap=1)
    rules = {"agent_id": 7, "learnings": ["Always page lists.", "Never guess ids."]}
    response = await http.post(f"{SPACE}/append_learning", json=rules)
    assert refusal(response) == (409, "cap_reached")
    assert response.json()["details"]["version"] == 0
    assert response.json()["retryable"] is False


async def test_unknown_paths_and_methods_are_problems_too(http):
    for path in ("/nowhere", "/docs", f"{SPACE}/nothing", f"{SPACE}/", SPACE):
        assert refusal(await http.post(path)) == (404, "not_found")
    for method, path, allowed in (("GET", f"{SPACE}/stats", "POST"), ("DELETE", "/healthz", "GET")):
        response = await http.request(method, path)
        assert refusal(response) == (405, "invalid_argument")
        assert allowed in response.headers["allow"]
    for space in ("", "%20", "%FF"):
        assert refusal(await http.post(f"/v1/spaces/{space}/stats")) == (422, "invalid_argument")
    assert refusal(await http.post(f"/v1/spaces/{'a' * 201}/stats")) == (413, "too_large")


async def test_a_crash_is_a_problem_that_quotes_nothing(http, monkeypatch):
    async def crash(call):
        raise KeyError("marker")

    monkeypatch.setitem(HANDLERS, "stats", crash)
    response = await http.post(f"{SPACE}/stats")
    assert refusal(response) == (500, "internal")
    assert "marker" not in response.text


async def test_malformed_bodies_are_refused_and_write_nothing(http, real_world):
    bodies = [
        b"{",
        b"[]",
        b'{"text": "a"} x',
        b"[" * 1_000_000,
        b'{"text": ' + b"[" * 150 + b"]" * 150 + b"}",
        b'{"text": "a", "agent_id": NaN}',
        b'{"text": "a", "agent_id": 1e999}',
        b'{"text": "a", "agent_id": ' + b"9" * 1_000_000 + b"}",
        b'{"text": "\xff"}',
        b'{"text": "\xed\xa0\x80"}',
        b'{"text": "\\ud800"}',
        b'{"\\udc00": 1}',
        '{"text": "a"}'.encode("utf-16"),
        b'{"text": "a", "provenance": {}}',
    ]
    for content in bodies:
        response = await http.post(f"{SPACE}/remember", content=content)
        assert refusal(response) == (422, "invalid_argument"), content[:40]
    assert real_world.contents() == {}


async def test_no_argument_crashes_on_a_huge_number(http):
    needed = {"text": "a", "partition": "p", "name": "p", "ids": ["a"], "outcome": 1, "id": "a", "key": "k"}
    needed |= {"title": "a", "body": "a", "sensitivity": 1, "idempotency_key": "k", "session_id": "s"}
    needed |= {"agent_id": 1, "user_id": 1, "automatic_saving": "on", "learnings": ["Always page."]}
    crashed = []
    for name, operation in OPERATIONS.items():
        declared = operation.signature.parameters
        for argument in declared:
            for number in (10**30, -(10**400), [10**30]):
                given = {k: v for k, v in needed.items() if k in declared} | {argument: number}
                if (await http.post(f"{SPACE}/{name}", json=given)).is_server_error:
                    crashed.append((name, argument, str(number)[:8]))
                    await asyncio.sleep(0.01)  # uvicorn is closing that connection
    assert crashed == []


async def test_a_body_may_fill_the_limit_but_not_pass_it(http):
    full = b"{}".ljust(MAX_REQUEST_BYTES)
    assert (await http.post(f"{SPACE}/stats", content=full)).status_code == 200
    assert refusal(await http.post(f"{SPACE}/stats", content=full + b" ")) == (413, "too_large")


@pytest.mark.parametrize("path", [f"{SPACE}/remember", "/mcp", "/console"])
async def test_an_endless_body_is_refused_and_cut_off(http, path, monkeypatch):
    monkeypatch.setattr(body, "_LINGER_SECONDS", 0.2)
    reader, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
    writer.write(f"POST {path} HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n".encode())
    answer = asyncio.create_task(reader.readuntil(b"}}"))
    with pytest.raises(ConnectionError):
        while True:
            writer.write(b"10000\r\n" + b" " * 0x10000 + b"\r\n")
            await writer.drain()
            await asyncio.sleep(0)
    writer.close()
    head, _, document = (await answer).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 413")
    assert json.loads(document)["code"] == "too_large"


async def test_a_body_that_stalls_is_given_up(http, monkeypatch):
    monkeypatch.setattr(body, "_READ_SECONDS", 0.05)
    monkeypatch.setattr(body, "_LINGER_SECONDS", 0)
    reader, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
    writer.write(f"POST {SPACE}/stats HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{{".encode())
    assert (await reader.read()).startswith(b"HTTP/1.1 408")
    writer.close()


async def test_a_name_may_come_as_raw_or_percent_encoded_utf8(http):
    for sent in ("代理".encode(), quote("代理")):
        response = await http.post(f"{SPACE}/get_learnings", headers={"fleetlore-agent-id": sent})
        assert response.json()["agent_id"] == "代理"
    for sent in (b"\xff", "%ED%A0%80", ""):
        response = await http.post(f"{SPACE}/get_learnings", headers={"fleetlore-agent-id": sent})
        assert refusal(response) == (422, "invalid_argument")


async def test_the_idempotency_key_header_is_the_argument(http):
    async def write(arguments, key=None):
        headers = {"Idempotency-Key": key} if key else {}
        return await http.post(f"{SPACE}/append_journal", json=arguments, headers=headers)

    first = (await write({"text": "Once"}, "k")).json()
    assert (await write({"text": "Once", "idempotency_key": "k"})).json() == first | {"replayed": True}
    assert refusal(await write({"text": "Twice"}, "k")) == (409, "idempotency_conflict")
    assert refusal(await write({"text": "Once", "idempotency_key": "j"}, "k")) == (422, "invalid_argument")
    assert (await http.post(f"{SPACE}/stats", headers={"Idempotency-Key": "k"})).status_code == 200


async def test_a_call_id_repeats_only_the_same_write(http):
    async def write(text):
        headers = {"Fleetlore-Call-Id": "c"}
        return (await http.post(f"{SPACE}/append_journal", json={"text": text}, headers=headers)).json()["id"]

    assert await write("One") == await write("One") != await write("Another")


async def test_openapi_has_every_operation_and_argument(http):
    document = (await http.get("/openapi.json")).json()
    assert len(document["paths"]) == len(OPERATIONS)
    for name, operation in OPERATIONS.items():
        request = document["paths"][f"/v1/spaces/{{space}}/{name}"]["post"]["requestBody"]
        title = request["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        assert [*document["components"]["schemas"][title]["properties"]] == [*operation.signature.parameters]
