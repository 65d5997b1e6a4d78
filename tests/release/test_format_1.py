"""What was stored in format 1 opens, whole. The files in format-1/ are a release's and never change.

`redis.json` is every key of one space, with bytes as Latin-1, and `backup.jsonl` is its export.
`answers.json` is what that release read from it. Its times are in 2100, so that nothing in it expires.
`format-1-replies.jsonl` has calls with an idempotency key, what the release stored for each, and its replay.
"""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from fleetlore.store.space import Space
from fleetlore.transfer.importing import Options, import_file
from fleetlore.transfer.source import open_source
from fleetlore.upkeep.audit import audit
from tests.world import FakeWorld

FILES = Path(__file__).with_name("format-1")
ANSWERS = json.loads((FILES / "answers.json").read_text())
REPLIES = [*map(json.loads, FILES.with_name("format-1-replies.jsonl").read_text().splitlines())]
WRITTEN = datetime(2100, 1, 1, 12, 1, tzinfo=UTC)


def load_keys(world):
    (client,) = world.clients
    for key, (kind, values) in json.loads((FILES / "redis.json").read_text()).items():
        command = {"string": "SET", "hash": "HSET", "list": "RPUSH", "set": "SADD", "zset": "ZADD"}[kind]
        client.execute_command(command, world.store.keys.prefix + key, *(v.encode("latin-1") for v in values))


@pytest.fixture(params=["keys", "backup"])
async def released(request, world):
    if request.param == "keys":
        load_keys(world)
    else:
        with open_source(FILES / "backup.jsonl") as source:
            await import_file(Space(world.store, "default"), source, Options())
    return world


def without_additions(got, released):
    """A later release may add fields."""
    if isinstance(released, dict) and isinstance(got, dict):
        return {name: without_additions(got.get(name), value) for name, value in released.items()}
    if isinstance(released, list) and isinstance(got, list) and len(got) == len(released):
        return list(map(without_additions, got, released))
    return got


async def test_it_reads_as_it_did(released):
    memory = released.connect(agent_id="scout")
    for operation, arguments, answer in ANSWERS:
        got = (await getattr(memory, operation)(**arguments)).model_dump(mode="json")
        if arguments.get("tags") == ["import", "orders"]:  # no one contribution has both
            answer = answer | {"hits": []}
        assert without_additions(got, answer) == answer, (operation, arguments)
    assert not await audit(Space(released.store, "default"))


async def test_it_takes_writes(released):
    memory = released.connect(agent_id="scout")
    assert (await memory.remember("Staging runs in Bergen", key="staging")).status == "updated"
    assert (await memory.append_learning(learnings=["always page list endpoints"])).added == 0
    assert (await memory.remember_in_partition("ticket", "A third note")).evicted
    again = await memory.append_checkpoint("Tea", "Drinks green tea.", "normal", "tea", user_id="customer-7")
    assert again.replayed
    assert (await memory.forget(tag="infra")).erased == 1


async def test_its_deferred_work_gets_done():
    async with FakeWorld() as world:
        await world.advance(WRITTEN.timestamp() - time.time())
        load_keys(world)
        assert world.holds("discarded")
        await world.drain()
        assert not world.holds("discarded")
        (entry,) = (await world.connect().recall("nightly import")).hits
        assert entry.count == 3
        assert not await audit(Space(world.store, "default"))


@pytest.mark.parametrize("then", ["nothing", "1.1 began to finish it", "another drop"])
async def test_its_unfinished_drop_leaves_no_key(world, then):
    load_keys(world)
    (client,), root, memory = world.clients, world.store.keys.root("default"), world.connect()
    client.hset(root, mapping={"epoch": 1, "dropping": 0})
    assert client.delete(root + "0:scopes", root + "0:work") == 2  # nothing leads to the other keys now
    client.zadd(root + "1:work", {"drop_epochs first": 0})
    if then == "1.1 began to finish it":
        client.hset(root, mapping={"format": 2, "steps": 1, "scanning": 1})
    await (memory.drop_space() if then == "another drop" else memory.stats())
    await world.drain()
    assert client.keys(root + "0:*") == []
    assert not client.hexists(root, "dropping")


@pytest.mark.parametrize("call", REPLIES, ids=lambda call: call["operation"])
async def test_its_idempotency_keys_replay(world, call):
    load_keys(world)
    for key, reply in call["keys"].items():
        world.clients[0].set(world.store.keys.root("default") + key, reply)
    got = await getattr(world.connect(agent_id="scout"), call["operation"])(**call["arguments"])
    assert without_additions(got.model_dump(mode="json"), call["answer"]) == call["answer"]


@pytest.mark.parametrize("migrated", [False, True])
async def test_its_facts_and_entries_follow_todays_rules(migrated):
    async with FakeWorld() as world:
        await world.advance(WRITTEN.timestamp() - time.time())
        load_keys(world)
        memory = world.connect(agent_id="other")
        (fact,) = (await memory.recall("汇率")).hits
        (entry,) = (await memory.recall("nightly", tags=["orders"])).hits
        if migrated:
            await world.drain()
            assert (await memory.recall("nightly", since=entry.last_seen_at, author="judge")).hits
            assert (await memory.remember(fact.text + "。")).id == fact.id
        await memory.remember("Staging runs in Oslo", "staging")
        await memory.forget(agent_id="scout")
        await world.drain()
        assert ((await memory.remember(fact.text + "。")).id == fact.id) == migrated
        left = sorted((hit.agent_id, hit.tags) for hit in (await memory.recall()).hits)
        assert left == [("judge", ["orders"]), ("other", []), ("other", [])]
        assert not await audit(Space(world.store, "default"))
        assert await world.unowned_keys() == []


async def test_a_person_is_erased_from_it(released):
    memory, phrases = released.connect(), ["ci/run/17", "ticket", "ended", "nightly"]
    assert all(map(released.holds, [*phrases, "customer-7"]))
    receipt = await memory.forget_user("customer-7", phrases)
    await released.drain()
    assert (await memory.get_receipt(receipt.receipt_id)).status == "complete"
    assert [*filter(released.holds, ["ci/run/17", "ticket", "session ended", "nightly", "customer-7"])] == []
    assert not await audit(Space(released.store, "default"))
