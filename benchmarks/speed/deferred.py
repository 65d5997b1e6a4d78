"""The workers' jobs: merging on a crowded day, and erasing a large partition."""

import random
import time

import numpy as np
from rapidfuzz import fuzz, process

from benchmarks.speed import corpus
from benchmarks.speed.harness import Bench, Report, bench, facts, latencies
from fleetlore.client.direct import Direct
from fleetlore.text.similarity import folding
from fleetlore.upkeep.tasks import drain

DAY, ARRIVALS, CHECKED = 50_000, 5000, 400
PARTITION = 100_000


async def work(b: Bench) -> float:
    assert isinstance(b.memory._backend, Direct)
    start = time.perf_counter()
    await drain(b.memory._backend.store)
    return time.perf_counter() - start


def near_copy(text: str, rng: random.Random) -> str:
    """Some should merge (case, a typo, an added word, a part) and some not (a word or id changed)."""
    words = text.rstrip(".").split()
    at = rng.choice([i for i, word in enumerate(words) if len(word) > 4])
    word, before, after = words[at], words[:at], words[at + 1 :]
    edits = [[word.upper()], [word[:2] + word[3:]], [word, "again"], ["wombat"], ["not", word], ["host7"]]
    return " ".join(rng.choice([words[:12], *([*before, *edit, *after] for edit in edits)]))


def exhaustive(day: list[str], folded: list[str], text: str) -> int | None:
    """The rule itself, on every entry that has 45% of its characters in common with the text."""
    near = process.extract(folding.normalize(text), folded, scorer=fuzz.ratio, score_cutoff=45, limit=None)
    scores = [(score, -i) for *_, i in near if (score := folding.match(day[i], text)) is not None]
    return -max(scores)[1] if scores else None


async def merging(report: Report) -> None:
    rng, day = random.Random(2), list(corpus.texts(DAY, 2))
    fresh = corpus.texts(ARRIVALS, 3)
    arrivals = [
        near_copy(text, rng) if rng.random() < 0.5 else next(fresh) for text in rng.sample(day, ARRIVALS)
    ]
    async with bench() as b:
        ids = await b.fill("append_journal", ({"text": text} for text in day))
        report.note(f"merging the day's first {DAY:,}: {DAY / await work(b):,.0f}/s")
        new = await b.fill("append_journal", ({"text": text} for text in arrivals))
        rate = ARRIVALS / await work(b)
        entries = [(await b.memory.get(id)).id for id in new[:CHECKED]]

    folded = [folding.normalize(text) for text in day]
    start = time.perf_counter()
    for text in arrivals[:200]:
        process.extractOne(folding.normalize(text), folded, scorer=fuzz.ratio, score_cutoff=90)
    baseline = 200 / (time.perf_counter() - start)
    report.add(
        "merging: rate / extractOne", f"{rate:,.0f}/s against {baseline:.0f}", rate / baseline, least=5
    )

    agreed = merged = 0
    for text, id, entry in zip(arrivals, new, entries, strict=False):
        target = exhaustive(day, folded, text)
        agreed += entry == (id if target is None else ids[target])
        merged += target is not None
        if target is None:
            day, folded, ids = [*day, text], [*folded, folding.normalize(text)], [*ids, id]
    detail = f"{agreed} of {CHECKED}, of which {merged} merge"
    report.add("merging: share of exhaustive decisions", detail, agreed / CHECKED, least=0.99)


async def closing(report: Report) -> None:
    async with bench() as b:
        names = [f"large-{n}" for n in range(3)]
        await b.memory.close_partition("warm-up")
        closes, writes = [], []
        for seed, name in enumerate(names):
            await b.memory.open_partition(name, max_records=PARTITION)
            await b.fill("remember_in_partition", ({"partition": name} | f for f in facts(PARTITION, seed)))
        await b.drop_short_lived_keys()
        recalls = await latencies(lambda q: b.memory.recall(q, partitions=names[:1]), corpus.texts(20, 0))
        for name in names:
            writes += await latencies(
                lambda text: b.memory.remember_in_partition("small", text), corpus.texts(200, 9)
            )
            closes += await latencies(b.memory.close_partition, [name])
        await b.bare.config_set("slowlog-log-slower-than", 100, "slowlog-max-len", 100_000)
        await b.bare.slowlog_reset()
        seconds = await work(b)
        slowest = max(entry["duration"] for entry in await b.bare.slowlog_get(100_000)) / 1000
        assert (await b.memory.tombstones()).counts["closed"] == len(names) * PARTITION
    close, write = np.median(closes), np.median(writes)
    report.add(
        f"closing {PARTITION:,} records / a write",
        f"{close:.2f} ms against {write:.2f}",
        close / write,
        most=3,
    )
    report.add(
        "slowest command while erasing, ms", f"{seconds / len(names):.1f} s a partition", slowest, most=10
    )
    report.note(f"recall of 18 words in a partition of {PARTITION:,}: p50 {np.median(recalls):.0f} ms")
