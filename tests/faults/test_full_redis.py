"""A Redis at its maxmemory: writes are refused whole, while reading and erasing go on."""

import asyncio

import pytest

from fleetlore import Memory
from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import OutOfMemory
from fleetlore.store.space import Space
from fleetlore.upkeep import tasks
from fleetlore.upkeep.audit import audit
from tests.faults.support import fact_texts, store_at
from tests.servers import Server
from tests.world import contents

NOTE = {
    "title": "Tea",
    "body": "Likes tea.",
    "sensitivity": "normal",
    "idempotency_key": "tea",
    "user_id": "default",
}
ERASING = {"close_partition", "close_session", "forget", "forget_user", "reset_memory", "drop_space"}
ERASING |= {"retract", "rollback"}
# An operator needs these to free memory, and a person to withdraw consent.
SETTINGS = {"configure", "set_consent"}


def everything(server):
    return {key: sorted(values) for key, values in contents([server.client()]).items()}


def storing(ids):
    return [
        ("remember", {"text": "New fact"}),
        ("remember", {"text": "Kept", "tags": ["another"]}),
        ("remember", {"text": "New value", "key": "plan"}),
        ("append_journal", {"text": "New entry"}),
        ("append_journal", {"text": "New entry", "wait": True}),
        ("append_learning", {"learnings": ["Always retry after a timeout"]}),
        ("append_learning", {"replace_with": ["Always retry after a timeout"]}),
        ("append_checkpoint", NOTE | {"body": "Dislikes coffee.", "idempotency_key": "coffee"}),
        ("credit", {"ids": [ids["fact"]], "outcome": "good", "warrant": "run 7"}),
        ("open_partition", {"name": "new"}),
        ("report_outcome", {"run": "ticket", "outcome": True}),
        ("pin_learning", {"id": ids["rule"]}),
        ("remember_in_partition", {"partition": "new", "text": "New note"}),
        ("remember_in_partition", {"partition": "one", "text": "It would evict"}),
        ("remember_in_partition", {"partition": "one", "text": "It would replace", "key": "k"}),
        ("share_learning", {"id": ids["rule"], "team": "all"}),
        ("update", {"id": ids["fact"], "text": "Corrected"}),
        ("revert", {"key": "plan"}),
        ("unmerge", {"id": ids["merged"]}),
    ]


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
async def memory(server):
    async with Memory.connect(server.url, agent_id="bot") as memory:
        yield memory


@pytest.fixture
async def ids(server, memory):
    """Records of every kind, in a Redis that is then full."""
    await memory.append_journal("The deploy finished", wait=True)
    ids = {
        "fact": (await memory.remember("Kept")).id,
        "merged": (await memory.append_journal("The deploy finished", wait=True)).contribution_id,
        "doomed": (await memory.remember("zebrafinch by id")).id,
    }
    await memory.remember("Older value", key="plan")
    await memory.remember("Old value", key="plan")
    await memory.remember("zebrafinch by tag", tags=["doomed"])
    await memory.using(agent_id="leaver").remember("zebrafinch by agent")
    await memory.configure(teams={"all": ["*"]})
    (ids["rule"],) = (await memory.append_learning(learnings=["Always page through long lists"])).ids
    await memory.append_checkpoint(**NOTE | {"body": "Keeps a zebrafinch."})
    await memory.open_partition("one", max_records=1)
    await memory.remember_in_partition("one", "zebrafinch in a partition", key="k")
    await memory.remember_in_partition("two", "zebrafinch in a session", session_id="s")
    await memory.using(space="dropped").remember("zebrafinch in a space")
    await memory.append_journal("The deploy finished")
    await memory.recall(run="ticket")
    server.client().config_set("maxmemory", 1)
    server.client().script_flush()
    return ids


async def test_every_write_that_stores_is_refused_whole(server, memory, ids):
    writes, before = storing(ids), everything(server)
    covered = {name for name, _ in writes} | ERASING | SETTINGS | {"batch"}
    assert covered == {name for name, operation in OPERATIONS.items() if operation.writes}
    batch = await memory.batch([{"operation": name, "arguments": given} for name, given in writes])
    assert [outcome.error and outcome.error["code"] for outcome in batch.results] == ["out_of_memory"] * len(
        writes
    )
    for name, given in writes:
        with pytest.raises(OutOfMemory):
            await getattr(memory, name)(**given)
    assert everything(server) == before


async def test_a_replay_is_answered_and_lets_no_other_write_in(server, memory):
    writes = [{"text": "Old", "idempotency_key": "old"}, {"text": "New"}]
    first = await memory.remember(**writes[0])
    server.client().config_set("maxmemory", 1)
    old, new = await asyncio.gather(*(memory.remember(**given) for given in writes), return_exceptions=True)
    assert (old.id, type(new)) == (first.id, OutOfMemory)
    old, new = (
        await memory.batch([{"operation": "remember", "arguments": given} for given in writes])
    ).results
    assert (old.result, new.error["code"]) == (first.model_dump() | {"replayed": True}, "out_of_memory")
    assert await fact_texts(memory) == ["Old"]


async def test_a_batch_clears_the_learnings_of_several_agents(server, memory):
    agents = [memory.using(agent_id=name) for name in "ab"]
    for agent in agents:
        await agent.append_learning(learnings=["Always page through long lists"])
    server.client().config_set("maxmemory", 1)
    clearing = [{"replace_with": [], "agent_id": name} for name in "ab"]
    batch = await memory.batch([{"operation": "append_learning", "arguments": given} for given in clearing])
    assert [outcome.error for outcome in batch.results] == [None, None]
    assert [(await agent.get_learnings()).learnings for agent in agents] == [[], []]


async def test_every_read_works(memory, ids):
    given = {"get": [ids["fact"]], "history": ["plan"], "recall": ["kept"], "get_run": ["ticket"]}
    given["get_receipt"] = [(await memory.close_partition("one")).receipt_id]
    results = {
        name: await getattr(memory, name)(*given.get(name, []))
        for name, operation in OPERATIONS.items()
        if not operation.writes
    }
    assert results["recall"].hits[0].id == results["get"].id == ids["fact"]


@pytest.mark.parametrize("batched", [False, True])
async def test_erasing_and_deferred_work_go_on(server, memory, ids, batched):
    erasures = [
        ("forget", {"ids": [ids["doomed"]]}),
        ("forget", {"tag": "doomed"}),
        ("forget", {"agent_id": "leaver"}),
        ("close_partition", {"name": "one"}),
        ("close_session", {"session_id": "s"}),
        ("reset_memory", {"user_id": "default"}),
        ("append_learning", {"replace_with": []}),
        ("set_consent", {"user_id": "default", "automatic_saving": "off"}),
        ("configure", {"history_limit": 0}),
    ]
    if batched:
        items = [{"operation": name, "arguments": given} for name, given in erasures]
        outcomes = (await memory.batch(items, idempotency_key="clean-up")).results
        assert [outcome.error for outcome in outcomes] == [None] * len(items)
    else:
        for name, given in erasures:
            await getattr(memory, name)(**given)
    await memory.using(space="dropped").drop_space()
    async with store_at(server.url) as store:
        await tasks.drain(store)
        assert await audit(Space(store, "default")) == {}
    assert "zebrafinch" not in str(everything(server))
    assert await fact_texts(memory) == ["Kept", "Old value"]
    assert [entry.count for entry in (await memory.list_records(kind="journal")).records] == [3]


async def test_closing_a_partition_makes_room_again(server, memory):
    client = server.client()
    client.config_set("maxmemory", client.info()["used_memory"] + 3_000_000)
    stored = 0
    with pytest.raises(OutOfMemory):
        while stored < 1000:
            await memory.remember_in_partition("big", f"{stored} " + "filler " * 3000)
            stored += 1
    assert (await memory.close_partition("big")).erased == stored
    async with store_at(server.url) as store:
        await tasks.drain(store)
    assert (await memory.remember("filler " * 3000)).status == "added"
