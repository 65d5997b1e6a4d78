"""What a million reported runs cost: in Redis's memory, and in a recall's time."""

import random
from statistics import median

from benchmarks.speed import spaces
from benchmarks.speed.harness import Report, bench, latencies, write_all
from fleetlore.memory.runs.noting import key_of, note
from fleetlore.search.rank.query_fingerprint import LANDMARKS, of_landmark, of_words
from fleetlore.store.runs import Run
from fleetlore.store.space import Space

RECORDS, RUNS, QUERIES = 100_000, 1_000_000, 200


async def run(report: Report) -> None:
    """Each query is recalled once. Its runs are then noted by the script that a named recall ends in."""
    words, chance = spaces.words_of(report), random.Random(0)
    queries = words.queries(2000)
    async with bench() as b:
        memory, space = b.memory, Space(b.store, "default")
        await memory.configure(run_limit=RUNS, change_limit=1)
        await write_all(memory, "remember", ({"text": text} for text in words.texts(0, RECORDS)))
        found = {query: [hit.id for hit in (await memory.recall(query, 15)).hits] for query in queries}
        before = median(await latencies(memory.recall, queries[:QUERIES]))
        await b.drop_short_lived_keys()
        empty = await b.used_memory()

        async def play(number: int) -> None:
            query = chance.choice(queries)
            shown = chance.sample(found[query], min(10, len(found[query])))
            terms = b"".join(
                [*of_words(query, ("en",)), *map(of_landmark, found[query][:LANDMARKS])]
            ).decode()
            await space.run(
                note(Run(key_of(number), 0, "bench", "", terms, shown, [], "", 0.5, 0.01, []).packed())
            )
            await memory.report_outcome(number, chance.random() < 0.6)

        await b.rate(play, list(range(RUNS)))
        await b.drop_short_lived_keys()
        report.add("bytes a run with ten records shown", "", (await b.used_memory() - empty) / RUNS, most=400)
        plain, named = [], []
        for first in range(0, 5 * QUERIES, QUERIES):
            some = queries[first : first + QUERIES]
            plain += await latencies(memory.recall, some)
            named += await latencies(
                lambda query: memory.recall(query, run=chance.random().hex()), some[::-1]
            )
        detail = f"p50 {median(named):.1f} ms against {median(plain):.1f}"
        report.add("a named recall / a plain one", detail, median(named) / median(plain), most=2)
        report.note(f"a plain one before any run: {before:.1f} ms")
