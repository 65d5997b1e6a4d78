"""Jobs are claimed and finished in batches, and none waits for another or pays for it."""

import asyncio
from collections import Counter

import pytest
from arq.jobs import Job, JobStatus

from fleetlore import Memory
from fleetlore.memory.call import HANDLERS
from fleetlore.store.lane import Lane
from fleetlore_workers.consumer import Consumer
from tests.queue.rig import eventually, payload


@pytest.fixture
async def leave(monkeypatch):
    """Makes a `remember` whose text begins with "Slow" wait for this event."""
    leave, remember = asyncio.Event(), HANDLERS["remember"]

    async def held(call, text, **arguments):
        if text.startswith("Slow"):
            await leave.wait()
        return await remember(call, text, **arguments)

    monkeypatch.setitem(HANDLERS, "remember", held)
    yield leave
    leave.set()


def calls(rig):
    return Counter({name[8:]: row["calls"] for name, row in rig.redis.info("commandstats").items()})


async def test_a_backlog_takes_few_round_trips_and_commands(rig, monkeypatch):
    count, sent, request = 640, [], Lane.request
    rig.start()
    await rig.call(Memory.remember, "Redis now has the scripts")
    await rig.halt()
    before = calls(rig)
    await asyncio.gather(*(rig.memory.remember(f"Call {n}", idempotency_key=str(n)) for n in range(count)))
    direct = (calls(rig) - before).total()

    monkeypatch.setattr(Lane, "request", lambda *given: sent.append(given) or request(*given))
    await asyncio.gather(*(rig.queue.submit(Memory.remember, f"Job {n}") for n in range(count)))
    assert len(sent) == count
    sent.clear()
    before, stop = calls(rig), asyncio.Event()
    consuming = asyncio.create_task(Consumer(rig.address, rig.store, 60).run(stop))
    await eventually(lambda: not rig.redis.exists("fleetlore:jobs"))
    stop.set()
    await consuming
    assert len(sent) <= count / 8  # a script run for 16 writes, and a claim and a finish for each batch
    assert (calls(rig) - before).total() - direct <= 5 * count
    assert (await rig.memory.stats()).stored == 2 * count + 1


async def test_a_slow_job_holds_back_no_other_and_arq_sees_each_status(rig, leave):
    slow, quick = [await rig.queue.submit(Memory.remember, text) for text in ("Slow", "Quick")]
    status = Job(slow.id, rig.queue._redis, "fleetlore:jobs").status
    assert await status() == JobStatus.queued
    rig.start()
    await quick.result()
    await rig.call(Memory.remember, "Later")
    assert await status() == JobStatus.in_progress
    leave.set()
    await slow.result()
    assert await status() == JobStatus.complete


async def test_a_worker_reads_past_the_claims_of_many_others(rig):
    with rig.redis.pipeline() as step:
        for number in range(1000):
            step.zadd("fleetlore:jobs", {number: 2}).set(f"arq:in-progress:{number}", 1)
        step.execute()
    rig.start()
    await rig.call(Memory.remember, "A fact")
    assert rig.redis.zcard("fleetlore:jobs") == 1000


async def test_a_worker_whose_claim_has_lapsed_leaves_the_job_to_its_new_holder(rig, leave):
    job = await rig.queue.submit(Memory.remember, "Slow")
    rig.start()
    await eventually(lambda: rig.redis.set(f"arq:in-progress:{job.id}", "another's", xx=True))
    leave.set()
    await rig.halt()
    assert rig.redis.get(f"arq:in-progress:{job.id}") == b"another's"
    assert rig.redis.exists(f"arq:job:{job.id}") and not rig.redis.exists(f"arq:result:{job.id}")


async def test_a_job_that_was_done_is_acknowledged_by_a_redis_that_has_filled_since(rig, leave, monkeypatch):
    async def fill(call, **arguments):
        result = await remember(call, **arguments)
        rig.redis.config_set("maxmemory", 1)
        return result

    remember = HANDLERS["remember"]
    monkeypatch.setitem(HANDLERS, "remember", fill)
    rig.start()
    assert (await rig.call(Memory.remember, "A fact")).status == "added"


async def test_large_jobs_are_claimed_a_few_at_a_time(rig, leave):
    for number in range(40):
        rig.put(str(number), payload(text="Slow") | {"padding": "x" * 100_000})
    rig.put("junk", b"junk", score=0)
    rig.start()
    await rig.outcome("junk")
    await asyncio.sleep(0.2)
    assert 0 < len(rig.redis.keys("arq:in-progress:*")) < 10
    leave.set()
    await eventually(lambda: not rig.redis.exists("fleetlore:jobs"))
