import pytest

from fleetlore.errors import CapReached, InvalidArgument, NotALearning, VersionConflict
from tests.behaviour.support import exists, ids, recalled, texts

PAGE, RETRY, PIN = "Always page long lists", "Retry a timeout once", "Pin every dependency"
FACT = "Norvik AB (norvik.example) is a shipping firm in Malmö"


def rules(count):
    return [f"Always check step {n} before a deploy" for n in range(count)]


async def stored(memory, agent_id=None):
    return texts((await memory.get_learnings(agent_id)).learnings)


async def test_an_agent_starts_with_none(memory):
    got = await memory.get_learnings()
    assert (got.learnings, got.count, got.cap, got.version) == ([], 0, 25, 0)


async def test_appends_keep_their_order_and_raise_the_version(memory):
    first = await memory.append_learning("bot", [PAGE, RETRY])
    second = await memory.append_learning("bot", [PIN])
    got = await memory.get_learnings("bot")
    assert (first.success, first.count, second.count) == (True, 2, 3)
    assert 0 < first.version < second.version == got.version
    assert texts(got.learnings) == [PAGE, RETRY, PIN]
    assert ids(got.learnings) == first.ids + second.ids


async def test_a_number_and_its_text_are_one_agent_echoed_as_given(memory):
    assert (await memory.append_learning(7, [PAGE])).agent_id == 7
    saved = await memory.append_learning("7", [RETRY])
    assert (saved.agent_id, saved.count) == ("7", 2)
    assert await stored(memory, 7) == [PAGE, RETRY]


async def test_agent_zero_is_an_agent(memory):
    await memory.append_learning(0, [PAGE])
    assert (await stored(memory, "0"), await stored(memory)) == ([PAGE], [])


async def test_only_a_recall_that_names_the_agent_sees_them(memory):
    await memory.append_learning(learnings=[PAGE])
    other = memory.using(agent_id="other")
    assert await recalled(memory, "page") == [PAGE]
    assert await recalled(other, "page") == []
    assert await recalled(other, "page", agent_id="bot") == [PAGE]


async def test_a_caller_with_no_agent_must_name_one(world):
    with pytest.raises(InvalidArgument, match="agent_id"):
        await world.connect().append_learning(learnings=[PAGE])


@pytest.mark.parametrize("lists", [{}, {"learnings": [PAGE], "replace_with": [RETRY]}])
async def test_exactly_one_list_is_needed(memory, lists):
    with pytest.raises(InvalidArgument, match="exactly one"):
        await memory.append_learning(**lists)


async def test_a_repeat_is_skipped_whatever_its_case_and_spacing(memory):
    first = await memory.append_learning(learnings=[PAGE])
    again = await memory.append_learning(learnings=[RETRY, "  always  PAGE\tlong lists ", RETRY.upper()])
    assert again.count == 2
    assert again.ids[1:] == [first.ids[0], again.ids[0]]
    assert await stored(memory) == [PAGE, RETRY]


async def test_a_batch_past_the_cap_is_refused_whole(memory):
    before = await memory.append_learning(learnings=rules(24))
    with pytest.raises(CapReached):
        await memory.append_learning(learnings=[PAGE, RETRY])
    got = await memory.get_learnings()
    assert (texts(got.learnings), got.version) == (rules(24), before.version)
    assert (await memory.append_learning(learnings=[PAGE])).count == 25
    assert (await memory.append_learning(learnings=[PAGE])).count == 25


async def test_a_replacement_past_the_cap_is_refused_whole(memory):
    await memory.append_learning(learnings=[PAGE])
    with pytest.raises(CapReached):
        await memory.append_learning(replace_with=rules(26))
    assert await stored(memory) == [PAGE]


async def test_the_cap_error_says_what_to_do_and_what_to_drop(memory):
    await memory.configure(learnings_cap=4, hygiene="off")
    saved = await memory.append_learning(learnings=[PAGE, RETRY, PIN, FACT])
    await memory.credit([saved.ids[0]], "good")
    await memory.credit([saved.ids[2]], "bad")
    with pytest.raises(CapReached) as refusal:
        await memory.append_learning(learnings=rules(1))
    error = refusal.value
    assert "replace_with" in error.message
    assert f"expected_version={saved.version}" in error.message
    assert (error.code, error.retryable, error.details["version"]) == ("cap_reached", False, saved.version)
    assert [entry["text"] for entry in error.details["learnings"]] == [PAGE, RETRY, PIN, FACT]
    assert [entry["text"] for entry in error.details["drop_candidates"]][:2] == [FACT, PIN]


async def test_lowering_the_cap_drops_nothing_and_lets_the_list_be_consolidated(memory):
    await memory.append_learning(learnings=[PAGE, RETRY, PIN])
    await memory.configure(learnings_cap=2)
    assert await stored(memory) == [PAGE, RETRY, PIN]
    with pytest.raises(CapReached):
        await memory.append_learning(learnings=rules(1))
    assert (await memory.append_learning(replace_with=[PIN, PAGE])).count == 2


async def test_replacing_keeps_the_id_and_credit_of_what_it_keeps(memory):
    page, retry = (await memory.append_learning(learnings=[PAGE, RETRY])).ids
    await memory.credit([retry], "good", 3)
    await memory.append_learning(replace_with=[PIN, RETRY])
    pin, kept = (await memory.get_learnings()).learnings
    assert (pin.text, kept.id, kept.credit.good) == (PIN, retry, 3)
    assert not await exists(memory, page)
    assert await recalled(memory, "page") == []


async def test_replacing_may_mend_the_case_of_an_entry(memory):
    (id,) = (await memory.append_learning(learnings=[PAGE.lower()])).ids
    await memory.credit([id], "good", warrant="run 4")
    await memory.append_learning(replace_with=[PAGE])
    got = await memory.get(id)
    assert (got.text, got.credit.good, texts(got.warrants)) == (PAGE, 1, ["run 4"])
    assert await recalled(memory, "page") == [PAGE]


async def test_an_empty_replacement_clears(memory):
    before = await memory.append_learning(learnings=[PAGE])
    cleared = await memory.append_learning(replace_with=[])
    assert (cleared.count, cleared.ids, await stored(memory)) == (0, [], [])
    assert cleared.version > before.version


async def test_a_stale_version_does_not_drop_a_concurrent_append(memory):
    read = await memory.append_learning(learnings=[PAGE])
    latest = await memory.append_learning(learnings=[RETRY])
    with pytest.raises(VersionConflict):
        await memory.append_learning(replace_with=[PIN], expected_version=read.version)
    assert await stored(memory) == [PAGE, RETRY]
    await memory.append_learning(replace_with=[PIN], expected_version=latest.version)
    assert await stored(memory) == [PIN]


async def test_a_stale_version_does_not_bring_back_a_forgotten_entry(memory):
    read = await memory.append_learning(learnings=[PAGE, RETRY])
    await memory.forget(read.ids[:1])
    with pytest.raises(VersionConflict):
        await memory.append_learning(replace_with=[PAGE, RETRY, PIN], expected_version=read.version)
    assert await stored(memory) == [RETRY]


@pytest.mark.parametrize(
    ("entry", "operation"),
    [
        (FACT, "remember"),
        ("Dana Roe joined Initech", "remember"),
        ("Globex: 40 seats, 3 admins", "remember"),
        ("Mar 3 sweep: nothing new", "append_journal"),
        ("user likes short replies", "append_checkpoint, but only if the person asked"),
    ],
)
async def test_what_is_no_rule_refuses_the_batch_and_names_the_operation(memory, entry, operation):
    with pytest.raises(NotALearning, match=f"Entry 2: .* Use {operation}") as refusal:
        await memory.append_learning(learnings=[PAGE, entry])
    assert [found["text"] for found in refusal.value.details["entries"]] == [entry]
    assert await stored(memory) == []


async def test_a_refused_replacement_names_each_entry_and_keeps_the_list(memory):
    await memory.append_learning(learnings=[PAGE])
    with pytest.raises(NotALearning) as refusal:
        await memory.append_learning(replace_with=[FACT, RETRY, "Mar 3 sweep: nothing new"])
    assert [found["index"] for found in refusal.value.details["entries"]] == [0, 2]
    assert await stored(memory) == [PAGE]


async def test_a_rule_may_name_a_tool_and_a_threshold(memory):
    saved = await memory.append_learning(learnings=["Stripe lists stop at 100 rows, so always page"])
    assert (saved.count, saved.warnings) == (1, [])


@pytest.mark.parametrize(("hygiene", "warnings"), [("warn", 1), ("off", 0)])
async def test_policy_can_soften_hygiene(memory, hygiene, warnings):
    await memory.configure(hygiene=hygiene)
    assert len((await memory.append_learning(learnings=[PAGE, FACT])).warnings) == warnings
    assert await stored(memory) == [PAGE, FACT]


async def test_a_lone_surrogate_refuses_the_batch_cleanly(world, memory):
    with pytest.raises(InvalidArgument, match=r"learnings\.1.*Unicode"):
        await memory.append_learning(learnings=[PAGE, "Never cut \ud83d in half"])
    assert world.contents() == {}
