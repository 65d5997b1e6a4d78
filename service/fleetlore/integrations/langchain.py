"""Middleware for LangChain's agents, which adds a run's context to the system message."""

from collections.abc import Awaitable, Callable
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


class MemoryState(AgentState[Any]):
    memory_run: NotRequired[Annotated[str, OmitFromInput]]
    # No checkpoint holds it, since an erasure could not reach it there. A resumed run reads it again.
    memory_block: NotRequired[Annotated[str, UntrackedValue, PrivateStateAttr]]


class MemoryMiddleware(AgentMiddleware[MemoryState, Any]):
    """Gives each run its context, and its name as `memory_run`. `options` are those of `get_context`.

    `memory` is a client, or a function that gives one for a run's `Runtime`.
    """

    state_schema = MemoryState

    def __init__(self, memory: Client | Callable[[Runtime[Any]], Client], **options: Any) -> None:
        self._memory, self._options = memory, options

    def before_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        run = self._name(runtime)
        return {"memory_run": run, "memory_block": self._read(state, runtime, run)}

    async def abefore_agent(self, state: MemoryState, runtime: Runtime[Any]) -> dict[str, Any]:
        run = self._name(runtime)
        return {"memory_run": run, "memory_block": await self._aread(state, runtime, run)}

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        state: Any = request.state
        if (block := state.get("memory_block")) is None:
            block = self._read(state, request.runtime, state.get("memory_run") or self._name(request.runtime))
        return handler(_with_block(request, block))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        state: Any = request.state
        if (block := state.get("memory_block")) is None:
            run = state.get("memory_run") or self._name(request.runtime)
            block = await self._aread(state, request.runtime, run)
        return await handler(_with_block(request, block))

    def _name(self, runtime: Runtime[Any]) -> str:
        return current_run(client_for(self._memory, runtime)) or str(uuid4())

    def _read(self, state: MemoryState, runtime: Runtime[Any], run: str) -> str:
        if not isinstance(memory := client_for(self._memory, runtime), SyncMemory):
            raise InvalidArgument("memory: give a SyncMemory, or run the agent with ainvoke or astream.")
        return read_block(memory, _task(state), run, self._options)

    async def _aread(self, state: MemoryState, runtime: Runtime[Any], run: str) -> str:
        return await aread_block(client_for(self._memory, runtime), _task(state), run, self._options)


def _task(state: MemoryState) -> str:
    return next(
        (str(said.text) for said in reversed(state["messages"]) if isinstance(said, HumanMessage)), ""
    )


def _with_block(request: ModelRequest[Any], block: str) -> ModelRequest[Any]:
    if not block:
        return request
    system = request.system_message or SystemMessage("")
    if isinstance(system.content, str):
        content: Any = f"{system.content}\n\n{block}".lstrip("\n")
    else:  # its parts may carry a provider's cache marks
        content = [*system.content, {"type": "text", "text": block}]
    return request.override(system_message=system.model_copy(update={"content": content}))
