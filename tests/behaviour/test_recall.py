from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.behaviour.support import KINDS, checkpoint, ids, listed, recalled, write_kind, write_many


async def test_an_empty_space_has_no_hits(memory):
    for query in ("", "anything"):
        got = await memory.recall(query)
        assert (got.hits, got.automatic_saving, got.memory_generation) == ([], "unknown", 0)


async def test_one_recall_covers_all_five_kinds_with_no_worker(world, memory):
    written = [await write_kind(memory, kind, "Always warm the cache") for kind in KINDS]
    reader = world.connect(agent_id="bot", user_id="default")
    assert set(ids((await reader.recall("cache", partitions=["scratch"])).hits)) == set(written)
    for kind, id in zip(KINDS, written, strict=True):
        (hit,) = (await reader.recall("cache", kinds=[kind], partitions=["scratch"])).hits
        assert (hit.id, hit.kind, hit.agent_id) == (id, kind, "bot")


async def test_a_query_without_words_gives_the_newest(memory):
    written = [await write_kind(memory, kind, f"Always check {n}") for n in range(2) for kind in KINDS]
    await memory.credit(written[:1], "good", 1000)
    for query in ("", " \n", "*", ".*", "?", "\0"):
        assert ids((await memory.recall(query, 7, partitions=["scratch"])).hits) == written[:-8:-1]


async def test_better_matches_come_first(memory):
    facts = ["The billing export failed", "The export ran", "Billing is monthly", "Billing is due", "Lunch"]
    for n, text in enumerate(facts):
        await memory.remember(text, agent_id=n)
    hits = (await memory.recall("billing export")).hits
    assert [hit.text for hit in hits[:2]] == facts[:2]
    assert len(hits) == 4
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("汇率", "外币汇率换算失败"),
        ("watchdog", "父进程watchdog误杀"),
        ("DEPLOYING", "We deployed on Friday"),
        ("сервер", "Перезапустите сервер ночью"),
        ("サーバー", "夜にサーバーを再起動する"),
        ("서버", "밤에 서버 재시작"),
        ("الخادم", "أعد تشغيل الخادم ليلا"),
        ("เซิร์ฟเวอร์", "รีสตาร์ทเซิร์ฟเวอร์ตอนกลางคืน"),
        ("Malmo\u0308", "The office in Malmö"),
    ],
)
async def test_a_query_may_be_in_any_script(memory, query, text):
    await memory.remember(text)
    await memory.remember("Something unrelated 完全无关")
    assert await recalled(memory, query) == [text]


async def test_a_query_is_never_syntax(memory):
    await memory.remember("The cache is warm")
    await memory.remember("The queue is long", tags=["jobs"])
    for query in ("-cache", "NOT cache", '"cache', "cache*", "@text:{cache}", "(cache|", "%s \0cache\r\n"):
        assert await recalled(memory, query) == ["The cache is warm"], query


async def test_all_tags_must_match_exactly(memory):
    tagged = [["a"], ["b"], ["a", "b"], ["a,b"], ["a b"], ["a+b"], ["A"], ["ab"]]
    written = [(await memory.remember(f"Note {n}", tags=tags)).id for n, tags in enumerate(tagged)]
    for query in ("note", ""):
        for wanted in tagged:
            expected = {id for id, tags in zip(written, tagged, strict=True) if set(wanted) <= set(tags)}
            assert set(ids((await memory.recall(query, tags=wanted)).hits)) == expected


async def test_filters_apply_before_the_cut_to_k(memory):
    wanted = await checkpoint(memory, "Sees to the cache now and then, among many other chores.")
    tagged = await memory.append_journal("The cache was one of many things looked at", ["rare"], merge=False)
    until = (await memory.get(tagged.id)).created_at
    await write_many(memory, "remember", [{"text": f"cache {n}"} for n in range(30)])
    for n in range(30):
        await checkpoint(memory, f"cache {n}", sensitivity="sensitive")
    for query in ("cache", ""):
        assert ids((await memory.recall(query, 1, tags=["rare"])).hits) == [tagged.id]
        assert ids((await memory.recall(query, 1, kinds=["checkpoint"])).hits) == [wanted.id]
        assert set(ids((await memory.recall(query, 2, until=until)).hits)) == {wanted.id, tagged.id}


async def test_since_and_until_include_their_ends(memory):
    await write_many(memory, "remember", [{"text": f"Note {n}"} for n in range(5)])
    _, until, _, since, _ = [record.created_at for record in await listed(memory)]
    forms = [
        (since, until),
        (since.isoformat(), until.astimezone(timezone(timedelta(hours=8))).isoformat()),
        (since.replace(tzinfo=None), until.replace(tzinfo=None)),
    ]
    for query in ("note", ""):
        for start, end in forms:
            assert set(await recalled(memory, query, since=start, until=end)) == {f"Note {n}" for n in "123"}
        assert len(await recalled(memory, query, since=datetime.min, until=datetime.max)) == 5
        assert await recalled(memory, query, since=datetime.max) == []
        assert await recalled(memory, query, until=datetime(1960, 1, 1, tzinfo=UTC)) == []


async def test_with_the_best_10_of_20_forgotten_recall_gives_10_live_hits(memory):
    written = await write_many(memory, "remember", [{"text": "cache" + " and more" * n} for n in range(20)])
    best = ids((await memory.recall("cache")).hits)
    await memory.forget(best)
    assert len(best) == 10
    assert set(ids((await memory.recall("cache")).hits)) == set(written) - set(best)


async def test_expired_records_take_no_place_among_the_hits(fake_world):
    memory = fake_world.connect()
    await memory.open_partition("task", ttl_seconds=600)
    await write_many(memory, "remember_in_partition", [{"partition": "task", "text": "cache"}] * 20)
    live = await write_many(memory, "remember", [{"text": f"The cache of host {n}"} for n in range(10)])
    await fake_world.advance(601)
    assert set(ids((await memory.recall("cache", partitions=["task"])).hits)) == set(live)
