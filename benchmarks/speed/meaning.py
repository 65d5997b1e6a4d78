"""Semantic recall among 200,000 records, on a Redis that has no vector sets.

To embed so many would take half an hour. So a record is two of LoCoMo's turns, and its vector the sum of the
default model's for each. The questions have their own.
"""

import random
from statistics import mean, median
from unittest.mock import patch

import numpy as np

from benchmarks.speed import spaces
from benchmarks.speed.harness import Report, bench, latencies
from fleetlore.contract.settings import ModelSettings
from fleetlore.search.semantic import nearest
from fleetlore.search.semantic.embedding.embedder import Embedder, unit
from fleetlore.upkeep import tasks

RECORDS, TURNS, QUERIES, COMPARED = 200_000, 5882, 300, 100
_JOINT = " | "


class Summing:
    """A model that asks the real one about each text only once."""

    is_fixed = True

    def __init__(self) -> None:
        from fleetlore.search.semantic.embedding.local import LocalModel

        self._real, self._known = LocalModel(ModelSettings().embedding_model), {}

    def embed(self, texts: list[str], timeout: float) -> np.ndarray:
        parts = [text.split(_JOINT) for text in texts]
        if new := [*{part for some in parts for part in some} - self._known.keys()]:
            self._known.update(zip(new, unit(self._real.embed(new, timeout)), strict=True))
        return np.array([sum(map(self._known.get, some)) for some in parts])


async def run(report: Report) -> None:
    if not report.locomo:
        report.note("This needs --locomo.")
        return
    words, chance, model = spaces.Real(report.locomo), random.Random(0), Summing()
    turns, queries, file = [*words.texts(0, TURNS)], words.queries(QUERIES), report.kept / "meaning.rdb"
    model.embed(queries, 600)
    with patch.object(Embedder, "_open", lambda _: model):
        async with bench(file if file.exists() else None) as b:
            await b.bare.execute_command("ACL", "SETUSER", "default", *["-vcard"] * await _has_sets(b))
            if not file.exists():
                model.embed(turns, 600)
                pairs = (
                    {"text": _JOINT.join(chance.sample(turns, 2)), "merge": False} for _ in range(RECORDS)
                )
                await b.memory.configure(semantic=True)
                await b.fill("append_journal", pairs)
                await tasks.drain(b.store)
                await spaces.save(b, file)
            await _measure(report, b.memory, queries)


async def _has_sets(b) -> bool:
    return any(module[b"name"] == b"vectorset" for module in await b.bare.module_list())


async def _measure(report: Report, memory, queries: list[str]) -> None:
    async def nothing(*_: object) -> None: ...

    async def top(query: str) -> set[str]:
        recalled = await memory.recall(query)
        assert (recalled.mode, recalled.unembedded) == ("semantic", 0)
        return {hit.id for hit in recalled.hits}

    (first,) = await latencies(top, queries[:1])
    await latencies(top, queries)
    by_meaning, by_words = [], []
    for i in range(0, QUERIES, 25):
        by_meaning += await latencies(top, queries[i : i + 25])
        with patch.object(nearest.Nearness, "search", nothing):
            by_words += await latencies(memory.recall, queries[i : i + 25])
    detail = f"p50 {median(by_meaning):.1f} ms against {median(by_words):.1f}; a first one {first:.0f}"
    report.add("semantic recall / by words", detail, median(by_meaning) / median(by_words), most=5)

    found = [await top(query) for query in queries[:COMPARED]]
    with patch.object(nearest, "_FEWEST_SIGNED", RECORDS + 1):
        exact = [await top(query) for query in queries[:COMPARED]]
    share = mean(len(ours & theirs) / len(theirs) for ours, theirs in zip(found, exact, strict=True))
    report.add("its share of the exact top 10", f"{share:.3f} over {COMPARED} questions", share, least=0.95)
