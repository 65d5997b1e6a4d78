"""Runs in inspeximus's own environment: reads the work as JSON, and prints each call's milliseconds."""

import json
import sys
import time
from pathlib import Path

from inspeximus import Inspeximus


def timed(call, items):
    for item in items:
        start = time.perf_counter()
        call(item)
        yield (time.perf_counter() - start) * 1000


work, path = json.load(sys.stdin), Path(sys.argv[1], "memory.json")
# Filling a store on disk takes minutes, so it is filled in memory and saved once.
filled = Inspeximus()
ids = [filled.remember(text) for text in work["stored"]]
path.write_text(json.dumps([dict(record) for record in filled.items]))

store = Inspeximus(str(path))
assert len(store.items) == len(ids)
times = {
    "write": timed(store.remember, work["new"]),
    "credit": timed(lambda id: store.credit([id], "good"), ids[: len(work["new"])]),
    "recall": timed(lambda query: store.recall(query, k=10), work["queries"]),
}
print(json.dumps({name: list(each) for name, each in times.items()}))
