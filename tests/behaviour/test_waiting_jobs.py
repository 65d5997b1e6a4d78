"""A job acts as of its submission, whenever it runs."""

import asyncio
from dataclasses import replace

import pytest

from fleetlore import Memory
from fleetlore.errors import StaleGeneration
from fleetlore.store.space import Space
from tests.behaviour.support import DAY, checkpoint, listed, recalled, texts
from tests.transfer.helpers import dump, load


@pytest.fixture
def job(world, memory):
    """Gives a client whose calls are jobs that were submitted now."""

    async def submitted(client=memory):
        await asyncio.sleep(0.001)
        now = await world.store.now(world.store.keys.root("default"))
        await asyncio.sleep(0.001)
        return Memory(client._backend, client._space, replace(client._caller, queued_at=now))

    return submitted


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (0, 2, 1)])
async def test_of_a_keys_values_the_last_submitted_is_current(memory, job, order):
    jobs = [await job() for _ in order]
    for n in order:
        saved = await jobs[n].remember(f"Level {n}", key="level")
        await jobs[n].remember_in_partition("task", f"Level {n}", key="level")
        assert saved.current == (n == max(order[: order.index(n) + 1]))
    assert texts((await memory.history("level")).records) == ["Level 2", "Level 1", "Level 0"]
    assert await recalled(memory, partitions=["task"]) == ["Level 2"] * 2


async def test_a_repeat_and_a_revert_count_as_later_values(memory, job):
    await memory.remember("Oslo", key="office")
    early = await job()
    await memory.remember("Oslo", key="office")
    assert not (await early.remember("Riga", key="office")).current
    early = await job()
    await memory.revert("office")
    assert not (await early.remember("Lima", key="office")).current
    with pytest.raises(StaleGeneration):
        await early.revert("office")
    assert await recalled(memory) == ["Riga"]


@pytest.mark.parametrize(
    ("erase", "operation", "arguments"),
    [
        ({"mentioning": ["Zoë Quist"]}, "remember", {"text": "Call ZOE%20QUIST back"}),
        (
            {"mentioning": ["Zoë Quist"]},
            "append_journal",
            {"text": "Called", "metadata": {"to": "zoe.quist"}},
        ),
        ({"mentioning": ["Zoë Quist"]}, "append_learning", {"learnings": ["Always copy Zoe Quist in"]}),
        ({"mentioning": ["Zoë Quist"]}, "open_partition", {"name": "zoe-quist"}),
        ({"mentioning": ["Zoë Quist"]}, "set_consent", {"user_id": "zoe.quist@x", "automatic_saving": "on"}),
        ({"user_id": "zoe"}, "remember", {"text": "Is vegetarian", "tags": ["user:zoe"]}),
        ({"user_id": "zoe"}, "set_consent", {"user_id": "zoe", "automatic_saving": "on"}),
        ({"user_id": "zoe"}, "credit", {"ids": ["x"], "outcome": "good", "query": "knee", "user_id": "zoe"}),
        ({"tag": "old"}, "remember_in_partition", {"partition": "p", "text": "A note", "tags": ["old"]}),
        ({"agent_id": "bot"}, "append_journal", {"text": "A note"}),
    ],
)
async def test_it_does_not_undo_an_erasure_and_others_go_on(world, memory, job, erase, operation, arguments):
    early, other = await job(), await job(memory.using(agent_id="other"))
    await (memory.forget_user if "user_id" in erase else memory.forget)(**erase)
    with pytest.raises(StaleGeneration):
        await getattr(early, operation)(**arguments)
    await other.remember("Zoe from sales knows refunds", tags=["user:zoey"])
    assert (await memory.stats()).stored == 1 and not (await memory.list_users()).users
    await getattr(await job(), operation)(**arguments)
    await world.drain()
    assert "mentioning" not in erase or operation != "remember" or not world.holds("zoe quist")


async def test_it_does_not_write_back_what_was_forgotten_by_id_or_corrected(memory, job):
    gone, wrong = await memory.remember("Gold", key="plan:ann"), await memory.remember("The code is 4471")
    early = await job()
    await memory.forget([gone.id])
    await memory.update(wrong.id, "There is a code")
    for call in (
        early.remember("Gold", key="plan:ann"),
        early.remember("the code is 4471."),
        early.update(wrong.id, "The code is 9902"),
    ):
        with pytest.raises(StaleGeneration):
            await call
    await early.remember("Gold", key="plan:bo")
    assert await recalled(memory) == ["Gold", "There is a code"]


async def test_it_does_not_outlive_a_rollback_or_a_drop(memory, job):
    early = await job()
    await memory.rollback("bot", "2024-01-01")
    with pytest.raises(StaleGeneration):
        await early.forget(tag="anything")
    early = await job()
    await memory.drop_space()
    await memory.forget(tag="later")
    with pytest.raises(StaleGeneration):
        await early.remember("A fact")
    await (await job()).remember("A fact")


async def test_it_saves_only_under_a_consent_that_has_held_since(memory, job):
    await memory.set_consent("ann", "on")
    early, unchanged = await job(), await job()
    await memory.set_consent("ann", "on")
    await checkpoint(unchanged, "Chose blue.", user_id="ann", log_entry="decision")
    await memory.set_consent("ann", "off")
    with pytest.raises(StaleGeneration):
        await early.set_consent("ann", "on")
    await memory.set_consent("ann", "on")
    with pytest.raises(StaleGeneration):
        await checkpoint(early, "Chose red.", user_id="ann", log_entry="decision")
    assert (await checkpoint(early, "Asked for this.", user_id="ann")).status == "saved"


async def test_an_erasure_or_a_replacement_spares_what_was_submitted_after_it(memory, job):
    await memory.append_learning(learnings=["Always knock"])
    before, clearing, after = await job(), await job(), await job()
    for client, text in ((before, "Old price"), (after, "New price"), (before, "Shared"), (after, "shared.")):
        await client.remember(text, tags=["price"])
    await after.append_learning(learnings=["Always wait"])
    await clearing.forget(tag="price")
    await clearing.append_learning(replace_with=["Always ring"])
    with pytest.raises(StaleGeneration):
        await before.append_learning(learnings=["Always shout"])
    assert texts(await listed(memory, "fact")) == ["shared.", "New price"]
    assert texts((await memory.get_learnings()).learnings) == ["Always ring", "Always wait"]


async def test_it_leaves_the_settings_that_were_chosen_after_it(memory, job):
    await memory.configure(history_limit=2)
    first, second = await job(), await job()
    await memory.configure(secrets="warn", trusted_graders=["ci"])
    await second.configure(learnings_cap=7)
    done = await first.configure(secrets="redact", trusted_graders=[], learnings_cap=3, history_limit=4)
    for policy in (done, await memory.get_policy()):
        assert (policy.secrets, policy.trusted_graders) == ("warn", ["ci"])
        assert (policy.learnings_cap, policy.history_limit) == (7, 4)


async def test_it_does_not_take_out_a_later_pin(memory, job):
    one, other = (await memory.append_learning(learnings=["Always knock", "Never shout at night"])).ids
    early = await job()
    await memory.pin_learning(one)
    with pytest.raises(StaleGeneration):
        await early.pin_learning(one, pinned=False)
    assert (await early.pin_learning(other)).pinned


@pytest.mark.parametrize("since_then", [0, 130], ids=["listed", "folded"])
async def test_a_retraction_takes_the_verdicts_that_were_submitted_before_it(memory, job, since_then):
    fact = await memory.remember("A fact")
    await memory.recall("fact", run="ticket")
    await memory.credit([fact.id], "bad")
    before, retracting, after = await job(), await job(), await job()
    await memory.credit([fact.id], "good")
    await memory.report_outcome("ticket", "good")
    await before.credit([fact.id], "bad")
    await after.credit([fact.id], "good")
    for _ in range(since_then):
        await memory.using(agent_id="other").credit([fact.id], "good")
    assert (await retracting.retract(grader="bot")).retracted == 2
    for late in (before.credit([fact.id], "bad"), before.report_outcome("ticket", "bad")):
        with pytest.raises(StaleGeneration):
            await late
    await after.credit([fact.id], "good")
    credit = (await memory.get(fact.id)).credit
    assert (credit.good, credit.bad, (await memory.get_run("ticket")).outcome) == (3 + since_then, 0, 1)


async def test_a_job_that_was_done_replays_after_the_erasure(memory, job):
    early = await job()
    saved = await early.remember("Zoe Quist called", idempotency_key="job")
    await memory.forget(mentioning=["Zoe Quist"])
    again = await early.remember("Zoe Quist called", idempotency_key="job")
    assert (again.id, again.replayed, await recalled(memory)) == (saved.id, True, [])


async def test_a_batch_keeps_its_order_past_the_fences(memory, job):
    early = await job()
    await memory.forget(mentioning=["level 7"])
    values = [f"Level {n}" + " of many words" * (400 * (n % 9 == 0)) for n in range(60)]
    done = await early.batch(
        [{"operation": "remember", "arguments": {"text": v, "key": "k"}} for v in values]
    )
    assert [n for n, outcome in enumerate(done.results) if not outcome.ok] == [7]
    assert texts((await memory.history("k")).records)[::-1] == values[:7] + values[8:]


async def test_a_backup_carries_the_fences(world, memory, job, tmp_path):
    early = await job(memory.using(space="copy"))
    await memory.forget(mentioning=["Zoe Quist"])
    await dump(world, tmp_path / "backup")
    await load(world, tmp_path / "backup", space="copy")
    with pytest.raises(StaleGeneration):
        await early.remember("Zoe Quist called")
    await early.remember("Ann called")


@pytest.mark.parametrize("erases_again", [False, True])
async def test_fences_go_after_a_week_and_a_job_that_is_older_is_refused(fake_world, erases_again):
    memory = fake_world.connect()
    early = Memory(
        memory._backend, "default", replace(memory._caller, queued_at=await fake_world.store.now(""))
    )
    await memory.forget(tag="one")
    for _ in range(2):
        await fake_world.advance(4 * DAY)
        await (memory.forget(tag="two") if erases_again else memory.stats())
    assert [len(v) for key, v in fake_world.contents().items() if key.endswith(b"fences")] == [
        1
    ] * erases_again
    with pytest.raises(StaleGeneration):
        await early.remember("Anything")


@pytest.mark.parametrize("key", [None, "office"])
@pytest.mark.parametrize("evidence", ["job", "run"])
async def test_a_late_verdict_misses_text_that_was_changed_since(memory, job, key, evidence):
    changed, relabelled = [(await memory.remember(*each)).id for each in (["In Oslo", key], ["In the north"])]

    async def grader(run):
        await memory.recall(run=run)
        return await job() if evidence == "job" else memory.using(run=run)

    early = await grader("early")
    await memory.update(changed, "In Riga")
    await memory.update(relabelled, tags=["place"])
    given = await early.credit([changed, relabelled], "bad")
    assert (given.missing, [each.id for each in given.updated]) == ([changed], [relabelled])
    assert (await memory.get(changed)).credit.bad == 0
    assert (await (await grader("late")).credit([changed], "bad")).updated[0].bad == 1


async def test_one_that_lands_as_a_rollback_begins_is_taken_back(memory, job, monkeypatch):
    await memory.remember("Oslo", key="office")
    early, send, landed = await job(memory.using(agent_id="rogue")), Space.send, []

    async def overtaken(space, step, durable):
        if step.script.stub.__name__ == "_begin_rollback":
            landed.append(await early.remember("Riga", key="office"))
            landed.append(await early.remember("The gate is open"))
        return await send(space, step, durable)

    monkeypatch.setattr(Space, "send", overtaken)
    undone = await memory.rollback("rogue", "2024-01-01", idempotency_key="k")
    monkeypatch.undo()
    assert (len(landed), undone.erased, await recalled(memory)) == (2, 2, ["Oslo"])
    await memory.using(agent_id="rogue").remember("Lima", key="office")
    await memory.rollback("rogue", "2024-01-01", idempotency_key="k")
    assert await recalled(memory) == ["Lima"]
