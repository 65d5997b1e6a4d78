"""One space in a store, and the reads that several capabilities share."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from fleetlore.errors import UnsupportedFormat
from fleetlore.store import keys
from fleetlore.store.connection import Store
from fleetlore.store.records import Stored
from fleetlore.store.scripts import Argument, Script

_SCAN, _SCOPES = Script("scan"), Script("scopes")


class Refusal(Exception):
    """A script declined and changed nothing. The capability that ran it words the error."""

    def __init__(self, reason: str, facts: list[Any]) -> None:
        super().__init__(reason)
        self.reason = reason
        self.facts = facts


def checked(reply: Any) -> Any:
    """A script's reply, unless it is a refusal."""
    if type(reply) is list and reply and reply[0] == b"!":
        if reply[1] == b"format":
            raise UnsupportedFormat(
                f"This space is stored in format {int(reply[2])}, and this fleetlore knows formats up to "
                f"{keys.FORMAT}. Upgrade fleetlore."
            )
        raise Refusal(reply[1].decode(), reply[2:])
    return reply


def pairs(flat: Sequence[Any]) -> list[tuple[Any, Any]]:
    return list(zip(flat[::2], flat[1::2], strict=True))


def parse_all(scope: str, flat: Sequence[Any]) -> list[Stored]:
    return [Stored.parse(scope, number, blob) for number, blob in pairs(flat)]


class Space:
    """Runs scripts in one space."""

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.root = store.keys.root(name)

    async def run(self, script: Script, *arguments: Argument) -> Any:
        return checked(await self.store.run(self.root, script, arguments))

    async def scopes(self, start: str = "") -> AsyncIterator[tuple[str, int]]:
        """Each open scope, from `start` on, with its number of live records."""
        bound = f"[{start}" if start else "+"
        while page := pairs(await self.run(_SCOPES, bound)):
            for scope, count in page:
                yield scope.decode(), count
            bound = f"({page[-1][0].decode()}"

    async def page(self, scope: str, start: int, stop: int | None = None) -> tuple[list[Stored], int | None]:
        """Live records and contributions from number `start` on, and where to go on, if anywhere."""
        following, flat = await self.run(_SCAN, scope, start, "" if stop is None else stop)
        return parse_all(scope, flat), None if following < 0 else following

    async def scan(self, scope: str, start: int = 0, stop: int | None = None) -> AsyncIterator[list[Stored]]:
        """Pages of a scope's live records and contributions, in write order."""
        following: int | None = start
        while following is not None:
            records, following = await self.page(scope, following, stop)
            yield records
