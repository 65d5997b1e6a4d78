"""Listing across scopes, what looking leaves alone, and the typed filters."""

import random
import re

import pytest

from fleetlore.console.fields import read_tags, read_where, write_tags
from tests.console.site import Page, lasting


async def listed(web, **form):
    """The numbers of the notes on all the pages of a search."""
    page, found = Page((await web.post("/console/find", data=form)).raise_for_status()), []
    while True:
        found += map(int, re.findall(r"note (\d+)(?!\.\d)", page.text))
        if not (older := [link for link in page.links if "cursor=" in link]):
            return found
        page = Page(await web.get(older[0]))


async def test_pages_give_every_scope_in_one_order(web, memory):
    rng, written = random.Random(1), []
    for n in range(120):
        agent, kind = f"agent-{rng.randrange(3 if n % 2 else 30)}", rng.choice("fjlpc")
        writer, text = memory.using(agent_id=agent), f"Always keep note {n} dry."
        written.append((n, agent, kind))
        if kind == "f":
            await writer.remember(text)
        elif kind == "j":
            await writer.append_journal(text, merge=False)
        elif kind == "l":
            await writer.append_learning(learnings=[text])
        elif kind == "p":
            await writer.remember_in_partition(f"task-{rng.randrange(20)}", text)
        else:
            await writer.append_checkpoint("Kept", text, "normal", str(n), user_id=f"user-{rng.randrange(9)}")
    written.reverse()
    assert await listed(web) == [n for n, _, kind in written if kind != "c"]
    assert await listed(web, kind="checkpoint") == [n for n, _, kind in written if kind == "c"]
    assert await listed(web, author="agent-1") == [n for n, agent, _ in written if agent == "agent-1"]


async def test_a_partitions_tag_narrows_a_search_to_it(web, memory):
    await memory.remember("See note 1.", tags=["red"])
    await memory.remember_in_partition("a", "See note 2.", tags=["red"])
    await memory.remember_in_partition("a", "See note 3.")
    await memory.remember_in_partition("b", "See note 4.", tags=["red"])
    assert await listed(web, tags="partition:a, red") == [2]
    assert (
        await listed(web, tags="partition:a", partition="b")
        == await listed(web, partition="a", kind="fact")
        == []
    )


async def test_looking_at_a_partition_is_not_using_it(web, real_world, memory):
    await memory.open_partition("task", idle_timeout_seconds=600)
    await memory.remember_in_partition("task", "See note 1.")
    before = lasting(real_world)
    assert "note 1" in (await web.get("/console/partitions?name=task")).text
    assert await listed(web, query="note") == await listed(web, partition="task") == [1]
    assert lasting(real_world) == before
    await memory.recall("note", partitions=["task"])
    assert lasting(real_world) != before


@pytest.mark.parametrize(
    ("role", "bound", "expected"),
    [
        ("admin", {}, [4, 3, 2, 1]),
        ("reader", {}, [2, 1]),
        ("admin", {"agent_id": "a", "user_id": "ann"}, [3, 1]),
    ],
)
async def test_a_search_stays_within_the_tokens_reach(web, memory, sign_in, role, bound, expected):
    await memory.append_learning("a", ["Always file note 1."])
    await memory.append_learning("b", ["Always file note 2."])
    await memory.append_checkpoint("Ann", "Has note 3.", "normal", "x", user_id="ann")
    await memory.append_checkpoint("Bo", "Has note 4.", "normal", "y", user_id="bo")
    await memory.append_checkpoint("Ann", "Owes note 5.", "sensitive", "z", user_id="ann")
    await sign_in(role, **bound)
    assert await listed(web, kind="checkpoint") + await listed(web, kind="learning") == expected
    for form in [{"agent": "b"}, {"user": "bo"}] if bound else []:
        assert (await web.post("/console/find", data=form)).status_code == 403


async def test_no_word_of_a_search_is_in_its_address(web):
    form = {"query": "zebra", "tags": "okapi", "where": "animal=quagga"}
    response = await web.post("/console/find", data=form)
    assert not re.search("zebra|okapi|quagga", str(response.url) + str(web.cookies))
    assert form.items() <= Page(response).fields.items()
    web.cookies.clear()
    assert "zebra" not in (await web.get(response.url)).text


@pytest.mark.parametrize("tags", [["a"], ["a b", "c"], ["a, b", ' say "hi" ', '"'], ['x"y', "密码"]])
def test_tags_survive_being_typed(tags):
    assert read_tags(write_tags(tags)) == tags


def test_conditions_on_metadata():
    assert read_where('n = 2, rank>=1.5, rank<9, ok!=true, "to=Oslo, Norway"') == {
        "n": {"in": ["2", 2]},
        "rank": {"gte": 1.5, "lt": 9},
        "ok": {"ne": True},
        "to": {"in": ["Oslo, Norway"] * 2},
    }
