"""What the commonest calls cost in round trips and Redis commands, so that no feature taxes them unseen."""

import asyncio
from collections import Counter
from contextlib import asynccontextmanager

import pytest

from fleetlore.search.lexical import typos
from fleetlore.store.lane import Lane
from tests.behaviour.support import ids, write_many
from tests.behaviour.test_bounded_work import counting

QUERY = "why is the nightly export late"
TEXT = "The nightly import of orders from the warehouse finished late again"


@pytest.fixture
def cost(real_world, monkeypatch):
    """Counts a round trip for each time that a connection sends while no reply is outstanding."""
    trips, flush = Counter(), Lane.flush

    def counted(lane):
        trips["all"] += bool(lane._unsent) and len(lane._waiting) == len(lane._unsent)
        flush(lane)

    monkeypatch.setattr(Lane, "flush", counted)

    @asynccontextmanager
    async def measuring():
        found, before = {}, trips["all"]
        with counting(real_world) as commands:
            yield found
        found.update(trips=trips["all"] - before, commands=commands.total() - commands["info"])

    return measuring


@pytest.fixture
async def memory(real_world):
    memory = real_world.connect(agent_id="bot", user_id="una")
    await memory.configure(teams={"all": ["*"]})
    texts = [f"The nightly export of shop{n} was late on the first try" for n in range(40)]
    await write_many(memory, "remember", ({"text": text} for text in texts))
    await memory.remember("The nightly export now starts at three, since too many other jobs ran at two")
    await memory.append_journal("The export failed for want of disk space on the nightly host again")
    await memory.append_learning(learnings=["Always check the disk", "Never skip a backup"])
    await memory.append_learning(learnings=["Always name the shop"], team="all")
    await memory.append_checkpoint("Style", "Prefers short answers", "normal", "k", topic="preferences")
    await memory.remember_in_partition("task", "The operator has been told")
    return memory


READS = {
    "recall": (lambda memory: memory.recall(QUERY), 40),
    "filtered": (lambda memory: memory.recall(QUERY, not_tags=["old"]), 40),
    "by author": (lambda memory: memory.recall(QUERY, author="bot"), 40),
    "get_context": (lambda memory: memory.get_context(query=QUERY, partitions=["task"]), 90),
}


@pytest.mark.parametrize("name", READS)
async def test_a_read_of_a_quiet_space_takes_one_round_trip(memory, cost, name):
    read, most = READS[name]
    for _ in range(3):
        await read(memory)
    async with cost() as found:
        await read(memory)
    assert found["trips"] == 1
    assert found["commands"] <= most


@pytest.mark.parametrize("name", READS)
async def test_a_read_after_a_write_takes_two_and_shows_it(memory, cost, name):
    read, _ = READS[name]
    for _ in range(3):
        await read(memory)
    for number in range(3):
        written = await memory.remember(f"Nightly export late: nightly export{number} late")
        async with cost() as found:
            result = await read(memory)
        assert found["trips"] == 2
        assert written.id in ids(result.hits)


@pytest.mark.parametrize(
    "filters", [{"not_tags": ["old"]}, {"since": "2020-01-01"}, {"where": {"team": None}}]
)
async def test_a_record_that_was_erased_earlier_makes_no_read_begin_again(real_world, cost, filters):
    memory = real_world.connect()
    gone, kept = await memory.remember("The gate is red"), await memory.remember("Lunch is at noon")
    await memory.forget([gone.id])
    for read in (memory.recall, memory.list_records, memory.get_context):
        for _ in range(3):
            await read(**filters)
        async with cost() as found:
            assert kept.id in (await read(**filters)).model_dump_json()
        assert found["trips"] == 1


async def test_an_unknown_word_is_guessed_at_again_only_after_a_write(memory, cost):
    for _ in range(4):
        assert not (await memory.recall("wharehouse")).hits
    async with cost() as found:
        await memory.recall("wharehouse")
    assert found["trips"] == 1
    written = await memory.remember(TEXT)
    for _ in range(3):
        assert ids((await memory.recall("wharehouse")).hits) == [written.id]


@pytest.mark.parametrize(
    ("added", "unknown", "filters", "tries"),
    [
        (" today", "zanzibar", {}, 1),  # it is like no word, so no postings are read for it
        ("", "wharehouse", {}, 1),
        (" today", "wharehouse", {}, 2),
        ("", "wharehouse", {"not_tags": ["old"]}, 2),
    ],
)
async def test_a_merge_begins_a_read_again_only_if_it_could_hide_a_record(
    real_world, memory, monkeypatch, added, unknown, filters, tries
):
    for text in (TEXT, TEXT + added):
        await memory.append_journal(text)
    reads, for_unknown = Counter(), typos.for_unknown

    async def overtaken(*arguments):
        reads["all"] += 1
        await real_world.drain()
        return await for_unknown(*arguments)

    monkeypatch.setattr(typos, "for_unknown", overtaken)
    assert [hit.count for hit in (await memory.recall(f"orders {unknown}", **filters)).hits] == [2]
    assert reads["all"] == tries


async def test_a_named_read_takes_one_more_for_its_note(memory, cost):
    for run in range(3):
        await memory.recall(QUERY, run=run)
    async with cost() as found:
        await memory.recall(QUERY, run="last")
    assert found["trips"] == 2


async def test_like_runs_take_three_more_and_their_records_are_not_looked_up_again(memory, cost):
    for run in range(3):
        await memory.recall(QUERY, run=run)
        await memory.report_outcome(run, run % 2)
    for _ in range(3):
        await memory.recall(QUERY)
    async with cost() as found:
        await memory.recall(QUERY)
    assert found["trips"] == 4
    assert found["commands"] <= 60


WRITES = {
    "remember": (lambda memory, n: memory.remember(f"{TEXT} n{n}"), 18),
    "append_journal": (lambda memory, n: memory.append_journal(f"{TEXT} n{n}"), 17),
    "remember_in_partition": (lambda memory, n: memory.remember_in_partition("task", f"{TEXT} n{n}"), 13),
    "append_learning": (lambda memory, n: memory.append_learning(f"agent{n}", [f"Always check n{n}"]), 26),
    "report_outcome": (lambda memory, n: memory.report_outcome("run", n / 100), 8),
}


@pytest.mark.parametrize("name", WRITES)
async def test_writes_share_one_round_trip(memory, cost, name):
    write, most = WRITES[name]
    await memory.recall(QUERY, run="run")
    await write(memory, 99)
    async with cost() as found:
        await asyncio.gather(*(write(memory, n) for n in range(16)))
    assert found["trips"] == 1
    assert found["commands"] <= 16 * most
