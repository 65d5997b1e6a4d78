import asyncio
from contextlib import suppress

import pytest

from fleetlore.errors import FleetloreError, IdempotencyConflict
from fleetlore.search.index import layout
from tests.behaviour.support import listed, make_it_midday, recalled, texts


def item(operation, **arguments):
    return {"operation": operation, "arguments": arguments}


def codes(batch):
    return [outcome.error and outcome.error["code"] for outcome in batch.results]


async def test_an_empty_batch_does_nothing(memory):
    assert (await memory.batch([])).results == []


async def test_each_operation_sees_those_before_it_and_none_after(memory):
    await make_it_midday(memory)
    batch = await memory.batch(
        [
            item("remember", text="Oslo", key="office"),
            item("recall"),
            item("remember", text="Bergen", key="office"),
            item("append_journal", text="Moved"),
            item("append_journal", text="Moved", wait=True),
            {"operation": "stats"},
        ]
    )
    oslo, between, bergen, entry, merged, stats = [outcome.result for outcome in batch.results]
    assert [hit["text"] for hit in between["hits"]] == ["Oslo"]
    assert (bergen["superseded"], merged["id"], stats["stored"]) == (oslo["id"], entry["id"], 4)


async def test_a_long_batch_keeps_its_order(memory):
    notes = [f"Note {n}" + " and so on" * (3000 * (n % 50 == 0)) for n in range(130)]
    batch = await memory.batch([item("remember_in_partition", partition="task", text=note) for note in notes])
    assert [outcome.result["count"] for outcome in batch.results] == list(range(1, 131))
    assert texts(await listed(memory, partition="task")) == notes[::-1]


async def test_a_failure_is_its_own_and_stops_no_other(memory):
    await memory.configure(learnings_cap=1)
    outcomes = [
        (item("remember", text="First"), None),
        (item("remember", text=""), "invalid_argument"),
        (item("remember", text="Half \ud83d"), "invalid_argument"),
        (item("remember", text="Fine", **{"\ud83d": 1}), "invalid_argument"),
        (item("append_learning", learnings=["Always page", "Retry once"]), "cap_reached"),
        (item("append_learning"), "invalid_argument"),
        (item("get", id="unknown"), "not_found"),
        (item("fly"), "not_found"),
        (item("batch", operations=[]), "invalid_argument"),
        (item("close_partition", name="task"), None),
        (item("remember_in_partition", partition="task", text="Late"), "partition_closed"),
        (item("remember", text="Last"), None),
    ]
    batch = await memory.batch([operation for operation, _ in outcomes])
    assert codes(batch) == [code for _, code in outcomes]
    assert [outcome.ok for outcome in batch.results] == [code is None for _, code in outcomes]
    assert await recalled(memory) == ["Last", "First"]


async def test_the_batchs_key_makes_each_write_happen_once(memory):
    id = (await memory.remember("A fact")).id
    operations = [item("credit", ids=[id], outcome="good")] * 2 + [item("append_journal", text="Done")]
    first = await memory.batch(operations, idempotency_key="k")
    again = await memory.batch(operations, idempotency_key="k")
    assert (first.replayed, again.replayed) == (False, True)
    assert [o.result for o in again.results] == [o.result | {"replayed": True} for o in first.results]
    assert ((await memory.get(id)).credit.good, len(await listed(memory, "journal"))) == (2, 1)


async def test_an_items_own_key_is_the_one_that_a_single_call_uses(memory):
    first = await memory.append_journal("Done", idempotency_key="own")
    operations = [item("append_journal", text=text, idempotency_key="own") for text in ("Done", "Other")]
    batch = await memory.batch(operations, idempotency_key="k")
    assert (batch.results[0].result["id"], codes(batch)) == (first.id, [None, "idempotency_conflict"])


@pytest.mark.parametrize(
    "other",
    [
        [item("append_journal", text="Other")],
        [item("remember", text="Other")],
        [item("stats"), item("append_journal", text="Done")],
    ],
    ids=["other arguments", "another operation", "another position"],
)
async def test_the_batchs_key_with_other_operations_is_a_conflict(memory, other):
    await memory.batch([item("append_journal", text="Done")], idempotency_key="k")
    with suppress(IdempotencyConflict):  # refusing the whole batch is as good
        assert codes(await memory.batch(other, idempotency_key="k"))[-1] == "idempotency_conflict"
    assert await recalled(memory) == ["Done"]


async def test_writes_that_share_a_script_keep_exact_counts(memory):
    for name in "ab":
        await memory.open_partition(name, max_records=3)
    notes = [item("remember_in_partition", partition="ab"[n % 2], text=f"Note {n}") for n in range(20)]
    replacing = [item("remember_in_partition", partition="a", text=text, key="k") for text in "xy"]
    await memory.batch(notes + replacing)
    assert (await memory.tombstones("a")).counts == {"evicted": 8, "replaced": 1}
    assert (await memory.tombstones()).counts == {"evicted": 15, "replaced": 1}
    stats = await memory.stats()
    assert (stats.stored, stats.records["partition"]) == (6, 6)


async def test_a_script_that_fails_part_way_loses_none_of_its_earlier_writes(world, memory):
    await memory.remember("Oslo", key="office")
    await memory.remember("Bergen", key="office")
    for client in world.clients:
        for key in client.scan_iter(f"{world.store.keys.prefix}:*history*"):
            client.set(key, "damaged")
    writes = [{"text": "One"}, {"text": "Two"}, {"text": "Molde", "key": "office"}]
    *saved, failed = await asyncio.gather(*(memory.remember(**w) for w in writes), return_exceptions=True)
    assert isinstance(failed, FleetloreError)
    await memory.remember("Three")
    assert [(await memory.get(fact.id)).text for fact in saved] == ["One", "Two"]
    assert (await memory.stats()).records["fact"] == 4


async def test_a_write_that_cannot_be_indexed_fails_alone(memory, monkeypatch):
    real = layout.pack_terms
    monkeypatch.setattr(
        layout, "pack_terms", lambda text, *rest: 1 / 0 if text == "Two" else real(text, *rest)
    )
    async with asyncio.timeout(30):
        one, two = await asyncio.gather(*map(memory.remember, ["One", "Two"]), return_exceptions=True)
    assert (one.status, type(two), (await memory.stats()).stored) == ("added", ZeroDivisionError, 1)


async def test_a_batch_changes_a_list_of_learnings_in_order(world):
    memory = world.connect(agent_id="bot")
    await memory.batch(
        [
            item("append_learning", learnings=["Always page list endpoints"]),
            item("append_learning", replace_with=["Never push to main"]),
            item("append_learning", learnings=["Never push to the main"]),
        ]
    )
    assert [rule.text for rule in (await memory.get_learnings()).learnings] == ["Never push to main"]
