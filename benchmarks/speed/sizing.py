"""Costs that have no target, but that sizing needs: a write that travels alone, and a job."""

import asyncio
import time

from benchmarks.speed.harness import Report, bench, facts
from benchmarks.speed.web import running
from fleetlore import Memory
from fleetlore.queue import Queue

WRITES, JOBS = 10_000, 10_000


async def run(report: Report) -> None:
    async with bench() as b, Queue.connect(b.server.url) as queue:
        alone = await b.rate(lambda fact: b.memory.remember(**fact), list(facts(WRITES, 1)), callers=1)
        report.note(f"a write with one caller: {alone.redis_us:.0f} µs of Redis")

        cpu = await b.redis_cpu()
        jobs = [await queue.submit(Memory.remember, **fact) for fact in facts(JOBS, 2)]
        with running("fleetlore", "worker", "--url", b.server.url, "--log-level", "warning"):
            await jobs[0].result(timeout=60)
            start, done = time.perf_counter(), (await b.memory.stats()).stored
            async with asyncio.timeout(300):
                while (await b.memory.stats()).stored < WRITES + JOBS:
                    await asyncio.sleep(0.1)
            rate = (WRITES + JOBS - done) / (time.perf_counter() - start)
        each = (await b.redis_cpu() - cpu) / JOBS * 1e6
        report.note(
            f"one worker on a backlog: {rate:,.0f} jobs/s, {each:.0f} µs of Redis each, with submitting"
        )
