"""One space, grown to a million facts: the cost of a write, of a recall, and of a record's memory."""

import numpy as np

from benchmarks.speed import corpus
from benchmarks.speed.harness import Bench, Rate, Report, bench, facts, latencies, median

SIZES = (10_000, 100_000, 1_000_000)
QUERIES = 1000


async def grow(b: Bench, count: int, seed: int) -> None:
    """Adds facts, and credits a tenth of them."""
    for part in range(0, count, 100_000):
        ids = await b.fill("remember", facts(min(100_000, count - part), seed + part))
        await b.fill("credit", ({"ids": [id], "outcome": i % 3 > 0} for i, id in enumerate(ids[::10])))
        await b.drop_short_lived_keys()


async def write_cost(b: Bench, seed: int) -> Rate:
    rounds = [list(facts(2000, seed + turn)) for turn in range(5)]
    return median([await b.rate(lambda fact: b.memory.remember(**fact), items) for items in rounds])


async def recall_cost(b: Bench, tags: list[str]) -> tuple[float, float, float, float]:
    """p50 and p99 in ms, Redis's CPU in µs, and the median of bare GETs timed in between."""
    queries = corpus.queries(list(corpus.texts(5000, SIZES[0])), QUERIES)
    await b.bare.set("bare", "x" * 130)
    times, gets, cpu = [], [], 0.0
    for i in range(0, QUERIES, 100):
        gets += await latencies(b.bare.get, ["bare"] * 200)
        before = await b.redis_cpu()
        times += await latencies(lambda query: b.memory.recall(query, tags=tags), queries[i : i + 100])
        cpu += await b.redis_cpu() - before
    p50, p99 = np.percentile(times, [50, 99])
    return p50, p99, cpu / QUERIES * 1e6, float(np.median(gets))


async def run(report: Report, sizes: tuple[int, ...] = SIZES) -> None:
    writes, p50s = {}, {}
    async with bench() as b:
        empty = (await b.bare.info("memory"))["used_memory"]
        for size in sizes:
            await grow(b, size - (await b.memory.stats()).stored, size)
            stored = (await b.memory.stats()).stored
            each = ((await b.bare.info("memory"))["used_memory"] - empty) / stored
            if size >= SIZES[1]:
                report.add(f"memory a record at {size:,}, KB", f"{each:.0f} bytes", each / 1000, most=1)
            costs = {
                label: await recall_cost(b, tags) for label, tags in (("", []), (", tagged", ["team-3"]))
            }
            writes[size] = await write_cost(b, size + 1)
            for label, (p50, p99, cpu, get) in costs.items():
                p50s[size, label], what = p50, f"recall at {size:,}{label}"
                if size == SIZES[1]:
                    report.add(f"{what}: p50 / GET", f"{p50:.2f} ms; GET {get:.3f} ms", p50 / get, most=25)
                    report.add(f"{what}: p99 / GET", f"{p99:.2f} ms", p99 / get, most=75)
                    report.add(
                        f"{what}: Redis CPU / a write's",
                        f"{cpu:.0f} µs",
                        cpu / writes[size].redis_us,
                        most=15,
                    )
                elif size == SIZES[2]:
                    detail = f"p50 {p50:.2f} ms, p99 {p99:.2f} ms, Redis {cpu:.0f} µs"
                    report.add(f"{what} / at {SIZES[1]:,}", detail, p50 / p50s[SIZES[1], label], most=6)
        if sizes[-1] == SIZES[2]:
            await compare_writes(report, b)


async def compare_writes(report: Report, large: Bench) -> None:
    """Takes short turns with a second, small server, so that both see the same machine."""
    async with bench() as small:
        await grow(small, SIZES[0], 0)
        turns = []
        for seed in range(50, 70):
            items = list(facts(500, seed))
            turns.append([await b.rate(lambda f, b=b: b.memory.remember(**f), items) for b in (small, large)])
    at_small, at_large = (median(list(rates)) for rates in zip(*turns, strict=True))
    what = f"write at {SIZES[2]:,} / at {SIZES[0]:,}"
    detail = f"{1e6 / at_large.per_second:.0f} µs against {1e6 / at_small.per_second:.0f}"
    report.add(f"{what}: time", detail, at_small.per_second / at_large.per_second, most=1.3)
    detail = f"{at_large.redis_us:.0f} µs against {at_small.redis_us:.0f}"
    report.add(f"{what}: Redis CPU", detail, at_large.redis_us / at_small.redis_us, most=1.3)
