"""A write happens wholly and once."""

import pytest

from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import CapReached, IdempotencyConflict, InvalidArgument
from tests.behaviour.support import DAY, checkpoint, listed, make_it_midday, recalled

NOTE = {"title": "Drinks", "sensitivity": "normal"}


def writes(fact="", contribution="", rule=""):
    """For each write: its arguments, and a change that makes them other arguments."""
    return {
        "append_learning": ({"learnings": ["Always page"]}, {"learnings": ["Never page"]}),
        "append_journal": ({"text": "It rained"}, {"tags": ["weather"]}),
        "unmerge": ({"id": contribution}, {"id": fact}),
        "remember": ({"text": "Oslo", "key": "office"}, {"text": "Bergen"}),
        "open_partition": ({"name": "new"}, {"name": "newer"}),
        "remember_in_partition": ({"partition": "task", "text": "A note"}, {"partition": "other"}),
        "close_partition": ({"name": "task"}, {"name": "other"}),
        "close_session": ({"session_id": "run"}, {"session_id": "other"}),
        "append_checkpoint": ({**NOTE, "body": "Likes tea."}, {"body": "Likes coffee."}),
        "set_consent": ({"user_id": "ann", "automatic_saving": "on"}, {"automatic_saving": "off"}),
        "reset_memory": ({"user_id": "ann"}, None),
        "credit": ({"ids": [fact], "outcome": "good"}, {"weight": 2}),
        "report_outcome": ({"run": "ticket", "outcome": True}, {"outcome": 0.5}),
        "pin_learning": ({"id": rule}, {"pinned": False}),
        "retract": ({"grader": "judge"}, {"grader": "other"}),
        "share_learning": ({"id": rule, "team": "all"}, {"id": fact}),
        "update": ({"id": fact, "text": "A better fact"}, {"keep_credit": True}),
        "revert": ({"key": "region"}, {"key": "office"}),
        "rollback": ({"agent_id": "other", "since": "2020-01-01"}, {"agent_id": "judge"}),
        "forget": ({"ids": [fact]}, {"ids": [contribution]}),
        "forget_user": ({"user_id": "ann"}, {"mentioning": ["Ann Lee"]}),
        "configure": ({"learnings_cap": 3}, {"learnings_cap": 4}),
        "drop_space": ({}, None),
    }


@pytest.fixture
async def prepared(memory):
    await make_it_midday(memory)
    await memory.remember_in_partition("task", "First", session_id="run")
    await memory.append_journal("Deployed")
    merged = await memory.append_journal("Deployed", wait=True)
    await memory.configure(teams={"all": ["*"]})
    for region in ("north", "south"):
        await memory.remember(region, key="region")
    (rule,) = (await memory.append_learning("other", learnings=["Never guess an id"])).ids
    await memory.recall(run="ticket")
    await memory.using(agent_id="judge").credit([rule], "good")
    return writes((await memory.remember("A fact")).id, merged.contribution_id, rule)


def data(world):
    """All that is stored, but for the root hash of the space, which counts replays."""
    root = world.store.keys.root("default").encode()
    return {key: sorted(values) for key, values in world.contents().items() if key != root}


def test_every_write_is_tested_here():
    assert {name for name, operation in OPERATIONS.items() if operation.writes} == {*writes(), "batch"}


@pytest.mark.parametrize("name", writes())
async def test_a_key_repeats_the_result_and_nothing_else(world, memory, prepared, name):
    arguments, change = prepared[name]
    first = await getattr(memory, name)(**arguments, idempotency_key="k")
    before = data(world)
    again = await getattr(world.connect(agent_id="bot", user_id="default"), name)(
        **arguments, idempotency_key="k"
    )
    assert not first.replayed
    assert again == first.model_copy(update={"replayed": True})
    if change:
        with pytest.raises(IdempotencyConflict):
            await getattr(memory, name)(**arguments | change, idempotency_key="k")
    assert data(world) == before


async def test_calls_without_a_key_each_happen(memory):
    id = (await memory.remember("A fact")).id
    await memory.credit([id], "good")
    again = await memory.credit([id], "good")
    assert (again.replayed, again.updated[0].good) == (False, 2)


async def test_a_key_is_scoped_to_the_caller_the_user_the_operation_and_the_space(memory):
    await memory.append_journal("It rained", idempotency_key="k")
    for who in ({"agent_id": "other"}, {"user_id": "ann"}, {"space": "other"}):
        assert not (await memory.using(**who).append_journal("It rained", idempotency_key="k")).replayed
    assert not (await memory.remember("It rained", idempotency_key="k")).replayed


async def test_the_agent_to_forget_is_an_argument_and_not_the_caller(memory):
    await memory.forget(agent_id="ann", idempotency_key="k")
    await memory.remember("A later fact", agent_id="ann")
    assert (await memory.using(agent_id="other").forget(agent_id="ann", idempotency_key="k")).erased == 1
    with pytest.raises(IdempotencyConflict):
        await memory.forget(agent_id="bo", idempotency_key="k")


async def test_a_replay_gives_the_first_counts_not_the_present_ones(memory):
    id = (await memory.remember("A fact")).id
    await memory.credit([id], "good", idempotency_key="k")
    await memory.credit([id], "good")
    assert (await memory.credit([id], "good", idempotency_key="k")).updated[0].good == 1


async def test_a_replay_gives_the_first_policy_and_undoes_no_later_change(memory):
    await memory.configure(learnings_cap=3, idempotency_key="k")
    await memory.configure(learnings_cap=4)
    again = await memory.configure(learnings_cap=3, idempotency_key="k")
    assert (again.learnings_cap, (await memory.get_policy()).learnings_cap) == (3, 4)


async def test_a_replay_gives_the_first_outcome_of_a_merge(memory):
    await make_it_midday(memory)
    entry = await memory.append_journal("Deployed")
    await memory.append_journal("Deployed", wait=True, idempotency_key="k")
    await memory.forget([entry.id])
    again = await memory.append_journal("Deployed", wait=True, idempotency_key="k")
    assert (again.replayed, again.status, again.id) == (True, "merged", entry.id)


async def test_an_unmerge_replays_after_its_record_is_gone(memory, prepared):
    arguments, _ = prepared["unmerge"]
    await memory.unmerge(**arguments, idempotency_key="k")
    await memory.forget([arguments["id"]])
    assert (await memory.unmerge(**arguments, idempotency_key="k")).replayed


async def test_a_replayed_erasure_spares_what_was_written_since(memory):
    async def erase():
        await memory.drop_space(idempotency_key="k")
        await memory.forget(tag="old", idempotency_key="j")
        await memory.close_partition("task", idempotency_key="k")
        await memory.reset_memory("default", idempotency_key="k")

    await erase()
    await memory.remember("A fact", tags=["old"])
    await memory.open_partition("task")
    await memory.remember_in_partition("task", "A note")
    await checkpoint(memory, "Likes tea.", memory_generation=1)
    await erase()
    assert len(await recalled(memory, partitions=["task"])) == 3


@pytest.mark.parametrize("erasure", ["forget", "drop_space"])
@pytest.mark.parametrize(
    "name", ["append_learning", "append_journal", "remember", "remember_in_partition", "append_checkpoint"]
)
async def test_a_replay_never_brings_back_what_was_erased(world, memory, name, erasure):
    write = {"operation": name, "arguments": {**writes()[name][0], "idempotency_key": "k"}}
    assert (await memory.batch([write])).results[0].ok
    await (memory.forget(agent_id="bot") if erasure == "forget" else memory.drop_space())
    await memory.batch([write])
    assert await recalled(memory, partitions=["task"]) == []


async def test_a_refusal_is_not_kept(memory):
    await memory.configure(learnings_cap=1)
    rules = ["Always page", "Retry once"]
    with pytest.raises(CapReached):
        await memory.append_learning(learnings=rules, idempotency_key="k")
    await memory.configure(learnings_cap=2)
    saved = await memory.append_learning(learnings=rules, idempotency_key="k")
    assert (saved.replayed, saved.count) == (False, 2)


async def test_a_refused_unmerge_is_not_kept(world, memory):
    await make_it_midday(memory)
    _, second = [await memory.append_journal("Deployed") for _ in range(2)]
    with pytest.raises(InvalidArgument):
        await memory.unmerge(second.id, idempotency_key="k")
    await world.drain()
    await memory.unmerge(second.id, idempotency_key="k")
    assert len(await listed(memory)) == 2


async def test_the_key_itself_is_not_stored(world, memory):
    await memory.remember("A fact", idempotency_key="zebrafinch")
    await checkpoint(memory, "Likes tea.", key="zebrafinch")
    assert not world.holds("zebrafinch")


async def test_a_key_works_with_an_agent_id_of_any_size(memory):
    policy = await memory.configure(trusted_graders=[2**70], idempotency_key="k")
    assert policy.trusted_graders == [str(2**70)]


@pytest.mark.parametrize(("policy", "window"), [({}, DAY), ({"idempotency_window_seconds": 600}, 600)])
async def test_a_key_lasts_for_the_policy_window(fake_world, policy, window):
    memory = fake_world.connect()
    await memory.configure(**policy)
    await memory.append_journal("It rained", idempotency_key="k")
    await fake_world.advance(window - 60)
    assert (await memory.append_journal("It rained", idempotency_key="k")).replayed
    await fake_world.advance(61)
    assert not (await memory.append_journal("It rained", idempotency_key="k")).replayed


async def test_a_checkpoints_key_lasts_for_its_generation(fake_world):
    memory = fake_world.connect()
    await checkpoint(memory, "Likes tea.", key="k")
    await fake_world.advance(400 * DAY)
    assert (await checkpoint(memory, "Likes tea.", key="k")).replayed
    await memory.reset_memory("default")
    assert (await checkpoint(memory, "Likes coffee.", key="k", memory_generation=1)).status == "saved"
