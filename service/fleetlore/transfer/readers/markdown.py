"""Markdown: lessons and rules become learnings, MEMORY.md facts, and a day's notes journal entries."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from fleetlore.contract.operations import find_operation
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.memory.learnings.handlers import learning_content
from fleetlore.transfer import ImportFormat, Lessons, lines
from fleetlore.transfer.readers.document import Document
from fleetlore.transfer.readers.entries import Entry, Found, Reading, Skipped, tags_of
from fleetlore.transfer.readers.objects import metadata_of
from fleetlore.transfer.readers.parts import DAY, Passage
from fleetlore.transfer.readers.passages import Divider
from fleetlore.transfer.readers.scope import is_open, scoped
from fleetlore.transfer.source import is_garbled

Kind = type[lines.RecordLine]
_KINDS: dict[Lessons | None, Kind] = {Lessons.LEARNINGS: lines.Learning, Lessons.FACTS: lines.Fact}
LESSONS = re.compile(r"(?<![a-z])(lessons?|learnings)(?![a-z])", re.IGNORECASE)
_HALF = r"\s?[AaPp](?:[Mm]\b|\.\s?[Mm]\b\.?)"
_HOUR = (
    rf"(?<![\d:])(?:(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?(?![\d:])(?:{_HALF})?|(?:0?[1-9]|1[0-2]){_HALF})"
    r"(?: ?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?)?"
)
# A time at the start, or set apart at the end of a heading. One in a sentence is what it speaks of.
_OPENING_HOUR = re.compile(rf"^\W*({_HOUR})")
_CLOSING_HOUR = re.compile(rf"[(\[—–@|-] ?~?({_HOUR})(?: [A-Z]{{2,4}})?[)\]]?$")
_ABBREVIATED_ZONE = re.compile(r"\s(?:[A-Z]{1,2}[SD]T|[CEW]ET|[CEMP]T)\b")
_STOCK_WORDS = re.compile(
    r"\b(memory|md|long-term|lessons|learned|learnings|daily|notes|log|summary|details|metadata)\b",
    re.IGNORECASE,
)


def read(format: ImportFormat, reading: Reading) -> Iterator[Found]:
    document = Document(reading.source, by_line=format is ImportFormat.RULES)
    passages = _accounted(reading, document, Divider(document, format).passages())
    reading.notes.update(document.left_out)
    if format is ImportFormat.NOTES:
        return records(reading, passages, lines.Fact, notes=True)
    if format is not ImportFormat.DAILY:
        return records(reading, passages, lines.Learning)
    if not (day := DAY.search(reading.source.path.name) or DAY.search(title_of(document))):
        raise InvalidArgument("Which day are these notes of? Put it in the file's name or title: 2031-03-02.")
    return records(reading, passages, lines.JournalEntry, notes=True, day="-".join(day.groups()))


def title_of(document: Document) -> str:
    return document.root.sections[0].title if document.root.sections else ""


def _accounted(
    reading: Reading, document: Document, found: Iterator[Passage | Skipped]
) -> Iterator[Passage | Skipped]:
    """Counts the headings that say something, and are neither passed on nor skipped by name."""
    numbers: set[int] = set()
    titles: set[str] = set()
    for each in found:
        numbers.add(each.line)
        if isinstance(each, Passage):
            numbers.update(part.line for part in each.parts)
            titles.update([] if each.labels else each.headings, each.scope)
        yield each
    for section in document.root.walk():
        says_something = re.search(r"\w", _STOCK_WORDS.sub("", DAY.sub("", section.title)))
        if says_something and section.line not in numbers and section.title not in titles:
            reading.notes["Titles and headings that are in no record"] += 1


def records(
    reading: Reading, passages: Iterator[Passage | Skipped], usual: Kind, notes: bool = False, day: str = ""
) -> Iterator[Found]:
    kind = _KINDS.get(reading.lessons, usual)
    seen: Counter[str] = Counter()
    seen_bare: Counter[str] = Counter()
    for passage in passages:
        if isinstance(passage, Skipped):
            yield passage
            continue
        if kind is lines.Learning:
            passage, left_out = _shortened(passage)
            yield from left_out
        (text, bare), written = _texts(passage, notes), _when(reading, passage, day)
        if any(map(is_garbled, [text, *passage.headings, *passage.labels.values()])):
            yield Skipped(passage.line, reading.source.garbled)
            continue
        entry = Entry(passage.line, kind, [text], text)
        entry.identity = _identity(reading, kind, text, day, seen)
        if bare != text:
            entry.bare = _identity(reading, kind, bare, day, seen_bare)
        try:
            entry.at = _logged(reading, passage)
        except ValueError as error:
            yield Skipped(passage.line, str(error))
            continue
        if written and not entry.at and reading.date(entry, written):
            entry.fields.setdefault("occurred_at", entry.at)
        _label(reading, entry, passage)
        yield entry


def _texts(passage: Passage, notes: bool) -> tuple[str, str]:
    """A passage's text with its scope and its code, and without."""
    bare, first = passage.text, passage.parts[0] if passage.parts else None
    # A note such as `**Status:** done` says nothing without its heading.
    if notes and first and not passage.title and passage.headings and (first.label or first.leads_in):
        bare = f"{passage.headings[-1].rstrip(':')}: {bare}"
    text = scoped(passage.text, passage.scope) if passage.scope else bare
    return "\n".join([text, *(part.text for part in passage.code)]), bare


def _identity(reading: Reading, kind: Kind, text: str, day: str, seen: Counter[str]) -> list[object]:
    if kind is lines.JournalEntry:  # identical notes of one day are separate events
        seen[text] += 1
        return ["markdown", day, text, seen[text]]
    if kind is not lines.Learning:
        return ["markdown", text]
    if reading.agent_id is None:
        raise InvalidArgument("Whose learnings are these? Give --agent-id, or --as facts.")
    return ["markdown", reading.agent_id, learning_content(text)[0].decode()]


def _shortened(passage: Passage) -> tuple[Passage, list[Skipped]]:
    """A lesson that is too long for a learning keeps its title and the parts that say what to do."""
    if passage.code and not is_open(passage.text) and not _fits(passage):
        why = "its lesson is too long with this code, so only the rule is kept"
        return replace(passage, code=[]), [Skipped(part.line, why) for part in passage.code]
    if not any(part.is_rule for part in passage.parts) or _fits(passage):
        return passage, []
    kept, left_out, is_rule = [], [], False
    for part in passage.parts:
        is_rule = part.is_rule if part.label else is_rule
        if is_rule:
            kept.append(part)
        else:
            left_out.append(Skipped(part.line, "its lesson is too long whole, so only the rule is kept"))
    short = replace(passage, parts=kept)
    return (short, left_out) if _fits(short) else (passage, [])


def _fits(passage: Passage) -> bool:
    try:
        find_operation("append_learning").parse({"learnings": [_texts(passage, notes=False)[0]]})
    except (InvalidArgument, TooLarge):
        return False
    return True


def _logged(reading: Reading, passage: Passage) -> datetime | None:
    logged = passage.labels.get("logged")
    return reading.clock.place(reading.clock.read(logged)) if logged else None


def _when(reading: Reading, passage: Passage, day: str) -> str:
    """In a day's notes, the nearest hour that is named. Elsewhere, the nearest heading's day."""
    headings = [passage.title, *reversed(passage.headings)]
    if not day:
        named = next(filter(None, map(DAY.search, headings)), None)
        return "-".join(named.groups()) if named else ""
    hours = [_OPENING_HOUR.match(part.text) for part in passage.parts[:1]]
    for heading in headings:
        hours += [_OPENING_HOUR.match(heading.replace(day, "")), _CLOSING_HOUR.search(heading)]
    if not (hour := next(filter(None, hours), None)):
        return day
    if _ABBREVIATED_ZONE.match(hour.string, hour.end(1)):  # CST names several zones
        zone = reading.clock.zone.key
        reading.notes[f"Hours whose zone is an abbreviation, read as {zone} (see --timezone)"] += 1
    return f"{day} {re.sub(_HALF, lambda half: f' {half[0].strip()[0]}m', hour[1])}"


def _label(reading: Reading, entry: Entry, passage: Passage) -> None:
    labels = {name: value for name, value in passage.labels.items() if value and name != "logged"}
    if entry.kind is lines.Learning:
        if labels or any(heading not in passage.scope for heading in passage.headings):
            reading.notes["Learnings without their headings or labels, which --as facts would keep"] += 1
        return
    entry.tags = tags_of(labels.pop("tags", None)) if passage.labels else list(filter(None, passage.headings))
    entry.fields["metadata"] = metadata_of(reading, labels)
