"""Turns a record as Redis holds it into a backup's line, and a line into a script's arguments."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import orjson

from fleetlore.memory.checkpoints import checkpoint_lookup
from fleetlore.memory.facts import fact_lookup
from fleetlore.memory.learnings import learning_lookup
from fleetlore.memory.records import MILLION, microseconds, moment
from fleetlore.store.keys import escape
from fleetlore.store.records import Stored, digest, draft
from fleetlore.store.scripts import Argument, ready
from fleetlore.transfer import lines

_BY_SCOPE: dict[str, type[lines.RecordLine]] = {
    "f": lines.Fact,
    "e": lines.EarlierValue,
    "j": lines.JournalEntry,
    "l": lines.Learning,
    "c": lines.Checkpoint,
    "p": lines.PartitionRecord,
}


def to_line(stored: Stored, row: Sequence[Any], *, follows: bool, late: bool) -> lines.RecordLine:
    """`row` is as `transfer/records.lua` gives it."""
    _, blob, tallies, warrants, cited, pending = row
    fields = dict(stored.body)
    if stored.scope == "j":
        fields.update(merged_into=stored.entry, pending=bool(pending))
    elif stored.scope[0] == "c":
        title, lookup = fields["title"], blob.split(b" ", 4)[3]
        as_given = checkpoint_lookup(title, stored.text[len(title) + 1 :]) == lookup
        fields.update(
            fields.pop("via"),
            user_id=unquote(stored.scope.partition(".")[2]),
            title_prefixed=bool(fields["log_entry"]) and not as_given,
        )
    return _BY_SCOPE[stored.scope[0]](
        **fields,
        id=stored.id,
        created_at=moment(stored.at),
        agent_id=stored.author,
        tags=stored.tags,
        credit=_read_credit(tallies, warrants, cited) if tallies or cited else None,
        follows=follows,
        late=late,
    )


def _read_credit(tallies: bytes, warrants: bytes, cited: bytes) -> lines.Credit:
    def amounts(words: list[str]) -> dict[str, Any]:
        return {
            name: int(n) / MILLION for name, n in zip(lines.Verdicts.model_fields, words[1:], strict=True)
        }

    total, *graders = (line.split(" ") for line in (tallies or b"\n* 0 0 0").decode().splitlines()[1:])
    audit = (line.split(b" ", 1) for line in warrants.splitlines())
    return lines.Credit(
        **amounts(total),
        graders=[lines.Grader(agent_id=unquote(words[0][1:]) or None, **amounts(words)) for words in graders],
        warrants=[lines.Warrant(text=orjson.loads(text), at=moment(at)) for at, text in audit],
        cited=cited.decode().split(":")[1:],
    )


def _write_credit(credit: lines.Credit | None) -> tuple[Argument, Argument, Argument]:
    if credit is None:
        return "", "", ""
    graders = [("@" + escape(grader.agent_id or ""), grader) for grader in credit.graders]
    tallies = [
        f"\n{who} {round(of.good * MILLION)} {round(of.bad * MILLION)} {round(of.good_warranted * MILLION)}"
        for who, of in (("*", credit), *graders)
    ]
    audit = [
        b"%d %b\n" % (microseconds(warrant.at), orjson.dumps(warrant.text)) for warrant in credit.warrants
    ]
    return "".join(tallies), b"".join(audit), "".join(":" + each for each in credit.cited)


def scope_of(record: lines.RecordLine) -> tuple[str, str]:
    """The kind of a record's scope, and the agent, user or partition that it belongs to."""
    match record:
        case lines.Learning():
            return "l", escape(record.agent_id)
        case lines.Checkpoint():
            return "c", escape(record.user_id)
        case lines.PartitionRecord():
            return "p", escape(record.partition)
    return next(kind for kind, line in _BY_SCOPE.items() if type(record) is line), ""


def _contents(record: lines.RecordLine) -> tuple[bytes, dict[str, Any]]:
    """A record's lookup and body, as its own operation makes them."""
    body: dict[str, Any] = {"text": record.text}
    match record:
        case lines.Fact() | lines.EarlierValue():
            return fact_lookup(record.text, record.key), body | ({"key": record.key} if record.key else {})
        case lines.Learning():
            return learning_lookup(record.text), body
        case lines.PartitionRecord():
            body["partition"] = record.partition
            return (digest(record.key), body | {"key": record.key}) if record.key else (b"", body)
        case lines.Checkpoint():
            body |= record.model_dump(include={"title", "topic", "sensitivity", "log_entry"})
            body["via"] = {"token_id": record.token_id, "interface": record.interface}
            title = record.title.partition(": ")[2] if record.title_prefixed else record.title
            return checkpoint_lookup(title, record.body), body
    return b"", body


def to_stored(record: lines.RecordLine) -> Stored:
    """A record as the core's own functions take it."""
    kind, name = scope_of(record)
    scope = f"c0.{name}" if kind == "c" else kind + name
    at = microseconds(record.created_at)
    return Stored(scope, 0, record.id, at, record.agent_id, None, "", record.tags, _contents(record)[1])


def arrival(record: lines.RecordLine, *, timed: bool = True) -> tuple[Argument, ...]:
    """The ten arguments that `transfer/arrivals.lua` takes. One that is not `timed` gets the present time."""
    lookup, body = _contents(record)
    at = microseconds(record.created_at) if timed else ""
    new = ready(draft(record.id, record.agent_id, lookup, record.tags, body))
    return *new, at, *_write_credit(record.credit)


def weight(arguments: Sequence[Argument]) -> float:
    """The share of one script's work that these arguments take. It is mostly index terms, 8 bytes each."""
    return 1 / 128 + sum(len(each) for each in arguments if not isinstance(each, int)) / 40_000
