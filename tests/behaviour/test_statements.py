"""A fact that is stated in several ways stays until its last statement goes."""

from datetime import UTC, datetime

import pytest

from fleetlore.errors import Forbidden
from fleetlore.memory.erasure import handlers
from fleetlore.store.space import Space
from fleetlore.transfer import ExportFormat
from fleetlore.transfer.export import export_person
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import (
    BRIEF,
    HOUR,
    PAST_BRIEF,
    checkpoint,
    exists,
    ids,
    listed,
    recalled,
    texts,
)
from tests.transfer.helpers import content, dump, load

FACT = "The office is in Oslo"


@pytest.fixture(params=[None, "office"], ids=["plain", "keyed"])
async def shared(request, memory):
    """The id of a fact that ann and bo have stated, each with a tag."""
    first = await memory.remember(FACT, request.param, ["zebrafinch"], agent_id="ann")
    again = await memory.remember(FACT, request.param, ["wombat"], agent_id="bo")
    assert (again.id, again.status) == (first.id, "already_known")
    return first.id


@pytest.mark.parametrize("by", ["agent_id", "tag"])
@pytest.mark.parametrize("order", [1, -1], ids=["first", "second"])
async def test_forgetting_one_statement_leaves_just_the_other(world, memory, shared, by, order):
    (gone, gone_tag), (left, left_tag) = [("ann", "zebrafinch"), ("bo", "wombat")][::order]
    await memory.credit([shared], "good")
    result = await memory.forget(**{by: gone if by == "agent_id" else gone_tag})
    (hit,) = (await memory.recall("office", tags=[left_tag])).hits
    assert (result.erased, result.status) == (1, "complete")
    assert (hit.id, hit.agent_id, hit.tags, hit.credit.good) == (shared, left, [left_tag], 1)
    assert await recalled(memory, gone_tag) == await recalled(memory, tags=[gone_tag]) == []
    assert await recalled(memory, author=gone) == []
    assert not world.holds(gone_tag)
    assert not await audit(Space(world.store, "default"))

    await memory.forget(**{by: left if by == "agent_id" else left_tag})
    assert (await exists(memory, shared), world.holds("Oslo"), world.holds(left_tag)) == (False,) * 3


async def test_its_id_takes_every_statement(world, memory, shared):
    assert (await memory.forget([shared])).erased == 1
    assert not any(map(world.holds, ["Oslo", "zebrafinch", "wombat"]))


async def test_a_dry_run_names_the_fact_and_takes_nothing(memory, shared):
    assert (await memory.forget(agent_id="bo", dry_run=True)).ids == [shared]
    assert [each.agent_id for each in (await memory.get(shared)).statements] == ["ann", "bo"]


async def test_one_agents_tags_are_statements_of_their_own(memory):
    for customer in ("acme", "globex"):
        await memory.remember("Pays by card", tags=[customer])
    await memory.forget(tag="acme")
    assert [record.tags for record in await listed(memory)] == [["globex"]]


@pytest.mark.parametrize("by", ["ids", "tag", "agent_id"])
async def test_a_token_takes_only_its_own_statement(world, memory, by):
    ann, bo = (world.with_token("agent", agent_id=name) for name in ("ann", "bo"))
    id = (await ann.remember(FACT, tags=["place"])).id
    await bo.remember(FACT, tags=["place", "wombat"])
    assert (await bo.forget(**{by: {"ids": [id], "tag": "place", "agent_id": "bo"}[by]})).erased == 1
    got = await memory.get(id)
    assert (got.agent_id, got.tags) == ("ann", ["place"])
    with pytest.raises(Forbidden):
        await bo.forget([id])
    await ann.forget([id])
    assert not await exists(memory, id)


async def test_an_earlier_value_keeps_its_statements_apart(world, memory):
    for agent, tag in (("ann", "zebrafinch"), ("bo", "wombat")):
        await memory.remember(FACT, "office", [tag], agent_id=agent)
    await memory.remember("The office is in Bergen", "office")
    await memory.forget(agent_id="ann")
    _, earlier = (await memory.history("office")).records
    assert (earlier.text, earlier.agent_id, earlier.tags) == (FACT, "bo", ["wombat"])
    assert not world.holds("zebrafinch")
    assert not await audit(Space(world.store, "default"))
    await memory.forget(agent_id="bo")
    assert texts((await memory.history("office")).records) == ["The office is in Bergen"]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        (FACT, "the OFFICE  is in\noslo. ", "already_known"),
        ("办公室在北京", "办公室在北京。", "already_known"),
        (FACT, FACT + "?", "added"),
        ("Set API_KEY first", "Set api_key first", "added"),
        ("Logs are in /Var/log", "Logs are in /var/log", "added"),
        ("Call getUser", "Call getuser", "added"),
        ("Run ls -R", "Run ls -r", "added"),
    ],
)
async def test_what_makes_a_fact_new(memory, first, second, status):
    await memory.remember(first)
    assert (await memory.remember(second)).status == status


async def test_each_statement_keeps_its_wording_and_takes_it_along(world, memory):
    wordings = {"ann": "the office is in OSLO", "bo": FACT + ".", "cy": FACT.lower()}
    (id,) = {(await memory.remember(text, agent_id=agent)).id for agent, text in wordings.items()}
    assert {each.agent_id: each.text for each in (await memory.get(id)).statements} == wordings
    await memory.forget(agent_id="ann")
    assert (await recalled(memory, "oslo"), world.holds("OSLO")) == ([FACT + "."], False)
    await memory.forget(agent_id="bo")
    assert (await recalled(memory, "oslo"), world.holds("Oslo")) == ([FACT.lower()], False)


async def test_metadata_is_added_and_goes_with_its_statement(world, memory):
    id = (await memory.remember(FACT, metadata={"floor": 1, "open": True}, agent_id="ann")).id
    await memory.remember(FACT, metadata={"floor": 1, "source": "zebrafinch"}, agent_id="bo")
    assert (await memory.get(id)).metadata == {"floor": 1, "open": True, "source": "zebrafinch"}
    await memory.forget(agent_id="bo")
    assert ((await memory.get(id)).metadata, world.holds("zebrafinch")) == ({"floor": 1, "open": True}, False)


@pytest.mark.parametrize("more", [{f"b{n}": n for n in range(13)}, {"b": "x" * 4000}])
async def test_a_statement_that_would_pass_the_metadata_limit_is_a_fact_of_its_own(memory, more):
    metadata = {f"a{n}": n for n in range(20)}
    id = (await memory.remember(FACT, metadata=metadata)).id
    other = await memory.remember(FACT, tags=["new"], metadata=more)
    assert (other.status, (await memory.remember(FACT, metadata=more)).id) == ("added", other.id)
    got = await memory.get(id)
    assert (got.metadata, got.tags) == (metadata, [])


@pytest.mark.parametrize("key", [None, "office"])
async def test_a_fact_with_a_lifetime_goes_with_no_worker(world, memory, key):
    id = (await memory.remember(FACT, key, ttl_seconds=BRIEF)).id
    await world.advance(PAST_BRIEF)
    assert await recalled(memory, "office") == await recalled(memory) == []
    assert (await exists(memory, id), (await memory.history("office")).records) == (False, [])
    again = await memory.remember(FACT, key)
    await world.drain()
    stats = await memory.stats()
    assert (again.status, ids(await listed(memory))) == ("added", [again.id])
    assert (stats.stored, stats.erased) == (1, {"expired": 1})


async def test_an_earlier_value_ends_with_its_lifetime(fake_world):
    memory = fake_world.connect()
    await memory.remember(FACT, "office", ttl_seconds=HOUR)
    await memory.remember("Bergen", "office")
    await fake_world.advance(HOUR + 1)
    assert texts((await memory.history("office")).records) == ["Bergen"]
    await fake_world.drain()
    assert not fake_world.holds("Oslo")


@pytest.mark.parametrize(
    ("statements", "hours"),
    [
        ([("ann", 1), ("ann", 3)], 3),
        ([("ann", 3), ("ann", 1)], 1),
        ([("ann", 1), ("ann", None)], None),
        ([("ann", 3), ("bo", 1)], 3),
        ([("ann", None), ("bo", 1)], None),
        ([("ann", 1), ("bo", None)], None),
        ([("ann", 3), ("bo", 2), ("ann", 1)], 2),
        ([("ann", None), ("bo", 2), ("ann", 1)], 2),
    ],
)
async def test_a_fact_lasts_as_long_as_any_statement_and_a_repeat_sets_its_own(fake_world, statements, hours):
    memory = fake_world.connect()
    for agent, lifetime in statements:
        id = (await memory.remember(FACT, ttl_seconds=lifetime and lifetime * HOUR, agent_id=agent)).id
    await fake_world.advance((hours or 1000) * HOUR - 60)
    await fake_world.drain()
    assert await exists(memory, id)
    await fake_world.advance(120)
    assert await exists(memory, id) == (hours is None)
    await fake_world.drain()
    assert fake_world.holds("Oslo") == (hours is None)


async def test_the_statement_that_is_left_brings_its_own_lifetime(fake_world):
    memory = fake_world.connect()
    id = (await memory.remember(FACT, agent_id="ann")).id
    await memory.remember(FACT, ttl_seconds=HOUR, agent_id="bo")
    await memory.forget(agent_id="ann")
    assert await exists(memory, id)
    await fake_world.advance(HOUR + 1)
    await fake_world.drain()
    assert not fake_world.holds("Oslo")


@pytest.mark.parametrize("again", ["ann", "bo"])
async def test_a_statement_made_while_a_forget_searches_is_spared(world, memory, monkeypatch, again):
    monkeypatch.setattr(handlers, "_STEPS_AT_ONCE", 0)
    id = (await memory.remember(FACT, agent_id="ann")).id
    assert (await memory.forget(agent_id="ann")).status == "pending"
    await memory.remember(FACT, agent_id=again)
    await world.drain()
    assert (await memory.get(id)).agent_id == again
    await memory.forget(agent_id=again)
    await world.drain()
    assert not world.holds("Oslo")


@pytest.mark.parametrize("wording", [FACT, FACT.lower() + "."])
async def test_a_kept_note_joins_the_fact_that_says_the_same(world, memory, wording):
    id = (await memory.remember(FACT, agent_id="ann")).id
    note = (await memory.remember_in_partition("task", wording, tags=["zebrafinch"], agent_id="bo")).id
    await memory.credit([id, note], "good")
    await memory.close_partition("task", [note])
    await world.drain()
    (fact,) = await listed(memory)
    assert (fact.id, fact.tags, fact.credit.good) == (id, ["zebrafinch"], 2)
    assert ((await memory.get(note)).id, (await memory.stats()).stored) == (id, 1)
    assert not await audit(Space(world.store, "default"))
    await memory.forget(agent_id="bo")
    assert (await exists(memory, id), await exists(memory, note)) == (True, False)
    assert not world.holds("zebrafinch")


async def test_kept_notes_that_say_the_same_become_one_fact_which_is_known_from_then_on(memory):
    notes = [(await memory.remember_in_partition("task", FACT, key)).id for key in (None, None, "k")]
    await memory.close_partition("task", notes)
    assert ids(await listed(memory)) == notes[:1] == [(await memory.remember(FACT)).id]


async def test_a_fact_that_regains_long_metadata_can_be_backed_up(world, memory, tmp_path):
    for agent, metadata in {"ann": {"a": "x" * 3000}, "bob": {"a": 1}, "cy": {"b": "y" * 3000}}.items():
        id = (await memory.remember("Acme pays by card", metadata=metadata, agent_id=agent)).id
    await memory.forget(agent_id="bob")
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    assert await memory.using(space="copy").get(id) == await memory.get(id)


async def test_a_backup_carries_statements(world, memory, tmp_path):
    said = {"tags": ["zebrafinch"], "metadata": {"floor": 1}, "occurred_at": "2020-01-02"}
    id = (await memory.remember(FACT, agent_id="ann", **said)).id
    await memory.remember(FACT.lower(), metadata={"room": 2}, ttl_seconds=HOUR, agent_id="bo")
    note = (await memory.remember_in_partition("task", FACT, agent_id="cy")).id
    await memory.close_partition("task", [note])
    for agent in ("ann", "bo"):
        await memory.remember("Bergen", "branch", agent_id=agent)
    await memory.remember("Bodø", "branch")
    await world.drain()

    await load(world, await dump(world, tmp_path / "a.jsonl"), "copy")
    copy = memory.using(space="copy")
    assert content(await dump(world, tmp_path / "b.jsonl", "copy")) == content(tmp_path / "a.jsonl")
    assert await copy.get(note) == await memory.get(id)
    for agent in ("ann", "cy"):
        for each in (memory, copy):
            await each.forget(agent_id=agent)
        assert await copy.get(id) == await memory.get(id)
        assert await copy.history("branch") == await memory.history("branch")
    assert (await copy.get(id)).expires_at


@pytest.fixture
async def saved_twice(world):
    """The id of a checkpoint that ann saved, and then bo."""
    ann, bo = (world.with_token("agent", agent_id=name) for name in ("ann", "bo"))
    first, again = await checkpoint(ann, "Keeps a zebrafinch"), await checkpoint(bo, "keeps a zebrafinch.")
    assert (again.id, again.status) == (first.id, "already_known")
    return first.id


@pytest.mark.parametrize(("gone", "left"), [("ann", "bo"), ("bo", "ann")])
async def test_a_checkpoint_stays_while_any_agents_save_does(
    world, memory, tmp_path, saved_twice, gone, left
):
    await load(world, await dump(world, tmp_path / "backup.jsonl"), "copy")
    for space in ("default", "copy"):
        each = memory.using(space=space)
        assert (await each.forget(agent_id=gone)).erased == 1
        (hit,) = (await each.recall("zebrafinch", author=left)).hits
        assert (hit.id, hit.provenance.agent_id) == (saved_twice, left)
        assert hit.provenance.token_id == ("token-1" if left == "ann" else None)
        assert not await audit(Space(world.store, space))
        await each.forget(agent_id=left)
    assert not world.holds("zebrafinch")


@pytest.mark.parametrize("drop", [False, True])
async def test_a_reset_takes_a_checkpoints_statements(world, memory, saved_twice, drop):
    await memory.reset_memory("default")
    await (memory.drop_space() if drop else world.drain())
    await world.drain()
    assert not any(b"#statements:" in key for key in world.contents())


async def test_facts_whose_metadata_disagree_are_different_facts(memory):
    said = [
        {"customer": "acme"},
        {"customer": "globex", "account": "4471"},
        {"customer": True},
        {"customer": 1},
    ]
    first = [(await memory.remember(FACT, metadata=each)).id for each in said]
    assert len(set(first)) == len(said)
    assert [(await memory.remember(FACT, metadata=each, agent_id="bo")).id for each in said] == first
    context = await memory.get_context(query=FACT, where={"customer": "acme"})
    assert first[0] in context.prompt
    assert "4471" not in context.prompt
    assert [(await memory.remember(FACT, "k", metadata=each)).status for each in said[:2]] == [
        "added",
        "updated",
    ]


async def test_a_statement_ends_with_its_labels_and_a_worker_erases_it(world, memory):
    id = (await memory.remember(FACT, tags=["zebrafinch"], metadata={"code": "quokka"}, ttl_seconds=BRIEF)).id
    await memory.remember(FACT, tags=["stays"], agent_id="bo")
    await world.advance(PAST_BRIEF)
    for _ in ("at once", "after the worker"):
        for record in (await memory.get(id), *(await memory.recall(FACT)).hits):
            assert (record.agent_id, record.tags, record.metadata, record.expires_at) == (
                "bo",
                ["stays"],
                {},
                None,
            )
        assert not (await memory.recall(tags=["zebrafinch"])).hits
        await world.drain()
    assert not world.holds("zebrafinch")
    assert not world.holds("quokka")


async def test_a_value_from_before_the_current_one_goes_to_the_history(memory):
    await memory.remember("In 2021", "office", occurred_at="2021-01-01")
    await memory.remember("In 2025", "office", occurred_at="2025-06-01")
    late = [
        await memory.remember(f"In {year}", "office", occurred_at=f"{year}-01-01") for year in (2019, 2023)
    ]
    assert [(each.current, each.superseded) for each in late] == [(False, None)] * 2
    assert texts((await memory.history("office")).records) == ["In 2025", "In 2023", "In 2021", "In 2019"]
    assert await recalled(memory, as_of=datetime.now(UTC)) == ["In 2025"]
    await memory.remember("Undated", "office")
    assert (await memory.remember("Today", "office", occurred_at=datetime.now(UTC).date())).current


async def test_a_persons_export_has_only_their_own_statements(world, memory, tmp_path):
    await memory.remember("Is vegetarian", tags=["user:ann-7", "zebrafinch"], metadata={"diet": "quokka"})
    await memory.remember("Is vegetarian", tags=["user:bo-8"], agent_id="other")
    await export_person(Space(world.store, "default"), tmp_path / "bo.jsonl", ExportFormat.BACKUP, "bo-8", [])
    exported = (tmp_path / "bo.jsonl").read_text()
    assert [word in exported for word in ("vegetarian", "zebrafinch", "quokka", "ann-7", "bot")] == [
        True,
        *[False] * 4,
    ]


async def test_a_drop_takes_the_statements_of_a_restored_value_that_returned(world, memory, tmp_path):
    for agent in ("ann", "bo"):
        await memory.remember("Gold", "plan", ["zebrafinch"], agent_id=agent)
    await memory.remember("Silver", "plan")
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    await memory.using(space="copy").revert("plan")
    for space in ("default", "copy"):
        await memory.using(space=space).drop_space()
    await world.drain()
    assert not world.holds("zebrafinch")


async def test_repeats_move_the_end_of_each_statement(fake_world):
    memory = fake_world.connect()

    async def state(agent, hours):
        saved = await memory.using(agent_id=agent).remember("Open", tags=[agent], ttl_seconds=hours * HOUR)
        return saved.id

    for agent, hours in [("ann", 1), ("bo", 5), ("cy", 9), ("ann", 3), ("cy", 7)]:
        id = await state(agent, hours)
    for hours, tags in [(2, ["ann", "bo", "cy"]), (2, ["bo", "cy"]), (2, ["cy"])]:
        await fake_world.advance(hours * HOUR)
        cursor = (await memory.changes()).next_cursor
        assert sorted((await memory.get(id)).tags) == tags
        await fake_world.drain()
        assert sorted((await memory.get(id)).tags) == tags
        assert bool((await memory.changes(cursor)).changes) == (len(tags) < 3)
        assert not await audit(Space(fake_world.store, "default"))
    await fake_world.advance(2 * HOUR)
    assert (await memory.recall("Open")).hits == []
