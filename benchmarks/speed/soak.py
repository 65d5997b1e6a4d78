"""Steady mixed work with churn and small windows: Redis's memory must level off where the guide says.

Erased records leave the index a block at a time, so memory is compared over whole rounds of one block each.
"""

import asyncio
import re
import time
from pathlib import Path
from statistics import mean

from benchmarks.speed import corpus
from benchmarks.speed.harness import Bench, Report, bench
from benchmarks.speed.web import serving
from fleetlore import Memory
from fleetlore.contract.batch import BatchItem
from fleetlore.queue import Queue
from fleetlore.store.scopes import WIDE_BLOCK

ROUNDS, ROUND_SECONDS, WINDOW, MINUTE = 3, 60, 5, 60
LASTING, KEYS, CAP, TOMBSTONES, CHANGES, RUNS_KEPT = 1000, 100, 500, 1000, 1000, 4000
# What one turn writes. It also opens and closes a session.
PASSING, KEYED, RESTATED, ENTRIES, REPEATS, NOTES, JOBS, RUNS = 56, 8, 8, 48, 16, 16, 4, 12
WRITES = PASSING + KEYED + RESTATED + ENTRIES + REPEATS + NOTES + JOBS
TURNS = WIDE_BLOCK // (PASSING + KEYED)
FACTS = list(corpus.texts(LASTING, 1))
QUERIES = corpus.queries(FACTS, 2000)


def predicted(turns_a_second: float) -> float:
    """By the guide's own table."""
    guide = (Path(__file__).parents[2] / "docs/sizing.md").read_text()
    sizes = {
        name: int(n.replace(",", "")) for name, n in re.findall(r"^\| (.+?) \| ([\d,]+) \|", guide, re.M)
    }
    in_the_window, in_a_minute = turns_a_second * WINDOW, turns_a_second * MINUTE
    counts = {
        "a record": LASTING + 2 * KEYS + CAP + in_the_window * (PASSING + ENTRIES),
        "a fact's second statement, or first repeat": in_the_window * RESTATED,
        "a merged contribution": in_the_window * REPEATS,
        "a run": RUNS_KEPT,
        "a tombstone": TOMBSTONES,
        "an idempotency key": in_the_window * WRITES,
        "a write with no key": in_a_minute * (2 + RUNS),
        "a job's result": in_the_window * JOBS,
        "a closed session": in_the_window,
        "a receipt": in_a_minute - in_the_window,  # none is kept for less than a minute
        "a change in the feed": CHANGES,
        "the index of erased records": 2,
    }
    return sum(sizes[name] * count for name, count in counts.items())


def writes(turn: int) -> list[BatchItem]:
    texts = corpus.texts(WRITES, 1000 + turn)
    facts = [{"text": next(texts), "ttl_seconds": WINDOW} for _ in range(PASSING)]
    facts += [fact | {"agent_id": "other"} for fact in facts[:RESTATED]]
    facts += [{"text": next(texts), "key": str((turn * KEYED + n) % KEYS)} for n in range(KEYED)]
    entries = [{"text": next(texts)} for _ in range(ENTRIES)]
    notes = [{"partition": "capped", "text": next(texts)} for _ in range(NOTES)]
    calls = {"remember": facts, "append_journal": entries + entries[:REPEATS], "remember_in_partition": notes}
    return [{"operation": name, "arguments": dict(given)} for name, each in calls.items() for given in each]


async def take_turn(memory: Memory, queue: Queue, turn: int) -> None:
    outcomes = await memory.batch(writes(turn), idempotency_key=str(turn))
    assert all(outcome.ok for outcome in outcomes.results)
    for _ in range(JOBS):
        await queue.submit(Memory.remember, text="The office is in Oslo")
    for run in range(turn * RUNS, (turn + 1) * RUNS):
        await memory.recall(QUERIES[run % len(QUERIES)], run=run)
        if turn:  # each outcome comes a turn late
            await memory.report_outcome(run - RUNS, run % 3 > 0)
    async with memory.session() as task:
        await task.remember_in_partition(f"task-{turn}", text := next(corpus.texts(1, turn)))
        await task.recall(text, partitions=[f"task-{turn}"])


async def play_round(b: Bench, queue: Queue, number: int) -> tuple[float, float]:
    """Gives Redis's mean memory, and the turns a second that it reached."""
    start, used = time.monotonic(), []
    for turn in range(TURNS):
        await asyncio.sleep(start + turn * ROUND_SECONDS / TURNS - time.monotonic())
        await take_turn(b.memory, queue, number * TURNS + turn)
        used.append(await b.used_memory())
    return mean(used), TURNS / (time.monotonic() - start)


async def run(report: Report) -> None:
    async with bench() as b, Queue.connect(b.server.url) as queue:
        with serving(b.server.url, "--keep-results", str(WINDOW)):
            await b.bare.config_set("slowlog-max-len", 0)  # it would count as memory
            empty = await b.used_memory()
            await b.memory.configure(
                idempotency_window_seconds=WINDOW,
                journal_retention_days=WINDOW / 86_400,
                closed_retention_days=WINDOW / 86_400,
                history_limit=1,
                partition_max_records=CAP,
                change_limit=CHANGES,
                run_limit=RUNS_KEPT,
                tombstone_limit=TOMBSTONES,
            )
            await b.fill("remember", ({"text": text} for text in FACTS))
            rounds = [await play_round(b, queue, number) for number in range(ROUNDS)]
            receipt = await b.memory.drop_space()
            await asyncio.sleep(WINDOW + 3)  # for retries and job results
            while (await b.memory.get_receipt(receipt.receipt_id)).status != "complete":
                await asyncio.sleep(0.1)
            left = await b.used_memory() - empty
    sizes, pace = [used - empty for used, _ in rounds], rounds[-1][1]
    detail = ", ".join(
        f"{size / 1e6:.1f} MB at {rate * WRITES:,.0f}/s"
        for size, (_, rate) in zip(sizes, rounds, strict=True)
    )
    report.add("soak: memory, last round / the one before", detail, sizes[-1] / sizes[-2], most=1.05)
    error = abs(predicted(pace) / sizes[-1] - 1)
    report.add("soak: error of the sizing guide", f"it gives {predicted(pace) / 1e6:.1f} MB", error, most=0.2)
    report.add("soak: share left after drop_space", f"{left / 1e6:.2f} MB", left / sizes[-1], most=0.05)
