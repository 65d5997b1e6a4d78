"""Lessons, MEMORY.md and daily notes: divided as their writers meant, and with nothing dropped in silence."""

import random
import re
from datetime import UTC, datetime
from itertools import count

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.transfer import ImportFormat, Lessons
from fleetlore.transfer.importing import import_folder
from fleetlore.transfer.options import Options
from tests.transfer.helpers import listed, load, reasons, saved, texts

LESSONS = {
    "labelled paragraphs": (
        "## Warm the cache\n**Mistake:** It was cold.\n**Rule:** Warm it\nfirst.\n\nSeen in:\n- api\n- web\n",
        ["Warm the cache\n**Mistake:** It was cold.\n**Rule:** Warm it first.\nSeen in:\n- api\n- web"],
    ),
    "labelled bullets": (
        "### Lesson 4: Locks\n- **Cause**: Two writers\n- **Fix**: Take the lock\n",
        ["Locks\n- **Cause**: Two writers\n- **Fix**: Take the lock"],
    ),
    "plain labels, twice under a day": (
        "## 2024-03-02\n- Mistake: No tag\n- Rule: Tag it\n- Mistake: No test\n- Rule: Test it\n",
        ["- Mistake: No tag\n- Rule: Tag it", "- Mistake: No test\n- Rule: Test it"],
    ),
    "labels without a heading": (
        "- **Problem**: Slow\n- **Solution**: Add an index\n",
        ["- **Problem**: Slow\n- **Solution**: Add an index"],
    ),
    "labels of another language": (
        "## A\n- **Fehler**: x\n- **Regel**: y\n## B\n- **Fehler**: z\n- **Regel**: w\n",
        ["A\n- **Fehler**: x\n- **Regel**: y", "B\n- **Fehler**: z\n- **Regel**: w"],
    ),
    "labels of its own under a lesson's number": (
        "## Lesson 1\n- **Seen**: x\n- **Cure**: y\n",
        ["- **Seen**: x\n- **Cure**: y"],
    ),
    "parts as headings": (
        "## 2024-03-02: Disk\n### Problem\nIt filled.\n### Fix\n- Rotate logs\n",
        ["Disk\nProblem:\nIt filled.\nFix:\n- Rotate logs"],
    ),
    "prose and code": (
        "## Ports\nFree the port first.\n```\nss -l\n```\n",
        ["Ports\nFree the port first.\n```\nss -l\n```"],
    ),
    "a heading alone": (
        "## Never push on Friday\n## Git\n- Rebase first\n",
        ["Never push on Friday", "Rebase first"],
    ),
    "a rule with its reasons": (
        "## Always pin images\n- latest moved\n",
        ["Always pin images\n- latest moved"],
    ),
    "bullets with names of their own": (
        "## Causes\n- **Stale keys**: Check them\n- **Context**: Keep it short\n- **Routes**: Add them\n",
        ["**Stale keys**: Check them", "**Context**: Keep it short", "**Routes**: Add them"],
    ),
    "a rule among labels of its own": (
        "## Caches\n- **Trap**: It is cold\n- **Rule**: Warm it\n",
        ["Caches\n- **Trap**: It is cold\n- **Rule**: Warm it"],
    ),
    "lists under the names of parts": (
        "## What went wrong\n- No tag\n- No test\n## What we learned\n- Tag it\n",
        ["No tag", "No test", "Tag it"],
    ),
    "a rule a bullet": (
        "## Git\n- **Rule**: Rebase\n- **Rule**: Squash\n",
        ["**Rule**: Rebase", "**Rule**: Squash"],
    ),
    "a table": (
        "## Log\n| Mistake | Rule |\n|---|---|\n| No tag | Tag it |\n| a | b | c |\n",
        ["Mistake: No tag; Rule: Tag it", "| a | b | c |"],
    ),
}
MEMORY = """\
# Long-term memory

## Harbour
- **Status:** live
- The crane is on pier 4

## Mill
- **Status:** live

Restart it with:
```
mill up
```

### Moved (2024-03-02)
The kiln stands in hall B.
"""
DAY = """\
# Saturday

- Swept the yard
- Swept the yard

## Deploy (2:15 PM)
- [ ] Ship the tiles
- 16:00 Rolled back
- The shop opens at 09:00

### [18:30] Done
**Task:** Fire the kiln
**Outcome:** It held
"""


@pytest.mark.parametrize(("text", "lessons"), LESSONS.values(), ids=LESSONS)
async def test_a_lesson_is_one_learning_however_it_is_written(real_world, tmp_path, text, lessons):
    memory, path = real_world.connect(), saved(tmp_path, f"# Lessons\n\n{text}", "lessons.md")
    await memory.configure(hygiene="off")
    assert (await load(real_world, path, agent_id="bot")).skipped == []
    assert [each.text for each in (await memory.get_learnings(agent_id="bot")).learnings] == lessons
    assert (await load(real_world, path, agent_id="bot")).known == len(lessons)


async def test_a_long_lesson_keeps_its_rule_and_names_the_rest(world, memory, tmp_path):
    text = f"## Disk\n**Problem:** {'It filled. ' * 200}\n**Rule:** Always rotate logs.\n"
    summary = await load(world, saved(tmp_path, text), agent_id="bot")
    assert [each.text for each in (await memory.get_learnings()).learnings] == [
        "Disk\n**Rule:** Always rotate logs."
    ]
    assert "too long" in reasons(summary)[2]


async def test_what_a_summary_leaves_out_is_named(world, tmp_path):
    text = "## One\n### Summary\nAlways pin it\n### Details\nIt moved.\n<!-- soon -->\n## Empty\n(none yet)\n"
    summary = await load(world, saved(tmp_path, text), agent_id="bot")
    assert list(reasons(summary)) == [5, 7, 8]
    assert "Comments, which are left out: 1" in summary.notes


@pytest.mark.parametrize("format", [ImportFormat.HEADINGS, ImportFormat.NOTES, ImportFormat.DAILY])
async def test_every_line_is_stored_or_named(real_world, tmp_path, format):
    chance, numbers = random.Random(format), count()
    shapes = ["## @", "### @", "## Lesson 1: @", "## Always do @", "### Fix\n@", "### Problem\n@", "@", "@:"]
    shapes += ["- @", "1. @", "- **Rule**: @", "- Cause: @", "**Fix:** @", "**Why:** @", "**@**", "> @"]
    shapes += ["```\n@\n```", "|a|\n|-|\n|@|"]
    for n in range(15):
        blocks = [chance.choice(shapes).replace("@", f"w{next(numbers)}x") for _ in range(30)]
        text = "\n\n".join(blocks)
        options = {"format": format, "lessons": None if format is ImportFormat.DAILY else Lessons.FACTS}
        summary = await load(real_world, saved(tmp_path, text, "2024-03-02.md"), f"s{n}", **options)
        stored = str([(each.text, each.tags) for each in await listed(real_world.connect(space=f"s{n}"))])
        for block in blocks:
            (word,) = re.findall(r"w\d+x", block)
            line = text[: text.index(word)].count("\n") + 1
            is_named = line - block.startswith("```") in reasons(summary)
            assert word in stored or is_named, (text, word)


async def test_memory_md_becomes_facts_under_their_headings(world, memory, tmp_path):
    summary = await load(world, saved(tmp_path, MEMORY, "MEMORY.md"))
    assert (summary.format, summary.added, summary.skipped) == ("notes", {"fact": 5}, [])
    facts = {fact.text: fact for fact in await listed(memory, "fact")}
    assert {text: fact.tags for text, fact in facts.items()} == {
        "Harbour: **Status:** live": ["Harbour"],
        "The crane is on pier 4": ["Harbour"],
        "Mill: **Status:** live": ["Mill"],
        "Mill: Restart it with:\n```\nmill up\n```": ["Mill"],
        "The kiln stands in hall B.": ["Mill", "Moved (2024-03-02)"],
    }
    assert facts["The kiln stands in hall B."].occurred_at == datetime(2024, 3, 2, tzinfo=UTC)


async def test_each_of_several_titles_is_a_tag(world, memory, tmp_path):
    text = "# Harbour\n## Ports\n- The API is on 80\n# Mill\n## Ports\n- The API is on 81\n"
    await load(world, saved(tmp_path, text, "MEMORY.md"))
    assert [fact.tags for fact in await listed(memory, "fact")] == [["Harbour", "Ports"], ["Mill", "Ports"]]


@pytest.mark.parametrize("name", ["MEMORY.md", "2024-03-02.md", "lessons.md"])
@pytest.mark.parametrize(
    ("title", "counted"),
    [("Night shift only", True), ("MEMORY.md - Long-term memory", False), ("2024-03-02", False)],
)
async def test_a_title_that_says_something_is_counted(real_world, tmp_path, name, title, counted):
    summary = await load(
        real_world, saved(tmp_path, f"# {title}\n- Always test first\n", name), agent_id="bot"
    )
    assert ("Titles and headings that are in no record: 1" in summary.notes) == counted


async def test_daily_notes_keep_their_day_and_hour(world, memory, tmp_path):
    path = saved(tmp_path, DAY, "memory/2024-03-02-yard.md")
    assert (await load(world, path, timezone="Europe/Oslo")).added == {"journal": 6}
    await world.drain()
    assert [(f"{e.created_at:%d %H:%M}", e.text, e.count) for e in await listed(memory, "journal")] == [
        ("01 23:00", "Swept the yard", 2),
        ("02 13:15", "[ ] Ship the tiles", 1),
        ("02 13:15", "The shop opens at 09:00", 1),
        ("02 15:00", "16:00 Rolled back", 1),
        ("02 17:30", "[18:30] Done\n**Task:** Fire the kiln\n**Outcome:** It held", 1),
    ]
    assert (await load(world, path)).known == 6
    assert (await load(world, saved(tmp_path, DAY, "memory/2024-03-03.md"))).added == {"journal": 6}


async def test_a_day_may_be_in_the_title_or_the_future_but_is_never_guessed(world, memory, tmp_path):
    await load(world, saved(tmp_path, "# Log 2099-03-02\n- Swept the yard\n"))
    assert [entry.occurred_at for entry in await listed(memory, "journal")] == [
        datetime(2099, 3, 2, tzinfo=UTC)
    ]
    with pytest.raises(errors.InvalidArgument, match="Which day"):
        await load(world, saved(tmp_path, "- Swept the yard\n"), format=ImportFormat.DAILY)


async def test_a_folder_is_imported_file_by_file(world, memory, tmp_path):
    files = {
        "MEMORY.md": "- Always test first\n",
        "memory/2024-03-02.md": "- Always test first\n",
        "memory/2024-03-03.md": "",
        "memory/people.md": "Payroll runs on Fridays.\n",
        ".learnings/ERRORS.md": "- Always test first\n",
        "README.md": "- zebra\n",
        ".git/MEMORY.md": "- zebra\n",
    }
    for name, text in files.items():
        saved(tmp_path, text, f"home/{name}")

    async def take(**options):
        space = Space(world.store, "default")
        return await import_folder(space, tmp_path / "home", Options(agent_id="bot", **options))

    dry, first, second = await take(dry_run=True), await take(), await take()
    assert {name: each.added for name, each in first.files.items()} == {
        ".learnings/ERRORS.md": {"learning": 1},
        "MEMORY.md": {"fact": 1},
        "memory/2024-03-02.md": {"journal": 1},
        "memory/people.md": {"fact": 1},
    }
    assert [each.added for each in dry.files.values()] == [each.added for each in first.files.values()]
    assert (list(first.refused), list(first.left_out)) == (["memory/2024-03-03.md"], [".git", "README.md"])
    assert [(each.known, each.added) for each in second.files.values()] == [(1, {})] * 4
    assert await texts(memory, "journal") == ["Always test first"]
    assert not world.holds("zebra")


@pytest.mark.parametrize(
    ("hour", "read"),
    [
        ("3pm", "15:00"),
        ("12 AM", "00:00"),
        ("2:30 p.m.", "14:30"),
        ("2:30\u202fPM", "14:30"),
        ("9 P.M. UTC+2", "19:00"),
        ("3 amps", "00:00"),
    ],
)
async def test_a_notes_hour_may_be_on_the_twelve_hour_clock(world, memory, tmp_path, hour, read):
    summary = await load(world, saved(tmp_path, f"- {hour} Called Ola\n", "2024-03-02.md"))
    (entry,) = await listed(memory)
    assert (f"{entry.occurred_at:%d %H:%M}", summary.notes) == (f"02 {read}", [])


async def test_a_zones_abbreviation_is_not_passed_over_in_silence(world, tmp_path):
    notes = "- 10:15 PST Called Ola\n- 11:00 API is down\n\n## Review (16:00 CEST)\n- Shipped it\n"
    summary = await load(world, saved(tmp_path, notes, "2024-03-02.md"))
    assert summary.notes == ["Hours whose zone is an abbreviation, read as UTC (see --timezone): 2"]


@pytest.mark.parametrize("matter", ["tags:\n- mill\n- people\n", "tags:\n- mill\nname: x\nalso:\n  - y\n"])
async def test_front_matter_may_have_a_list_that_is_not_indented(world, memory, tmp_path, matter):
    summary = await load(world, saved(tmp_path, f"---\n{matter}---\n- Ola owns the mill\n", "MEMORY.md"))
    assert await texts(memory) == ["Ola owns the mill"]
    assert summary.notes == ["Blocks of front matter, which are left out: 1"]
