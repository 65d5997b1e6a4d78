"""How vectors come and go, and what happens when the model does not answer."""

import asyncio
import re
import subprocess
import sys
import time
from email.utils import formatdate

import pytest

from fleetlore.errors import InvalidArgument
from fleetlore.search.semantic.embedding import embedder
from fleetlore.store.space import Space
from fleetlore.upkeep import embedding, tasks


async def texts(memory, query="automobile"):
    return [hit.text for hit in (await memory.recall(query)).hits]


async def test_old_records_are_backfilled_and_switching_off_frees_everything(world, endpoint, vectors):
    memory = world.connect()
    await remember_notes(memory, 70)
    await memory.remember("red car")
    await memory.remember_in_partition("scratch", "old doctor")
    await world.drain()
    assert (await memory.recall("automobile")).why_lexical == "off"
    assert endpoint.requests == []
    before = set(world.contents())

    for _ in range(2):
        await memory.configure(semantic=True)
        await world.drain()
        assert (await texts(memory), vectors()) == (["red car"], 72)
        await memory.configure(semantic=False)
        assert await texts(memory) == []
        await world.drain()
        assert {
            key for key in set(world.contents()) - before if not re.search(b":once:|:fences", key)
        } == set()
    assert len(endpoint.requests) < 12
    assert {(r["path"], r["key"]) for r in endpoint.requests} == {("/v1/embeddings", "Bearer sk-hush")}
    assert not world.holds("sk-hush")


async def test_switching_on_again_embeds_nothing_twice(world, memory, endpoint):
    await memory.remember("red car")
    await world.drain()
    await memory.configure(semantic=True)
    await memory.remember("old doctor")
    await world.drain()
    assert endpoint.texts().count("red car") == 1


async def test_the_policy_cannot_name_a_model(memory):
    with pytest.raises(InvalidArgument, match="semantic"):
        await memory.configure(semantic="some/model")


async def test_a_write_runs_the_same_commands(real_world, endpoint):
    def commands():
        stats = [client.info("commandstats") for client in real_world.clients]
        return sum(row["calls"] for table in stats for name, row in table.items() if name != "cmdstat_info")

    costs = []
    for space, semantic in (("plain", False), ("near", True)):
        memory = real_world.connect(space=space)
        await memory.configure(semantic=semantic)
        await memory.remember("first")
        before = commands()
        await memory.remember("red car")
        costs.append(commands() - before)
    assert costs[0] == costs[1] > 0
    assert endpoint.requests == []


@pytest.mark.parametrize("width", [512, 256])
async def test_a_name_that_comes_to_mean_another_model_is_noticed(world, memory, endpoint, vectors, width):
    await memory.remember("red car")
    await world.drain()
    endpoint.seed, endpoint.width = 1, width
    recalled = await memory.recall("car")
    assert (recalled.why_lexical, len(recalled.hits)) == ("other_model", 1)
    await world.drain()
    assert (await texts(memory), vectors()) == (["red car"], 1)

    endpoint.seed = 0  # as when old and new workers run side by side
    await memory.remember("old doctor")
    await world.drain()
    assert endpoint.texts().count("red car") == 2
    assert vectors() == 1


async def test_every_erasure_takes_the_vector(world, memory, vectors):
    fact = await memory.remember("red car")
    await memory.remember("tagged car", tags=["doomed"])
    await memory.append_learning("bot", learnings=["Always lock the car"])
    await memory.append_checkpoint("car", "loan", "normal", "k1", user_id="default")
    await memory.open_partition("one", max_records=1)
    await memory.remember_in_partition("one", "evicted car")
    await memory.remember_in_partition("two", "closed car")
    await memory.append_journal("washed the car")
    await world.drain()
    erasures = [
        lambda: memory.forget([fact.id]),
        lambda: memory.forget(tag="doomed"),
        lambda: memory.append_learning("bot", replace_with=[]),
        lambda: memory.reset_memory("default"),
        lambda: memory.remember_in_partition("one", "unspeakable"),
        lambda: memory.close_partition("two"),
        memory.drop_space,
    ]
    for done, erase in enumerate(erasures):
        assert vectors() == len(erasures) - done
        await erase()
        await world.drain()
    assert vectors() == 0


async def test_a_partitions_vectors_expire_with_it(world, memory, vectors):
    await memory.open_partition("brief", ttl_seconds=1.5)
    await memory.remember_in_partition("brief", "red car")
    await world.drain()
    [ttl] = [c.ttl(key) for c in world.clients for key in c.scan_iter(f"{world.store.keys.prefix}:*:vectors")]
    assert 0 < ttl <= 3602
    await world.advance(1.5)
    assert (await memory.recall("automobile", partitions=["brief"])).hits == []
    await world.drain()
    assert vectors() == 0


@pytest.mark.parametrize("change", ["forget", "close", "off", "drop"])
async def test_a_slow_model_holds_up_nothing_and_leaves_no_late_vector(
    world, memory, endpoint, vectors, change
):
    await memory.recall("loads the model")
    record = await memory.remember_in_partition("scratch", "red car")
    endpoint.open.clear()
    endpoint.asked.clear()
    await tasks.work(Space(world.store, "default"), 60)
    assert await asyncio.to_thread(endpoint.asked.wait, 60)

    await {
        "forget": lambda: memory.forget([record.id]),
        "close": lambda: memory.close_partition("scratch"),
        "off": lambda: memory.configure(semantic=False),
        "drop": memory.drop_space,
    }[change]()
    await tasks.work(Space(world.store, "default"), 60)
    assert world.holds("red car") == (change == "off")
    endpoint.open.set()
    await world.drain()
    assert vectors() == 0


@pytest.mark.parametrize(
    ("status", "body"), [(500, None), (400, None), (200, b"<html>"), (200, b'{"data": [{"embedding": "x"}]}')]
)
async def test_without_a_model_recall_is_lexical_and_says_so(world, memory, endpoint, caplog, status, body):
    endpoint.status, endpoint.body = status, body
    for _ in range(2):
        await memory.append_journal("washed the car")
    await world.drain()
    asked = len(endpoint.requests)
    for _ in range(3):
        recalled = await memory.recall("car")
        assert (recalled.mode, recalled.why_lexical) == ("lexical", "model_unavailable")
        assert [hit.count for hit in recalled.hits] == [2]
    assert len(endpoint.requests) == asked
    assert await tasks.due_spaces(world.store) == []
    assert "Recall is lexical" in caplog.text
    assert "sk-hush" not in caplog.text


async def test_embedding_goes_on_when_the_model_is_back(world, memory, endpoint, monkeypatch):
    monkeypatch.setattr(embedder, "RETRY_SECONDS", 0.3)
    endpoint.status = 503
    await memory.remember("red car")
    await world.drain()
    endpoint.status = 200
    await asyncio.sleep(0.35)
    await world.drain()
    assert await texts(memory) == ["red car"]


@pytest.mark.parametrize("status", [400, 413, 422, 500])
async def test_a_text_past_the_models_length_is_embedded_by_its_start(
    world, memory, endpoint, vectors, status
):
    endpoint.trouble = lambda texts: max(map(len, texts)) > 300 and status
    long, middling = "car " * 400, "dog " * 70
    for text in long, middling:
        await memory.remember(text)
    await world.drain()
    assert (await texts(memory), await texts(memory, "sedan " * 300), vectors()) == ([long], [long], 2)
    assert {text for text in endpoint.texts() if "dog" in text} == {middling}


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize(("status", "as_date"), [(429, False), (429, True), (503, False)])
async def test_nothing_is_sent_until_retry_after(
    world, memory, endpoint, monkeypatch, is_loaded, status, as_date
):
    if is_loaded:
        await memory.recall("loads the model")
    monkeypatch.setattr(embedder, "RETRY_SECONDS", 0)
    endpoint.status, endpoint.retry_after = (
        status,
        formatdate(time.time() + 600, usegmt=True) if as_date else "600",
    )
    asked = len(endpoint.requests)
    for text in "red car", "old doctor":
        await memory.remember(text)
        await world.drain()
        assert (await memory.recall("car")).why_lexical == "model_unavailable"
    assert (len(endpoint.requests), await tasks.due_spaces(world.store)) == (asked + 1, [])


@pytest.mark.parametrize("is_loaded", [True, False])
async def test_a_short_retry_after_cuts_the_usual_rest_short(real_world, endpoint, is_loaded):
    await (memory := real_world.connect()).configure(semantic=True)
    if is_loaded:
        await memory.recall("loads the model")
    endpoint.status, endpoint.retry_after = 429, "1"
    await memory.remember("red car")
    await real_world.drain()
    endpoint.status = 200
    await asyncio.sleep(1.1)
    await real_world.drain()
    assert await texts(memory) == ["red car"]


async def test_a_text_that_the_endpoint_declines_blocks_no_other(world, memory, vectors, caplog):
    declined = await memory.remember("unspeakable car")
    await memory.remember("red car")
    await world.drain()
    assert declined.id in caplog.text
    assert (await texts(memory), vectors()) == (["red car"], 1)
    assert await texts(memory, "unspeakable") == ["unspeakable car"]
    assert await texts(memory) == ["red car"]


async def remember_notes(memory, count):
    await memory.batch([{"operation": "remember", "arguments": {"text": f"note {i}"}} for i in range(count)])


@pytest.mark.parametrize("fail", [lambda: 500, lambda: time.sleep(0.6)], ids=["an error", "no answer"])
async def test_a_text_that_breaks_its_request_costs_only_its_own_vector(
    world, memory, endpoint, vectors, monkeypatch, caplog, fail
):
    other = world.connect(space="other")
    await other.configure(semantic=True)
    await other.remember("blue car")
    await world.drain()
    monkeypatch.setattr("fleetlore.upkeep.embedding._TIMEOUT", 0.3)
    endpoint.trouble = lambda texts: "poison" in texts and fail()
    poison = await memory.remember("poison")
    await memory.remember("red car")
    await world.drain()
    assert (await texts(memory), await texts(other), vectors()) == (["red car"], ["blue car"], 2)
    assert poison.id in caplog.text and "poison" not in caplog.text


async def test_a_query_that_breaks_its_request_makes_no_other_lexical(world, memory, endpoint):
    await memory.remember("red car")
    await world.drain()
    endpoint.trouble = lambda texts: "poison" in texts and 500
    assert (await memory.recall("poison")).why_lexical == "model_unavailable"
    assert await texts(memory) == ["red car"]


async def test_batches_shrink_to_what_the_endpoint_can_take(world, memory, endpoint, vectors):
    endpoint.trouble = lambda texts: len(texts) > 12 and 504
    await remember_notes(memory, 70)
    await world.drain()
    assert vectors() == 70


@pytest.mark.parametrize("outage", [lambda texts: 500, lambda texts: "red car" in texts and 429])
async def test_an_outage_or_a_rate_limit_costs_no_vector(world, memory, endpoint, monkeypatch, outage):
    await memory.recall("loads the model")
    monkeypatch.setattr(embedder, "RETRY_SECONDS", 0.05)
    endpoint.trouble = outage
    await memory.remember("red car")
    for _ in range(5):
        await tasks.work(Space(world.store, "default"), 60)
        await embedding.finish(world.store)
        await asyncio.sleep(0.06)
    endpoint.trouble = lambda texts: None
    await world.drain()
    assert await texts(memory) == ["red car"]


def test_model_libraries_are_imported_only_when_used():
    code = "import fleetlore.upkeep.tasks, sys; print({'onnxruntime', 'tokenizers'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
