"""A restore in place brings back nothing that a rollback or a retraction has taken back since the backup."""

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.upkeep import tasks
from fleetlore.upkeep.audit import audit
from tests.transfer.helpers import dump, listed, texts
from tests.transfer.test_replace import replaced
from tests.transfer.test_replace_faults import epochs, killed_at, replace
from tests.world import FakeWorld

EVER = "2020-01-01"


async def misled(memory):
    eve = memory.using(agent_id="eve: 7")
    fact = await memory.remember("The gate opens at dawn", tags=["gate"])
    judged = await memory.remember("The well is deep")
    await memory.remember("Region is Oslo", key="region")
    keyed = [await memory.remember(f"The {key} is blue", key=key) for key in ("door", "roof")]
    await memory.credit([fact.id, keyed[0].id], "good")
    await memory.recall("gate", run="r")
    await memory.report_outcome("r", "good")
    await eve.update(fact.id, "The gate is a zebra", ["zebra"])
    await eve.remember("Region is zebra", key="region")
    for n, each in enumerate((*keyed, keyed[1])):
        await eve.update(each.id, f"It is zebra {n}")
    await eve.remember("A zebra owns the well")
    await eve.credit([judged.id], "bad", warrant="a zebra said so")
    await eve.report_outcome("r", "bad")
    return eve


async def state(memory):
    records = sorted([await memory.get(each.id) for each in await listed(memory)], key=lambda each: each.id)
    return [each.model_dump(exclude={"etag"}) for each in records], await memory.get_run("r")


@pytest.mark.parametrize("then_forgets", [False, True])
async def test_a_rollback_stands(world, memory, tmp_path, then_forgets):
    await misled(memory)
    path = await dump(world, tmp_path / "backup")
    await memory.rollback("eve: 7", EVER)
    if then_forgets:
        await memory.forget(mentioning=["zebra"])
    await world.drain()
    before = await state(memory)
    for backup in (path, path, None):  # the restored space knows it too, and its own backup is whole
        await replaced(world, backup or await dump(world, tmp_path / "later"))
        assert await texts(memory) == [
            "The gate opens at dawn",
            "The well is deep",
            "Region is Oslo",
            "The door is blue",
            "The roof is blue",
        ]
        assert await state(memory) == before
        assert not world.holds("zebra")
    assert not await world.unowned_keys()


async def test_rules_and_journal_entries_stay_as_the_rollback_left_them(world, memory, tmp_path):
    eve = memory.using(agent_id="eve")
    entry = await memory.append_journal("Fed the lions", ["zoo"], wait=True)
    await memory.append_learning(learnings=["Always knock first", "Never run indoors"])
    first, second = await listed(memory, "learning")
    for n in range(2):
        await eve.update(entry.id, f"Fed zebra {n}", metadata={"pet": "zebra"})
    await eve.update(first.id, "Always feed the zebra")
    await eve.pin_learning(second.id)
    await memory.recall("lions", run="r")
    path = await dump(world, tmp_path / "backup")
    await memory.rollback("eve", EVER)
    await world.drain()
    before = await state(memory)
    await replaced(world, path)
    assert await state(memory) == before
    assert not world.holds("zebra")


@pytest.mark.parametrize("erasure", ["ids", "phrase", "agent"])
async def test_what_was_rolled_back_and_then_forgotten_stays_so(world, memory, tmp_path, erasure):
    saved = [await memory.remember(f"The lion is {key}", tags=["lion"], key=key) for key in (None, "fed")]
    for each in saved:
        await memory.using(agent_id="eve").update(each.id, "zebra", ["zebra"])
    path = await dump(world, tmp_path / "backup")
    await memory.rollback("eve", EVER)
    chosen = {"ids": {"ids": [each.id for each in saved]}, "phrase": {"mentioning": ["lion"]}}
    await memory.forget(**chosen.get(erasure, {"agent_id": "bot"}))
    await replaced(world, path)
    assert not world.holds("lion")
    assert not world.holds("zebra")


async def test_acts_outside_the_window_come_back(world, memory, tmp_path):
    eve = memory.using(agent_id="eve")
    fact = await memory.remember("The gate opens at dawn")
    await eve.credit([fact.id], "good")
    since = (await eve.get((await eve.remember("zebra")).id)).created_at
    await eve.credit([fact.id], "bad")
    path = await dump(world, tmp_path / "backup")
    await memory.rollback("eve", since)
    await replaced(world, path)
    assert [each.outcome for each in (await memory.list_verdicts()).verdicts] == ["good"]


@pytest.mark.parametrize("by", ["id", "grader", "window"])
async def test_a_retraction_stands(world, memory, tmp_path, by):
    fact = await memory.remember("The gate opens at dawn")
    await memory.credit([fact.id], "good")
    bad = await memory.using(agent_id="eve").credit([fact.id], "bad", warrant="zebra")
    path = await dump(world, tmp_path / "backup")
    if by == "id":
        await memory.retract([bad.verdict_id])
    else:
        await memory.retract(grader="eve", since=EVER if by == "window" else None)
    await replaced(world, path)
    assert [each.outcome for each in (await memory.list_verdicts()).verdicts] == ["good"]
    assert not world.holds("zebra")


async def test_a_correction_stays_undone_after_the_backups_old_text_has_expired(tmp_path):
    async with FakeWorld() as world:
        memory = world.connect(agent_id="bot")
        fact = await memory.remember("The gate opens at dawn")
        await memory.using(agent_id="eve").update(fact.id, "zebra", ["zebra"])
        path = await dump(world, tmp_path / "backup")
        await world.advance(5 * 86_400)
        await memory.rollback("eve", EVER)
        await world.advance(3 * 86_400)
        await replaced(world, path)
        assert await texts(memory) == ["The gate opens at dawn"]
        assert not world.holds("zebra")


async def test_a_kill_while_it_rolls_back_leaves_the_old_space(world, memory, tmp_path):
    await misled(memory)
    path, space = await dump(world, tmp_path / "backup"), Space(world.store, "default")
    await memory.rollback("eve: 7", EVER)
    await memory.remember("Written since")
    before = await state(memory)
    for step in ("_begin_rollback", "_set_tenures", "forget_step", "finish_replacing"):
        assert await killed_at(
            world, path, lambda name, ran, last=step: name == last and "restore_lines" in ran
        )
        assert await state(memory) == before

    async def stall(name):
        if name == "_set_tenures":
            await world.store.command(space.root, "HSET", space.root, "skew", 60 * 10**6)

    with pytest.raises(errors.Unavailable, match="changed nothing"):
        await replace(world, path, stall)
    await tasks.work(space, 10)
    assert (await texts(memory))[-1] == "Written since"
    assert epochs(world) == {b"0"}
    assert not await audit(space)
    assert not world.holds("zebra")
