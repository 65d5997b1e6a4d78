"""Jobs and results as they lie in Redis: always JSON, never pickle."""

import asyncio
import json
import time
from dataclasses import replace
from typing import Any

from arq import ArqRedis
from pydantic_core import from_json, to_jsonable_python

from fleetlore.client import tracing
from fleetlore.contract.arguments import MAX_REQUEST_BYTES
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.store.address import Address

ABORTED = "aborted"  # a field beside arq's own, in the result of a job that was aborted
MICROSECONDS = "us"
WITHHELD = "(withheld)"
WITHHELD_NAMES = ("user_id", "name", "session_id")  # a stored result would keep these past an erasure
_MAX_DEPTH = 32
# orjson would write NaN as null, and a worker would take that for an argument that was left out.
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=to_jsonable_python
)


def serialize(data: dict[str, Any]) -> bytes:
    """arq's `job_serializer`. Beside arq's own fields, a job names the span that submits it.

    It also has the microseconds of its time, which order the jobs of one millisecond.
    """
    if "f" in data and "r" not in data:
        # arq rounds its time, which would date a job after a call that follows it at once.
        rounded = data["et"] * 1000
        exact = min(max(time.time_ns() // 1000, rounded - 500), rounded + 999)
        data = tracing.carrier() | data | {"et": exact // 1000, MICROSECONDS: exact % 1000}
    try:
        raw = _ENCODER.encode(data).encode()
    except (ValueError, TypeError, RecursionError):
        raise InvalidArgument(
            "The job is not JSON data: look for NaN, a lone surrogate, an object or endless nesting."
        ) from None
    if _may_be_deep(within_limit(raw)):
        decode(raw)
    return raw


def deserialize(raw: bytes) -> dict[str, Any]:
    """arq's `job_deserializer`."""
    data = decode(raw)
    # `Job.abort` knows that it succeeded by this exception, which JSON cannot hold.
    return data | {"s": False, "r": asyncio.CancelledError()} if data.get(ABORTED) else data


def decode(raw: bytes) -> dict[str, Any]:
    """A job or a result."""
    if raw.startswith(b"\x80"):
        raise InvalidArgument("The job is pickled. Give arq the serializers in fleetlore.queue.")
    try:
        data = from_json(raw, allow_inf_nan=False, cache_strings="keys")  # keeps a long integer exact
    except ValueError:
        raise InvalidArgument("The job is not valid JSON in UTF-8, or is nested too deeply.") from None
    if not isinstance(data, dict):
        raise InvalidArgument("The job is not a JSON object.")
    if _may_be_deep(raw):
        _check_depth(data)
    return data


def dial(address: Address, queue_name: str, timeout: float) -> ArqRedis:
    """arq's client on a new pool of ours, since arq's own URL parser drops options and shows passwords."""
    if address.cluster:
        raise InvalidArgument("queue_url: arq does not run on a Cluster. Give a plain or Sentinel Redis.")
    pool = replace(address, options={"socket_timeout": timeout} | address.options).pool()
    return ArqRedis(pool, serialize, deserialize, queue_name)


def within_limit(raw: bytes) -> bytes:
    if len(raw) > MAX_REQUEST_BYTES:
        raise TooLarge("The job is larger than 4 MiB. Split it.")
    return raw


def _may_be_deep(raw: bytes) -> bool:
    return raw.count(b"{") + raw.count(b"[") > _MAX_DEPTH


def _check_depth(data: dict[str, Any]) -> None:
    level: list[Any] = [data]
    for _ in range(_MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise TooLarge(f"The job is nested more than {_MAX_DEPTH} levels deep.")
