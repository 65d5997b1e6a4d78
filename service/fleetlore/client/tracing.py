"""OpenTelemetry spans, in a process that has set a tracer provider. They hold our own words and no others.

Such a process has imported the API. Any other pays for no import, and need not have it installed.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from fleetlore.errors import FleetloreError

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer, TracerProvider

Kind = Literal["CLIENT", "SERVER", "PRODUCER", "CONSUMER", "INTERNAL"]

CARRIED = ("traceparent", "tracestate")
_NO_SPAN = nullcontext()


def is_on() -> bool:
    # Another thread may be half way through the import.
    provider = getattr(sys.modules.get("opentelemetry.trace"), "get_tracer_provider", None)
    return provider is not None and _tracer(provider()) is not None


def span(
    operation: str, interface: str, kind: Kind, carrier: Mapping[str, Any] | None = None
) -> AbstractContextManager[None]:
    """Its parent is the span that `carrier` names, or else the current one."""
    return _span(operation, interface, kind, carrier or {}) if is_on() else _NO_SPAN


def carrier() -> dict[str, str]:
    """The fields that name the current span to another process. Baggage is left out: it may hold text."""
    fields: dict[str, str] = {}
    if is_on():
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(fields)
    return fields


def code_of(error: BaseException | None) -> str:
    """How a call ended."""
    if error is None:
        return "ok"
    if isinstance(error, FleetloreError):
        return error.code
    return "internal" if isinstance(error, Exception) else "cancelled"


@lru_cache(maxsize=1)
def _tracer(provider: "TracerProvider") -> "Tracer | None":
    from opentelemetry import trace

    is_idle = isinstance(provider, trace.ProxyTracerProvider | trace.NoOpTracerProvider)
    return None if is_idle else provider.get_tracer("fleetlore")


@contextmanager
def _span(operation: str, interface: str, kind: Kind, carrier: Mapping[str, Any]) -> Iterator[None]:
    from opentelemetry import context, trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    tracer = _tracer(trace.get_tracer_provider()) or trace.NoOpTracer()
    named = {name: carrier[name] for name in CARRIED if isinstance(carrier.get(name), str)}
    with tracer.start_as_current_span(
        f"fleetlore.{operation}",
        TraceContextTextMapPropagator().extract(named, context.get_current()),
        trace.SpanKind[kind],
        {"fleetlore.operation": operation, "fleetlore.interface": interface},
        record_exception=False,  # a message may quote stored text
        set_status_on_exception=False,
    ) as current:
        try:
            yield
        except BaseException as error:
            current.set_attribute("error.type", code_of(error))
            # A refused call is an error for its client, but the server did nothing wrong.
            if kind != "SERVER" or not isinstance(error, FleetloreError) or error.status >= 500:
                current.set_status(trace.StatusCode.ERROR)
            raise
