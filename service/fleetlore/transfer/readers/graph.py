"""A knowledge graph, as MCP memory servers keep it. Each observation and each relation becomes a fact."""

from collections.abc import Iterator
from typing import Any

from fleetlore.transfer import lines
from fleetlore.transfer.readers.entries import Entry, Found, Reading, Skipped, Unreadable
from fleetlore.transfer.readers.objects import TEXTS, Fields, metadata_of, read_objects, text_of

CREATED = ("createdat", "created_at", "timestamp", "created", "ts")
_STARTS = ("from", "source", "from_entity")
_RELATIONS = ("relationtype", "relation_type", "relationship", "relation", "type")
_ENDS = ("to", "target", "destination", "to_entity")
_NAMES = ("name", "entityname")
_KINDS = ("entitytype", "entity_type", "type")
_SAID = (*TEXTS, "observation", "value", "fact", "description")


def is_graph(fields: Fields) -> bool:
    if not fields.keys().isdisjoint({"observations", "entitytype", "relationtype"}):
        return True
    return not fields.first(TEXTS) and (is_relation(fields) or bool(fields.get("entity_type")))


def is_relation(fields: Fields) -> bool:
    if "relationtype" in fields or fields.get("type") == "relation":
        return True
    return "observations" not in fields and all(map(fields.first, (_STARTS, _RELATIONS, _ENDS)))


def read(reading: Reading) -> Iterator[Found]:
    def facts(number: int, fields: Fields) -> Iterator[Found]:
        if is_relation(fields):
            yield relation(reading, number, fields)
        else:
            yield from _entity(reading, number, fields)

    return read_objects(reading, facts)


def relation(reading: Reading, number: int, fields: Fields) -> Entry:
    verbs = _RELATIONS[:-1] if fields.get("type") == "relation" else _RELATIONS
    names = [fields.first(usual) or usual[0] for usual in (_STARTS, verbs, _ENDS)]
    start, verb, end = (text_of(fields, name) for name in names)
    text = f"{start} {verb.replace('_', ' ')} {end}"
    return _fact(reading, number, text, [start, end, "relation"], _others(fields, *names))


def _entity(reading: Reading, number: int, fields: Fields) -> Iterator[Found]:
    named = fields.first(_NAMES) or "name"
    typed = fields.first(_KINDS[:-1] if fields.get("type") == "entity" else _KINDS)
    name, kind = text_of(fields, named), [text_of(fields, typed)] if typed else []
    others, observations = _others(fields, named, typed, "observations"), fields.get("observations")
    if not observations:
        yield _fact(reading, number, f"{name} ({kind[0]})" if kind else name, [name, *kind], others)
        return
    for position, observation in enumerate(
        observations if isinstance(observations, list) else [observations], 1
    ):
        try:
            said, own = _observation(observation)
        except Unreadable:
            yield Skipped(number, f"observation {position} is empty or is not text")
            continue
        inherited = Fields(others).without(CREATED) if Fields(own).first(CREATED) else others
        yield _fact(reading, number, f"{name}: {said}", [name, *kind], inherited | own)


def _observation(observation: object) -> tuple[str, dict[str, Any]]:
    """Its text, and its other fields."""
    fields = Fields(observation if isinstance(observation, dict) else {"text": observation})
    name = fields.first(_SAID) or "text"
    return text_of(fields, name), fields.without([name])


def _others(fields: Fields, *read: str | None) -> dict[str, Any]:
    return fields.without([*read, "type" if fields.get("type") in ("entity", "relation") else None])


def _fact(reading: Reading, number: int, text: str, tags: list[str], others: dict[str, Any]) -> Entry:
    fields, entry = Fields(others), Entry(number, lines.Fact, [text], text, tags)
    timed = fields.first(CREATED)
    if timed and reading.date(entry, fields[timed]):
        others = fields.without([timed])
    entry.fields["metadata"] = metadata_of(reading, others)
    return entry
