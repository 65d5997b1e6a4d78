"""A short chaos run, and proof that its checker can fail."""

import asyncio
from functools import cache

from fleetlore import Memory
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.scripts import Script
from fleetlore.upkeep import tasks
from tests.chaos.leaks import leaked_keys
from tests.chaos.load import Load
from tests.chaos.proxy import Proxy
from tests.chaos.routes import sdk
from tests.chaos.run import run
from tests.servers import HOST, Server


async def test_a_short_run_keeps_every_promise():
    report = await run(operations=1500, seed=1, size=1, pause=0.3)
    assert report.problems == []
    assert len(report.operations) == 6 and len(report.faults) == 5
    assert report.seen["runs"] and report.seen["rollbacks"] and report.seen["records erased after the backup"]
    assert all(report.seen[f"kills of {victim} during a restore"] for victim in ("the command", "Redis"))
    assert report.faults["replies dropped"] and report.replays and report.erased


async def problems_of_a_load(server, patience=60):
    """What the checker finds after a direct load whose replies are dropped."""
    async with (
        Proxy(server.port) as proxy,
        Memory.connect(f"redis://{HOST}:{proxy.port}", timeout=30) as memory,
    ):
        stop, store = asyncio.Event(), Store(Address.parse(server.url))
        load = Load(
            lambda space, agent: {"direct": sdk(memory.using(space=space, agent_id=agent))},
            seed=1,
            agents=8,
            spaces=1,
        )
        await load.set_up(memory, store)
        load.ledgers["space-0"].patience = patience
        proxy.drop_every = 10
        running = asyncio.create_task(load.run(stop))
        await load.until(600, stop)
        stop.set()
        await running
        proxy.drop_every = None
        await asyncio.sleep(1.6)  # for the last brief records to expire, and their erasure to come due
        await tasks.drain(store)
        await store.close()
        return await load.problems(memory, [server.client()])


async def test_the_checker_fails_when_idempotency_is_off(monkeypatch):
    with Server() as server:
        assert await problems_of_a_load(server) == []

    source = Script.source.func
    forgetful = cache(lambda script: source(script).replace(b"call('GET', once_key)", b"nil"))
    monkeypatch.setattr(Script, "source", property(forgetful))
    monkeypatch.setattr(Script, "sha", property(Script.sha.func))
    with Server() as server:
        problems = await problems_of_a_load(server, patience=2)
    assert any(problem.startswith("applied twice: the credit") for problem in problems)


def test_the_checker_finds_leaked_keys():
    root = "fleetlore:{7}:acme:"
    leaked = ["arq:job:1", f"{root}0:runs", f"{root}once:lasting"]
    with Server() as server, server.client() as client:
        for key in [*leaked, "arq:result:1", root, f"{root}once:brief"]:
            client.set(key, 1, ex=None if key in (root, leaked[-1]) else 60)
        assert leaked_keys(client) == [key.encode() for key in leaked]
