"""Queries that name a time, and facts that time has overtaken."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.behaviour.support import checkpoint, ids, make_it_midday, recalled, write_many

OLD, NEW = "The bastion SSH port is 22", "The bastion SSH port changed to 2202 after the audit"


async def test_a_named_time_favours_its_records_and_hides_no_others(memory):
    await make_it_midday(memory)
    now = datetime.now(UTC)
    times = {
        "yesterday": now - timedelta(days=1),
        "two weeks ago": now - timedelta(days=14),
        "in March 2021": datetime(2021, 3, 15, tzinfo=UTC),
        "on 2021-04-02": datetime(2021, 4, 2, 12, tzinfo=UTC) + timedelta(hours=now.hour - 12),
    }
    written = {
        phrase: (
            await memory.append_journal(f"A deploy with quite a few troubles {n}", occurred_at=at, agent_id=n)
        ).id
        for n, (phrase, at) in enumerate(times.items())
    }
    await write_many(memory, "remember", [{"text": f"deploy {n}"} for n in range(20)])
    for phrase, id in written.items():
        hits = (await memory.recall(f"Which deploy was there {phrase}?", 3)).hits
        assert (hits[0].id, len(hits)) == (id, 3), phrase
        assert hits[0].score == hits[0].relevance * hits[0].credit_factor


@pytest.mark.parametrize(("zone", "day"), [("Pacific/Auckland", "2"), ("America/Lima", "1")])
async def test_a_named_day_is_that_of_the_spaces_zone(memory, zone, day):
    await memory.configure(timezone=zone)
    await memory.remember("The till was counted", occurred_at="2021-03-01T20:00:00Z", agent_id="a")
    await memory.remember("The till", agent_id="b")
    for asked in "12":
        first, _ = await recalled(memory, f"till on March {asked}, 2021")
        assert (first == "The till was counted") == (asked == day)


async def test_a_time_alone_gives_its_records_within_the_filters(memory):
    await make_it_midday(memory)
    yesterday = datetime.now(UTC) - timedelta(days=1)
    await memory.append_journal("The boiler broke", ["house"], occurred_at=yesterday)
    await memory.append_journal("The van came")
    await checkpoint(memory, "Was ill", sensitivity="sensitive")
    assert await recalled(memory, "What happened yesterday?") == ["The boiler broke"]
    assert await recalled(memory, "What did we do today?") == ["The van came"]
    assert await recalled(memory, "Which wombat came yesterday?") == ["The van came"]
    for filters in ({"not_tags": ["house"]}, {"since": yesterday + timedelta(hours=20)}, {"author": "x"}):
        assert await recalled(memory, "What happened yesterday?", **filters) == []
        assert await recalled(memory, "boiler yesterday", **filters) == []


async def test_a_time_with_any_verb_gives_its_records_and_those_with_the_verb_first(memory):
    await make_it_midday(memory)
    yesterday = datetime.now(UTC) - timedelta(days=1)
    texts = ["We shipped the parser", "The boiler was cold"]
    for n, text in enumerate(texts):
        await memory.append_journal(text, occurred_at=yesterday, agent_id=n)
    await memory.append_journal("The van came")
    for query in (
        "Yesterday?",
        "What did we decide yesterday?",
        "Who rang yesterday",
        "what broke yesterday",
    ):
        assert sorted(await recalled(memory, query)) == sorted(texts), query
    assert await recalled(memory, "What did we ship yesterday?") == texts
    assert await recalled(memory, "What did Alfred do yesterday?") == []


async def test_a_month_is_not_taken_for_a_typo(memory):
    await memory.remember("The marsh flooded")
    assert await recalled(memory, "wombat in March") == []


async def test_the_later_fact_comes_first_and_names_the_one_before_it(memory):
    written = [
        (await memory.remember(text, agent_id=n)).id
        for n, text in enumerate([OLD, NEW, "The bastion SSH port is now 2222, as agreed with the auditors"])
    ]
    hits = (await memory.recall("bastion SSH port")).hits
    assert ids(hits) == written[::-1]
    assert [hit.replaces for hit in hits] == [written[1], written[0], None]
    assert ids((await memory.recall("bastion SSH port", 1)).hits) == written[2:]


async def test_min_relevance_does_not_leave_the_outdated_fact_alone(memory):
    for n, text in enumerate([OLD, NEW]):
        await memory.remember(text, agent_id=n)
    _, old = hits = (await memory.recall("bastion SSH port")).hits
    assert (await memory.recall("bastion SSH port", min_relevance=old.relevance - 0.01)).hits == hits


@pytest.mark.parametrize(("index", "outcome"), [(0, "good"), (1, "bad")])
async def test_credit_overrules_the_order_of_writing(memory, index, outcome):
    written = [(await memory.remember(text, agent_id=text[-1])).id for text in (OLD, NEW)]
    await memory.credit([written[index]], outcome)
    assert await recalled(memory, "bastion SSH port") == [OLD, NEW]


async def test_later_is_by_when_it_occurred_or_was_last_stated(memory):
    other = "The bastion SSH port is 2202"
    await memory.remember(OLD)
    await memory.remember(other, occurred_at="2021-03-05T12:00:00Z")
    assert await recalled(memory, "bastion port") == [OLD, other]
    assert await recalled(memory, "bastion port in March 2021") == [other, OLD]
    await memory.remember(other, agent_id="b")
    assert await recalled(memory, "bastion port") == [other, OLD]


@pytest.mark.parametrize(
    "labels",
    [
        ({"key": "acme"}, {"key": "globex"}),
        ({"tags": ["acme"]}, {"tags": ["globex"]}),
        ({"metadata": {"customer": "acme"}}, {"metadata": {"customer": "globex"}}),
    ],
)
async def test_facts_with_other_labels_are_about_other_things(memory, labels):
    for text, label in zip((OLD, NEW), labels, strict=True):
        await memory.remember(text, **label)
    assert [hit.replaces for hit in (await memory.recall("bastion port")).hits] == [None, None]


@pytest.mark.parametrize("query", ["What happened on 2021-03-05?", "deploy on 2021-03-05"])
async def test_a_named_time_also_chooses_among_what_other_kinds_crowd_out(memory, query):
    day = {"occurred_at": "2021-03-05T12:00:00Z"}
    entry = await memory.append_journal("A deploy with quite a few troubles", occurred_at="2021-03-05")
    await write_many(memory, "append_journal", [{"text": f"deploy job{n}", "agent_id": n} for n in range(4)])
    await write_many(memory, "remember", [{"text": f"deploy host{n}", **day} for n in range(21)])
    assert entry.id in ids((await memory.get_context(query=query)).hits)
