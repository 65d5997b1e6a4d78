"""Opening, the cap and expiry. `test_closing.py` has the end of a partition."""

from datetime import timedelta

import pytest

from fleetlore.errors import InvalidArgument, TooLarge
from tests.behaviour.support import BRIEF, DAY, HOUR, PAST_BRIEF, exists, ids, listed, recalled, texts


async def notes(memory, partition="task"):
    """The partition's texts, oldest first."""
    return texts(reversed(await listed(memory, partition=partition)))


async def test_a_new_name_opens_with_the_defaults(memory):
    saved = await memory.remember_in_partition("task", "A note", tags=["mine"])
    got = await memory.get(saved.id)
    (partition,) = (await memory.list_partitions()).partitions
    assert (saved.count, saved.evicted, got.kind) == (1, [], "partition")
    assert got.tags == ["mine", "partition:task"]
    assert saved.expires_at == got.expires_at == got.created_at + timedelta(days=7)
    assert (partition.name, partition.count, partition.max_records) == ("task", 1, 1000)


async def test_policy_sets_the_defaults_of_new_partitions_only(memory):
    await memory.open_partition("old")
    await memory.configure(partition_max_records=5, partition_ttl_seconds=HOUR)
    await memory.remember_in_partition("new", "A note")
    rules = [(p.name, p.max_records, p.ttl_seconds) for p in (await memory.list_partitions()).partitions]
    assert rules == [("new", 5, HOUR), ("old", 1000, 7 * DAY)]


async def test_max_age_days_is_the_ttl(memory):
    assert (await memory.open_partition("task", max_age_days=2)).ttl_seconds == 2 * DAY
    assert not (await memory.open_partition("task", ttl_seconds=2 * DAY)).created


@pytest.mark.parametrize(
    "change", [{"max_records": 6}, {"ttl_seconds": 601}, {"session_id": "b"}, {"idle_timeout_seconds": 301}]
)
async def test_opening_again_needs_the_same_rules(memory, change):
    rules = {"max_records": 5, "ttl_seconds": 600, "session_id": "a", "idle_timeout_seconds": 300}
    await memory.open_partition("task", **rules)
    await memory.remember_in_partition("task", "A note")
    assert (await memory.open_partition("task", **rules)).count == 1
    with pytest.raises(InvalidArgument) as refusal:
        await memory.open_partition("task", **rules | change)
    assert [rule for rule in rules if rule in refusal.value.message] == list(change)


async def test_only_a_recall_that_names_the_partition_sees_it(memory):
    await memory.remember("A fact about rain")
    for name in ("a", "b"):
        await memory.remember_in_partition(name, f"Rain in {name}")
    assert await recalled(memory, "rain") == ["A fact about rain"]
    assert await recalled(memory, partitions=["a"]) == ["Rain in a", "A fact about rain"]
    assert await recalled(memory, "rain", tags=["partition:b"]) == ["Rain in b"]
    assert await recalled(memory, kinds=["partition"], partitions=["a", "b"]) == ["Rain in b", "Rain in a"]
    assert await recalled(memory, "rain", tags=["partition:a", "partition:b"]) == []


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [("remember", {}), ("append_journal", {}), ("remember_in_partition", {"partition": "other"})],
)
async def test_no_write_may_set_a_partition_tag(memory, operation, arguments):
    with pytest.raises(InvalidArgument, match="partition:"):
        await getattr(memory, operation)(text="A note", tags=["partition:task"], **arguments)


async def test_at_the_cap_the_oldest_is_evicted_with_a_tombstone(memory):
    await memory.open_partition("task", max_records=2)
    one, two = [await memory.remember_in_partition("task", text) for text in ("One", "Two")]
    await memory.credit([one.id], "good", 1000)
    three = await memory.remember_in_partition("task", "Three")
    graves = await memory.tombstones("task")
    assert (two.evicted, three.evicted, three.count) == ([], [one.id], 2)
    assert await notes(memory) == ["Two", "Three"]
    assert [(grave.id, grave.reason) for grave in graves.tombstones] == [(one.id, "evicted")]
    assert graves.counts == {"evicted": 1}


async def test_a_key_replaces_its_own_value_and_evicts_nothing(memory):
    await memory.open_partition("task", max_records=2)
    await memory.remember("A fact", "step")
    await memory.remember_in_partition("other", "Elsewhere", "step")
    await memory.remember_in_partition("task", "Oldest")
    old = await memory.remember_in_partition("task", "Step one", "step")
    new = await memory.remember_in_partition("task", "Step two", "step")
    assert (new.evicted, new.count, await exists(memory, old.id)) == ([], 2, False)
    assert await recalled(memory, partitions=["task", "other"]) == [
        *("Step two", "Oldest", "Elsewhere", "A fact")
    ]


async def test_an_evicted_key_is_new_when_it_returns(memory):
    await memory.open_partition("task", max_records=1)
    await memory.remember_in_partition("task", "Step one", "step")
    other = await memory.remember_in_partition("task", "Other")
    assert (await memory.remember_in_partition("task", "Step two", "step")).evicted == [other.id]


async def test_a_refused_write_evicts_nothing(memory):
    await memory.open_partition("task", max_records=1, session_id="run")
    await memory.remember_in_partition("task", "Stays")
    with pytest.raises(TooLarge):
        await memory.remember_in_partition("task", "x" * 70_000)
    with pytest.raises(InvalidArgument, match="session_id"):
        await memory.remember_in_partition("task", "A note", session_id="another")
    assert (await notes(memory), (await memory.tombstones("task")).counts) == (["Stays"], {})


async def test_an_expired_record_is_gone_with_no_worker(world, memory):
    await memory.open_partition("task", max_records=1, ttl_seconds=BRIEF)
    old = await memory.remember_in_partition("task", "A note", "key")
    await world.advance(PAST_BRIEF)
    assert await notes(memory) == await recalled(memory, "note", partitions=["task"]) == []
    assert (await memory.list_partitions()).partitions[0].count == 0
    assert (await memory.stats()).records["partition"] == 0
    assert (await memory.tombstones("task")).counts == {"expired": 1}
    new = await memory.remember_in_partition("task", "Another")
    assert (new.count, new.evicted, await exists(memory, old.id)) == (1, [], False)


async def test_workers_leave_one_tombstone_for_each_expired_record(world, memory):
    await memory.open_partition("task", ttl_seconds=BRIEF)
    written = [await memory.remember_in_partition("task", f"Note {n}") for n in range(3)]
    await world.advance(PAST_BRIEF)
    await world.drain()
    graves = await memory.tombstones("task")
    assert (ids(graves.tombstones), graves.counts) == (ids(reversed(written)), {"expired": 3})


async def test_each_record_has_its_own_lifetime_that_use_does_not_move(fake_world):
    memory = fake_world.connect()
    first = await memory.remember_in_partition("task", "First")
    await fake_world.advance(7 * DAY - 60)
    await fake_world.drain()
    await memory.remember_in_partition("task", "Second")
    await memory.credit([first.id], "good")
    assert await notes(memory) == ["First", "Second"]
    await fake_world.advance(61)
    assert await notes(memory) == ["Second"]


async def test_the_native_expiry_spares_a_partition_that_is_in_use(fake_world):
    memory = fake_world.connect()
    await memory.open_partition("task", ttl_seconds=HOUR)
    for n in range(12):
        saved = await memory.remember_in_partition("task", f"Note {n}", f"key {n}")
        await memory.credit([saved.id], "good", warrant="a run")
        await fake_world.advance(HOUR - 60)
        (hit,) = (await memory.recall("note", partitions=["task"])).hits
        assert (hit.id, hit.credit.good, len((await memory.get(saved.id)).warrants)) == (saved.id, 1, 1)


async def test_a_partition_is_as_new_after_the_native_expiry(fake_world):
    memory = fake_world.connect()
    await memory.open_partition("task", ttl_seconds=HOUR)
    for n in range(5):
        await memory.remember_in_partition("task", f"A rather long note on rain, wind and snow, number {n}")
    await fake_world.advance(DAY)
    for partition in ("task", "fresh"):
        assert (await memory.remember_in_partition(partition, "Rain today")).count == 1
    await fake_world.drain()
    (used,), (fresh,) = [(await memory.recall("rain", partitions=[name])).hits for name in ("task", "fresh")]
    assert ((await memory.tombstones("task")).counts, (await memory.stats()).stored) == ({"expired": 5}, 2)
    assert used.relevance == pytest.approx(fresh.relevance)
