"""Verdicts can be listed, and taken back as if they had never been given."""

import random

import pytest

from fleetlore.errors import Forbidden, InvalidArgument, NotFound
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import DAY, checkpoint, make_it_midday
from tests.transfer.helpers import content, dump, load

TEXTS = ["Restart the queue", "Restart the cache", "Clear the lock", "Deployed billing", "Deployed billing"]
QUERIES = ["restart", "queue is stuck", "stuck lock on the cache", "billing is down"]


@pytest.fixture
async def id(memory):
    return (await memory.remember("The cache warms in a minute")).id


async def every_verdict(memory, *id, limit=1000, **filters):
    found, cursor = [], None
    while True:
        page = await memory.list_verdicts(*id, limit=limit, cursor=cursor, **filters)
        found += page.verdicts
        if (cursor := page.next_cursor) is None:
            return found


async def judge(memory, id, outcome, times):
    await memory.batch([{"operation": "credit", "arguments": {"ids": [id], "outcome": outcome}}] * times)


async def test_a_verdict_says_who_gave_it_when_and_on_what_warrant(world, memory, id):
    other = (await memory.remember("Another fact")).id
    first = await memory.credit([id, other, "absent"], "good", 2.5, 'run "7"\n运行', "why is it slow")
    second = await world.connect(agent_id="e ve").credit([id], "bad")
    third = await world.connect().credit([id], "good", warrant='RUN "7"\n运行')
    assert [
        (v.verdict_id, v.grader, v.outcome, v.weight, v.warrant, v.has_query)
        for v in await every_verdict(memory, id)
    ] == [
        (third.verdict_id, None, "good", 1, 'run "7"\n运行', False),
        (second.verdict_id, "e ve", "bad", 1, "", False),
        (first.verdict_id, "bot", "good", 2.5, 'run "7"\n运行', True),
    ]
    assert [warrant.grader for warrant in (await memory.get(id)).warrants] == ["bot"]
    everything = await every_verdict(memory)
    assert await every_verdict(memory, limit=1) == everything
    assert {v.id for v in await every_verdict(memory, grader="bot")} == {id, other}
    for record in ((), (id,)):
        assert await every_verdict(memory, *record, since=everything[1].at, until=everything[1].at) == [
            everything[1]
        ]
    assert (await memory.credit(["absent"], "good")).verdict_id is None
    with pytest.raises(NotFound):
        await memory.list_verdicts("absent")


async def test_verdicts_that_were_pushed_out_can_be_retracted_and_return(world, memory, id):
    await world.connect(agent_id="ann").credit([id], "good", query="gateway timeout")
    oldest = await memory.credit([id], "bad", warrant="a rumour", query="cache")
    await judge(memory, id, "bad", 259)
    assert len(await every_verdict(memory)) == 128
    assert (await memory.retract([oldest.verdict_id, "nonsense"])).not_retractable == 2
    assert not (await memory.recall("gateway timeout")).hits

    for dry_run in (True, False):
        timed = await memory.retract(grader="bot", since="2020-01-01", dry_run=dry_run)
        assert (timed.retracted, timed.not_retractable, timed.ids) == (260, 0, [id] * dry_run)
    record = await memory.get(id)
    assert (record.credit.good, record.credit.bad, record.warrants) == (1, 0, [])
    assert [hit.id for hit in (await memory.recall("gateway timeout")).hits] == [id]


async def test_after_undo_days_old_verdicts_stay_in_their_graders_totals(world, memory, id):
    await memory.configure(undo_days=0)
    await memory.credit([id], "bad", warrant="a rumour", query="cache")
    await judge(memory, id, "bad", 199)
    await world.connect(agent_id="ann").credit([id], "good")
    for dry_run in (True, False):
        timed = await memory.retract(grader="bot", since="2020-01-01", dry_run=dry_run)
        assert (timed.retracted, timed.not_retractable, timed.ids) == (127, 73, [id] * dry_run)
    assert (await memory.get(id)).credit.bad == 73
    assert (await memory.retract(grader="bot")).retracted == 73
    record = await memory.get(id)
    assert (record.credit.good, record.credit.bad, record.warrants) == (1, 0, [])


async def test_a_replayed_retraction_spares_later_verdicts(memory, id):
    await memory.credit([id], "bad")
    assert (await memory.retract(grader="bot", idempotency_key="k")).retracted == 1
    await memory.credit([id], "bad")
    again = await memory.retract(grader="bot", idempotency_key="k")
    assert (again.replayed, again.retracted, (await memory.get(id)).credit.bad) == (True, 1, 1)


async def test_an_agent_retracts_only_its_own(world, memory, id):
    ann = world.with_token("agent", agent_id="ann")
    own, other = await ann.credit([id], "good"), await memory.credit([id], "bad")
    for call in ({"verdict_ids": [own.verdict_id, other.verdict_id]}, {"grader": "bot"}):
        with pytest.raises(Forbidden):
            await ann.retract(**call)
    assert (await ann.retract([own.verdict_id])).retracted == 1
    assert (await world.with_token("admin").retract(grader="bot")).retracted == 1
    with pytest.raises(InvalidArgument, match="exactly one"):
        await memory.retract()


async def test_a_token_for_one_user_retracts_nothing_in_anothers_logbook(world, memory, id):
    una, vic = [(await checkpoint(memory, "Likes tea.", user_id=user)).id for user in ("una", "vic")]
    await memory.batch([{"operation": "credit", "arguments": {"ids": [vic], "outcome": "good"}}] * 129)
    hidden = await memory.credit([vic], "good")
    await memory.credit([id, una, vic], "good")
    bound = world.with_token("agent", agent_id="bot", user_id="una")
    assert set((await bound.retract(grader="bot", dry_run=True)).ids) == {id, una}
    named = await bound.retract([hidden.verdict_id])
    assert (named.retracted, named.not_retractable) == (0, 1)
    assert (await bound.retract(grader="bot")).retracted == 2
    assert (await memory.get(vic)).credit.good == 131


async def test_a_retraction_refuses_a_window_that_ends_before_it_begins(memory):
    with pytest.raises(InvalidArgument, match="before since"):
        await memory.retract(grader="bot", since="2031-03-05", until="2031-03-04")


async def test_doctor_finds_and_mends_a_damaged_log(world, memory, id):
    await memory.credit([id], "good")
    space, log = Space(world.store, "default"), world.store.keys.root("default") + "0:verdicts"
    await world.store.command(log, "DEL", log)
    await world.store.command(log, "ZADD", log, 0, "0" * 14 + "gone bot")
    assert await audit(space, mend=True) == {"verdict log": 1, "stray verdict": 1}
    assert (await audit(space), len(await every_verdict(memory))) == ({}, 1)


def random_verdicts(chance):
    return [
        (
            chance.choice(["ann", "bob", "eve"]),
            chance.sample(range(len(TEXTS)), chance.choice([1, 1, 2])),
            {
                "outcome": chance.random() < 0.6,
                "weight": chance.choice([1, 1, 0.5, 3, 0]),
                "warrant": chance.choice(["", "ci/1", "ci/2"]),
                "query": chance.choice([None, *QUERIES]),
            },
        )
        for _ in range(30)
    ]


async def play(world, memory, verdicts):
    await make_it_midday(memory)
    ids = [(await memory.remember(text, agent_id=n)).id for n, text in enumerate(TEXTS[:3])]
    ids += [(await memory.append_journal(text, wait=True)).contribution_id for text in TEXTS[3:]]
    return [
        (await memory.using(agent_id=grader).credit([ids[n] for n in records], **verdict)).verdict_id
        for grader, records, verdict in verdicts
    ]


async def state(memory):
    seen = []
    for policy in ({}, {"credit_requires_warrant": True}, {"distrusted_graders": ["bob"]}):
        await memory.configure(**{"credit_requires_warrant": False, "distrusted_graders": []} | policy)
        for query in QUERIES:
            seen += [(h.text, round(h.score, 5), h.credit) for h in (await memory.recall(query)).hits]
    return seen, sorted((v.grader, v.outcome, v.weight, v.warrant) for v in await every_verdict(memory))


@pytest.mark.parametrize("seed", range(6))
async def test_retracting_gives_the_store_that_never_had_them(world, memory, seed, tmp_path):
    chance = random.Random(seed)
    verdicts = random_verdicts(chance)
    given, picked = await play(world, memory, verdicts), chance.sample(range(len(verdicts)), 8)
    if seed % 2:  # from a restored copy
        backup = await dump(world, tmp_path / "backup")
        assert b"stuck" not in backup.read_bytes()
        await load(world, backup, "copy")
        assert content(await dump(world, tmp_path / "again", "copy")) == content(backup)
        memory = memory.using(space="copy")
    await memory.retract([given[n] for n in picked])
    await memory.retract(grader="eve")

    never = memory.using(space="never")
    await play(
        world, never, [each for n, each in enumerate(verdicts) if n not in picked and each[0] != "eve"]
    )
    assert await state(memory) == await state(never)
    assert not await audit(Space(world.store, "copy" if seed % 2 else "default"))


async def hide_a_judged_note(memory):
    """It is too long to be removed at once."""
    note = await memory.remember_in_partition("zebrafinch", "walrus " * 3000)
    other = await memory.remember("A fact")
    for query in ("stuck", "slow"):
        await memory.credit([note.id, other.id], "good", query=query)
    await memory.forget([note.id])
    return other.id


@pytest.mark.parametrize("then_drop", [False, True])
async def test_a_hidden_records_verdicts_go_though_its_partition_went_first(world, memory, then_drop):
    other = await hide_a_judged_note(memory)
    await memory.forget(mentioning=["zebrafinch"])
    if then_drop:
        await memory.drop_space()
    await world.drain()
    assert not [key for key in world.contents() if b":p1:" in key]
    assert [verdict.id for verdict in (await memory.list_verdicts()).verdicts] == [other] * 2 * (
        not then_drop
    )
    assert not await audit(Space(world.store, "default"))


async def test_a_hidden_records_verdicts_go_though_redis_expired_it_first(fake_world):
    memory = fake_world.connect()
    await hide_a_judged_note(memory)
    await fake_world.advance(8 * DAY)
    await fake_world.drain()
    assert not [key for key in fake_world.contents() if key.endswith((b"p1:ledgers", b"p1:asked"))]
    assert not await audit(Space(fake_world.store, "default"))
