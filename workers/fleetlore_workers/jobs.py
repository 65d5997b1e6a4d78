"""A write job: read from its payload, run as an operation, and answered with an envelope."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from arq.utils import timestamp_ms
from pydantic import BaseModel

from fleetlore.client import tracing
from fleetlore.contract.arguments import checked_name
from fleetlore.contract.caller import Caller
from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import FleetloreError, InvalidArgument, NotFound, OutOfMemory, Unavailable
from fleetlore.memory import run
from fleetlore.queue.wire import MICROSECONDS, decode, within_limit
from fleetlore.server.metrics import observe
from fleetlore.store.connection import Store
from fleetlore.store.space import Space
from fleetlore_workers import envelopes
from fleetlore_workers.supervision import describe, log

JOB_SECONDS = 15.0
_YEAR_5000_MS = 10**14
_MOST_AHEAD_MS = 60_000  # or one producer's wrong clock would hold a key against all later jobs


@dataclass(repr=False, slots=True)  # a repr would quote its text
class Job:
    """What could be read of a job. One that cannot be run has a `fault`."""

    enqueued_ms: int = field(default_factory=timestamp_ms)
    microseconds: int = 999  # past `enqueued_ms`; without them, it is after all else of that millisecond
    operation: str = ""
    space: str | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    carrier: dict[str, Any] = field(default_factory=dict)  # of the submitter's trace
    fault: FleetloreError | None = None

    @classmethod
    def read(cls, raw: bytes) -> "Job":
        job = cls()
        try:
            data = _well_formed(decode(within_limit(raw)))
            job.enqueued_ms, job.keywords = data["et"], data["k"]
            if type(data.get(MICROSECONDS)) is int:
                job.microseconds = data[MICROSECONDS] % 1000
            job.carrier = {name: job.keywords.pop(name, data.get(name)) for name in tracing.CARRIED}
            job.operation = _write_named(data["f"])
            job.space = checked_name("space", job.keywords.pop("space", None)) or "default"
        except FleetloreError as fault:
            job.fault = fault
        return job

    async def run(self, store: Store, job_id: str) -> envelopes.Envelope:
        try:
            return await self._write(store, job_id)
        except FleetloreError as error:
            fault = error
        except TimeoutError:
            fault = Unavailable(f"The job took more than {JOB_SECONDS:g} s. Split it, if it is a batch.")
        except Exception as error:  # noqa: BLE001 - even a bug must fail one job, and no more
            log.error("A %s job met a bug: %s", self.operation, describe(error))
            fault = FleetloreError("The job met a bug.")
        return envelopes.failure(fault.to_dict(), self.keywords)

    async def _write(self, store: Store, job_id: str) -> envelopes.Envelope:
        with observe(self.operation, "queue", self.carrier):
            if self.fault:
                raise self.fault
            async with asyncio.timeout(JOB_SECONDS):
                fields = await self._call(Space(store, str(self.space)), job_id)
        if self.operation != "batch":
            return envelopes.success(fields)
        if any(not each["ok"] and each["error"]["retryable"] for each in fields["results"]):
            raise OutOfMemory(
                "Redis is full, and the batch is incomplete. A retry adds only what is missing."
            )
        return envelopes.batch(fields, self.keywords["operations"])

    async def _call(self, space: Space, job_id: str) -> dict[str, Any]:
        operation, given = OPERATIONS[self.operation], dict(self.keywords)
        agent, user = (
            None if name in operation.signature.parameters else checked_name(name, given.pop(name, None))
            for name in ("agent_id", "user_id")
        )
        if given.get("idempotency_key") is None:
            given["idempotency_key"] = job_id
        submitted = min(self.enqueued_ms, timestamp_ms() + _MOST_AHEAD_MS) * 1000 + self.microseconds
        caller = Caller(agent, user, interface="queue", queued_at=submitted)
        result: BaseModel = await run(operation, space, caller, given)
        return result.model_dump(mode="json")


def _well_formed(data: dict[str, Any]) -> dict[str, Any]:
    for name, holds, wanted in (
        ("f", isinstance(data.get("f"), str), "the operation's name"),
        ("k", isinstance(data.get("k"), dict), "an object of arguments"),
        ("a", data.get("a", []) == [], "empty, since arguments go by keyword"),
        ("t", data.get("t") is None or type(data["t"]) is int, "null or a whole number"),
        ("et", type(data.get("et")) is int and 0 < data["et"] < _YEAR_5000_MS, "whole Unix milliseconds"),
    ):
        if not holds:
            raise InvalidArgument(f"The job is malformed: {name} must be {wanted}.")
    return data


def _write_named(name: str) -> str:
    if name in OPERATIONS and OPERATIONS[name].writes:
        return name
    writes = ", ".join(sorted(known for known, operation in OPERATIONS.items() if operation.writes))
    raise NotFound(f"The job is not named after a write operation. Use one of: {writes}.")
