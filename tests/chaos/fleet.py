"""The deployment under test, and the faults that it suffers."""

import asyncio
import json
from collections import Counter
from contextlib import AsyncExitStack

from tests.chaos.processes import Process
from tests.chaos.proxy import Proxy
from tests.servers import HOST, Server, reserved_port


class Fleet:
    """A Redis that syncs every write, and `size` API processes and workers. All traffic passes proxies."""

    def __init__(self, size):
        self._size = size
        self._done = Counter()
        self.rounds = 0

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            self.server = stack.enter_context(Server(durable=True))
            self.redis = stack.enter_context(self.server.client())
            self._log = self.server.folder / "fleetlore.log"
            self._proxies = [await stack.enter_async_context(Proxy(self.server.port))]
            self.redis_url = f"redis://{HOST}:{self._proxies[0].port}"
            self._ports, self._apis, self._workers = {}, [], []
            for _ in range(self._size):
                self._apis.append(await self._launch(stack, "serve", "--no-worker", "--port"))
                self._workers.append(await self._launch(stack, "worker", "--metrics-port"))
            self._proxies.append(await stack.enter_async_context(Proxy(*map(self._ports.get, self._apis))))
            self.api_url = f"http://{HOST}:{self._proxies[1].port}"
            for process, port in self._ports.items():
                await process.answers(port)
            self._cleanup = stack.pop_all()
        return self

    async def __aexit__(self, *exception):
        await self._cleanup.aclose()

    @property
    def faults(self):
        return {**self._done, "replies dropped": sum(proxy.dropped for proxy in self._proxies)}

    async def suffer(self, random, pause, stop):
        """Does every fault once a round, in shuffled order, until `stop` is set."""
        faults = {
            "Redis kills": self.kill_redis,
            "API kills": lambda: self._restart(random.choice(self._apis)),
            "worker kills": lambda: self._restart(random.choice(self._workers)),
            "script cache flushes": lambda: asyncio.to_thread(self.redis.script_flush),
        }
        while True:
            for name in random.sample(list(faults), len(faults)):
                await asyncio.sleep(pause * random.uniform(0.5, 1.5))
                if stop.is_set():
                    return
                await faults[name]()
                self._done[name] += 1
            self.rounds += 1

    def drop_replies(self, every):
        for proxy in self._proxies:
            proxy.drop_every = every

    def free_claims(self):
        """Spares the run the half minute in which the claims of killed workers would lapse."""
        for key in self.redis.scan_iter("fleetlore:*:lease", count=10_000):
            self.redis.delete(key)
        for key in self.redis.scan_iter("arq:in-progress:*", count=10_000):
            if self.redis.pttl(key) < 23_000:  # a younger one may be a live worker's
                self.redis.delete(key)

    async def problems(self):
        """Processes that died by themselves, and all that `fleetlore doctor` does not call ok."""
        report = self.server.folder / "doctor.json"
        report.unlink(missing_ok=True)
        async with Process("doctor", "--json", log=report, url=self.server.url) as doctor:
            await doctor.wait()
        findings = json.loads(report.read_text())["findings"]
        return [f"doctor: {finding}" for finding in findings if finding["verdict"] != "ok"] + [
            f"a process died: {self._log.read_text()[-2000:]}" for p in self._ports if not p.is_running
        ]

    async def _launch(self, stack, *arguments):
        port = stack.enter_context(reserved_port())
        process = Process(*arguments, port, log=self._log, url=self.redis_url)
        self._ports[process] = port
        return await stack.enter_async_context(process)

    async def _restart(self, process):
        if not process.is_running:
            raise RuntimeError(f"A process died by itself:\n{self._log.read_text()[-2000:]}")
        await process.kill()
        await process.start()
        await process.answers(self._ports[process])

    async def kill_redis(self):
        self.server.kill()
        await asyncio.to_thread(self.server.start)
