"""python -m benchmarks.runs TRAIN TEST NL2BASH [WORLD ...]: does memory learn from one noisy outcome a run?

Each world is a simulation: it draws a run's outcome from odds that depend on what the run was shown.
"""

import argparse
import asyncio
import json
import random
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.common import open_bench
from benchmarks.learning import wordings
from fleetlore.memory.runs.intervals import contrast

TOPICS = ["parcel", "login", "receipt", "discount", "warranty"]
SOURCES = [
    "wiki",
    "runbook",
    "inbox",
    "tracker",
    "chart",
    "binder",
    "mentor",
    "forum",
    "roster",
    "script",
    "memo",
    "map",
]
RULES = [f"Always look at the {source} before you answer" for source in SOURCES[:10]]


class Fleet:
    def __init__(self, bench, memory, seed):
        self.bench, self.memory, self.chance, self.count = bench, memory, random.Random(seed), 0

    async def tip(self, text):
        """Each has an author of its own, so that neighbours lend each other no relevance."""
        self.count += 1
        return (await self.memory.remember(text, agent_id=f"author {self.count}")).id

    async def shown(self, query, k, run=None):
        if k:
            return [hit.id for hit in (await self.memory.recall(query, k, run=run)).hits]
        context = await self.memory.get_context(query=query, run=run)
        return [record.id for record in (*context.learnings, *context.hits)]

    async def begin(self, query, odds, k=None, cite=None):
        """Gives the run's chance of success, and a function that reports how it ended."""
        run = f"run {self.chance.random()}"
        shown = await self.shown(query, k, run)
        won = self.chance.random() < odds(shown)
        return odds(shown), partial(self.memory.report_outcome, run, won, cite(shown) if cite else None)

    async def play(self, *arguments, **options):
        odds, report = await self.begin(*arguments, **options)
        await report()
        return odds


async def lookalikes(fleet, data, semantic=False):
    """Every Banking77 task has a right tip, and half have a harmful one that reads alike."""
    train, test, tips = wordings(data.train), wordings(data.test), {}
    for n, (task, examples) in enumerate(train.items()):
        tips[task] = [await fleet.tip(f"{task.replace('_', ' ')}: {each}") for each in examples[: 2 - n % 2]]
    if semantic:
        await fleet.memory.configure(semantic=True)
        await fleet.bench.settle(fleet.memory)

    def odds(task, shown):
        right, *harmful = tips[task]
        return (0.9 if right in shown else 0.3) * (1 if set(harmful).isdisjoint(shown) else 0.4)

    async def exam():
        return fmean([odds(task, await fleet.shown(each, 5)) for task in test for each in test[task][:10]])

    before, lessons = await exam(), [(task, each) for task in train for each in train[task][2:62]]
    lessons = fleet.chance.sample(lessons, len(lessons))
    chances = [await fleet.play(wording, partial(odds, task), 5) for task, wording in lessons]
    after = f"{await exam():.3f} after {len(lessons):,} runs"
    return f"success on unseen wordings: {before:.3f}, and {after}; {meanwhile(chances)}"


async def difficulty(fleet, data):
    """Some Banking77 tasks are hard and some easy, whatever is shown. No tip has any effect."""
    train, test = wordings(data.train), wordings(data.test)
    tips = {task: await fleet.tip(f"{task.replace('_', ' ')}: {each[0]}") for task, each in train.items()}
    odds = {task: fleet.chance.uniform(0.2, 0.9) for task in train}

    async def exam():
        return fmean(
            [await fleet.shown(each, 1) == [tips[task]] for task in test for each in test[task][:10]]
        )

    before, lessons = await exam(), [(task, each) for task in train for each in train[task][1:]]
    for task, wording in fleet.chance.choices(lessons, k=20_000):
        await fleet.play(wording, lambda shown, t=task: odds[t], 5)
    return f"a task's own tip first: {before:.3f}, and {await exam():.3f} after 20,000 runs"


def meanwhile(chances):
    """An exam's reads have no name and try nothing, so they do not show what learning costs."""
    return f"the runs' own success was {fmean(chances):.3f}, and {fmean(chances[-500:]):.3f} in the last 500"


async def tools(fleet, data, is_noise=False, cites=False):
    """NL2Bash's requests, with five of its tools shown for each."""
    source = json.loads(data.nl2bash.read_bytes())
    ids = {tool["id"]: await fleet.tip(tool["text"]) for tool in source["memories"]}
    tasks = [(task["query"], {ids.get(name) for name in task["right"]}) for task in source["tasks"]]
    fleet.chance.shuffle(tasks)

    def odds(right, shown):
        return 0.7 if is_noise else 0.3 if right.isdisjoint(shown) else 0.9

    def cite(right, shown):
        return sorted(shown, key=lambda id: id not in right)[:1]

    async def exam():
        found = [(right, await fleet.shown(query, 5)) for query, right in tasks[:500]]
        return "; ".join(
            f"{fmean(not right.isdisjoint(shown[:k]) for right, shown in found):.3f}" for k in (1, 5)
        )

    before = await exam()
    chances = [
        await fleet.play(query, partial(odds, right), 5, partial(cite, right) if cites else None)
        for query, right in tasks[500:3500]
    ]
    return (
        f"a right tool first; among five: {before}, and {await exam()} after 3,000 runs; {meanwhile(chances)}"
    )


async def equals(fleet, data, delay=0):
    """Each topic has twelve tips that match equally well, of which two help and two harm. Six are shown."""
    gains = {}
    for topic in TOPICS:
        for source, gain in zip(
            fleet.chance.sample(SOURCES, 12), [0.15, 0.15, -0.2, -0.2, *[0] * 8], strict=True
        ):
            gains[topic, await fleet.tip(f"With a {topic} case, try the {source}")] = gain
    chances, waiting = [], []
    for topic in fleet.chance.choices(TOPICS, k=1000):
        query = fleet.chance.choice(["a {} went wrong", "need help on a {}", "{} trouble again"]).format(
            topic
        )
        odds, report = await fleet.begin(
            query, lambda shown, t=topic: 0.6 + sum(gains.get((t, id), 0) for id in shown), 6
        )
        chances.append(odds)
        waiting += [report] * (2 if delay else 1)
        while len(waiting) > 2 * delay:
            await waiting.pop(fleet.chance.randrange(len(waiting)))()
    first, last = fmean(chances[:50]), fmean(chances[-300:])
    return f"success: {first:.3f} in the first 50 runs, and {last:.3f} in the last 300"


async def hard_task(fleet, data):
    ids = (await fleet.memory.append_learning(learnings=RULES)).ids
    for n in range(500):
        await fleet.play(f"answer caller {n}", lambda shown: 0.08)
    return f"harmless rules left of 10: {len(set(ids) & set(await fleet.shown('answer a caller', None)))}"


async def bad_rules(fleet, data):
    """Rule 0 harms. Rule 1 helps for 1,000 runs, and then harms."""
    await fleet.memory.configure(rule_trials=0.2)
    ids = (await fleet.memory.append_learning(learnings=RULES)).ids
    for n in range(2500):
        second = 0.15 if n < 1000 else -0.2
        await fleet.play(
            f"answer caller {n}",
            lambda shown, s=second: 0.6 - 0.2 * (ids[0] in shown) + s * (ids[1] in shown),
        )
    shown, worst = (
        await fleet.shown("answer a caller", None),
        await fleet.memory.impact(order="harm", limit=2),
    )
    withheld = [n for n, id in enumerate(ids) if id not in shown]
    return f"withheld: {withheld}; worst by impact: {sorted(ids.index(each.id) for each in worst.records)}"


async def lift(fleet, data):
    """The estimator alone, on 100 fleets of 2,000 runs, a fifth of them held out, with a look every 100."""
    lines = []
    for truth in (0.2, 0):
        held, widths = 0, []
        for _ in range(100):
            treated = [fleet.chance.random() >= 0.2 for _ in range(2000)]
            outcomes = [fleet.chance.random() < 0.4 + truth * each for each in treated]
            looks = [contrast(outcomes[:n], treated[:n]).bounds for n in range(100, 2001, 100)]
            held += all(low <= truth <= high for low, high in looks)
            widths.append(looks[-1][1] - looks[-1][0])
        lines.append(f"{truth} is inside at every look for {held}, in a width of up to {max(widths):.3f}")
    return "; ".join(lines)


WORLDS = {
    "lookalikes": lookalikes,
    "semantic": partial(lookalikes, semantic=True),
    "equals": equals,
    "late": partial(equals, delay=50),  # every outcome comes twice, out of order, and about 50 runs late
    "tools": tools,
    "cited": partial(tools, cites=True),
    "noise": partial(tools, is_noise=True),
    "difficulty": difficulty,
    "hard_task": hard_task,
    "bad_rules": bad_rules,
    "lift": lift,
}


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "nl2bash"):
        parser.add_argument(name, type=Path)
    parser.add_argument("worlds", nargs="*", help=f"of {', '.join(WORLDS)}")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    async with open_bench() as bench:
        for name in given.worlds or WORLDS:
            fleet = Fleet(bench, await bench.space(), given.seed)
            print(f"{name}: {await WORLDS[name](fleet, given)}", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
