import pytest

from fleetlore.errors import InvalidArgument, NotFound
from tests.behaviour.support import exists, ids, listed, make_it_midday, recalled, texts, write_many

BACKUP = "The nightly backup of the billing database finished without errors"
DETAILED = f"{BACKUP} again"


@pytest.fixture(autouse=True)
async def midday(memory):
    await make_it_midday(memory)


@pytest.fixture
async def merged(world, memory):
    """One entry that holds three agents' contributions, each with a tag and credit of its own."""
    written = []
    for weight, (agent, text) in enumerate([("ann", BACKUP), ("bo", DETAILED), ("cy", BACKUP)], 1):
        written.append((await memory.append_journal(text, [f"by {agent}"], agent_id=agent)).id)
        await memory.credit(written[-1:], "good", weight)
    await world.drain()
    return written


async def test_an_entry_is_pending_and_readable_until_a_worker_has_seen_it(world, memory):
    saved = await memory.append_journal(BACKUP)
    assert (saved.status, await recalled(memory, "backup")) == ("pending", [BACKUP])
    assert saved.id in saved.result
    await world.drain()
    assert [(entry.id, entry.status) for entry in await listed(memory)] == [(saved.id, None)]


async def test_waiting_gives_the_final_status_with_no_worker(memory):
    first = await memory.append_journal(BACKUP, wait=True)
    second = await memory.append_journal(BACKUP, wait=True)
    assert (first.status, second.status, second.id) == ("added", "merged", first.id)


async def test_waiting_merges_a_backlog_first(memory):
    first, *_ = await write_many(memory, "append_journal", [{"text": BACKUP}] * 60)
    assert (await memory.append_journal(BACKUP, wait=True)).id == first
    assert (await memory.get(first)).count == 61


async def test_merge_false_always_adds(world, memory):
    first = await memory.append_journal(BACKUP, merge=False)
    second = await memory.append_journal(BACKUP, merge=False, wait=True)
    await world.drain()
    assert (first.status, second.status) == ("added", "added")
    assert ids(await listed(memory)) == [second.id, first.id]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (BACKUP, "the NIGHTLY backup,  of the billing database: finished without errors!"),
        (BACKUP, BACKUP.replace("database", "databse")),
        (BACKUP, BACKUP.replace("errors", "error")),
        (BACKUP, DETAILED),
        (BACKUP, "backup of the billing database finished"),
        ("今天的账单数据库备份已经顺利完成", "今天的账单数据库备份已经顺利完成。"),
    ],
)
async def test_texts_that_say_the_same_merge(memory, earlier, later):
    first = await memory.append_journal(earlier)
    assert (await memory.append_journal(later, wait=True)).id == first.id


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("timeout is 30 seconds", "timeout is 300 seconds"),
        ("not safe to drop the table", "safe to drop the table"),
        ("The balance of the main account moved by -50", "The balance of the main account moved by 50"),
        ("The nightly backup failed on host db-a1", "The nightly backup failed on host db-a2"),
        (f"{BACKUP} with caching enabled", f"{BACKUP} with caching disabled"),
        (f"{BACKUP} in staging", f"{BACKUP} in production"),
        ("Moved all the billing records from A to B", "Moved all the billing records from B to A"),
        ("今天检查以后确认现在不可以删除这张账单数据表", "今天检查以后确认现在可以删除这张账单数据表"),
        ("refreshed the token", "ok"),
    ],
)
async def test_texts_that_disagree_stay_apart(world, memory, earlier, later):
    await memory.append_journal(earlier)
    await memory.append_journal(later)
    await world.drain()
    assert texts(await listed(memory)) == [later, earlier]


async def test_policy_sets_the_guard_and_the_threshold(memory):
    await memory.append_journal("timeout is 30 seconds")
    await memory.append_journal(BACKUP, wait=True)
    await memory.configure(merge_guard=False)
    assert (await memory.append_journal("timeout is 300 seconds", wait=True)).status == "merged"
    await memory.configure(merge_threshold=1)
    assert (await memory.append_journal(BACKUP.replace("database", "databse"), wait=True)).status == "added"


async def test_an_entry_folds_into_the_best_earlier_one(memory):
    _, best, _ = [
        await memory.append_journal(text, merge=False)
        for text in (BACKUP.replace("database", "databse"), BACKUP, BACKUP.replace("nightly", "nigthly"))
    ]
    assert (await memory.append_journal(BACKUP, wait=True)).id == best.id


async def test_the_survivor_gains_what_each_contribution_brought(memory, merged):
    entry = await memory.get(merged[0])
    own, _, last = entry.contributions
    assert ids(await listed(memory)) == merged[:1]
    assert (entry.text, entry.created_at, entry.last_seen_at) == (BACKUP, own.created_at, last.created_at)
    assert (entry.count, entry.credit.good, entry.variants) == (3, 6, [DETAILED])
    assert (entry.tags, entry.agents) == (["by ann", "by bo", "by cy"], ["ann", "bo", "cy"])


async def test_each_contribution_keeps_what_is_its_own(memory, merged):
    parts = (await memory.get(merged[0])).contributions
    assert [(part.id, part.agent_id, part.text, part.tags, part.credit.good) for part in parts] == [
        (merged[0], "ann", BACKUP, ["by ann"], 1),
        (merged[1], "bo", DETAILED, ["by bo"], 2),
        (merged[2], "cy", BACKUP, ["by cy"], 3),
    ]


async def test_recall_searches_and_shows_variants_and_gained_tags(memory, merged):
    (hit,) = (await memory.recall("again", tags=["by cy"])).hits
    assert (hit.id, hit.variants) == (merged[0], [DETAILED])


async def test_every_gained_tag_finds_the_entry(world, memory):
    written = [await memory.append_journal(BACKUP, [f"run {n}.{i}" for i in range(64)]) for n in range(6)]
    await world.drain()
    assert ids((await memory.recall("backup", tags=["run 5.63"])).hits) == [written[0].id]
    assert ids(await listed(memory, tags=["run 5.63"])) == [written[0].id]


async def test_get_and_credit_on_a_merged_id_reach_the_entry(memory, merged):
    (updated,) = (await memory.credit(merged[1:], "bad")).updated
    assert (updated.id, updated.good, updated.bad) == (merged[0], 6, 1)
    assert (await memory.get(merged[2])).id == merged[0]


@pytest.mark.parametrize("by", ["ids", "agent_id", "tag"])
async def test_forgetting_a_contribution_takes_out_just_that(memory, merged, by):
    receipt = await memory.forget(**{by: {"ids": merged[1:2], "agent_id": "bo", "tag": "by bo"}[by]})
    entry = await memory.get(merged[0])
    assert (receipt.erased, entry.count, entry.credit.good, entry.variants) == (1, 2, 4, [])
    assert (entry.tags, entry.agents) == (["by ann", "by cy"], ["ann", "cy"])
    assert await recalled(memory, "again") == await recalled(memory, tags=["by bo"]) == []
    assert not await exists(memory, merged[1])


async def test_what_two_contributions_lend_stays_until_both_are_gone(world, memory, merged):
    await memory.append_journal(DETAILED, ["by bo"], agent_id="di", wait=True)
    await memory.forget(agent_id="bo")
    assert await recalled(memory, "again", tags=["by bo"]) == [BACKUP]
    await memory.forget(agent_id="di")
    assert await recalled(memory, "again") == await recalled(memory, tags=["by bo"]) == []


async def test_forgetting_the_first_author_spares_the_others(world, memory, merged):
    assert (await memory.forget(agent_id="ann")).erased == 1
    assert [await exists(memory, id) for id in merged] == [False, True, True]
    await world.drain()
    (entry,) = await listed(memory)
    assert (entry.id, entry.text, entry.count, entry.credit.good) == (merged[1], DETAILED, 2, 5)
    assert entry.tags == ["by bo", "by cy"]


async def test_forgetting_the_entry_takes_all_its_contributions(memory, merged):
    assert (await memory.forget(merged[:1], dry_run=True)).erased == 3
    assert (await memory.forget(merged[:1])).erased == 3
    assert [await exists(memory, id) for id in merged] == [False] * 3
    assert (await memory.credit(merged, "good")).missing == merged


async def test_nothing_merges_into_a_forgotten_entry(world, memory, merged):
    await memory.forget(merged[:1])
    saved = await memory.append_journal(BACKUP, wait=True)
    await world.drain()
    assert [(entry.id, entry.count) for entry in await listed(memory)] == [(saved.contribution_id, 1)]


async def test_an_entry_forgotten_while_pending_is_not_merged(world, memory):
    first = await memory.append_journal(BACKUP)
    second = await memory.append_journal(BACKUP, ["gone"])
    await memory.forget([second.id])
    await world.drain()
    assert [(entry.id, entry.count, entry.tags) for entry in await listed(memory)] == [(first.id, 1, [])]


async def test_unmerge_makes_a_contribution_its_own_entry_for_good(world, memory, merged):
    await memory.unmerge(merged[1])
    await world.drain()
    own, entry = await listed(memory)
    assert (own.id, own.text, own.tags, own.credit.good) == (merged[1], DETAILED, ["by bo"], 2)
    assert (entry.count, entry.tags, entry.credit.good) == (2, ["by ann", "by cy"], 4)
    assert await recalled(memory, "again") == [DETAILED]
    assert (await memory.append_journal(DETAILED, wait=True)).id == own.id


async def test_only_a_merged_contribution_can_be_unmerged(memory, merged):
    for id in (merged[0], (await memory.remember("A fact")).id):
        with pytest.raises(InvalidArgument, match="not a merged contribution"):
            await memory.unmerge(id)
    with pytest.raises(NotFound):
        await memory.unmerge("unknown")
