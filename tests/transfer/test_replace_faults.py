"""During a restore in place, and after a kill, the space is the old one or the new one, whole."""

import asyncio
from itertools import count

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.transfer import codec, replacing
from fleetlore.transfer.replacing import replace_space
from fleetlore.transfer.source import open_source
from fleetlore.upkeep import tasks
from fleetlore.upkeep.audit import audit
from tests.transfer.helpers import dump, load
from tests.world import FakeWorld

NEW = ["Always knock", "Fed the lions", "Oslo"]
OLD = ["Always feed the zebra", "Fed the lions", "zebra"]


class Killed(BaseException):
    pass


class Watched(Space):
    """Calls `before` with the name of each script that it is about to run."""

    def __init__(self, store, name, before):
        super().__init__(store, name)
        self._before = before

    async def send(self, step, durable):
        await self._before(step.script.stub.__name__)
        return await super().send(step, durable)


@pytest.fixture(autouse=True)
def a_step_for_each_line(monkeypatch):
    monkeypatch.setattr(codec, "weight", lambda _: 1)


async def changed_since_a_backup(world, path, space="default"):
    memory = world.connect(agent_id="bot", space=space)
    await memory.remember("Oslo", key="city")
    await memory.append_journal("Fed the lions")
    await memory.append_learning(learnings=["Always knock"])
    await memory.close_partition("done")
    await dump(world, path, space)
    await memory.remember("zebra", key="city")
    await memory.append_learning(replace_with=["Always feed the zebra"])
    return memory


async def seen(memory):
    context = await memory.get_context(query="Oslo lions zebra")
    return sorted(each.text for each in (*context.learnings, *context.hits))


async def replace(world, path, before, space="default"):
    with open_source(path) as source:
        return await replace_space(Watched(world.store, space, before), source)


async def killed_at(world, path, is_fatal, space="default"):
    """Gives the scripts that ran. A dead process sends nothing more."""
    ran, dead = [], []

    async def before(name):
        if dead or is_fatal(name, ran):
            dead.append(name)
            raise Killed
        ran.append(name)

    try:
        await replace(world, path, before, space)
    except Killed:
        return ran


def _writes(ran):
    """A kill after a read leaves what one before it would."""
    return sum(name in ("begin_replacing", "restore_lines", "finish_replacing", "hold_space") for name in ran)


def epochs(world, space="default"):
    root = world.store.keys.root(space).encode()
    parts = {key.removeprefix(root).split(b":")[0] for key in world.contents() if key.startswith(root)}
    return {part for part in parts if part.isdigit() or part == b"staged"}


async def test_a_kill_at_any_step_leaves_one_whole_space(real_world, tmp_path):
    world, outcomes = real_world, set()
    for steps in count():
        space = Space(world.store, f"s{steps}")
        memory = await changed_since_a_backup(world, tmp_path / "backup", space.name)
        ran = await killed_at(
            world, tmp_path / "backup", lambda _, ran, last=steps: _writes(ran) == last, space.name
        )
        if ran is None:
            break
        outcomes.add(is_new := "finish_replacing" in ran)
        assert await seen(memory) == (NEW if is_new else OLD), ran
        await world.store.command(space.root, "HSET", space.root, "skew", 60 * 10**6)  # a minute passes
        await memory.set_consent("ann", "off")
        await tasks.work(space, 10)
        assert await seen(memory) == (NEW if is_new else OLD), ran
        assert epochs(world, space.name) == {b"1" if is_new else b"0"}, ran
        assert not await audit(space)
        for client in world.clients:
            for key in client.keys(space.root + "*"):
                client.unlink(key)
    assert outcomes == {False, True}


def before_the_end(name, _):
    return name == "finish_replacing"


async def test_an_abandoned_restore_lets_writes_in_by_itself_and_workers_free_it(tmp_path):
    async with FakeWorld() as world:
        memory = await changed_since_a_backup(world, tmp_path / "backup")
        await killed_at(world, tmp_path / "backup", before_the_end)
        await world.drain()
        assert epochs(world) == {b"0", b"1", b"staged"}
        assert not await audit(Space(world.store, "default"))
        with pytest.raises(errors.Unavailable, match="being restored"):
            await memory.remember("early")
        await world.advance(replacing.LEASE_SECONDS + 1)
        await memory.remember("late")
        await world.drain()
        assert epochs(world) == {b"0"}


async def test_another_restore_takes_over_at_once(world, tmp_path):
    memory = await changed_since_a_backup(world, tmp_path / "backup")
    await killed_at(world, tmp_path / "backup", before_the_end)
    assert (await load(world, tmp_path / "backup", replace=True)).stored == 3
    await world.drain()
    assert (await seen(memory), epochs(world)) == (NEW, {b"1"})
    assert not await audit(Space(world.store, "default"))


@pytest.mark.parametrize("step", ["restore_lines", "finish_replacing"])
@pytest.mark.parametrize("event", ["drop", "stall"])
async def test_a_restore_that_has_lost_the_space_changes_nothing(world, tmp_path, step, event):
    memory = await changed_since_a_backup(world, tmp_path / "backup")
    root = world.store.keys.root("default")

    async def before(name):
        if name == step and event == "drop":
            await memory.drop_space()
        elif name == step:
            await world.store.command(root, "HSET", root, "skew", 60 * 10**6)
            await memory.forget(mentioning=["lions"])

    with pytest.raises(errors.Unavailable, match="changed nothing"):
        await replace(world, tmp_path / "backup", before)
    await tasks.work(Space(world.store, "default"), 10)
    assert await seen(memory) == ([] if event == "drop" else [OLD[0], OLD[2]])
    assert not world.holds("lions")


async def test_meanwhile_readers_see_the_old_space_and_writers_are_told_to_retry(real_world, tmp_path):
    memory, ran = await changed_since_a_backup(real_world, tmp_path / "backup"), []

    async def before(name):
        if "begin_replacing" in ran and "finish_replacing" not in ran:
            await real_world.drain()
            assert await seen(memory) == OLD
            with pytest.raises(errors.Unavailable):
                await memory.forget(tag="any")
        ran.append(name)

    await replace(real_world, tmp_path / "backup", before)
    assert await seen(memory) == NEW


async def test_a_read_that_the_switch_interrupts_shows_one_space(real_world, tmp_path, monkeypatch):
    send = Space.send
    for steps in count(1):
        name, sent, ready, go = f"s{steps}", [], asyncio.Event(), asyncio.Event()
        memory = await changed_since_a_backup(real_world, tmp_path / "backup", name)

        async def wait(script, ready=ready, go=go):
            if script == "finish_replacing":
                ready.set()
                await go.wait()

        restoring = asyncio.create_task(replace(real_world, tmp_path / "backup", wait, name))
        await ready.wait()

        async def switching(space, step, durable, steps=steps, sent=sent, go=go, restoring=restoring):
            if type(space) is Space and len(sent) == steps:
                go.set()
                await restoring
            sent += [step] * (type(space) is Space)
            return await send(space, step, durable)

        with monkeypatch.context() as patch:
            patch.setattr(Space, "send", switching)
            assert await seen(memory) == (NEW if go.is_set() else OLD)
        if not go.is_set():
            go.set()
            await restoring
            break
    assert steps > 2


async def test_a_slow_restore_keeps_its_lease(real_world, tmp_path, monkeypatch):
    monkeypatch.setattr(replacing, "LEASE_SECONDS", 2)
    await changed_since_a_backup(real_world, tmp_path / "backup")
    root, ends = real_world.store.keys.root("default"), set()

    async def before(name):
        while name == "finish_replacing" and len(ends) < 2:
            ends.add(await real_world.store.command(root, "HGET", root, "replacing"))
            await asyncio.sleep(0.05)

    assert (await asyncio.wait_for(replace(real_world, tmp_path / "backup", before), 30)).status == "replaced"


async def test_an_error_releases_the_space_at_once(world, tmp_path):
    memory = await changed_since_a_backup(world, tmp_path / "backup")

    async def before(name):
        if name == "restore_lines":
            raise errors.OutOfMemory("full")

    with pytest.raises(errors.OutOfMemory, match="is unchanged"):
        await replace(world, tmp_path / "backup", before)
    await memory.set_consent("ann", "off")
    await world.drain()
    assert (await seen(memory), epochs(world)) == (OLD, {b"0"})
