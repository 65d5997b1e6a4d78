"""Running a batch. Each operation is a task. Tasks start in order, so their writes are sent in order."""

import asyncio
import time
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from fleetlore.contract.batch import MAX_REPLY_BYTES, Batching, BatchItem, BatchResults, check_size
from fleetlore.contract.operation import Operation, find_operation
from fleetlore.errors import FleetloreError, InvalidArgument, TooLarge, Unavailable
from fleetlore.memory import running
from fleetlore.memory.batch.pipeline import WRITES_A_TRIP, Pipeline
from fleetlore.memory.call import PIPELINED, Call, Send, handles
from fleetlore.store.records import digest
from fleetlore.store.scripts import write

# While one round trip is in Redis, the next is being prepared.
_AHEAD = 2 * WRITES_A_TRIP
_SECONDS_A_TURN = 0.005  # long texts are slow to check, and other callers share the loop

_Prepared = tuple[Operation[..., Any], Call, dict[str, Any]]


class _Room:
    """What is left of a reply's size. Reads and errors' details use it up; writes' results are small."""

    def __init__(self) -> None:
        self._bytes = MAX_REPLY_BYTES

    def is_spent(self) -> bool:
        return self._bytes <= 0

    def spend(self, on: object) -> None:
        self._bytes -= len(to_json(on, serialize_unknown=True))


@write()
def _begin_batch() -> str:
    """Ties a batch's idempotency key to its operations."""


@handles(Batching.batch)
async def batch(call: Call, operations: list[BatchItem]) -> BatchResults:
    check_size(operations)
    call.turn = asyncio.Lock()
    if call.key and (call.caller.grant is None or call.caller.grant.role != "reader"):
        await call.write(_begin_batch())
        call.replayed = False  # each operation says so for itself
    try:
        outcomes = await _run_all(call, operations)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    writes = [o["result"]["replayed"] for o in outcomes if o["ok"] and "replayed" in o["result"]]
    return BatchResults(results=outcomes, replayed=bool(writes) and all(writes))


async def _run_all(call: Call, operations: list[BatchItem]) -> list[dict[str, Any]]:
    pipeline, started = Pipeline(call.space), list[asyncio.Task[dict[str, Any]]]()
    room, turn_began = _Room(), time.monotonic()
    async with asyncio.TaskGroup() as tasks:
        serving, awaited = tasks.create_task(pipeline.serve()), 0
        for position, item in enumerate(operations):
            if time.monotonic() - turn_began > _SECONDS_A_TURN:
                await asyncio.sleep(0)
                turn_began = time.monotonic()
            plain = _is_plain(prepared := _prepared(call, position, item))
            while awaited < position - _AHEAD * plain:
                await started[awaited]
                awaited += 1
            started.append(tasks.create_task(_outcome(prepared, room, pipeline.send if plain else None)))
            if not plain:
                await started[-1]
        outcomes = [await task for task in started]
        serving.cancel()
    return outcomes


def _prepared(batch: Call, position: int, item: BatchItem) -> _Prepared | FleetloreError:
    try:
        if item["operation"] == "batch":
            raise InvalidArgument("A batch cannot hold a batch.")
        operation, given, caller = find_operation(item["operation"]), item.get("arguments", {}), batch.caller
        if batch.key and operation.writes and not given.get("idempotency_key"):
            given = given | {"idempotency_key": digest(f"{position} {batch.key}").decode()}
        if caller.call_id:
            caller = replace(caller, call_id=f"{position} {caller.call_id}")
        call, arguments = running.prepare(operation, batch.space, caller, given)
        call.turn = batch.turn
        return operation, call, arguments
    except FleetloreError as error:
        return error


def _is_plain(item: _Prepared | FleetloreError) -> bool:
    """Whether it awaits nothing but its write. One with a secret reads the policy first."""
    if isinstance(item, FleetloreError):
        return True
    operation, call, arguments = item
    return operation.name in PIPELINED and not arguments.get("wait") and not call.secrets


async def _outcome(item: _Prepared | FleetloreError, room: _Room, send: Send | None) -> dict[str, Any]:
    try:
        if isinstance(item, FleetloreError):
            raise item
        operation, call, arguments = item
        if room.is_spent() and not operation.writes:
            raise TooLarge("The batch's results have reached 8 MiB. Send this read in another call.")
        call.send = send
        result = await running.perform(operation, call, arguments)
    except Unavailable:
        raise
    except FleetloreError as error:
        if room.is_spent():
            return {"ok": False, "error": error.to_dict() | {"details": {}}}
        room.spend(error.details)
        return {"ok": False, "error": error.to_dict()}
    if not operation.writes:
        room.spend(result)
    return {"ok": True, "result": result.model_dump(mode="json")}
