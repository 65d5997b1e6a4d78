"""One run: the load on a fleet that suffers, the check, then a restore in place and the check again."""

import asyncio
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import chain
from random import Random

from fleetlore import Memory
from fleetlore.queue import Queue
from fleetlore.store.address import Address
from fleetlore.store.connection import MAX_TIMEOUT, Store
from fleetlore.upkeep.tasks import due_spaces
from tests.chaos.fleet import Fleet
from tests.chaos.leaks import leaked_keys
from tests.chaos.load import Load
from tests.chaos.restore import restore_in_place
from tests.chaos.routes import jobs, repeating, sdk


@dataclass
class Report:
    operations: dict
    faults: dict
    seen: dict
    erased: int
    replays: int
    seconds: float
    seconds_to_settle: float
    seconds_to_restore: float
    problems: list


async def run(*, operations, seed, size, pause):
    """Loads a fleet of `size` until `operations` are acknowledged and every fault has happened."""
    async with Fleet(size) as fleet, AsyncExitStack() as stack:

        def closing(client):
            stack.push_async_callback(client.close)
            return client

        observer = closing(Memory.connect(fleet.server.url, timeout=MAX_TIMEOUT))
        store = closing(Store(Address.parse(fleet.server.url), timeout=MAX_TIMEOUT))
        direct = closing(Memory.connect(fleet.redis_url, timeout=MAX_TIMEOUT))
        hasty = closing(Memory.connect(fleet.redis_url, timeout=1))
        queue = closing(Queue.connect(fleet.redis_url, timeout=MAX_TIMEOUT))
        api = closing(Memory.connect(fleet.api_url, timeout=MAX_TIMEOUT))

        def routes_for(space, agent):
            who = {"space": space, "agent_id": agent}
            return {
                "direct": sdk(direct.using(**who)),
                "direct, repeated": repeating(sdk(hasty.using(**who))),
                "http": sdk(api.using(**who)),
                "jobs": repeating(jobs(queue.using(**who))),
            }

        load, stop = Load(routes_for, seed=seed, agents=48 * size, spaces=4, queue=queue), asyncio.Event()
        await load.set_up(observer)
        fleet.drop_replies(every=200)
        began = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(load.run(stop))
            tasks.create_task(fleet.suffer(Random(seed), pause, stop))
            while (done := load.operations.total()) < operations and not stop.is_set():
                await load.until(min(operations - done, 5000), stop)
                print(f"{load.operations.total():,} after {time.monotonic() - began:.0f} s", flush=True)
            while not (fleet.rounds or stop.is_set()):
                await asyncio.sleep(0.05)
            stop.set()
            seconds = time.monotonic() - began
        fleet.drop_replies(every=None)

        await asyncio.sleep(2)  # for the last brief records to expire, and their erasure to come due
        unfinished = await _settle(fleet, store, observer, 120 + seconds)  # a long load leaves a long backlog
        settled = time.monotonic() - began - seconds
        before = await asyncio.gather(fleet.problems(), load.problems(observer, [fleet.redis]))
        replays = sum(int(fleet.redis.hget(store.keys.root(s), "replays") or 0) for s in load.ledgers)

        space, ledger = next(iter(load.ledgers.items()))
        restore_began = time.monotonic()
        await restore_in_place(fleet, store, observer, space, ledger)
        unfinished += await _settle(fleet, store, observer, 120 + seconds)
        restored = time.monotonic() - restore_began
        after = await asyncio.gather(fleet.problems(), load.problems(observer, [fleet.redis], [space]))

        for space in load.ledgers:
            await observer.using(space=space).drop_space()
        unfinished += await _settle(fleet, store, observer, 120 + seconds)
        leaks = [f"leaked: the key {key}" for key in leaked_keys(fleet.redis)]
        return Report(
            operations=dict(load.operations),
            faults=fleet.faults,
            seen=dict(sum((ledger.seen for ledger in load.ledgers.values()), Counter())),
            erased=sum(len(ledger.erased) for ledger in load.ledgers.values()),
            replays=replays,
            seconds=seconds,
            seconds_to_settle=settled,
            seconds_to_restore=restored,
            problems=list(dict.fromkeys(chain(unfinished, *before, *after, leaks))),
        )


async def _settle(fleet, store, observer, patience):
    """Waits until the fleet's own workers have run every job and all deferred work. Gives what is left."""
    deadline = time.monotonic() + patience
    while (spaces := await due_spaces(store)) or fleet.redis.zcard(store.keys.jobs):
        if time.monotonic() > deadline:
            backlogs = {space: (await observer.using(space=space).stats()).backlog for space in spaces}
            return [f"lost: work was still due after {patience:.0f} s, in the queue or in {backlogs}"]
        fleet.free_claims()
        await asyncio.sleep(1)
    return []
