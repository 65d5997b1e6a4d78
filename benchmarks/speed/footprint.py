"""The Redis memory of what lies beside the records, for the sizing guide."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from benchmarks.speed import corpus
from benchmarks.speed.harness import Report, bench
from fleetlore import Memory
from fleetlore.upkeep import tasks

COUNT = 5000
TEXTS = list(corpus.texts(COUNT, 1))
Write = Callable[[Memory, int], Awaitable[Any]]


async def nothing(memory: Memory, n: int) -> None: ...


async def session(memory: Memory, n: int) -> None:
    async with memory.session() as task:
        await task.remember_in_partition(f"task-{n}", TEXTS[n])


def stated_by(agent: str) -> Write:
    return lambda memory, n: memory.remember(TEXTS[n], agent_id=agent)


async def stated_twice(memory: Memory, n: int) -> None:
    for agent in ("scout", "planner"):
        await stated_by(agent)(memory, n)


def judged(with_query: bool) -> Write:
    async def write(memory: Memory, n: int) -> None:
        fact = await memory.remember(TEXTS[n // 10])
        await memory.credit([fact.id], "good", query=" ".join(TEXTS[n].split()[:8]) * with_query)

    return write


async def one_in_ten(memory: Memory, n: int) -> None:
    await memory.remember(TEXTS[n // 10])


async def corrected(memory: Memory, n: int) -> None:
    await memory.using(agent_id="editor").update((await stated_by("scout")(memory, n)).id, TEXTS[n] + " too")


async def ten_facts(memory: Memory, n: int) -> None:
    await memory.remember(f"Zebra {TEXTS[n % 10]}")


async def reported_run(memory: Memory, n: int) -> None:
    """Each is shown all ten facts, since they have a word in common."""
    await memory.recall(" ".join([*TEXTS[n % 200].split()[:7], "zebra"]), run=n)
    await memory.report_outcome(n, n % 2)


# What is there already, and the write whose memory is measured.
THINGS: dict[str, tuple[Write, Write]] = {
    "an idempotency key": (nothing, lambda memory, n: memory.remember("The same", idempotency_key=str(n))),
    "a fact's second statement": (stated_by("scout"), stated_by("planner")),
    "a further statement": (stated_twice, stated_by("reviewer")),
    "a repeat of a fact's only statement": (stated_by("scout"), stated_by("scout")),
    "a correction of another's text, with its fences": (stated_by("scout"), corrected),
    "a merged contribution": (nothing, lambda memory, n: memory.append_journal(TEXTS[0])),
    "a verdict, as one of a record's ten": (one_in_ten, judged(False)),
    "the same, with a query of eight words": (one_in_ten, judged(True)),
    "a run that was shown ten records": (ten_facts, reported_run),
    "an open partition": (nothing, lambda memory, n: memory.open_partition(f"task-{n}")),
    "a closed session of one partition, with its receipt": (nothing, session),
    "a receipt": (nothing, lambda memory, n: memory.forget(["unknown"])),
    "a receipt and a fence": (nothing, lambda memory, n: memory.forget(tag=str(n))),
}


async def run(report: Report) -> None:
    for name, writes in THINGS.items():
        async with bench() as b:
            used = []
            await b.memory.configure(tombstone_limit=1, change_limit=1)
            for write in writes:
                await write(b.memory.using(space="scripts"), 0)
                await b.rate(lambda n, write=write: write(b.memory, n), list(range(COUNT)))
                await tasks.drain(b.store)
                with_retries = await b.used_memory()
                await b.drop_short_lived_keys()
                await asyncio.sleep(0.3)  # Redis shrinks its tables in the background
                used.append(await b.used_memory())
        report.note(f"{name}: {(used[1] - used[0]) / COUNT:,.0f} bytes")
    report.note(f"a write with no key, for a minute: {(with_retries - used[1]) / COUNT:,.0f} bytes")
