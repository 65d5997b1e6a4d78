"""No word of a Markdown file is lost unless the summary counts it."""

import io
import re
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from fleetlore.contract.policy import Policy
from fleetlore.transfer import Lessons
from fleetlore.transfer.readers import formats
from fleetlore.transfer.readers.entries import Entry, Reading, Skipped
from fleetlore.transfer.readers.times import Clock
from fleetlore.transfer.source import Source

# Each @ becomes a word that is nowhere else in the file.
HEADINGS = ["# @", "## @", "### @", "## Never @", "## When @", "## Lesson 1: @", "## Always do @"]
HEADINGS += ["### Fix", "### Problem", "### Summary", "## 2024-03-02 @"]
BLOCKS = ["@", "@ @.\n@", "@:", "Do not @:", "Never", "**@**", "**Avoid @**", "> @\n> - @", "§", "---"]
BLOCKS += ["- @", "1. @", "- [x] @", "• @", "- @\n  - @", "- @:", "- Never:", "- #@ @", "- # @", "- @\n@"]
BLOCKS += ["- **Rule**: @", "- Cause: @", "**Fix:** @", "**@:** @", "**Summary:** @", "Tags: @", "@\n==="]
BLOCKS += ["```@\n@\n```", "    @", "|@|@|\n|-|-|\n|@|@|", "|@|@|\n|-|-|\n|@||", "|@|\n|-|", "[@]: @"]
BLOCKS += ["<!-- @ -->", "<p>@</p>\n", "[@](@.md)", f"- @ {'long ' * 420}"]
PIECES = st.tuples(st.sampled_from(HEADINGS + BLOCKS), st.sampled_from(["\n", "\n\n"]))
WORD = re.compile(r"w\d+x")


def read(text, format, lessons):
    data = text.encode()
    source = Source(Path("2024-03-02.md"), io.BytesIO(data), len(data), data, "utf-8")
    reading = Reading(source, Policy(), Clock(ZoneInfo("UTC")), lessons, "bot")
    return list(formats.READERS[format](reading)), reading.notes


def counted(notes, cause):
    return sum(number for note, number in notes.items() if cause in note)


@settings(max_examples=600, deadline=None)
@given(
    st.lists(PIECES, max_size=12),
    st.sampled_from(formats.MARKDOWN_FORMATS),
    st.sampled_from([None, *Lessons]),
)
def test_every_word_is_stored_or_counted(pieces, format, lessons):
    numbers = count()
    text = re.sub("@", lambda _: f"w{next(numbers)}x", "".join(map("".join, pieces)))
    found, notes = read(text, format, lessons)
    stored = WORD.findall(str([(e.text, e.tags, e.fields) for e in found if isinstance(e, Entry)]))
    skipped = {each.line for each in found if isinstance(each, Skipped)}
    lost = {"heading": 0, "comment": 0, "label": 0}
    lines, is_skipped = text.split("\n"), False
    start = lines.index("---", 1) + 1 if counted(notes, "front matter") else 0
    for number, line in enumerate(lines[start:], start + 1):
        # A skipped block is named by its first line. Indented code goes on after a blank one.
        goes_on = line[0] != "#" if line else "".join(lines[number:]).startswith("    ")
        is_skipped = number in skipped or (is_skipped and goes_on)
        if is_skipped or set(WORD.findall(line)) <= set(stored):
            continue
        if line.startswith(("#", "<!--")):
            lost["heading" if line[0] == "#" else "comment"] += 1
        elif line.startswith("|") and counted(notes, "empty columns"):
            assert "|-|" in lines[number], (line, text, found)
        else:
            assert "Summary" in text and counted(notes, "labels"), (line, text, found)
    assert lost["comment"] <= counted(notes, "Comments"), (text, found)
    assert lost["heading"] <= counted(notes, "Titles") or counted(notes, "without their headings"), (
        text,
        found,
    )
