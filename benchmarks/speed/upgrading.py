"""A million records that 1.0 wrote migrate while they are in use."""

import asyncio
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed import corpus
from benchmarks.speed.harness import Bench, Report, bench
from benchmarks.speed.stalls import watching
from fleetlore import Memory
from tests.release.released import Client, unpacked

RECORDS, A_ROUND = 1_000_000, 10_000


async def write(old: Client, operation: str, arguments: Iterable[dict[str, Any]]) -> list[str]:
    ids, remaining = [], iter(arguments)
    while page := list(islice(remaining, 1000)):
        for outcome in (await old.batch([{"operation": operation, "arguments": a} for a in page]))["results"]:
            assert outcome["ok"], outcome["error"]
            ids.append(outcome["result"].get("id"))
    return ids


async def write_round(old: Client, turn: int) -> None:
    """A hundredth of the space, in every kind of record. A tenth of the facts and entries get a verdict."""
    texts = corpus.texts(2 * A_ROUND, turn)

    def some(count: int, **more: Any) -> list[dict[str, Any]]:
        return [
            {"text": text, "tags": [corpus.TAGS[n % 10]], "agent_id": f"agent-{n // 50 % 4}", **more}
            for n, text in enumerate(islice(texts, count))
        ]

    ids = await write(old, "remember", some(5000))
    await write(old, "remember", (fact | {"key": f"{turn}-{n % 100}"} for n, fact in enumerate(some(500))))
    await write(old, "remember", ({"text": " ".join(islice(texts, 100))} for _ in range(10)))
    ids += await write(old, "append_journal", some(3000, merge=False))
    await write(old, "append_journal", some(10) * 20)
    await write(old, "remember_in_partition", some(1000, partition=f"task-{turn}"))
    rules = ({"agent_id": f"{turn}-{n % 4}", "learnings": ["Always " + next(texts)]} for n in range(90))
    await write(old, "append_learning", rules)
    notes = (
        {"title": f"Note {n}", "body": next(texts), "sensitivity": "normal", "idempotency_key": f"{turn}-{n}"}
        | {"user_id": f"{turn}-{n % 40}"}
        for n in range(200)
    )
    await write(old, "append_checkpoint", notes)
    await write(old, "credit", ({"ids": [id], "outcome": n % 3 > 0} for n, id in enumerate(ids[::10])))
    await old.drain()


async def fill(file: Path) -> None:
    async with bench() as b:
        with unpacked("1.0") as release:
            old = release.connect(b.server.url, agent_id="bench")
            await old.configure(hygiene="off", idempotency_window_seconds=60)
            for turn in range(RECORDS // A_ROUND):
                await write_round(old, turn)
        await b.bare.save()
        shutil.move(b.server.folder / "dump.rdb", file)


async def use(memory: Memory, times: defaultdict[str, list[float]]) -> int:
    """Finds, repeats, writes and credits until the space is up to date. Gives how many records it added."""

    async def timed(operation: str, *arguments: Any) -> Any:
        start = time.perf_counter()
        result = await getattr(memory, operation)(*arguments)
        times[operation].append((time.perf_counter() - start) * 1000)
        return result

    added, repeats = 0, dict[str, str]()
    while (await memory.stats()).migration:
        *_, old = corpus.texts(1 + added % 1000, added * 37 % (RECORDS // A_ROUND))
        (new,) = corpus.texts(1, RECORDS + added)
        assert (await timed("remember", new)).status == "added"
        for text in (new, old):
            hits = (await timed("recall", text)).hits
            found = next(hit.id for hit in hits if hit.text == text)  # bad credit may keep it from the top
        await timed("credit", [found], "good")
        repeats[(await timed("remember", old)).id] = old
        added += 1
        await asyncio.sleep(0.5)
    for id, text in repeats.items():  # each is one record with the fact that it repeated
        again = await memory.remember(text)
        assert (again.status, again.id) == ("already_known", (await memory.get(id)).id)
    return added


async def migrate(report: Report, b: Bench) -> None:
    times, memory, cpu = defaultdict[str, list[float]](list), await b.used_memory(), await b.redis_cpu()
    async with watching(b) as watch, Memory.connect(watch.url, timeout=30) as served:
        await watch.start()
        stored = (await served.stats()).stored
        added = await use(served, times)
        await watch.report(report, f"migration of {stored:,}")
        assert (await served.stats()).stored == stored + added
    for operation, each in times.items():
        report.note(f"{operation} meanwhile: p50 {median(each):.0f} ms, at most {max(each):.0f}")
    report.note(f"{await b.redis_cpu() - cpu:.0f} s of Redis's CPU")
    report.note(f"Redis's memory: {memory / 1e6:,.0f} MB before, {await b.used_memory() / 1e6:,.0f} after")


async def run(report: Report) -> None:
    if not (file := report.kept / f"release-{RECORDS}.rdb").exists():
        await fill(file)
    async with bench(start_from=file) as b:
        await migrate(report, b)
