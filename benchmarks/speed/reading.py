"""Recall by size and beside the release; and among a million records, with filters and under writes."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed import corpus, spaces
from benchmarks.speed.harness import CALLERS, Report
from benchmarks.speed.sides import RELEASE, Side, Turn
from fleetlore import Memory

SIZE, SIZES = 1_000_000, (1000, 10_000, 100_000, 1_000_000)
WARMING, QUERIES, A_TURN, COLD = 1000, 500, 25, 7

Asker = Callable[[list[str]], Awaitable[Turn]]


class Cost(NamedTuple):
    p50: float
    p99: float
    redis: float

    def __str__(self) -> str:
        return "p50 {:.1f} ms, p99 {:.1f}, Redis {:.2f}".format(*self)


async def in_turns(askers: Mapping[Any, Asker], queries: list[str]) -> dict[Any, Cost]:
    turns: dict[Any, list[Turn]] = {name: [] for name in askers}
    for first in range(0, len(queries), A_TURN):
        for name, ask in askers.items():
            turns[name].append(await ask(queries[first : first + A_TURN]))
    return {
        name: Cost(
            *np.percentile([turn.times for turn in some], [50, 99]), sum(t.redis for t in some) / len(queries)
        )
        for name, some in turns.items()
    }


async def run(report: Report) -> None:
    words = spaces.words_of(report)
    queries = words.queries(QUERIES + WARMING)
    with ExitStack() as stack:
        side = Side(stack, None, report.kept)
        await side.open(report.locomo, SIZE)
        report.note(f"a new process's first recall: {median(map(side.ask_cold, queries[:COLD])):.0f} ms")
        await side.ask(queries[QUERIES:])
        async with Memory.connect(side.url, agent_id="bench") as memory:
            await _variants(report, words, side, memory, queries[: QUERIES // 2])
            await _under_writes(report, words, side, memory, queries[:QUERIES])


async def _variants(
    report: Report, words: spaces.Words, side: Side, memory: Memory, queries: list[str]
) -> None:
    """Every query has been asked before, so the plain recall is at its fastest."""
    await spaces.add_partition(memory, words)
    await spaces.add_person(memory, words)
    times = [r.created_at.isoformat() for r in (await memory.list_records(tags=["rare"], limit=100)).records]
    variants: dict[str, dict[str, Any]] = {
        "a tag on a tenth": {"tags": [corpus.TAGS[3]]},
        "a tag on 100": {"tags": ["rare"]},
        "not a tag": {"not_tags": [corpus.TAGS[3]]},
        "the later half": {"since": times[50]},
        "a time with 10,000": {"since": times[31], "until": times[30]},
        "an author of a quarter": {"author": "agent-1"},
        "an author of 100": {"author": "visitor"},
        "a range of metadata": {"where": {"priority": {"gte": 2}}},
        "a value on 1,000": {"where": {"customer": "c7"}},
        "in a partition": {"partitions": [spaces.PARTITION], "kinds": ["partition"]},
        "get_context": {"operation": "get_context"},
        "get_context, 1,000 checkpoints": {"operation": "get_context", "user_id": spaces.PERSON},
    }
    askers = {name: partial(side.ask, **arguments) for name, arguments in {"": {}, **variants}.items()}
    await in_turns(askers, queries[:A_TURN])
    costs = await in_turns(askers, queries)
    report.note(f"{words.name} words, asked before: {costs['']}")
    for name in variants:
        most = 1.5 if name.startswith("get_context") else 2
        report.add(
            f"{words.name}: {name} / plain", str(costs[name]), costs[name].p50 / costs[""].p50, most=most
        )


async def _under_writes(
    report: Report, words: spaces.Words, side: Side, memory: Memory, queries: list[str]
) -> None:
    """This process writes, and credits 1,000 records that lie all over the space."""
    page = partial(memory.list_records, where={"customer": "c7"}, limit=1000)
    ids, notes = [record.id for record in (await page()).records], spaces.labelled(words, SIZE, SIZE)
    chance = random.Random(0)

    async def write() -> None:
        if chance.random() < 0.5:
            await memory.remember(**next(notes))
        else:
            await memory.credit([chance.choice(ids)], chance.random() < 0.67)

    async def keep_writing() -> None:
        for _ in range(100):
            await write()

    start = time.perf_counter()
    await asyncio.gather(*(keep_writing() for _ in range(CALLERS)))
    rate, reached = 100 * CALLERS / (time.perf_counter() - start) / 2, []

    async def ask_meanwhile(some: list[str]) -> Turn:
        start, sent, pending = time.perf_counter(), 0, set()
        asking = asyncio.create_task(side.ask(some))
        while not asking.done():
            while sent < rate * (time.perf_counter() - start) and len(pending) < CALLERS:
                pending.add(task := asyncio.create_task(write()))
                task.add_done_callback(pending.discard)
                sent += 1
            await asyncio.sleep(0.001)
        reached.append(sent / (time.perf_counter() - start))
        await asyncio.gather(*pending)
        return asking.result()

    quiet, busy = (await in_turns({"quiet": side.ask, "busy": ask_meanwhile}, queries)).values()
    detail = (
        f"p50 {busy.p50:.1f} ms against {quiet.p50:.1f}, at {median(reached):,.0f} calls/s of {2 * rate:,.0f}"
    )
    report.add(f"{words.name}: under writes / quiet", detail, busy.p50 / quiet.p50, most=2)


async def by_size(report: Report) -> None:
    """Each process is warmed with other queries than those that are timed."""
    queries, ours_at = spaces.words_of(report).queries(QUERIES + WARMING), {}
    with ExitStack() as stack:
        ours, theirs = (Side(stack, commit, report.kept) for commit in (None, RELEASE))
        for size in SIZES:
            await asyncio.gather(ours.open(report.locomo, size), theirs.open(report.locomo, size))
            await asyncio.gather(ours.ask(queries[QUERIES:]), theirs.ask(queries[-WARMING // 2 :]))
            for operation in ("recall", "get_context"):
                askers = {
                    name: partial(side.ask, operation=operation) for name, side in enumerate((ours, theirs))
                }
                new, old = (await in_turns(askers, queries[:QUERIES])).values()
                ours_at[operation, size], most = new, 0.4 if size == SIZE else 0.2
                report.add(
                    f"{operation} at {size:,} / the release's", f"{new}; {old}", new.p50 / old.p50, most=most
                )
                report.sizes.append((size, operation, new))
    for operation in ("recall", "get_context"):
        growth = ours_at[operation, SIZE].p50 / ours_at[operation, 10_000].p50
        report.add(f"{operation} at {SIZE:,} / at 10,000", "", growth, most=2)
