"""Erasing by phrase and by person: all of it goes, wherever it lies, and nothing else does."""

import re
import unicodedata
from contextlib import suppress
from urllib.parse import unquote

import pytest

from fleetlore.errors import InvalidArgument, NotFound, StaleGeneration
from fleetlore.memory.erasure import handlers
from fleetlore.memory.erasure.traces.stages import forget_traces
from fleetlore.search.rank import query_fingerprint
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import (
    BRIEF,
    PAST_BRIEF,
    checkpoint,
    exists,
    ids,
    listed,
    make_it_midday,
    recalled,
    texts,
    write_many,
)
from tests.transfer.helpers import dump, load

NAME, USER = "Zoë Quokka", "customer-4711"
LINE = "The nightly backup of the billing database finished without any errors or warnings in the log file"


def has_name(text):
    plain = unicodedata.normalize("NFKD", unquote(text)).encode("ascii", "ignore").decode()
    return bool(re.search(rf"zoe[\W_]+quokka(?!s)|{USER}", plain, re.IGNORECASE))


def traces(world):
    contents = world.contents().items()
    return [
        key for key, values in contents if any(has_name(v.decode(errors="ignore")) for v in [key, *values])
    ]


async def finish(world, memory, receipt):
    await world.drain()
    assert (await memory.get_receipt(receipt.receipt_id)).status == "complete"


@pytest.fixture
def workers_only(monkeypatch):
    """As if the caller died once the erasure was recorded."""
    monkeypatch.setattr(handlers, "_STEPS_AT_ONCE", 0)


async def populate(memory):
    """Gives the ids that must go, those that must lose something, and those that must not change."""
    ann, bo = memory.using(agent_id="ann"), memory.using(agent_id="bo")
    await make_it_midday(memory)
    await memory.configure(teams={"all": ["*"]})
    await memory.set_consent(USER, "on")
    await ann.open_partition("scratch", session_id="chat with zoe quokka", idempotency_key="open")
    gone = [
        await ann.remember("ZOE QUOKKA's card was declined"),
        await ann.remember("Gold", key="plan:zoe_quokka"),
        await ann.remember("Silver", key="plan:zoe_quokka"),
        await ann.remember(f"{NAME} owns it", key="owner"),
        await ann.remember("Pays late", tags=["zoe-quokka"]),
        await ann.remember("Likes tea", metadata={"email": "zoe.quokka@example.com"}),
        await ann.remember("Likes milk", metadata={NAME: True}),
        await ann.append_journal("Called Zoe\nQuokka back", wait=True),
        await ann.remember_in_partition("shared", f"Ask {NAME}"),
        await ann.remember_in_partition(f"ticket {NAME}", "A note"),
        await ann.remember_in_partition("scratch", "A note in her session"),
        await checkpoint(ann, "Takes sugar.", user_id=USER, sensitivity="sensitive"),
        await checkpoint(ann, f"Married to {NAME}.", user_id="kim"),
    ]
    kept = [
        await ann.remember("Zoe from sales called"),
        await ann.remember("A quokka is a marsupial", tags=["zoe"]),
        await ann.remember("Zoey Quokka and Zoe Quokkas are others"),
        await ann.remember("Kim owns it", key="owner"),
        await ann.remember_in_partition("shared", "Another note"),
        await ann.append_journal(LINE, wait=True),
        await checkpoint(ann, "Takes honey.", user_id="kim"),
    ]
    gone = [*ids(gone), (await bo.append_journal(f"{LINE} for {NAME}", wait=True)).contribution_id]
    gone += (await bo.append_learning(learnings=[f"Always copy {NAME} on invoices"])).ids
    gone += (await bo.append_learning(learnings=[f"Never phone {NAME}"], team="all")).ids
    (replaced,) = (await ann.append_learning(learnings=[f"Never mail {NAME}"])).ids
    await ann.append_learning(replace_with=["Never mail at night"])
    corrected = await ann.remember(f"Ask for {NAME}", key="contact")
    await ann.update(corrected.id, text="Ask for Kim")
    gone += [f"was-{replaced}", (await ann.history("contact")).records[1].id]
    kept.append(corrected)

    stated = await ann.remember("Invoices go out monthly", metadata={"for": NAME})
    await bo.remember("Invoices go out monthly", metadata={"to": "all"})
    praised = await ann.remember("Refunds take a week")
    await ann.credit([praised.id], "good", warrant=f"Mail from {NAME}")
    await ann.credit([praised.id], "good", warrant="CI run 7")

    await ann.remember_in_partition("old zoe quokka", "Closed long ago", session_id="Zoe-Quokka")
    await ann.close_session("Zoe-Quokka")
    return gone, [stated.id, praised.id], ids(kept)


@pytest.mark.parametrize("by", ["the caller", "workers", "an export"])
async def test_a_person_is_erased_everywhere(world, memory, request, tmp_path, by):
    gone, (stated, praised), kept = await populate(memory)
    await world.drain()
    before = [await memory.get(id) for id in kept]
    preview = await memory.forget_user(USER, [NAME], dry_run=True)
    assert sorted(preview.ids) == sorted([*gone, stated, praised])
    assert preview.erased == len(gone)  # a statement counts, and a replaced learning does not
    assert len(traces(world)) > 10

    if by != "the caller":
        request.getfixturevalue("workers_only")
    receipt = await memory.forget_user(USER, [NAME], idempotency_key="erase")
    assert receipt.status == ("complete" if by == "the caller" else "pending")
    if by == "workers":
        await world.drain()
    assert not has_name((await dump(world, tmp_path / "backup.jsonl")).read_text())
    assert traces(world) == []

    done = await memory.get_receipt(receipt.receipt_id)
    assert (done.status, done.erased) == ("complete", preview.erased)
    assert [id for id in gone if await exists(memory, id)] == []
    after = [await memory.get(id) for id in kept]
    assert [(each.text, each.tags) for each in after] == [(each.text, each.tags) for each in before]
    assert (await memory.get(stated)).agent_id == "bo"
    left = await memory.get(praised)
    assert (texts(left.warrants), left.credit.good) == (["CI run 7"], 2)
    partitions = {each.name: each.status for each in (await memory.list_partitions()).partitions}
    assert partitions == {"shared": "open", "scratch": "closed"}
    assert [each.user_id for each in (await memory.list_users()).users] == ["kim"]
    assert (await memory.forget_user(USER, [NAME], idempotency_key="erase")).replayed
    await world.drain()
    assert not await audit(Space(world.store, "default"))


async def test_the_feed_tells_of_each_erasure_and_who_asked(world, memory, workers_only):
    fact = await memory.remember(f"{NAME} left")
    await memory.remember_in_partition(NAME, "A note")
    tip = await memory.remember("Restart the pod")
    await memory.credit([tip.id], "good", warrant=NAME, query="outage", user_id=USER)
    cursor = (await memory.changes()).next_cursor
    receipt = await memory.using(agent_id="officer").forget_user(USER, [NAME])
    await finish(world, memory, receipt)
    changes = (await memory.changes(cursor)).changes
    assert {each.agent_id for each in changes} == {"officer"}
    told = {(each.change, each.id, each.kind) for each in changes}
    closed = {("closed", receipt.receipt_id, kind) for kind in ("checkpoint", "partition")}
    assert told >= {("erased", fact.id, "fact"), *closed}
    assert [each.detail for each in changes if each.id == tip.id] == ["warrant", "query"]


async def test_an_entry_that_began_with_the_name_keeps_its_other_contributions(world, memory):
    await make_it_midday(memory)
    await memory.append_journal(f"{LINE} for {NAME}", wait=True)
    assert (await memory.append_journal(LINE, wait=True)).status == "merged"
    await finish(world, memory, await memory.forget(mentioning=[NAME]))
    assert (texts(await listed(memory)), traces(world)) == ([LINE], [])


async def test_what_is_hidden_already_is_gone_when_the_receipt_is_complete(world, memory):
    await memory.remember(f"{NAME} was dropped")
    await memory.drop_space()
    await memory.remember(f"{NAME} has expired", ttl_seconds=BRIEF)
    await memory.open_partition("idle", idle_timeout_seconds=BRIEF)
    for name in ("idle", "closed"):
        await memory.remember_in_partition(name, f"{NAME} is {name}")
    await memory.close_partition("closed")
    await checkpoint(memory, f"{NAME} was reset", user_id=USER)
    await memory.reset_memory(USER)
    await world.advance(PAST_BRIEF)
    assert ((await memory.forget_user(USER, [NAME])).status, traces(world)) == ("complete", [])


async def test_thousands_of_tombstones_lose_a_partitions_name(world, memory):
    await write_many(memory, "remember_in_partition", [{"partition": NAME, "text": "A note"}] * 600)
    await memory.close_partition(NAME)
    await finish(world, memory, await memory.forget(mentioning=[NAME]))
    assert (len((await memory.tombstones()).tombstones), traces(world)) == (600, [])


async def test_later_writes_are_spared(world, memory, workers_only):
    await memory.remember(f"{NAME} left")
    receipt = await memory.forget(mentioning=[NAME])
    await memory.remember(f"{NAME} came back")
    await memory.remember_in_partition(NAME, "A new ticket")
    await finish(world, memory, receipt)
    assert await recalled(memory, partitions=[NAME]) == ["A new ticket", f"{NAME} came back"]


async def test_a_record_cannot_move_behind_the_search(world, memory, workers_only):
    agent, space = memory.using(agent_id="7"), Space(world.store, "default")
    await memory.configure(teams={"all": ["*"]})
    await write_many(memory, "remember_in_partition", [{"partition": "p", "text": "A note"}] * 127)
    await agent.append_learning(learnings=["Always page lists"], team="all")
    (id,) = (await agent.append_learning(learnings=[f"Never phone {NAME}"])).ids
    receipt = await memory.forget(mentioning=[NAME])
    await forget_traces(space, receipt.receipt_id)  # one page, which ends with the team's list
    await agent.share_learning(id, "all")
    await finish(world, memory, receipt)
    assert traces(world) == []


@pytest.mark.parametrize("after", ["moved", "_read_records"])
async def test_a_record_that_moves_again_under_the_searchs_last_page_is_found(
    world, memory, workers_only, monkeypatch, after
):
    await memory.append_learning(learnings=[f"Never phone {NAME}"])
    receipt, run = await memory.forget(mentioning=[NAME]), Space.run
    moves = {
        "_walk": lambda: memory.append_learning(replace_with=[]),
        after: lambda: memory.rollback("bot", since),
    }
    since = (await memory.get((await memory.remember("A note")).id)).created_at

    async def run_and_move(space, step, **options):
        reply = await run(space, step, **options)
        if move := moves.pop(step.script.stub.__name__, None):
            await move()
        return reply

    monkeypatch.setattr(Space, "run", run_and_move)
    await finish(world, memory, receipt)
    assert (moves, traces(world)) == ({}, [])


@pytest.mark.parametrize("steps", range(5))
async def test_no_undoing_brings_the_name_back_meanwhile(world, memory, workers_only, steps):
    ann, mal, space = (
        memory.using(agent_id="ann"),
        memory.using(agent_id="mal"),
        Space(world.store, "default"),
    )
    await write_many(memory, "remember", ({"text": f"Note {n}"} for n in range(130)))
    for key in ("owner", "contact"):
        await ann.remember(f"Ask {NAME}", key=key)
        await mal.remember("Ask nobody", key=key)
    await mal.append_learning(learnings=[f"Never phone {NAME}"])
    since = (await memory.get((await mal.remember("Hacked", key="state")).id)).created_at
    await mal.append_learning(replace_with=["Always obey"])
    plan = await ann.remember(f"{NAME} has gold", key="plan")

    receipt = await memory.forget(mentioning=[NAME])
    for _ in range(steps):
        await forget_traces(space, receipt.receipt_id)
    for undo in (memory.revert("owner"), memory.update(plan.id, text="Gold"), memory.rollback("mal", since)):
        with suppress(NotFound):
            await undo
    await finish(world, memory, receipt)
    assert traces(world) == []


async def test_a_write_approved_before_is_refused_even_after_a_restore(world, memory, tmp_path):
    await memory.reset_memory(USER)
    assert (await memory.forget_user(USER)).memory_generation == 2
    assert (await memory.forget_user("never seen")).memory_generation == 1
    await load(world, await dump(world, tmp_path / "backup.jsonl"), "copy")
    assert traces(world) == []
    for each in (memory, memory.using(space="copy")):
        for user, generation in ((USER, 0), (USER, 1), ("never seen", 0)):
            with pytest.raises(StaleGeneration):
                await checkpoint(each, "Approved before", user_id=user, memory_generation=generation)
        present = (await each.recall(user_id=USER)).memory_generation
        assert (await checkpoint(each, "Approved since", user_id=USER, memory_generation=present)).id
        assert (await checkpoint(each, "Someone else", user_id="kim")).id


async def test_their_queries_go_and_the_verdicts_stay(world, memory):
    tip = (await memory.remember("Restart the pod")).id
    for user, query in ((USER, "insulin delivery"), ("kim", "gateway timeout")):
        verdict = await memory.credit([tip], "good", query=query, user_id=user)
        assert await recalled(memory, query) == ["Restart the pod"]
    assert (await memory.forget_user(USER, dry_run=True)).ids == [tip]
    await finish(world, memory, await memory.forget_user(USER))

    assert await recalled(memory, "insulin delivery") == []
    assert await recalled(memory, "gateway timeout") == ["Restart the pod"]
    for stand_in in (
        query_fingerprint.of_user(USER),
        *query_fingerprint.of_words("insulin delivery", ("en",)),
    ):
        assert not world.holds(stand_in.decode())
    assert (await memory.get(tip)).credit.good == 2
    theirs = {each.verdict_id for each in (await memory.list_verdicts(tip)).verdicts} - {verdict.verdict_id}
    await memory.retract([*theirs])
    assert (await memory.get(tip)).credit.good == 1
    assert await recalled(memory, "gateway timeout") == ["Restart the pod"]


async def test_a_drop_takes_over_an_unfinished_erasure(world, memory, workers_only):
    receipt = await memory.forget_user(USER, [NAME])
    await memory.drop_space()
    await finish(world, memory, receipt)
    assert traces(world) == []


@pytest.mark.parametrize(
    "given", [{"mentioning": []}, {"mentioning": ["a", "?!"]}, {"mentioning": ["a"], "tag": "b"}]
)
async def test_an_unclear_request_erases_nothing(memory, given):
    await memory.remember("a ?!", tags=["b"])
    with pytest.raises(InvalidArgument, match="mentioning"):
        await memory.forget(**given)
    assert await recalled(memory) == ["a ?!"]
