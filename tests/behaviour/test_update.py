"""Correcting a record, and reverting a key."""

import asyncio
from datetime import UTC, datetime

import pytest

from fleetlore.errors import InvalidArgument, NotALearning, NotFound, SecretFound, TooLarge
from fleetlore.memory.corrections import handlers as corrections
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import DAY, exists, ids, make_it_midday, recalled, texts, write_kind, write_many
from tests.made_up import MadeUp

OLD, NEW = "Always feed the zebrafinch first", "Always feed the walrus last"
CORRECTABLE = ["fact", "journal", "learning", "partition"]


@pytest.fixture
async def memory(world, memory):
    await make_it_midday(memory)
    yield memory
    await world.drain()
    assert not await audit(Space(world.store, "default"))


async def history(memory, key="pet", **options):
    return (await memory.history(key, **options)).records


async def moment(world):
    await asyncio.sleep(0.003)
    now = datetime.now(UTC)
    await asyncio.sleep(0.003)
    return now


@pytest.mark.parametrize("kind", CORRECTABLE)
async def test_new_text_keeps_the_id_and_erases_the_old_with_its_credit(world, memory, kind):
    id = await write_kind(memory, kind, OLD)
    await memory.credit([id], "good", warrant="run 7", query="bird")
    before = await memory.get(id)
    assert await recalled(memory, "zebrafinch", partitions=["scratch"]) == [OLD]
    assert (await memory.using(agent_id="editor").update(id, NEW)).id == id

    after = await memory.get(id)
    assert (after.text, after.credit.good, after.warrants) == (NEW, 0, [])
    assert (after.kind, after.created_at, after.agent_id) == (kind, before.created_at, "bot")
    assert (after.updated_by, after.updated_at > after.created_at) == ("editor", True)
    assert await recalled(memory, "walrus", partitions=["scratch"]) == [NEW]
    assert await recalled(memory, "zebrafinch bird", partitions=["scratch"]) == []
    assert not (await memory.list_verdicts()).verdicts
    assert world.holds("zebrafinch")  # for a rollback of the editor
    await memory.update(id, "Always feed the otter")
    assert not world.holds("zebrafinch")
    assert not world.holds("walrus")


@pytest.mark.parametrize("kind", CORRECTABLE)
@pytest.mark.parametrize("by", ["id", "phrase", "author", "time", "operator", "policy"])
async def test_the_text_that_is_kept_for_a_rollback_is_erased_like_any_other(fake_world, kind, by):
    memory, operator = fake_world.connect(agent_id="bot"), fake_world.connect()
    await memory.configure(undo_days=0 if by == "policy" else 2)
    id = await write_kind(memory, kind, OLD)
    await memory.using(agent_id="editor").update(id, NEW)
    assert fake_world.holds("zebrafinch") == (by != "policy")
    if by == "time":
        await fake_world.advance(2 * DAY)
    elif by == "operator":
        await operator.update(id, "Always feed the otter")
    elif by != "policy":
        await operator.forget(
            **{"id": {"ids": [id]}, "phrase": {"mentioning": ["zebrafinch"]}, "author": {"agent_id": "bot"}}[
                by
            ]
        )
    await fake_world.drain()
    assert not fake_world.holds("zebrafinch")


async def test_it_goes_with_its_partition(world, memory):
    await memory.using(agent_id="editor").update(await write_kind(memory, "partition", OLD), NEW)
    await memory.close_partition("scratch")
    await world.drain()
    assert not world.holds("zebrafinch")


@pytest.mark.parametrize("kind", CORRECTABLE)
async def test_credit_can_be_kept_and_still_be_retracted(memory, kind):
    id = await write_kind(memory, kind, OLD)
    given = await memory.credit([id], "good", query="bird")
    await memory.update(id, NEW, keep_credit=True)
    assert await recalled(memory, "bird", partitions=["scratch"]) == [NEW]
    assert (await memory.retract([given.verdict_id])).retracted == 1


@pytest.mark.parametrize("kind", CORRECTABLE)
async def test_labels_are_replaced_and_keep_text_and_credit(memory, kind):
    id = await write_kind(memory, kind, OLD)
    await memory.credit([id], "good")
    await memory.update(id, tags=["old"], metadata={"size": 1})
    await memory.update(id, OLD, ["new"])
    record = await memory.get(id)
    assert (record.tags[0], record.metadata, record.credit.good, record.updated_at) == (
        "new",
        {"size": 1},
        1,
        None,
    )
    assert await recalled(memory, tags=["new"], where={"size": 1}, partitions=["scratch"]) == [OLD]
    await memory.update(id, tags=[], metadata={})
    for gone in ({"tags": ["old"]}, {"tags": ["new"]}, {"where": {"size": 1}}):
        assert await recalled(memory, partitions=["scratch"], **gone) == []


@pytest.mark.parametrize("keep_credit", [False, True])
async def test_a_keys_old_text_goes_to_its_history(world, memory, keep_credit):
    id = (await memory.remember(OLD, "pet", ["zoo"])).id
    await memory.remember(OLD, "pet", agent_id="ann")
    await memory.credit([id], "good")
    then = await moment(world)
    updated = await memory.update(id, NEW, keep_credit=keep_credit)
    assert [(r.id, r.text, r.tags, r.credit.good) for r in await history(memory)] == [
        (id, NEW, ["zoo"], keep_credit),
        (updated.superseded, OLD, ["zoo"], not keep_credit),
    ]
    assert await recalled(memory, "pet", as_of=then) == texts(await history(memory, as_of=then)) == [OLD]
    await memory.revert("pet")
    assert [said.agent_id for said in (await memory.get(updated.superseded)).statements] == ["bot", "ann"]


async def test_a_corrected_fact_is_known_by_its_new_text_alone(memory):
    id = (await memory.remember(OLD)).id
    await memory.update(id, NEW)
    assert (await memory.remember(NEW.lower())).id == id
    other = await memory.remember(OLD)
    assert other.status == "added"
    with pytest.raises(InvalidArgument, match=other.id):
        await memory.update(id, OLD)


async def test_all_who_stated_a_fact_stand_behind_its_correction(world, memory):
    id = (await memory.remember(OLD, tags=["a"], agent_id="ann")).id
    await memory.remember(OLD.lower(), tags=["b"], agent_id="bob")
    await world.connect().update(id, NEW)
    assert not world.holds("zebrafinch")
    await memory.forget(agent_id="ann")
    left = await memory.get(id)
    assert (left.text, left.tags, left.agent_id) == (NEW, ["b"], "bob")


@pytest.mark.parametrize("write", ["remember", "append_journal"])
@pytest.mark.parametrize("corrector", ["ann", "bob"])
async def test_one_of_several_who_stated_it_corrects_only_its_own_statement(world, memory, write, corrector):
    id, _ = [(await getattr(memory, write)(OLD, tags=[name], agent_id=name)).id for name in ("ann", "bob")]
    await world.drain()
    updated = await world.with_token("agent", agent_id=corrector).update(id, NEW)
    await world.drain()
    for name in ("ann", "bob"):
        (hit,) = (await memory.recall(author=name)).hits
        assert (hit.id == updated.id, hit.text) == ((True, NEW) if name == corrector else (False, OLD))
        assert (await memory.get(hit.id)).tags == [name]


async def merged(memory):
    entry = await memory.append_journal(OLD, ["a"], agent_id="ann")
    second = await memory.append_journal(OLD, ["b"], agent_id="bob", wait=True)
    await memory.credit([second.contribution_id], "good")
    return entry.id, second.contribution_id


@pytest.mark.parametrize("keep_credit", [False, True])
async def test_an_entrys_contributions_go_with_its_text(world, memory, keep_credit):
    entry, contribution = await merged(memory)
    await world.connect().update(entry, NEW, keep_credit=keep_credit)
    record = await memory.get(entry)
    assert (record.text, record.tags, record.count, record.credit.good) == (NEW, ["a", "b"], 1, keep_credit)
    assert not await exists(memory, contribution)
    assert not world.holds("zebrafinch")
    assert (await memory.append_journal(NEW, wait=True)).id == entry
    assert (await memory.append_journal(OLD, wait=True)).id != entry


async def test_a_corrected_contribution_leaves_its_entry(world, memory):
    entry, contribution = await merged(memory)
    await world.with_token("agent", agent_id="bob").update(contribution, NEW, keep_credit=True)
    records = [await memory.get(id) for id in (entry, contribution)]
    assert [(r.text, r.tags, r.credit.good) for r in records] == [(OLD, ["a"], 0), (NEW, ["b"], 1)]


async def test_an_entry_with_other_metadata_takes_no_old_repeats(memory):
    id = (await memory.append_journal(OLD, wait=True)).id
    await memory.update(id, metadata={"customer": "acme"})
    assert (await memory.append_journal(OLD, wait=True)).id != id
    assert (await memory.append_journal(OLD, metadata={"customer": "acme"}, wait=True)).id == id


async def test_a_learning_keeps_its_place_and_must_stay_a_rule(memory):
    saved = await memory.append_learning(learnings=[OLD, "Never guess an id"])
    await memory.update(saved.ids[0], NEW)
    listed = await memory.get_learnings()
    assert (texts(listed.learnings), listed.version) == ([NEW, "Never guess an id"], saved.version + 1)
    with pytest.raises(NotALearning):
        await memory.update(saved.ids[0], "Mar 3 sweep: nothing new")
    with pytest.raises(TooLarge):
        await memory.update(saved.ids[0], "Always " * 300)
    await memory.configure(hygiene="warn")
    assert (await memory.update(saved.ids[0], "Mar 3 sweep: nothing new")).warnings


async def test_what_cannot_be_updated_is_refused_by_name(memory):
    earlier = (await memory.remember(OLD, "pet")).id
    current = (await memory.remember(NEW, "pet")).id
    crowded, *_ = await write_many(
        memory, "append_journal", [{"text": OLD}] * 101 + [{"text": OLD, "wait": True}]
    )
    await memory.configure(secrets="reject")
    for error, cause, arguments in [
        (InvalidArgument, "checkpoint", [await write_kind(memory, "checkpoint", OLD), NEW]),
        (InvalidArgument, "earlier value", [earlier, NEW]),
        (InvalidArgument, "at least one", [current]),
        (NotFound, "no such record", ["absent", NEW]),
        (TooLarge, "contributions", [crowded, NEW]),
        (SecretFound, "text", [current, MadeUp().github_token()]),
    ]:
        with pytest.raises(error, match=cause):
            await memory.update(*arguments)


async def test_updates_at_once_lose_no_part(memory):
    id = (await memory.remember(OLD)).id
    await asyncio.gather(
        memory.update(id, NEW), memory.update(id, tags=["a"]), memory.update(id, metadata={"n": 1})
    )
    record = await memory.get(id)
    assert (record.text, record.tags, record.metadata) == (NEW, ["a"], {"n": 1})


async def test_a_replay_is_answered_after_the_record_has_gone(memory):
    id = (await memory.remember(OLD)).id
    await memory.update(id, NEW, idempotency_key="k")
    await memory.forget([id])
    assert (await memory.update(id, NEW, idempotency_key="k")).replayed


async def test_revert_brings_back_the_id_and_credit_and_the_past_stays_as_it_was(world, memory):
    saved, times = [], []
    for pet in ("cat", "dog", "eel"):
        saved.append((await memory.remember(f"Keeps a {pet}", "pet")).id)
        await memory.credit(saved[-1:], "good", query=f"{pet}food")
        times.append(await moment(world))
    cat, dog, eel = saved
    reverted = await memory.revert("pet", to=cat)
    assert (reverted.id, reverted.superseded) == (cat, eel)
    assert ids(await history(memory)) == [cat, eel, dog]
    assert [(hit.id, hit.credit.good) for hit in (await memory.recall("catfood")).hits] == [(cat, 1)]
    times.append(await moment(world))
    await memory.revert("pet")
    assert ids(await history(memory)) == [eel, cat, dog]
    for then, id in zip(times, [cat, dog, eel, cat], strict=True):
        assert ids((await memory.recall("pet", as_of=then)).hits) == [id]
        assert (await history(memory, as_of=then))[0].id == id


async def test_revert_fills_a_key_whose_value_was_forgotten(memory):
    old = (await memory.remember(OLD, "pet")).id
    await memory.forget([(await memory.remember(NEW, "pet")).id])
    assert (await memory.revert("pet")).superseded is None
    assert await recalled(memory, "zebrafinch") == [OLD]
    assert (await memory.revert("pet", to=old)).id == old
    with pytest.raises(NotFound, match="no earlier value"):
        await memory.revert("pet")
    with pytest.raises(NotFound, match="no value with that id"):
        await memory.revert("other", to=old)


@pytest.mark.parametrize("key", [None, "pet"])
@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("by", ["forget", "rollback"])
async def test_a_correction_goes_with_its_writer_unless_another_has_said_it_since(
    world, memory, key, repeated, by
):
    for agent in ("ann", "bob"):
        id = (await memory.remember(NEW, key, agent_id=agent)).id
    since = await moment(world)
    await memory.using(agent_id="eve").update(id, OLD)
    if repeated:
        await memory.remember(OLD, key, agent_id="cy")
    await (memory.forget(agent_id="eve") if by == "forget" else memory.rollback("eve", since))
    left = (await memory.recall("zebrafinch")).hits
    assert [r.agent_id for r in left] == ["cy"] * repeated
    assert await recalled(memory, "walrus") == [NEW] * (by == "rollback" and not (key and repeated))
    assert world.holds("zebrafinch") == repeated


async def test_the_heir_of_a_corrected_entry_is_not_its_correctors(world, memory):
    id = (await memory.append_journal(OLD, wait=True)).id
    await memory.using(agent_id="eve").update(id, NEW)
    heir, *_ = await write_many(memory, "append_journal", [{"text": NEW}] * 34)
    await world.drain()
    assert [(await memory.forget(agent_id="eve")).erased for _ in range(2)] == [1, 0]
    left = await memory.get(heir)
    assert (left.count, left.updated_by) == (34, None)


async def test_a_value_that_is_replaced_during_its_update_stays_as_it_was(memory, monkeypatch):
    id, read = (await memory.remember(OLD, "pet")).id, corrections._change

    async def read_and_be_overtaken(*arguments):
        change = await read(*arguments)
        await memory.remember("Keeps a cat", "pet")
        return change

    monkeypatch.setattr(corrections, "_change", read_and_be_overtaken)
    with pytest.raises(InvalidArgument, match="earlier value"):
        await memory.update(id, NEW)
    assert texts(await history(memory)) == ["Keeps a cat", OLD]


@pytest.mark.parametrize("affirmed_by", ["a revert", "a repeat"])
async def test_a_correction_does_not_let_a_backfill_replace_the_value(memory, affirmed_by):
    value = await memory.remember("The plan is glod", key="plan", occurred_at="2024-03-10")
    if affirmed_by == "a revert":
        await memory.remember("The plan is tin", key="plan")
        await memory.revert("plan")
    else:
        await memory.remember("The plan is glod", key="plan")
    await memory.update(value.id, "The plan is gold")
    assert not (await memory.remember("The plan is lead", key="plan", occurred_at="2024-03-20")).current
    assert (await memory.history("plan")).records[0].text == "The plan is gold"
