"""Tells a file's format from what it holds, and finds its reader."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from fleetlore.errors import InvalidArgument
from fleetlore.text.hygiene.grammar import opens_as_rule
from fleetlore.transfer import ImportFormat, lines
from fleetlore.transfer.readers import graph, inspeximus, journal, markdown, mem0, strings
from fleetlore.transfer.readers.document import Document
from fleetlore.transfer.readers.entries import Found, Reading, Skipped
from fleetlore.transfer.readers.markdown import LESSONS
from fleetlore.transfer.readers.objects import TEXTS, Fields, Text, json_objects
from fleetlore.transfer.readers.parts import DAY, Passage
from fleetlore.transfer.readers.passages import Divider
from fleetlore.transfer.source import Source, plain

MARKDOWN = (".md", ".markdown", ".mdc")
MARKDOWN_FORMATS = (
    ImportFormat.BULLETS,
    ImportFormat.HEADINGS,
    ImportFormat.RULES,
    ImportFormat.NOTES,
    ImportFormat.DAILY,
)
READERS: dict[ImportFormat, Callable[[Reading], Iterator[Found]]] = {
    **{format: partial(markdown.read, format) for format in MARKDOWN_FORMATS},
    ImportFormat.JOURNAL: journal.read,
    ImportFormat.STRINGS: strings.read,
    ImportFormat.MCP: graph.read,
    ImportFormat.MEM0: mem0.read,
    ImportFormat.INSPEXIMUS: inspeximus.read,
}
_RULES = re.compile(
    r".*\.(mdc|(cursor|windsurf|cline)rules(\.txt|\.md)?)|(agents|claude|gemini|copilot-instructions)(\.\w+)?\.md",
    re.IGNORECASE,
)
_MEMORY = re.compile(r"\.?(memory|memories)", re.IGNORECASE)
_OPENING = re.compile(r'(\[\s*)?{\s*"|\[\s*"')
# A mem0 export may have more relations than memories, so it is not told by a majority of its records.
_IN_MEM0 = {ImportFormat.MEM0, ImportFormat.MCP, ImportFormat.STRINGS}
_TABLES = (".csv", ".tsv")
_OWN_TABLE = re.compile(r'"?id"?\W"?type"?\W"?created_at\b')
_SAMPLE = 100
_HEADER = re.compile(rf'{{\s*"type"\s*:\s*"{lines.Header.type}"')
_PERSON = re.compile(rf'{{\s*"type"\s*:\s*"{lines.PersonHeader.type}"')


def is_backup(reading: Reading) -> bool:
    """Whether a file is a backup or a part of one, which no other reader may take for its own."""
    filled = _first_lines(reading.source)
    if not filled or not _is_json(filled):
        return False
    if _PERSON.match(filled[0]):
        raise InvalidArgument(
            "This is one person's export, which is for reading. Only a backup can be restored."
        )
    if any(map(_HEADER.match, filled)):  # also after a stray line, such as a captured warning
        return True
    sample = _sample(reading)
    return bool(sample) and all(map(_is_backup_line, sample))


def detect(reading: Reading) -> ImportFormat:
    source = reading.source
    if inspeximus.is_sqlite(source):
        return ImportFormat.INSPEXIMUS
    if not (filled := _first_lines(source)):
        raise InvalidArgument(f"{source.path} is empty.")
    suffix = source.path.suffix.lower()
    if suffix in (".json", ".jsonl") or (suffix not in MARKDOWN and _is_json(filled)):
        if votes := Counter(filter(None, map(_json_format, _sample(reading)))):
            return (
                ImportFormat.MEM0
                if ImportFormat.MEM0 in votes and votes.keys() <= _IN_MEM0
                else max(votes, key=votes.__getitem__)
            )
        problem = next((found for found in json_objects(reading) if isinstance(found, Skipped)), None)
        why = (
            f"{reading.unit} {problem.line}: {problem.why}"
            if problem
            else "no line has text, body, content, memory or observations"
        )
    elif suffix in _TABLES or _OWN_TABLE.match(filled[0]):  # a cell may hold bullets
        raise InvalidArgument(f"{source.path} is a table, and CSV cannot be imported. Use JSON or Markdown.")
    elif format := _markdown_format(source):
        return format
    else:
        why = "it is not JSON, and has no bullets and no lesson under a heading"
    raise InvalidArgument(
        f"Cannot tell the format of {source.path}: {why}. Formats: {', '.join(ImportFormat)}."
    )


def by_name(path: Path) -> ImportFormat | None:
    """What the name of a Markdown file, or else of its folder, says that it holds."""
    folder = path.absolute().parent.name if str(path) != "-" else ""
    is_dated = bool(DAY.search(path.stem))
    if _RULES.fullmatch(path.name):
        return ImportFormat.RULES
    if LESSONS.search(path.stem) and not (is_dated and _MEMORY.fullmatch(folder)):
        return ImportFormat.HEADINGS
    if _MEMORY.fullmatch(path.stem):
        return ImportFormat.NOTES
    if LESSONS.search(folder) and folder.lstrip(".").isalpha():
        return ImportFormat.HEADINGS
    if is_dated:
        return ImportFormat.DAILY
    return ImportFormat.NOTES if _MEMORY.fullmatch(folder) else None


def _markdown_format(source: Source) -> ImportFormat | None:
    document = Document(source)
    named, title = by_name(source.path), markdown.title_of(document)
    if named in (ImportFormat.RULES, ImportFormat.NOTES, ImportFormat.DAILY):
        return named
    if named is None and any(section.dividers for section in document.root.walk()):
        return ImportFormat.NOTES
    is_title = [section.level for section in document.root.sections] == [1]
    if named is None and is_title and not LESSONS.search(title):
        if title.casefold().startswith("memory.md"):
            return ImportFormat.NOTES
        if DAY.search(title):
            return ImportFormat.DAILY
    if not (passages := [found for found in Divider(document).passages() if isinstance(found, Passage)]):
        filled = [text for text in _first_lines(source) if not text.startswith("#")]
        rules = sum(len(text.split()) > 2 and opens_as_rule(text.lower()) for text in filled)
        return ImportFormat.RULES if rules > (0 if named else max(1, len(filled) / 2)) else None
    return ImportFormat.BULLETS if all(passage.is_bullet for passage in passages) else ImportFormat.HEADINGS


def _first_lines(source: Source) -> list[str]:
    return list(islice(filter(None, (plain(text).strip() for _, text in source.lines())), _SAMPLE))


def _is_json(filled: list[str]) -> bool:
    objects = sum(text.lstrip("[ ").startswith("{") for text in filled)
    return (
        filled[:1] == ["["]
        or bool(filled and _OPENING.match(" ".join(filled[:2])))
        or 2 * objects >= len(filled)
    )


def _sample(reading: Reading) -> list[Fields]:
    found = islice(json_objects(replace(reading, notes=Counter())), _SAMPLE)
    return [each[1] for each in found if not isinstance(each, Skipped)]


def _is_backup_line(fields: Fields) -> bool:
    kind = lines.TYPES.get(str(fields.get("type")))
    if kind is None or not fields.keys() - {"type"} <= kind.model_fields.keys():
        return False
    return all(name in fields for name, field in kind.model_fields.items() if field.is_required())


def _json_format(fields: Fields) -> ImportFormat | None:
    if isinstance(fields, Text):
        return ImportFormat.STRINGS
    if mem0.is_memory(fields):
        return ImportFormat.MEM0
    if graph.is_graph(fields):
        return ImportFormat.MCP
    if inspeximus.is_record(fields):
        return ImportFormat.INSPEXIMUS
    return None if fields.keys().isdisjoint(TEXTS) else ImportFormat.JOURNAL
