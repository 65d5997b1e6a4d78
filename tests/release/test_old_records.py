"""What came after the release works on records that the release wrote, before their migration and after."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from fleetlore.contract.caller import Caller
from fleetlore.search.index import layout
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.masks import with_tags
from fleetlore.search.index.searcher import open_searcher
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import exists, ids, listed, recalled, texts
from tests.release import copies, fleet
from tests.release.conftest import thorough
from tests.release.fleet import LONG, NIGHTLY, differences
from tests.transfer.helpers import content, dump, load
from tests.world import RealWorld


@pytest.fixture(scope="module")
def settled(release, redis_server, tmp_path_factory):
    async def write():
        async with RealWorld(redis_server) as world:
            old = release.connect(world.url, key_prefix=world.prefix)
            written = await fleet.write_settled(old)
            backup = tmp_path_factory.mktemp("release") / "backup.jsonl"
            await old.export(str(backup))
            return written, copies.dump(world.clients, world.prefix), backup, await fleet.read_space(old)

    return asyncio.run(write())


@pytest.fixture(params=["unmigrated", "migrated", pytest.param("restored", marks=thorough)])
async def world(request, real_world, settled):
    _, keys, backup, _ = settled
    if request.param == "restored":
        await load(real_world, backup)
    else:
        copies.restore(real_world.clients, real_world.prefix, keys)
        assert (await real_world.connect().stats()).migration
    if request.param == "migrated":
        await real_world.drain()
    yield real_world
    await real_world.drain()
    assert not await audit(Space(real_world.store, "default"))
    assert await real_world.unowned_keys() == []


@pytest.fixture
def memory(world):
    return world.connect(agent_id="scout")


@pytest.fixture
def old(settled):
    return settled[0].ids


@pytest.fixture
def window(settled):
    return settled[0].times["before the rogue"], settled[0].times["after the rogue"]


async def counts(memory, id):
    credit = (await memory.get(id)).credit
    return credit.good, credit.bad, credit.good_warranted


async def test_an_agent_is_rolled_back(world, memory, old, window):
    preview = await memory.rollback("rogue", *window, dry_run=True)
    done = await memory.rollback("rogue", *window)
    # Format 1 kept no times of verdicts: two of weight 3 stay, and one goes with its record.
    assert [(each.erased, each.restored, each.not_restorable) for each in (preview, done)] == [(7, 1, 7)] * 2
    assert ids((await memory.history("staging")).records) == [old["oslo"], old["paris"]]
    assert ids((await memory.history("owner")).records) == [old["finance"], old["owner"]]
    assert await recalled(memory, "staging") == ["Staging runs in Oslo"]
    assert await counts(memory, old["oslo"]) == (1, 0, 0)
    assert ids((await memory.get_learnings("rogue")).learnings) == [old["rogue rule"]]
    assert (await memory.get(old["nightly"])).agents == ["scout", "judge"]
    await world.drain()
    assert [*filter(world.holds, ["Mars", "mars", "Moon", "nobody", "Refunds", "caches", "skip the"])] == []


async def test_a_graders_credit_is_retracted(world, memory, old, window):
    assert (await memory.retract(grader="rogue", since=window[0])).retracted == 0
    assert (await memory.retract(grader="rogue")).retracted == 7
    assert await counts(memory, old["invoices"]) == await counts(memory, old["nightly"]) == (2, 0, 2)
    assert await counts(memory, old["rumour"]) == (0, 0, 0)
    await memory.retract(grader="judge")
    for name in ("invoices", "nightly", "page", "tea", "note 3", "oslo"):
        assert await counts(memory, old[name]) == (0, 0, 0), name
    assert not world.holds("Trust me")
    assert not world.holds("ci/run/17")
    await memory.credit([old["nightly"]], "good", warrant="ci/run/17")
    assert await counts(memory, old["nightly"]) == (1, 0, 1)


async def test_new_verdicts_add_to_old_credit_and_leave_it_when_retracted(memory, old):
    judge, both = memory.using(agent_id="judge"), [old["invoices"], old["nightly"]]
    given = await judge.credit(both, "good", warrant="ci/run/17", query="when do invoices go out")
    assert [await counts(memory, id) for id in both] == [(3, 3, 2)] * 2
    assert sorted(each.id for each in (await memory.list_verdicts(grader="judge")).verdicts) == sorted(both)
    await memory.retract([given.verdict_id])
    assert [await counts(memory, id) for id in both] == [(2, 3, 2)] * 2


@pytest.mark.parametrize("policy", [{"trusted_graders": ["judge"]}, {"distrusted_graders": ["rogue"]}])
async def test_trust_applies_to_old_credit(memory, policy):
    async def factors():
        queries = ("invoices", "nightly", "refunds")
        return [(await memory.recall(query)).hits[0].credit_factor for query in queries]

    invoices, nightly, rumour = await factors()
    assert invoices == nightly < 1 < rumour
    await memory.configure(**policy)
    invoices, nightly, rumour = await factors()
    assert invoices == nightly > 1 == rumour


async def test_filters_by_author_and_time(world, memory, old, window):
    since, until = window
    rogues = {old[name] for name in ("moon", "rumour", "rogue entry", "nightly")}
    query = "staging refunds caches nightly invoices billing quokka"
    # Until it is migrated, a merged entry has the time of its first contribution alone, as in the release.
    undated = {old["nightly"]} if (await memory.stats()).migration else set()
    for filters, open_to_doubt in (({"author": "rogue"}, set()), ({"since": since, "until": until}, undated)):
        recalls = [(await memory.recall(each, **filters)).hits for each in (query, "")]
        for records in (await listed(memory, **filters), *recalls):
            assert set(ids(records)) | open_to_doubt == rogues, filters
    assert await recalled(memory, query, since=datetime.now(UTC) + timedelta(1)) == []
    assert await recalled(memory, query, any_tags=["east", "fx"], not_tags=["infra"]) == [NIGHTLY]
    await world.drain()  # the release neither indexed earlier values nor noted when they ended
    assert "Staging runs in Oslo" in await recalled(memory, "", 50, as_of=since)
    assert await recalled(memory, "staging", as_of=since) == ["Staging runs in Oslo"]
    assert await recalled(memory, "billing belongs", 1, as_of=until) == ["Billing belongs to nobody"]


async def test_records_are_corrected_and_reverted(world, memory, old):
    for name in ("long", "invoices", "moon", "rogue entry", "page", "note 3"):
        await world.connect().update(old[name], f"Always mind the walrus {name}")
    assert len(await recalled(memory, "walrus", partitions=["ticket"])) == 6
    assert await recalled(memory, "quokka Fridays caches endpoints") == []
    await memory.revert("staging", old["oslo"])
    assert await recalled(memory, "Oslo") == ["Staging runs in Oslo"]
    assert await counts(memory, old["oslo"]) == (1, 0, 0)
    await memory.update(old["nightly"], tags=["batch"], metadata={"team": "data"})
    assert await recalled(memory, "Zanzibar", where={"team": "data"}) == [NIGHTLY]
    await world.drain()
    assert [*filter(world.holds, ["quokka", "Fridays", "caches"])] == []


async def test_a_repeat_ends_as_one_record_with_the_old_fact(world, memory, old):
    stored, other = (await memory.stats()).stored, memory.using(agent_id="other")
    repeat = await other.remember("invoices go out on Fridays.", tags=["again"], metadata={"by": "post"})
    await other.credit([repeat.id], "good")
    await world.drain()
    fact = await memory.get(repeat.id)
    assert (fact.id, fact.text, fact.metadata) == (
        old["invoices"],
        "Invoices go out on Fridays",
        {"by": "post"},
    )
    assert fact.tags == ["billing", "calendar", "again"]
    assert await counts(memory, fact.id) == (3, 3, 2)
    assert (await memory.stats()).stored == stored
    assert (await memory.remember("Invoices go out on Fridays")).id == fact.id
    await memory.forget(agent_id="other")
    assert (await memory.get(fact.id)).tags == ["billing", "calendar"]


async def test_records_are_restated_and_unmerged(world, memory, old):
    await world.drain()
    other = memory.using(agent_id="other")
    assert (await other.remember(LONG, tags=["again"])).id == old["long"]
    assert (await other.remember("Invoices go out on Fridays", tags=["again"])).id == old["invoices"]
    assert len(await recalled(memory, "quokka invoices", author="other")) == 2
    await memory.forget(agent_id="other")
    assert (await memory.get(old["invoices"])).tags == ["billing", "calendar"]
    assert await recalled(memory, "quokka") == [LONG]
    assert (await other.append_journal(NIGHTLY, wait=True)).id == old["nightly"]
    await memory.unmerge(old["zanzibar"])
    assert await counts(memory, old["zanzibar"]) == (2, 0, 2)
    assert ids((await memory.recall("Zanzibar")).hits) == [old["zanzibar"]]


async def test_rules_are_shared_replaced_and_brought_back(memory, old):
    await memory.configure(teams={"all": ["*"]})
    await memory.share_learning(old["page"], "all")
    (shared,) = (await memory.get_learnings(team="all")).learnings
    assert (shared.text, shared.credit.good) == ("Always page list endpoints", 2)
    since, rogue = datetime.now(UTC), memory.using(agent_id="rogue")
    before = (await rogue.get_learnings()).learnings
    await rogue.append_learning(replace_with=["Never read anything"])
    await memory.rollback("rogue", since)
    assert (await rogue.get_learnings()).learnings == before


async def test_a_person_is_erased_without_a_trace(world, memory, old):
    receipt = await memory.forget_user("ann", ["mira voss", "Zanzibar", "lane3"])
    await world.drain()
    assert (await memory.get_receipt(receipt.receipt_id)).status == "complete"
    assert [*filter(world.holds, ["Voss", "Zanzibar", "quokka", "green tea", "sore knee"])] == []
    assert texts([await memory.get(old[name]) for name in ("rumour", "nightly")]) == [
        "Refunds are always free",
        NIGHTLY,
    ]


async def test_everything_is_erased_without_a_trace(world, memory, old):
    for agent in ("scout", "judge", "rogue"):
        await memory.forget(agent_id=agent)
    await world.drain()
    assert (await memory.stats()).stored == 0
    parts = {key.rpartition(b":")[2] for key in world.contents()}
    assert not parts & {b"records", b"credit", b"warrants", b"lookup", b"ids", b"levels", b"traits"}
    assert [*filter(world.holds, ["Staging", "nightly", "quokka", "ci/run", "infra", "Always"])] == []


async def test_old_entries_expire(world, memory, old):
    await memory.configure(journal_retention_days=0.000001)
    await world.drain()
    assert not await exists(memory, old["zanzibar"])
    assert not world.holds("nightly")


async def test_the_feed_tells_of_changes_and_not_of_the_migration(world, memory, old):
    start = await memory.changes()
    await memory.forget([old["rate"]])
    await world.drain()
    changes = (await memory.changes(start.next_cursor)).changes
    assert [(each.change, each.id) for each in changes] == [("erased", old["rate"])]


@pytest.mark.parametrize("world", ["unmigrated"], indirect=True)
async def test_the_migration_indexes_the_topics_of_checkpoints(world, memory):
    await world.drain()
    seen = await open_searcher(
        Space(world.store, "default"), Caller(), Filters(user_id="ann", kinds=["checkpoint"])
    )
    (mask,) = await with_tags(
        await seen.reader(), [layout.topic_tag((await listed(memory, "checkpoint", user_id="ann"))[0].topic)]
    )
    assert mask.any()


async def test_a_backup_has_it_all(world, settled, tmp_path):
    await world.drain()
    first = await dump(world, tmp_path / "first")
    await load(world, first, "again")
    assert content(await dump(world, tmp_path / "second", "again")) == content(first)
    got, released = await fleet.read_space(world.connect(space="again")), settled[3]
    assert differences(got, released) == ["/stats/space: again was default"]
