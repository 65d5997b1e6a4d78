"""Middleware for LangChain's agents, which adds a run's context to the system message."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated, Any, NotRequired
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import OmitFromInput, PrivateStateAttr
from langchain_core.messages import HumanMessage, SystemMessage
from langgraph.channels import UntrackedValue
from langgraph.runtime import Runtime

from fleetlore import SyncMemory
from fleetlore.errors import InvalidArgument
from fleetlore.integrations._context import Client, aread_block, client_for, read_block
from fleetlore.integrations.langgraph import current_run

__all__ = ["MemoryMiddleware"]

_RUNS_KEPT = 1024  # with more at once, some read their block again


class MemoryState(AgentState[Any]):
    memory_run: NotRequired[Annotated[str, OmitFromInput]]
    # State is streamed to users and checkpointed, so it holds only a key to the block. A resumed run has
    # none, and reads the block anew: some of it may have been erased meanwhile.
    memory_key: NotRequired[Annotated[str, UntrackedValue, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any]):
    """Gives each run its context, and its name as `memory_run`. `options` are those of `get_context`.

    `memory` is a client, or a function that gives one for a run's `Runtime`.
    """

    state_schema = MemoryState

    def __init__(self, memory: Client | Callable[[Runtime[Any]], Client], **options: Any) -> None:
        self._memory, self._options = memory, options
        self._kept: Callable[[str], dict[str, str]] = lru_cache(_RUNS_KEPT)(lambda key: {})

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        key = str(uuid4())
        return {"memory_run": current_run(client_for(self._memory, runtime)) or key, "memory_key": key}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        if not isinstance(memory := client_for(self._memory, request.runtime), SyncMemory):
            raise InvalidArgument("memory: give a SyncMemory, or run the agent with ainvoke or astream.")
        kept, task, run = self._look_up(request.state)
        if not kept:
            kept["block"] = read_block(memory, task, run, self._options)
        return handler(_with_block(request, kept["block"]))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        kept, task, run = self._look_up(request.state)
        if not kept:
            memory = client_for(self._memory, request.runtime)
            kept["block"] = await aread_block(memory, task, run, self._options)
        return await handler(_with_block(request, kept["block"]))

    def _look_up(self, state: Any) -> tuple[dict[str, str], str, str | None]:
        """Where a run's block is kept, its task, and its name."""
        kept = self._kept(state["memory_key"]) if "memory_key" in state else {}
        tasks = (str(said.text) for said in reversed(state["messages"]) if isinstance(said, HumanMessage))
        return kept, next(tasks, ""), state.get("memory_run")


def _with_block(request: ModelRequest[Any], block: str) -> ModelRequest[Any]:
    if not block:
        return request
    system = request.system_message or SystemMessage("")
    if isinstance(system.content, str):
        content: Any = f"{system.content}\n\n{block}".lstrip("\n")
    else:  # its parts may carry a provider's cache marks
        content = [*system.content, {"type": "text", "text": block}]
    return request.override(system_message=system.model_copy(update={"content": content}))
