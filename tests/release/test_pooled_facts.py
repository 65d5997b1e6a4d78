"""Facts that 1.1 pooled, and what its agents did, as `format-2-pooled/` pins them."""

import asyncio
import time
from datetime import datetime
from pathlib import Path

import pytest

from fleetlore.memory.migrations.running import migrate_some
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import listed, recalled
from tests.release import pin
from tests.transfer.helpers import load
from tests.world import FakeWorld

FILES = Path(__file__).with_name("format-2-pooled")
ASTRAY = "2026-12-30T05:47:11.153300+00:00"  # eve then reverted a key, and repeated a statement of hers


@pytest.fixture(params=["keys", "backup"])
async def pinned(request):
    async with FakeWorld() as world:
        await world.advance(max(0, datetime.fromisoformat(ASTRAY).timestamp() + 60 - time.time()))
        if request.param == "keys":
            pin.load_keys(world, FILES)
        else:
            await load(world, FILES / "backup.jsonl")
        yield world
        await world.drain()
        assert not await audit(Space(world.store, "default"))
        assert await world.unowned_keys() == []


async def test_each_subject_gets_a_fact_of_its_own(pinned):
    memory = pinned.connect()
    assert (await memory.stats()).migration
    await pinned.drain()
    cheques = [
        (hit.metadata, hit.tags, hit.credit.good) for hit in await listed(memory) if "cheque" in hit.text
    ]
    assert cheques == [
        ({"customer": "globex", "account": "4471"}, [], 0),
        ({"customer": "acme", "terms": 30}, ["billing"], 1),
    ]
    users = [(hit.metadata, hit.tags) for hit in reversed(await listed(memory)) if "vegetarian" in hit.text]
    assert users == [({"user_id": f"u{n}"}, [f"user:u{n}"]) for n in range(20)]
    assert (await memory.remember("Is vegetarian", metadata={"user_id": "u19"})).status == "already_known"
    assert not pinned.holds("zebrafinch")  # its statement had expired


async def test_workers_that_take_the_same_steps_split_nothing_twice(pinned):
    memory, space = pinned.connect(), Space(pinned.store, "default")
    while (await memory.stats()).migration:
        await asyncio.gather(*(migrate_some(space) for _ in range(3)))
    assert len(await listed(memory)) == 25


async def test_a_rollback_needs_no_worker_to_take_back_what_was_done_before_the_upgrade(pinned):
    memory = pinned.connect()
    done = await memory.rollback("eve", ASTRAY)
    assert (done.status, done.erased, done.restored) == ("complete", 1, 1)
    assert await recalled(memory, "refunds") == ["Refunds go to the card"]
    assert await recalled(memory, author="eve") == ["The boiler was serviced"]
