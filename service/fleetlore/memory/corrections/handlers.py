"""Updating a record: reading it, working out what it becomes, and writing that if it has not changed."""

from typing import NamedTuple

from fleetlore.contract.arguments import MAX_TAGS, Metadata, Value
from fleetlore.contract.learnings import MAX_RULE
from fleetlore.contract.undoing import Undoing, Updated
from fleetlore.errors import FleetloreError, Forbidden, InvalidArgument, NotALearning, NotFound, TooLarge
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.facts.identity import exact_lookup, fact_content
from fleetlore.memory.facts.statements import Said, Statement, read_statements, to_said
from fleetlore.memory.learnings import hygiene
from fleetlore.memory.learnings.handlers import learning_content
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.records import Content, draft
from fleetlore.store.records import Draft, Stored, new_id
from fleetlore.store.scopes import FACTS, Reach, Scope
from fleetlore.store.scripts import write
from fleetlore.store.space import Refusal

_SHARED = "Others have said this too, so it is not yours to correct. Forget your part, and write it anew."


class Change(NamedTuple):
    """What a record becomes, with the place, labels and version of its statements that it had when read."""

    scope: Scope
    number: int
    labels: bytes
    version: int
    draft: Draft
    exact: bytes | None
    history_id: str | None
    fails_hygiene: bool
    statements: list[Said]
    fences: list[str]


@write()
def _update(
    id: str, reach: Reach, own_only: bool, keep_credit: bool, change: Change | None
) -> tuple[str, str, bool]:
    """Gives the id, that of the old text in its key's history, and whether to warn of hygiene."""


@handles(Undoing.update)
async def update(
    call: Call, id: str, text: str | None, tags: list[str] | None, metadata: Metadata, keep_credit: bool
) -> Updated:
    if text is None and tags is None and metadata is None:
        raise InvalidArgument("Give at least one of text, tags and metadata.")
    while True:
        try:
            change, problem = await _change(call, id, text, tags, metadata), None
        except (NotFound, InvalidArgument, TooLarge, Forbidden) as error:
            change, problem = None, error  # the script runs even so, since this may be a replay
        try:
            id, old, doubted = await call.write(
                _update(id, call.reach, call.caller.own_only, keep_credit, change)
            )
        except Refusal as refusal:
            if problem or refusal.reason != "changed":
                raise problem or _explain(refusal, text or "") from None
        else:
            warnings = [_advice(text or "")] if doubted else []
            return Updated(id=id, superseded=old or None, warnings=warnings)


async def _change(
    call: Call, id: str, text: str | None, tags: list[str] | None, metadata: Metadata
) -> Change:
    (found,) = await locate(call.space, [id], call.reach)
    if not found:
        raise _explain(Refusal(b"missing"), "")
    record = found.named
    if record.scope.kind == "checkpoint":
        raise InvalidArgument("id: a checkpoint is never overwritten. Save a new one, and forget this one.")
    if record.scope.is_past:
        raise InvalidArgument(
            "id: this is an earlier value. Update the current one, or revert to this first."
        )
    version, said = await read_statements(call.space, record) if record.has("restated") else (0, [])
    if call.caller.own_only and any(each.author != call.caller.agent() for each in said):
        raise Forbidden(_SHARED)

    text = None if text == record.text else text
    if text and record.scope.kind == "learning" and len(text) > MAX_RULE:
        raise TooLarge(f"text: a learning has at most {MAX_RULE:,} characters.")
    # A merged entry's contributions go with its text, and leave it their tags.
    merged = found.view.merged if text and not record.entry else None
    own_tags = list(dict.fromkeys(record.tags + (merged.tags if merged else [])))[:MAX_TAGS]
    lookup, body = _content(record, text or record.text)
    new = draft(
        (lookup, body), record.author, own_tags if tags is None else tags, _or(metadata, record.metadata)
    )
    has_history = bool(text) and record.scope == FACTS and "key" in body
    return Change(
        record.scope,
        record.number,
        record.labels,
        version,
        new,
        exact_lookup(text) if text and record.scope == FACTS and not has_history else None,
        new_id() if has_history else None,
        bool(text and record.scope.kind == "learning" and hygiene.check(text)),
        [] if has_history else [to_said(_corrected(each, text, tags, metadata), body) for each in said],
        fences.of_correction(id, call.asked[1]) + (fences.of_record(record) if text else []),
    )


def _content(record: Stored, text: str) -> Content:
    if text != record.text and record.scope == FACTS:
        return fact_content(text, record.body.get("key"))
    if record.scope.kind == "learning":
        return learning_content(text)
    return record.lookup.encode(), record.body | {"text": text}


def _or(given: Metadata, present: dict[str, Value]) -> dict[str, Value]:
    return present if given is None else given


def _corrected(said: Statement, text: str | None, tags: list[str] | None, metadata: Metadata) -> Statement:
    return said._replace(
        text=text or said.text,
        tags=said.tags if tags is None else tags,
        metadata=_or(metadata, said.metadata),
    )


def _advice(text: str) -> str:
    found = hygiene.check(text)
    return f"text: {found.why}. Use {found.use}." if found else "text: it is not a reusable rule."


def _explain(refusal: Refusal, text: str) -> FleetloreError:
    match refusal.reason:
        case "missing":
            return NotFound("id: there is no such record. It may have been erased.")
        case "author":
            return Forbidden("Nothing was changed: this is another agent's record, or a team's.")
        case "twin":
            return InvalidArgument(
                f"text: {refusal.detail(str)} says this already. Forget this record instead."
            )
        case "hygiene":
            return NotALearning(f"Nothing was changed: a learning is a reusable rule. {_advice(text)}")
        case "contributions":
            most = refusal.detail(int)
            return TooLarge(f"id: this entry has over {most} contributions. Forget it, and write a new one.")
    return Forbidden(_SHARED)
