"""How long the console's pages take in a large space: each of an operator's jobs, then each layout of page.

python -m benchmarks.console --agents 500 --records 100000 --runs 2000

A page that waits for a preview or for `impact` counts as a page. The whole wait is listed apart.
"""

import argparse
import asyncio
import gc
import random
import statistics
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from urllib.parse import urljoin

from playwright.async_api import expect

from fleetlore.app import create_app
from fleetlore.queue.backlog import MAX_FAILURES
from fleetlore.server.tokens import create_token
from tests.console.browser import behind_tls, chromium, fill, go, press, serving, settled, sign_in
from tests.console.fleet import add_failures, add_runs
from tests.console.jobs import JOBS
from tests.console.site import layout_of
from tests.servers import Server
from tests.world import RealWorld

LIMIT_SECONDS = 0.5
WORDS = [f"w{number}" for number in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
DAY = str(datetime.now(UTC).date() - timedelta(days=9))
SEARCHES = [
    {},
    {"Query": "w1 w40 w900"},
    {"Query": "w1 w40 w900", "Written_by": "agent-7"},
    {"Written_by": "agent-7"},
    {"Written_by": "nobody"},
    {"From": DAY, "Through": DAY},
    {"Written_by": "agent-7", "From": DAY, "Through": DAY},
    {"Tags": "topic-3"},
    {"Metadata": "customer=c7, priority>=2"},
    {"Metadata": "customer=nobody"},
]
# Pages that no link leads to, or that have to look everywhere to find nothing.
ADDRESSES = [
    "/console/agent?id=nobody",
    "/console/verdicts?grader=nobody",
    "/console/activity?agent=nobody",
    "/console/backlog?filter=refused&page=99",
    "/console/search?author=agent-7&since=2020-01-01",
]
# From the click, through any redirect, until the page is loaded.
TIMED = """addEventListener("load", () => timed(
    location.href, performance.timeOrigin / 1000, performance.now() / 1000,
    !!document.querySelector(".waiting")
))"""


async def send(memory, operation, arguments):
    results = []
    for i in range(0, len(arguments), 500):
        batch = await memory.batch([{"operation": operation, "arguments": a} for a in arguments[i : i + 500]])
        if failed := [outcome.error for outcome in batch.results if not outcome.ok]:
            raise SystemExit(f"A write failed: {failed[0]}")
        results += [outcome.result for outcome in batch.results]
    return results


async def build(memory, agents, records):
    """Each agent has 20 learnings, a partition of 20 notes and a person with 4 checkpoints.

    The rest are facts and journal entries, of 30 days. A tenth of the facts are the values of keys, five to
    each. There is a verdict for every fifth record.
    """
    rng, names, now = random.Random(1), [f"agent-{n}" for n in range(agents)], datetime.now(UTC)

    def words(count=15):
        return " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=count))

    def shared(count, **more):
        return [
            {
                "text": words(),
                "agent_id": rng.choice(names),
                "tags": [f"topic-{rng.randrange(50)}"],
                "metadata": {"customer": f"c{rng.randrange(200)}", "priority": rng.randrange(4)},
                "occurred_at": now - timedelta(days=30 * (1 - n / count)),
                **more,
            }
            for n in range(count)
        ]

    await memory.configure(hygiene="off", teams={"all": ["*"]})
    each = (records - 44 * agents) // 2
    facts = shared(each)
    for n, fact in enumerate(facts[::10]):
        fact["key"] = f"key-{n // 5}"
    saved = await send(memory, "remember", facts)
    saved += await send(memory, "append_journal", shared(each, merge=False))
    rules = [{"agent_id": name, "learnings": [words() for _ in range(20)]} for name in names]
    await send(memory, "append_learning", rules)
    notes = [{"partition": f"task-{name}", "text": words(), "agent_id": name} for name in names * 20]
    await send(memory, "remember_in_partition", notes)
    said = {"title": "Choice", "sensitivity": "normal"}
    checkpoints = [
        {**said, "body": words(), "idempotency_key": str(n), "user_id": f"user-{n % agents}"}
        for n in range(4 * agents)
    ]
    await send(memory, "append_checkpoint", checkpoints)
    for name in names:
        verdicts = [
            {"ids": [rng.choice(saved)["id"]], "outcome": rng.random() < 0.7, "query": words(4)}
            for _ in range(records // 5 // agents)
        ]
        await send(memory.using(agent_id=name), "credit", verdicts)
    await memory.configure(hygiene="reject")


async def walk(page):
    """Follows links until it has seen each layout of page once."""
    seen, waiting = set(), ["/"]
    while waiting:
        if (layout := layout_of(url := waiting.pop(0))) not in seen:
            seen.add(layout)
            if not (await page.goto(url)).ok:
                raise SystemExit(f"{url} failed")
            await settled(page)
            links = await page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
            waiting += [urljoin(url, link) for link in links]


async def measure(world):
    secret, _ = await create_token(world.store, space="default", role="admin")
    app = create_app(world.store, open_access=False, queue=world.store.address)
    loads, labels = [], {}
    expect.set_options(timeout=1_800_000)  # a preview reads the whole space
    async with serving(app) as plain, behind_tls(plain) as url, chromium() as browser:
        page = await (await browser.new_context(base_url=url, ignore_https_errors=True)).new_page()
        await page.goto("/")
        await page.expose_function("timed", lambda *load: loads.append(load))
        await page.add_init_script(TIMED)
        await sign_in(page, secret)
        await walk(page)
        for address in ADDRESSES:
            await page.goto(address)
            labels[page.url] = address
        for fields in SEARCHES:
            await go(page, "Search")
            await press(page, "More filters")
            await fill(page, **fields)
            await press(page, "Search")
            labels[page.url] = "search by " + (", ".join(f"{k} {v}" for k, v in fields.items()) or "nothing")
        for job in JOBS:
            await job(page, world.connect(timeout=30), world.drain)
    seconds, waits, since = defaultdict(list), defaultdict(list), None
    for url, began, took, is_waiting in loads:
        seconds[labels.get(url) or layout_of(url)[0]].append(took)
        if is_waiting:
            since = since or (layout_of(url)[0], began)
        elif since:
            waits[since[0]].append(began + took - since[1])
            since = None
    return seconds, waits


async def run(agents, records, runs):
    with Server() as server:
        async with RealWorld(server) as world:
            await build(memory := world.connect(timeout=30), agents, records)
            await world.drain()
            await add_runs(world, memory, runs, days=14)
            add_failures(world, "default", MAX_FAILURES)
            print(f"{(await memory.stats()).stored:,} records of {agents} agents, and {runs:,} runs")
            gc.collect()
            gc.freeze()  # a server would not hold what the building left
            return await measure(world)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=500)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=2000, help="600 or more")
    options = parser.parse_args()
    seconds, waits = asyncio.run(run(options.agents, options.records, options.runs))
    for heading, measured in [("loads  page", seconds), ("waits  until the answer of", waits)]:
        print(f"slowest  median  {heading}")
        for name, times in sorted(measured.items(), key=lambda row: -max(row[1])):
            print(f"{max(times):7.2f} {statistics.median(times):7.2f} {len(times):6}  {name}")
    if max(map(max, seconds.values())) > LIMIT_SECONDS:
        sys.exit(f"A page took over {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main()
