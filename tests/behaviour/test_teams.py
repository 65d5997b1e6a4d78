"""Learnings keep what they earned: through a consolidation, and on their way to a team."""

import pytest

from fleetlore.errors import CapReached, Forbidden, InvalidArgument, NotFound
from tests.behaviour.support import ids, recalled, texts
from tests.transfer.helpers import dump, load

PAGE, RETRY, CHECK = "Always page long lists", "Retry a failed export twice", "Check totals before sending"
TEAMS = {"all": ["*"], "billing": ["billing-*", "a[1]"], "nobody": []}


@pytest.fixture
async def rules(memory):
    await memory.configure(teams=TEAMS)
    saved = (await memory.append_learning(learnings=[PAGE, RETRY, CHECK])).ids
    for weight, id in enumerate(saved, 1):
        await memory.credit([id], "good", weight, f"ci/{weight}", f"task{weight}")
    return saved


async def test_a_consolidated_rule_inherits_credit_and_verdicts(memory, rules):
    new = ["Page lists and retry exports", CHECK]
    saved = await memory.append_learning(replace_with=new, merged_from=[rules[:2], rules[2:]])
    assert [(r.text, r.credit.good) for r in (await memory.get_learnings()).learnings] == [
        (new[0], 3),
        (CHECK, 3),
    ]
    assert await recalled(memory, "task2") == new[:1]
    assert [v.warrant for v in (await memory.list_verdicts(saved.ids[0])).verdicts] == ["ci/2", "ci/1"]
    assert (await memory.retract(grader="bot")).retracted == 3
    assert (await memory.get(saved.ids[0])).credit.good == 0


async def test_bad_sources_refuse_the_whole_call(memory, rules):
    (foreign,) = (await memory.append_learning("other", [PAGE])).ids
    for merged_from in ([[rules[0]], [rules[0]]], [["absent"], []], [[foreign], []], [[]]):
        with pytest.raises(InvalidArgument, match="merged_from"):
            await memory.append_learning(replace_with=["Never guess", "Always ask"], merged_from=merged_from)
    with pytest.raises(InvalidArgument, match="merged_from"):
        await memory.append_learning(learnings=["Never guess"], merged_from=[[]])
    assert ids((await memory.get_learnings()).learnings) == rules


async def test_a_shared_rule_reaches_members_alone_with_its_credit(world, memory, rules, tmp_path):
    member = world.connect(agent_id="billing-7")
    assert await recalled(member, "lists") == []
    shared = await memory.share_learning(rules[0], "billing")
    assert (shared.id, shared.count, texts((await memory.get_learnings()).learnings)) == (
        rules[0],
        1,
        [RETRY, CHECK],
    )
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    for agent in (member, member.using(space="copy"), member.using(agent_id="a[1]")):
        (hit,) = (await agent.recall("task1")).hits
        assert (hit.id, hit.team, hit.credit.good) == (rules[0], "billing", 1)
        assert PAGE in (await agent.get_context(query="anything")).prompt
    for outsider in (memory, memory.using(agent_id="a1"), world.connect()):
        assert await recalled(outsider, "lists") == []
    await memory.configure(teams={"billing": ["bot"]})
    assert (await recalled(member, "lists"), await recalled(memory, "lists")) == ([], [PAGE])


async def test_a_rule_that_the_team_has_takes_the_credit(memory, rules):
    (own,) = (await memory.append_learning(learnings=[PAGE.upper()], team="all")).ids
    assert len((await memory.get_context()).learnings) == 3
    assert (await memory.share_learning(rules[0], "all")).id == own
    (rule,) = (await memory.get_learnings(team="all")).learnings
    assert (rule.credit.good, (await memory.stats()).team_learnings) == (1, {"all": 1})


async def test_a_teams_list_is_capped_and_must_be_in_the_policy(memory, rules):
    await memory.configure(learnings_cap=1)
    await memory.share_learning(rules[0], "all")
    with pytest.raises(CapReached):
        await memory.share_learning(rules[1], "all")
    for call in (
        memory.share_learning(rules[1], "al"),
        memory.get_learnings(team="al"),
        memory.append_learning(learnings=[PAGE], team="al"),
        memory.share_learning("absent", "all"),
    ):
        with pytest.raises(NotFound):
            await call
    with pytest.raises(InvalidArgument, match="not a learning"):
        await memory.share_learning((await memory.remember("A fact")).id, "billing")


async def test_only_an_admin_changes_a_teams_list(world, memory, rules):
    await memory.share_learning(rules[0], "all")
    author = world.with_token("agent", agent_id="bot")
    for call in (author.append_learning(replace_with=[], team="all"), author.forget(rules[:1])):
        with pytest.raises(Forbidden):
            await call
    assert (await author.forget(agent_id="bot")).erased == 2
    assert (await author.credit(rules[:1], "good")).updated


async def test_merged_from_cannot_multiply_credit(memory):
    async def credits():
        return [rule.credit.good for rule in (await memory.get_learnings()).learnings]

    page, retry = (await memory.append_learning(learnings=[PAGE, RETRY])).ids
    await memory.credit([page], "good", 3, "ci/1", "lists")
    await memory.credit([retry], "good")
    await memory.append_learning(replace_with=[PAGE, RETRY], merged_from=[[retry], [page]])
    assert await credits() == [1, 3]
    await memory.append_learning(replace_with=[PAGE.lower(), RETRY], merged_from=[[], [page, retry]])
    assert await credits() == [0, 4]
    assert [verdict.id for verdict in (await memory.list_verdicts()).verdicts] == [retry, retry]


@pytest.mark.parametrize("undo", ["retract", "rollback"])
@pytest.mark.parametrize("join", ["share", "merge"])
async def test_a_preview_counts_a_verdict_on_each_rule_that_became_one(memory, undo, join):
    eve, (page, retry) = (
        memory.using(agent_id="eve"),
        (await memory.append_learning(learnings=[PAGE, RETRY])).ids,
    )
    await memory.configure(teams={"all": ["*"]})
    (twin,) = (await memory.append_learning(learnings=[PAGE], team="all")).ids
    await eve.credit([page, twin if join == "share" else retry], "bad")
    if join == "share":
        await memory.share_learning(page, "all")
    else:
        await memory.append_learning(replace_with=[PAGE], merged_from=[[page, retry]])
    who = {"grader" if undo == "retract" else "agent_id": "eve", "since": "2020-01-01"}
    assert [(await getattr(memory, undo)(**who, dry_run=dry)).retracted for dry in (True, False)] == [2, 2]
