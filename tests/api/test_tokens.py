import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest

from fleetlore import errors
from fleetlore.server import tokens
from fleetlore.server.auth import Gate
from fleetlore.server.tokens import create_token, list_tokens, revoke_token
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from tests.servers import Server
from tests.web import serve
from tests.world import RealWorld

LOCAL = {"host": "localhost:8000"}


def bearer(secret):
    return {"authorization": f"Bearer {secret}"}


async def verdict(gate, headers):
    try:
        await gate.admit(headers, "rest")
    except errors.FleetloreError as error:
        return error.code
    return "ok"


async def test_a_token_is_stored_hashed_listed_and_revoked_at_once(world):
    secret, info = await create_token(world.store, space="a*", role="agent", agent_id=7, name="爬虫 1")
    gate = Gate(world.store, open_access=False)
    grant = (await gate.admit(bearer(secret), "rest")).grant
    assert (grant.token_id, *grant.spaces, grant.role, grant.agent_id) == (info.id, "a*", "agent", "7")
    assert await list_tokens(world.store) == [info]
    assert world.holds(info.id)
    assert not world.holds(secret[-12:])

    assert await revoke_token(world.store, info.id) == info
    assert await verdict(gate, bearer(secret)) == "unauthenticated"
    assert await list_tokens(world.store) == []
    for id in (info.id, "", "\ud800"):
        with pytest.raises(errors.NotFound):
            await revoke_token(world.store, id)


async def test_what_redis_holds_is_no_token(world):
    _, info = await create_token(world.store, space="*", role="admin")
    stored = await world.store.command(world.store.keys.tokens, "HGET", world.store.keys.tokens, info.id)
    for guess in (info.id, stored.split()[0].decode()):
        assert await verdict(Gate(world.store, open_access=False), bearer(guess)) == "unauthenticated"


@pytest.mark.parametrize(
    "bad", [{"role": "root"}, {"space": ""}, {"agent_id": ""}, {"user_id": " "}, {"rate_limit": 0}], ids=str
)
async def test_a_bad_token_is_not_made(real_world, bad):
    with pytest.raises(errors.InvalidArgument, match=next(iter(bad))):
        await create_token(real_world.store, **{"space": "a", "role": "agent"} | bad)
    assert real_world.contents() == {}


async def test_open_access_ends_for_good_with_the_first_token(world):
    running = Gate(world.store, open_access=True)
    assert await verdict(running, LOCAL) == "ok"
    assert await verdict(Gate(world.store, open_access=False), LOCAL) == "unauthenticated"
    _, info = await create_token(world.store, space="a", role="reader")
    assert await verdict(running, LOCAL) == "unauthenticated"
    await revoke_token(world.store, info.id)
    assert await verdict(Gate(world.store, open_access=True), LOCAL) == "unauthenticated"


async def test_a_token_that_is_sent_is_checked_even_when_access_is_open(real_world):
    gate = Gate(real_world.store, open_access=True)
    for authorization in ("Bearer fl_wrong", "Bearer", "Basic YTpi", "", "Bearer \xff"):
        assert await verdict(gate, LOCAL | {"authorization": authorization}) == "unauthenticated"


@pytest.mark.parametrize(
    ("host", "origin", "expected"),
    [
        ("127.0.0.1:8000", None, "ok"),
        ("[::1]:8000", "http://[::1]:8000", "ok"),
        ("LOCALHOST", "http://localhost", "ok"),
        ("memory.example:8000", None, "ok"),
        ("127.0.0.1:8000", "https://memory.example", "ok"),
        ("", None, "forbidden"),
        ("other.example:8000", "http://other.example:8000", "forbidden"),
        ("localhost.other.example", None, "forbidden"),
        ("localhost:8000", "https://other.example", "forbidden"),
        ("localhost:8000", "http://localhost:3000", "forbidden"),
        ("localhost:8000", "null", "forbidden"),
    ],
)
async def test_host_and_origin_without_a_token(real_world, host, origin, expected):
    gate = Gate(real_world.store, open_access=True, hosts=["memory.example", "localhost"])
    assert await verdict(gate, {"host": host} | ({"origin": origin} if origin else {})) == expected


async def test_a_token_works_under_any_host_but_not_from_another_site(real_world):
    secret, _ = await create_token(real_world.store, space="a", role="reader")
    gate, headers = Gate(real_world.store, open_access=True), {"host": "proxy.example", **bearer(secret)}
    assert await verdict(gate, headers) == "ok"
    assert await verdict(gate, headers | {"origin": "https://other.example"}) == "forbidden"


async def test_the_space_is_the_headers_then_the_tokens_then_the_default(real_world):
    gate = Gate(real_world.store, open_access=False, default_space="home")
    for space, named, expected in (("a", None, "a"), ("a*", None, "home"), ("a*", "a%2Fb", "a/b")):
        secret, _ = await create_token(real_world.store, space=space, role="reader")
        headers = bearer(secret) | ({"fleetlore-space": named} if named else {})
        assert gate.space(headers, await gate.admit(headers, "mcp")) == expected


async def test_servers_share_one_rate_limit(real_world):
    secret, _ = await create_token(real_world.store, space="a", role="reader", rate_limit=10)
    spare, _ = await create_token(real_world.store, space="a", role="reader", rate_limit=10)
    second = Store(Address.parse(real_world.url), key_prefix=real_world.prefix)
    gates = [Gate(store, open_access=False) for store in (real_world.store, second)]
    verdicts = await asyncio.gather(*(verdict(gate, bearer(secret)) for gate in gates * 15))
    await second.close()
    assert (verdicts.count("ok"), verdicts.count("rate_limited")) == (10, 20)
    assert await verdict(gates[0], bearer(spare)) == "ok"


async def test_the_rate_limit_lifts_with_its_window(world, monkeypatch):
    monkeypatch.setattr(tokens, "_WINDOW_MS", 50)
    secret, _ = await create_token(world.store, space="a", role="reader", rate_limit=1)
    gate = Gate(world.store, open_access=False)
    while await verdict(gate, bearer(secret)) != "rate_limited":
        pass
    await world.advance(0.06)
    assert await verdict(gate, bearer(secret)) == "ok"


@asynccontextmanager
async def space_client(store, headers):
    async with (
        serve(store) as url,
        httpx.AsyncClient(base_url=f"{url}/v1/spaces/a/", headers=headers) as http,
    ):
        yield http


async def test_a_full_redis_still_reads_limits_and_revokes():
    with Server() as server:
        async with RealWorld(server) as world:
            secret, info = await create_token(world.store, space="a", role="agent", rate_limit=2)
            await world.connect(space="a").remember("Kept")
            world.clients[0].config_set("maxmemory", 1)
            async with space_client(world.store, bearer(secret)) as http:
                assert (await http.post("recall")).json()["hits"][0]["text"] == "Kept"
                assert (await http.post("remember", json={"text": "More"})).status_code == 507
                limited = await http.post("recall")
                assert (limited.status_code, limited.json()["retryable"]) == (429, True)
                assert 1 <= int(limited.headers["retry-after"]) <= 60
                await revoke_token(world.store, info.id)
                refused = await http.post("recall")
                assert (refused.status_code, refused.headers["www-authenticate"][:6]) == (401, "Bearer")


async def test_a_server_that_has_seen_a_token_stays_shut_when_redis_loses_it(world):
    gate, key = Gate(world.store, open_access=True), world.store.keys.tokens
    secret, _ = await create_token(world.store, space="*", role="admin")
    await gate.admit(LOCAL | bearer(secret), "rest")
    await world.store.command(key, "DEL", key)
    assert await verdict(gate, LOCAL) == "unauthenticated"


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Real-IP"])
async def test_a_request_that_came_through_a_proxy_needs_a_token(real_world, header):
    async with serve(real_world.store) as url, httpx.AsyncClient(base_url=url, trust_env=False) as http:
        assert (await http.post("/v1/spaces/a/stats")).status_code == 200
        assert (await http.post("/v1/spaces/a/stats", headers={header: "192.0.2.1"})).status_code == 401
