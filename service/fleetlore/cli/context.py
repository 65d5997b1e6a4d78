"""`context`: the block for a prompt, printed for a person, a script or a coding agent's hook."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from fleetlore.cli.common import CLIENT_FLAGS, AsJson, ReadSpaces, RunName, command, from_stdin, open_memory
from fleetlore.cli.terminal import plain, print_json, warn
from fleetlore.errors import InvalidArgument

if TYPE_CHECKING:
    from fleetlore.contract.settings import Settings

_HOOK_TOKENS = 2400  # Claude Code passes on 10,000 characters
# Claude Code submits a background task's notice as if it were a prompt.
_NOTICE = re.compile(r"\s*(<system-reminder>[^<]*)?<task-notification>")
_GRACE = 2.0  # seconds beyond --timeout, to start up and to report its own error


class HookNeverFails(TyperCommand):
    """Claude Code erases the user's prompt when a hook exits with 2, as bad usage otherwise does."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _forgiven("--hook" in args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _forgiven(ctx.params["hook"]):
            return super().invoke(ctx)


@contextmanager
def _forgiven(is_hook: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_hook:
            raise
        if not isinstance(error, typer.Exit):  # its error has been printed already
            warn(f"No memory was loaded. {error}")
        raise typer.Exit from None


@command(CLIENT_FLAGS)
async def context(
    settings: "Settings",
    ctx: typer.Context,
    query: Annotated[
        list[str] | None, typer.Argument(help="The task, or - for stdin. None gives the newest.")
    ] = None,
    max_tokens: Annotated[int, typer.Option(help="The block's size, roughly.")] = 2000,
    partition: Annotated[list[str] | None, typer.Option(help="Read this partition too. Repeatable.")] = None,
    read_space: ReadSpaces = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only records with this tag. Repeatable.")] = None,
    run: RunName = None,
    hook: Annotated[
        bool, typer.Option("--hook", help="Run as a Claude Code hook: read its JSON, and never fail or hang.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print the block of rules and memories for an agent's prompt."""
    words = " ".join(query or ())
    asked: dict[str, Any] = {
        "max_tokens": max_tokens,
        "partitions": partition,
        "spaces": read_space,
        "tags": tag,
        "run": run,
    }
    if hook:
        if ctx.obj is not None:  # `main` puts the process's start time there
            _end_process(settings.timeout + _GRACE, since=ctx.obj)
        return await _answer_hook(settings, words, asked | {"max_tokens": min(max_tokens, _HOOK_TOKENS)})
    async with open_memory(settings) as memory:
        found = await memory.get_context(query=from_stdin(words), **asked)
        return print_json(found) if as_json else _print(found.prompt)


async def _answer_hook(settings: "Settings", words: str, asked: dict[str, Any]) -> None:
    from fleetlore.contract.arguments import as_query

    event, prompt = _read_event()
    if prompt and _NOTICE.match(prompt):
        return
    async with open_memory(settings) as memory:
        found = await memory.get_context(query=as_query(prompt or words), **asked)
        if prompt is not None and event != "SubagentStart":
            # A prompt without a word, such as "?", gets the newest records, which the session's start gave.
            if any(hit.relevance for hit in found.hits):
                _print(f"{found.prompt}\nThe query for this block was the user's prompt.")
        elif found.learnings or found.hits or found.standing:
            if event == "SubagentStart":  # whose plain output reaches no model
                output = {"hookEventName": event, "additionalContext": found.prompt}
                typer.echo(json.dumps({"hookSpecificOutput": output}))
            else:
                _print(found.prompt)


def _read_event() -> tuple[str | None, str | None]:
    """The event's name, and its prompt if it has one."""
    try:
        given = json.loads(sys.stdin.buffer.read().strip() or "{}")
        prompt = given.get("prompt")
        return given.get("hook_event_name"), None if prompt is None else prompt.strip()
    except (ValueError, AttributeError):
        raise InvalidArgument("--hook: standard input is not a hook's JSON object.") from None


def _end_process(seconds: float, since: float) -> None:
    """Ends it in time, even if it waits on a lock, a name server or a model's download."""

    def give_up() -> None:
        warn(f"The hook gave up after {seconds:g} seconds.")
        os._exit(0)

    timer = threading.Timer(since + seconds - time.monotonic(), give_up)
    timer.daemon = True
    timer.start()


def _print(block: str) -> None:
    typer.echo("\n".join(map(plain, block.split("\n"))).encode())  # UTF-8, whatever the locale
