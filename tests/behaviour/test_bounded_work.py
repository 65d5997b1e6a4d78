"""What heavy calls cost Redis, counted in commands. `benchmarks/speed/stalls.py` times them."""

from collections import Counter
from contextlib import contextmanager
from cProfile import Profile
from pstats import Stats

import pytest

from fleetlore.memory.corrections import handlers as corrections
from fleetlore.memory.erasure import handlers as erasure
from fleetlore.store.space import Space
from fleetlore.upkeep import embedding
from tests.behaviour.support import ids, make_it_midday, recalled, write_many

LINE = "The nightly import of orders from the warehouse system finished late again this morning"


@contextmanager
def counting(world):
    def so_far():
        stats = (each for client in world.clients for each in client.info("commandstats").items())
        return sum((Counter({name.removeprefix("cmdstat_"): s["calls"]}) for name, s in stats), Counter())

    counts, before = Counter(), so_far()
    yield counts
    counts.update(so_far() - before)


async def test_a_drop_looks_at_no_other_key(real_world):
    memory = real_world.connect()
    await memory.remember("The office is in Oslo")
    with counting(real_world) as commands:
        receipt = await memory.drop_space()
        await real_world.drain()
    assert (commands["scan"], (await memory.get_receipt(receipt.receipt_id)).status) == (0, "complete")


async def test_a_forget_by_tag_reads_many_partitions_in_one_step(real_world):
    memory = real_world.connect()
    notes = ({"partition": f"task-{n}", "text": "A note", "tags": [str(n)]} for n in range(300))
    await write_many(memory, "remember_in_partition", notes)
    with counting(real_world) as commands:
        receipt = await memory.forget(tag="7")
    assert (receipt.erased, receipt.status) == (1, "complete")
    assert commands["evalsha"] < 50


async def test_long_notes_are_kept_in_steps_and_by_buckets(real_world):
    memory, notes = real_world.connect(), []
    for mark in "ab":
        notes.append(await memory.remember_in_partition("p", " ".join(f"{mark}{n}" for n in range(10_000))))
    with counting(real_world) as commands:
        await memory.close_partition("p", ids(notes))
    assert commands["append"] < 2 * 4200
    for word in ("a0", "a9999", "b5000"):
        assert word in (await recalled(memory, word, 1))[0].split()
    await memory.forget(ids(notes))
    await real_world.drain()
    assert await recalled(memory, "a9999") == []


async def test_an_entrys_counts_stay_small_and_exact_however_many_judged_its_parts(real_world):
    memory = real_world.connect()
    await make_it_midday(memory)
    parts = await write_many(memory, "append_journal", [{"text": LINE}] * 400)
    for id in parts:
        await memory.using(agent_id=id * 14).credit([id], "good")
    await real_world.drain()
    entry = await memory.get(parts[0])
    assert (entry.count, entry.credit.good) == (400, 400)
    (pooled,) = (values for key, values in real_world.contents().items() if b"#group:" in key)
    assert sum(map(len, pooled)) < 40_000


async def test_a_correction_sends_its_text_once_however_many_stated_the_fact(memory, monkeypatch):
    id, *_ = await write_many(memory, "remember", ({"text": "Up", "agent_id": n} for n in range(50)))
    steps, update, text = [], corrections._update, "The service is up. " * 1000
    monkeypatch.setattr(corrections, "_update", lambda *given: steps.append(update(*given)) or steps[-1])
    await memory.update(id, text)
    assert sum(len(each) for each in steps[0].arguments if isinstance(each, bytes)) < 2 * len(text)
    assert [each.text for each in (await memory.get(id)).statements] == [text] * 50


async def test_a_batch_to_embed_is_bounded_by_the_size_of_its_texts(real_world):
    memory, space = real_world.connect(), Space(real_world.store, "default")
    await memory.configure(semantic=True)
    await write_many(memory, "remember", ({"text": f"{n} " + "walrus " * 9000} for n in range(20)))
    batch = None
    while batch is None:
        _, batch = await space.run(embedding._next_to_embed("job", 1000, 64, None))
    assert 0 < len(batch[2]) < 10


@pytest.mark.parametrize("which", [{"tag": "zoe"}, {"mentioning": ["zoe"]}])
async def test_an_erasure_that_runs_out_of_time_is_left_to_workers(world, memory, monkeypatch, which):
    monkeypatch.setattr(erasure, "_SECONDS_IN_THE_CALL", 0)
    await write_many(memory, "remember", [{"text": f"Order {n}", "tags": ["zoe"]} for n in range(100)])
    receipt = await memory.forget(**which)
    assert receipt.status == "pending"
    assert receipt.erased < 100
    await world.drain()
    receipt = await memory.get_receipt(receipt.receipt_id)
    assert (receipt.status, receipt.erased) == ("complete", 100)


async def test_a_repeat_with_a_lifetime_reads_no_other_statement(real_world):
    agents = [real_world.connect().using(agent_id=f"bot-{n}") for n in range(5)]
    for agent in agents:
        await agent.remember(LINE, ttl_seconds=3600)
    with counting(real_world) as commands:
        for agent in [*agents, agents[-1]]:
            await agent.remember(LINE, ttl_seconds=3600)
    assert commands["hvals"] == 0 and commands["hgetall"] <= 2 * commands["evalsha"]


async def test_a_rollback_takes_a_records_many_images_in_short_steps(real_world, monkeypatch):
    memory, send, costs = real_world.connect(), Space.send, []
    id = (await memory.remember("The code is 0")).id
    for n in range(1, 201):
        await memory.using(agent_id=("second", "first")[n % 2]).update(id, f"The code is {n}")

    async def counted(space, step, durable):
        with counting(real_world) as commands:
            reply = await send(space, step, durable)
        costs.append(
            commands.total() * (step.script.stub.__name__ in ("_fold_images", "_restore_correction"))
        )
        return reply

    monkeypatch.setattr(Space, "send", counted)
    for agent, text in [("second", "The code is 199"), ("first", "The code is 0")]:
        await memory.rollback(agent, "2024-01-01")
        await real_world.drain()
        assert (await memory.get(id)).text == text
    assert 0 < max(costs) < 1200


async def test_undoing_a_change_to_many_statements_grows_with_their_number(real_world):
    calls = []
    for count in (3, 100, 200, 300):  # the first fills caches
        memory = real_world.connect().using(space=f"of-{count}")
        said = ({"text": LINE, "agent_id": f"bot-{n}", "tags": [str(n)]} for n in range(count))
        await write_many(memory, "remember", said)
        (fact,) = (await memory.list_records()).records
        await memory.using(agent_id="rogue").update(fact.id, "Something else", tags=["wrong"])
        with Profile() as profile:
            await memory.forget(agent_id="bot-1")
            await memory.rollback("rogue", "2024-01-01")
            await real_world.drain()
        assert (await memory.get(fact.id)).text == LINE
        calls.append(Stats(profile).total_calls)
    assert calls[3] - calls[2] < 1.2 * (calls[2] - calls[1])
