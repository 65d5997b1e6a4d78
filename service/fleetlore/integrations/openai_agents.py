"""A filter for the OpenAI Agents SDK, which adds a run's context to its agents' instructions."""

from typing import Any

from agents.run_config import CallModelData, ModelInputData

from fleetlore.integrations._context import Client, aread_block

__all__ = ["MemoryFilter"]


class MemoryFilter:
    """A `call_model_input_filter` for the run named `run`. `options` are those of `get_context`."""

    def __init__(self, memory: Client, run: int | str, **options: Any) -> None:
        self._memory, self._run, self._options = memory, run, options
        self._last: tuple[str, str] | None = None  # a task and its block

    async def __call__(self, call: CallModelData[Any]) -> ModelInputData:
        items: list[Any] = call.model_data.input
        last = self._last
        # When the provider keeps the conversation, the turn after a tool's call has no user's message.
        said = [_text(item["content"]) for item in items if item.get("role") == "user"]
        task = said[-1] if said else last[0] if last else ""
        is_new_turn = not items or items[-1].get("role") in ("user", "system", "developer")
        if last is None or is_new_turn or task != last[0]:
            self._last = last = task, await aread_block(self._memory, task, self._run, self._options)
        instructions = "\n\n".join(filter(None, [call.model_data.instructions, last[1]]))
        return ModelInputData(items, instructions or None)


def _text(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
