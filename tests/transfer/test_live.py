"""Exports and restores while the space is in use."""

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.transfer import backup, codec, scripts
from fleetlore.transfer.snapshot import Snapshot
from fleetlore.upkeep.audit import audit
from tests.servers import Server
from tests.transfer.helpers import content, dump, load
from tests.world import RealWorld


class Interrupted(Exception):
    pass


@pytest.fixture
def interrupt(world, monkeypatch):
    """Restores a backup into `copy`, a line at a time, until `lines` of them are in."""
    monkeypatch.setattr(codec, "weight", lambda arguments: 1)

    async def run(path, lines):
        left = iter(range(lines - 1))

        def stop(stage, done, total):
            if stage == "Restoring" and next(left, None) is None:
                raise Interrupted

        with pytest.raises(Interrupted):
            await load(world, path, "copy", progress=stop)

    return run


async def write_many(memory, operation, arguments):
    await memory.batch([{"operation": operation, "arguments": each} for each in arguments])


async def export_meanwhile(world, path, changes):
    """Exports, and awaits `changes[text]` just after the record with that text is written."""
    snapshot = await Snapshot.take(Space(world.store, "default"))
    with path.open("wb") as file:
        writer = backup.Writer(file)
        writer.write(snapshot.header)
        async for line in snapshot.everything():
            writer.write(line)
            if change := changes.pop(getattr(line, "text", None), None):
                await change()
        writer.finish()
    assert not changes
    return path


async def test_a_record_that_moves_during_an_export_is_restored_once(world, memory, tmp_path):
    notes = [await memory.remember_in_partition(name, f"note {name}") for name in "ab"]
    await memory.remember("early 1", key="early")
    await write_many(memory, "remember", [{"text": f"filler {n}"} for n in range(300)])
    await memory.remember("late 1", key="late")

    async def keep_both():  # one was read, and one was not
        for name, note in zip("ab", notes, strict=True):
            await memory.close_partition(name, keep=[note.id])

    async def supersede():
        for text in ("early 2", "early 3", "late 2"):
            await memory.remember(text, key=text.split()[0])

    changes = {"note a": keep_both, "filler 0": supersede, "late 2": lambda: memory.remember("x", key="late")}
    await load(world, await export_meanwhile(world, tmp_path / "backup", changes), "copy")
    copy = memory.using(space="copy")
    assert [(await copy.get(note.id)).kind for note in notes] == ["fact", "fact"]
    assert await copy.history("early") == await memory.history("early")
    history = [(record.text, record.status) for record in (await copy.history("late")).records]
    assert history == [("late 2", None), ("late 1", "superseded")]
    await world.drain()
    assert not await audit(Space(world.store, "copy"))


async def test_a_rule_shared_and_a_contribution_relabelled_during_an_export_are_in_it(
    world, memory, tmp_path
):
    await memory.configure(teams={"all": ["*"]})
    await memory.append_learning(learnings=["Always page lists"])
    (rule,) = (await memory.append_learning("ann", ["Never guess an id"])).ids
    await memory.append_journal("Fed the lions")
    await write_many(memory, "append_journal", [{"text": "filler", "merge": False}] * 256)
    part = (await memory.append_journal("Fed the lions", wait=True)).contribution_id
    changes = {
        "Always page lists": lambda: memory.share_learning(rule, "all"),
        "filler": lambda: memory.update(part, tags=["zoo"]),
    }
    lines = content(await export_meanwhile(world, tmp_path / "backup", changes))[1]
    assert {rule, part} - {line.get("id") for line in lines} == set()


async def test_a_revert_at_the_end_of_an_export_loses_no_value(world, memory, tmp_path):
    for text in ("one", "two"):
        await memory.remember(text, "plan")
    path = await export_meanwhile(world, tmp_path / "backup", {"one": lambda: memory.revert("plan")})
    assert (await load(world, path, "copy")).stored == 2


async def test_an_export_finishes_a_forget_that_is_under_way(world, memory, tmp_path, monkeypatch):
    monkeypatch.setattr("fleetlore.memory.erasure.handlers._STEPS_AT_ONCE", 0)
    await memory.remember("zebra", tags=["secret"])
    assert (await memory.forget(tag="secret")).status == "pending"
    assert b"zebra" not in (await dump(world, tmp_path / "backup")).read_bytes()


async def test_an_export_of_a_space_that_is_dropped_fails(world, memory, tmp_path):
    await memory.append_journal("first")
    with pytest.raises(errors.NotFound, match="dropped"):
        await export_meanwhile(world, tmp_path / "backup", {"first": memory.drop_space})


async def small_backup(world, memory, tmp_path):
    await memory.set_consent("ann", "on")
    for n in range(2):
        await memory.append_checkpoint("Diet", f"Eats zebra {n}.", "normal", f"c{n}", user_id="ann")
        await memory.remember_in_partition("task", f"zebra note {n}", session_id="s")
        await memory.append_learning(learnings=[f"Always check step {n}"])
        await memory.append_journal("Fed the lions", wait=True, agent_id=f"keeper {n}")
        await memory.remember(f"Gate {n} is shut", key="gate")
        await memory.remember(f"zebra fact {n}", tags=["secret"])
    return await dump(world, tmp_path / "backup")


async def test_a_restore_resumes_from_any_line_and_repeats_nothing(
    world, memory, tmp_path, interrupt, monkeypatch
):
    path, run = await small_backup(world, memory, tmp_path), world.store.run

    async def lose_the_reply(root, step, *arguments):
        if step.script is scripts.restore_lines:
            await run(root, step, *arguments)
        return await run(root, step, *arguments)

    monkeypatch.setattr(world.store, "run", lose_the_reply)
    for _ in content(path)[1]:
        await interrupt(path, 1)
    with pytest.raises(errors.InvalidArgument, match="unfinished"):
        await dump(world, tmp_path / "half", "copy")
    with pytest.raises(errors.InvalidArgument, match="another backup"):
        await load(world, await dump(world, tmp_path / "other"), "copy")
    assert (await load(world, path, "copy")).status == "resumed"
    assert content(await dump(world, tmp_path / "again", "copy")) == content(path)


async def test_a_restore_holds_its_space_until_it_ends(world, memory, tmp_path, interrupt):
    path, copy = await small_backup(world, memory, tmp_path), memory.using(space="copy", user_id="ann")
    await interrupt(path, 7)
    for write in (
        lambda: copy.remember("Gate 2 is open", key="gate"),
        lambda: copy.append_checkpoint("Tea", "Drinks tea.", "normal", "tea"),
        lambda: copy.forget(tag="secret"),
        lambda: copy.set_consent("ann", "off"),
        lambda: copy.configure(history_limit=0),
    ):
        with pytest.raises(errors.Unavailable, match="being restored") as refusal:
            await write()
        assert refusal.value.retryable
    await load(world, path, "copy")
    assert content(await dump(world, tmp_path / "again", "copy")) == content(path)
    assert (await copy.remember("Gate 2 is open", key="gate")).status == "updated"


async def test_an_unfinished_restore_can_be_dropped(world, memory, tmp_path, interrupt):
    await interrupt(await small_backup(world, memory, tmp_path), 7)
    await memory.using(space="copy").drop_space()
    assert (await memory.using(space="copy").remember("Gate 2 is open")).status == "added"


async def test_a_restore_that_fills_redis_goes_on_once_there_is_room(tmp_path):
    with Server() as server, server.client() as client:
        async with RealWorld(server) as world:
            await write_many(world.connect(), "remember", [{"text": f"Fact {n}"} for n in range(300)])
            path = await dump(world, tmp_path / "backup")

            def fill_up(stage, done, total):
                client.config_set("maxmemory", int(stage == "Restoring"))

            with pytest.raises(errors.OutOfMemory, match="run it again"):
                await load(world, path, "copy", progress=fill_up)
            client.config_set("maxmemory", 0)
            assert (await load(world, path, "copy")).status == "resumed"
            assert content(await dump(world, tmp_path / "again", "copy")) == content(path)


async def test_a_restore_does_not_resume_in_a_dropped_space(world, memory, tmp_path, interrupt):
    path = await small_backup(world, memory, tmp_path)
    await interrupt(path, 3)
    await memory.using(space="copy").drop_space()
    with pytest.raises(errors.InvalidArgument, match="dropped"):
        await load(world, path, "copy")
