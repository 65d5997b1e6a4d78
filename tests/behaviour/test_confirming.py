"""A call that names what it was shown does that, or nothing."""

from datetime import UTC, datetime

import pytest

from fleetlore.errors import TooLarge, VersionConflict
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit


async def texts(memory):
    return sorted(each.text for each in (await memory.list_records()).records)


@pytest.mark.parametrize("change", ["mention", "reworded", "tagged", "checkpoint", "person", "note"])
async def test_an_erasure_that_has_grown_is_refused(memory, change):
    other = await memory.remember("The dock is shut.")
    await memory.remember("Ann Lee pays late.")
    await memory.open_partition("ann-lee")
    shown = await memory.forget_user("u-1", ["Ann Lee"], dry_run=True)
    await {
        "mention": lambda: memory.append_journal("Met Ann Lee."),
        "reworded": lambda: memory.update(other.id, "Ann Lee shut the dock."),
        "tagged": lambda: memory.update(other.id, tags=["user:u-1"]),
        "checkpoint": lambda: memory.append_checkpoint("Tea", "Green.", "normal", "a", user_id="u-1"),
        "person": lambda: memory.set_consent("ann.lee@example.com", "on"),
        "note": lambda: memory.remember_in_partition("ann-lee", "Row 5."),
    }[change]()
    before = (await memory.stats()).stored
    with pytest.raises(VersionConflict):
        await memory.forget_user("u-1", ["Ann Lee"], preview=shown.preview)
    assert (await memory.stats()).stored == before


async def test_other_writes_do_not_hold_an_erasure_up_and_its_replay_passes(memory):
    await memory.remember("Ann Lee pays late.")
    shown = await memory.forget(mentioning=["Ann Lee"], dry_run=True)
    await memory.remember("The dock is shut.")
    for is_replay in (False, True):
        done = await memory.forget(mentioning=["Ann Lee"], preview=shown.preview, idempotency_key="k")
        assert (done.erased, done.replayed) == (1, is_replay)
    assert await texts(memory) == ["The dock is shut."]


@pytest.mark.parametrize("operation", ["forget", "rollback"])
async def test_what_an_agent_writes_after_the_dry_run_stays(world, memory, operation):
    which = {"agent_id": "bot"} | (
        {"since": "2020-01-01", "until": "2199-01-01"} if operation == "rollback" else {}
    )
    await memory.remember("Shown.")
    shown = await getattr(memory, operation)(**which, dry_run=True)
    await memory.remember("Later.")
    await getattr(memory, operation)(**which, preview=shown.preview)
    await world.drain()
    assert await texts(memory) == ["Later."]


async def test_a_rollback_that_would_do_something_else_is_refused(memory):
    await memory.remember("One.", key="k", agent_id="ann")
    await memory.remember("Two.", key="k")
    shown = await memory.rollback("bot", "2020-01-01", dry_run=True)
    await memory.remember("Three.", key="k", agent_id="ann")
    with pytest.raises(VersionConflict):
        await memory.rollback("bot", "2020-01-01", preview=shown.preview)
    assert len((await memory.history("k")).records) == 3


async def test_later_verdicts_and_outcomes_are_not_retracted(memory):
    id = (await memory.remember("Oil the hinge.")).id
    await memory.credit([id], "bad")
    await memory.recall("hinge", run="r")
    shown = await memory.retract(grader="bot", dry_run=True)
    await memory.credit([id], "good")
    await memory.report_outcome("r", "good")
    assert (await memory.retract(grader="bot", preview=shown.preview)).retracted == 1
    credit = (await memory.get(id)).credit
    assert (credit.good, credit.bad, (await memory.get_run("r")).outcome) == (1, 0, 1)


async def test_an_entry_that_has_gained_a_contribution_is_not_forgotten(memory):
    id = (await memory.append_journal("Swept the yard.", wait=True)).id
    shown = await memory.forget([id], dry_run=True)
    await memory.append_journal("Swept the yard.", wait=True)
    with pytest.raises(VersionConflict):
        await memory.forget([id], preview=shown.preview)
    assert (await memory.get(id)).count == 2


async def test_a_reset_is_refused_after_a_later_checkpoint(memory):
    saved = await memory.append_checkpoint("Tea", "Green.", "normal", "a")
    with pytest.raises(VersionConflict):
        await memory.reset_memory("default", unchanged_since=datetime(2020, 1, 1, tzinfo=UTC))
    seen = (await memory.get(saved.id)).created_at
    assert (await memory.reset_memory("default", unchanged_since=seen)).erased == 1


async def test_a_dry_run_names_the_people_that_go_and_the_records_that_stay(memory):
    await memory.recall("tea", user_id="asker", run="r")
    await memory.remember("Gold.", tags=["user:labelled"])
    await memory.set_consent("chooser", "off")
    mention = await memory.remember("A typo-1 came in.")
    for user in ("asker", "labelled", "chooser"):
        assert (await memory.forget_user(user, dry_run=True)).people == [user]
        await memory.forget_user(user)
        assert (await memory.forget_user(user, dry_run=True)).people == []
    unknown = await memory.forget_user("typo-1", dry_run=True)
    assert (unknown.people, unknown.remaining) == ([], [mention.id])


@pytest.mark.parametrize("change", [{"text": "Six."}, {"tags": ["a"]}, {"metadata": {"n": 1}}])
async def test_an_update_is_refused_once_the_record_has_changed(memory, change):
    read = await memory.get((await memory.remember("Five.")).id)
    await memory.credit([read.id], "good")
    for _ in range(2):  # and its replay
        await memory.update(read.id, **change, if_match=read.etag, idempotency_key="k")
    with pytest.raises(VersionConflict):
        await memory.update(read.id, "Seven.", if_match=read.etag)
    assert (await memory.get(read.id)).text != "Seven."


async def merged(memory):
    for name in ("ann", "bob"):
        entry = await memory.append_journal("Swept the yard.", [name, "yard"], agent_id=name, wait=True)
    return entry.id


async def test_a_merged_entry_loses_the_tags_that_it_was_lent_until_a_rollback(world, memory):
    id = await merged(memory)
    assert (await memory.update(id, tags=["yard", "new"])).warnings == []
    assert (await memory.get(id)).tags == ["yard", "new"] and not (await memory.recall(tags=["bob"])).hits
    assert [hit.count for hit in (await memory.recall(tags=["yard"], author="bob")).hits] == [2]
    await memory.rollback("bot", "2020-01-01")
    await world.drain()
    entry = await memory.get(id)
    assert [part.tags for part in entry.contributions] == [["ann", "yard"], ["bob", "yard"]]
    assert (await memory.recall(tags=["bob"])).hits and await audit(Space(world.store, "default")) == {}


async def test_a_contributor_is_told_that_others_tags_stay(memory):
    id = await merged(memory)
    assert "other agents" in (await memory.using(agent_id="bob").update(id, tags=[])).warnings[0]
    entry = await memory.get(id)
    assert (entry.tags, entry.count) == (["ann", "yard"], 2)


async def test_a_tag_of_too_many_contributions_is_not_half_taken(memory, monkeypatch):
    id = await merged(memory)
    monkeypatch.setattr("fleetlore.memory.corrections.handlers.MOST_CONTRIBUTIONS", 1)
    for _ in range(2):
        await memory.append_journal("Swept the yard.", ["late"], wait=True, agent_id="cy")
    with pytest.raises(TooLarge):
        await memory.update(id, tags=["yard"])
