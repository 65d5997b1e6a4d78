"""What the pages show, and what their controls do."""

import logging

import pytest

from tests.console.site import MARKUP, Page, crawl, offered, seed


async def read(web, page, **query):
    return Page((await web.get(f"/console/{page}", params=query)).raise_for_status())


async def search(web, **form):
    return Page((await web.post("/console/search", data=form)).raise_for_status()).text


async def test_an_empty_store_explains_itself_on_every_page(web):
    pages = await crawl(web)
    assert len(pages) >= 9
    assert all(("div", {"class": "card empty"}) in page.elements for page in pages.values())


async def test_looking_changes_nothing(web, real_world, ids):
    before = real_world.contents()
    pages = await crawl(web)
    for url in [f"/console/unmerge?id={ids.merged}", "/console/consent?user=user-1&automatic_saving=on"]:
        await web.get(url)
    assert offered(pages) >= {"close", "reset", "forget", "consent", "unmerge"}
    assert real_world.contents() == before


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
    assert "Nothing matches" in await search(web, query="refund", kind="learning")


async def test_search_says_when_it_leaves_partitions_out(web, memory):
    for i in range(66):
        await memory.remember_in_partition(f"p{i}", f"note{i}")
    text = await search(web, query="note0 note65")
    assert "partition:p65" in text and "partition:p0" not in text and "the 2 oldest partitions" in text


async def test_a_query_reaches_no_log(web, ids, caplog):
    with caplog.at_level(logging.DEBUG):
        await search(web, query="zebrafish")
    assert "recall over console" in caplog.text and "zebrafish" not in caplog.text


async def test_learnings_show_their_track_record(web, ids):
    assert "billing 2 of 25" in (await read(web, "learnings")).text
    assert "80% 3 good, 0 bad" in (await read(web, "learnings", agent="billing")).text


async def test_a_fact_shows_its_earlier_values(web, ids):
    assert "9 days" not in (await read(web, "facts")).text
    assert "9 days. superseded" in (await read(web, "record", id=ids.fact)).text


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


async def test_a_long_list_is_cut_and_can_be_filtered(web, memory):
    await memory.batch([{"operation": "open_partition", "arguments": {"name": f"p{i}"}} for i in range(205)])
    assert "Showing 200 of 205" in (await read(web, "partitions")).text
    assert "Showing 1 of 205 p99 " in (await read(web, "partitions", filter="P99")).text


async def test_markup_in_text_and_names_stays_text(web, real_world):
    memory = real_world.connect(space=MARKUP, agent_id=MARKUP)
    await seed(memory, user=MARKUP, partition=MARKUP + "\n\0", extra=MARKUP)
    pages = await crawl(web)
    (action,) = {url for page in pages.values() for url in page.forms if "search?space=%3C" in url}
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
        ("/console/record", None, 422, "id: it is missing"),
        ("/console/record?id=none", None, 404, "no such record"),
        ("/console/close?name=none", None, 404, "no such partition"),
        ("/console/journal?cursor=x", None, 422, "cursor"),
        ("/?space=" + "x" * 201, None, 413, "space"),
        ("/console/consent?user=u", b"automatic_saving=maybe", 422, "automatic_saving"),
        ("/console/search", b"query=%ff", 422, "UTF-8"),
        ("/console/search", b"query=" + b"x" * 300_000, 413, "256 KiB"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_bad_input_gets_a_page_that_names_the_cause(web, url, body, status, cause):
    response = await web.request("POST" if body else "GET", url, content=body)
    assert response.status_code == status and "text/html" in response.headers["content-type"]
    assert cause in Page(response).text
