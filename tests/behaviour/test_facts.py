from datetime import UTC, datetime, timedelta

from tests.behaviour.support import ids, listed, recalled, texts


async def test_a_fact_comes_back_as_written_to_everyone(world, memory):
    text, tags = '  Two\tlines\r\nwith "quotes", \\n, \0, é, 汉字 and 🙂 ', ["a,b", " two words ", "c++", "Z"]
    saved = await memory.remember(text, tags=tags)
    got = await world.connect(agent_id="other").get(saved.id)
    assert (saved.status, saved.superseded) == ("added", None)
    assert (got.kind, got.text, got.tags, got.agent_id) == ("fact", text, tags, "bot")
    assert got.created_at.utcoffset() == timedelta(0)
    assert abs(got.created_at - datetime.now(UTC)) < timedelta(minutes=5)


async def test_a_key_has_one_current_value_and_a_history(memory):
    old = await memory.remember("The office is in Oslo", "office")
    new = await memory.remember("The office is in Bergen", "office")
    history = (await memory.history("office")).records
    assert new.superseded == old.id != new.id
    assert await recalled(memory, "office Oslo") == await recalled(memory) == ["The office is in Bergen"]
    assert [(record.id, record.status) for record in history] == [(new.id, None), (old.id, "superseded")]


async def test_an_earlier_value_keeps_its_text_tags_time_and_credit(memory):
    old = await memory.remember("The office is in Oslo", "office", ["place"])
    await memory.credit([old.id], "good", warrant="the lease")
    before = await memory.get(old.id)
    new = await memory.remember("The office is in Bergen", "office")
    assert await memory.get(old.id) == before.model_copy(update={"status": "superseded"})
    assert (await memory.get(new.id)).credit.good == 0


async def test_a_value_may_return(memory):
    for city in ("Oslo", "Bergen", "Oslo"):
        await memory.remember(city, "office")
    assert texts((await memory.history("office")).records) == ["Oslo", "Bergen", "Oslo"]
    assert await recalled(memory, "Oslo Bergen") == ["Oslo"]


async def test_the_same_text_keeps_its_id_and_credit_and_adds_its_tags(memory):
    for key in (None, "office"):
        first = await memory.remember("The office is in Oslo", key, ["a"])
        await memory.credit([first.id], "good")
        again = await memory.remember("The office is in Oslo", key, [f"new {key}", "a"])
        (hit,) = (await memory.recall("office", tags=["a", f"new {key}"])).hits
        assert (again.id, again.status, again.superseded) == (first.id, "already_known", None)
        assert (hit.id, set(hit.tags), hit.credit.good) == (first.id, {"a", f"new {key}"}, 1)


async def test_the_same_text_under_another_key_is_another_fact(memory):
    saved = [await memory.remember("Oslo", key) for key in (None, "office", "capital", "Oslo")]
    assert ids(await listed(memory)) == ids(reversed(saved))


async def test_a_forgotten_fact_starts_afresh(memory):
    first = await memory.remember("The office is in Oslo", tags=["old"])
    await memory.credit([first.id], "good")
    await memory.forget([first.id])
    got = await memory.get((await memory.remember("The office is in Oslo")).id)
    assert got.id != first.id
    assert (got.tags, got.credit.good) == ([], 0)


async def test_forgetting_one_value_leaves_the_others_where_they_were(memory):
    oslo, bergen, bodo = [await memory.remember(city, "office") for city in ("Oslo", "Bergen", "Bodø")]
    await memory.forget([bergen.id, bodo.id])
    assert ids((await memory.history("office")).records) == [oslo.id]
    assert await recalled(memory) == []


async def test_an_unknown_key_has_no_history(memory):
    assert (await memory.history("office")).records == []
