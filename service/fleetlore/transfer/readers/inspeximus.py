"""An inspeximus store: SQLite or a JSON array, with partitions, tombstones and objections beside it."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from fleetlore.contract.arguments import PARTITION_TAG
from fleetlore.contract.operation import explain
from fleetlore.errors import InvalidArgument
from fleetlore.transfer import lines
from fleetlore.transfer.readers.entries import (
    Entry,
    Found,
    Opening,
    Reading,
    Skipped,
    Unreadable,
)
from fleetlore.transfer.readers.objections import Objection, Sourced, withheld
from fleetlore.transfer.readers.objects import json_objects, metadata_of
from fleetlore.transfer.source import Source, open_source, plain_json

T = TypeVar("T")
_LONGEST_DAYS, _MOST_RECORDS = 3660, 1_000_000
_SCOPES = ("project", "scope")


class _Record(Sourced):
    text: str
    ts: float | str
    status: str = "active"
    key: str | None = None
    tags: list[str] | None = None
    good: lines.Amount | None = None
    bad: lines.Amount | None = None
    good_warranted: lines.Amount | None = None
    valid_from: float | str | None = None
    tenant: Any = None
    owner_agent: Any = None
    meta: dict[str, Any] | None = None


class _Partition(BaseModel):
    agent: str | None = None
    max_age_days: float | None = None
    max_records: int | None = None
    on_cap: str = "evict_oldest"
    closed_at: float | None = None
    disposition: str | None = None


class _Partitions(BaseModel):
    partitions: dict[str, _Partition] = Field(default_factory=dict)


class _Tombstone(BaseModel):
    memory_id: str


def is_sqlite(source: Source) -> bool:
    return source.head.startswith(b"SQLite format 3\0")


def is_record(fields: dict[str, Any]) -> bool:
    return {"id", "text", "status"} <= fields.keys() and not fields.keys().isdisjoint(
        {"mtype", "last_access"}
    )


def read(reading: Reading) -> Iterator[Found]:
    path = reading.source.path
    partitions = (_beside(path, "partitions", _Partitions) or _Partitions()).partitions
    erased = {tombstone.memory_id for tombstone in _beside(path, "tombstones", list[_Tombstone]) or ()}
    if not path.is_file():
        reading.notes["Stores read from a pipe, without the objections and tombstones beside them"] += 1
    objections = _beside(path, "objections", list[Objection]) or []
    reading.unit, rows = "record", list(_records(reading))
    objected = withheld(objections, [row[1] for row in rows if not isinstance(row, Skipped)])
    barred = dict.fromkeys(objected, "the person it came from has objected") | dict.fromkeys(
        erased, "it was erased"
    )
    entries = []
    for found in rows:
        try:
            if isinstance(found, Skipped):
                yield found
            else:
                entries.append(_entry(reading, *found, partitions, barred))
        except ValueError as error:
            yield Skipped(found[0], str(error))
    _separate_keys(reading, entries)

    for entry in entries:
        if (name := entry.fields.get("partition")) and name not in partitions:
            reading.notes["Partitions whose rules were not found, and which get the space's"] += 1
            partitions[name] = _Partition(
                max_age_days=reading.policy.partition_ttl_seconds / 86_400,
                max_records=reading.policy.partition_max_records,
            )
    yield from (_opening(reading, name, rules) for name, rules in partitions.items())

    earlier = Counter(entry.fields["key"] for entry in entries if entry.kind is lines.EarlierValue)
    for entry in entries:
        if entry.kind is lines.EarlierValue:
            earlier[entry.fields["key"]] -= 1
            if earlier[entry.fields["key"]] >= reading.policy.history_limit:
                yield Skipped(entry.line, "its key has more earlier values than the space's history_limit")
                continue
        yield entry


def _separate_keys(reading: Reading, entries: list[Entry]) -> None:
    """Of the agents or projects with a current value of one key, all but one get a key of their own."""
    by_key = defaultdict(list)
    for entry in entries:
        if key := entry.fields["key"]:
            by_key[entry.fields.get("partition"), key].append(entry)
    for (_, key), values in by_key.items():
        current = {_owner(entry) for entry in values if entry.kind is not lines.EarlierValue}
        # The first to use the key keeps it, so that it means the same when the store has grown.
        keeper = (
            "" if "" in current else next((owner for owner in map(_owner, values) if owner in current), "")
        )
        for entry in values:
            if (owner := _owner(entry)) in current and owner != keeper:
                entry.fields["key"] = f"{owner}/{key}"
                reading.notes["Values of a key that several have, kept under <project>/<agent>/<key>"] += 1


def _owner(entry: Entry) -> str:
    names = [*map((entry.fields["metadata"] or {}).get, _SCOPES), entry.fields["agent_id"]]
    return "/".join(str(name) for name in names if name is not None)


def _beside(store: Path, part: str, shape: type[T]) -> T | None:
    path = Path(f"{store}.{part}.json")
    if not path.exists():
        return None
    with open_source(path) as source:
        try:
            return TypeAdapter(shape).validate_json("\n".join(text for _, text in source.lines()))
        except ValidationError as error:
            raise InvalidArgument(f"{path} is damaged: {explain(error, []).message}") from None


def _records(reading: Reading) -> Iterator[tuple[int, _Record] | Skipped]:
    source = reading.source
    for found in _rows(source.path) if is_sqlite(source) else json_objects(reading):
        if isinstance(found, Skipped):
            yield found
            continue
        number, doc = found
        try:
            yield (
                number,
                _Record.model_validate(doc) if isinstance(doc, dict) else _Record.model_validate_json(doc),
            )
        except ValidationError as error:
            yield Skipped(number, explain(error, []).message.rstrip("."))


def _rows(path: Path) -> list[tuple[int, Any]]:
    # With no log beside it the file is complete, and SQLite need not make one in a folder that is read-only.
    logged = any(Path(f"{path}-{log}").exists() for log in ("wal", "journal"))
    uri = f"{path.resolve().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as database:
            rows = database.execute("SELECT CAST(doc AS BLOB) FROM records ORDER BY ord, rowid")
            return [(number, _plain(doc or b"")) for number, (doc,) in enumerate(rows, 1)]
    except sqlite3.Error as error:
        raise InvalidArgument(f"{path} is not a whole inspeximus store. SQLite said: {error}.") from None


def _plain(doc: bytes) -> bytes:
    return plain_json(doc.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _entry(
    reading: Reading, number: int, record: _Record, partitions: dict[str, _Partition], barred: dict[str, str]
) -> Entry:
    meta, tags = record.meta or {}, record.tags or []
    if why := barred.get(record.id) or _hidden(record, meta):
        raise Unreadable(why)
    credit = record.model_dump(include=set(lines.Verdicts.model_fields), exclude_none=True)
    about = {name: meta.get(name) for name in _SCOPES} | {"session": meta.get("sid"), "source": record.origin}
    fields = {
        "metadata": metadata_of(reading, about),
        "agent_id": meta.get("aid"),
        "key": record.key,
        "credit": credit if any(credit.values()) else None,
    }
    names = [tag.removeprefix(PARTITION_TAG) for tag in tags if tag.startswith(PARTITION_TAG)]
    tags = [tag for tag in tags if not tag.startswith(PARTITION_TAG)]
    kind: type[lines.RecordLine] = lines.Fact if record.status == "active" else lines.EarlierValue
    if names:
        rules = partitions.get(names[0], _Partition())
        if record.status != "active" or rules.disposition == "erased":
            raise Unreadable("it was replaced or erased in its partition")
        if rules.closed_at is None:
            kind, fields["partition"] = lines.PartitionRecord, names[0]
        else:  # as `close_partition` keeps a record
            reading.notes["Records that a closed partition retained, which become facts"] += 1
            tags, fields["key"] = [*tags, f"from-partition:{names[0]}"], None
    at = reading.clock.place(reading.clock.read(record.ts))
    if record.valid_from not in (None, record.ts):
        with suppress(ValueError):  # a time too early to tell from other numbers
            fields["occurred_at"] = reading.clock.place(reading.clock.read(record.valid_from))
    return Entry(number, kind, ["inspeximus", record.id, record.text], record.text, tags, at, fields)


def _hidden(record: _Record, meta: dict[str, Any]) -> str | None:
    """Why a record must not be shown to the whole space, if there is a reason."""
    quarantine = meta.get("quarantined")
    reasons = {
        "it is a grant of access, not a memory": (record.key or "").startswith("acl::"),
        "it is private to its owner_agent, and a fact is for the whole space": record.owner_agent is not None,
        "it is quarantined": quarantine and not (isinstance(quarantine, dict) and quarantine.get("released")),
        "it was blocked as an echo, and never was its key's value": meta.get("echo_blocked"),
        "it was refused on arrival, and never was its key's value": meta.get("objectless_blocked")
        or "rejected_authority" in meta,
        "it belongs to one tenant or user, and a fact is for the whole space": record.tenant
        or meta.get("uid"),
        "it was superseded, and has no key to keep it under": record.status == "superseded"
        and not record.key,
        f"its status is {record.status[:40]!r}": record.status not in ("active", "superseded"),
    }
    return next((why for why, holds in reasons.items() if holds), None)


def _opening(reading: Reading, name: str, rules: _Partition) -> Opening:
    if rules.closed_at is None and rules.on_cap != "evict_oldest":
        reading.notes["Partitions that refused writes at their cap, and now evict their oldest record"] += 1
    arguments = {
        "name": name,
        "max_records": min(rules.max_records or _MOST_RECORDS, _MOST_RECORDS),
        "max_age_days": min(rules.max_age_days or _LONGEST_DAYS, _LONGEST_DAYS),
    }
    return Opening(arguments, rules.agent, closed=rules.closed_at is not None)
