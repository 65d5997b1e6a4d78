"""A Pydantic AI toolset: the MCP server's tools, without the server."""

from typing import Any

from pydantic_ai import FunctionToolset, ModelRetry, Tool
from pydantic_ai.exceptions import ToolFailed

from fleetlore import Memory, errors
from fleetlore.server.tools import catalog

__all__ = ["memory_toolset"]

# Refusals that other arguments can overcome. A model must not argue with the rest, such as a lack of consent.
_CORRECTABLE = (
    errors.CapReached,
    errors.NotALearning,
    errors.SecretFound,
    errors.VersionConflict,
    errors.InvalidArgument,
    errors.TooLarge,
    errors.IdempotencyConflict,
)


def memory_toolset(memory: Memory, *, max_retries: int = 3, own_only: bool = True) -> FunctionToolset[Any]:
    """The tools and their instructions, for the space, agent and user of `memory`.

    Unless `own_only` is false, the model can act as no other agent or user.
    """
    memory = memory._confined() if own_only else memory
    return FunctionToolset(
        [_bound(tool, memory) for tool in catalog.TOOLS.values()],
        id="fleetlore",
        instructions=catalog.INSTRUCTIONS,
        max_retries=max_retries,
    )


def _bound(tool: catalog.Tool, memory: Memory) -> Tool[Any]:
    async def call(**given: Any) -> dict[str, Any]:
        try:
            return catalog.result_data(await getattr(memory, tool.name)(**tool.mend(given)))
        except _CORRECTABLE as error:
            raise ModelRetry(catalog.refusal_text(error)) from error
        except errors.FleetloreError as error:
            raise ToolFailed(catalog.refusal_text(error)) from error

    return Tool.from_schema(call, tool.name, tool.description, tool.input_schema)
