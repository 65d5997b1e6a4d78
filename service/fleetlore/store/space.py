"""One space in a store, and the reads that several capabilities share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

from fleetlore.errors import UnsupportedFormat
from fleetlore.store import formats
from fleetlore.store.connection import Store
from fleetlore.store.conventions import read_conventions
from fleetlore.store.records import Stored
from fleetlore.store.scopes import EVERYWHERE, Reach, Scope
from fleetlore.store.scripts import Step, bare_script, decoder, script

T = TypeVar("T")
U = TypeVar("U")

END = "end"  # the cursor after a space's last page
_ITEMS_A_STEP = 250
_OUTDATED = [b"!", b"outdated"]
_OTHER_CONVENTIONS = [b"!", b"conventions"]


class Refusal(Exception):
    """A script declined and changed nothing. The capability that ran it words the error."""

    def __init__(self, reason: bytes, detail: Any = None) -> None:
        self.reason, self._detail = reason.decode(), detail
        super().__init__(self.reason)

    def detail(self, kind: type[T]) -> T:
        decoded: T = decoder(cast("Any", kind))(self._detail)
        return decoded


def checked(reply: Any) -> Any:
    """A script's reply, unless it is a refusal."""
    if type(reply) is list and reply and reply[0] == b"!":
        refusal = Refusal(*reply[1:])
        if refusal.reason == "format":
            raise UnsupportedFormat(
                f"This space is stored in format {refusal.detail(int)}, and this fleetlore knows formats up "
                f"to {formats.FORMAT}. Upgrade fleetlore."
            )
        raise refusal
    return reply


class OpenScope(NamedTuple):
    id: Scope
    records: int
    in_reach: bool


class Listed(NamedTuple):
    at: int
    number: int


@bare_script
def begin_migration() -> None:
    """Shuts out older code, and asks workers to migrate the space."""


@script
def open_scopes(bound: str, reach: Reach) -> list[OpenScope]:
    """A page of the open scopes, in falling order, from a bound as ZREVRANGEBYLEX takes it."""


@script
def scan(scope_id: Scope, first: int, stop: int | None) -> tuple[list[Stored], int | None]:
    """A page of a scope's live records and contributions in write order, and the number to go on from."""


@script
def order(scope_id: Scope, since: int, latest: int, most: int) -> list[Listed]:
    """Part of a scope's order, newest first."""


@script
def occurred_between(
    scope_id: Scope, since: int, latest: int, slack: int, pages: int, narrow: bool
) -> tuple[list[int], bool]:
    """A page of the numbers of records that may have occurred in a range, and whether there are more.

    `slack` widens it for merged entries. With `narrow`, a range of more than a page gives no numbers.
    """


@script
def _read_numbers(scope_id: Scope, numbers: list[int]) -> list[Stored | None]:
    """The listed record under each number in turn, as many as fit in one reply."""


@script
def _walk(cursor: str, reach: Reach) -> tuple[list[Stored], str]: ...


class Space:
    """Runs scripts in one space. The first to find it out of date begins its migration."""

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.root = store.keys.root(name)
        self.ending_epoch: int | None = None  # an epoch that a read used while a restore was replacing it

    def staged_by(self, restore: str) -> "Space":
        """The epoch that a restore in place is staging. Scripts refuse it once that restore has ended."""
        staged = copy(self)
        staged.root = f"{self.root}@{restore}"
        return staged

    async def run(self, step: Step[T], *, durable: bool = False) -> T:
        return step.script.decode(checked(await self.send(step, durable)))

    async def send(self, step: Step[Any], durable: bool) -> Any:
        """A step's reply as it came."""
        while True:
            reply = await self.store.run(self.root, step, durable)
            if not _is_set_back(reply):
                return reply
            await self._catch_up(reply)

    async def send_in_order(self, steps: Sequence[Step[Any]]) -> list[Any]:
        replies = await self.store.run_in_order(self.root, steps)
        if again := [i for i, reply in enumerate(replies) if _is_set_back(reply)]:
            await self._catch_up(replies[again[0]])
            for i, reply in zip(again, await self.send_in_order([steps[i] for i in again]), strict=True):
                replies[i] = reply
        return replies

    async def _catch_up(self, refusal: list[bytes]) -> None:
        if refusal == _OUTDATED:
            await self.run(begin_migration())
        else:
            self.store.conventions[self.root] = read_conventions(refusal[2])

    async def run_for_all(self, step: Callable[[list[U]], Step[list[T]]], items: list[U]) -> list[T]:
        """A reply for each item, from a script that may answer only the first of those that it is given."""
        replies: list[T] = []
        while len(replies) < len(items):
            replies += await self.run(step(items[len(replies) : len(replies) + _ITEMS_A_STEP]))
        return replies

    async def listed_at(self, scope: Scope, numbers: list[int]) -> list[Stored]:
        """Those of a scope's records with these numbers that are live, and not merged into another."""
        return [each for each in await self.run_for_all(partial(_read_numbers, scope), numbers) if each]

    async def rows(self, page: Callable[[bytes], Step[tuple[bytes, list[T]]]]) -> AsyncIterator[T]:
        """The rows of a script that reads with a cursor of Redis's. One may come twice."""
        cursor = None
        while cursor != b"0":
            cursor, rows = await self.run(page(cursor or b"0"))
            for row in sorted(rows):  # type: ignore[type-var]
                yield row

    async def scopes(self, start: str = "", reach: Reach = EVERYWHERE) -> AsyncIterator[OpenScope]:
        """Each open scope from `start` on, in the order that records move in."""
        bound = f"[{start}" if start else "+"
        while page := await self.run(open_scopes(bound, reach)):
            for scope in page:
                yield scope
            bound = f"({page[-1].id}"

    async def scan(
        self, scope: Scope, start: int = 0, stop: int | None = None
    ) -> AsyncIterator[list[Stored]]:
        """Pages of a scope's live records and contributions, in write order."""
        following: int | None = start
        while following is not None:
            records, following = await self.run(scan(scope, following, stop))
            yield records

    async def walk(self, cursor: str, reach: Reach = EVERYWHERE) -> tuple[list[Stored], str]:
        """One page of a walk over all records, and the next cursor. It begins at '' and ends at `END`."""
        return await self.run(_walk(cursor, reach))


async def together(reads: Sequence[Awaitable[T]]) -> list[T]:
    """Runs reads in one round trip. A lone one is spared the cost of a task."""
    return [await read for read in reads] if len(reads) < 2 else await asyncio.gather(*reads)


def _is_set_back(reply: Any) -> bool:
    """Whether a script refused only because the caller or the space has to catch up."""
    return type(reply) is list and reply[:2] in (_OUTDATED, _OTHER_CONVENTIONS)


def cursor_at(record: Stored) -> str:
    return f"{record.scope} {record.number}"
