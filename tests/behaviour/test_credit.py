import math

import pytest

from fleetlore.errors import InvalidArgument
from tests.behaviour.support import KINDS, ids, make_it_midday, recalled, texts, write_kind, write_many

GOOD = ["good", "right", "correct", True, 1, 0.001, 10**400, "true", "+1", "2.5", "  GoOd\n"]
BAD = ["bad", "wrong", "failed", False, -1, -0.001, "false", "-3", " FALSE "]
NEITHER = [0, 0.0, -0.0, "0", math.nan, "nan", "", "ok", "yes", "not good", None, [1], {"good": 1}]


@pytest.fixture
async def id(memory):
    return (await memory.remember("The cache warms in a minute")).id


@pytest.fixture
async def rivals(memory):
    """Two facts that match "restart" equally well. Without credit, the later one leads."""
    return [(await memory.remember(f"Restart the {part}", agent_id=part)).id for part in ("cache", "queue")]


async def leader(memory):
    return (await memory.recall("restart", 1)).hits[0].id


async def counts(memory, id):
    credit = (await memory.get(id)).credit
    return credit.good, credit.bad, credit.good_warranted


async def test_each_form_of_a_verdict_counts_one(memory, id):
    for n, outcome in enumerate(GOOD, 1):
        assert (await memory.credit([id], outcome)).updated[0].good == n, outcome
    for n, outcome in enumerate(BAD, 1):
        assert (await memory.credit([id], outcome)).updated[0].bad == n, outcome
    assert await counts(memory, id) == (len(GOOD), len(BAD), 0)


async def test_anything_else_is_refused_with_the_accepted_forms(memory, id):
    for outcome in NEITHER:
        with pytest.raises(InvalidArgument, match=r"outcome: .*good, right, correct.*bad, wrong, failed"):
            await memory.credit([id], outcome)
    assert await counts(memory, id) == (0, 0, 0)


async def test_weight_is_finite_and_from_0_to_1000(memory, id):
    for weight in (-0.001, 1000.001, math.inf, math.nan, "heavy"):
        with pytest.raises(InvalidArgument, match="weight"):
            await memory.credit([id], "good", weight)
    for weight in (0, 1000, 0.1, 0.2):
        await memory.credit([id], "good", weight)
    assert await counts(memory, id) == (1000.3, 0, 0)


@pytest.mark.parametrize("kind", KINDS)
async def test_every_kind_takes_credit_and_gives_the_beta_mean(memory, kind):
    id = await write_kind(memory, kind, "Always warm the cache")
    before = await memory.get(id)
    await memory.credit([id], "good", 3)
    (updated,) = (await memory.credit([id], "bad")).updated
    (hit,) = (await memory.recall("cache", partitions=["scratch"])).hits
    assert (before.credit.mean, updated.id, updated.mean) == (0.5, id, pytest.approx(4 / 6))
    assert (hit.text, hit.credit.good, hit.credit.bad) == (before.text, 3, 1)


async def test_an_id_listed_twice_counts_once_and_unknown_ids_are_missing(memory, id):
    result = await memory.credit(["no such id", id, id, "-", "no such id"], "good")
    assert (ids(result.updated), result.missing) == ([id], ["no such id", "-"])
    assert await counts(memory, id) == (1, 0, 0)


async def test_being_recalled_earns_nothing(memory, id):
    assert await memory.recall("cache") == await memory.recall("cache")
    assert await counts(memory, id) == (0, 0, 0)


async def test_one_warrant_counts_once_for_each_record(memory, rivals):
    await memory.credit(rivals[:1], "good", 2, "ci/run/7")
    await memory.using(agent_id="other").credit(rivals, "good", 1, "ci/run/7")
    await memory.credit(rivals[1:], "good", 1, "ci/run/8")
    assert [await counts(memory, id) for id in rivals] == [(3, 0, 2), (2, 0, 2)]


async def test_only_a_good_verdict_with_outside_evidence_is_warranted(memory, id):
    for warrant in ("", "  ", id, f" {id.upper()} "):
        await memory.credit([id], "good", warrant=warrant)
    await memory.credit([id], "bad", warrant="ci/run/7")
    assert await counts(memory, id) == (4, 1, 0)
    await memory.credit([id], "good", warrant="ci/run/7")
    assert await counts(memory, id) == (5, 1, 1)


@pytest.mark.parametrize("cited", ["before the merge", "after the merge"])
async def test_a_warrant_counts_once_for_an_entry_by_whichever_id(world, memory, cited):
    await make_it_midday(memory)
    entry, second, third = [(await memory.append_journal("Deployed")).id for _ in range(3)]
    if cited == "after the merge":
        await world.drain()
    await memory.credit([second], "good", warrant="ci/run/7")
    await world.drain()
    for id in (entry, third):
        await memory.credit([id], "good", warrant="ci/run/7")
    assert await counts(memory, entry) == (3, 0, 1)


async def test_warrants_are_kept_for_audit_and_bounded_while_their_counter_is_exact(memory, id):
    cited = [f'run "{n}"\nof 运行' for n in range(120)]
    await memory.batch(
        [{"operation": "credit", "arguments": {"ids": [id], "outcome": 1, "warrant": w}} for w in cited * 2]
    )
    kept = texts((await memory.get(id)).warrants)
    assert 0 < len(kept) < 120
    assert kept == cited[-len(kept) :]
    assert await counts(memory, id) == (240, 0, 120)


async def test_credit_reorders_relevant_records(memory, rivals):
    assert await leader(memory) == rivals[1]
    await memory.credit(rivals[:1], "good")
    assert await leader(memory) == rivals[0]
    await memory.credit(rivals[:1], "bad", 1000)
    first, last = (await memory.recall("restart")).hits
    assert (first.id, first.relevance) == (rivals[1], last.relevance)
    assert first.score > last.score > 0


async def test_credit_never_brings_in_an_irrelevant_record(memory, id):
    await memory.remember("Restart the queue")
    await memory.credit([id], "good", 1000)
    assert await recalled(memory, "restart") == ["Restart the queue"]


@pytest.mark.parametrize("policy", [{}, {"credit_requires_warrant": True}, {"trusted_graders": ["bot"]}])
async def test_credit_lifts_a_record_from_far_below_k(memory, policy):
    await memory.configure(**policy)
    proven = (await memory.remember("Restart the queue slowly when it stalls", agent_id="old hand")).id
    await write_many(memory, "remember", [{"text": f"Restart {n}", "agent_id": n} for n in range(120)])
    assert proven not in ids((await memory.recall("restart", 100)).hits)
    await memory.credit([proven], "good", 20, "ci/run/7")
    assert await leader(memory) == proven


async def test_a_crowd_of_discredited_records_gives_way(memory):
    plain = (await memory.remember("Restart the queue slowly when it stalls", agent_id="old hand")).id
    crowd = await write_many(memory, "remember", [{"text": f"Restart {n}"} for n in range(250)])
    await memory.credit(crowd, "bad", 10)
    assert await leader(memory) == plain


async def test_policy_can_make_praise_worthless_without_a_warrant(memory, rivals):
    await memory.credit(rivals[:1], "good", 1000)
    await memory.configure(credit_requires_warrant=True)
    assert await leader(memory) == rivals[1]
    await memory.credit(rivals[:1], "good", warrant="ci/run/7")
    assert await leader(memory) == rivals[0]
    await memory.credit(rivals[:1], "bad", 2)
    assert await leader(memory) == rivals[1]


async def test_only_trusted_graders_move_the_ranking(world, memory, rivals):
    await memory.configure(trusted_graders=[7, "judge 判"])
    for stranger in (memory, world.connect(), memory.using(agent_id="judge")):
        await stranger.credit(rivals[:1], "good", 1000, "a claim")
        await stranger.credit(rivals[1:], "bad", 1000)
    assert await leader(memory) == rivals[1]
    await memory.using(agent_id="7").credit(rivals[:1], "good")
    assert await leader(memory) == rivals[0]
    await memory.using(agent_id="judge 判").credit(rivals[:1], "bad", 2)
    assert await leader(memory) == rivals[1]
    await memory.configure(trusted_graders=[])
    assert await leader(memory) == rivals[0]
