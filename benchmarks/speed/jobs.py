"""python -m benchmarks.speed.jobs [COMMIT]: real workers on a backlog of `remember` jobs, beside a commit's.

This checkout submits every backlog. Each is worked off on a new Redis, and the sides take turns.
"""

import argparse
import asyncio
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvloop

from benchmarks.speed import spaces
from benchmarks.speed.harness import Rate, Report, bench, median
from benchmarks.speed.sides import RELEASE, checkout
from fleetlore import Memory
from fleetlore.queue import Queue
from fleetlore.upkeep.health import read_health

ROUNDS, JOBS = 3, 6000


@contextmanager
def worker(url: str, env: dict[str, str]) -> Iterator[None]:
    command = [sys.executable, "-m", "fleetlore", "worker", "--url", url]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


async def work_off(texts: list[str], env: dict[str, str], workers: int) -> tuple[Rate, Rate]:
    """The rates of submitting and of running. The backlog is hidden until every worker has started."""
    async with bench() as b, Queue.connect(b.server.url, agent_id="bench") as queue, asyncio.timeout(600):
        submitted = await b.rate(lambda text: queue.submit(Memory.remember, text), texts)
        await b.bare.rename(b.store.keys.jobs, "backlog")
        with ExitStack() as stack:
            for _ in range(workers):
                stack.enter_context(worker(b.server.url, env))
            while (await read_health(b.store)).workers < workers:
                await asyncio.sleep(0.1)
            await b.bare.rename("backlog", b.store.keys.jobs)
            while (left := await b.bare.zcard(b.store.keys.jobs)) > 0.9 * len(texts):
                await asyncio.sleep(0.005)
            cpu, start = await b.redis_cpu(), time.perf_counter()
            while await b.bare.zcard(b.store.keys.jobs):
                await asyncio.sleep(0.01)
            seconds, cpu = time.perf_counter() - start, await b.redis_cpu() - cpu
        assert not await queue.failed()
        return submitted, Rate(left / seconds, cpu / left * 1e6, 0)


async def run(report: Report, commit: str = RELEASE, jobs: int = JOBS, rounds: int = ROUNDS) -> None:
    words = spaces.words_of(report)
    texts = list(words.texts(0, jobs))
    rates: defaultdict[str, list[Rate]] = defaultdict(list)
    with checkout(None) as ours, checkout(commit) as theirs:
        sides = {"one worker": (ours, 1), "two workers": (ours, 2), commit: (theirs, 1)}
        for _ in range(rounds):
            async with bench() as b:
                rates["direct"].append(await b.rate(b.memory.remember, texts))
            for name, side in sides.items():
                submitted, done = await work_off(texts, *side)
                rates["submit"].append(submitted)
                rates[name].append(done)
    found = {name: median(each) for name, each in rates.items()}
    for name, rate in found.items():
        report.note(
            f"{name}, {words.name} words: {rate.per_second:,.0f}/s, {rate.redis_us:.0f} µs of Redis each"
        )
    one, two = found["one worker"], found["two workers"]
    detail = f"{found['direct'].per_second / one.per_second:.2f} times a direct call's"
    report.add(f"a job's time / {commit}", detail, found[commit].per_second / one.per_second, most=0.33)
    detail = f"it needs three free cores; one Redis can take {1e6 / two.redis_us:,.0f} jobs a second"
    report.add("two workers' rate / one's", detail, two.per_second / one.per_second, least=1.6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=RELEASE)
    parser.add_argument("--locomo", type=Path, help="locomo10.json, for real words")
    parser.add_argument("--jobs", type=int, default=JOBS)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    given = parser.parse_args()
    uvloop.run(run(Report(locomo=given.locomo), given.commit, given.jobs, given.rounds))
