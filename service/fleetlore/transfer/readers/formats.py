"""Tells a file's format from what it holds, and finds its reader."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from fleetlore.errors import InvalidArgument
from fleetlore.transfer import ImportFormat, lines
from fleetlore.transfer.readers import graph, inspeximus, journal, markdown
from fleetlore.transfer.readers.entries import Found, Reading, Skipped, json_objects
from fleetlore.transfer.source import Source

READERS: dict[ImportFormat, Callable[[Reading], Iterator[Found]]] = {
    ImportFormat.JOURNAL: journal.read,
    ImportFormat.BULLETS: markdown.read_bullets,
    ImportFormat.HEADINGS: markdown.read_headings,
    ImportFormat.MCP: graph.read,
    ImportFormat.INSPEXIMUS: inspeximus.read,
}
_SAMPLE = 100
_HEADER = re.compile(rf'{{\s*"type"\s*:\s*"{lines.Header.type}"')


def is_backup(source: Source) -> bool:
    """Whether a file is a backup or a part of one, which no other reader may take for its own."""
    filled = _first_lines(source)
    if not _is_json(filled):
        return False
    if any(map(_HEADER.match, filled)):  # also after a stray line, such as a captured warning
        return True
    sample = _sample(source)
    return bool(sample) and all(map(_is_backup_line, sample))


def detect(source: Source) -> ImportFormat:
    if inspeximus.is_sqlite(source):
        return ImportFormat.INSPEXIMUS
    if not (filled := _first_lines(source)):
        raise InvalidArgument(f"{source.path} is empty.")
    if source.path.suffix.lower() != ".md" and _is_json(filled):
        if votes := Counter(filter(None, map(_json_format, _sample(source)))):
            return votes.most_common(1)[0][0]
        problem = next((found for found in json_objects(source) if isinstance(found, Skipped)), None)
        why = (
            f"line {problem.line}: {problem.why}"
            if problem
            else "no line has text, body, content or observations"
        )
    else:
        document = markdown.Document(source)
        if document.has_headed_entries or (document.entries and not document.has_bullets):
            return ImportFormat.HEADINGS
        if document.has_bullets:
            return ImportFormat.BULLETS
        why = "it is not JSON Lines, and has no bullets and no heading with a Summary"
    raise InvalidArgument(
        f"Cannot tell the format of {source.path}: {why}. Formats: {', '.join(ImportFormat)}."
    )


def _first_lines(source: Source) -> list[str]:
    return list(islice(filter(None, (text.strip() for _, text in source.lines())), _SAMPLE))


def _is_json(filled: list[str]) -> bool:
    objects = sum(text.lstrip("[ ").startswith("{") for text in filled)
    return filled[:1] in (["["], ["{"]) or 2 * objects >= len(filled)


def _sample(source: Source) -> list[dict[str, Any]]:
    return [found[1] for found in islice(json_objects(source), _SAMPLE) if not isinstance(found, Skipped)]


def _is_backup_line(fields: dict[str, Any]) -> bool:
    kind = lines.TYPES.get(str(fields.get("type")))
    if kind is None or not fields.keys() - {"type"} <= kind.model_fields.keys():
        return False
    return all(name in fields for name, field in kind.model_fields.items() if field.is_required())


def _json_format(fields: dict[str, Any]) -> ImportFormat | None:
    if graph.is_graph(fields):
        return ImportFormat.MCP
    if inspeximus.is_record(fields):
        return ImportFormat.INSPEXIMUS
    return None if fields.keys().isdisjoint(journal.TEXTS) else ImportFormat.JOURNAL
