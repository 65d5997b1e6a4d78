"""JOURNAL.jsonl: one event a line, with `ts`, `text` and `tags`, or their other usual names."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import orjson

from fleetlore.store.records import digest
from fleetlore.transfer import lines
from fleetlore.transfer.readers.entries import Entry, Found, Reading, read_objects, tags_of, text_of

TEXTS = ("text", "body", "content")
_TIMES = ("ts", "timestamp", "created_at", "datetime")
_KINDS = ("kind", "type")
_AUTHORS = ("agent_id", "agent")
_KNOWN = {*TEXTS, *_TIMES, *_KINDS, *_AUTHORS, "date", "time", "tags", "id"}
_STRETCH = 50_000
_LAST = datetime.max.replace(tzinfo=UTC)
# Digits alone are another program's counter or time, which two entries may share.
_OWN_ID = re.compile("(?![0-9]+$)[0-9a-hjkmnp-tv-z]{14}")


def read(reading: Reading) -> Iterator[Found]:
    """Entries merge in write order and a day at a time, so each stretch of the file is put in time order."""
    found = _in_file_order(reading)
    while stretch := list(islice(found, _STRETCH)):
        yield from sorted(stretch, key=lambda each: (isinstance(each, Entry) and each.at) or _LAST)


def _in_file_order(reading: Reading) -> Iterator[Found]:
    seen: Counter[bytes] = Counter()

    def ranked(number: int, fields: dict[str, Any]) -> Iterator[Entry]:
        entry = _entry(reading, number, {k: v for k, v in fields.items() if v not in (None, "")})
        # Identical lines are so many events. Each has the same rank in every later version of the file.
        mark = digest(orjson.dumps(entry.identity))
        seen[mark] += 1
        entry.identity = [*entry.identity, seen[mark]]
        yield entry

    return read_objects(reading.source, ranked)


def _entry(reading: Reading, number: int, fields: dict[str, Any]) -> Entry:
    texts = [text_of(fields, name) for name in [name for name in TEXTS if name in fields] or ["text"]]
    text = "\n".join(dict.fromkeys(texts))
    tags = [tag for name in ("tags", *_KINDS) for tag in tags_of(fields.get(name))]
    author = next((fields[name] for name in _AUTHORS if name in fields), None)
    written = _time(reading, fields)
    reading.notes.update(
        f"Lines with the field {name[:40]!r}, which is left out" for name in fields.keys() - _KNOWN
    )
    others = {"agent_id": reading.agent_id if author is None else author}
    if isinstance(id := fields.get("id"), str) and _OWN_ID.fullmatch(id):  # from our own export
        others["id"] = id
    identity = [text, sorted(set(tags)), written, str(author)]
    at = written and reading.clock.place(written)
    return Entry(number, lines.JournalEntry, identity, text, tags, at, others)


def _time(reading: Reading, fields: dict[str, Any]) -> datetime | None:
    given = [fields[name] for name in _TIMES if name in fields][:1]
    given = given or [fields[name] for name in ("date", "time") if name in fields]
    if not given:
        reading.notes["Lines without a time, which get the present one"] += 1
        return None
    written = reading.clock.read(" ".join(map(str, given)))
    if written.tzinfo is None:
        reading.notes[f"Times without a zone, read as {reading.clock.zone.key} (see --timezone)"] += 1
        return written
    return written.astimezone(UTC) if 1 < written.year < 9999 else written
