"""The objects of a JSON file, whether it has one a line or is one document."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import orjson
from pydantic import TypeAdapter, ValidationError

from fleetlore.contract.arguments import Metadata, is_value
from fleetlore.errors import InvalidArgument
from fleetlore.transfer.readers.entries import Found, Reading, Skipped, Unreadable
from fleetlore.transfer.source import Source, is_garbled, plain_json

TEXTS = ("text", "body", "content")
_LISTS = ("entities", "nodes", "relations", "relationships", "edges", "results", "memories", "entries")
_PAGED = ("results", "memories")
_TOTALS = ("count", "total", "total_count", "total_memories")
_NEXT = ("next", "next_page", "next_cursor", "has_more")
_WRAPPERS = ("graph", "knowledgegraph", "knowledge_graph", "data")
_OF_A_RECORD = {*TEXTS, "observations", "entitytype", "relationtype", "memory"}
_OPENING = re.compile(r'\[\s*[{"]|[\[{]\n|{.*\n"|{\s*"(entities|results|memories)"\s*:\s*\[')
_METADATA: TypeAdapter[Any] = TypeAdapter(Metadata)


class Fields(dict[str, Any]):
    """An object's fields by their names in lower case. `given` is the object as it was written."""

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__((name.strip().casefold(), value) for name, value in given.items())
        self.given = given

    def first(self, names: Iterable[str]) -> str | None:
        """The first of some names that has a value."""
        return next((name for name in names if self.get(name) not in (None, "")), None)

    def without(self, names: Iterable[str | None]) -> dict[str, Any]:
        read = set(names)
        return {name: value for name, value in self.given.items() if name.strip().casefold() not in read}


class Text(Fields):
    """A string in a document's list, as the memory that it stands for."""


def json_objects(reading: Reading) -> Iterator[tuple[int, Fields] | Skipped]:
    """Each object with the number of its line, or in a document with its own number."""
    source = reading.source
    pages: list[_Page] = []
    if (document := _document(source)) is not None:
        reading.unit = "record"
        for number, value in enumerate(_records(reading, document, pages), 1):
            yield (number, Text({"memory": value})) if isinstance(value, str) else _object(number, value)
    for number, text in source.lines() if document is None else ():
        if is_garbled(text):
            yield Skipped(number, source.garbled)
        elif text := plain_json(text).strip().removesuffix(","):
            try:
                value = orjson.loads(text)
            except orjson.JSONDecodeError as error:
                cut = _is_cut(error)
                yield Skipped(number, "it is cut off" if cut else f"it is not JSON (column {error.colno})")
                continue
            for record in _records(reading, value, pages) if isinstance(value, dict) else [value]:
                yield _object(number, record)
    reading.incomplete = _missing(pages)


class _Page(NamedTuple):
    """One answer of an API that gives its records a page at a time."""

    held: int
    total: int
    has_next: bool

    @classmethod
    def of(cls, fields: Fields) -> "_Page":
        held = sum(len(fields[name]) for name in _PAGED if isinstance(fields.get(name), list | dict))
        totals = [int(fields[name]) for name in _TOTALS if str(fields.get(name)).isdecimal()]
        return cls(held, max(totals, default=0), any(map(fields.get, _NEXT)))


def _missing(pages: list[_Page]) -> str | None:
    held, total = sum(page.held for page in pages), max((page.total for page in pages), default=0)
    if held < total:
        return f"it holds {held:,} of {total:,} records"
    return "each of its pages names a next one" if pages and all(page.has_next for page in pages) else None


def read_objects(reading: Reading, read: Callable[[int, Fields], Iterable[Found]]) -> Iterator[Found]:
    """What `read` finds in each object and its number. A `ValueError` from it skips that line."""
    for found in json_objects(reading):
        try:
            yield from [found] if isinstance(found, Skipped) else read(*found)
        except ValueError as error:
            yield Skipped(found[0], str(error))
        except orjson.JSONEncodeError:
            yield Skipped(found[0], "a field of it is nested too deeply")


def _document(source: Source) -> Any:
    """The whole file's value, unless it is JSON Lines."""
    filled = filter(None, (plain_json(text).strip() for _, text in source.lines()))
    first, second = next(filled, ""), next(filled, "")
    if not first.startswith(("[", "{")) or (first[0] == "{" and first[-1] == "}" and not _is_open(first)):
        return None if second or not first.startswith("{") else _wrapper(first)
    whole = plain_json("\n".join(text for _, text in source.lines()))
    # Anything else may be JSON Lines with a damaged first line.
    must_be = bool(_OPENING.match(f"{first[:200]}\n{second[:1]}"))
    if is_garbled(whole):
        if must_be or first[0] == "[":
            raise InvalidArgument(f"Nothing was imported: {source.garbled}.")
        return None
    try:
        return orjson.loads(whole)
    except orjson.JSONDecodeError as error:
        if not must_be:
            return None
        where = f"line {error.lineno}, column {error.colno}"
        advice = " If it holds several, put one on each line: jq -c . FILE" if first[0] == "{" else ""
        raise InvalidArgument(
            f"This JSON document is cut off or damaged at {where}: {error.msg}.{advice}"
        ) from None


def _is_cut(error: orjson.JSONDecodeError) -> bool:
    return error.pos >= len(error.doc) or "end of data" in error.msg


def _is_open(line: str) -> bool:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError as error:
        return _is_cut(error)
    return False


def _wrapper(line: str) -> Any:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return value if _lists_in(value) else None


def _lists_in(value: dict[str, Any]) -> list[str]:
    """The fields that hold records, if the object is not a record itself."""
    names = {name.strip().casefold(): name for name in value}
    if not names.keys().isdisjoint(_OF_A_RECORD):
        return []
    held = {name: value[given] for name, given in names.items() if isinstance(value[given], list | dict)}
    wrappers = [name for name in _WRAPPERS if name in held]
    wrappers = [name for name in wrappers if isinstance(held[name], list) or _lists_in(held[name])]
    return [names[name] for name in [*_LISTS, *wrappers] if name in held]


def _records(reading: Reading, value: Any, pages: list[_Page]) -> Iterator[Any]:
    """The records in an array, or in an object such as `{"entities": [...], "relations": [...]}`."""
    if isinstance(value, list):
        for each in value:
            yield from _records(reading, each, pages) if isinstance(each, dict) else [each]
    elif not (lists := _lists_in(value)):
        yield value
    else:
        if not (fields := Fields(value)).keys().isdisjoint(_PAGED):
            pages.append(_Page.of(fields))
        others = [name for name in value if name not in lists and value[name] not in (None, "", [], {})]
        reading.notes.update(
            f"Fields {name[:40]!r} beside the records, which are left out" for name in others
        )
        for name in lists:
            held = value[name]
            if isinstance(held, dict) and name.strip().casefold() in _LISTS and not _lists_in(held):
                held = [_named(name, key, each) for key, each in held.items()]
            yield from _records(reading, held, pages)


def _named(list_name: str, key: str, record: Any) -> Any:
    """Entities may be kept under their names."""
    is_entity = isinstance(record, dict) and list_name.casefold() in ("entities", "nodes")
    return {"name": key} | record if is_entity else record


def _object(number: int, value: object) -> tuple[int, Fields] | Skipped:
    return (number, Fields(value)) if isinstance(value, dict) else Skipped(number, "it is not a JSON object")


def text_of(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not value.strip():
        raise Unreadable(
            f"{name} is not text" if value and not isinstance(value, str) else f"it has no {name}"
        )
    return value


def metadata_of(reading: Reading, others: dict[str, Any]) -> dict[str, Any] | None:
    """The fields that have no other place, and those in a `metadata`. Lists and objects become JSON."""
    if isinstance(inner := others.get("metadata"), dict):
        others = inner | {name: value for name, value in others.items() if name != "metadata"}
        others |= {f"metadata.{name}": value for name, value in inner.items() if others[name] != value}
    flat = {
        name: value if is_value(value) else orjson.dumps(value).decode()
        for name, value in others.items()
        if value not in (None, "", [], {})
    }
    if not flat or _fits(flat):
        return flat or None
    kept: dict[str, Any] = {}
    for name, value in flat.items():
        if _fits(kept | {name: value}):
            kept[name] = value
        else:
            reading.notes[f"Fields {name[:40]!r} that do not fit in metadata, and are left out"] += 1
    return kept or None


def _fits(metadata: dict[str, Any]) -> bool:
    try:
        _METADATA.validate_python(metadata)
    except ValidationError:
        return False
    return True
