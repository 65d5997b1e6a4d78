"""Counts, times and traces calls, over every interface. Each label has a bounded set of values."""

import logging
from collections.abc import Mapping
from functools import cache
from time import perf_counter
from typing import Any

from prometheus_client import Counter, Histogram

from fleetlore.client import tracing
from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import FleetloreError

_log = logging.getLogger("fleetlore.calls")

_CALLS = Counter(
    "fleetlore_calls", "Calls, by how they ended: ok or an error's code.", ["operation", "interface", "code"]
)
_SECONDS = Histogram(
    "fleetlore_call_seconds",
    "How long calls took.",
    ["operation", "interface"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
_calls, _seconds = cache(_CALLS.labels), cache(_SECONDS.labels)


def count_refusal(interface: str, error: FleetloreError) -> None:
    """Counts a request that was turned away before it reached an operation."""
    _calls("none", interface, error.code).inc()


class observe:
    """Surrounds one call. An unknown name counts as `none`. `carrier` may hold a `traceparent`."""

    __slots__ = ("_interface", "_operation", "_span", "_start")

    def __init__(self, operation_name: str, interface: str, carrier: Mapping[str, Any] | None = None) -> None:
        self._operation = operation_name if operation_name in OPERATIONS else "none"
        self._interface = interface
        kind: tracing.Kind = "CONSUMER" if interface == "queue" else "SERVER"
        self._span = tracing.span(self._operation, interface, kind, carrier)

    def __enter__(self) -> None:
        self._span.__enter__()
        self._start = perf_counter()

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        seconds, code = perf_counter() - self._start, tracing.code_of(error)
        self._span.__exit__(kind, error, traceback)
        _calls(self._operation, self._interface, code).inc()
        _seconds(self._operation, self._interface).observe(seconds)
        _log.debug("%s over %s: %s in %.1f ms", self._operation, self._interface, code, seconds * 1000)
