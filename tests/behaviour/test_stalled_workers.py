"""A worker may stall before any of its steps, for any time. What it does when it wakes harms nothing new."""

import itertools

import pytest

from fleetlore.errors import PartitionClosed
from fleetlore.memory.erasure import handlers as erasure
from fleetlore.memory.rollback import handlers as rollback
from fleetlore.store.connection import Store
from fleetlore.store.space import Space
from fleetlore.upkeep import tasks
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import DAY, KINDS, ids, listed, make_it_midday, recalled, texts, write_kind
from tests.behaviour.test_rollback import now


class StallingStore(Store):
    """Lets `meanwhile` happen just before its script number `step`."""

    def __init__(self, world, step, meanwhile):
        super().__init__(world.store.address, key_prefix=world.store.keys.prefix)
        self.steps_left, self.meanwhile = step, meanwhile

    async def run(self, *arguments):
        self.steps_left -= 1
        if self.steps_left == -1:
            await self.meanwhile()
        return await super().run(*arguments)


async def work_with_a_stall(world, space, step, meanwhile):
    """Does a space's work, and says whether that took enough steps for the stall to happen."""
    store = StallingStore(world, step, meanwhile)
    await tasks.work(Space(store, space), 60)
    await store.close()
    return store.steps_left < 0


async def test_work_from_before_a_drop_spares_what_is_written_after_it(real_world):
    for step in itertools.count():
        memory, new = real_world.connect(space=f"run {step}", agent_id="bot", user_id="default"), []
        await memory.forget([await write_kind(memory, "fact", "Old")])
        for kind in ("journal", "journal", "partition", "checkpoint"):
            await write_kind(memory, kind, "Old")
        await memory.close_partition("scratch")
        await memory.reset_memory("default")

        async def start_afresh(memory=memory, new=new):
            await memory.drop_space()
            new += [await write_kind(memory, kind, "Always check") for kind in KINDS]

        if not await work_with_a_stall(real_world, f"run {step}", step, start_afresh):
            break
        assert set(ids((await memory.recall("check", partitions=["scratch"])).hits)) == set(new), step
    assert step > 5


async def test_retiring_an_old_session_does_not_reopen_a_later_one(fake_world):
    memory = fake_world.connect()
    await memory.close_session("nightly")
    await fake_world.advance(31 * DAY)

    async def run_the_session_again():
        await fake_world.advance(60)  # the lease runs out, and another worker takes over
        await fake_world.drain()
        await memory.open_partition("first", session_id="nightly")
        await memory.close_session("nightly")

    assert await work_with_a_stall(fake_world, "default", 1, run_the_session_again)
    with pytest.raises(PartitionClosed):
        await memory.open_partition("second", session_id="nightly")


async def nothing(memory):
    pass


async def another_language(memory):
    await memory.configure(languages=["en", "de"])


@pytest.mark.parametrize(("merge", "cause_work"), [(True, nothing), (False, another_language)])
async def test_a_worker_that_read_the_old_text_spares_a_correction(real_world, merge, cause_work):
    old, new = "The nightly import timed out", "Fed the walrus"
    for step in itertools.count():
        memory = real_world.connect(space=f"run {step}", agent_id="bot")
        await make_it_midday(memory)
        await memory.append_journal(old, wait=True)
        id = (await memory.append_journal(old, merge=merge)).id
        await cause_work(memory)

        async def correct(memory=memory, id=id):
            await memory.update(id, new)

        if not await work_with_a_stall(real_world, f"run {step}", step, correct):
            break
        await real_world.drain()
        assert texts(await listed(memory)) == [new, old]
        assert ids((await memory.recall("walrus")).hits) == [id]
        assert not await audit(Space(real_world.store, f"run {step}"))
    assert step > 2


async def test_a_forget_that_read_the_old_text_spares_a_correction(real_world, monkeypatch):
    monkeypatch.setattr(erasure, "_STEPS_AT_ONCE", 0)
    for step in itertools.count():
        memory = real_world.connect(space=f"run {step}", agent_id="bot")
        for agent in ("ann", "bo"):
            id = (await memory.remember("Gold", "plan", agent_id=agent)).id
        await memory.forget(agent_id="bo")

        async def correct(memory=memory, id=id):
            await memory.update(id, "Silver")

        if not await work_with_a_stall(real_world, f"run {step}", step, correct):
            break
        await real_world.drain()
        new, old = (await memory.history("plan")).records
        assert (new.text, old.text) == ("Silver", "Gold")
        assert (old.agent_id, (await memory.get(old.id)).statements) == ("ann", None)
    assert step > 2


async def test_a_rollback_that_read_a_value_indexes_no_tag_forgotten_since(real_world, monkeypatch):
    monkeypatch.setattr(rollback, "_SECONDS_IN_THE_CALL", 0)
    for step in itertools.count():
        memory = real_world.connect(space=f"run {step}", agent_id="bot")
        for tag in ("walrus", "zebrafinch"):
            await memory.remember("Gold", "plan", [tag])
        since = await now()
        await memory.remember("Silver", "plan", agent_id="eve")
        await memory.rollback("eve", since)

        async def forget(memory=memory):
            await memory.forget(tag="zebrafinch")

        if not await work_with_a_stall(real_world, f"run {step}", step, forget):
            break
        await real_world.drain()
        assert (await recalled(memory, "plan"), await recalled(memory, "zebrafinch")) == (["Gold"], [])
    assert step > 2
