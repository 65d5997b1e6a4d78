"""A restore in place gives the backup's space, less what has been erased since."""

import json
from pathlib import Path

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import recalled
from tests.release import pin, test_format_1, test_pinned_formats
from tests.transfer.helpers import content, dump, listed, load, read_lines, texts
from tests.transfer.test_backup import CHECKPOINT, behaviour, fill


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup"


async def replaced(world, path, space="default"):
    result = await load(world, path, space, replace=True)
    await world.drain()
    assert not await audit(Space(world.store, space))
    return result


async def test_a_space_that_has_not_changed_comes_back_the_same(world, memory, path, tmp_path):
    ids = await fill(world)
    await world.drain()
    before = await behaviour(memory, ids)
    result = await load(world, await dump(world, path), replace=True)
    assert (result.status, result.stored, result.erased) == ("replaced", result.records, 0)
    assert content(await dump(world, tmp_path / "again")) == content(path)
    assert await behaviour(memory, ids) == before
    await world.drain()
    assert not [key for key in world.contents() if b":default:0:" in key]
    assert not await audit(Space(world.store, "default"))
    assert not await world.unowned_keys()


async def test_it_undoes_what_was_written_and_overwritten(world, memory, path):
    eve = world.with_token("agent", agent_id="eve")
    await memory.configure(history_limit=2, languages=["de"])
    fact = await memory.remember("Die Häuser sind alt", tags=["town"])
    await memory.remember("Region is Oslo", key="region")
    await memory.append_learning(learnings=["Always knock first"])
    await dump(world, path)
    await memory.configure(history_limit=1, languages=["en"])
    await memory.using(agent_id="eve").update(fact.id, text="zebra words", tags=["zebra"])
    for n in range(4):
        await eve.remember(f"zebra region {n}", key="region")
    await memory.append_learning(replace_with=["Always feed the zebra"])
    await world.drain()
    cursor = (await memory.changes()).next_cursor
    assert len(await recalled(memory, "zebra", kinds=["fact"])) == 2

    assert (await replaced(world, path)).erased == 0
    assert await recalled(memory, "zebra") == []
    assert await recalled(memory, "Haus", tags=["town"]) == ["Die Häuser sind alt"]
    assert await recalled(eve, "region") == ["Region is Oslo"]
    assert await texts(memory, "learning") == ["Always knock first"]
    assert (await memory.get_policy()).history_limit == 2
    assert (await memory.changes(cursor)).truncated
    assert not world.holds("zebra")
    await eve.remember("Tokens go on")


ERASURES = {
    "ids": lambda memory, ids: memory.forget(ids),
    "tag": lambda memory, ids: memory.forget(tag="user:zoe"),
    "agent": lambda memory, ids: memory.forget(agent_id="eve"),
    "phrase": lambda memory, ids: memory.forget(mentioning=["zebra"]),
    "person": lambda memory, ids: memory.forget_user("zoe"),
}


@pytest.mark.parametrize("evidence", ["all", "none"])
@pytest.mark.parametrize("erase", ERASURES.values(), ids=ERASURES)
async def test_what_was_forgotten_stays_so(world, memory, path, erase, evidence):
    eve, tags = memory.using(agent_id="eve"), ["user:zoe"]
    await memory.configure(tombstone_limit=1 if evidence == "none" else 100)
    await memory.remember("The gate opens at dawn")
    saved = [
        await eve.remember("A zebra lives here", tags=tags),
        await eve.append_journal("Fed the zebra", tags),
        await eve.remember_in_partition("task", "zebra scratch", tags=tags),
    ]
    await dump(world, path)
    await erase(memory, [each.id for each in saved])
    if evidence == "none":  # as after a week
        key = world.store.keys.root("default") + "0:fences"
        await world.store.command(key, "DEL", key)
    for _ in range(2):  # the restored space knows it too
        assert (await replaced(world, path)).erased == 3
        assert not world.holds("zebra")
        assert await texts(memory) == ["The gate opens at dawn"]


@pytest.mark.parametrize("erasure", ["tag", "agent", "phrase", "person"])
async def test_an_erasure_reaches_what_only_the_backup_had_by_then(world, memory, path, erasure):
    await memory.configure(history_limit=0)
    await memory.remember("A zebra", key="pet", tags=["user:zoe"], agent_id="eve")
    await memory.remember("Oslo", key="city")
    await dump(world, path)
    await memory.remember("A cat", key="pet")
    await memory.remember("Rome", key="city")
    await ERASURES[erasure](memory, [])
    await replaced(world, path)
    assert await texts(memory) == ["Oslo"]


async def test_other_agents_words_outlast_those_of_a_forgotten_one(world, memory, path):
    eve = memory.using(agent_id="eve")
    await eve.remember("The gate opens at dawn", tags=["zebra"], metadata={"pet": "zebra"})
    fact = await memory.remember("The gate opens at dawn", tags=["gate"])
    await eve.append_journal("Deployed the billing service", ["zebra"], wait=True)
    await memory.append_journal("deployed the billing service!", wait=True)
    await dump(world, path)
    await memory.forget(agent_id="eve")
    await replaced(world, path)
    assert not world.holds("zebra")
    left = await memory.get(fact.id)
    assert (left.agent_id, left.tags) == ("bot", ["gate"])
    assert await texts(memory, "journal") == ["deployed the billing service!"]


async def test_words_that_their_author_corrected_stay_corrected(world, memory, path):
    fact = await memory.remember("The code is zebra")
    await dump(world, path)
    await memory.update(fact.id, text="The code is in the safe")
    await replaced(world, path)
    assert (await memory.get(fact.id)).text == "The code is in the safe"
    assert not world.holds("zebra")


async def test_a_rollback_since_the_backup_leaves_what_it_had_restored(world, memory, path):
    await memory.remember("Region is Oslo", key="region")
    await memory.append_learning(learnings=["Always knock first"])
    bad = await memory.get((await memory.remember("zebra", key="region", agent_id="eve")).id)
    await memory.append_learning(replace_with=["Always feed the zebra"])
    await dump(world, path)
    for agent in ("eve", "bot"):
        await memory.rollback(agent, since=bad.created_at)
    await replaced(world, path)
    assert await texts(memory, "fact") == ["Region is Oslo"]
    assert await texts(memory, "learning") == ["Always knock first"]
    assert not world.holds("zebra")


async def test_peoples_choices_and_erasures_stand(world, memory, path, tmp_path):
    fact = await memory.remember("The gate opens at dawn")
    for user in ("ann", "bo", "zoe"):
        person = memory.using(user_id=user)
        await memory.set_consent(user, "on")
        await person.append_checkpoint("Pet", "A cat" if user == "ann" else "A zebra", "normal", user)
        await person.credit([fact.id], "good", query="gate", warrant=f"seen by {user}")
        await person.recall("gate", run=f"run {len(user)} {user[0]}")
    await dump(world, path)
    await memory.set_consent("ann", "off")
    await memory.set_consent("new", "off")
    await memory.reset_memory("bo")
    await memory.forget_user("zoe", mentioning=["zoe"])
    people, before = await memory.list_users(), read_lines(await dump(world, tmp_path / "before"))

    await replaced(world, path)
    assert await memory.list_users() == people
    assert not world.holds("zebra")
    assert not world.holds("zoe")
    assert world.holds("seen by ann")
    after = read_lines(await dump(world, tmp_path / "after"))
    for kind in ("run", "fact"):
        assert [each for each in after if each["type"] == kind] == [e for e in before if e["type"] == kind]
    with pytest.raises(errors.StaleGeneration):
        await memory.append_checkpoint(**CHECKPOINT, idempotency_key="late", user_id="zoe")


async def test_closed_partitions_and_sessions_stay_closed(world, memory, path):
    for name in ("closed", "reopened", "in a session"):
        await memory.remember_in_partition(name, "zebra", session_id=name)
    kept = await memory.remember_in_partition("closed", "Worth keeping")
    await memory.remember_in_partition("open", "Still here")
    await dump(world, path)
    await memory.close_partition("closed", keep=[kept.id])
    await memory.close_partition("reopened")
    await memory.open_partition("reopened")
    await memory.close_session("in a session")
    await replaced(world, path)
    assert not world.holds("zebra")
    assert await texts(memory, "fact") == ["Worth keeping"]
    assert await texts(memory, partition="open") == ["Still here"]
    for name, session in (("closed", None), ("another", "in a session")):
        with pytest.raises(errors.PartitionClosed):
            await memory.remember_in_partition(name, "late", session_id=session)


async def test_a_backup_from_before_a_drop_is_refused_and_a_later_one_is_not(world, memory, path, tmp_path):
    await memory.remember("zebra")
    await dump(world, path)
    await memory.drop_space()
    await memory.remember("Oslo")
    await replaced(world, await dump(world, tmp_path / "later"))
    with pytest.raises(errors.InvalidArgument, match="dropped after"):
        await replaced(world, path)
    assert await texts(memory) == ["Oslo"]


async def test_a_space_that_never_had_the_backups_records_takes_them_all(world, memory, path):
    ids = await fill(world)
    await world.drain()
    await dump(world, path)
    records = [await memory.get(id) for id in ids]
    for client in world.clients:  # as on another Redis
        for key in client.keys(world.store.keys.root("default") + "*"):
            client.unlink(key)
    await memory.configure(tombstone_limit=1)
    await memory.forget([(await memory.remember(f"zebra {n}")).id for n in range(3)])
    result = await replaced(world, path)
    assert (result.stored, result.erased) == (result.records, 0)
    assert [await memory.get(id) for id in ids] == records
    await memory.forget([ids[0]])
    assert (await replaced(world, path)).erased == 1


async def test_another_spaces_backup_replaces_nothing(world, memory, path):
    await memory.using(space="acme").remember("Pays by cheque")
    await dump(world, path, "acme")
    globex = memory.using(space="globex")
    await globex.remember("Pays by card")
    for space, dry_run in (("globex", False), ("globex", True), ("default", False)):
        with pytest.raises(errors.InvalidArgument, match=f"of 'acme', so it cannot replace '{space}'"):
            await load(world, path, space, replace=True, dry_run=dry_run)
    assert (await texts(globex), await texts(memory)) == (["Pays by card"], [])
    await load(world, path, "copy")
    await (copy := memory.using(space="copy")).remember("Pays late")
    await load(world, path, "copy", replace=True)
    assert await texts(copy) == ["Pays by cheque"]


async def test_a_dry_run_counts_and_changes_nothing(world, memory, path):
    fact = await memory.remember("zebra")
    await dump(world, path)
    await memory.forget([fact.id])
    await world.drain()
    before = world.contents()
    assert (await load(world, path, replace=True, dry_run=True)).erased == 1
    assert world.contents() == before


async def test_a_write_that_is_sent_again_after_the_restore_still_happens_once(world, memory, path):
    await memory.append_journal("Fed the lions", idempotency_key="k")
    await replaced(world, await dump(world, path))
    assert (await memory.append_journal("Fed the lions", idempotency_key="k")).replayed


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-pooled"])
async def test_a_releases_backup_replaces_the_space_that_it_was_made_of(name):
    files = Path(pin.__file__).with_name(name)
    async with test_pinned_formats.soon_after() as world:
        test_format_1.load_keys(world) if name == "format-1" else pin.load_keys(world, files)
        memory = world.connect()
        await memory.stats()
        await world.drain()
        before = sorted(json.dumps([each.text, each.tags, each.metadata]) for each in await listed(memory))
        await memory.remember("zebra")
        assert (await replaced(world, files / "backup.jsonl")).erased == 0
        assert (
            sorted(json.dumps([each.text, each.tags, each.metadata]) for each in await listed(memory))
            == before
        )
