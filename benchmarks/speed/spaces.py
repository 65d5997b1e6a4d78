"""Large spaces to read from. Filling one is slow, so each is saved, and can be kept for later runs."""

import json
import re
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.speed import corpus
from benchmarks.speed.harness import Bench, Report, bench, write_all
from fleetlore import Memory

PARTITION, IN_PARTITION, PERSON, USER = "large", 100_000, "ines", "omar"


class MadeUp:
    name = "made-up"

    def texts(self, first: int, count: int) -> Iterator[str]:
        return corpus.texts(count, first)

    def queries(self, count: int) -> list[str]:
        return corpus.queries(list(self.texts(0, 10_000)), count)

    def query_about(self, text: str, chance: Random) -> str:
        return " ".join(text.split()[:6])


class Real:
    """LoCoMo's turns, each made a fact of its own by a reference, and its questions."""

    name = "real"

    def __init__(self, locomo: Path) -> None:
        samples = json.loads(locomo.read_bytes())
        self._questions = list(dict.fromkeys(qa["question"] for sample in samples for qa in sample["qa"]))
        self._turns = [
            f"{turn['speaker']}: {turn['text']}"
            for sample in samples
            for name, turns in sample["conversation"].items()
            if re.fullmatch(r"session_\d+", name)
            for turn in turns
        ]

    def texts(self, first: int, count: int) -> Iterator[str]:
        return (f"{self._turns[n % len(self._turns)]} ref{n}" for n in range(first, first + count))

    def queries(self, count: int) -> list[str]:
        return list(islice(cycle(corpus.shuffled(self._questions)), count))

    def query_about(self, text: str, chance: Random) -> str:
        return chance.choice(self._questions)


Words = MadeUp | Real


def words_of(report: Report) -> Words:
    return Real(report.locomo) if report.locomo else MadeUp()


def labelled(words: Words, first: int, count: int) -> Iterator[dict[str, Any]]:
    """Each filter has a wide value and a narrow one."""
    for n, text in enumerate(words.texts(first, count), first):
        yield {
            "text": text,
            "tags": [corpus.TAGS[n % 10], *["rare"] * (n % 10_007 == 0)],
            "agent_id": "visitor" if n % 10_009 == 0 else f"agent-{n // 50 % 4}",
            "metadata": {"customer": f"c{n % 1009}", "priority": n % 5},
        }


async def _grow(b: Bench, words: Words, held: int, size: int) -> None:
    """A tenth of the records get a verdict. The agent has ten rules, and its user twenty notes."""
    if not held:
        await b.memory.append_learning(
            learnings=[f"Always check list {n} before you send" for n in range(10)]
        )
        await add_person(b.memory, words, USER, 20)
    for first in range(held, size, 50_000):
        ids = await b.fill("remember", labelled(words, first, min(50_000, size - first)))
        await b.fill("credit", ({"ids": [id], "outcome": i % 3 > 0} for i, id in enumerate(ids[::10])))
        await b.drop_short_lived_keys()


async def add_partition(memory: Memory, words: Words) -> None:
    await memory.open_partition(PARTITION, max_records=IN_PARTITION)
    notes = [
        {"partition": PARTITION, "text": f"{t} n{n}"} for n, t in enumerate(words.texts(1, IN_PARTITION))
    ]
    await write_all(memory, "remember_in_partition", notes)


async def add_person(memory: Memory, words: Words, user: str = PERSON, count: int = 1000) -> None:
    """Of their checkpoints, a hundredth are preferences, and the others are about the person or work."""
    topics = ["preferences", *["about", "work", "work"] * 33]
    common = {"sensitivity": "normal", "user_id": user}
    bodies = (re.sub(r"[.!?…\s]+", " ", text)[:300] for text in words.texts(2, count))  # each one sentence
    saved = [
        {"title": f"Note {n}", "body": body, "topic": topics[n % 100], "idempotency_key": f"k{n}", **common}
        for n, body in enumerate(bodies)
    ]
    await write_all(memory, "append_checkpoint", saved)


async def save(b: Bench, file: Path) -> None:
    await b.drop_short_lived_keys()
    await b.bare.save()
    shutil.move(b.server.folder / "dump.rdb", file)


@asynccontextmanager
async def filled(folder: Path, words: Words, size: int) -> AsyncIterator[Bench]:
    """A Redis with a space of that size. It starts from the largest in `folder` that is no larger."""
    folder.mkdir(parents=True, exist_ok=True)
    saved = (int(file.stem.rpartition("-")[2]) for file in folder.glob(f"{words.name}-*.rdb"))
    held = max((each for each in saved if each <= size), default=0)
    file = folder / f"{words.name}-{size}.rdb"
    async with bench(start_from=folder / f"{words.name}-{held}.rdb" if held else None) as b:
        if held < size:
            await _grow(b, words, held, size)
            await save(b, file)
        yield b
