"""A LangChain agent that gets its context unasked, and learns from an outcome. Needs FLEETLORE_URL."""

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel

from fleetlore import SyncMemory
from fleetlore.integrations.langchain import MemoryMiddleware

with SyncMemory.connect(space="example-langchain", agent_id="support") as memory:
    memory.remember("A stuck export is fixed by clearing its lock file")
    restart = memory.remember("A stuck export needs a restart")
    model = FakeListChatModel(responses=["Done"])  # stands in for yours
    agent = create_agent(model, middleware=[MemoryMiddleware(memory)])

    first = agent.invoke({"messages": "The export is stuck"})
    memory.report_outcome(first["memory_run"], "bad", used=[restart.id])  # later, from any process
    second = agent.invoke({"messages": "The export is stuck"})

    for result in first, second:
        print("Best hit:", memory.get(memory.get_run(result["memory_run"]).shown[0]).text)
