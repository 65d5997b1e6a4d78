"""Graphs, mem0's memories and inspeximus's stores, in the shapes that people have them."""

import json
from datetime import UTC, datetime

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.transfer import Lessons
from fleetlore.upkeep.audit import audit
from tests.transfer.helpers import dump, listed, load, reasons, saved, texts, write_lines

DOCK = {"name": "Dock", "entityType": "site", "observations": ["Has a crane"]}
RUNS = {"from": "Acme", "to": "Dock", "relationType": "runs"}
TEA = {"id": "m1", "memory": "Drinks tea", "hash": "0f", "created_at": "2024-03-02T01:00:00-07:00"}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "graph",
    [
        {"entities": [DOCK], "relations": [RUNS]},
        {"relations": [RUNS], "entities": {"Dock": {"type": "site", "observations": ["Has a crane"]}}},
        {"graph": {"nodes": [DOCK], "edges": [{"source": "Acme", "target": "Dock", "type": "runs"}]}},
        [DOCK, RUNS],
    ],
)
async def test_a_graph_may_be_one_document(real_world, tmp_path, graph, indent):
    summary = await load(real_world, saved(tmp_path, json.dumps(graph, indent=indent)))
    assert (summary.format, summary.skipped, summary.notes) == ("mcp", [], [])
    facts = [(fact.text, fact.tags) for fact in await listed(real_world.connect())]
    assert facts == [
        ("Dock: Has a crane", ["Dock", "site"]),
        ("Acme runs Dock", ["Acme", "Dock", "relation"]),
    ]
    assert (await load(real_world, write_lines(tmp_path / "lines", DOCK, RUNS))).known == 2


async def test_observations_keep_their_times_and_other_fields(world, memory, tmp_path):
    observations = [
        "Has a crane",
        {"content": "Floods", "timestamp": "2024-05-01T00:00:00Z", "howSure": 0.5},
        {"text": "Is old", "createdAt": "long ago"},
        {"weight": 3},
    ]
    entity = DOCK | {"observations": observations, "createdAt": "2024-03-02T00:00:00Z", "plan": "x" * 5000}
    document = {"version": 2, "entities": [entity], "relations": [RUNS | {"createdAt": 1709510400000}]}
    summary = await load(world, saved(tmp_path, json.dumps(document, indent=1)))
    crane, runs, floods, old = await listed(memory)
    assert [f"{fact.created_at:%y%m%d}" for fact in (crane, runs, floods)] == ["240302", "240304", "240501"]
    assert (floods.text, floods.metadata) == ("Dock: Floods", {"howSure": 0.5})
    assert old.metadata == {"createdAt": "long ago"}
    assert (summary.unit, reasons(summary)) == ("record", {1: "observation 4 is empty or is not text"})
    assert all(word in str(summary.notes) for word in ("'version'", "'plan'", "'long ago'"))


async def test_a_journal_line_keeps_its_other_fields(world, memory, tmp_path):
    line = {"text": "Ran", "createdAt": "2024-03-02", "runId": 7, "metadata": {"hosts": ["a"], "runId": 8}}
    await load(world, write_lines(tmp_path / "file", line | {"occurred_at": "2024-03-01"}))
    (entry,) = await listed(memory)
    assert (entry.created_at.day, entry.occurred_at.day) == (2, 1)
    assert entry.metadata == {"runId": 7, "hosts": '["a"]', "metadata.runId": 8}


@pytest.mark.parametrize("wrap", [list, lambda all: {"results": all}, lambda all: {"memories": all}])
async def test_mem0s_memories_become_facts(world, memory, tmp_path, wrap):
    memories = [
        TEA | {"user_id": "u1", "agent_id": "bot", "categories": ["food"], "metadata": {"app": "chat"}},
        TEA | {"user_id": "u2"},
        {"memory": "Is away", "expiration_date": "2024-04-01"},
        {"memory": "Has a pass", "expiration_date": "2150-01-01", "metadata": None},
        {"source": "u1", "relationship": "lives_in", "target": "Oslo"},
    ]
    path = saved(tmp_path, json.dumps(wrap(memories), indent=2))
    summary = await load(world, path)
    assert (summary.format, reasons(summary)) == ("mem0", {3: "it has expired"})
    *teas, has_pass, lives = sorted(await listed(memory), key=lambda fact: (fact.text, fact.tags))
    tea, other = teas
    assert other.tags == ["user:u2"]
    assert (tea.agent_id, tea.tags, tea.metadata["app"]) == ("bot", ["food", "user:u1"], "chat")
    assert tea.created_at == datetime(2024, 3, 2, 8, tzinfo=UTC)
    assert (has_pass.expires_at.year, lives.text) == (2150, "u1 lives in Oslo")
    assert not (await load(world, path)).added
    assert not await audit(Space(world.store, "default"))


def store(folder, *docs):
    base = {"status": "active", "mtype": "episodic"}
    docs = [base | {"id": f"r{n}", "ts": 1.7e9 + n} | doc for n, doc in enumerate(docs, 1)]
    return saved(folder, json.dumps(docs), "memory.json")


async def test_what_inspeximus_withholds_is_not_published(world, memory, tmp_path):
    path = store(
        tmp_path,
        {"text": "zebra own", "source": {"doc": "https://CRM.com/ann/"}},
        {"text": "zebra derived", "derived_from": ["r1"]},
        {"text": "zebra derived twice", "derived_from": ["r2"]},
        {"text": "zebra tainted", "taint": ["helpdesk"]},
        {"text": "zebra by id"},
        {"text": "zebra private", "owner_agent": "scout"},
        {"text": "zebra grant", "key": "acl::grant::*::scout::tag::ops"},
        {"text": "zebra refused", "key": "k", "status": "superseded", "meta": {"objectless_blocked": True}},
        {"text": "zebra derived from another spelling", "derived_from": ["r13"]},
        {"text": "zebra named exactly", "source": "crm/di"},
        {"text": "Another's", "source": {"doc": "crm/bob"}, "taint": ["crm"]},
        {"text": "Overridden", "source": "crm/cy"},
        {"text": "Spelled almost alike", "source": "CRM/Di"},
    )
    statuses = {"crm/ann": "standing", "Help-Desk": "upheld", "id:r5": "standing", "crm/cy": "overridden"}
    statuses["crm/di"] = "standing"
    objections = [{"subject": subject, "status": status} for subject, status in statuses.items()]
    saved(tmp_path, json.dumps(objections), "memory.json.objections.json")
    assert list(reasons(await load(world, path))) == [*range(1, 11)]
    assert await texts(memory) == ["Another's", "Overridden", "Spelled almost alike"]
    assert not world.holds("zebra")


async def test_damaged_objections_stop_the_import(world, tmp_path):
    saved(tmp_path, '[{"subject": "cr', "memory.json.objections.json")
    with pytest.raises(errors.InvalidArgument, match="damaged"):
        await load(world, store(tmp_path, {"text": "a"}))
    assert not world.contents()


async def test_equal_keys_of_different_agents_and_projects_stay_apart(world, memory, tmp_path):
    path = store(
        tmp_path,
        {"text": "Port 1", "key": "port", "meta": {"project": "shop"}},
        {"text": "Port 2", "key": "port", "meta": {"project": "blog"}, "status": "superseded"},
        {"text": "Port 3", "key": "port", "meta": {"project": "blog"}},
        {"text": "Port 4", "key": "port", "meta": {"project": "blog", "aid": "bot"}},
        {"text": "Size 1", "key": "size", "meta": {"aid": "a"}, "status": "superseded"},
        {"text": "Size 2", "key": "size", "meta": {"aid": "b"}},
    )
    await load(world, path)
    assert [(fact.key, fact.text) for fact in await listed(memory)] == [
        ("port", "Port 1"),
        ("blog/port", "Port 3"),
        ("blog/bot/port", "Port 4"),
        ("size", "Size 2"),
    ]
    assert await texts(memory, where={"project": "shop"}) == ["Port 1"]
    for key in ("blog/port", "size"):
        assert len((await memory.history(key)).records) == 2
    assert (await load(world, path)).known == 6


async def test_a_graph_is_by_the_importing_agent(real_world, tmp_path):
    path, memory = write_lines(tmp_path / "memory.jsonl", DOCK, RUNS), real_world.connect()
    await load(real_world, path, agent_id="bot")
    assert [fact.agent_id for fact in await listed(memory)] == ["bot", "bot"]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda all: {"memories": all}])
async def test_each_string_of_a_list_is_a_fact(real_world, tmp_path, wrap, indent):
    path = saved(tmp_path, json.dumps(wrap(["Has a crane", 4, "Floods"]), indent=indent), "memories.json")
    summary = await load(real_world, path)
    assert (summary.format, reasons(summary)) == ("strings", {2: "it is not a string"})
    assert await texts(real_world.connect(), "fact") == ["Has a crane", "Floods"]
    assert (await load(real_world, path)).known == 2


@pytest.mark.parametrize(("name", "lessons"), [("lessons.json", None), ("file", Lessons.LEARNINGS)])
async def test_strings_may_be_learnings(real_world, tmp_path, name, lessons):
    summary = await load(
        real_world, saved(tmp_path, '["Always knock"]', name), agent_id="bot", lessons=lessons
    )
    assert summary.added == {"learning": 1}


async def test_a_string_loses_the_spaces_around_it(real_world, tmp_path):
    await load(real_world, saved(tmp_path, json.dumps([" The gate is red. \n"])))
    assert [fact.text for fact in await listed(real_world.connect())] == ["The gate is red."]


async def test_a_mem0_memory_lasts_through_the_day_of_its_expiry(real_world, tmp_path):
    ends = [f"{datetime.now(UTC):%Y-%m-%d}", "2150-01-01", "2150-01-01T00:00:00", "9999-12-31"]
    memories = [{"memory": f"Pass {n}", "expiration_date": end} for n, end in enumerate(ends)]
    await load(real_world, saved(tmp_path, json.dumps(memories)))
    _, day, moment, endless = [fact.expires_at for fact in await listed(real_world.connect())]
    assert (day, moment, endless) == (
        datetime(2150, 1, 2, tzinfo=UTC),
        datetime(2150, 1, 1, tzinfo=UTC),
        None,
    )


@pytest.mark.parametrize(
    ("pages", "incomplete"),
    [
        ([{"count": 2, "next": "?page=2"}], True),
        ([{"count": 2, "next": None}], True),
        ([{"next": "?page=2"}, {"next": "?page=3"}], True),
        ([{"count": 2, "next": "?page=2"}, {"count": 2, "next": None}], False),
        ([{"count": 1, "next": None}], False),
    ],
)
async def test_a_paged_export_must_have_all_its_pages(real_world, tmp_path, pages, incomplete):
    pages = [page | {"results": [{"memory": f"Pass {n}"}]} for n, page in enumerate(pages)]
    for path in (write_lines(tmp_path / "lines", *pages), saved(tmp_path, json.dumps(pages, indent=1))):
        summary = await load(real_world, path)
        assert (summary.incomplete, "cut short" in str(summary.notes)) == (incomplete, incomplete)
    assert len(await texts(real_world.connect())) == len(pages)


@pytest.mark.parametrize("text", ['// mine\n["Tea"]', '```json\n["Tea"]\n```'])
async def test_a_json_file_is_never_taken_for_notes(real_world, tmp_path, text):
    with pytest.raises(errors.InvalidArgument, match="line 1: it is not JSON"):
        await load(real_world, saved(tmp_path, text, "memories.json"))


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize(
    "shape", [lambda text: {"text": text}, lambda text: [{"memory": text}], lambda text: [text]]
)
async def test_colour_codes_and_no_break_spaces_leave_the_clean_text(world, memory, tmp_path, shape, escaped):
    odd = "\x1b[1;31mWrite\x1b[0m\xa0a\u0300 space as\u202f\\u00a0"
    await load(world, saved(tmp_path, json.dumps(shape(odd), ensure_ascii=escaped), "file.json"))
    await load(world, saved(tmp_path, f"-\xa0{odd}!\n", "MEMORY.md"), space="notes")
    assert await texts(memory) == ["Write à space as \\u00a0"]
    assert await texts(memory.using(space="notes")) == ["Write à space as \\u00a0!"]


async def test_a_backup_keeps_colour_codes_and_no_break_spaces(world, memory, tmp_path):
    await memory.remember("\x1b[31mred\x1b[0m\xa0text")
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    assert await listed(memory.using(space="copy")) == await listed(memory)
