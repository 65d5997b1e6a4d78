"""Turns a record as Redis holds it into a backup's line, and a line into a script's arguments."""

from datetime import datetime
from typing import Any

from fleetlore.memory.facts.identity import fact_content, variant_of
from fleetlore.memory.journal.handlers import journal_content
from fleetlore.memory.learnings.handlers import learning_content
from fleetlore.memory.logbook.handlers import checkpoint_content
from fleetlore.memory.partitions.handlers import scratch_content
from fleetlore.memory.records import Content, draft, occurred_at
from fleetlore.store.credit import OwnCredit
from fleetlore.store.ledger import Ledger
from fleetlore.store.records import microseconds, moment
from fleetlore.store.scopes import EARLIER, FACTS, JOURNAL, UNDO, Scope
from fleetlore.store.statements import Statement, first_of, pack_statements
from fleetlore.store.tenures import Absence, pack_absences
from fleetlore.transfer import credit as credit_lines
from fleetlore.transfer import lines
from fleetlore.transfer.scripts import Arrival, Exported, Past

_BY_KIND: dict[str, type[lines.RecordLine]] = {
    "fact": lines.Fact,
    "journal": lines.JournalEntry,
    "learning": lines.Learning,
    "checkpoint": lines.Checkpoint,
    "partition": lines.PartitionRecord,
}
_PAST_BY_KIND: dict[str, type[lines.RecordLine]] = {
    "fact": lines.EarlierValue,
    "learning": lines.ReplacedLearning,
    "image": lines.BeforeImage,
}
# A line's field for each of `Past`.
_PAST = {
    "asserted": "asserted_at",
    "edited": "updated_at",
    "editor": "updated_by",
    "returned": "returned_at",
    "ended": "ended_at",
    "ender": "ended_by",
    "round": "round",
    "position": "position",
}
_SCOPES: dict[type, Scope] = {
    lines.BeforeImage: UNDO,
    lines.Fact: FACTS,
    lines.EarlierValue: EARLIER,
    lines.JournalEntry: JOURNAL,
}


def _moment(time: int | None) -> datetime | None:
    return None if time is None else moment(time)


def _time(at: datetime | None) -> int | None:
    return None if at is None else microseconds(at)


def to_line(exported: Exported, *, follows: bool, late: bool) -> lines.RecordLine:
    stored, credit, pending, kept_from, folded = exported
    fields, kind = dict(stored.body), "image" if stored.scope == UNDO else stored.scope.kind
    if kind == "journal":
        fields.update(merged_into=stored.entry, pending=pending, kept_from=_moment(kept_from))
    elif kind != "partition":
        fields.update(
            expires_at=_moment(stored.expires),
            restated_at=_moment(stored.times.get("restated")),
            away=[(moment(a.ended), moment(a.returned), a.ender, a.returner) for a in stored.away],
            statements=[*map(statement_line, stored.statements)],
        )
    for name, value in (stored.times | stored.agents).items():
        if field := _PAST.get(name):
            fields[field] = moment(stored.times[name]) if field.endswith("_at") else value
    if kind == "learning":
        fields.update(
            {"heirs": stored.heirs} if stored.heirs else {},
            team=stored.scope.team,
            pinned=stored.has("pinned"),
        )
    elif kind == "image":
        fields.update(of=stored.lookup, pinned=stored.has("pinned"), heirs=tuple(stored.heirs))
    elif kind == "checkpoint":
        fields.update(fields.pop("via"), user_id=stored.scope.owner)
    line = (_PAST_BY_KIND if stored.scope.is_past else _BY_KIND)[kind](
        **fields,
        id=stored.id,
        created_at=moment(stored.created),
        agent_id=stored.author,
        tags=stored.tags,
        metadata=stored.metadata or None,
        occurred_at=occurred_at(stored),
        credit=credit_lines.to_line(credit, folded) if any(credit) else None,
        follows=follows,
        late=late,
    )
    if isinstance(line, lines.Checkpoint) and line.log_entry:
        line.title_prefixed = content(line)[0].decode() != stored.lookup
    return line


def statement_line(said: Statement) -> lines.Statement:
    return lines.Statement(
        agent_id=said.author,
        alias=said.alias,
        text=said.text,
        tags=said.tags,
        metadata=said.metadata or None,
        created_at=moment(said.created),
        occurred_at=moment(said.occurred),
        asserted_at=moment(said.asserted) if said.asserted != said.created else None,
        expires_at=_moment(said.expires and said.expires - said.skew),
    )


def _repeats(line: lines.Statement) -> list[Statement]:
    times = microseconds(line.created_at), microseconds(line.occurred_at), _time(line.expires_at)
    asserted = microseconds(line.asserted_at or line.created_at)
    said = Statement(
        line.agent_id, line.alias, line.tags, line.metadata or {}, line.text, *times, 0, asserted
    )
    return [first_of(said, microseconds(line.first_at)), said] if line.first_at else [said]


def content(record: lines.RecordLine) -> Content:
    """A record's lookup and body, as its own operation makes them."""
    match record:
        case lines.Fact() | lines.EarlierValue():
            return fact_content(record.text, record.key)
        case lines.Learning() | lines.ReplacedLearning():
            return learning_content(record.text)
        case lines.PartitionRecord():
            return scratch_content(record.partition, record.text, record.key)
        case lines.BeforeImage():
            body = {"text": record.text, "aspect": record.aspect}
            return record.of.encode(), body | ({"list": record.list} if record.list else {})
        case lines.Checkpoint():
            title = record.title.partition(": ")[2] if record.title_prefixed else record.title
            via = {"token_id": record.token_id, "interface": record.interface}
            return checkpoint_content(
                title, record.body, record.topic, record.sensitivity, record.log_entry, via
            )
    return journal_content(record.text)


def arrival(record: lines.RecordLine, *, timed: bool = True) -> Arrival:
    """One that is not `timed` gets the present time."""
    lookup, body = content(record)
    new = draft(
        (lookup, body), record.agent_id, record.tags, record.metadata, record.occurred_at, id=record.id
    )
    return Arrival(
        record.scope if isinstance(record, lines.Listed) else _SCOPES.get(type(record)),
        getattr(record, "user_id", None),
        body.get("partition"),
        new,
        "key" in body,
        variant_of(lookup, record.metadata) if isinstance(record, lines.Fact) and not record.key else None,
        microseconds(record.created_at) if timed else None,
        credit_lines.from_line(record.credit) if record.credit else OwnCredit(),
        credit_lines.ledger_of(record.credit.folded) if record.credit else Ledger(),
        pack_statements(
            [said for each in getattr(record, "statements", ()) for said in _repeats(each)], body
        ),
        _time(getattr(record, "restated_at", None)),
        _time(getattr(record, "expires_at", None)),
        _time(getattr(record, "kept_from", None)),
        _past(record),
    )


def _past(record: lines.RecordLine) -> Past:
    found: dict[str, Any] = {name: getattr(record, field, None) for name, field in _PAST.items()}
    found |= {name: microseconds(each) for name, each in found.items() if isinstance(each, datetime)}
    away = [Absence(microseconds(a), microseconds(b), *names) for a, b, *names in getattr(record, "away", ())]
    if away and (returner := getattr(record, "returned_by", None)):
        away[-1] = away[-1]._replace(returner=returner)
    return Past(**found, away=pack_absences(away), heirs=",".join(getattr(record, "heirs", ())))


def weight(arguments: object) -> float:
    """The share of one script's work that these arguments take. Most of that is indexing their text."""
    return 1 / 128 + _size(arguments) / 16_000


def _size(value: Any) -> int:
    if isinstance(value, tuple | list):
        return sum(map(_size, value))
    return len(value) if isinstance(value, str | bytes) else 0
