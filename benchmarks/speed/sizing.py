"""A cost that has no target, but that sizing needs: a write that travels alone."""

from benchmarks.speed.harness import Report, bench, facts

WRITES = 10_000


async def run(report: Report) -> None:
    async with bench() as b:
        alone = await b.rate(lambda fact: b.memory.remember(**fact), list(facts(WRITES, 1)), callers=1)
        report.note(f"a write with one caller: {alone.redis_us:.0f} µs of Redis")
