"""A Pydantic AI agent that gets its context unasked, and learns from an outcome. Needs FLEETLORE_URL."""

from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

from fleetlore import SyncMemory
from fleetlore.integrations.pydantic_ai import MemoryContext

with SyncMemory.connect(space="example-pydantic-ai", agent_id="support") as memory:
    memory.remember("A stuck export is fixed by clearing its lock file")
    restart = memory.remember("A stuck export needs a restart")
    agent = Agent(TestModel(), capabilities=[MemoryContext(memory)])  # TestModel stands in for yours

    first = agent.run_sync("The export is stuck")
    memory.report_outcome(first.run_id, "bad", used=[restart.id])  # later, from any process
    second = agent.run_sync("The export is stuck")

    for result in first, second:
        print("Best hit:", memory.get(memory.get_run(result.run_id).shown[0]).text)
