"""The one line that gives a run its context, in each framework's own agent with a fake model."""

import asyncio
import pickle

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.test import TestModel as SchemaModel

from fleetlore import Memory, SyncMemory
from fleetlore.errors import InvalidArgument
from fleetlore.integrations.langchain import MemoryMiddleware
from fleetlore.integrations.openai_agents import MemoryFilter
from fleetlore.integrations.pydantic_ai import MemoryContext
from tests.servers import reserved_port

OWN, FACT = "Answer briefly.", "Acme pays {{late}} in {days}"


def look() -> str:
    """Looks something up."""
    return "Nothing"


class Chat(GenericFakeChatModel):
    """Calls the tool and then answers, run after run. Keeps its system messages."""

    seen: list

    def __init__(self):
        call = [{"name": "look", "args": {}, "id": "1"}]
        answers = [AIMessage("Done", tool_calls=calls) for calls in (call, [], call, [])]
        super().__init__(messages=iter(answers), seen=[])

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        self.seen.append(messages[0].content)
        return super()._generate(messages, *args, **options)


def scripted():
    return ScriptedModel([[function_call("look", {}, call_id="1")], [assistant_message("Done")]] * 2)


# Each makes a run of two model calls, named "ticket", and gives the instructions of both.
async def in_pydantic_ai(memory, task, **options):
    capabilities = [MemoryContext(memory, **options)]
    agent = pydantic_ai.Agent(SchemaModel(), instructions=OWN, tools=[look], capabilities=capabilities)
    result = await agent.run(task, run_id="ticket")
    return [message.instructions for message in result.all_messages()[::2]]


async def in_langchain(memory, task, **options):
    middleware = [MemoryMiddleware(memory, **options)]
    agent = create_agent(model := Chat(), [look], system_prompt=OWN, middleware=middleware)
    await agent.ainvoke({"messages": task}, {"configurable": {"memory_run": "ticket"}})
    return model.seen


async def in_openai_agents(memory, task, **options):
    agent = agents.Agent(
        "Bot", instructions=OWN, model=(model := scripted()), tools=[agents.function_tool(look)]
    )
    await agents.Runner.run(agent, task, run_config=config(MemoryFilter(memory, "ticket", **options)))
    return [call.system_instructions for call in model.calls]


def config(filter):
    return agents.RunConfig(call_model_input_filter=filter, tracing_disabled=True)


each_framework = pytest.mark.parametrize("run", [in_pydantic_ai, in_langchain, in_openai_agents])


@pytest.fixture
def blocking(real_world):
    with SyncMemory.connect(real_world.url, key_prefix=real_world.prefix, agent_id="bot") as memory:
        yield memory


@each_framework
async def test_every_call_of_a_run_has_the_block_of_one_read(memory, run, monkeypatch):
    fact = await memory.remember(FACT, tags=["acme"])
    await memory.remember("Acme is in Oslo")
    reads, read = [], memory.get_context
    monkeypatch.setattr(memory, "get_context", lambda **given: reads.append(given) or read(**given))
    first, second = await run(memory, "When does Acme pay?", tags=["acme"])
    assert first == second
    assert (first.startswith(f"{OWN}\n\n<memory>"), FACT in first, len(reads)) == (True, True, 1)
    assert (await memory.get_run("ticket")).shown == [fact.id]


@each_framework
async def test_a_blocking_client_and_a_huge_broken_task_serve_too(blocking, run):
    blocking.remember(FACT)
    assert FACT in (await run(blocking, "log \ud800 line\n" * 10_000 + "When does Acme pay?"))[0]


@each_framework
@pytest.mark.parametrize("scheme", ["redis", "http"])
async def test_while_memory_is_down_the_agent_runs_without_it(run, scheme, caplog):
    with reserved_port() as port:
        memory = Memory.connect(f"{scheme}://127.0.0.1:{port}", timeout=0.1)
        assert await run(memory, "When does Acme pay?") == [OWN, OWN]
        await memory.close()
    assert (caplog.text.count("runs without memory (unavailable)"), "Acme" in caplog.text) == (1, False)


@each_framework
async def test_a_bad_option_is_raised(blocking, run):
    with pytest.raises(InvalidArgument, match="max_tokens"):
        await run(blocking, "Work", max_tokens=1)


@pytest.mark.parametrize("is_async", [False, True])
async def test_no_checkpoint_holds_the_block_and_a_resumed_run_reads_it_again(blocking, is_async):
    blocking.remember(FACT)
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    middleware = [MemoryMiddleware(lambda runtime: blocking.using(agent_id=runtime.context))]
    agent = create_agent(
        model := Chat(), [look], middleware=middleware, checkpointer=saver, interrupt_before=["tools"]
    )

    def invoke(given):
        if is_async:
            return agent.ainvoke(given, thread, context="ann")
        return asyncio.to_thread(agent.invoke, given, thread, context="ann")

    paused, done = await invoke({"messages": "When does Acme pay?"}), await invoke(None)
    assert [FACT in seen for seen in model.seen] == [True, True]
    assert (done.keys(), done["memory_run"]) == ({"messages", "memory_run"}, paused["memory_run"])
    assert blocking.get_run(done["memory_run"]).agent_id == "ann"
    kept = pickle.dumps([dict(saver.blobs), dict(saver.writes)])
    assert (b"When does" in kept, FACT.encode() in kept) == (True, False)
    assert (await invoke({"messages": "And Globex?"}))["memory_run"] != done["memory_run"]


def test_no_stream_shows_the_block(blocking):
    blocking.remember(FACT)
    agent = create_agent(model := Chat(), [look], middleware=[MemoryMiddleware(blocking)])
    streamed = list(agent.stream({"messages": "When does Acme pay?"}, stream_mode=["values", "updates"]))
    assert (FACT in model.seen[0], FACT in str(streamed)) == (True, False)


def test_a_system_message_in_parts_keeps_them(blocking):
    part = {"type": "text", "text": OWN, "cache_control": {"type": "ephemeral"}}
    middleware = [MemoryMiddleware(blocking)]
    agent = create_agent(model := Chat(), [look], system_prompt=SystemMessage([part]), middleware=middleware)
    agent.invoke({"messages": "Work"})
    own, block = model.seen[1]
    assert (own, block["text"][:8]) == (part, "<memory>")


async def test_a_blocking_agent_asks_for_a_blocking_client(real_world):
    agent = create_agent(Chat(), middleware=[MemoryMiddleware(real_world.connect())])
    with pytest.raises(InvalidArgument, match="SyncMemory"):
        agent.invoke({"messages": "Work"})


@pytest.mark.parametrize("options", [{}, {"auto_previous_response_id": True}])
async def test_a_filter_that_is_used_again_shows_nothing_that_was_erased(memory, options):
    fact = await memory.remember(FACT)
    agent = agents.Agent("Bot", model=(model := scripted()), tools=[agents.function_tool(look)])
    task = [{"role": "user", "content": [{"type": "input_text", "text": "When does Acme pay?"}]}]
    reused = config(MemoryFilter(memory, "ticket"))
    await agents.Runner.run(agent, task, run_config=reused, **options)
    await memory.forget([fact.id])
    await agents.Runner.run(agent, task, run_config=reused, **options)
    assert [FACT in call.system_instructions for call in model.calls] == [True, True, False, False]
