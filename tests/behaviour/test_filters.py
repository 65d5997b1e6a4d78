"""The filters that `recall` and `list_records` share, and the metadata and times that they read."""

from datetime import UTC, datetime, timedelta

import pytest

from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import DAY, HOUR, checkpoint, listed, make_it_midday, recalled, texts, write_many
from tests.transfer.helpers import dump, load


async def write(memory, kind, text, **options):
    match kind:
        case "fact":
            return await memory.remember(text, **options)
        case "journal":
            return await memory.append_journal(text, **options)
    return await memory.remember_in_partition("task", text, **options)


async def found(memory, kind=None, **filters):
    """The texts that a filter leaves, which are the same by a query, by none and in a listing."""
    partition = "task" if kind == "partition" else None
    by_word, newest = [
        sorted(await recalled(memory, query, partitions=["task"], **filters)) for query in ("note", "")
    ]
    assert by_word == newest == sorted(texts(await listed(memory, partition=partition, **filters)))
    return [text.removeprefix("note ") for text in newest]


each_kind = pytest.mark.parametrize("kind", ["fact", "journal", "partition"])


@each_kind
async def test_metadata_and_a_time_come_back_as_written(memory, kind):
    metadata = {'a\t"b"\r': 'x\t"y"\r\n{', "n": 1, "f": 1.0, "big": 2**53, "yes": True, "汉": ""}
    when = datetime(1969, 7, 20, 20, 17, 0, 1, tzinfo=UTC)
    got = await memory.get((await write(memory, kind, "note", metadata=metadata, occurred_at=when)).id)
    assert (repr(got.metadata), got.tags[:1] in ([], ["partition:task"])) == (repr(metadata), True)
    assert got.occurred_at == when < datetime.now(UTC) - timedelta(minutes=5) < got.created_at


@pytest.mark.parametrize(
    "metadata",
    [
        {"a": [1]},
        {"a": {}},
        {"a": None},
        {"a": float("nan")},
        {"a": 2**70},
        {"a": "x" * 4096},
        dict.fromkeys(map(str, range(33)), 1),
    ],
)
async def test_metadata_that_is_not_flat_and_small_is_refused(memory, metadata):
    with pytest.raises((InvalidArgument, TooLarge), match="metadata"):
        await memory.remember("note", metadata=metadata)


@each_kind
async def test_by_author_tags_and_metadata(memory, kind):
    await write(memory, kind, "note a", tags=["x"], metadata={"n": 1, "c": "acme"}, agent_id="a b")
    await write(memory, kind, "note b", tags=["x", "y"], metadata={"n": 2.5, "c": "globex"}, agent_id=7)
    await write(memory, kind, "note c", tags=["z"], metadata={"n": True})
    await write(memory, kind, "note d", metadata={"n": "2"})
    for filters, expected in [
        ({"author": "a b"}, "a"),
        ({"author": 7}, "b"),
        ({"author": "a"}, ""),
        ({"any_tags": ["y", "z", "unknown"]}, "bc"),
        ({"any_tags": ["unknown"]}, ""),
        ({"not_tags": ["y", "z"]}, "ad"),
        ({"not_tags": ["unknown"]}, "abcd"),
        ({"not_tags": ["partition:task"]}, "" if kind == "partition" else "abcd"),
        ({"tags": ["x"], "any_tags": ["x", "z"], "not_tags": ["y"]}, "a"),
        ({"where": {"c": "acme"}}, "a"),
        ({"where": {"n": 1.0}}, "a"),
        ({"where": {"n": True}}, "c"),
        ({"where": {"n": {"gte": 1, "lt": 2.5}}}, "a"),
        ({"where": {"n": {"gt": 1, "lte": 2.5}}}, "b"),
        ({"where": {"n": {"in": [2, "2", 2.5]}}}, "bd"),
        ({"where": {"c": {"ne": "acme"}}}, "bcd"),
        ({"where": {"c": "acme", "n": 2.5}}, ""),
    ]:
        assert await found(memory, kind, **filters) == list(expected), filters


@pytest.mark.parametrize(
    "where", [{"a": {}}, {"a": {"like": 1}}, {"a": [1]}, {"a": {"in": 1}}, {"a": {"gt": None}}]
)
async def test_a_condition_that_means_nothing_is_refused(memory, where):
    with pytest.raises(InvalidArgument, match="where"):
        await memory.recall("note", where=where)


async def test_an_entry_passes_if_one_of_its_contributions_passes_every_filter(memory):
    await make_it_midday(memory)
    for agent in ("ann", "bo"):
        await memory.append_journal("note a", [f"by-{agent}"], wait=True, agent_id=agent)
    assert await found(memory, author="bo") == await found(memory, any_tags=["by-bo"]) == ["a"]
    assert [hit.tags for hit in (await memory.recall(not_tags=["by-bo"])).hits] == [["by-ann"]]
    assert (
        await found(memory, author="ann", tags=["by-bo"])
        == await found(memory, tags=["by-ann", "by-bo"])
        == []
    )
    await memory.forget(agent_id="bo")
    assert (await found(memory, author="bo"), await found(memory, not_tags=["by-bo"])) == ([], ["a"])


async def test_the_last_of_many_contributions_is_found(memory):
    await make_it_midday(memory)
    await write_many(memory, "append_journal", [{"text": "note a", "tags": ["old"]}] * 40)
    await memory.append_journal("note a", ["new"], wait=True, agent_id="bo")
    assert [(hit.count, hit.tags) for hit in (await memory.recall(author="bo")).hits] == [(41, ["new"])]


async def test_every_filter_applies_before_the_cut(real_world):
    memory = real_world.connect(agent_id="bot")
    wanted = {"tags": ["x"], "metadata": {"n": 1}, "occurred_at": "2020-01-01", "agent_id": "ann"}
    id = (await memory.remember("A long and wordy note on sundry other matters", **wanted)).id
    then = (await memory.get(id)).created_at
    await write_many(memory, "remember", ({"text": f"note {n}", "tags": ["y"]} for n in range(2500)))
    for filters in (
        {"author": "ann"},
        {"any_tags": ["x"]},
        {"not_tags": ["y"]},
        {"where": {"n": 1}},
        {"until": "2020-01-01"},
        {"as_of": then},
    ):
        for query in ("note", ""):
            assert [hit.id for hit in (await memory.recall(query, 1, **filters)).hits] == [id], filters
    assert len(await listed(memory, since="2020-01-02")) == 2500


async def test_min_relevance_applies_before_credit_fills_the_places(memory):
    await memory.remember("red kite")
    weak = await memory.remember("red kite nest seen today")
    best, second = (await memory.recall("red kite")).hits
    await memory.credit([weak.id], "good", 50)
    await memory.credit([best.id], "bad", 50)
    assert await recalled(memory, "red kite", 1) == [second.text]
    between = (best.relevance + second.relevance) / 2
    assert await recalled(memory, "red kite", 1, min_relevance=between) == ["red kite"]
    assert await recalled(memory, "red kite", min_relevance=best.relevance + 0.01) == []


@each_kind
async def test_a_date_is_a_whole_day_and_a_bare_time_is_local(memory, kind):
    await memory.configure(timezone="America/New_York")  # where 8 March 2020 had 23 hours
    times = ["2020-03-08T04:59:59Z", "2020-03-08", "2020-03-08T23:59:59.999999", "2020-03-09T04:00:00Z"]
    for name, when in zip("abcd", times, strict=True):
        await write(memory, kind, f"note {name}", occurred_at=when)
    await write(memory, kind, "note e")
    for since, until, expected in [
        ("2020-03-08", "2020-03-08", "bc"),
        (None, "2020-03-07", "a"),
        ("2020-03-09", None, "de"),
        ("2020-03-08T00:00:01", "2020-03-09T00:00", "cd"),
        ("2020-03-08T00:00Z", "2020-03-08T05:00Z", "ab"),
        ("2021-01-01", "9999-12-31", "e"),
        ("0001-01-01", "2019-01-01", ""),
    ]:
        assert await found(memory, kind, since=since, until=until) == list(expected), (since, until)


@pytest.mark.parametrize("kind", ["fact", "journal"])
async def test_since_finds_a_write_that_joined_an_older_record(world, memory, kind):
    await make_it_midday(memory)
    await write(memory, kind, "note a")
    between = (await memory.get((await write(memory, kind, "note b")).id)).created_at
    await write(memory, kind, "note a", agent_id="bo")
    await world.drain()
    later = between + timedelta(microseconds=1)
    assert (await found(memory, since=later), await found(memory, until=between)) == (["a"], ["a", "b"])
    assert await found(memory, since=between, until=between) == ["b"]
    await memory.forget(agent_id="bo")
    assert await found(memory, since=later) == []


async def test_as_of_gives_each_keys_value_of_that_time(fake_world):
    memory, saved = fake_world.connect(), []
    for city in ("Oslo", "Bergen", "Bodø"):
        saved.append(await memory.get((await memory.remember(f"note {city}", "office")).id))
        await fake_world.advance(DAY)
    await memory.append_journal("note late", occurred_at="2001-01-01")
    for query in ("note", ""):
        assert await recalled(memory, query, as_of=saved[0].created_at - timedelta(seconds=1)) == []
        for value in saved:
            for then in (value.created_at, value.created_at + timedelta(seconds=HOUR)):
                assert await recalled(memory, query, as_of=then) == [value.text]
    then = saved[1].created_at.date()
    assert texts((await memory.history("office", as_of=then)).records) == ["note Bergen", "note Oslo"]
    await memory.forget([saved[1].id])
    assert await recalled(memory, "note", as_of=then) == []


@pytest.mark.parametrize(
    ("saves", "strictest"),
    [
        (["normal", "sensitive"], "sensitive"),
        (["sensitive", "normal"], "sensitive"),
        (["public", "sensitive", "normal"], "sensitive"),
        (["public", "normal", "public"], "normal"),
    ],
)
async def test_the_stricter_sensitivity_wins(world, memory, tmp_path, saves, strictest):
    for n, sensitivity in enumerate(saves):
        saved = await checkpoint(memory, "Takes insulin", sensitivity=sensitivity, key=str(n))
    await load(world, await dump(world, tmp_path / "backup.jsonl"), "copy")
    for each in (memory, memory.using(space="copy")):
        shown = strictest != "sensitive"
        assert (await each.get(saved.id)).sensitivity == strictest
        assert len(await recalled(each, "insulin")) == len(await listed(each)) == shown
        assert ("Takes" in (await each.get_context("insulin")).model_dump_json()) == shown
        assert len(await recalled(each, "insulin", include_sensitive=True)) == 1


async def test_another_client_writes_by_a_new_time_zone_and_languages_at_once(world, memory):
    other = world.connect()
    await other.remember("Die Häuser sind alt")
    await memory.configure(timezone="Asia/Tokyo", languages=["de"])
    ids = await write_many(
        other, "remember", ({"text": f"Häuser {n}", "occurred_at": "2020-01-02"} for n in range(2))
    )
    assert (await memory.get(ids[1])).occurred_at == datetime(2020, 1, 1, 15, tzinfo=UTC)
    assert (len(await recalled(other, "Haus")), len(await recalled(other, "Häuser"))) == (2, 3)
    await world.drain()
    assert len(await recalled(other, "Haus")) == 3
    assert not await audit(Space(world.store, "default"))

    await memory.drop_space()
    saved = await other.remember("Houses", occurred_at="2020-01-02")
    assert (await memory.get(saved.id)).occurred_at == datetime(2020, 1, 2, tzinfo=UTC)
    assert await recalled(memory, "house") == ["Houses"]


@pytest.mark.parametrize(
    ("operation", "arguments", "advice"),
    [
        ("recall", {"since": "yesterday"}, "since: .* ISO 8601"),
        ("recall", {"until": "2031-02-30"}, "until: give a real date"),
        ("rollback", {"agent_id": "a", "since": "14:00"}, "since: .* ISO 8601"),
        ("changes", {"cursor": "junk"}, "cursor: give the next_cursor"),
        ("list_verdicts", {"cursor": "junk"}, "cursor: give the next_cursor"),
        ("configure", {"languages": ["english"]}, "two small letters"),
    ],
)
async def test_a_misspelt_time_cursor_or_language_is_told_its_form(memory, operation, arguments, advice):
    with pytest.raises(InvalidArgument, match=advice):
        await getattr(memory, operation)(**arguments)
