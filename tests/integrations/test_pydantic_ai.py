"""The toolset, in real agents on Pydantic AI's scripted models."""

import json

import pytest
from pydantic_ai import Agent
from pydantic_ai.messages import (
    BinaryContent,
    ModelRequest,
    ModelResponse,
    TextContent,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel as SchemaModel

from fleetlore.integrations.pydantic_ai import MemoryContext, memory_toolset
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
    assert json.loads(saved.content)["count"] == 2
    texts = [record.text for record in (await memory.get_learnings()).learnings]
    assert texts == ["Always page lists; Never retry a refusal", "Check twice"]


@pytest.mark.parametrize("at_once", [1, 3])
async def test_a_model_that_keeps_appending_at_the_cap_still_finishes(memory, at_once):
    await memory.configure(learnings_cap=1)
    await memory.append_learning(learnings=["Always page lists"])
    outcomes = []

    def model(messages, _):
        outcomes.append(getattr(messages[-1].parts[0], "outcome", None))
        calls = [ToolCallPart("append_learning", {"learnings": "Check twice"}) for _ in range(at_once)]
        return ModelResponse(calls if len(outcomes) < 10 else [TextPart("Done")])

    assert (await Agent(FunctionModel(model), toolsets=[memory_toolset(memory)]).run("Work")).output == "Done"
    assert outcomes[1:5] == ["retried", "retried", "retried", "failed"]


async def test_two_toolsets_serve_one_agent(memory):
    await memory.remember("Acme pays late")
    await (company := memory.using(space="company")).remember("Offices shut in July")
    toolsets = [memory_toolset(memory), memory_toolset(company).prefixed("company")]
    model = SchemaModel(call_tools=["recall", "company_recall"])
    result = await Agent(model, toolsets=toolsets, capabilities=[MemoryContext(memory)]).run("Work")
    assert [(await each.impact()).runs for each in (memory, company)] == [1, 0]
    said = json.loads(result.output)
    assert ("Acme" in said["recall"], "July" in said["company_recall"]) == (True, True)


async def test_results_are_compact(memory):
    await memory.remember("Filler words go here. " * 2000 + "Acme pays late.")
    (hits,) = await run(memory, ToolCallPart("recall", {"query": "acme"}))
    assert "Acme pays late" in hits.content and len(hits.content) < 2000
    (block,) = await run(memory, ToolCallPart("get_context", {"query": "acme"}))
    assert block.content.startswith("<memory>")


@pytest.mark.parametrize("holdout", [0, 0.5])
async def test_the_models_own_reads_belong_to_the_run(memory, holdout, monkeypatch):
    monkeypatch.setattr("fleetlore.memory.runs.noting.draw", lambda run, purpose: 0.0)
    await memory.configure(holdout=holdout)
    fact = await memory.remember("Acme pays late")
    model = SchemaModel(call_tools=["recall"])
    agent = Agent(model, toolsets=[memory_toolset(memory)], capabilities=[MemoryContext(memory)])
    result = await agent.run("Unrelated words", run_id="ticket-1")
    assert (await memory.get_run("ticket-1")).shown == ([] if holdout else [fact.id])
    assert ("Acme" in result.output) is not bool(holdout)


async def test_the_task_is_the_prompts_text_or_else_the_historys_last(memory):
    tea, _ = await memory.remember("Ann drinks tea"), await memory.remember("Acme pays late")
    agent = Agent(SchemaModel(), capabilities=[MemoryContext(memory)])
    history = [ModelRequest([UserPromptPart("Which tea?")])]
    parts = [BinaryContent(b"acme", media_type="image/png"), TextContent("Which tea?")]
    for result in await agent.run(parts), await agent.run(message_history=history):
        assert (await memory.get_run(result.run_id)).shown == [tea.id]


async def test_each_run_can_have_its_own_client(memory):
    await memory.append_learning("ann", ["Always page lists"])
    capability = MemoryContext(lambda context: memory.using(agent_id=context.deps, run=f"of-{context.deps}"))
    agent = Agent(SchemaModel(), capabilities=[capability])
    for name in "ann", "bo":
        await agent.run("Work", deps=name)
        assert len((await memory.get_run(f"of-{name}")).shown) == (name == "ann")


async def test_a_fact_is_sent_on_to_the_tool_that_the_refusal_names(memory):
    def refile(refusal):
        (entry,) = json.loads(refusal.partition("\n")[2])["entries"]
        return ToolCallPart(entry["use"], {"text": entry["text"]})

    first = ToolCallPart("append_learning", {"learnings": ["Dana Roe joined Initech"]})
    retry, saved = await run(memory, first, refile)
    assert retry.content.startswith("not_a_learning: ")
    assert (await memory.get(json.loads(saved.content)["id"])).kind == "fact"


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
