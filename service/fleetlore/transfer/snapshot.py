"""Reads a space as the lines of a backup, a page at a time, while it stays in use.

A record only ever moves to the end of its scope, from a partition to the facts, or from the facts to their
earlier values. Read in that order, none is lost. One that is read twice is marked `late` the second time.
"""

from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from fleetlore.errors import NotFound
from fleetlore.memory.erasure import forget_some
from fleetlore.memory.records import MILLION, moment, read_settings
from fleetlore.store.records import Stored
from fleetlore.store.scripts import Script
from fleetlore.store.space import Space, pairs
from fleetlore.transfer import codec, lines

_OVERVIEW, _RECORDS = Script("transfer/overview"), Script("transfer/records")
_TABLES, _TOMBSTONES = Script("transfer/tables"), Script("tombstones")


@dataclass
class _Scan:
    """One reading of a scope, up to `stop`. Numbers from `late` on were taken during the export."""

    space: Space
    scope: str
    late: int | None = None
    stop: int | None = None

    async def __aiter__(self) -> AsyncIterator[lines.RecordLine]:
        start, neighbour = 0, -1
        while start >= 0:
            start, end, self.earlier_values, self.version, self.order, rows = await self.space.run(
                _RECORDS, self.scope, start, "" if self.stop is None else self.stop
            )
            late = self.late = end if self.late is None else self.late
            for row in rows:
                stored = Stored.parse(self.scope, row[0], row[1])
                # A restore closes the gaps between numbers, which must not make new neighbours.
                follows = "n" in stored.flags and stored.number == neighbour
                neighbour = -1 if stored.entry else stored.number + 1
                yield codec.to_line(stored, row, follows=follows, late=stored.number >= late)


class Snapshot:
    """A space as it was when `take` was called, and as it changes while it is read."""

    def __init__(self, space: Space, overview: list[Any]) -> None:
        flat, now, tally, unswept, self._journal_end, self._facts_end, self._earlier_end = overview
        settings, policy = read_settings(flat)
        self._space = space
        self._epoch = settings.get("epoch")
        self._erased = _counts(tally, expired=unswept)
        self.is_restoring = "restoring" in settings
        self.is_unused = "clock" not in settings
        self.records = int(settings.get("records", 0))
        self.header = lines.Header(
            format=lines.FORMAT,
            space=space.name,
            exported_at=moment(now),
            policy=policy.model_dump(mode="json"),
        )

    @classmethod
    async def take(cls, space: Space) -> "Snapshot":
        """First finishes each forget by tag or agent, so that no export holds what it is about to erase."""
        async for task, _ in _table(space, "searches"):
            while await forget_some(space, task.decode().split(" ")[1]):
                pass
        return cls(space, await space.run(_OVERVIEW))

    async def everything(self) -> AsyncIterator[lines.Line]:
        """Every line between the header and the end."""
        parts = (read_tombstones(self._space), self._people(), self._partitions(), self._learnings())
        for part in (*parts, self.journal(), self._facts()):
            async for line in part:
                yield line
        yield lines.Erased(counts=dict(sorted(self._erased.items())))
        if read_settings((await self._space.run(_OVERVIEW))[0])[0].get("epoch") != self._epoch:
            raise NotFound("The space was dropped during the export.")

    def journal(self) -> AsyncIterator[lines.RecordLine]:
        return aiter(_Scan(self._space, "j", stop=self._journal_end))

    async def _facts(self) -> AsyncIterator[lines.Line]:
        facts = _Scan(self._space, "f", late=self._facts_end)
        async for fact in facts:
            yield fact
        # A value that is superseded after this point was read above, and its successor was not.
        async for value in _Scan(self._space, "e", late=self._earlier_end, stop=facts.earlier_values):
            yield value

    async def _learnings(self) -> AsyncIterator[lines.Line]:
        async for scope, _ in self._space.scopes("m"):  # they come in falling order
            if scope[0] != "l":
                return
            scan = _Scan(self._space, scope)
            found = {learning.id: learning async for learning in scan}
            order = [id.decode() for id in scan.order]
            for id in filter(set(order).__contains__, found):
                yield found[id]
            yield lines.Learnings(agent_id=unquote(scope[1:]), version=scan.version, order=order)

    async def _people(self) -> AsyncIterator[lines.Line]:
        async for escaped, choice in _table(self._space, "people"):
            user, (consent, generation) = unquote(escaped), choice.decode().split(" ")
            yield lines.Person(user_id=user, automatic_saving=consent, memory_generation=generation)
            logbook = f"c{generation}.{escaped.decode()}"
            async for checkpoint in _Scan(self._space, logbook):
                yield checkpoint
            async for key, reply in _table(self._space, "replies", logbook):
                arguments, id, status = reply.decode().split(" ")
                yield lines.Reply(
                    user_id=user, key_digest=key, arguments_digest=arguments, id=id, status=status
                )

    async def _partitions(self) -> AsyncIterator[lines.Line]:
        async for session, until in _table(self._space, "closed_sessions"):
            yield lines.ClosedSession(session_id=unquote(session), until=moment(until))
        async for scope, state, tally, closed, expired, idle in _table(self._space, "partitions"):
            partition = _partition({name.decode(): value.decode() for name, value in pairs(state)}, closed)
            yield partition
            self._erased += Counter(expired=expired, idle=idle)
            if counts := _counts(tally, expired=expired, idle=idle):
                yield lines.Erased(partition=partition.name, counts=dict(sorted(counts.items())))
            if not closed:
                async for record in _Scan(self._space, scope.decode()):
                    yield record


async def read_tombstones(space: Space) -> AsyncIterator[lines.Tombstone]:
    """A space's tombstones, newest first."""
    start, seen = 0, set()  # a new tombstone pushes those that were read on to the next page
    while page := (await space.run(_TOMBSTONES, "", start))[2]:
        start += len(page)
        for id, reason, at, partition in (line.decode().split(" ") for line in page):
            if id not in seen:
                seen.add(id)
                yield lines.Tombstone(
                    id=id, reason=reason, at=moment(at), partition=unquote(partition) or None
                )


async def _table(space: Space, name: str, logbook: str = "") -> AsyncIterator[list[Any]]:
    cursor = None
    while cursor != b"0":
        cursor, *rows = await space.run(_TABLES, name, cursor or 0, logbook)
        for row in sorted(rows):
            yield row


def _counts(tally: list[bytes], **uncounted: int) -> Counter[str]:
    return Counter({reason.decode(): int(count) for reason, count in pairs(tally)}) + Counter(uncounted)


def _partition(state: dict[str, str], closed: int) -> lines.Partition:
    return lines.Partition(
        name=unquote(state["name"]),
        max_records=int(state["max"]),
        ttl_seconds=int(state["ttl"]) / MILLION,
        idle_timeout_seconds=int(state.get("idle", 0)) / MILLION or None,
        session_id=unquote(state.get("session", "")) or None,
        opened_by=unquote(state["opener"]) or None,
        opened_at=moment(state["opened"]),
        used_at=moment(state["used"]),
        closed_at=moment(closed) if closed else None,
        implicit="implicit" in state,
        reopened="reopened" in state,
    )
