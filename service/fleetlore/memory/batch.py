"""Many operations in one call: in order, each atomic by itself. Plain writes share round trips."""

import asyncio
import types
from collections.abc import Coroutine, Generator, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from fleetlore.errors import FleetloreError, InvalidArgument, OutOfMemory, TooLarge, Unavailable
from fleetlore.memory.arguments import MAX_ITEMS, MAX_REQUEST_BYTES, Id, IdempotencyKey
from fleetlore.memory.call import Call
from fleetlore.memory.operation import Written, find_operation, operation, serialized
from fleetlore.store.connection import Step
from fleetlore.store.grouping import size
from fleetlore.store.records import digest
from fleetlore.store.scripts import Lazy, Script

_BEGIN = Script("begin_batch")
_WRITES_A_TRIP = 48
_BYTES_A_TRIP = 32 * 1024


class BatchItem(TypedDict):
    """One operation, by name, and its arguments."""

    operation: Id
    arguments: NotRequired[dict[str, Any]]


class BatchOutcome(BaseModel):
    """One operation's result or error."""

    ok: bool
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


class BatchResults(Written):
    """One outcome for each operation, in order."""

    results: list[BatchOutcome]


class _HeldCall(Call):
    """A call that hands its write to the batch, and goes on when it is given the reply."""

    __slots__ = ()

    @types.coroutine
    def _send(self, script: Script, arguments: tuple[Lazy, ...]) -> Generator[Step, Any, Any]:
        return (yield script, arguments)


class _Pipeline:
    """Sends held writes a group at a time. The next group is prepared while one is in Redis."""

    def __init__(self, call: Call, outcomes: list[dict[str, Any]]) -> None:
        self._space = call.space
        self._outcomes = outcomes
        self._held: list[tuple[int, Call, Coroutine[Any, Any, Any], Step]] = []
        self._bytes = 0
        self._sent: list[tuple[int, Call, Coroutine[Any, Any, Any], Step]] = []
        self._replies: asyncio.Task[list[Any]] | None = None

    async def add(self, position: int, call: Call, running: Coroutine[Any, Any, Any]) -> None:
        try:
            step = running.send(None)
        except StopIteration as stop:
            self._outcomes[position] = _success(stop.value, call)
            return
        self._held.append((position, call, running, step))
        self._bytes += size(step[1])
        if len(self._held) >= _WRITES_A_TRIP or self._bytes >= _BYTES_A_TRIP:
            await self._turn()

    async def drain(self) -> None:
        while self._held or self._sent:
            await self._turn()

    async def _turn(self) -> None:
        answered, replies = self._sent, await self._replies if self._replies else []
        self._sent, self._held, self._bytes, self._replies = self._held, [], 0, None
        if self._sent:
            self._replies = asyncio.create_task(self._run([step for *_, step in self._sent]))  # noqa: RUF006
            for _ in range(2):  # lets the task queue the group, and the connection send it
                await asyncio.sleep(0)
        for (position, call, running, _), reply in zip(answered, replies, strict=True):
            try:
                running.throw(reply) if isinstance(reply, FleetloreError) else running.send(reply)
            except StopIteration as stop:
                self._outcomes[position] = _success(stop.value, call)
            except FleetloreError as error:
                self._outcomes[position] = _failure(error)

    async def _run(self, steps: list[Step]) -> list[Any]:
        try:
            return await self._space.store.run_in_order(self._space.root, steps)
        except OutOfMemory:  # a full Redis takes no transaction, but still answers replays and erases
            return [await self._run_alone(*step) for step in steps]

    async def _run_alone(self, script: Script, arguments: Sequence[Lazy]) -> Any:
        try:
            return await self._space.store.run(self._space.root, script, arguments, durable=True)
        except OutOfMemory as error:
            return error


def _success(result: BaseModel, call: Call) -> dict[str, Any]:
    fields = result.model_dump(mode="json")
    return {"ok": True, "result": fields | {"replayed": True} if call.replayed else fields}


def _failure(error: FleetloreError) -> dict[str, Any]:
    return {"ok": False, "error": error.to_dict()}


class Batching:
    @operation("reader")
    @staticmethod
    async def batch(
        call: Call,
        operations: Annotated[
            list[BatchItem], Field(max_length=MAX_ITEMS, description="What to run, in order.")
        ],
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> BatchResults:
        """Run up to 1,000 operations in order, each atomic by itself. One that fails stops no other.

        The batch's key gives one to each write that has none. If Redis is unavailable, the whole call fails.
        """
        if len(serialized(operations)) > MAX_REQUEST_BYTES:
            raise TooLarge("operations: the request is larger than 4 MiB. Send it in parts.")
        if idempotency_key and (call.caller.grant is None or call.caller.grant.role != "reader"):
            await call.write(_BEGIN)
            call.replayed = False  # each operation says so for itself
        outcomes: list[dict[str, Any]] = [{}] * len(operations)
        pipeline, caller = _Pipeline(call, outcomes), call.caller
        for position, item in enumerate(operations):
            try:
                if item["operation"] == "batch":
                    raise InvalidArgument("A batch cannot hold a batch.")
                declared, given = find_operation(item["operation"]), item.get("arguments", {})
                keyed = given.get("idempotency_key") or given.get("idempotencyKey")
                if idempotency_key and declared.writes and not keyed:
                    given = given | {"idempotency_key": digest(f"{position} {idempotency_key}").decode()}
                if call.caller.call_id:
                    caller = replace(call.caller, call_id=f"{position} {call.caller.call_id}")
                if declared.pipelined and not given.get("wait"):
                    held, arguments = declared.prepare(call.space, caller, given, _HeldCall)
                    await pipeline.add(position, held, declared.function(held, **arguments))
                else:
                    await pipeline.drain()
                    outcomes[position] = _success(await declared.run(call.space, caller, given), call)
            except Unavailable:
                raise
            except FleetloreError as error:
                outcomes[position] = _failure(error)
        await pipeline.drain()
        writes = [o["result"]["replayed"] for o in outcomes if o["ok"] and "replayed" in o["result"]]
        return BatchResults(results=outcomes, replayed=bool(writes) and all(writes))
