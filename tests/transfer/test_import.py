"""Files from other programs: read as meant, under the operations' limits, and only once."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.transfer import ExportFormat, Lessons
from fleetlore.upkeep.audit import audit
from tests.transfer.helpers import dump, listed, load, read_lines, reasons, saved, texts, write_lines

JOURNAL = [
    {"ts": "2024-03-01T09:30:00.000123Z", "text": "Deployed the café service", "tags": ["a, b", "c"]},
    {"ts": "2024-03-02", "body": "Ran the sweep", "kind": "run", "agent": 7},
    {"ts": "2024-03-02", "body": "Ran the sweep", "kind": "run", "agent": 7},
    {"timestamp": 1709510400000, "content": "部署完成", "type": "note", "tags": "x, y"},
]
LESSONS = """\
---
title: Lessons
---
# Lessons

Rules that we found.

## Git
- Always rebase before
  a merge
  - even a small one
* [x] Never force-push to main
<!-- add more here -->

1. Run the linter first
• Check the lock file
```
- not a lesson
```
"""
LEARNINGS = """\
# Learnings

## [LRN-1] correction

**Logged**: 2024-03-01T10:00:00Z
**Priority**: high

### Summary
Use pnpm, never npm,
in this repository

### Metadata
- Tags: node, build

---

## [LRN-2] best practice
**Summary:** Always pin the base image
**Status**: pending

## [LRN-3] draft
### Details
Nothing yet.
"""


async def test_a_journal_keeps_its_times_and_is_imported_once(world, memory, tmp_path):
    path = write_lines(tmp_path / "file", *JOURNAL)
    assert (await load(world, path, dry_run=True)).added == {"journal": 4}
    assert not world.contents()
    assert (await load(world, path)).added == {"journal": 4}
    await world.drain()
    assert [(r.text, r.tags, r.created_at, r.count, r.agent_id) for r in await listed(memory)] == [
        ("Deployed the café service", ["a, b", "c"], datetime(2024, 3, 1, 9, 30, 0, 123, UTC), 1, None),
        ("Ran the sweep", ["run"], datetime(2024, 3, 2, tzinfo=UTC), 2, "7"),
        ("部署完成", ["x", "y", "note"], datetime(2024, 3, 4, tzinfo=UTC), 1, None),
    ]
    longer = write_lines(tmp_path / "longer", *JOURNAL, JOURNAL[1])
    summary = await load(world, longer, timezone="Asia/Tokyo", agent_id="other")
    assert (summary.added, summary.known) == ({"journal": 1}, 4)


async def test_entries_of_one_instant_can_all_be_paged_through(world, memory, tmp_path):
    for part in "ab":
        events = [{"ts": "2024-03-02", "text": f"Event {part}{n}"} for n in range(3)]
        await load(world, write_lines(tmp_path / part, *events))
    assert len({record.created_at for record in await listed(memory)}) == 6
    assert await texts(memory) == [f"Event {part}{n}" for part in "ab" for n in range(3)]


async def test_an_import_brings_back_nothing_erased_unless_asked(world, memory, tmp_path):
    path = write_lines(tmp_path / "file", JOURNAL[0])
    await load(world, path)
    (erased,) = await listed(memory)
    await memory.forget([erased.id])
    assert "erased" in reasons(await load(world, path))[1]
    assert [(await load(world, path, again=True)).added.total() for _ in range(2)] == [1, 0]
    assert (await listed(memory))[0].id != erased.id


async def test_a_journal_export_comes_back_whole_and_only_once(world, memory, tmp_path):
    for agent in ("a", "b"):
        await memory.append_journal("Fed the lions", [agent], wait=True, agent_id=agent)
    path = await dump(world, tmp_path / "JOURNAL.jsonl", format=ExportFormat.JOURNAL)
    assert [list(line)[:3] for line in read_lines(path)] == [["ts", "text", "tags"]] * 2
    assert (await load(world, path)).known == 2
    await load(world, path, "copy")
    await world.drain()
    assert await listed(memory.using(space="copy")) == await listed(memory)


async def test_a_journal_export_keeps_metadata_and_when_things_occurred(world, memory, tmp_path):
    for day, metadata in (("01", {"pen": 1}), ("02", {"pen": 1}), ("02", {"pen": 0, "id": "x", "ok": False})):
        await memory.append_journal("Fed the lions", metadata=metadata, occurred_at=f"2024-03-{day}T10:00Z")
    await load(world, await dump(world, tmp_path / "JOURNAL.jsonl", format=ExportFormat.JOURNAL), "copy")
    await world.drain()
    assert len(await listed(memory)) == 3
    assert await listed(memory.using(space="copy")) == await listed(memory)


@pytest.mark.parametrize("name", ["memory.csv", "piped"])
async def test_a_csv_export_is_not_taken_for_markdown(world, memory, tmp_path, name):
    await memory.remember("Before a deploy:\n- Always drain the queue")
    path = await dump(world, tmp_path / name, format=ExportFormat.CSV)
    with pytest.raises(errors.InvalidArgument, match="CSV cannot be imported"):
        await load(world, path, "copy", agent_id="bot")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\r\n", "\r", "\n \n"])
async def test_encodings_and_line_ends_change_nothing(real_world, tmp_path, encoding, end):
    path = write_lines(tmp_path / "clean", *JOURNAL)
    await load(real_world, path)
    summary = await load(
        real_world, saved(tmp_path, path.read_text("utf-8").replace("\n", end), "f", encoding)
    )
    assert (summary.known, summary.skipped) == (4, [])


async def test_a_legacy_encoding_is_named_and_not_guessed(world, memory, tmp_path):
    path = saved(tmp_path, json.dumps(JOURNAL[0], ensure_ascii=False), encoding="cp1252")
    with pytest.raises(errors.InvalidArgument, match="--encoding"):
        await load(world, path)
    await load(world, path, encoding="cp1252")
    assert await texts(memory) == ["Deployed the café service"]


async def test_a_given_encoding_is_the_one_used(world, memory, tmp_path):
    await load(
        world,
        saved(tmp_path, "- ï»¿ is a mark read wrongly\n\0\0", encoding="cp1252"),
        encoding="cp1252",
        lessons=Lessons.FACTS,
    )
    assert (await texts(memory))[0].startswith("ï»¿ is a mark")
    for written, given in [("utf-16", "cp1252"), ("utf-16-le", "utf-8"), ("utf-8", "utf-16"), ("utf-8", "x")]:
        with pytest.raises(errors.InvalidArgument):
            await load(world, saved(tmp_path, '{"text": "a"}', encoding=written), encoding=given)


async def test_each_line_that_is_skipped_is_named_with_its_cause(world, memory, tmp_path):
    await memory.configure(journal_retention_days=30, record_quota=1)
    now = datetime.now(UTC)
    lines = {
        "retention": {"ts": "2020-01-01", "text": "old"},
        "future": {"ts": str(now + timedelta(hours=2)), "text": "soon"},
        "not a date": {"ts": "whenever", "text": "x"},
        "no text": {"ts": str(now)},
        "not text": {"text": {"a": 1}},
        "64 KiB": {"text": "é" * 40_000},
        "partition:": {"text": "x", "tags": ["partition:p"]},
        "agent_id": {"text": "x", "agent": ["a"]},
        "not a JSON object": [1],
        "": {"text": "fits"},
        "record_quota": {"text": "does not"},
    }
    path = write_lines(tmp_path / "file", *lines.values())
    path.write_text(path.read_text("utf-8") + '{"ts": "2024-01-01", "text": "cut', "utf-8")
    dry, summary = await load(world, path, dry_run=True), await load(world, path)
    for number, cause in enumerate([*lines, "cut off"], 1):
        assert cause in reasons(summary).get(number, "")
    assert (dry.skipped, dry.added) == (summary.skipped, summary.added)
    assert summary.limited
    assert await texts(memory) == ["fits"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Only prose.", "no bullets"),
        ('{"a": 1}', "no line has text"),
        ('[\n{"text": "a"},\n{"te', "cut off"),
        ('{\n"text": "a"\n}\n{\n"text": "b"\n}', "one on each line"),
        ('{"entities": [\n{"name": "a"},\n{"na', "cut off"),
        ("- Always test", "--agent-id"),
        ("PK\x03\x04", "Unpack"),
        ("SQLite format 3\0", "not a whole inspeximus store"),
    ],
)
async def test_a_file_that_cannot_be_read_is_refused_by_cause(world, tmp_path, text, cause):
    with pytest.raises(errors.InvalidArgument, match=cause):
        await load(world, saved(tmp_path, text))
    assert not world.contents()


async def test_bullets_become_learnings_or_facts(world, memory, tmp_path):
    path = saved(tmp_path, LESSONS)
    summary = await load(world, path, agent_id="bot")
    rules = [
        "Always rebase before a merge\n- even a small one",
        "Never force-push to main",
        "Run the linter first",
        "Check the lock file\n```\n- not a lesson\n```",
    ]
    assert [record.text for record in (await memory.get_learnings()).learnings] == rules
    assert reasons(summary) == {6: "it is not a bullet"}
    assert (await load(world, path, agent_id="bot")).known == 4

    await memory.remember(rules[1])
    assert (await load(world, path, lessons=Lessons.FACTS)).added == {"fact": 3}
    assert sorted(await texts(memory, "fact", tags=["Git"])) == sorted(rules)


async def test_headed_entries_give_their_summaries(world, memory, tmp_path):
    summary = await load(world, saved(tmp_path, LEARNINGS), lessons=Lessons.FACTS)
    first, second, third = await listed(memory)
    assert (first.text, first.tags) == ("Use pnpm, never npm, in this repository", ["node", "build"])
    assert first.created_at == datetime(2024, 3, 1, 10, tzinfo=UTC)
    assert second.text == "Always pin the base image"
    assert first.metadata == {"priority": "high", "title": "[LRN-1] correction"}
    assert (third.text, summary.skipped) == ("draft\nDetails:\nNothing yet.", [])


async def test_a_no_break_space_may_follow_any_mark(world, memory, tmp_path):
    path = saved(tmp_path, "##\xa0Git\n1.\xa0Rebase first\n\n-\xa0Then merge\n")
    assert (await load(world, path, lessons=Lessons.FACTS)).skipped == []
    facts = [(record.text, record.tags) for record in await listed(memory)]
    assert facts == [("Rebase first", ["Git"]), ("Then merge", ["Git"])]


async def test_lessons_obey_hygiene_and_the_cap(world, memory, tmp_path):
    await memory.configure(learnings_cap=3)
    await memory.append_learning(learnings=["always  check step 0"])
    bullets = ["Dana Roe joined Initech", "x" * 2001, *(f"Always check step {n}" for n in range(5))]
    path = saved(tmp_path, "".join(f"- {bullet}\n" for bullet in bullets))
    dry, summary = [await load(world, path, agent_id="bot", dry_run=dry) for dry in (True, False)]
    assert (dry.skipped, summary.known, summary.limited) == (summary.skipped, 1, True)
    for line, cause in {1: "not a learning", 2: "2000", 6: "cap", 7: "cap"}.items():
        assert cause in reasons(summary)[line]
    await memory.configure(learnings_cap=10, hygiene="warn")
    summary = await load(world, path, agent_id="bot")
    assert summary.added == {"learning": 3}
    assert "Line 1 may not be a learning" in summary.notes[0]


async def test_a_knowledge_graph_becomes_facts(world, memory, tmp_path):
    path = write_lines(
        tmp_path / "file",
        {"type": "entity", "name": "Ann", "entityType": "person", "observations": ["Speaks Dutch", 5]},
        {"name": "Ann", "entityType": "admin", "observations": ["Speaks Dutch", "Likes tea"]},
        {"name": "Acme", "entityType": "firm", "observations": []},
        {"from": "Ann", "to": "Acme", "relationType": "works_at"},
        {"type": "relation", "from": "Ann"},
    )
    dry, summary = await load(world, path, dry_run=True), await load(world, path)
    assert dry.added == summary.added == {"fact": 4}
    assert [(record.text, record.tags) for record in await listed(memory)] == [
        ("Ann: Speaks Dutch", ["Ann", "person", "admin"]),
        ("Ann: Likes tea", ["Ann", "admin"]),
        ("Acme (firm)", ["Acme", "firm"]),
        ("Ann works at Acme", ["Ann", "Acme", "relation"]),
    ]
    assert list(reasons(summary)) == [1, 5]
    assert not (await load(world, path)).added


def inspeximus_store(folder, sqlite):
    docs = [
        {"text": "Back off", "good": 3.0, "bad": 1.0, "good_warranted": 2.0, "meta": {"aid": "bot-1"}},
        {"text": "Size is 50", "key": "size", "status": "superseded"},
        {"text": "Size is 80", "key": "size", "status": "superseded"},
        {"text": "Size is 50", "key": "size"},
        {"text": "zebra echo", "key": "size", "status": "superseded", "meta": {"echo_blocked": True}},
        {"text": "zebra order", "meta": {"quarantined": {"released": None}}},
        {"text": "zebra erased"},
        {"text": "zebra private", "tenant": "acme"},
        {"text": "zebra expired", "tags": ["partition:open"], "ts": time.time() - 3 * 86_400},
        {"text": "Case 2", "tags": ["partition:open", "case"]},
        {"text": "Report", "tags": ["partition:retained"]},
        {"text": "Released", "meta": {"quarantined": {"released": {"by": "ops"}}}},
    ]
    base = {"ts": int(time.time()) - 100, "status": "active", "mtype": "episodic", "tags": []}
    docs = [base | {"id": f"r{n}", "ts": base["ts"] + n} | doc for n, doc in enumerate(docs, 1)]
    path = folder / "memory.json"
    if sqlite:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE records (id TEXT PRIMARY KEY, ord INTEGER, doc TEXT)")
            rows = [(doc["id"], n // 2, json.dumps(doc)) for n, doc in enumerate(docs)]
            database.executemany("INSERT INTO records VALUES (?, ?, ?)", rows)
    else:
        path.write_text(json.dumps(docs, indent=1))
    partitions = {
        "open": {"agent": "bot-1", "max_age_days": 2.0, "max_records": 2},
        "retained": {"closed_at": 1.7e9, "disposition": "retained"},
    }
    saved(folder, json.dumps({"v": 1, "partitions": partitions}), "memory.json.partitions.json")
    saved(folder, json.dumps([{"memory_id": "r7"}]), "memory.json.tombstones.json")
    return path


@pytest.mark.parametrize("sqlite", [True, False])
async def test_an_inspeximus_store_brings_credit_keys_and_partitions(world, memory, tmp_path, sqlite):
    path = inspeximus_store(tmp_path, sqlite)
    await load(world, path, dry_run=True)
    assert not world.contents()
    summary = await load(world, path)
    assert list(reasons(summary)) == [5, 6, 7, 8, 9]
    assert not world.holds("zebra")
    facts = await listed(memory)
    assert [fact.text for fact in facts] == ["Back off", "Size is 50", "Report", "Released"]
    credit = facts[0].credit
    assert (facts[0].agent_id, credit.good, credit.bad, credit.good_warranted) == ("bot-1", 3, 1, 2)
    assert [value.text[-2:] for value in (await memory.history("size")).records] == ["50", "80", "50"]
    (note,) = await listed(memory, partition="open")
    assert (note.tags, note.expires_at - note.created_at) == (["case", "partition:open"], timedelta(days=2))
    partitions = (await memory.list_partitions()).partitions
    assert [(p.status, p.opened_by) for p in partitions] == [("open", "bot-1"), ("closed", None)]

    await memory.close_partition("open")
    await world.drain()
    assert not (await load(world, path)).added
    assert not await audit(Space(world.store, "default"))


async def test_an_imported_value_does_not_replace_a_later_one(world, memory, tmp_path):
    await memory.configure(history_limit=2)
    await memory.remember("Size is 99", key="size")
    await load(world, inspeximus_store(tmp_path, sqlite=True))
    assert [value.text[-2:] for value in (await memory.history("size")).records] == ["99", "50", "80"]


async def test_the_earliest_of_a_newest_first_journal_is_the_entry(world, memory, tmp_path):
    events = [{"ts": f"2024-03-02T{hour}:00Z", "text": "Fed the lions"} for hour in (18, 12, 10)]
    await load(world, write_lines(tmp_path / "file", *events))
    await world.drain()
    (entry,) = await listed(memory)
    assert (entry.created_at.hour, entry.last_seen_at.hour, entry.count) == (10, 18, 3)


async def test_another_programs_numeric_ids_are_not_taken_for_ours(world, tmp_path):
    events = [{"id": "20240301093000", "text": text} for text in ("Deploy began", "Cache was cleared")]
    await load(world, write_lines(tmp_path / "events.jsonl", *events))
    assert await texts(world.connect(), "journal") == ["Deploy began", "Cache was cleared"]
