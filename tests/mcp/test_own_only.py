"""By default the tools act as their own agent and user alone."""

import pytest

from fleetlore import Memory
from fleetlore.server import tokens
from tests import web


@pytest.fixture
async def fleet(real_world):
    memory = real_world.connect(agent_id="ann")
    await memory.append_learning(learnings=["Always page through lists"])
    await memory.remember("Staging is in Oslo", tags=["infra"])
    await memory.remember_in_partition("task", "A note", session_id="run")
    return memory


@pytest.fixture(params=["stdio", "stdio to a server", "http", "http with the header"])
async def connect(request, real_world, stdio, http):
    async with web.serve(real_world.store, own_only=request.param != "http with the header") as url:
        me = {"agent_id": "bo", "user_id": "pat"}
        headers = {"Fleetlore-Agent-Id": "bo", "Fleetlore-User-Id": "pat"}
        yield {
            "stdio": lambda: stdio(url=real_world.url, key_prefix=real_world.prefix, **me),
            "stdio to a server": lambda: stdio(url=url, **me),
            "http": lambda: http(url, headers),
            "http with the header": lambda: http(url, headers | {"Fleetlore-Own-Only": "true"}),
        }[request.param]


async def test_a_model_cannot_erase_what_is_anothers(fleet, connect):
    (fact,) = (await fleet.list_records("fact")).records
    checkpoint = {"title": "Tea", "body": "Likes tea.", "sensitivity": "normal", "idempotency_key": "k"}
    async with connect() as client:
        for tool, arguments in [
            ("forget", {"agent_id": "ann"}),
            ("forget", {"ids": [fact.id]}),
            ("append_learning", {"agent_id": "ann", "replace_with": []}),
            ("remember", {"text": "In her name", "agent_id": "ann"}),
            ("append_checkpoint", checkpoint | {"user_id": "sam"}),
            ("close_partition", {"name": "task"}),
            ("close_session", {"session_id": "run"}),
        ]:
            assert (await client.call_tool(tool, arguments)).content[0].text.startswith("forbidden: "), tool
        await client.call_tool("remember", {"text": "Production is in Lima", "tags": ["infra"]})
        assert len((await client.call_tool("recall", {"tags": ["infra"]})).structured_content["hits"]) == 2
        assert (await client.call_tool("forget", {"tag": "infra"})).structured_content["erased"] == 1
        saved = (await client.call_tool("append_checkpoint", checkpoint)).structured_content
        assert (await fleet.get(saved["id"])).provenance.token_id is None
        assert (await client.call_tool("forget", {"agent_id": "bo"})).structured_content["erased"] == 1
    left = (await fleet.stats()).records
    assert left == {"fact": 1, "learning": 1, "partition": 1, "journal": 0, "checkpoint": 0}


async def test_a_client_that_names_no_agent_acts_as_none(fleet, real_world, http):
    async with web.serve(real_world.store) as url, http(url, {}) as client:
        assert (await client.call_tool("append_learning", {"agent_id": "ann", "replace_with": []})).is_error
        assert (await client.call_tool("forget", {"agent_id": "ann"})).is_error
        assert (await client.call_tool("forget", {"tag": "infra"})).structured_content["erased"] == 0
        async with Memory.connect(url) as operator:
            assert (await operator.forget(tag="infra")).erased == 1


async def test_a_client_that_names_nobody_reaches_nothing_personal_by_id(fleet, real_world, http):
    note = await fleet.append_checkpoint("Knee", "Has a bad knee.", "sensitive", "k", user_id="sam")
    (rule,) = (await fleet.get_learnings()).learnings
    async with web.serve(real_world.store) as url, http(url, {}) as client:
        for tool, arguments in [
            ("recall", {"user_id": "sam", "include_sensitive": True}),
            ("get_context", {"user_id": "sam"}),
            ("get", {"id": note.id}),
            ("get", {"id": rule.id}),
        ]:
            assert (await client.call_tool(tool, arguments)).is_error, tool
        judged = await client.call_tool("credit", {"ids": [rule.id, note.id], "outcome": "bad"})
        assert judged.structured_content["updated"] == []


async def test_an_admins_token_is_confined_too(fleet, real_world, http):
    secret, _ = await tokens.create_token(real_world.store, role="admin", space="*")
    headers = {"Authorization": f"Bearer {secret}", "Fleetlore-Agent-Id": "bo"}
    async with web.serve(real_world.store) as url, http(url, headers) as client:
        assert (await client.call_tool("forget", {"agent_id": "ann"})).is_error


@pytest.mark.parametrize("way", ["flag", "header", "variable"])
async def test_it_can_be_turned_off(fleet, real_world, http, stdio, way):
    headers = {"Fleetlore-Own-Only": "false"} if way == "header" else {}
    async with (
        web.serve(real_world.store, own_only=way != "flag") as url,
        stdio(url=url, own_only=0) if way == "variable" else http(url, headers) as client,
    ):
        assert (await client.call_tool("forget", {"agent_id": "ann"})).structured_content["erased"] == 3


async def test_a_model_reads_only_the_other_spaces_that_the_command_names(real_world, stdio):
    for space in ("company", "globex"):
        await real_world.connect(space=space).remember(f"The safe of {space} is blue")
    flags = ["--read-space", "company"]
    async with stdio(flags=flags, url=real_world.url, key_prefix=real_world.prefix) as client:
        allowed, refused = [await client.call_tool("recall", {"spaces": [s]}) for s in ("company", "globex")]
    assert [hit["space"] for hit in allowed.structured_content["hits"]] == ["company"]
    assert refused.content[0].text.startswith("forbidden: ")


async def test_a_model_with_a_token_for_all_customers_reads_only_its_own(real_world, serve, http):
    said = {"customer-acme": "blue", "customer-globex": "green", "company": "red"}
    for space, colour in said.items():
        await real_world.connect(space=space).remember(f"The safe is {colour}")
    secret, _ = await tokens.create_token(
        real_world.store, space="customer-*", read_spaces=["company"], role="agent", agent_id="bo"
    )
    headers = {"Authorization": f"Bearer {secret}", "Fleetlore-Space": "customer-acme"}
    async with serve() as url, http(url, headers) as client:
        for tool in ("recall", "get_context"):
            allowed, refused, unknown = [
                await client.call_tool(tool, {"query": "safe", "spaces": ["company", other], "run": other})
                for other in ("customer-acme", "customer-globex", "customer-none")
            ]
            assert {hit["space"] for hit in allowed.structured_content["hits"]} == {
                "customer-acme",
                "company",
            }
            assert refused.content[0].text.startswith("forbidden: ")
            assert refused.content == unknown.content
    assert (await real_world.connect(space="customer-acme").impact()).runs == 1
