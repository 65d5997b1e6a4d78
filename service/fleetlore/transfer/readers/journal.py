"""JOURNAL.jsonl: one event a line, with `ts`, `text` and `tags`, or their other usual names."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

import orjson

from fleetlore.store.records import digest
from fleetlore.transfer import lines
from fleetlore.transfer.readers.entries import Entry, Found, Reading, tags_of
from fleetlore.transfer.readers.objects import TEXTS, Fields, metadata_of, read_objects, text_of

_TIMES = ("ts", "timestamp", "created_at", "datetime")
_LESSER_TIMES = ("createdat", "created")
_KINDS = ("kind", "type")
_AUTHORS = ("agent_id", "agent")
_KNOWN = {*TEXTS, *_KINDS, "tags", "id"}
_STRETCH = 50_000
_LAST = datetime.max.replace(tzinfo=UTC)
# Digits alone are another program's counter or time, which two entries may share.
_OWN_ID = re.compile("(?![0-9]+$)[0-9a-hjkmnp-tv-z]{14}")


def read(reading: Reading) -> Iterator[Found]:
    """Entries merge in write order and a day at a time, so each stretch of the file is put in time order."""
    seen: Counter[bytes] = Counter()

    def entries(number: int, fields: Fields) -> Iterator[Entry]:
        entry = _entry(reading, number, fields)
        # Identical lines are separate events, so each is numbered. A longer file keeps those numbers.
        mark = digest(orjson.dumps(entry.identity))
        seen[mark] += 1
        entry.identity = [*entry.identity, seen[mark]]
        yield entry

    found = read_objects(reading, entries)
    while stretch := list(islice(found, _STRETCH)):
        yield from sorted(stretch, key=lambda each: (isinstance(each, Entry) and each.at) or _LAST)


def _entry(reading: Reading, number: int, fields: Fields) -> Entry:
    texts = [text_of(fields, name) for name in [name for name in TEXTS if fields.first([name])] or ["text"]]
    text = "\n".join(dict.fromkeys(texts))
    tags = [tag for name in ("tags", *_KINDS) for tag in tags_of(fields.get(name))]
    signed = fields.first(_AUTHORS)
    author = fields[signed] if signed else None
    timed = _time_fields(fields)
    written = _time(reading, [fields[name] for name in timed])
    others = {"agent_id": author}
    if isinstance(id := fields.get("id"), str) and _OWN_ID.fullmatch(id):  # from our own export
        others["id"] = id
    if occurred := fields.first(["occurred_at"]):
        others["occurred_at"] = reading.clock.place(reading.clock.read(fields[occurred]))
    others["metadata"] = metadata_of(reading, fields.without([*_KNOWN, *timed, signed, occurred]))
    identity = [text, sorted(set(tags)), written, str(author)]
    at = written and reading.clock.place(written)
    return Entry(number, lines.JournalEntry, identity, text, tags, at, others)


def _time_fields(fields: Fields) -> list[str]:
    if name := fields.first(_TIMES):
        return [name]
    apart = [name for name in ("date", "time") if fields.first([name])]
    return apart or list(filter(None, [fields.first(_LESSER_TIMES)]))


def _time(reading: Reading, given: list[object]) -> datetime | None:
    if not given:
        reading.notes["Lines without a time, which get the present one"] += 1
        return None
    written = reading.clock.read(" ".join(map(str, given)))
    if written.tzinfo is None:
        reading.notes[f"Times without a zone, read as {reading.clock.zone.key} (see --timezone)"] += 1
        return written
    return written.astimezone(UTC) if 1 < written.year < 9999 else written
