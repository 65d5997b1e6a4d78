"""For Pydantic AI: a capability that gives each run its context, and the MCP server's tools as a toolset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import FunctionToolset, ModelRetry, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import TextContent, UserPromptPart

from fleetlore import Memory, errors
from fleetlore.integrations._context import Client, aread_block, client_for, run_of, space_of
from fleetlore.server.tools import catalog
from fleetlore.server.tools.compact import bounded, compact_text

__all__ = ["MemoryContext", "memory_toolset"]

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


@dataclass
class _Briefing(AbstractCapability[Any]):
    space: str
    run: str
    block: str = field(repr=False)

    def get_instructions(self) -> Callable[[], str]:
        # A function's text counts as dynamic, and so goes after the instructions that a provider caches.
        return lambda: self.block


class MemoryContext(AbstractCapability[Any]):
    """Adds each run's context to its instructions, under its `run_id`. `options` are those of `get_context`.

    `memory` is a client, or a function that gives one for a run's `RunContext`.
    """

    def __init__(self, memory: Client | Callable[[RunContext[Any]], Client], **options: Any) -> None:
        self._memory, self._options = memory, options

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        memory = client_for(self._memory, ctx)
        run = run_of(memory) or str(ctx.run_id)
        return _Briefing(space_of(memory), run, await aread_block(memory, _task(ctx), run, self._options))


def _task(context: RunContext[Any]) -> str:
    """A run without a prompt goes on with the last one of its history."""
    earlier = [p.content for said in context.messages for p in said.parts if isinstance(p, UserPromptPart)]
    prompt = context.prompt or (earlier[-1] if earlier else "")
    parts = [prompt] if isinstance(prompt, str) else prompt
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def memory_toolset(
    memory: Memory,
    *,
    max_retries: int = 3,
    own_only: bool = True,
    id: str | None = None,
    read_spaces: Sequence[str] = (),
) -> FunctionToolset[Any]:
    """The tools and their instructions, for the space, agent and user of `memory`.

    Unless `own_only` is false, the model can act as no other agent or user, and can read no other spaces than
    `read_spaces`. Through a server, the token names those. Durable execution needs an `id`.
    """
    memory = memory._confined(read_spaces) if own_only else memory
    return FunctionToolset(
        [_bound(tool, memory) for tool in catalog.TOOLS.values()],
        id=id,
        instructions=catalog.INSTRUCTIONS,
        max_retries=max_retries,
    )


def _bound(tool: catalog.Tool, memory: Memory) -> Tool[Any]:
    async def call(context: RunContext[Any], /, **given: Any) -> str:
        # The model's own reads belong to the run too, or it could read what a holdout keeps from it.
        briefings = (each for each in context.capabilities.values() if isinstance(each, _Briefing))
        run = next((each.run for each in briefings if each.space == space_of(memory)), None)
        try:
            arguments = tool.mend(given)
            result = await getattr(memory.using(run=run), tool.name)(**bounded(arguments))
        except errors.FleetloreError as error:
            # One retry too many would end the whole run.
            may_retry = isinstance(error, _CORRECTABLE) and context.retry < context.max_retries
            raise (ModelRetry if may_retry else ToolFailed)(catalog.refusal_text(error)) from error
        return compact_text(tool.name, arguments, catalog.result_data(result))

    return Tool.from_schema(call, tool.name, tool.description, tool.input_schema, takes_ctx=True)
