"""Deferred work gets done, with or without the queue, through faults and alongside other work."""

import asyncio
import signal
import sys
from collections import Counter

import pytest

from fleetlore import Memory
from fleetlore.memory.call import HANDLERS
from fleetlore.store.address import Address
from fleetlore.store.fake import FakeStorage
from fleetlore.upkeep import tasks
from fleetlore.upkeep.health import read_health
from tests.queue.rig import MARKER, Rig, eventually, payload
from tests.servers import Sentinels, Server

pytestmark = pytest.mark.usefixtures("quick_sweeps")


async def repeat_a_line(memory):
    for _ in range(2):
        await memory.append_journal(f"Deploy of {MARKER} finished")


async def merged(memory):
    async def one_entry():
        return len((await memory.list_records(kind="journal")).records) == 1

    await eventually(one_entry)


@pytest.fixture(params=[False, True], ids=["alone", "with a queue"])
def queued(request):
    return request.param


@pytest.fixture
def held_write(monkeypatch):
    """Makes `remember` signal that it has begun, and wait for leave to go on."""
    begun, leave, remember = asyncio.Event(), asyncio.Event(), HANDLERS["remember"]

    async def held(call, **arguments):
        begun.set()
        await leave.wait()
        return await remember(call, **arguments)

    monkeypatch.setitem(HANDLERS, "remember", held)
    return begun, leave


async def test_four_workers_merge_and_erase(rig, queued):
    await asyncio.gather(*(rig.memory.append_journal("Nightly sync done", [f"t{n}"]) for n in range(50)))
    await rig.memory.remember_in_partition("run", MARKER)
    await rig.memory.close_partition("run")
    rig.start(4, queued=queued)
    await merged(rig.memory)
    [entry] = (await rig.memory.list_records(kind="journal")).records
    assert (entry.count, len(entry.tags)) == (50, 50)
    await eventually(lambda: not rig.keys_holding(MARKER))
    assert (await read_health(rig.store)).workers == 4
    await rig.halt()
    assert (await read_health(rig.store)).workers == 0


async def test_it_all_runs_on_fakeredis():
    async with Rig(queue=FakeStorage().address) as rig:
        rig.start()
        for _ in range(2):
            await rig.call(Memory.append_journal, "Deploy finished")
        await merged(rig.memory)


async def test_busy_spaces_take_turns_without_waiting_for_a_sweep(rig, queued, monkeypatch):
    """Six never finish, and the last in line still gets its turns."""
    names, turns = [f"s{n}" for n in range(7)], Counter()

    async def due_spaces(store):
        return names

    async def work(space, seconds):
        turns[space.name] += 1
        await asyncio.sleep(0.001)
        return True

    monkeypatch.setattr(tasks, "due_spaces", due_spaces)
    monkeypatch.setattr(tasks, "work", work)
    monkeypatch.setattr("fleetlore_workers.sweep.SWEEP_SECONDS", 3600)
    rig.start(queued=queued)
    await eventually(lambda: all(turns[name] >= 10 for name in names))


async def test_write_jobs_do_not_starve_deferred_work(rig, held_write):
    for number in range(300):
        rig.put(str(number), payload(text="A fact"))
    await repeat_a_line(rig.memory)
    rig.start()
    await merged(rig.memory)
    assert rig.redis.zcard("fleetlore:jobs") == 300
    held_write[1].set()


async def test_a_failing_space_stops_no_other(rig, queued, caplog):
    for name in ("newer", "damaged", "sound"):
        await repeat_a_line(rig.memory.using(space=name))
    rig.redis.hset(rig.store.keys.root("newer"), "format", 99)
    rig.redis.set(rig.store.keys.root("damaged") + "0:work", "not a sorted set")
    rig.start(queued=queued)
    await merged(rig.memory.using(space="sound"))
    await eventually(lambda: "'newer'" in caplog.text and "'damaged'" in caplog.text)
    assert "unsupported_format" in caplog.text


@pytest.mark.parametrize("fault", ["down", "full", "silent", "flushed"])
async def test_deferred_work_goes_on_while_the_queue_is(fault, server):
    async def flush():
        while True:
            rig.redis.flushall()
            await asyncio.sleep(0.01)

    with Server() as data:
        async with Rig(server, data=Address.parse(data.url)) as rig:
            rig.start()
            await rig.call(Memory.remember, "The queue works")
            flushing = asyncio.create_task(flush() if fault == "flushed" else asyncio.sleep(0))
            match fault:
                case "down":
                    server.kill()
                case "full":
                    rig.redis.config_set("maxmemory", 1)
                case "silent":
                    rig.redis.client_pause(60_000)
            await repeat_a_line(rig.memory)
            await merged(rig.memory)
            flushing.cancel()
            server.kill()
            server.start()
            assert (await rig.call(Memory.remember, "It works again")).status == "added"


async def test_erasure_works_while_redis_is_full(rig):
    writes = [{"partition": "run", "text": f"{MARKER} {n}"} for n in range(500)]
    await rig.memory.batch([{"operation": "remember_in_partition", "arguments": each} for each in writes])
    rig.redis.config_set("maxmemory", 1)
    await rig.memory.close_partition("run")
    assert rig.keys_holding(MARKER)
    rig.start()
    await eventually(lambda: not rig.keys_holding(MARKER))


async def test_a_worker_outlives_a_restart_and_dials_only_its_own_redis(monkeypatch, caplog):
    dialled, dial = set(), asyncio.open_connection

    async def watched(host, port, **options):
        dialled.add(port)
        assert port == server.port
        return await dial(host, port, **options)

    monkeypatch.setattr(asyncio, "open_connection", watched)
    with Server(durable=True) as server:
        async with Rig(server) as rig:
            server.kill()
            rig.start()  # it may start while Redis is down, too
            for _ in range(2):
                await eventually(lambda: "Write jobs stopped" in caplog.text)
                server.start()
                await rig.call(Memory.append_journal, "Deploy finished")
                await merged(rig.memory)
                caplog.clear()
                server.kill()
    assert dialled == {server.port}


async def test_a_worker_outlives_a_failover():
    with Sentinels() as sentinels:
        async with Rig(queue=Address.parse(sentinels.url)) as rig:
            rig.start()
            await rig.call(Memory.remember, "Before the failover")
            sentinels.master().kill()
            await asyncio.to_thread(sentinels.master)
            for _ in range(2):
                await rig.call(Memory.append_journal, "Deploy finished")
            await merged(rig.memory)


async def test_stop_finishes_running_jobs_and_takes_no_more(rig, held_write):
    begun, leave = held_write
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    rig.start()
    running = await rig.queue.submit(Memory.remember, "In flight")
    await begun.wait()
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == handlers
    rig.stop.set()
    assert not (await asyncio.wait(rig.workers, timeout=0.3))[0]
    late = await rig.queue.submit(Memory.remember, "Too late")
    leave.set()
    await rig.halt()
    assert (await running.result(timeout=5)).status == "added"
    assert rig.redis.zrange("fleetlore:jobs", 0, -1) == [late.id.encode()]


async def test_a_cancelled_worker_ends_and_frees_its_jobs(rig, held_write):
    rig.start()
    job = await rig.queue.submit(Memory.remember, "In flight")
    await held_write[0].wait()
    (worker := rig.workers.pop()).cancel()
    await asyncio.wait([worker])
    assert not rig.redis.exists(f"arq:in-progress:{job.id}")
    held_write[1].set()
    rig.start()
    assert (await job.result()).status == "added"


DOOMED = """
import asyncio, sys
import fleetlore_workers
from fleetlore.memory.call import HANDLERS
from fleetlore.memory.journal import merging
from fleetlore.store.address import Address
from fleetlore.store.connection import Store

HANDLERS["remember"] = merging.merge_some = lambda *args, **kwargs: asyncio.Event().wait()
address = Address.parse(sys.argv[1])
asyncio.run(fleetlore_workers.run(Store(address), address, asyncio.Event()))
"""


async def test_a_killed_workers_claims_lapse_within_30_seconds_and_others_take_over(rig, server):
    await repeat_a_line(rig.memory)
    job = await rig.queue.submit(Memory.remember, "A fact")
    claims = [f"arq:in-progress:{job.id}", rig.store.keys.root("default") + "lease"]
    doomed = await asyncio.create_subprocess_exec(sys.executable, "-c", DOOMED, server.url)
    try:
        await eventually(lambda: rig.redis.exists(*claims) == 2)
    finally:
        doomed.kill()
        await doomed.wait()
    for claim in claims:
        assert 0 < rig.redis.pttl(claim) <= 26_000
        rig.redis.pexpire(claim, 100)  # spares the test the wait
    rig.start()
    assert (await job.result()).status == "added"
    await merged(rig.memory)
