import pytest

from fleetlore.errors import InvalidArgument
from tests.behaviour.support import KINDS, exists, ids, listed, texts, write_kind, write_many


@pytest.mark.parametrize("choice", [{}, {"ids": ["a"], "tag": "a"}, {"tag": "a", "agent_id": "a"}])
async def test_exactly_one_choice_is_needed(memory, choice):
    with pytest.raises(InvalidArgument, match="exactly one"):
        await memory.forget(**choice)


@pytest.mark.parametrize("kind", KINDS)
async def test_any_kind_is_forgotten_by_id_and_leaves_a_tombstone(memory, kind):
    gone, stays = [await write_kind(memory, kind, f"Always check {what}") for what in ("this", "that")]
    receipt = await memory.forget([gone, "unknown", gone])
    (grave,) = (await memory.tombstones()).tombstones
    assert (receipt.erased, receipt.missing) == (1, ["unknown"])
    assert ids((await memory.recall("check", partitions=["scratch"])).hits) == [stays]
    assert (grave.id, grave.reason) == (gone, "forgotten")
    assert grave.at >= (await memory.get(stays)).created_at
    assert (await memory.get_receipt(receipt.receipt_id)).erased == 1
    assert (await memory.forget([gone])).erased == 0
    assert (await memory.tombstones()).counts == {"forgotten": 1}


async def test_by_agent_it_reaches_every_kind_and_every_logbook(memory):
    leaver = memory.using(agent_id=7, user_id="ann")
    gone = [await write_kind(leaver, kind, "Always check this") for kind in KINDS]
    gone.append((await leaver.remember("Oslo", "office")).id)
    stay = [await write_kind(memory.using(agent_id=70), kind, "Never skip that") for kind in KINDS]
    stay.append((await memory.remember("Bergen", "office")).id)
    receipt = await memory.forget(agent_id="7")
    assert (receipt.erased, receipt.status) == (6, "complete")
    assert [await exists(memory, id) for id in gone + stay] == [False] * 6 + [True] * 6


async def test_by_tag_it_takes_that_very_tag_in_this_space(memory):
    elsewhere = await memory.using(space="other").remember("Elsewhere", tags=["a"])
    await memory.remember("Stays", tags=["a,b", "A", "a "])
    await memory.remember("Goes", tags=["b", "a"])
    await memory.append_journal("Goes", ["a"])
    await memory.remember_in_partition("task", "Goes", tags=["a"])
    assert (await memory.forget(tag="a")).erased == 3
    assert (texts(await listed(memory)), await listed(memory, partition="task")) == (["Stays"], [])
    assert await exists(memory.using(space="other"), elsewhere.id)


async def test_a_partitions_tag_empties_it_and_leaves_it_open(memory):
    await memory.remember_in_partition("task", "Goes")
    assert (await memory.forget(tag="partition:task")).erased == 1
    assert (await memory.remember_in_partition("task", "New")).count == 1


@pytest.mark.parametrize("by", ["ids", "tag", "agent_id"])
async def test_a_dry_run_counts_and_changes_nothing(world, memory, by):
    chosen = await write_many(memory, "remember", [{"text": text, "tags": ["old"]} for text in "ab"])
    await memory.remember("Stays", agent_id="other")
    before = world.contents()
    receipt = await memory.forget(**{by: {"ids": chosen, "tag": "old", "agent_id": "bot"}[by]}, dry_run=True)
    assert (receipt.erased, receipt.status, receipt.receipt_id) == (2, "dry_run", None)
    assert world.contents() == before


async def test_workers_finish_a_long_search_and_spare_later_writes(real_world):
    memory = real_world.connect()
    await write_many(memory, "remember", [{"text": f"Note {n}", "tags": ["old"]} for n in range(2500)])
    receipt = await memory.forget(tag="old")
    assert receipt.status == "pending"
    await memory.remember("Later", tags=["old"])
    await real_world.drain()
    receipt = await memory.get_receipt(receipt.receipt_id)
    assert (receipt.erased, receipt.status, texts(await listed(memory))) == (2500, "complete", ["Later"])


async def test_tombstones_may_be_of_one_partition(memory):
    first, second = [await memory.remember_in_partition(name, "A note") for name in ("a", "ab")]
    await memory.forget([first.id, second.id])
    graves = await memory.tombstones("a")
    assert (ids(graves.tombstones), graves.counts) == ([first.id], {"forgotten": 1})
    assert ids((await memory.tombstones()).tombstones) == [second.id, first.id]
