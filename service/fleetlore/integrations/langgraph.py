"""A LangGraph store. Each item is a keyed fact, tagged with its key and every prefix of its namespace."""

import asyncio
import hashlib
import heapq
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import Any

from langchain_core.runnables import ensure_config
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

from fleetlore import SyncMemory
from fleetlore.contract.arguments import as_query, checked_name
from fleetlore.errors import InvalidArgument
from fleetlore.integrations._context import Client, run_of
from fleetlore.integrations._filters import has, metadata_of, where_of
from fleetlore.models import Hit, Record

__all__ = ["FleetloreItem", "FleetloreStore"]

_MARK = "langgraph:"
_FILED = _MARK + "filed"  # the tag of an item whose metadata stands for its value
_MOST_HITS, _PAGE = 100, 200
_STRING_OR_MARKER = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\[redacted-[\w-]+\])')
# A JSON `\n` would join the word after it, and hide that word from search.
_UNESCAPED = {r"\n": "\n", r"\r": "\r", r"\t": "\t"}


def current_run(memory: Client) -> str | None:
    """The run that the running graph's config names, or else the client."""
    return checked_name("memory_run", ensure_config()["configurable"].get("memory_run")) or run_of(memory)


class FleetloreItem(SearchItem):
    """A search's result. `id` is its record's, for `credit` and for an outcome's `used`."""

    def __init__(self, id: str, **fields: Any) -> None:
        super().__init__(**fields)
        self.id = id

    def dict(self) -> dict[str, Any]:
        return super().dict() | {"id": self.id}


class FleetloreStore(BaseStore):
    """Long-term memory for sync and async graphs, in the space of `memory`."""

    supports_ttl = True

    def __init__(self, memory: SyncMemory) -> None:
        if not isinstance(memory, SyncMemory):
            raise InvalidArgument("memory: give a SyncMemory. It serves async graphs too.")
        self._memory = memory

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        validate_op_namespace(op)
        match op:
            case GetOp():
                return self._get(op)
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._namespaces(op)
            case PutOp(value=None):
                self._delete(op)
            case PutOp():
                self._put(op)
        return None

    def _put(self, op: PutOp) -> None:
        key, text = _name(op.namespace, op.key), _text(op)
        metadata = metadata_of(json.loads(text, strict=False)[2])
        prefixes = [_name(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
        tags = [*prefixes, key, *[_FILED] * (metadata is not None)]
        seconds = None if op.ttl is None else op.ttl * 60
        self._memory.remember(text, key, tags, metadata=metadata, ttl_seconds=seconds)

    def _get(self, op: GetOp) -> Item | None:
        key = _name(op.namespace, op.key)
        tagged = self._memory.list_records("fact", tags=[key], limit=1).records
        # Items stored in format 1 have no such tag.
        records = [record for record in tagged if record.key == key] or self._memory.history(key).records
        if not records or records[0].status == "superseded":
            return None
        return Item(**fields) if (fields := _fields(records[0])) else None

    def _delete(self, op: PutOp) -> None:
        """Erases the earlier values first, so that an interrupted delete leaves the item to be seen."""
        ids = [record.id for record in self._memory.history(_name(op.namespace, op.key)).records]
        while ids:
            self._memory.forget(ids[-_PAGE:])
            del ids[-_PAGE:]

    def _search(self, op: SearchOp) -> list[SearchItem]:
        where, run = where_of(op.filter or {}), current_run(self._memory)
        parts, best = _parts(op.namespace_prefix, where), []
        if op.query:
            # A run counts every hit as shown, so it asks for no more than it can use.
            is_exact = run and len(where) >= len(op.filter or {})
            most = max(1, min(op.offset + op.limit, _MOST_HITS)) if is_exact else _MOST_HITS
            for part in parts:
                recalled = self._memory.recall(as_query(op.query), most, kinds=["fact"], run=run, **part)
                if recalled.held_out:
                    return []
                best += recalled.hits
        found = _items(chain(sorted(best, key=lambda hit: -hit.score), self._newest(parts)))
        wanted = (item for item in found if has(item.value, op.filter or {}))
        return list(islice(wanted, op.offset, op.offset + op.limit))

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        start = next((each.path for each in op.match_conditions or () if each.match_type == "prefix"), ())
        prefix = tuple(takewhile(lambda name: name != "*", start))
        every = {item.namespace for item in _items(self._newest(_parts(prefix, {})))}
        fitting = (n for n in every if all(_fits(n, condition) for condition in op.match_conditions or ()))
        return sorted({namespace[: op.max_depth] for namespace in fitting})[op.offset :][: op.limit]

    def _newest(self, parts: list[dict[str, Any]]) -> Iterator[Record]:
        return heapq.merge(*map(self._listed, parts), key=lambda record: record.created_at, reverse=True)

    def _listed(self, part: dict[str, Any]) -> Iterator[Record]:
        cursor = None
        while True:
            page = self._memory.list_records("fact", cursor=cursor, limit=_PAGE, **part)
            yield from page.records
            if (cursor := page.next_cursor) is None:
                return


def _parts(prefix: tuple[str, ...], where: dict[str, Any]) -> list[dict[str, Any]]:
    """The filters to read with. `where` says nothing of items without metadata, so those are read too."""
    tag = _name(prefix)
    if not where:
        return [{"tags": [tag]}]
    return [{"tags": [tag, _FILED], "where": where}, {"tags": [tag], "not_tags": [_FILED]}]


def _items(records: Iterable[Record]) -> Iterator[FleetloreItem]:
    seen = set()
    for record in records:
        if _is_item(record) and record.key not in seen and (fields := _fields(record)):
            seen.add(record.key)
            yield FleetloreItem(record.id, **fields, score=record.score if isinstance(record, Hit) else None)


def _name(*path: object) -> str:
    """A tag or key. It is a digest, since LangGraph's may be of any length."""
    return _MARK + hashlib.blake2b(json.dumps(path).encode(), digest_size=16).hexdigest()


def _text(op: PutOp) -> str:
    # With its lifetime: the same text again would restate the fact, and the longer life might win.
    lifetime = [] if op.ttl is None else [op.ttl]
    try:
        text = json.dumps([op.namespace, op.key, dict(op.value or {}), *lifetime], ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise InvalidArgument(f"value: it must be JSON data ({error}).") from None
    text = re.sub(r"\\.", lambda escape: _UNESCAPED.get(escape[0], escape[0]), text)
    return text.encode(errors="backslashreplace").decode()  # a lone surrogate becomes its JSON escape


def _is_item(record: Record) -> bool:
    """An agent that shares the space may have copied an item's tags to a fact of its own."""
    return (record.key or "").startswith(_MARK)


def _fields(record: Record) -> dict[str, Any] | None:
    """None if an agent or an operator has corrected its text into something else."""
    # The marker for a secret that was a number stands without quotes.
    text = _STRING_OR_MARKER.sub(lambda part: f'"{part[1]}"' if part[1] else part[0], record.text)
    changes = filter(None, [record.created_at, record.restated_at, record.updated_at])
    times = {"created_at": record.created_at, "updated_at": max(changes)}
    with suppress(ValueError):
        match json.loads(text, strict=False):
            case [list(namespace), key, dict(value), *_]:
                return {"namespace": tuple(namespace), "key": key, "value": value, **times}
    return None


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return size <= len(namespace) and all(p in ("*", n) for p, n in zip(condition.path, part, strict=True))
