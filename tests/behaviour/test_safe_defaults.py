"""What holds with no setting: no shared logbook, no one grader who rules, and erasure that is whole."""

from datetime import UTC, datetime

import pytest

from fleetlore.errors import InvalidArgument
from fleetlore.upkeep.doctor import examine
from tests.behaviour.support import checkpoint, exists, ids, listed, recalled, texts
from tests.made_up import MadeUp


async def test_a_call_that_names_no_user_has_no_logbook(world):
    nameless = world.connect(agent_id="chat")
    await nameless.append_checkpoint(
        "Tea", "Takes it green.", "normal", "k", topic="preferences", user_id="default"
    )
    for call in (
        nameless.append_checkpoint("Phone", "Only after six.", "normal", "k2"),
        nameless.set_consent(None, "on"),
        nameless.reset_memory(None),
    ):
        with pytest.raises(InvalidArgument, match="user_id"):
            await call
    assert "green" not in (await nameless.get_context(query="tea")).prompt
    assert await recalled(nameless) == await listed(nameless, "checkpoint") == []
    assert "green" in (await nameless.get_context(user_id="default")).prompt


@pytest.mark.parametrize("operation", ["recall", "get_context", "list_records", "list_verdicts"])
async def test_an_until_before_since_is_refused(memory, operation):
    with pytest.raises(InvalidArgument, match="until"):
        await getattr(memory, operation)(since="2031-03-05T12:00", until="2031-03-05T12:30+01:00")
    await getattr(memory, operation)(since="2031-03-05T12:00", until="2031-03-05")


async def test_no_verdict_silences_a_teams_rule(memory):
    await memory.configure(teams={"all": ["*"]})
    rule = "Never refund to another account"
    (own,) = (
        await memory.append_learning(learnings=[rule, *(f"Always try way {n}" for n in range(20))])
    ).ids[:1]
    (shared,) = (await memory.append_learning(learnings=[rule], team="all")).ids
    await memory.using(agent_id="scout").credit([own, shared], "bad", weight=50)
    for max_tokens in (2000, 120):
        assert shared in (await memory.get_context(max_tokens=max_tokens)).prompt


QUERY = "stuck export"


@pytest.mark.parametrize("k", [1, 10])
@pytest.mark.parametrize(
    ("own_query", "others_query"), [(None, None), (QUERY, None), (None, QUERY), (QUERY, QUERY)]
)
@pytest.mark.parametrize(("times", "weight"), [(1, 1000), (40, 1)])
async def test_own_praise_stays_behind_what_three_others_found_good(
    memory, k, own_query, others_query, times, weight
):
    loud = memory.using(agent_id="loud")
    proven = (await memory.remember("A stuck export needs a licence")).id
    mine = [
        (await loud.remember(f"A stuck export needs a {fix}")).id for fix in ("restart", "reboot", "kick")
    ]
    for _ in range(times):
        await loud.credit(mine, "good", weight, query=own_query)
    for grader in "abc":
        await memory.using(agent_id=grader).credit([proven], "good", query=others_query)
    hits = (await memory.recall(QUERY, k)).hits
    assert hits[0].id == proven
    assert all(hit.score == pytest.approx(hit.relevance * hit.credit_factor) for hit in hits)
    assert (await memory.get(mine[0])).credit.good == times * weight


async def test_own_praise_counts_with_a_warrant_and_where_nothing_is_proven(memory):
    loud = memory.using(agent_id="loud")
    mine = (await loud.remember("A stuck export needs a restart")).id
    other = (await memory.remember("A stuck export needs a licence")).id
    await loud.credit([mine], "good", 10)
    for grader in "abc":
        assert ids((await memory.recall(QUERY)).hits) == [mine, other]
        await memory.using(agent_id=grader).credit([other], "good")
    await loud.credit([mine], "good", 10, warrant="https://ci.example/1")
    assert ids((await memory.recall(QUERY)).hits) == [mine, other]


@pytest.mark.parametrize(
    "written",
    [
        r'{"to": "Dear\nZoe Quist"}',
        r'"Zo\u00eb\tQuist"',
        r'"{\"to\": \"Zo\\u00eb Quist\"}"',
        "https://crm.example/?q=Zo%C3%AB%20Quist",
        "?next=%2Fpeople%2FZoe%2520Quist",
        "<b>Zo&euml;&nbsp;Quist</b>",
        "Zo&amp;#235; Quist",
        r"C:\notes\zoe quist",
    ],
)
async def test_a_phrase_is_found_through_escapes(memory, written):
    await memory.remember(f"Saw {written}")
    await memory.append_journal("Mailed", metadata={"to": written})
    await memory.remember(r"Saw Zoe\nQuistgaard")
    assert (await memory.forget(mentioning=["Zoë Quist"])).erased == 2


async def test_a_phrase_in_a_user_id_erases_that_person(world, memory):
    user = "zoe.quist@example.com"
    note = await checkpoint(memory, "Takes it green.", user_id=user)
    await memory.set_consent("zoe.quistgaard", "on")
    tip = await memory.remember("Reissue it")
    await memory.credit([tip.id], "good", query="card lost", user_id=user)
    assert (await memory.forget(mentioning=["Zoe Quist"], dry_run=True)).ids == [note.id, tip.id]
    assert (await memory.forget(mentioning=["Zoe Quist"])).erased == 1
    await world.drain()
    assert [each.user_id for each in (await memory.list_users()).users] == ["zoe.quistgaard"]
    assert await recalled(memory, "card lost") == [] and not world.holds("example.com")


@pytest.mark.parametrize(
    ("user", "named", "others"),
    [
        (
            "customer-7",
            [
                {"tags": ["user:customer-7"]},
                {"metadata": {"to": "ann, customer-7"}},
                {"key": "plan/customer-7"},
            ],
            [{"tags": ["user:customer-70"]}, {"metadata": {"to": "customer-7-b"}}],
        ),
        (
            7,
            [{"tags": ["user:7"]}, {"metadata": {"customerId": 7}}, {"metadata": {"url": "/users/7"}}],
            [{"tags": ["floor:7"]}, {"metadata": {"priority": 7}}],
        ),
    ],
)
async def test_a_person_goes_with_the_records_that_are_labelled_as_theirs(memory, user, named, others):
    gone = [(await memory.remember(f"Fact {n}", **labels)).id for n, labels in enumerate(named)]
    kept = [(await memory.remember(f"Other {n}", **labels)).id for n, labels in enumerate(others)]
    assert (await memory.forget_user(user, dry_run=True)).ids == gone
    await memory.forget_user(user)
    assert ids(await listed(memory))[::-1] == kept


async def test_forgetting_a_corrected_value_takes_its_old_wordings_and_no_other_value(world, memory):
    await memory.remember("The door is open", key="door")
    id = (await memory.remember("The door code is 4471", key="door")).id
    await memory.update(id, "The door code is zebrafinch")
    await memory.update(id, "The door has a code")
    assert (await memory.forget([id], dry_run=True)).erased == (await memory.forget([id])).erased == 3
    await world.drain()
    assert texts((await memory.history("door")).records) == ["The door is open"]
    assert not world.holds("zebrafinch")


@pytest.mark.parametrize("how", ["id", "replaced id", "shared", "tag"])
async def test_a_forgotten_rule_does_not_return_by_a_rollback(world, memory, how):
    await memory.configure(teams={"all": ["*"]})
    rule = "Always feed the zebrafinch"
    await memory.append_learning(learnings=[rule])
    began = datetime.now(UTC)
    await memory.append_learning(replace_with=[])
    (id,) = (await memory.append_learning(learnings=[rule])).ids
    if how == "replaced id":
        await memory.append_learning(replace_with=[])
    elif how == "shared":
        await memory.share_learning(id, "all")
    elif how == "tag":
        await memory.update(id, tags=["birds"])
    await (memory.forget(tag="birds") if how == "tag" else memory.forget([id]))
    await memory.rollback("bot", began)
    await world.drain()
    assert not await exists(memory, id) and not world.holds("zebrafinch")


async def test_doctor_lists_the_records_that_seem_to_hold_a_secret(world, memory):
    secret = MadeUp().github_token()
    await memory.remember(f"Redacted {secret}")
    await memory.configure(secrets="off")
    held = [await memory.remember(f"Use {secret}"), await memory.append_journal("Ran", tags=[secret])]
    held.append(await memory.remember("Judged"))
    await memory.credit([held[-1].id], "good", warrant=f"https://ci.example/?t={secret}")
    findings = [each async for each in examine(world.store, ["default"])]
    (found,) = [each for each in findings if each.check == "secrets in default"]
    assert {word.strip(".") for word in found.detail.split() if len(word.strip(".")) == 14} == {*ids(held)}
    assert secret not in found.detail
