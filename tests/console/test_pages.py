"""What the pages show, and what their controls do."""

import asyncio
import logging
import re

import httpx
import pytest

from fleetlore.app import create_app
from fleetlore.console import partitions
from tests.console.site import MARKUP, ORIGIN, Page, crawl, lasting, offered, read, seed
from tests.world import FakeWorld


async def search(web, **form):
    return Page((await web.post("/console/find", data=form)).raise_for_status()).text


async def test_an_empty_store_explains_itself_on_every_page(web):
    pages = await crawl(web)
    del pages["/console/erase?space=default"]  # a form
    assert len(pages) >= 13
    assert all(("div", {"class": "card empty"}) in page.elements for page in pages.values())


async def test_looking_changes_nothing(web, real_world, ids):
    before = lasting(real_world)
    pages = await crawl(web)
    for url in [f"/console/unmerge?id={ids.merged}", "/console/consent?user=user-1&automatic_saving=on"]:
        await web.get(url)
    assert offered(pages) >= {"close", "reset", "forget", "consent", "unmerge"}
    assert lasting(real_world) == before


async def test_search_gives_the_reasons_for_its_ranking(web, memory, ids):
    hits = (await memory.recall("check refund", partitions=["ticket-1"], user_id="user-1")).hits
    text = await search(web, query="check refund", agent="billing", user="user-1")
    places = [text.index(hit.body or hit.text) for hit in hits]
    assert len(hits) == 6 and places == sorted(places)
    for hit in hits:
        assert f"{hit.score:.2f} {hit.relevance:.2f} relevance × {hit.credit_factor:.2f} credit" in text
    assert "Stems matched check refund Lifted by its verdicts: 3 good, 0 bad, 3 warranted" in text
    assert "Lowered by its verdicts: 0 good, 2 bad" in text


async def test_search_by_kind(web, memory):
    assert "Nothing matches" in await search(web, query="refund", kind="partition")
    await seed(memory)
    text = await search(web, query="refund", kind="partition")
    assert "timed out" in text and "5 days" not in text
    text = await search(web, query="refund", kind="earlier")
    assert "9 days" in text and "5 days" not in text


async def test_search_says_when_it_leaves_partitions_out(web, memory, monkeypatch):
    monkeypatch.setattr("fleetlore.console.search._MOST_SCOPES", 10)
    for i in range(12):
        await memory.remember_in_partition(f"p{i}", f"note{i}")
    text = await search(web, query="note0 note11")
    assert "partition:p11" in text and "partition:p0" not in text and "2 older partitions left out" in text
    assert "partition:p0" in await search(web, query="note0", partition="p0")


async def test_a_query_reaches_no_log(web, ids, caplog):
    with caplog.at_level(logging.DEBUG):
        await search(web, query="zebrafish")
    assert "recall over console" in caplog.text and "zebrafish" not in caplog.text


async def test_learnings_show_their_track_record(web, ids):
    assert "billing 2 of 25" in (await read(web, "learnings")).text
    assert "80% 3 good, 0 bad" in (await read(web, "learnings", agent="billing")).text


async def test_a_fact_shows_its_earlier_values(web, ids):
    assert "9 days" not in (await read(web, "facts")).text
    assert "9 days. earlier value" in (await read(web, "record", id=ids.fact)).text


async def test_sensitive_checkpoints_are_shown_on_request(web, ids):
    assert "loan" not in (await read(web, "logbooks", user="user-1")).text
    assert "loan" in (await read(web, "logbooks", user="user-1", sensitive=1)).text


async def test_paging_reaches_every_record_once(web, memory):
    for i in range(30):
        await memory.remember_in_partition("a&b", f"note-{i}.")
    first = await read(web, "partitions", name="a&b")
    (older,) = [link for link in first.links if "cursor=" in link]
    text = first.text + Page(await web.get(older)).text
    assert [text.count(f"note-{i}.") for i in range(30)] == [1] * 30


async def test_a_long_list_has_pages_and_a_filter(web, memory):
    await memory.batch([{"operation": "open_partition", "arguments": {"name": f"p{i}"}} for i in range(205)])
    assert "Page 1 of 5" in (await read(web, "partitions")).text
    pages = [(await read(web, "partitions", page=page)).text for page in range(1, 6)]
    assert re.findall(r" p(\d+) ", " ".join(pages)) == [str(i) for i in range(205)]
    assert (await read(web, "partitions", page=99)).text == pages[-1]
    assert "1 of 205 names p99 " in (await read(web, "partitions", filter="P99")).text


async def test_markup_in_text_and_names_stays_text(web, real_world):
    memory = real_world.connect(space=MARKUP, agent_id=MARKUP)
    await seed(memory, user=MARKUP, partition=MARKUP + "\n\0", extra=MARKUP)
    pages = await crawl(web)
    action = min(url for page in pages.values() for url in page.forms if "find?space=%3C" in url)
    found = Page(await web.post(action, data={"query": MARKUP, "user": MARKUP}))
    assert found.fields["query"] == MARKUP and f"5 days.{MARKUP}" in found.text
    assert offered(pages) >= {"close", "reset", "forget", "record"}
    for page in [found, *pages.values()]:
        assert not [tag for tag, each in page.elements if tag in ("script", "img") or "onfocus" in each]


async def test_forgetting_a_contribution_spares_its_entry(web, memory, ids):
    assert "erases 2 records" in (await read(web, "forget", id=ids.entry)).text
    asked = await read(web, "forget", id=ids.merged)
    assert "Retried the 14" in asked.text and "erases 2" not in asked.text
    await web.post(f"/console/forget?id={ids.merged}", data=asked.fields)
    assert (await memory.get(ids.entry)).count == 1


async def test_a_confirmation_sent_twice_acts_once(web, memory, ids):
    form = (await read(web, "reset", user="user-1")).fields
    await web.post("/console/reset?user=user-1", data=form)
    await memory.append_checkpoint(
        "Later", "Saved after.", "normal", "c", user_id="user-1", memory_generation=1
    )
    await web.post("/console/reset?user=user-1", data=form)
    assert [hit.title for hit in (await memory.recall(kinds=["checkpoint"], user_id="user-1")).hits] == [
        "Later"
    ]


@pytest.mark.parametrize(
    ("url", "body", "status", "cause"),
    [
        ("/console/record", None, 422, "lacks its “id”"),
        ("/console/record?id=none", None, 404, "no such record"),
        ("/console/close?name=none", None, 404, "no such partition"),
        ("/console/journal?cursor=x", None, 422, "no page of the list"),
        ("/?space=" + "x" * 201, None, 413, "Space"),
        ("/console/consent?user=u", b"automatic_saving=on", 404, "Nothing is known by this id"),
        ("/console/impact?since=x", None, 422, "From"),
        ("/console/open-run", b"name=ticket-1", 404, "No run is known"),
        ("/console/pin?id=none", b"pinned=maybe", 422, "Pinned"),
        ("/console/find", b"query=%ff", 422, "UTF-8"),
        ("/console/find", b"query=" + b"x" * 300_000, 413, "256 KiB"),
        ("/console/find", b"query=" + b"x" * 4000, 413, "1,000 bytes"),
        ("/console/find", b"where=acme", 422, "customer=acme"),
        ("/console/find", b"since=yesterday", 422, "From"),
        ("/console/find", b"kind=note", 422, "Kind"),
        ("/console/search?q=AAAA", None, 404, "Enter them again"),
        ("/console/history?q=é", None, 404, "Enter them again"),
        ("/console/receipt?id=none", None, 404, "no such receipt"),
        ("/console/retract", None, 422, "exactly one"),
        ("/console/verdicts?since=2024", None, 422, "From"),
        ("/console/activity?cursor=0-0", None, 422, "no page of the list"),
        ("/console/activity?sort=x", None, 422, "Sort"),
        ("/console/erase", b"user=+", 422, "Give a user id"),
        ("/console/erase", b"phrases=%2B%2B", 422, "Phrases"),
        ("/console/rollback?agent=a", None, 422, "lacks its “since”"),
        (
            "/console/rollback?agent=a&since=2199-01-01&until=2198-01-01",
            None,
            422,
            "The end lies before the start",
        ),
        ("/console/agent?id=+", None, 422, "empty"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_bad_input_gets_a_page_that_names_the_cause(web, url, body, status, cause):
    response = await web.request("POST" if body else "GET", url, content=body)
    assert response.status_code == status and "text/html" in response.headers["content-type"]
    assert cause in Page(response).text and not re.search("[a-z]_[a-z]", Page(response).text)


async def test_only_somebody_who_is_there_can_be_reset(web, memory, ids):
    refused = await web.post("/console/reset", params={"user": "user-1 "})
    assert refused.status_code == 404 and "“user-1␣”" in refused.text
    await memory.set_consent("user-1 ", "on")
    assert "user-1␣ 0 checkpoints" in (await read(web, "logbooks", user="user-1 ")).text


async def test_a_partition_that_is_reopened_during_the_close_stays(web, memory, ids, monkeypatch):
    form, find = (await read(web, "close", name="ticket-1")).fields, partitions.find_partition

    async def overtaken(visit, name):
        found = await find(visit, name)
        await memory.close_partition(name)
        await memory.open_partition(name)
        return found

    monkeypatch.setattr(partitions, "find_partition", overtaken)
    assert "opened afresh" in (await web.post("/console/close?name=ticket-1", data=form)).text
    assert (await memory.list_partitions()).partitions[0].status == "open"


async def test_a_partition_that_is_older_than_the_fences_closes(web, real_world, memory, ids):
    await memory.forget(tag="anything")
    root = real_world.store.keys.root("default")
    await real_world.store.command(root, "DEL", f"{root}0:fences")  # as a week does
    form = (await read(web, "close", name="ticket-1")).fields
    assert "The partition is closed" in (await web.post("/console/close?name=ticket-1", data=form)).text
    assert (await memory.list_partitions()).partitions[0].status == "closed"


async def test_anyones_close_shows_its_receipt(web, real_world, memory, ids):
    receipt = await memory.close_partition("ticket-1")
    assert "Erasure pending" in (await read(web, "partitions", name="ticket-1")).text
    assert "1 erasure task waits" in (await read(web, "erasures")).text
    await real_world.drain()
    assert "Erasure complete" in (await read(web, "partitions", name="ticket-1")).text
    assert "No erasure task is due" in (await read(web, "erasures")).text
    assert "is complete" in (await read(web, "receipt", id=receipt.receipt_id)).text


async def test_an_erased_record_shows_its_tombstone(web, memory, ids):
    await memory.forget([ids.fact])
    response = await web.post("/console/find", data={"query": ids.fact})
    assert response.status_code == 410 and "Reason forgotten" in Page(response).text


async def test_times_and_days_are_the_spaces(web, memory):
    await memory.configure(timezone="Asia/Tokyo")
    fact = await memory.remember("The shop opened.", occurred_at="2024-03-01T20:00:00Z")
    assert "2024-03-02 05:00:00 JST" in (await read(web, "record", id=fact.id)).text
    assert "shop opened" in await search(web, since="2024-03-02", until="2024-03-02")


async def test_a_window_takes_in_the_second_that_it_ends_with(web, memory, ids):
    latest = (await memory.list_verdicts()).verdicts[0].at.strftime("%Y-%m-%dT%H:%M:%S")
    assert "bad × 2" in (await read(web, "verdicts", since=latest, until=latest)).text


async def test_the_longest_answer_fits_a_proxys_buffer(web, memory):
    key = "\x01" * 199 + "k"
    place = (await web.post("/console/find", data={"query": "x" * 1000})).url
    for n in range(11):
        await memory.remember(f"Old {n}.", key=key, tags=[key])
        id = (await memory.remember(f"New {n}.", key=key)).id
        form = (await read(web, "forget", id=id, back=str(place))).fields
        answer = await web.post(f"/console/forget?id={id}", data=form, follow_redirects=False)
    assert answer.headers["location"] == place.raw_path.decode()
    assert sum(len(name) + len(value) + 4 for name, value in answer.headers.raw) < 4000
    assert "Old 10." in (await read(web, "facts", earlier=1)).text


@pytest.mark.parametrize(
    "action", ["close", "reset", "forget", "retract", "share", "purge", "rollback", "revert"]
)
async def test_a_double_click_shows_no_error(web, memory, ids, action):
    earlier = (await memory.history("refund-time")).records[1].id
    query = {
        "close": {"name": "ticket-1"},
        "reset": {"user": "user-1"},
        "retract": {"grader": "billing"},
        "purge": dict(
            (await web.post("/console/erase", data={"user": "user-1", "phrases": "refund"})).url.params
        ),
        "rollback": {"agent": "billing", "since": "2020-01-01", "until": "2100-01-01"},
        "revert": {"id": earlier},
    }.get(action, {"id": ids.rule})
    form = {"once": "1", "team": "all"}

    async def click():
        answer = await web.post(f"/console/{action}", params=query, data=form, follow_redirects=False)
        assert answer.status_code == 303, Page(answer).text
        return (await web.get(answer.headers["location"])).raise_for_status()

    await asyncio.gather(click(), click())
    assert 'role="status"' in (await click()).text


async def test_every_page_works_on_fakeredis():
    async with FakeWorld() as world:
        await seed(world.connect(agent_id="billing"))
        transport = httpx.ASGITransport(create_app(world.store, open_access=True))
        async with httpx.AsyncClient(transport=transport, base_url=ORIGIN, follow_redirects=True) as web:
            pages = await crawl(web, one_of_each=True)
    assert "5 days" in pages["/"].text and offered(pages) >= {"impact", "activity", "retract", "history"}


async def test_impact_names_an_added_spaces_record_and_a_run_its_ignored_report(web, memory):
    await memory.configure(trusted_graders=["billing"])
    await memory.remember("The safe is open")
    tip = await memory.using(space="company").remember("The safe is blue")
    for run in range(6):
        await memory.recall("safe", spaces=["company"] if run % 3 == 0 else [], run=run)
        await memory.report_outcome(run, run % 3 == 0)
    text = Page(await web.get("/console/impact")).text
    assert tip.id in text and "in the space company" in text
    await memory.recall("safe", run="ticket")
    await memory.using(agent_id="eve").report_outcome("ticket", "good")
    text = Page(await web.post("/console/open-run", data={"name": "ticket"})).text
    assert "No report counts" in text and "1 report: the policy" in text
