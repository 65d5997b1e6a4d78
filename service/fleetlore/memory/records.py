"""Records on their way in and out: a draft for a script, and a view for a caller."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any

import orjson

from fleetlore.contract.arguments import Value
from fleetlore.contract.records import Credit, Record
from fleetlore.search.index import layout
from fleetlore.search.index.fields import pack_fields
from fleetlore.store.conventions import Conventions
from fleetlore.store.credit import Tally
from fleetlore.store.keys import escape
from fleetlore.store.labels import pack_labels
from fleetlore.store.records import Draft, Stored, View, digest, moment, new_id, shown_tags, start_of
from fleetlore.store.scopes import JOURNAL
from fleetlore.store.values import Lazy
from fleetlore.text.claims import changed_subject

# A record's lookup and its body. Each capability has the one function that makes those of its kind.
Content = tuple[bytes, dict[str, Any]]

_NO_CREDIT = Credit()


class FactBody(dict[str, Any]):
    """A body that is indexed as a fact's, since only a fact can outdate another."""


def draft(
    content: Content,
    author: str | None,
    tags: Sequence[str] | None = None,
    metadata: Mapping[str, Value] | None = None,
    occurred_at: date | None = None,
    ttl: int | None = None,
    id: str = "",
) -> Draft:
    lookup, body = content
    return Draft(
        id or new_id(),
        escape(author or ""),
        lookup,
        pack_labels(tags or (), metadata) if tags or metadata else b"",
        orjson.dumps(body),
        partial(_terms, body, tags or (), metadata),
        partial(_occurred, occurred_at) if occurred_at else b"",
        ttl,
    )


def redraft(record: Stored) -> Draft:
    """A stored record, for a script that checks and moves it."""
    body = orjson.dumps(record.body)
    return Draft(record.id, "", record.lookup.encode(), record.labels, body, terms_of(record))


def terms_of(record: Stored) -> Lazy:
    return partial(_terms, body_like(record, record.body), record.tags, record.metadata)


def body_like(record: Stored, body: dict[str, Any]) -> dict[str, Any]:
    return FactBody(body) if record.scope.kind == "fact" else body


def _terms(
    body: dict[str, Any], tags: Sequence[str], metadata: Mapping[str, Value] | None, conventions: Conventions
) -> bytes:
    terms = layout.pack_terms(body["text"], tags, body.get("key"), conventions.languages)
    length = terms[7:8] or b"\0"
    if type(body) is FactBody and (subject := changed_subject(body["text"])):
        terms = layout.with_subject(terms, subject)
    elif "topic" in body:
        terms += layout.tag_hash(layout.topic_tag(body["topic"])) + b"\1" + length
    return terms + pack_fields(metadata, length) if metadata else terms


def _occurred(when: date, conventions: Conventions) -> bytes:
    return b"%d" % start_of(when, conventions.zone)


def occurred_at(record: Stored) -> datetime | None:
    return moment(record.occurred) if "occurred" in record.times else None


def to_credit(tally: Tally) -> Credit:
    return Credit(**tally.in_verdicts(), mean=tally.mean) if any(tally) else _NO_CREDIT


def record_fields(view: View) -> dict[str, Any]:
    """The fields of a `Record`."""
    stored = view.record
    created_at, kind = moment(stored.created), stored.scope.kind
    fields: dict[str, Any] = stored.body | {
        "id": stored.id,
        "kind": kind,
        "tags": shown_tags(stored.tags, stored.body),
        "created_at": created_at,
        "agent_id": stored.author,
        "metadata": stored.metadata,
        "credit": to_credit(view.credit.total) if view.credit else _NO_CREDIT,
    }
    if stored.times:
        fields.update(occurred_at=occurred_at(stored), expires_at=stored.expires and moment(stored.expires))
        if "restated" in stored.times and kind == "fact":
            fields["restated_at"] = moment(stored.times["restated"])
        if "edited" in stored.times:
            fields.update(updated_at=moment(stored.worded), updated_by=stored.writer)
    if view.ttl:
        fields["expires_at"] = moment((view.merged.kept_from if view.merged else stored.created) + view.ttl)
    if stored.scope.is_past:
        fields["status"] = "superseded"
    if stored.scope == JOURNAL:
        fields |= _journal_fields(view)
    elif kind == "learning":
        fields.update(team=stored.scope.team, pinned=stored.is_pinned)
    elif kind == "checkpoint":
        fields["user_id"] = stored.scope.owner
        fields["body"] = stored.text[len(fields["title"]) + 1 :]
        fields["provenance"] = {"agent_id": stored.author, "at": created_at, **fields.pop("via")}
    return fields


def _journal_fields(view: View) -> dict[str, Any]:
    stored, merged = view.record, view.merged
    authors = [stored.author] if stored.author else []
    if merged is None:
        status = "pending" if view.pending else None
        return {"status": status, "last_seen_at": moment(stored.occurred), "agents": authors, "variants": []}
    return {
        "count": merged.contributions + 1,
        "last_seen_at": moment(max(stored.occurred, merged.last_at)),
        "tags": list(dict.fromkeys(stored.tags + merged.tags)),
        "agents": list(dict.fromkeys(authors + merged.agents)),
        "variants": merged.wordings,
    }


def etag_of(view: View) -> str:
    fields = record_fields(view)
    shown = [fields["text"], sorted(fields["tags"]), fields["metadata"]]
    return digest(orjson.dumps(shown, option=orjson.OPT_SORT_KEYS)).decode()


def to_record(view: View) -> Record:
    return Record(**record_fields(view))
