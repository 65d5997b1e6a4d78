"""Named runs: what is noted, what outcomes teach, trials, the holdout, and erasing it all."""

import asyncio
import random
from statistics import fmean, pstdev

import pytest

from fleetlore.errors import CapReached, Forbidden, InvalidArgument, NotFound
from fleetlore.memory.runs.intervals import contrast
from fleetlore.search.rank.effects import Effects
from fleetlore.search.rank.outcomes import Outcomes
from fleetlore.search.rank.query_fingerprint import of_words
from fleetlore.search.rank.verdict_weights import Lesson
from fleetlore.store.runs import all_runs
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import DAY, checkpoint, ids, make_it_midday
from tests.transfer.helpers import content, dump, load

RULES = ["Always greet the caller", "Never promise a date", "Always quote the ticket"]
TIPS = [f"For a stuck export try the {thing}" for thing in ("lock", "restart", "cache", "queue")]
QUERY = "the export is stuck"


async def write_tips(memory):
    return [(await memory.remember(tip, agent_id=tip)).id for tip in TIPS]


async def top(memory, k=1, **options):
    return ids((await memory.recall(QUERY, k, **options)).hits)


async def test_a_runs_reads_add_up_and_its_last_report_stands(world, memory):
    tips, (rule,) = await write_tips(memory), (await memory.append_learning(learnings=RULES[:1])).ids
    await memory.recall("lock", 1, run="zebrafinch 7")
    await memory.using(run="zebrafinch 7").get_context(query="quokka cache")
    judge = world.connect(agent_id="judge")
    reports = [
        await judge.report_outcome("zebrafinch 7", each, [tips[0], "quokka"])
        for each in ("passed", True, 0.25)
    ]
    assert [(each.status, each.outcome) for each in reports] == [
        ("added", 1),
        ("unchanged", 1),
        ("replaced", 0.25),
    ]
    run = await memory.get_run("zebrafinch 7")
    assert (run.shown, run.used, run.outcome) == ([tips[0], rule, tips[2]], tips[:1], 0.25)
    assert (run.agent_id, run.grader, run.held_out) == ("bot", "judge", False)
    assert (await memory.get(tips[0])).credit.bad == 0
    assert not world.holds("zebrafinch")
    assert not world.holds("quokka")
    assert (await judge.get_context(query="quokka cache")).hits  # it may not see all that the run did


async def test_what_cannot_be_a_report_is_refused(world, memory):
    with pytest.raises(NotFound, match="run"):
        await memory.report_outcome("unknown", True)
    for outcome in (-1, 2, "maybe", float("nan")):
        with pytest.raises(InvalidArgument, match="outcome"):
            await memory.report_outcome("unknown", outcome)
    with pytest.raises(Forbidden, match="run"):
        await world.with_token("reader").recall(run="mine")


@pytest.mark.parametrize("matters", [True, False])
async def test_outcomes_teach_only_if_they_depend_on_what_was_shown(real_world, matters):
    memory, chance = real_world.connect(agent_id="bot"), random.Random(1)
    await write_tips(memory)
    *_, last = before = await top(memory, 4)
    for n in range(200):
        shown = await top(memory, 2, run=n)
        await memory.report_outcome(n, last in shown if matters else chance.random() < 0.5)
    if matters:
        (hit,) = (await memory.recall(QUERY, 1)).hits
        assert (hit.id, hit.learned > 0) == (last, True)
        await memory.configure(distrusted_graders=["bot"])
    assert await top(memory, 4) == before


async def test_what_helped_like_runs_crowds_out_no_new_record_or_answer(real_world):
    memory = real_world.connect(agent_id="bot")
    await write_tips(memory)
    *_, helpful = await top(memory, 4)
    for n in range(200):
        await memory.report_outcome(n, helpful in await top(memory, 1, run=n))
    assert await top(memory) == [helpful]
    answer = await memory.remember("A stuck payroll export needs its calendar", agent_id="clerk")
    assert (await memory.recall(f"{QUERY} on payroll", 1)).hits[0].id == answer.id
    new = await memory.remember(QUERY, agent_id="newcomer")
    assert await top(memory) == [new.id]


async def test_what_a_run_used_counts_at_once_until_it_is_reworded_or_taken_back(memory):
    await write_tips(memory)
    *_, last = before = await top(memory, 4, run="a")
    for undo in ("retract", "rollback", "update"):
        await memory.using(agent_id="judge").report_outcome("a", "good", [last])
        assert await top(memory) == [last]
        if undo == "retract":
            assert (await memory.retract(grader="judge")).retracted == 1
        elif undo == "rollback":
            counts = [
                (await memory.rollback("judge", "2020-01-01", dry_run=dry)).retracted for dry in (True, False)
            ]
            assert counts == [1, 1]
        else:
            await memory.update(last, "For a stuck export try the lock and the restart and the rest")
        assert await top(memory) == before[:1]


async def test_a_rollback_brings_back_the_report_that_the_agent_replaced(memory):
    await memory.recall(run="a")
    await memory.report_outcome("a", "good")
    for outcome in (0, 0.1):
        await memory.using(agent_id="eve").report_outcome("a", outcome)
    await memory.rollback("eve", "2020-01-01")
    assert (await memory.get_run("a")).outcome == 1


async def test_an_agreeing_report_stands_when_the_first_is_taken_back(memory):
    await memory.recall(run="a")
    graders = [memory.using(agent_id=name) for name in ("eve", "judge", "eve")]
    statuses = [(await each.report_outcome("a", 1)).status for each in graders]
    assert statuses == ["added", "unchanged", "unchanged"]
    assert ((await memory.get_run("a")).grader, (await memory.impact()).reported) == ("judge", 1)
    await memory.rollback("eve", "2020-01-01")
    run = await memory.get_run("a")
    assert (run.outcome, run.grader) == (1, "judge")


async def test_a_bound_grader_reads_the_run_that_it_reported_without_what_is_private(world, memory):
    tip, *_ = await write_tips(memory)
    rules, desk = (
        (await memory.append_learning(learnings=RULES)).ids,
        world.with_token("agent", agent_id="desk"),
    )
    await memory.get_context(query="lock", run="a")
    await memory.configure(holdout=1)
    await memory.get_context(run="held")
    for name in ("a", "held"):
        with pytest.raises(NotFound, match="began or reported"):
            await desk.get_run(name)
        await desk.report_outcome(name, "good")
    await memory.report_outcome("a", "bad", [tip, *rules])
    await memory.forget(rules[:1])
    run, own = await desk.get_run("a"), await world.with_token("agent", agent_id="bot").get_run("a")
    assert (run.outcome, run.shown, run.used, own.shown) == (0, [tip], [tip], [*rules, tip])
    assert ((await desk.get_run("held")).left_out, (await memory.get_run("held")).left_out) == ([], rules)


async def test_a_token_for_one_user_gets_no_id_of_another_logbook_from_a_run(world, memory):
    note = await checkpoint(memory, "Exports a lot.")
    await memory.recall("exports", run="a", user_id="default")
    for user, shown in (("default", [note.id]), ("vic", [])):
        assert (await world.with_token("reader", user_id=user).get_run("a")).shown == shown


@pytest.mark.parametrize(
    "policy",
    [{"trusted_graders": ["desk"]}, {"distrusted_graders": ["bot"]}, {"credit_requires_warrant": True}],
)
async def test_a_report_or_verdict_that_does_not_count_says_so(memory, policy):
    await memory.configure(**policy)
    tip, desk = (await memory.remember(TIPS[0])).id, memory.using(agent_id="desk")
    await memory.recall(QUERY, run="r")
    for key in ("first", "first", "again"):
        assert not (await memory.report_outcome("r", "good", idempotency_key=key)).counts
    run = await memory.get_run("r")
    assert (run.outcome, run.grader, run.uncounted, (await memory.impact()).reported) == (None, None, 1, 0)
    assert (await desk.report_outcome("r", "good", warrant="ticket closed")).counts
    assert (await desk.report_outcome("r", 0.5)).counts
    assert (await memory.get_run("r")).outcome == 0.5
    assert not (await memory.credit([tip], "good")).counts
    assert (await desk.credit([tip], "good", warrant="ticket closed")).counts
    assert (await desk.credit([tip], "bad")).counts


async def test_an_outcome_follows_a_rule_to_its_heir(memory):
    old = (await memory.append_learning(learnings=["Always clear a stuck export"])).ids
    await memory.recall(QUERY, run="a")
    (heir,) = (await memory.append_learning(replace_with=["Always unlock things"], merged_from=[old])).ids
    await memory.report_outcome("a", "good", old)
    assert await top(memory) == [heir]


async def test_a_process_drops_the_outcomes_of_an_entry_whose_number_passed_to_another(memory):
    first = await memory.append_journal(TIPS[0], wait=True, agent_id="first")
    await memory.append_journal(TIPS[0], wait=True, agent_id="second")
    await memory.recall(QUERY, run="a")
    await memory.report_outcome("a", "good", [first.id])
    assert (await memory.recall(QUERY)).hits[0].learned > 0
    await memory.forget(agent_id="first")
    assert (await memory.recall(QUERY)).hits[0].learned == 0


async def test_a_held_out_run_gets_only_the_persons_notes_and_pinned_rules(memory):
    await write_tips(memory)
    rules, note = (
        (await memory.append_learning(learnings=RULES)).ids,
        await checkpoint(memory, "Exports a lot."),
    )
    await memory.pin_learning(rules[1])
    await memory.configure(holdout=1)
    context = await memory.get_context(query=QUERY, run="a", user_id="default")
    assert (context.held_out, ids(context.learnings), ids(context.hits)) == (True, rules[1:2], [note.id])
    assert (await memory.get_run("a")).left_out == [rules[0], rules[2]]
    assert (await top(memory, run="b", kinds=["fact"]), len(await top(memory, kinds=["fact"]))) == ([], 1)


async def test_impact_finds_the_lift_and_keeps_its_past_when_a_record_goes(real_world):
    memory = real_world.connect(agent_id="bot")
    await make_it_midday(memory)
    await memory.configure(holdout=0.5)
    tip = (await memory.remember(TIPS[0])).id
    for n in range(200):
        await memory.report_outcome(n, 0.9 if await top(memory, run=n) else 0.2)
    await memory.recall(run="unreported")
    found = await memory.impact()
    assert (found.runs, found.reported, [day.runs for day in found.by_day]) == (201, 200, [201])
    assert 0.4 < found.lift.low < found.lift.value == pytest.approx(0.7)
    assert [(each.id, each.shown) for each in found.records] == [(tip, 200 - found.lift.held_out)]
    await memory.forget([tip])
    assert await memory.impact() == found.model_copy(update={"records": []})
    assert (await memory.impact(agent_id="other")).runs == (await memory.impact(until="2020-01-01")).runs == 0


async def test_a_fact_gets_no_credit_for_a_rise_that_it_had_no_part_in(real_world):
    memory, chance = real_world.connect(agent_id="bot"), random.Random(1)
    always = (await memory.remember("When the export is stuck, tell the customer")).id
    helpful, idle, *_ = await write_tips(memory)
    for n in range(300):
        shown = await top(memory, 3, run=n)
        await memory.report_outcome(n, min(n / 500 + 0.3 * (helpful in shown) + chance.random() / 10, 1))
        await memory.recall("tell the customer", 1, run=f"other {n}")
        await memory.report_outcome(f"other {n}", n / 300)
    effects = {each.id: each for each in (await memory.impact()).records}
    assert effects[helpful].effect == pytest.approx(0.3, abs=0.1)
    for each in (effects[always], effects[idle]):
        assert each.effect is None or each.low < 0


@pytest.mark.parametrize("policy", [{"trusted_graders": ["desk"]}, {"credit_requires_warrant": True}])
async def test_reports_that_do_not_count_push_out_none_that_does(memory, policy):
    await memory.configure(**policy)
    await memory.recall(QUERY, run="r")
    await memory.using(agent_id="desk").report_outcome("r", 0.75, warrant="ticket closed")
    for stranger, outcome in (("a", 0.9), ("b", 1), ("c", 0.8)):
        await memory.using(agent_id=stranger).report_outcome("r", outcome)
    run = await memory.get_run("r")
    assert (run.outcome, run.grader, (await memory.impact()).success) == (0.75, "desk", 0.75)


def test_the_interval_holds_at_every_look():
    chance, held = random.Random(7), 0
    for _ in range(40):
        treated = [chance.random() < 0.8 for _ in range(1000)]
        outcomes = [chance.random() < 0.4 for _ in treated]
        looks = (contrast(outcomes[:n], treated[:n]).bounds for n in range(50, 1001, 50))
        held += all(low <= 0 <= high for low, high in looks)
    assert held >= 38


async def test_trials_withhold_the_rule_that_harms_and_a_backup_keeps_that(real_world, tmp_path):
    memory = real_world.connect(agent_id="bot")
    await memory.configure(rule_trials=0.3)
    bad, *good = (await memory.append_learning(learnings=RULES)).ids
    for n in range(200):
        await memory.report_outcome(
            n, bad not in ids((await memory.get_context(query=QUERY, run=n)).learnings)
        )
    await memory.pin_learning(good[0])
    path = await dump(real_world, tmp_path / "a")
    await load(real_world, path, "copy")
    assert content(await dump(real_world, tmp_path / "b", "copy")) == content(path)
    for each in (memory, memory.using(space="copy")):
        assert ids((await each.get_context()).learnings) == good
        (worst,) = (await each.impact(order="harm", limit=1)).records
        assert (worst.id, worst.high < 0) == (bad, True)
        await each.pin_learning(bad)
        assert ids((await each.get_context()).learnings) == [bad, *good]
    assert not await audit(Space(real_world.store, "copy"))


async def test_verdicts_withhold_only_a_rule_that_they_single_out_for_like_queries(memory):
    rules = (await memory.append_learning(learnings=RULES)).ids
    for _ in range(5):
        await memory.credit(rules, "bad", query=QUERY)
    rules += (await memory.append_learning(learnings=["Always sign off"])).ids  # it had no part in those
    assert ids((await memory.get_context(query=QUERY)).learnings) == rules
    for outcome in ["good"] * 30 + ["bad"] * 15:
        await memory.credit(rules[:1], outcome, query=QUERY)
    assert ids((await memory.get_context(query=QUERY)).learnings) == rules[1:]
    assert ids((await memory.get_context(query="reset a password")).learnings) == rules


async def test_a_persons_erasure_takes_their_runs_queries(world, memory):
    (term,) = of_words("zebrafinch", ("en",))
    await memory.recall("zebrafinch", run="a", user_id="ann-7")
    await memory.report_outcome("a", True)
    assert world.holds(term.decode())
    await memory.forget_user("ann-7")
    await world.drain()
    assert not world.holds(term.decode())
    assert (await memory.get_run("a")).outcome == 1


async def test_runs_go_by_number_and_by_age_and_leave_no_key(fake_world):
    memory = fake_world.connect()
    await memory.configure(run_limit=3, run_retention_days=2)
    for n in range(5):
        await memory.recall(f"query {n}", run=n)
        await memory.report_outcome(n, True)
    assert (await memory.impact()).runs == 3
    await fake_world.advance(2 * DAY)
    with pytest.raises(NotFound):
        await memory.report_outcome(4, False)
    await fake_world.drain()
    assert not [key for key in fake_world.contents() if b":run" in key]


async def test_a_token_cannot_cite_what_it_cannot_reach(world, memory):
    rules = (await memory.append_learning(learnings=RULES)).ids
    await memory.recall(run="a")
    await world.with_token("agent", agent_id="eve").report_outcome("a", "bad", rules)
    assert (await memory.get_run("a")).used == []


async def test_a_reworded_rule_is_a_repeat(memory):
    saved = await memory.append_learning(learnings=["Always check the invoice number before you send it"])
    again = await memory.append_learning(
        learnings=[
            "Always check the invoice numbers before you send it!",
            "Never check the invoice number before you send it",
        ]
    )
    assert (again.ids[0], again.added) == (saved.ids[0], 1)


@pytest.mark.parametrize(
    ("rule", "rewording"),
    [
        ("Always check the invoice", "Always check the invoices"),
        (
            "Always compare the invoice total with the signed order before billing",
            "compare the invoice total",
        ),
        ("发送发票之前，请务必核对发票号码和客户地址", "发送发票之前务必核对发票号码和客户地址"),
    ],
)
async def test_a_rewording_is_a_repeat_though_it_is_sent_at_the_same_moment(memory, rule, rewording):
    await memory.append_learning(learnings=RULES)
    first, second = await asyncio.gather(
        *(memory.append_learning(learnings=[each]) for each in (rule, rewording))
    )
    assert (second.ids, second.added) == (first.ids, 0)


async def test_a_full_list_can_drop_its_least_helpful_unpinned_rule(memory):
    await memory.configure(learnings_cap=3, on_cap="evict")
    pinned, plain, failed = (await memory.append_learning(learnings=RULES)).ids
    await memory.pin_learning(pinned)
    await memory.credit([pinned, failed], "bad")
    for text, expected in (("Always sign off", failed), ("Never guess a price", plain)):
        for _ in ("once", "replayed"):
            saved = await memory.append_learning(learnings=[text], idempotency_key=text)
            assert (saved.count, saved.evicted) == (3, [expected])
    with pytest.raises(CapReached):
        await memory.append_learning(
            learnings=["Always page lists", "Never retry a refund", "Always cite a source"]
        )


async def test_a_late_verdict_follows_a_rule_to_its_heir(memory):
    old = (await memory.append_learning(learnings=RULES[:2])).ids
    (heir,) = (await memory.append_learning(replace_with=RULES[2:], merged_from=[old[:1]])).ids
    given = await memory.credit(old, "good")
    assert (ids(given.updated), given.missing) == ([heir], old[1:])


async def test_the_words_of_a_template_do_not_bury_the_only_direct_answer(memory):
    for topic in ("parcel", "login", "receipt", "discount", "upgrade"):
        tip = await memory.remember(f"With a {topic} case, read its runbook", agent_id=topic)
        for _ in range(5):
            await memory.credit([tip.id], "good", query=f"caller reports trouble with {topic}")
    new = await memory.remember("With a voucher case, read its runbook", agent_id="new")
    assert (await memory.recall("caller reports trouble with voucher")).hits[0].id == new.id


async def test_queries_with_the_same_best_matches_teach_each_other_in_any_words(world, memory):
    tips = [f"A stuck export, or jammed upload, needs the {fix}" for fix in ("lock", "queue", "disk")]
    for number, tip in enumerate(tips):
        await memory.remember(tip, agent_id=f"author{number}")
    await memory.recall("stuck export", run="first")
    await memory.report_outcome("first", 0.25)
    await memory.recall("jammed upload", run="second")
    _, second = [run async for run in all_runs(Space(world.store, "default"))]
    assert second.expected == 0.25


def test_a_prediction_rests_on_the_runs_own_luck_once_a_space_has_many_runs():
    chance, effects = random.Random(0), {place: 0.3 - 0.1 * place for place in range(6)}
    places, predictions = {str(place): place for place in effects}, {10: [], 20_000: []}
    for runs, made in predictions.items():
        for _ in range(400):
            outcomes = Outcomes(runs=runs, effects=effects, places=places)
            relevance = {place: 1 - place / 10 for place in effects}
            tried = Effects(outcomes, str(chance.random()), relevance)
            scores = {at: own * tried.added_to(Lesson(), at).factor for at, own in relevance.items()}
            outcomes.luck = tried.luck(2)
            made.append(outcomes.predicted([*map(str, sorted(scores, key=scores.get)[-2:])]))
    # Here the best matches also seem the most helpful, as they would if they came with easy tasks.
    assert fmean(predictions[10]) > 0.15
    assert abs(fmean(predictions[20_000])) < 0.03 < pstdev(predictions[20_000])
