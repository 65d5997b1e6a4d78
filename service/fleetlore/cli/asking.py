"""Showing what a dry run would touch, and asking before the real one."""

import asyncio
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from fleetlore.cli.terminal import plain, say

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list what it would touch.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first, as it does at a terminal.")]

_SHOWN_WHEN_ASKING, _CHARACTERS = 20, 100


def should_ask(*answered: bool) -> bool:
    """Only a person is asked. A script, which has no terminal or takes the output, goes ahead."""
    return not any(answered) and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


async def show_touched(memory: "Memory", ids: Sequence[str]) -> None:
    """A line for each record. They go to standard error, since scripts read the count."""
    found = (
        (await memory.batch([{"operation": "get", "arguments": {"id": id}} for id in ids])).results
        if ids
        else []
    )
    for id, outcome in zip(ids, found, strict=True):
        record = outcome.result or {}
        parts = (part for part in record.get("contributions") or () if part["id"] == id)
        text = " ".join(next(parts, record).get("text", "").split())
        cut = text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"
        say(plain(f"{id}  {record.get('kind', ''):<10}  {cut}").rstrip(), err=True)


async def agree(memory: "Memory", ids: Sequence[str], question: str) -> None:
    """Shows the first of a dry run's ids, and ends the command unless the answer is yes."""
    await show_touched(memory, ids[:_SHOWN_WHEN_ASKING])
    if len(ids) > _SHOWN_WHEN_ASKING:
        say("…and more, which --dry-run lists.", err=True)
    await confirm(question)


async def confirm(question: str) -> None:
    """Ends the command unless the answer is yes."""
    typer.echo(f"{plain(question)} [y/N] ", nl=False, err=True)
    if (await _answer()).strip().lower() not in ("y", "yes"):
        say("Nothing was changed.", err=True)
        raise typer.Exit(1)


async def _answer() -> str:
    """Waits on the loop, so that Ctrl-C still ends the command."""
    if not sys.stdin.isatty():
        return sys.stdin.readline()
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin.fileno(), typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin.fileno())
    return sys.stdin.buffer.readline().decode(errors="replace")
