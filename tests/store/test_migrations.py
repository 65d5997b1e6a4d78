"""A space that is out of date is brought up to date while it stays in use, whoever dies on the way."""

import asyncio
import sys

import pytest

from fleetlore.memory.migrations import running as migrations
from fleetlore.memory.migrations import to_format_2
from fleetlore.search.index import layout
from fleetlore.store import formats
from fleetlore.store.records import digest
from fleetlore.store.scopes import FACTS
from fleetlore.store.space import END, Space
from fleetlore.upkeep import tasks
from fleetlore.upkeep.audit import audit
from fleetlore.upkeep.doctor import examine
from tests.behaviour.support import make_it_midday, recalled, write_many

MANY = 700


async def put(world, *command):
    root = world.store.keys.root("default")
    return await world.store.command(root, command[0], root + command[1], *command[2:])


@pytest.fixture
async def outdated(world, memory, monkeypatch):
    """A space whose analyzer knew no word but "fact"."""
    known, real = set(layout.term_hashes("fact")), layout.term_hashes
    with monkeypatch.context() as older:
        older.setattr(layout, "term_hashes", lambda *given: [term for term in real(*given) if term in known])
        await make_it_midday(memory)
        await memory.configure(merge_guard=False, merge_threshold=0.8)
        await write_many(memory, "remember", ({"text": f"Fact about walrus {n}"} for n in range(MANY)))
        await memory.append_learning(learnings=["Always feed the penguins first"])
        await memory.append_journal("The nightly import of orders timed out again", wait=True)
        await memory.append_journal("The nightly import of orders timed out again in Zanzibar", wait=True)
    await world.drain()
    await put(world, "HSET", "", "analyzer", formats.ANALYZER - 1)


async def assert_up_to_date(world, memory):
    assert (await memory.stats()).migration is None
    assert await recalled(memory, "walrus 699", 1) == ["Fact about walrus 699"]
    assert await recalled(memory, "penguin") == ["Always feed the penguins first"]
    assert [hit.count for hit in (await memory.recall("Zanzibar")).hits] == [2]
    assert not await audit(Space(world.store, "default"))


@pytest.mark.parametrize("touch", ["read", "write", "batch"])
async def test_the_first_touch_begins_it_and_workers_finish_it(world, memory, outdated, touch):
    assert await tasks.due_spaces(world.store) == []
    if touch == "read":
        assert len(await recalled(memory, "fact")) == 10
    elif touch == "write":
        await memory.remember("Written meanwhile")
    else:
        await write_many(memory, "remember", [{"text": "Written meanwhile"}])
    assert await tasks.due_spaces(world.store) == ["default"]
    await world.drain()
    await assert_up_to_date(world, memory)
    assert len(await recalled(memory, "meanwhile")) == (touch != "read")


async def test_stats_and_doctor_show_how_far_it_has_come(world, memory, outdated):
    for _ in range(2):
        await migrations.migrate_some(Space(world.store, "default"))
    stats = await memory.stats()
    assert (stats.migration.steps_left, stats.migration.records, stats.backlog.erasures) == (1, MANY + 3, 0)
    assert 0 < stats.migration.records_done < MANY
    findings = {finding.check: finding async for finding in examine(world.store, ["default"])}
    assert f"{stats.migration.records_done} of {MANY + 3}" in findings["migration of default"].detail
    assert findings["space default"].verdict == "ok"


async def test_many_processes_may_take_the_same_step(world, memory, outdated):
    while (await memory.stats()).migration:
        await asyncio.gather(*(migrations.migrate_some(Space(world.store, "default")) for _ in range(3)))
    await assert_up_to_date(world, memory)


async def test_a_space_that_is_dropped_on_the_way_starts_afresh(world, memory, outdated):
    await migrations.migrate_some(Space(world.store, "default"))
    await memory.drop_space()
    await memory.remember("A new start")
    await world.drain()
    assert (await memory.stats()).migration is None
    assert not world.holds("walrus")


DIES_HALF_WAY = """
import asyncio, os, signal, sys
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.space import Space
from fleetlore.memory import indexing
from fleetlore.upkeep import tasks

analyzed, parts = indexing.analyzed, iter(range(12))

async def fatal(*arguments):
    async for part in analyzed(*arguments):
        if next(parts, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        yield part

indexing.analyzed, tasks._LEASE_MS = fatal, 200
asyncio.run(tasks.work(Space(Store(Address.parse(sys.argv[1]), key_prefix=sys.argv[2]), "default"), 60))
"""


@pytest.mark.parametrize("world", ["redis"], indirect=True)
async def test_another_process_finishes_what_a_killed_one_began(world, memory, outdated):
    doomed = await asyncio.create_subprocess_exec(
        sys.executable, "-c", DIES_HALF_WAY, world.url, world.prefix
    )
    assert await doomed.wait() == -9
    assert 0 < (await memory.stats()).migration.records_done < MANY
    assert not await recalled(memory, "699")
    await world.drain()
    await assert_up_to_date(world, memory)


async def test_numbered_steps_run_in_order_from_where_the_space_stands(world, memory, monkeypatch):
    taken = []

    def step(name):
        async def take(space, cursor):
            taken.append((name, cursor))
            return END if cursor else "half", 1

        return take

    await memory.remember("A fact")
    # Counted from the end, so that two steps are left however many there are.
    monkeypatch.setattr(
        migrations, "STEPS", [*[step("done before")] * formats.STEPS, step("one"), step("two")]
    )
    monkeypatch.setattr(migrations, "STEPS", Numbered(migrations.STEPS))
    await put(world, "HSET", "", "steps", formats.STEPS - 2)
    await memory.stats()
    await world.drain()
    assert taken == [("one", ""), ("one", "half"), ("two", ""), ("two", "half")]
    assert (await memory.stats()).migration is None


class Numbered(list):
    """Steps whose last two have the numbers just below `formats.STEPS`, even where those are negative."""

    def __len__(self):
        return formats.STEPS

    def __getitem__(self, number):
        return super().__getitem__(number - formats.STEPS)


def test_the_number_of_steps_is_the_one_that_scripts_know():
    assert len(migrations.STEPS) == formats.STEPS


async def test_a_migration_that_read_the_old_text_spares_a_correction(real_world):
    memory, space = real_world.connect(), Space(real_world.store, "default")
    id = (await memory.remember("Acme pays by card")).id
    (read,) = [record async for page in space.scan(FACTS) for record in page]
    read.lookup = digest("t" + read.text).decode()
    await memory.update(id, "Acme pays by cheque")
    await to_format_2.migrate(space, [read])
    assert (await memory.remember("Acme pays by card")).status == "added"
    assert (await memory.remember("Acme pays by cheque")).id == id
