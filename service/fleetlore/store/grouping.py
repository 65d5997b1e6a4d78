"""Writes that are ready at the same moment share one run of their script, and its fixed cost."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from fleetlore.store.conventions import Conventions
from fleetlore.store.scripts import Script, Step
from fleetlore.store.values import Argument, Flat, ready

# Small groups let Redis work on one while the next is being prepared, and never hold it for long.
_WRITES = 16
_BYTES = 16 * 1024


def size(write: Step[Any]) -> int:
    """Roughly how many bytes a write sends, without its terms."""
    return sum([len(argument) if type(argument) is bytes else 32 for argument in write.arguments])


def flatten(writes: Sequence[Step[Any]], conventions: Conventions) -> list[Argument]:
    """Arguments as `each_write` takes them."""
    flat: Flat = [len(writes)]
    for write in writes:
        flat += write.arguments
    return ready(flat, conventions)


def spread(reply: Any, count: int) -> list[Any]:
    """A reply for each write. An error, or the space's refusal, is the reply to all."""
    return [reply] * count if isinstance(reply, Exception) or reply[0] == b"!" else list(reply)


class _Group:
    __slots__ = ("replies", "size", "writes")

    def __init__(self) -> None:
        self.writes: list[Step[Any]] = []
        self.replies: list[asyncio.Future[Any]] = []
        self.size = 0

    def answer(self, whole: Any) -> None:
        for reply, value in zip(self.replies, spread(whole, len(self.replies)), strict=True):
            if not reply.done():
                reply.set_result(value)


class Grouper:
    """Tries each write once in a group. An error is returned, not raised, so the caller can retry alone."""

    def __init__(self, send: Callable[[str, Script[..., Any], list[Step[Any]]], asyncio.Future[Any]]) -> None:
        self._send = send
        self._open: dict[tuple[str, Script[..., Any]], _Group] = {}

    def add(self, root: str, write: Step[Any]) -> asyncio.Future[Any]:
        loop, key = asyncio.get_running_loop(), (root, write.script)
        if (group := self._open.get(key)) is None:
            group = self._open[key] = _Group()
            loop.call_soon(self._close, key, group)
        group.writes.append(write)
        group.replies.append(reply := loop.create_future())
        group.size += size(write)
        if len(group.writes) >= _WRITES or group.size >= _BYTES:
            self._close(key, group)
        return reply

    def _close(self, key: tuple[str, Script[..., Any]], group: _Group) -> None:
        if self._open.get(key) is group:
            del self._open[key]
            try:
                sent = self._send(*key, group.writes)
            except Exception as error:  # noqa: BLE001 - alone, only the write that caused it fails
                group.answer(error)
            else:
                sent.add_done_callback(lambda _: group.answer(sent.result()))
