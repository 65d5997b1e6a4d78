"""An OpenAI agent that gets its context unasked, and learns from an outcome. Needs FLEETLORE_URL."""

from agents import Agent, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message

from fleetlore import SyncMemory
from fleetlore.integrations.openai_agents import MemoryFilter

with SyncMemory.connect(space="example-openai-agents", agent_id="support") as memory:
    memory.remember("A stuck export is fixed by clearing its lock file")
    restart = memory.remember("A stuck export needs a restart")
    agent = Agent("Support", model=ScriptedModel([[assistant_message("Done")]] * 2))  # stands in for yours

    def work(ticket):
        config = RunConfig(call_model_input_filter=MemoryFilter(memory, ticket), tracing_disabled=True)
        Runner.run_sync(agent, "The export is stuck", run_config=config)
        print("Best hit:", memory.get(memory.get_run(ticket).shown[0]).text)

    work("ticket-1")
    memory.report_outcome("ticket-1", "bad", used=[restart.id])  # later, from any process
    work("ticket-2")
