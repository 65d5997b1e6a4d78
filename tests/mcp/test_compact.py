"""Compact results, as the official client gets them."""

import json
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters

from tests.behaviour.support import checkpoint, make_it_midday, write_many

FILLER = "The rollout was checked and noted. "


@pytest.fixture
def memory(real_world):
    return real_world.connect(agent_id="bot")


@pytest.fixture
def compact(serve, http):
    async def call(tool, limit=25_000, **arguments):
        headers = {
            "fleetlore-agent-id": "bot",
            "fleetlore-user-id": "default",
            "Fleetlore-Results": "compact",
        }
        async with serve() as url, http(url, headers) as client:
            result = await client.call_tool(tool, arguments)
        assert (result.is_error, result.structured_content) == (False, None), result.content
        assert len(json.dumps(result.model_dump(mode="json"))) < limit
        return result.content[0].text if tool == "get_context" else json.loads(result.content[0].text)

    return call


async def test_each_thing_is_said_once(memory, compact):
    await checkpoint(memory, "Drinks green tea.", title="Drinks")
    await memory.credit([(await memory.append_journal("Ordered tea", wait=True)).id], "good")
    entry, saved = sorted(
        (await compact("recall", query="tea"))["hits"], key=lambda hit: hit["kind"] != "journal"
    )
    assert entry.keys() == {"id", "kind", "text", "created_at", "agent_id", "credit", "score", "relevance"}
    assert entry["credit"] == {"good": 1}
    assert json.dumps(saved).count("green") == 1


async def test_the_context_is_the_block_alone(memory, compact):
    await write_many(memory, "remember", [{"text": f"Depot {n}. " + FILLER * 90} for n in range(20)])
    block = await compact("get_context", 2500, query="depot", max_tokens=500)
    assert block == (await memory.get_context(query="depot", max_tokens=500)).prompt
    assert len(await compact("get_context", query="depot", max_tokens=100_000)) > 15_000


@pytest.mark.parametrize(
    "filler", [FILLER, '"\\\n' * 9, "其他内容与此无关。"], ids=["plain", "escaped", "Chinese"]
)
async def test_long_hits_are_cut_to_what_matched_and_get_gives_the_whole(memory, compact, filler):
    texts = [f"{filler * 200} Zebra {n} waits. {filler * 200}" for n in range(10)]
    await write_many(memory, "remember", [{"text": text} for text in texts])
    hits = (await compact("recall", query="zebras"))["hits"]
    assert [hit["excerpt"] and "Zebra" in hit["text"] for hit in hits] == [True] * 10
    assert (await compact("get", 100_000, id=hits[0]["id"]))["text"] in texts


async def test_a_list_that_cannot_fit_loses_its_end_and_says_so(memory, compact):
    tags = [f"{n}{'x' * 150}" for n in range(9)]
    await write_many(memory, "remember", [{"text": f"Crate {n}", "tags": tags} for n in range(60)])
    found = await compact("recall", query="crate", k=100)
    best = [hit.id for hit in (await memory.recall("crate", 100)).hits]
    assert [hit["id"] for hit in found["hits"]] == best[: 60 - found["omitted"]] != []


async def test_rules_stay_whole(memory, compact):
    rules = [f"Always check step {n}, " + "since it is hard to repair. " * 60 for n in range(10)]
    await memory.append_learning(learnings=rules)
    assert [rule["text"] for rule in (await compact("get_learnings"))["learnings"]] == rules


async def test_a_merged_entry_does_not_repeat_its_text(memory, compact):
    await make_it_midday(memory)
    for agent in "abc":
        entry = await memory.append_journal("The kiln was cleaned", agent_id=agent, wait=True)
    record = await compact("get", id=entry.id)
    assert (len(record["contributions"]), json.dumps(record).count("kiln")) == (3, 1)


async def test_a_restated_fact_does_not_repeat_its_text(memory, compact):
    for agent in "abc":
        fact = await memory.remember("The kiln is blue", agent_id=agent)
    record = await compact("get", id=fact.id)
    assert (len(record["statements"]), json.dumps(record).count("kiln")) == (3, 1)


async def test_the_flag_does_it_over_stdio(real_world):
    words = [
        "-m",
        "fleetlore",
        "mcp",
        "--compact",
        "--url",
        real_world.url,
        "--key-prefix",
        real_world.prefix,
    ]
    async with Client(StdioServerParameters(command=sys.executable, args=words)) as client:
        assert not any(tool.output_schema for tool in (await client.list_tools()).tools)
        result = await client.call_tool("remember", {"text": "Staging is in Oslo"})
    assert (json.loads(result.content[0].text).keys(), result.structured_content) == ({"id", "status"}, None)


async def test_another_value_of_the_header_is_refused(serve):
    async with serve() as url, httpx.AsyncClient(trust_env=False) as client:
        response = await client.post(f"{url}/mcp", json={}, headers={"Fleetlore-Results": "tiny"})
    assert (response.status_code, "Fleetlore-Results" in response.text) == (422, True)
