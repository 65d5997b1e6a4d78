"""The reference MCP memory server's memory.jsonl. Each observation and each relation becomes a fact."""

from collections.abc import Iterator
from typing import Any

from fleetlore.transfer import lines
from fleetlore.transfer.readers.entries import Entry, Found, Reading, Skipped, read_objects, text_of


def is_graph(fields: dict[str, Any]) -> bool:
    return not fields.keys().isdisjoint({"observations", "entitytype", "relationtype"})


def read(reading: Reading) -> Iterator[Found]:
    return read_objects(reading.source, _facts)


def _facts(number: int, fields: dict[str, Any]) -> Iterator[Found]:
    if "relationtype" in fields or fields.get("type") == "relation":
        yield _relation(number, fields)
    else:
        yield from _entity(number, fields)


def _fact(number: int, text: str, tags: list[str]) -> Entry:
    return Entry(number, lines.Fact, [text], text, tags)


def _relation(number: int, fields: dict[str, Any]) -> Entry:
    start, relation, end = (text_of(fields, name) for name in ("from", "relationtype", "to"))
    return _fact(number, f"{start} {relation.replace('_', ' ')} {end}", [start, end, "relation"])


def _entity(number: int, fields: dict[str, Any]) -> Iterator[Found]:
    name = text_of(fields, "name")
    kind = [text_of(fields, "entitytype")] if fields.get("entitytype") else []
    observations = fields.get("observations")
    if not observations:
        yield _fact(number, f"{name} ({kind[0]})" if kind else name, [name, *kind])
        return
    for position, observation in enumerate(
        observations if isinstance(observations, list) else [observations], 1
    ):
        if isinstance(observation, str) and observation.strip():
            yield _fact(number, f"{name}: {observation}", [name, *kind])
        else:
            yield Skipped(number, f"observation {position} is empty or is not text")
