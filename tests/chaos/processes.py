"""Real `fleetlore` processes for tests that kill them or read their logs."""

import asyncio
import os
import sys

import httpx

from tests.servers import HOST


class Process:
    """`fleetlore ARGUMENTS`, logging to the file `log`. `settings` become `FLEETLORE_*` variables."""

    def __init__(self, *arguments, log, **settings):
        self._arguments = [str(argument) for argument in arguments]
        self._log = log
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("FLEETLORE_")}
        self._environment |= {f"FLEETLORE_{name.upper()}": str(value) for name, value in settings.items()}

    async def start(self):
        command = [sys.executable, "-m", "fleetlore", *self._arguments]
        with self._log.open("ab") as log:
            self._process = await asyncio.create_subprocess_exec(
                *command, env=self._environment, stdin=asyncio.subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.pid = self._process.pid

    @property
    def is_running(self):
        return self._process.returncode is None

    async def wait(self):
        return await self._process.wait()

    async def kill(self):
        if self.is_running:
            self._process.kill()
        await self.wait()

    async def stop(self):
        """Sends SIGTERM, and gives the exit code."""
        if self.is_running:
            self._process.terminate()
        return await self.wait()

    async def answers(self, port):
        """Waits until the process serves HTTP on `port`."""
        async with asyncio.timeout(90), httpx.AsyncClient(trust_env=False, verify=False) as http:
            while self.is_running:
                try:
                    return await http.get(f"http://{HOST}:{port}/healthz")
                except httpx.TransportError:
                    await asyncio.sleep(0.05)
        raise RuntimeError(f"The process exited:\n{self._log.read_text()[-2000:]}")

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *exception):
        await self.kill()
