"""One run of one operation, and how its write is made to happen once."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeVar

from fleetlore.contract.caller import Caller
from fleetlore.contract.operation import Operation, R
from fleetlore.errors import CapReached, IdempotencyConflict, Unavailable
from fleetlore.memory import fences
from fleetlore.memory.secrets.screening import Finding
from fleetlore.store.keys import escape
from fleetlore.store.scopes import EVERYWHERE, NOBODY, Reach
from fleetlore.store.scripts import Step, script
from fleetlore.store.space import Refusal, Space, checked

T = TypeVar("T")
Handler = Callable[..., Coroutine[Any, Any, R]]
Send = Callable[[Step[Any]], Awaitable[Any]]

HANDLERS: dict[str, Handler[Any]] = {}
PIPELINED: set[str] = set()


def handles(operation: Operation[..., R], *, pipelined: bool = False) -> Callable[[Handler[R]], Handler[R]]:
    """Gives an operation its handler, which takes a `Call` and every argument but `idempotency_key`.

    A `pipelined` one awaits nothing before its write, so that `batch` can send many together.
    """

    def register(handler: Handler[R]) -> Handler[R]:
        HANDLERS[operation.name] = handler
        PIPELINED.update([operation.name] * pipelined)
        return handler

    return register


class Once(NamedTuple):
    """Digests of a write's idempotency key and its arguments, and who makes it.

    A key that the client made for its own retries needs no second digest.
    """

    key: str | bytes
    arguments: str | bytes = ""
    agent: str = ""  # percent-encoded
    job: str = ""  # when it was submitted, and the time of the last fence that it has been checked against


@script
def _extend_reply(once: Once, reply: str, word: str) -> None: ...


class Call:
    __slots__ = ("asked", "caller", "key", "once", "replayed", "secrets", "send", "space", "turn")

    def __init__(self, space: Space, caller: Caller, once: Once, key: str | None = None) -> None:
        self.space = space
        self.caller = caller
        self.once = once
        self.key = key  # the caller's own idempotency key
        self.replayed = False
        self.secrets: list[Finding] = []  # those found in its arguments
        self.send: Send | None = None  # set by a batch or by screening, to send the write their way
        self.turn: asyncio.Lock | None = None  # keeps a batch's writes in order while fences hold them back

    def handle(self, operation: str, arguments: dict[str, Any]) -> Coroutine[Any, Any, Any]:
        self.asked = operation, arguments
        return HANDLERS[operation](self, **arguments)

    @property
    def reach(self) -> Reach:
        if not (grant := self.caller.grant):
            return EVERYWHERE
        unbound = NOBODY if self.caller.is_confined else ""
        return Reach(escape(grant.agent_id or "") or unbound, escape(grant.user_id or "") or unbound)

    async def write(self, step: Step[T]) -> T:
        """Runs the operation's write, at most once."""
        step.arguments[:0] = self.once
        reply = await self._send(step)
        try:
            reply = checked(await self._past_fences(step, reply) if _is_fenced(reply) else reply)
        except Refusal as refusal:
            if refusal.reason == "idempotency":
                raise IdempotencyConflict(
                    "This idempotency_key was used with other arguments. Use a new key for a new write."
                ) from None
            if refusal.reason == "overtaken":
                raise fences.overtaken() from None
            if refusal.reason == "restoring":
                raise Unavailable(
                    "Nothing was written: a backup is being restored into this space. Try again soon. If "
                    "this lasts, the restore has stopped: import the backup again to finish it."
                ) from None
            if refusal.reason == "quota":
                raise CapReached(
                    "The space holds as many records as its record_quota allows. Forget some, or raise it."
                ) from None
            raise
        self.replayed = reply[:1] == b"=" and self.key is not None
        return step.script.decode(reply[1:].decode())

    def _send(self, step: Step[Any]) -> Awaitable[Any]:
        return self.send(step) if self.send else self.space.send(step, True)

    async def _past_fences(self, step: Step[Any], reply: Any) -> Any:
        async with self.turn or nullcontext():
            while _is_fenced(reply):
                latest, lengths = reply[2]
                await fences.check(
                    self.space, self.caller, *self.asked, [*map(int, lengths.split(b":")[:-1])]
                )
                step.arguments[: len(self.once)] = self.once._replace(
                    job=f"{self.caller.queued_at} {int(latest)}"
                )
                reply = await self._send(step)
        return reply

    async def extend_reply(self, reply: str, word: str) -> None:
        """Adds what came after the write to its kept reply, so that a replay says the same."""
        await self.space.run(_extend_reply(self.once, reply, word))


def _is_fenced(reply: Any) -> bool:
    return type(reply) is list and reply[1] == b"fenced"
