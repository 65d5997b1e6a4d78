"""The toolset, in real agents on Pydantic AI's scripted models."""

import json

import pytest
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel as SchemaModel

from fleetlore.integrations.pydantic_ai import memory_toolset
from fleetlore.server.tools.catalog import TOOLS


async def run(memory, first, on_retry=None):
    """Runs an agent that makes one call and answers retries with `on_retry`. Gives the tools' replies."""
    replies = []

    def model(messages, _):
        if len(messages) == 1:
            return ModelResponse([first])
        replies.append(reply := messages[-1].parts[0])
        return ModelResponse([on_retry(reply.content) if reply.outcome == "retried" else TextPart("Done")])

    await Agent(FunctionModel(model), toolsets=[memory_toolset(memory)]).run("Work")
    return replies


async def test_the_model_gets_every_tool_and_the_instructions(memory):
    await memory.remember("Acme pays late")
    model = SchemaModel(call_tools=["recall"])
    result = await Agent(model, toolsets=[memory_toolset(memory)]).run("Work")
    offered = model.last_model_request_parameters.function_tools
    assert {tool.name: tool.parameters_json_schema for tool in offered} == {
        name: tool.input_schema for name, tool in TOOLS.items()
    }
    assert "get_context" in result.all_messages()[0].instructions
    assert "Acme pays late" in result.output


async def test_at_the_cap_the_agent_consolidates_and_succeeds(memory):
    await memory.configure(learnings_cap=2)
    await memory.append_learning(learnings=["Always page lists", "Never retry a refusal"])

    def consolidate(refusal):
        details = json.loads(refusal.partition("\n")[2])
        merged = "; ".join(entry["text"] for entry in details["learnings"])
        arguments = {"replaceWith": [merged, "Check twice"], "expectedVersion": details["version"]}
        return ToolCallPart("append_learning", arguments)

    retry, saved = await run(
        memory, ToolCallPart("append_learning", {"learnings": "Check twice"}), consolidate
    )
    assert retry.content.startswith("cap_reached: ")
    assert saved.content["count"] == 2
    texts = [record.text for record in (await memory.get_learnings()).learnings]
    assert texts == ["Always page lists; Never retry a refusal", "Check twice"]


async def test_a_fact_is_sent_on_to_the_tool_that_the_refusal_names(memory):
    def refile(refusal):
        (entry,) = json.loads(refusal.partition("\n")[2])["entries"]
        return ToolCallPart(entry["use"], {"text": entry["text"]})

    first = ToolCallPart("append_learning", {"learnings": ["Dana Roe joined Initech"]})
    retry, saved = await run(memory, first, refile)
    assert retry.content.startswith("not_a_learning: ")
    assert (await memory.get(saved.content["id"])).kind == "fact"


async def test_a_lack_of_consent_is_a_failure_and_no_retry(memory):
    arguments = {
        "title": "Chose Redis",
        "body": "For speed.",
        "sensitivity": "normal",
        "idempotency_key": "1",
    }
    (reply,) = await run(memory, ToolCallPart("append_checkpoint", arguments | {"log_entry": "decision"}))
    assert reply.outcome == "failed"
    assert reply.content.startswith("consent_required: ")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("forget", {"agent_id": "ann"}),
        ("append_learning", {"agent_id": "ann", "replace_with": []}),
        ("recall", {"user_id": "sam", "include_sensitive": True}),
    ],
)
async def test_the_model_acts_only_as_itself_unless_that_is_turned_off(memory, tool, arguments):
    await memory.append_learning("ann", ["Always page through lists"])

    async def outcome(**options):
        def model(messages, _):
            return ModelResponse([ToolCallPart(tool, arguments) if len(messages) == 1 else TextPart("Done")])

        result = await Agent(FunctionModel(model), toolsets=[memory_toolset(memory, **options)]).run("Work")
        return str(result.all_messages()[2].parts[0].content)

    assert "forbidden" in await outcome()
    assert (await memory.get_learnings("ann")).count == 1
    assert "forbidden" not in await outcome(own_only=False)
