"""A read of four spaces, against one of a single space with the same records."""

from functools import partial

from benchmarks.speed import spaces
from benchmarks.speed.harness import Report, bench, latencies, write_all
from benchmarks.speed.reading import QUERIES, WARMING, in_turns
from benchmarks.speed.sides import Turn

SIZES, OTHERS = (10_000, 100_000), ["company", "product", "region"]


async def run(report: Report) -> None:
    words = spaces.words_of(report)
    queries = words.queries(QUERIES + WARMING)
    for size in SIZES:
        async with bench() as b:
            whole, own = b.memory.using(space="whole"), b.memory.using(space="customer")
            await write_all(whole, "remember", ({"text": text} for text in words.texts(0, size)))
            for i, name in enumerate(["customer", *OTHERS]):
                texts = words.texts(i * size // 4, size // 4)
                await write_all(b.memory.using(space=name), "remember", ({"text": text} for text in texts))

            async def ask(call, some: list[str]) -> Turn:
                return Turn(await latencies(lambda query: call(query=query), some), 0)

            for operation in ("recall", "get_context"):
                calls = getattr(whole, operation), partial(getattr(own, operation), spaces=OTHERS)
                askers = {call: partial(ask, call) for call in calls}
                await in_turns(askers, queries[QUERIES:])
                one, four = (await in_turns(askers, queries[:QUERIES])).values()
                detail = f"p50 {four.p50:.2f} ms against {one.p50:.2f}"
                report.add(
                    f"{operation} at {size:,}: four spaces / one", detail, four.p50 / one.p50, most=1.5
                )
