"""The activity, the list of agents, and previews that take long."""

import asyncio
import re

import pytest

from fleetlore.console import activity, previews
from fleetlore.memory.call import HANDLERS
from tests.console.site import Page, read


async def facts_on_each_page(web, name="activity", **query):
    page, found = await read(web, name, **query), []
    while True:
        found.append([*map(int, re.findall(r"Fact (\d+)\.", page.text))])
        if not (older := [link for link in page.links if "cursor=" in link]):
            return found
        page = Page(await web.get(older[0]))


async def test_pages_give_each_change_once_and_read_only_so_many(web, memory, monkeypatch):
    for n in range(60):
        await memory.remember(f"Fact {n}.", agent_id="rare" if n % 25 == 0 else "busy")
    assert await facts_on_each_page(web) == [[*range(59, 9, -1)], [*range(9, -1, -1)]]
    monkeypatch.setattr(activity, "MOST_READ", 24)
    monkeypatch.setattr(activity, "_A_STEP", 8)
    assert await facts_on_each_page(web, agent="rare") == [[50], [25], [0]]


async def test_a_close_shows_its_receipt_and_a_sensitive_checkpoint_no_text(web, real_world, memory, ids):
    await memory.close_partition("ticket-1")
    text = (await read(web, "activity")).text
    assert "whose erasure is pending" in text and "A sensitive checkpoint" in text and "loan" not in text
    await real_world.drain()
    text = (await read(web, "activity", sort="closes and resets")).text
    assert "whose erasure is complete" in text and "refund" not in text


@pytest.mark.parametrize(("role", "bound"), [("agent", None), ("admin", "billing")])
async def test_the_feed_takes_the_rights_to_the_whole_space(web, memory, sign_in, role, bound):
    await memory.remember("The dock is shut.", agent_id="stranger")
    assert "stranger 0 learnings 1 write" in (await read(web, "agents")).text
    await sign_in(role, agent_id=bound)
    assert (await web.get("/console/activity")).status_code == 403
    assert "stranger" not in (await read(web, "agents")).text


async def test_agents_can_be_ordered_by_what_they_did(web, memory):
    ids = [
        (await memory.remember(f"Fact {n}.", agent_id=name)).id for n, name in enumerate(["c3", "c3", "a1"])
    ]
    await memory.using(agent_id="b2").credit(ids, "bad")
    for order, expected in [("name", "123"), ("writes", "312"), ("bad", "213"), ("last", "213")]:
        text = (await read(web, "agents", by=order)).text
        assert "".join(re.findall(r" [abc](\d) ", text)) == expected and "judged 0 good, 3 bad" in text


@pytest.fixture
def slow_retraction(app, monkeypatch):
    """Each run, which waits until its future is given a result."""
    runs, retract = [], HANDLERS["retract"]

    async def slowly(call, **arguments):
        runs.append(asyncio.get_running_loop().create_future())
        await runs[-1]
        return await retract(call, **arguments)

    monkeypatch.setitem(HANDLERS, "retract", slowly)
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 0.01)
    return runs


async def test_a_long_preview_runs_once_while_its_page_asks_again(web, ids, slow_retraction, monkeypatch):
    url = "/console/retract?grader=billing"
    for _ in range(2):
        response = await web.get(url)
        assert response.status_code == 202
        url = response.headers["refresh"].partition("url=")[2]
    (run,) = slow_retraction
    run.set_result(None)
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 30)
    assert "Retract 2 verdicts?" in (await web.get(url)).text


async def test_previews_are_few_and_end_when_nobody_waits(web, slow_retraction, monkeypatch):
    monkeypatch.setattr(previews, "_AT_ONCE", 1)
    await web.get("/console/retract?grader=a")
    assert (await web.get("/console/retract?grader=b")).status_code == 429
    monkeypatch.setattr(previews, "_ABANDONED_SECONDS", 0)
    await web.get("/console/retract?grader=a")
    assert slow_retraction[0].cancelled()
    assert (await web.get("/console/retract?grader=b")).status_code == 202


async def test_a_long_confirmation_goes_on_and_then_tells_how_it_ended(
    web, memory, ids, slow_retraction, monkeypatch
):
    monkeypatch.setattr(previews, "_ABANDONED_SECONDS", 0.001)
    response = await web.post("/console/retract?grader=billing", data={"once": "1"})
    url = response.headers["refresh"].partition("url=")[2]
    assert "It goes on even if you leave" in (await web.get(url)).text
    monkeypatch.setattr(previews, "_ABANDONED_SECONDS", 30)
    await web.get(url)
    (run,) = slow_retraction
    run.set_result(None)
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 30)
    assert "Retracted 2 verdicts." in (await web.get(url)).text
    assert not (await memory.list_verdicts()).verdicts
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 0.01)
    assert "no longer knows how that ended" in (await web.get(url.replace("once=1", "once=2"))).text


async def test_a_rare_graders_verdicts_are_read_a_stretch_at_a_time(web, memory, monkeypatch):
    for n in range(12):
        fact = await memory.remember(f"Fact {n}.")
        await memory.using(agent_id="rare" if n in (0, 3, 4) else "busy").credit([fact.id], "good")
    monkeypatch.setattr("fleetlore.console.verdicts.MOST_READ", 4)
    assert await facts_on_each_page(web, "verdicts", grader="rare") == [[], [4], [3, 0]]
    assert await facts_on_each_page(web, "verdicts", grader="nobody") == [[], [], []]


async def test_a_day_says_how_far_its_corrections_and_its_total_go(web, memory, monkeypatch):
    await memory.configure(change_limit=2)
    for n in range(3):
        await memory.remember(f"Fact {n}.")
    monkeypatch.setattr("fleetlore.console.reading.MOST_COUNTED", 2)
    text = (await read(web, "search", author="billing", since="2020-01-01")).text
    assert "wrote over 2 records" in text and "corrections are known only from" in text


async def test_an_agent_that_has_only_run_or_taken_notes_is_known(web, memory, sign_in):
    await memory.using(agent_id="runner").recall("any", run="ticket-1")
    await memory.remember_in_partition("task", "Row 5.", agent_id="noter")
    await sign_in("reader")
    for name, status in [("runner", 200), ("noter", 200), ("nobody", 404)]:
        assert (await web.get("/console/agent", params={"id": name})).status_code == status
