"""An OpenAI Agents SDK agent that keeps its memory in fleetlore, over MCP.

Needs `pip install openai-agents`, OPENAI_API_KEY, and the `fleetlore` command on PATH:

    python examples/openai_agents.py "Acme pays in 30 days. Remember that."
    python examples/openai_agents.py "When does Acme pay?"
"""

import asyncio
import os
import sys

from agents import Agent, Model, Runner
from agents.mcp import MCPServerStdio


async def run(task: str, model: Model | str | None = None) -> str:
    # A stdio server inherits few variables, so hand on FLEETLORE_URL and its like.
    settings = {name: value for name, value in os.environ.items() if name.startswith("FLEETLORE_")}
    words = ["mcp", "--compact", "--agent-id", "assistant"]
    command = {"command": "fleetlore", "args": words, "env": settings}
    async with MCPServerStdio(command, cache_tools_list=True, client_session_timeout_seconds=30) as memory:
        agent = Agent(
            name="Assistant",
            instructions=f"Answer briefly.\n\n{memory.session.instructions}",
            mcp_servers=[memory],
            model=model,
        )
        return (await Runner.run(agent, task)).final_output


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(asyncio.run(run(sys.argv[1])))
