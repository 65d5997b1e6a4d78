"""The block that a framework's run starts with. A run goes on without it while memory is down."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fleetlore import FleetloreError, Memory, SyncMemory
from fleetlore.contract.arguments import as_query

Client = Memory | SyncMemory
_log = logging.getLogger("fleetlore")


def run_of(memory: Client) -> str | None:
    """The run that a client names, by `using` or FLEETLORE_RUN."""
    return _inner(memory)._caller.run


def space_of(memory: Client) -> str:
    return _inner(memory)._space


def _inner(memory: Client) -> Memory:
    return memory._memory if isinstance(memory, SyncMemory) else memory


def client_for(memory: Client | Callable[[Any], Client], context: object) -> Client:
    return memory(context) if callable(memory) else memory


def read_block(memory: SyncMemory, task: str, run: int | str | None, options: Mapping[str, Any]) -> str:
    with _surviving_an_outage():
        return memory.get_context(query=as_query(task), run=run, **options).prompt
    return ""


async def aread_block(memory: Client, task: str, run: int | str | None, options: Mapping[str, Any]) -> str:
    if isinstance(memory, SyncMemory):
        return await asyncio.to_thread(read_block, memory, task, run, options)
    with _surviving_an_outage():
        return (await memory.get_context(query=as_query(task), run=run, **options)).prompt
    return ""


@contextmanager
def _surviving_an_outage() -> Iterator[None]:
    """A bad option or token is raised, since no later run would fare better."""
    try:
        yield
    except FleetloreError as error:
        if error.status < 500 and not error.retryable:
            raise
        _log.warning("The agent runs without memory (%s).", error.code)
