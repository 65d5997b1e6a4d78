"""The store, in real graphs and beside LangGraph's own InMemoryStore."""

import json
import random
import time
from functools import partial
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore

from fleetlore import SyncMemory
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.integrations.langgraph import FleetloreStore, _name
from fleetlore.testing import SyncFakeFleet
from tests.made_up import MadeUp

NAMESPACES = [("a",), ("ab",), ("a", "b"), ("a", "b", "c"), ("a", "c"), ("b", "c"), ("a b", "名" * 300)]
FILTERS = [
    None,
    {"n": 2},
    {"n": {"$gt": 1, "$lte": 3}},
    {"n": {"$gte": 1, "$lt": 3}},
    {"n": {"$ne": 0}, "deep": {"even": {"$eq": True}}},
    {"list": [1, "x"]},
    {"absent": None},
]


@pytest.fixture
def memory(real_world):
    with SyncMemory.connect(real_world.url, key_prefix=real_world.prefix) as memory:
        yield memory


@pytest.fixture
def store(memory):
    return FleetloreStore(memory)


def plain(item):
    return item and (item.namespace, item.key, item.value)


def test_an_item_can_be_read_once_its_secrets_are_redacted(memory, store):
    memory.configure(secrets="redact")
    made_up = MadeUp()
    store.put(("a",), "k", {"card": int(card := made_up.card()), "pem": made_up.private_key(), "n": 1})
    assert card not in memory.list_records().model_dump_json()
    value = store.get(("a",), "k").value
    assert value.pop("n") == 1
    assert [each.rpartition("-")[0] for each in value.values()] == [
        "[redacted-card-number",
        "[redacted-private-key",
    ]


def unordered(items):
    return sorted(map(plain, items), key=lambda item: item[:2])


def test_it_holds_what_the_in_memory_store_holds(store):
    reference, chance = InMemoryStore(), random.Random(7)
    for _ in range(150):
        namespace, key, n = (
            chance.choice(NAMESPACES),
            chance.choice(["k", "b", "k" * 300]),
            chance.randrange(5),
        )
        value = {"n": n, "deep": {"even": n % 2 == 0}, "list": [n, "x"]}
        for each in store, reference:
            each.put(namespace, key, value) if n < 4 else each.delete(namespace, key)
        assert plain(store.get(namespace, key)) == plain(reference.get(namespace, key))
    for prefix in [(), ("none",), *NAMESPACES]:
        for filter in FILTERS:
            options = {"filter": filter, "limit": 99, "query": chance.choice([None, "even", "unheard"])}
            assert unordered(store.search(prefix, **options)) == unordered(
                reference.search(prefix, **options)
            )


LEAVES = [
    0,
    1,
    2.5,
    True,
    False,
    "1",
    "2.50",
    "inf",
    2**70,
    "a",
    "b",
    "é" * 99,
    "é" * 99 + "z",
    None,
    [1],
    {},
]
NUMBERS = LEAVES[:9]


def random_value(chance):
    leaf = chance.choice
    value = {"n": leaf(NUMBERS), "any": leaf(LEAVES), "deep": {"any": leaf(LEAVES)}}
    return value | leaf([{}, {}, {"deep": 1}, {"odd.name": 1}, {f"wide{n}": n for n in range(40)}])


def random_filter(chance):
    leaf = chance.choice
    equality = leaf([leaf(LEAVES), {"$eq": leaf(LEAVES)}, {"$ne": leaf(LEAVES)}])
    ordering = {name: leaf(NUMBERS) for name in chance.sample(["$gt", "$gte", "$lt", "$lte"], leaf([1, 2]))}
    return dict(
        chance.sample([("n", ordering), ("any", equality), ("deep", {"any": equality})], leaf([1, 2]))
    )


def put_as_the_first_release_did(memory, namespace, key, value):
    tags = [_name(namespace[:depth]) for depth in range(len(namespace) + 1)]
    memory.remember(json.dumps([namespace, key, value], ensure_ascii=False), _name(namespace, key), tags)


def test_random_operations_agree_with_the_in_memory_store(store, memory):
    reference, chance, found = InMemoryStore(), random.Random(3), 0
    for _ in range(400):
        namespace, key, value = chance.choice(NAMESPACES), chance.choice("klm"), random_value(chance)
        if (roll := chance.random()) < 0.1:
            for each in store, reference:
                each.delete(namespace, key)
        elif roll < 0.6:
            reference.put(namespace, key, value)
            (store.put if roll < 0.5 else partial(put_as_the_first_release_did, memory))(
                namespace, key, value
            )
        assert plain(store.get(namespace, key)) == plain(reference.get(namespace, key))
        prefix = namespace[: chance.randrange(2)]
        options = {"filter": random_filter(chance), "limit": 99, "query": chance.choice([None, "deep"])}
        expected = reference.search(prefix, **options)
        assert unordered(store.search(prefix, **options)) == unordered(expected), options
        found += bool(expected)
    assert found > 100


@pytest.mark.parametrize(
    ("filter", "keys"),
    [
        ({"due": {"$gte": "2031-03-01", "$lt": "2031-04"}}, ["march"]),
        ({"due": {"$lt": "2031-02"}}, ["year"]),
        ({"who.name": "Ann"}, ["literal", "march"]),
        ({"who.name": {"$gt": "Ann"}}, ["april"]),
    ],
)
def test_texts_are_compared_and_dots_lead_inside(store, filter, keys):
    store.put(("a",), "march", {"due": "2031-03-09", "who": {"name": "Ann"}})
    store.put(("a",), "april", {"due": "2031-04-01", "who": {"name": "Bo"}})
    store.put(("a",), "year", {"due": "2031"})
    store.put(("a",), "literal", {"due": 7, "who.name": "Ann"})
    assert sorted(item.key for item in store.search(("a",), filter=filter)) == keys


def test_a_filter_applies_before_the_best_are_chosen(store):
    store.put(("a",), "match", {"text": "Tea, among a great many other words", "owner": "ann"})
    store.put(("a",), "newer", {"text": "Coffee", "owner": "ann"})
    for n in range(110):
        store.put(("a",), str(n), {"text": "tea tea", "owner": "bo"})
    first, second = store.search(("a",), query="tea", filter={"owner": "ann"})
    assert (first.key, first.score > 0, second.score) == ("match", True, None)


def test_a_get_reads_no_earlier_value(store, memory, monkeypatch):
    for n in range(3):
        store.put(("a",), "k", {"n": n})
    monkeypatch.setattr(memory, "history", None)
    assert store.get(("a",), "k").value == {"n": 2}


def test_the_last_put_decides_an_items_lifetime(store, memory):
    put_as_the_first_release_did(memory, ("a",), "brief", {})
    store.put(("a",), "brief", {}, ttl=0.2 / 60)
    store.put(("a",), "lasting", {}, ttl=0.2 / 60)
    store.put(("a",), "lasting", {})
    store.put(("a",), "a minute", {}, ttl=1)
    time.sleep(1.05)
    assert store.get(("a",), "brief") is None
    assert [item.key for item in store.search(("a",))] == ["a minute", "lasting"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prefix": ("a",)},
        {"prefix": ("*", "c")},
        {"suffix": ("c",)},
        {"prefix": ("a",), "suffix": ("b", "*")},
        {"max_depth": 1},
        {"max_depth": 2, "offset": 1, "limit": 3},
    ],
)
def test_it_lists_the_same_namespaces(store, options):
    reference = InMemoryStore()
    for namespace in NAMESPACES:
        for each in store, reference:
            each.put(namespace, "k", {})
    assert store.list_namespaces(**options) == reference.list_namespaces(**options)


@pytest.mark.parametrize(
    "text", ["two\nlines\r\n\t", "\\n", "\\\n", '"\x00\u2028', "记忆 🙂", "", "a\ud800b", "\\\udc00"]
)
def test_values_come_back_as_written(store, text):
    store.put(("a",), text, {text: [text, 10**30, 0.1, None]})
    assert plain(store.get(("a",), text)) == (("a",), text, {text: [text, 10**30, 0.1, None]})


def test_a_lone_surrogate_can_be_filtered_on_and_searched_with(store):
    store.put(("a",), "broken", {"text": "tea \ud83d", "\ud83d": 1})
    store.put(("a",), "whole", {"text": "tea"})
    for filter in {"text": "tea \ud83d"}, {"\ud83d": 1}:
        assert [item.key for item in store.search(("a",), query="tea \ud83d", filter=filter)] == ["broken"]


def test_the_same_value_put_again_moves_updated_at_and_keeps_its_id(store):
    seen = []
    for _ in range(3):
        store.put(("a",), "k", {"n": 1})
        (item,) = store.search(("a",))
        assert store.get(("a",), "k").updated_at == item.updated_at
        seen.append(item)
    assert seen[0].updated_at < seen[1].updated_at < seen[2].updated_at
    assert len({(item.id, item.created_at) for item in seen}) == 1


def test_a_result_can_be_credited_by_its_id(store, memory):
    store.put(("a",), "short", {"text": "tea"})
    store.put(("a",), "long", {"text": "tea with milk"})
    first, second = store.search(("a",), query="tea")
    memory.credit([first.dict()["id"]], "bad", query="tea")
    assert [item.id for item in store.search(("a",), query="tea")] == [second.id, first.id]


def test_a_query_puts_matches_first_within_the_prefix(store):
    store.put(("users", "ann"), "drink", {"text": "Drinks:\ngreen tea"})
    store.put(("users", "ann"), "city", {"text": "Lives in Oslo"})
    store.put(("users", "bo"), "drink", {"text": "Green with envy"})
    best, other = store.search(("users", "ann"), query="green")
    assert (best.key, other.key, other.score) == ("drink", "city", None)
    assert best.score > 0


@pytest.mark.parametrize("query", [None, "note"])
def test_pages_and_filters_reach_every_item(store, query):
    for n in range(230):
        store.put(("a",), str(n), {"text": "note", "n": n})
    pages = [store.search(("a",), query=query, limit=90, offset=offset) for offset in (0, 90, 180)]
    assert sorted(item.value["n"] for page in pages for item in page) == list(range(230))
    assert [item.key for item in store.search(("a",), query=query, filter={"n": 115})] == ["115"]


async def test_delete_leaves_no_earlier_value(store, real_world):
    for animal in "zebra", "okapi":
        await store.aput(("zoo",), "favourite", {"animal": animal})
    assert real_world.holds("zebra")
    await store.adelete(("zoo",), "favourite")
    assert await store.aget(("zoo",), "favourite") is None
    assert await store.alist_namespaces() == []
    await real_world.drain()
    assert not any(map(real_world.holds, ["zebra", "okapi", "favourite"]))


def test_other_facts_are_not_items(store, memory):
    store.put(("a",), "k", {"n": 1})
    memory.remember("Tagged like an item", tags=memory.recall().hits[0].tags)
    assert [item.key for item in store.search((), query="item")] == ["k"]


def test_bad_input_is_refused_by_name_and_changes_nothing(store, real_world):
    store.put(("a",), "k", {"n": 1})
    with pytest.raises(InvalidArgument, match=r"^value:"):
        store.put(("a",), "k", {"n": {1, 2}})
    with pytest.raises(TooLarge):
        store.put(("a",), "k", {"n": "x" * 70_000})
    with pytest.raises(InvalidArgument, match=r"\$in"):
        store.search(("a",), filter={"n": {"$in": [1]}})
    with pytest.raises(InvalidArgument, match="SyncMemory"):
        FleetloreStore(real_world.connect())
    assert store.get(("a",), "k").value == {"n": 1}


class State(TypedDict):
    said: str
    known: list[str]


def note(state: State, runtime: Runtime):
    known = [item.value["text"] for item in runtime.store.search(("chat",), query=state["said"], limit=1)]
    runtime.store.put(("chat",), state["said"], {"text": state["said"]})
    return {"known": known}


async def note_async(state: State, runtime: Runtime):
    found = await runtime.store.asearch(("chat",), query=state["said"], limit=1)
    await runtime.store.aput(("chat",), state["said"], {"text": state["said"]})
    return {"known": [item.value["text"] for item in found]}


async def test_sync_and_async_graphs_share_what_they_learn(store):
    blocking, awaiting = (
        StateGraph(State).add_node("note", node).add_edge(START, "note").compile(store=store)
        for node in (note, note_async)
    )
    assert blocking.invoke({"said": "I drink tea"})["known"] == []
    await awaiting.ainvoke({"said": "I live in Oslo"})
    assert (await awaiting.ainvoke({"said": "Which tea?"}))["known"] == ["I drink tea"]
    assert blocking.invoke({"said": "Where do I live?"})["known"] == ["I live in Oslo"]


async def test_a_named_run_is_noted_as_shown_only_what_its_search_gave(store, memory):
    for said in "tea", "green tea", "black tea":
        store.put(("chat",), said, {"text": said})
    for name, node in ("sync", note), ("async", note_async):
        graph = StateGraph(State).add_node("note", node).add_edge(START, "note").compile(store=store)
        result = await graph.ainvoke({"said": "green tea"}, {"configurable": {"memory_run": name}})
        assert result["known"] == ["green tea"]
        (shown,) = memory.get_run(name).shown
        assert "green tea" in memory.get(shown).text
    found = FleetloreStore(memory.using(run="by client")).search(("chat",), query="tea", limit=2)
    assert memory.get_run("by client").shown == [item.id for item in found]


def test_a_held_out_runs_search_finds_nothing(store, memory, monkeypatch):
    monkeypatch.setattr("fleetlore.memory.runs.noting.draw", lambda run, purpose: 0.0)
    memory.configure(holdout=0.5)
    store.put(("a",), "k", {"text": "tea"})
    assert FleetloreStore(memory.using(run="held")).search(("a",), query="tea") == []
    assert len(store.search(("a",), query="tea")) == 1


@pytest.mark.parametrize("text", ["Likes black tea", '{"text": "tea"}', '[["a"], "k", "tea"]', "7"])
def test_an_item_that_was_corrected_into_something_else_breaks_no_read(memory, store, text):
    store.put(("a",), "k", {"text": "Likes green tea"})
    memory.update(memory.recall().hits[0].id, text)
    store.put(("a",), "other", {"text": "Sells tea"})
    assert store.get(("a",), "k") is None
    assert [item.key for item in store.search(("a",), query="tea")] == ["other"]


def test_no_part_of_a_secret_is_filed_as_metadata():
    secret = MadeUp().github_token()
    with SyncFakeFleet() as fleet:
        store = FleetloreStore(memory := fleet.connect())
        store.put(("ci",), "login", {"note": "word " * 11 + secret, "kind": "login"})
        assert secret[:20] not in memory.list_records().model_dump_json()
        assert [item.key for item in store.search(("ci",), filter={"kind": "login"})] == ["login"]
