"""The tools, as the official client sees them over each transport."""

import json
from contextlib import asynccontextmanager

import jsonschema
import pytest

from fleetlore.contract.operations import OPERATIONS
from fleetlore.server.tools.catalog import TOOLS

CHECKPOINT = {"title": "Likes tea", "body": "Green tea, no sugar.", "sensitivity": "normal"}


@pytest.fixture
def connect(real_world, serve, http, stdio):
    @asynccontextmanager
    async def connected(transport="http", mode="auto"):
        if transport == "stdio":
            async with stdio(
                mode, url=real_world.url, key_prefix=real_world.prefix, agent_id="bot", user_id="default"
            ) as client:
                yield client
        else:
            async with (
                serve() as url,
                http(url, {"fleetlore-agent-id": "bot", "fleetlore-user-id": "default"}, mode) as client,
            ):
                yield client

    return connected


async def refusal(client, tool, arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert result.structured_content is None
    return result.content[0].text


async def test_the_list_is_small_plain_and_complete(connect):
    async with connect() as client:
        tools = (await client.list_tools()).tools
        assert "get_context" in client.instructions
    listing = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(tools) <= 18
    assert len(listing) < 25_000
    assert "$ref" not in listing
    for tool in tools:
        operation = OPERATIONS[tool.name]
        assert operation.role != "admin"
        assert tool.annotations.read_only_hint is not operation.writes
        replaces = tool.name in ("update", "forget", "remember", "report_outcome")
        assert tool.annotations.destructive_hint or not replaces
        assert list(tool.input_schema["properties"]) == list(operation.signature.parameters)
        assert list(tool.output_schema["properties"]) == list(operation.result.model_fields)
        assert all(argument["description"] for argument in tool.input_schema["properties"].values())
        for schema in tool.input_schema, tool.output_schema:
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
            assert not {"anyOf", "oneOf", "allOf"} & schema.keys()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_every_tool_gives_what_its_schema_says(connect, transport, mode):
    called = set()

    async def call(tool, /, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        jsonschema.validate(result.structured_content, TOOLS[tool].output_schema)
        assert json.loads(result.content[0].text) == result.structured_content
        assert ":null" not in result.content[0].text
        called.add(tool)
        return result.structured_content

    async with connect(transport, mode) as client:
        fact = (await call("remember", text="Acme pays in 30 days", key="terms", tags="acme"))["id"]
        await call("credit", ids=fact, outcome="+1", weight="2", warrant="invoice 17")
        record = await call("get", id=fact)
        assert (record["credit"]["good_warranted"], record["warrants"][0]["text"]) == (2, "invoice 17")
        assert (await call("history", key="terms"))["records"][0]["tags"] == ["acme"]

        assert (await call("update", id=fact, text="Acme pays in 45 days", tags=[], metadata={}))[
            "id"
        ] == fact
        assert (await call("get", id=fact))["tags"] == ["acme"]

        assert (await call("append_learning", agentId="bot", learnings="Always page"))["agent_id"] == "bot"
        assert (await call("get_learnings", agent_id="bot"))["count"] == 1
        assert (await call("append_journal", text="Billed Acme", wait="true", tags=None))["status"] == "added"

        saved = await call("append_checkpoint", **CHECKPOINT, idempotencyKey="1", topic="Preferences")
        assert (await call("get", id=saved["id"]))["provenance"]["interface"] == "mcp"
        unsaved = CHECKPOINT | {"sensitivity": "private", "idempotency_key": "2"}
        assert (await call("append_checkpoint", **unsaved))["status"] == "not_saved"

        assert (await call("open_partition", name="job", max_records="5", session_id="s"))["max_records"] == 5
        await call("remember_in_partition", partition="job", text="Acme draft")
        assert (await call("list_partitions"))["partitions"][0]["count"] == 1
        hits = (await call("recall", query="acme", partitions="job"))["hits"]
        assert sorted(hit["kind"] for hit in hits) == ["fact", "journal", "partition"]
        assert "Always page" in (await call("get_context", query="acme", run="7"))["prompt"]
        assert (await call("report_outcome", run=7, outcome="0.5"))["outcome"] == 0.5

        assert (await call("close_partition", name="job"))["erased"] == 1
        assert (await call("close_session", session_id="s"))["erased"] == 0
        assert (await call("forget", ids=[fact]))["erased"] == 2  # with the wording that the update replaced
        assert (await refusal(client, "get", {"id": fact})).startswith("not_found: id:")
    assert called == TOOLS.keys()


async def test_unlisted_names_work_and_other_operations_do_not(connect, real_world):
    async with connect() as client:
        await client.call_tool("memory_append", {"text": "Swept the queue"})
        await client.call_tool("prometheor_append_checkpoint", CHECKPOINT | {"idempotencyKey": "1"})
        for name in OPERATIONS.keys() - TOOLS.keys():
            assert (await refusal(client, name, {})).startswith("not_found: There is no tool")
    records = (await real_world.connect(user_id="default").list_records()).records
    assert [record.kind for record in records] == ["checkpoint", "journal"]


async def test_the_cap_error_holds_all_that_consolidating_takes(connect, real_world):
    await real_world.connect().configure(learnings_cap=2)
    rules = ["Always page lists", "Never retry a refusal"]
    async with connect() as client:
        await client.call_tool("append_learning", {"learnings": rules})
        advice, data = (await refusal(client, "append_learning", {"learnings": "Check twice"})).split("\n")
        details = json.loads(data)
        assert advice.startswith("cap_reached: ")
        assert f"expected_version={details['version']}" in advice
        assert [entry["text"] for entry in details["learnings"]] == rules
        again = {"replace_with": [rules[0], "Check twice"], "expected_version": details["version"]}
        assert (await client.call_tool("append_learning", again)).structured_content["count"] == 2
