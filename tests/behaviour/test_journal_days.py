"""An entry merges only within its own day. These tests move the clock, so they run on fakeredis."""

import asyncio
from datetime import datetime

import pytest

from tests.behaviour.support import DAY, listed
from tests.transfer.helpers import load, write_lines

LINE = "The nightly backup finished"


async def write_at(world, memory, moment):
    """Moves the store's clock on to `moment`, and writes the line then."""
    seconds = await world.store.now("") / 1e6
    await world.advance(datetime.fromisoformat(moment).timestamp() - seconds)
    return await memory.append_journal(LINE)


@pytest.mark.parametrize(
    ("timezone", "first", "second", "counts"),
    [
        (None, "2091-03-01T00:01Z", "2091-03-01T23:59Z", [2]),
        (None, "2091-03-01T23:59Z", "2091-03-02T00:01Z", [1, 1]),
        ("Asia/Shanghai", "2091-03-01T23:59Z", "2091-03-02T00:01Z", [2]),
        ("Asia/Shanghai", "2091-03-01T23:59+08:00", "2091-03-02T00:01+08:00", [1, 1]),
        ("Asia/Kathmandu", "2091-03-01T23:59+05:45", "2091-03-02T00:01+05:45", [1, 1]),
        # Summer time ends: this day has 25 hours. It begins: this one has 23.
        ("Europe/Oslo", "2091-10-28T00:01+02:00", "2091-10-28T23:59+01:00", [2]),
        ("Europe/Oslo", "2091-03-25T00:30+01:00", "2091-03-26T00:01+02:00", [1, 1]),
    ],
)
@pytest.mark.parametrize("worker", ["prompt", "days late"])
async def test_the_day_is_the_entrys_own(fake_world, timezone, first, second, counts, worker):
    memory = fake_world.connect()
    await memory.configure(timezone=timezone)
    for moment in (first, second):
        await write_at(fake_world, memory, moment)
        if worker == "prompt":
            await fake_world.drain()
    await fake_world.advance(3 * DAY)
    await fake_world.drain()
    assert [entry.count for entry in await listed(memory)] == counts


async def test_a_backlog_of_several_days_gives_one_entry_a_day(fake_world):
    memory = fake_world.connect()
    for day in range(1, 6):
        for hour in range(day):
            await write_at(fake_world, memory, f"2091-03-0{day}T1{hour}:00Z")
    await fake_world.drain()
    assert [entry.count for entry in await listed(memory)] == [5, 4, 3, 2, 1]


async def test_an_entry_from_an_hour_that_midnight_repeats_holds_up_no_other(fake_world, tmp_path):
    memory = fake_world.connect()
    await memory.configure(timezone="America/St_Johns")  # until 2011, its clocks went from 00:01 to 23:01
    old = {"text": LINE, "timestamp": "2010-11-06T23:30:00-03:30"}
    await load(fake_world, write_lines(tmp_path / "journal.jsonl", old))
    await asyncio.wait_for(memory.append_journal(LINE, wait=True), 30)
    assert [(entry.count, entry.status) for entry in await listed(memory, "journal")] == [(1, None)] * 2


async def test_an_entry_belongs_to_the_day_on_which_it_occurred(memory):
    await memory.configure(timezone="Asia/Tokyo")
    times = ["2020-01-02T12:00", "2020-01-01T14:59Z", None, "2020-01-01T15:00Z", "2020-01-01"]
    a, b, c, d, e = [(await memory.append_journal("Deployed", wait=True, occurred_at=at)).id for at in times]
    assert (len({a, b, c}), d, e) == (3, a, b)
    (hit,) = (await memory.recall("deployed", since="2020-01-02", until="2020-01-02T01:00")).hits
    assert (hit.id, hit.count) == (a, 2)


async def test_entries_whose_metadata_disagree_stay_apart(memory):
    sorts = [{"a": 1, "b": "x"}, {"a": 2, "b": "x"}, {"a": True, "b": "x"}, None, {"b": "x", "a": 1}, None]
    entries = [
        (await memory.append_journal("Deployed", wait=True, metadata=each, occurred_at="2020-01-02")).id
        for each in sorts
    ]
    assert [entries.index(id) for id in entries] == [0, 1, 2, 3, 0, 3]
