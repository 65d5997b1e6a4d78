"""A reader in a process of its own, with a Redis of its own, running this checkout's code or a commit's."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import uvloop

from benchmarks.speed import spaces
from benchmarks.speed.harness import latencies
from fleetlore import Memory

RELEASE = "5dcd04c"
REPOSITORY = Path(__file__).parents[2]
_PACKAGES = ("service", "workers")


@contextmanager
def checkout(commit: str | None) -> Iterator[dict[str, str]]:
    """The environment in which Python imports a commit's fleetlore, or this checkout's."""
    with tempfile.TemporaryDirectory() as folder:
        if commit:
            archive = subprocess.check_output(["git", "archive", commit, *_PACKAGES], cwd=REPOSITORY)
            subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        root = Path(folder if commit else REPOSITORY)
        yield os.environ | {"PYTHONPATH": os.pathsep.join(str(root / each) for each in _PACKAGES)}


class Turn(NamedTuple):
    times: list[float]  # of each call, in ms
    redis: float  # its CPU for them all, in ms


class Side:
    def __init__(self, stack: ExitStack, commit: str | None, kept: Path) -> None:
        self._env, self._kept = stack.enter_context(checkout(commit)), kept / (commit or "this")
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = stack.enter_context(subprocess.Popen(_COMMAND, env=self._env, **pipes))
        self.url = ""

    async def open(self, locomo: Path | None, size: int) -> None:
        """Turns to a space of that size, of LoCoMo's words or of made-up ones."""
        self.url = await self._send("open", str(self._kept), locomo and str(locomo), size)

    async def ask(self, queries: list[str], operation: str = "recall", **arguments: Any) -> Turn:
        return Turn(*await self._send("ask", queries, operation, arguments))

    def ask_cold(self, query: str) -> float:
        """The first recall of a new process, with its connecting, in ms."""
        return float(subprocess.check_output([*_COMMAND, self.url, query], env=self._env))

    async def _send(self, *request: Any) -> Any:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(await asyncio.to_thread(self._process.stdout.readline))


async def _serve() -> None:
    async with AsyncExitStack() as stack:
        while line := await asyncio.to_thread(sys.stdin.readline):
            match json.loads(line):
                case ["open", kept, locomo, size]:
                    await stack.aclose()
                    words = spaces.Real(Path(locomo)) if locomo else spaces.MadeUp()
                    b = await stack.enter_async_context(spaces.filled(Path(kept), words, size))
                    reply: Any = b.server.url
                case ["ask", queries, operation, arguments]:
                    memory = b.memory.using(user_id=spaces.USER)
                    call, before = getattr(memory, operation), await b.redis_cpu()
                    times = await latencies(lambda q, call=call, a=arguments: call(query=q, **a), queries)
                    reply = times, (await b.redis_cpu() - before) * 1000
            print(json.dumps(reply), flush=True)


async def _ask_once(url: str, query: str) -> None:
    async with Memory.connect(url, agent_id="bench") as memory:
        start = time.perf_counter()
        await memory.recall(query)
        print((time.perf_counter() - start) * 1000)


_COMMAND = [sys.executable, "-m", __spec__.name]

if __name__ == "__main__":
    uvloop.run(_ask_once(*sys.argv[1:]) if sys.argv[1:] else _serve())
