"""Writes as jobs: from the helper, from stock arq and from raw keys."""

import asyncio
import json
import re

import pytest
from arq import create_pool
from arq.connections import RedisSettings
from prometheus_client import REGISTRY

from fleetlore import Memory, errors
from fleetlore.contract.operations import OPERATIONS
from fleetlore.queue import Queue, deserialize, serialize
from fleetlore.store.address import Address
from tests.queue.rig import MARKER, Rig, eventually, follow_the_documented_recipe, payload
from tests.servers import HOST, Server

RULE = "Always page through long lists"


async def test_every_write_is_a_job(rig):
    rig.start()
    rig.queue, done = rig.queue.using(agent_id="bot", user_id="ann"), set()

    async def call(operation, *args, **kwargs):
        done.add(operation.name)
        result = await rig.call(operation, *args, **kwargs)
        assert type(result) is operation.result
        return result

    fact = await call(Memory.remember, "Invoices go out on Fridays", tags={"billing"})
    assert (await rig.memory.get(fact.id)).agent_id == "bot"
    assert (await call(Memory.credit, [fact.id], "good")).updated[0].good == 1
    assert (await call(Memory.append_learning, learnings=[RULE])).agent_id == "bot"
    await call(Memory.append_journal, "Deploy finished")
    repeat = await call(Memory.append_journal, "deploy finished", wait=True)
    assert (await call(Memory.unmerge, repeat.contribution_id)).entry_id == repeat.id
    assert (await call(Memory.open_partition, "a", session_id="s")).opened_by == "bot"
    assert (await call(Memory.remember_in_partition, "b", "A draft")).count == 1
    assert (await call(Memory.close_partition, "b")).erased == 1
    assert (await call(Memory.close_session, "s")).erased == 0
    assert (await call(Memory.set_consent, "ann", "on")).automatic_saving == "on"
    saved = await call(Memory.append_checkpoint, "Tea", "Likes tea.", "normal", idempotency_key="k")
    assert (await rig.memory.get(saved.id)).provenance.interface == "queue"
    assert (await call(Memory.reset_memory, "ann")).erased == 1
    assert (await call(Memory.configure, learnings_cap=3)).learnings_cap == 3
    assert (await call(Memory.retract, grader="bot")).retracted == 1
    await rig.memory.configure(teams={"all": ["*"]})
    (rule,) = (await rig.memory.get_learnings("bot")).learnings
    assert (await call(Memory.pin_learning, rule.id)).pinned
    await rig.memory.recall(run="ticket")
    assert (await call(Memory.report_outcome, "ticket", 0.5)).outcome == 0.5
    assert (await call(Memory.share_learning, rule.id, "all")).count == 1
    value = await rig.memory.remember("Oslo", key="office")
    old = (await call(Memory.update, value.id, "Bergen")).superseded
    assert (await call(Memory.revert, "office")).id == old
    await rig.memory.remember("The moon", key="office", agent_id="eve")
    assert (await call(Memory.rollback, "eve", "2020-01-01")).restored == 1  # not the producer's agent
    assert (await call(Memory.forget_user, "ann")).memory_generation == 2
    batch = await call(Memory.batch, [{"operation": "remember", "arguments": {"text": "In a batch"}}])
    assert (await rig.memory.get(batch.results[0].result["id"])).agent_id == "bot"
    assert (await call(Memory.forget, [fact.id])).erased == 1  # the producer's agent is no selector
    await call(Memory.drop_space)
    assert (await rig.memory.recall()).hits == []
    assert done == {name for name, operation in OPERATIONS.items() if operation.writes}


async def test_forget_by_agent_erases_the_agent_that_it_names(rig):
    rig.start()
    for agent in ("a", "b"):
        await rig.memory.remember(f"Said by {agent}", agent_id=agent)
    await (await rig.queue.using(agent_id="a").submit(Memory.forget, agent_id="b")).result()
    assert [hit.agent_id for hit in (await rig.memory.recall()).hits] == ["a"]


@pytest.fixture
async def pool(server):
    """A stock arq producer."""
    pool = await create_pool(
        RedisSettings(HOST, server.port),
        job_serializer=serialize,
        job_deserializer=deserialize,
        default_queue_name="fleetlore:jobs",
    )
    yield pool
    await pool.aclose()


async def test_a_stock_arq_producer_needs_only_the_serializers(rig, pool):
    rig.start()
    job = await pool.enqueue_job("remember", space="acme", text="Stock arq works", agent_id=7)
    refused = await pool.enqueue_job("credit", space="acme", ids=["x"], outcome=0)
    saved, refusal = await job.result(poll_delay=0.01), await refused.result(poll_delay=0.01)
    assert (await job.result_info()).function == "remember"
    assert (await rig.memory.using(space="acme").get(saved["result"]["id"])).agent_id == "7"
    assert (refusal["ok"], refusal["error"]["code"]) == (False, "invalid_argument")


@pytest.mark.parametrize("delay", [3600, None], ids=["deferred", "waiting"])
async def test_an_aborted_job_is_not_run_and_leaves_no_text(rig, pool, delay):
    job = await pool.enqueue_job("remember", text=MARKER, _defer_by=delay)
    aborting = asyncio.create_task(job.abort(timeout=30, poll_delay=0.01))
    await eventually(lambda: rig.redis.exists("arq:abort"))
    rig.start()
    assert await aborting is True
    assert (await rig.outcome(job.job_id))["error"]["message"] == "The job was aborted."
    assert rig.keys_holding(MARKER) == await rig.queue.failed() == []
    assert not rig.redis.exists("arq:abort", "fleetlore:jobs")


async def test_a_worker_that_comes_between_the_two_steps_of_an_abort_waits_for_the_second(rig, pool):
    async def late(key, members):
        await eventually(lambda: rig.redis.zscore("fleetlore:jobs", job.job_id) != 1)
        return rig.redis.zadd(key, members)

    rig.start()
    job = await pool.enqueue_job("remember", text=MARKER, _defer_by=3600)
    pool.zadd = late
    assert await job.abort(timeout=30, poll_delay=0.01) is True
    assert rig.keys_holding(MARKER) == []


async def test_an_abort_that_comes_too_late_says_so(rig, pool):
    rig.start()
    job = await pool.enqueue_job("remember", text="A fact")
    await job.result(poll_delay=0.01)
    assert await job.abort(timeout=30, poll_delay=0.01) is False


async def test_results_are_kept_as_long_as_asked_and_failures_for_a_day(rig):
    rig.start(keep_results=90)
    for id, text in (("good", "A fact"), ("bad", "")):
        rig.put(id, payload(text=text))
        await rig.outcome(id)
    assert 0 < rig.redis.ttl("arq:result:good") <= 90 < 86_000 < rig.redis.ttl("arq:result:bad")


async def test_the_documented_raw_keys_work(rig):
    rig.start()
    result = await follow_the_documented_recipe(rig.redis)
    record = await rig.memory.using(space="acme").get(result["r"]["result"]["id"])
    assert record.text == "Invoices go out on Fridays"


async def test_a_job_delivered_twice_acts_once(rig):
    rig.start(2)
    fact = await rig.memory.remember("A fact")
    for replayed in (False, True):
        rig.redis.delete("arq:result:same")
        rig.put("same", payload("credit", ids=[fact.id], outcome="good"))
        assert (await rig.outcome("same"))["result"]["replayed"] is replayed
    assert (await rig.memory.get(fact.id)).credit.good == 1


async def test_a_key_of_its_own_wins_over_the_job_id(rig):
    rig.start()
    for id, replayed in (("first", False), ("second", True)):
        rig.put(id, payload(text="A fact", idempotency_key="k"))
        assert (await rig.outcome(id))["result"]["replayed"] is replayed
    with pytest.raises(errors.IdempotencyConflict):
        await rig.call(Memory.remember, "Another fact", idempotency_key="k")


async def test_many_workers_run_each_job_once(rig):
    fact = await rig.memory.remember("A fact")
    jobs = [await rig.queue.submit(Memory.credit, [fact.id], "good") for _ in range(150)]
    rig.start(3)
    assert not any([(await job.result()).replayed for job in jobs])
    assert (await rig.memory.get(fact.id)).credit.good == 150


async def test_a_job_queued_before_a_reopening_is_refused(rig):
    await rig.memory.open_partition("run")
    job = await rig.queue.submit(Memory.remember_in_partition, "run", "Late news")
    await asyncio.sleep(0.002)  # enqueue times are in milliseconds
    await rig.memory.close_partition("run")
    await rig.memory.open_partition("run")
    rig.start()
    with pytest.raises(errors.PartitionClosed):
        await job.result()
    assert (await rig.call(Memory.remember_in_partition, "run", "Fresh news")).count == 1


async def test_the_helper_refuses_bad_jobs_before_they_are_queued(rig):
    def batch(**arguments):
        return Memory.batch, [{"operation": "credit", "arguments": arguments}]

    for error, (operation, *args) in [
        (errors.InvalidArgument, (Memory.recall,)),
        (errors.InvalidArgument, (Memory.remember, "")),
        (errors.TooLarge, (Memory.remember, "x" * 70_000)),
        (errors.InvalidArgument, batch(weight=float("nan"))),
        (errors.InvalidArgument, batch(warrant="\ud800")),
        (errors.InvalidArgument, batch(warrant=object())),
        (errors.TooLarge, batch(warrant=json.loads("[" * 40 + "]" * 40))),
        (errors.TooLarge, batch(warrant="x" * 5_000_000)),
    ]:
        with pytest.raises(error):
            await rig.queue.submit(operation, *args)
    assert rig.redis.dbsize() == 0


async def test_a_result_that_is_late_or_lost_says_so(rig):
    job = await rig.queue.submit(Memory.remember, "A fact")
    with pytest.raises(errors.Unavailable, match="Is a worker running"):
        await job.result(timeout=0.05)
    rig.redis.flushall()
    with pytest.raises(errors.NotFound, match="lost"):
        await job.result()


async def test_a_full_queue_refuses_a_job_whole(rig):
    rig.redis.config_set("maxmemory", 1)
    with pytest.raises(errors.OutOfMemory):
        await rig.queue.submit(Memory.remember, "A fact")
    assert rig.redis.dbsize() == 0


async def test_connect_reads_the_settings(rig, server, monkeypatch):
    with pytest.raises(errors.InvalidArgument, match="FLEETLORE_QUEUE_URL"):
        Queue.connect()
    monkeypatch.setenv("FLEETLORE_URL", f"http://{HOST}:{server.port}")
    with pytest.raises(errors.InvalidArgument, match="FLEETLORE_QUEUE_URL"):
        Queue.connect()
    monkeypatch.setenv("FLEETLORE_URL", f"redis+cluster://{HOST}:{server.port}")
    with pytest.raises(errors.InvalidArgument, match="Cluster"):
        Queue.connect()
    for name, value in {"QUEUE_URL": server.url, "SPACE": "acme", "AGENT_ID": "7", "KEY_PREFIX": "p"}.items():
        monkeypatch.setenv(f"FLEETLORE_{name}", value)
    async with Queue.connect() as queue:
        job = await queue.submit(Memory.remember, "A fact")
    assert rig.redis.zrange("p:jobs", 0, -1) == [job.id.encode()]
    keywords = json.loads(rig.redis.get(f"arq:job:{job.id}"))["k"]
    assert keywords == {"space": "acme", "agent_id": "7", "text": "A fact"}


async def test_a_password_is_decoded_and_never_shown(caplog):
    with Server("--requirepass", "p@ss/w%rd") as server:
        url = f"redis://:p%40ss%2Fw%25rd@{HOST}:{server.port}"
        async with Rig(queue=Address.parse(url)) as rig:
            rig.start()
            assert (await rig.call(Memory.remember, "A fact")).status == "added"
            server.kill()
            async with Queue.connect(url, timeout=0.2) as queue:
                with pytest.raises(errors.Unavailable, match="is unavailable") as caught:
                    await queue.submit(Memory.remember, "A fact")
            await eventually(lambda: "Write jobs stopped" in caplog.text)
    assert not re.search("p@ss|p%40ss", caplog.text + caught.value.message)


async def test_jobs_are_counted(rig):
    def count():
        labels = {"operation": "remember", "interface": "queue", "code": "ok"}
        return REGISTRY.get_sample_value("fleetlore_calls_total", labels) or 0

    before = count()
    rig.start()
    await rig.call(Memory.remember, "A fact")
    assert count() == before + 1


async def test_an_iterator_is_not_used_up_by_the_check(rig):
    rig.start()
    await rig.call(Memory.append_learning, agent_id="bot", replace_with=iter([RULE]))
    assert [each.text for each in (await rig.memory.get_learnings("bot")).learnings] == [RULE]


async def test_a_result_may_be_larger_than_a_job(rig, monkeypatch):
    monkeypatch.setattr("fleetlore.queue.wire.MAX_REQUEST_BYTES", 2000)
    rig.start()
    job = await rig.queue.submit(Memory.batch, [{"operation": "no_such"}] * 20)
    assert len((await job.result(timeout=5)).results) == 20
    assert rig.redis.strlen(f"arq:result:{job.id}") > 2000


@pytest.mark.parametrize("now", [1_700_000_000_000_300, 1_700_000_000_000_800])
def test_a_job_has_its_exact_time_whichever_way_arq_rounds(monkeypatch, now):
    monkeypatch.setattr("time.time_ns", lambda: now * 1000)
    job = json.loads(serialize(payload() | {"et": round(now / 1000)}))
    assert job["et"] * 1000 + job["us"] == now


async def test_an_agent_id_of_any_size_stays_exact(rig):
    rig.start()
    assert (await rig.call(Memory.append_learning, agent_id=2**70, learnings=[RULE])).agent_id == 2**70


async def test_jobs_for_one_key_end_on_the_last_that_was_submitted(rig):
    jobs = [
        await rig.queue.submit(
            Memory.remember, f"Holds {value}" + " litres" * 200 * (value < 4), key=f"tank:{key}"
        )
        for key in range(20)
        for value in range(5)
    ]
    rig.start(2)
    for job in jobs:
        await job.result()
    for key in range(20):
        values = (await rig.memory.history(f"tank:{key}")).records
        assert [value.text[6] for value in values] == [*"43210"]


async def test_a_waiting_job_revives_nobody_and_no_result_names_them(rig):
    rig.start()
    assert (await rig.call(Memory.set_consent, "zebrafinch", "on")).user_id == "zebrafinch"
    assert (await rig.call(Memory.open_partition, "zebrafinch")).name == "zebrafinch"
    await rig.halt()
    waiting = await rig.queue.submit(Memory.set_consent, "zebrafinch", "on")
    await rig.memory.forget_user("zebrafinch")
    rig.start()
    with pytest.raises(errors.StaleGeneration):
        await waiting.result()
    await eventually(lambda: not rig.keys_holding("zebrafinch"), 5)
