"""What recall by meaning finds, and what it must not."""

from itertools import combinations

import pytest

from fleetlore.search.lexical import relevance
from fleetlore.search.semantic import nearest


async def found(memory, query="automobile", **filters):
    recalled = await memory.recall(query, **filters)
    assert (recalled.mode, recalled.why_lexical) == ("semantic", None)
    return [hit.text for hit in recalled.hits]


async def remember_all(memory, texts, **arguments):
    await memory.batch([{"operation": "remember", "arguments": {"text": t, **arguments}} for t in texts])


@pytest.mark.parametrize("bias", [0, 2])
async def test_it_finds_records_that_share_no_word_and_leaves_out_unrelated_ones(
    world, memory, endpoint, bias
):
    endpoint.bias = bias
    await remember_all(memory, ["red car", "tax return", "old doctor"])
    await world.drain()
    [hit] = (await memory.recall("automobile")).hits
    assert (hit.text, hit.matched_terms) == ("red car", [])
    assert hit.closeness > 0
    assert hit.relevance == pytest.approx(hit.closeness, abs=1e-6)
    assert await found(memory, "volcano") == []
    assert (await memory.get_context(query="physician")).hits[0].text == "old doctor"


async def test_a_record_is_found_by_its_words_before_it_has_a_vector(world, memory):
    await memory.remember("red car")
    assert (await memory.recall("car")).why_lexical == "not_embedded"
    await world.drain()
    await memory.remember("blue car")
    recalled = await memory.recall("car")
    assert (recalled.mode, recalled.unembedded, len(recalled.hits)) == ("semantic", 1, 2)
    await world.drain()
    assert (await memory.recall("car")).unembedded == 0
    assert (await memory.recall("")).why_lexical == "no_query"


async def test_scopes_and_sensitivity_hold(world, memory):
    await memory.append_learning("bot", learnings=["Always lock the car"])
    await memory.remember_in_partition("scratch", "scratch car")
    await memory.append_checkpoint("car", "loan", "sensitive", "k1", user_id="ann")
    other = memory.using(space="other")
    await other.configure(semantic=True)
    await other.remember("foreign car")
    await world.drain()
    assert await found(memory) == ["Always lock the car"]
    stranger = memory.using(agent_id="stranger")
    assert await found(stranger) == []
    assert await found(stranger, partitions=["scratch"]) == ["scratch car"]
    assert await found(stranger, user_id="ann") == []
    assert await found(stranger, user_id="bob", include_sensitive=True) == []
    assert len(await found(stranger, user_id="ann", include_sensitive=True)) == 1


@pytest.mark.parametrize("pick_limit", [0, 2048])
async def test_filters_apply_before_the_cut(world, memory, monkeypatch, pick_limit):
    monkeypatch.setattr(nearest, "_FIRST_COUNT", 2)
    monkeypatch.setattr(nearest, "_PICK_LIMIT", pick_limit)
    await remember_all(memory, [f"car n{i}" for i in range(20)])
    last = await memory.get((await memory.remember("slow rusty old car", tags=["mine"])).id)
    await world.drain()
    assert last.text not in await found(memory, k=5)
    assert await found(memory, k=1, tags=["mine"]) == [last.text]
    assert await found(memory, k=1, since=last.created_at) == [last.text]


async def test_credit_reorders_near_records_and_brings_in_no_other(world, memory):
    ids = [(await memory.remember(text)).id for text in ("red car", "big blue car", "tax return")]
    await world.drain()
    assert await found(memory) == ["red car", "big blue car"]
    await memory.credit(ids[1:], "good", weight=1000)
    assert await found(memory) == ["big blue car", "red car"]


async def test_a_merged_entry_is_found_once_and_an_unmerged_one_again(world, memory, vectors):
    await memory.append_journal("washed the car")
    second = await memory.append_journal("Washed the car!", tags=["late"])
    await world.drain()
    assert await found(memory) == await found(memory, tags=["late"]) == ["washed the car"]
    assert vectors() == 1
    await memory.unmerge(second.id)
    await world.drain()
    assert len(await found(memory)) == vectors() == 2


async def test_moved_records_are_found_where_they_now_belong(world, memory, vectors):
    kept = await memory.remember_in_partition("scratch", "kept car")
    await memory.remember("company car", key="perk")
    await world.drain()
    await memory.close_partition("scratch", keep=[kept.id])
    await memory.remember("company dog", key="perk")
    await world.drain()
    assert await found(memory) == ["kept car"]
    assert await found(memory, "puppy") == ["company dog"]
    assert vectors() == 2


async def test_a_record_is_still_found_after_its_block_is_compacted(real_world, endpoint):
    memory = real_world.connect(agent_id="bot")
    await memory.configure(semantic=True, hygiene="off", learnings_cap=1000)
    await memory.append_learning("bot", learnings=["red car"])
    await real_world.drain()
    filler = await memory.append_learning("bot", learnings=[f"rule {i}" for i in range(512)])
    await memory.forget(filler.ids[:-1])
    await real_world.drain()
    assert await found(memory) == ["red car"]
    assert endpoint.texts().count("red car") == 2


async def test_a_scan_has_a_limit_and_vector_sets_have_none(world, memory, monkeypatch, has_sets):
    monkeypatch.setattr(nearest, "SCAN_LIMIT", 2)
    monkeypatch.setattr(nearest, "SIGNS_LIMIT", 2)
    await remember_all(memory, ["red car", "tax return"])
    await memory.remember("old doctor", tags=["few"])
    await world.drain()
    recalled = await memory.recall("car")
    assert recalled.why_lexical == (None if has_sets else "too_many_records")
    assert [hit.text for hit in recalled.hits] == ["red car"]
    assert await found(memory, "physician", tags=["few"]) == ["old doctor"]


@pytest.mark.parametrize("bias", [0, 2])
async def test_signs_follow_what_another_client_writes(world, memory, endpoint, monkeypatch, bias):
    for name, value in {"_FEWEST_SIGNED": 0, "_FIRST_COUNT": 2, "_LAST_COUNT": 2, "_PICK_LIMIT": 0}.items():
        monkeypatch.setattr(nearest, name, value)
    monkeypatch.setattr(nearest, "_SIGNS_MARGIN", 1)
    endpoint.bias, other = bias, world.connect()
    await remember_all(other, [f"tax n{i}" for i in range(40)])
    cars = [(await other.remember(f"car n{i}")).id for i in range(2)]
    await world.drain()
    assert len(await found(memory)) == len(await found(memory)) == 2
    await other.forget(cars)
    await other.remember("old slow car", tags=["mine"])
    await other.remember("old doctor")
    await world.drain()
    assert await found(memory) == await found(memory, tags=["mine"]) == ["old slow car"]
    assert await found(memory, "physician") == ["old doctor"]


async def test_pruning_weighs_meaning_as_scoring_everything_does(world, memory, monkeypatch):
    words = ["red", "car", "old", "doctor", "dog", "tax", "return"]
    await remember_all(memory, [" ".join(some) for size in (1, 2, 3) for some in combinations(words, size)])
    await world.drain()
    queries = ["automobile", "old sedan", "red puppy tax"]
    whole = [await found(memory, query, k=2) for query in queries]
    monkeypatch.setattr(relevance, "WORTH_PRUNING", 0)
    assert [await found(memory, query, k=2) for query in queries] == whole


async def test_an_added_space_is_searched_by_meaning_once_its_own_policy_says_so(world, memory):
    company = memory.using(space="company")
    own, theirs = await memory.remember("A red sedan"), await company.remember("A blue sedan")
    await world.drain()
    found = await memory.recall("automobile", spaces=["company"])
    assert ([hit.id for hit in found.hits], found.unembedded) == ([own.id], 0)
    await company.configure(semantic=True)
    await world.drain()
    found = await memory.recall("automobile", spaces=["company"])
    assert ({hit.id for hit in found.hits}, found.unembedded) == ({own.id, theirs.id}, 0)
