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
from fleetlore.errors import InvalidArgument
from fleetlore.integrations._filters import has, metadata_of, where_of
from fleetlore.models import Hit, Record

__all__ = ["FleetloreStore"]

_MARK = "langgraph:"
_FILED = _MARK + "filed"  # the tag of an item whose metadata stands for its value
_MOST_HITS, _PAGE = 100, 200
# A JSON `\n` would join the word after it, and hide that word from search.
_STRING_OR_MARKER = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\[redacted-[\w-]+\])')
_UNESCAPED = {r"\n": "\n", r"\r": "\r", r"\t": "\t"}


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
        found = self._items(op.namespace_prefix, op.query, where_of(op.filter or {}))
        wanted = (item for item in found if has(item.value, op.filter or {}))
        return list(islice(wanted, op.offset, op.offset + op.limit))

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        start = next((each.path for each in op.match_conditions or () if each.match_type == "prefix"), ())
        every = {item.namespace for item in self._items(tuple(takewhile(lambda name: name != "*", start)))}
        fitting = (n for n in every if all(_fits(n, condition) for condition in op.match_conditions or ()))
        return sorted({namespace[: op.max_depth] for namespace in fitting})[op.offset :][: op.limit]

    def _items(
        self, prefix: tuple[str, ...], query: str | None = None, where: dict[str, Any] | None = None
    ) -> Iterator[SearchItem]:
        """The best matches for the query, then all the other items, newest first."""
        tag = _name(prefix)
        # `where` says nothing of items without metadata, so those are read beside it.
        parts: list[dict[str, Any]] = (
            [{"tags": [tag, _FILED], "where": where}, {"tags": [tag], "not_tags": [_FILED]}]
            if where
            else [{"tags": [tag]}]
        )
        seen = set()
        for record in chain(self._best(query, parts) if query else (), self._newest(parts)):
            if _is_item(record) and record.key not in seen and (fields := _fields(record)):
                seen.add(record.key)
                yield SearchItem(**fields, score=record.score if isinstance(record, Hit) else None)

    def _best(self, query: str, parts: list[dict[str, Any]]) -> list[Hit]:
        found = (self._memory.recall(query, _MOST_HITS, kinds=["fact"], **part).hits for part in parts)
        return sorted(chain(*found), key=lambda hit: -hit.score)

    def _newest(self, parts: list[dict[str, Any]]) -> Iterator[Record]:
        return heapq.merge(*map(self._listed, parts), key=lambda record: record.created_at, reverse=True)

    def _listed(self, part: dict[str, Any]) -> Iterator[Record]:
        cursor = None
        while True:
            page = self._memory.list_records("fact", cursor=cursor, limit=_PAGE, **part)
            yield from page.records
            if (cursor := page.next_cursor) is None:
                return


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
    return re.sub(r"\\.", lambda escape: _UNESCAPED.get(escape[0], escape[0]), text)


def _is_item(record: Record) -> bool:
    """An agent that shares the space may have copied an item's tags to a fact of its own."""
    return (record.key or "").startswith(_MARK)


def _fields(record: Record) -> dict[str, Any] | None:
    """None if an agent or an operator has corrected its text into something else."""
    # The marker for a secret that was a number stands without quotes.
    text = _STRING_OR_MARKER.sub(lambda part: f'"{part[1]}"' if part[1] else part[0], record.text)
    times = {"created_at": record.created_at, "updated_at": record.created_at}
    with suppress(ValueError):
        match json.loads(text, strict=False):
            case [list(namespace), key, dict(value), *_]:
                return {"namespace": tuple(namespace), "key": key, "value": value, **times}
    return None


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    size = len(condition.path)
    part = namespace[:size] if condition.match_type == "prefix" else namespace[len(namespace) - size :]
    return size <= len(namespace) and all(p in ("*", n) for p, n in zip(condition.path, part, strict=True))
