"""200 agents in four processes do mixed work for a minute, as fast as they can, beside two workers.

With LoCoMo, facts, entries and notes are its turns, and queries its questions.
"""

import asyncio
import itertools
import multiprocessing
import random
import resource
import sys
import time
from array import array
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.speed import corpus, spaces
from benchmarks.speed.harness import Report, bench
from benchmarks.speed.web import running
from fleetlore import FleetloreError, Memory

PROCESSES, AGENTS, SECONDS = 4, 50, 60
MIX = {
    "recall": 25,
    "journal": 25,
    "partition": 20,
    "fact": 12,
    "credit": 12,
    "checkpoint": 3,
    "learning": 2,
    "close": 1,
}
Outcome = tuple[Counter[str], "array[float]", list[float]]


async def agent(
    memory: Memory,
    name: str,
    words: spaces.Words,
    ids: list[str],
    counts: Counter[str],
    times: "array[float]",
) -> None:
    rng, end, scratch = random.Random(name), time.monotonic() + SECONDS, f"{name}-0"
    texts, sentences = words.texts(rng.getrandbits(48), 10**9), corpus.texts(10**9, rng.getrandbits(32))
    for n in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(1)):
        (kind,), text, start = rng.choices(list(MIX), list(MIX.values())), next(texts), time.perf_counter()
        try:
            match kind:
                case "recall":
                    await memory.recall(words.query_about(text, rng), partitions=[scratch])
                case "journal":
                    await memory.append_journal(text if n % 4 else f"Routine check {n % 50} passed")
                case "partition":
                    await memory.remember_in_partition(scratch, text)
                case "fact":
                    await memory.remember(text)
                case "credit":
                    await memory.credit([rng.choice(ids)], "good")
                case "checkpoint":  # a note or a rule is one plain sentence
                    await memory.append_checkpoint(
                        f"Note {n}", next(sentences), "normal", str(n), user_id=name
                    )
                case "learning":
                    await memory.append_learning(replace_with=[f"Always check {next(sentences)}"])
                case "close":
                    receipt = await memory.close_partition(scratch)
                    counts["closed"] += receipt.erased
                    scratch = f"{name}-{n}"
        except FleetloreError as error:
            kind = f"error {error.code}"
        counts[kind] += 1
        times.append(time.perf_counter() - start)


async def agents(url: str, process: int, words: spaces.Words, ids: list[str]) -> Outcome:
    counts, times, peaks = Counter[str](), array("f"), []
    async with Memory.connect(url) as memory:
        names = [f"agent-{process}-{n}" for n in range(AGENTS)]
        working = asyncio.gather(
            *(agent(memory.using(agent_id=n), n, words, ids, counts, times) for n in names)
        )
        for _ in range(4):
            await asyncio.sleep(SECONDS / 4)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        await working
    return counts, times, peaks


def process(url: str, number: int, words: spaces.Words, ids: list[str]) -> Outcome:
    return uvloop.run(agents(url, number, words, ids))


async def run(report: Report) -> None:
    words = spaces.words_of(report)
    async with bench() as b:
        ids, memory = await b.fill("remember", ({"text": text} for text in words.texts(0, 1000))), b.memory
        worker = ("fleetlore", "worker", "--url", b.server.url, "--log-level", "warning")
        # Forked from a small server process, so that peak memory is each process's own.
        pool = ProcessPoolExecutor(PROCESSES, multiprocessing.get_context("forkserver"))
        with running(*worker), running(*worker), pool:
            jobs = [pool.submit(process, b.server.url, n, words, ids) for n in range(PROCESSES)]
            outcomes = await asyncio.gather(*map(asyncio.wrap_future, jobs))
            start = time.monotonic()
            while time.monotonic() - start < 120:
                stats = await memory.stats()
                if not stats.backlog.merges + stats.backlog.erasures:
                    break
                await asyncio.sleep(0.25)
            drained = time.monotonic() - start
        counts = sum((outcome[0] for outcome in outcomes), Counter[str]())
        stored = {
            "fact": stats.records["fact"] - len(ids),
            "checkpoint": stats.records["checkpoint"],
            "partition": stats.records["partition"] + counts["closed"],
            "journal": stats.stored - sum(n for kind, n in stats.records.items() if kind != "journal"),
            "credit": sum([(await memory.get(id)).credit.good for id in ids]),
        }
    times = np.concatenate([outcome[1] for outcome in outcomes]) * 1000
    p50, p99 = np.percentile(times, [50, 99])
    report.note(f"{len(times) / SECONDS:,.0f} calls/s, p50 {p50:.0f} ms, p99 {p99:.0f} ms; {dict(counts)}")
    report.add("fleet: errors", "", sum(n for kind, n in counts.items() if kind.startswith("error")))
    report.add(
        "fleet: counts that are off", str(stored), sum(stored[kind] != counts[kind] for kind in stored)
    )
    report.add("fleet: seconds to drain the backlog", "", drained, most=60)
    peaks = np.max([outcome[2] for outcome in outcomes], axis=0)
    detail = "MiB at each quarter: " + ", ".join(f"{peak:.0f}" for peak in peaks)
    report.add("fleet: process memory, end / half way", detail, peaks[3] / peaks[1], most=1.1)


if __name__ == "__main__":
    uvloop.run(run(Report(locomo=Path(sys.argv[1]) if sys.argv[1:] else None)))
