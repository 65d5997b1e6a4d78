"""A process's memory, while it reads from more spaces than its cache can hold."""

import gc
import tracemalloc
from datetime import UTC, datetime
from unittest.mock import patch

from benchmarks.speed import spaces
from benchmarks.speed.harness import Report, bench, write_all
from fleetlore.search.index import cache

SPACES, RECORDS, LIMIT = 1000, 20, 64 * 2**20
FILTERS = ({}, {"tags": ["team-3"]}, {"where": {"priority": 2}}, {"since": datetime(2020, 1, 1, tzinfo=UTC)})


async def run(report: Report) -> None:
    words, small = spaces.MadeUp(), cache.Cache(LIMIT)
    async with bench() as b:
        clients = [b.memory.using(space=f"space-{n}") for n in range(SPACES)]
        for client in clients:
            await write_all(client, "remember", spaces.labelled(words, 0, RECORDS))
        (query,) = words.texts(0, 1)
        with patch.object(cache, "shared", lambda: cache.Cache(0)):
            for client in clients:  # so that what a process keeps besides is there already
                await client.recall(query)
        with patch.object(cache, "shared", lambda: small):
            tracemalloc.start()
            for client in clients:
                for filters in FILTERS:
                    await client.recall(query, **filters)
            gc.collect()
            held, _ = tracemalloc.get_traced_memory()
            tracemalloc.stop()
    detail = f"{held / 2**20:.1f} MiB, of which the cache counts {small.size / 2**20:.1f}"
    report.add(f"memory gained over {SPACES:,} spaces / the limit", detail, held / LIMIT, most=1)
