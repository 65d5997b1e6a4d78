"""Reads a space as the lines of a backup, a page at a time, while it stays in use.

A record only ever moves to the end of its scope, from a partition to the facts, from an agent's list to a
team's, or from the facts to their earlier values and back. Read in that order, none is lost. One that is read
again is marked `late`.
"""

from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.contract.policy import Policy
from fleetlore.errors import NotFound
from fleetlore.memory.erasure.forgetting import forget_some
from fleetlore.memory.erasure.handlers import read_tombstones, shown_tombstone
from fleetlore.memory.erasure.scripts import open_tasks
from fleetlore.memory.erasure.traces.stages import forget_traces
from fleetlore.memory.logbook.scripts import forgotten_people, people, replies
from fleetlore.memory.partitions.handlers import close_some, partition_names, read_partitions
from fleetlore.memory.partitions.keeping import keep_some
from fleetlore.memory.partitions.scripts import closed_sessions
from fleetlore.memory.rollback.handlers import undo_some
from fleetlore.store.lists import rules_of
from fleetlore.store.records import moment
from fleetlore.store.scopes import (
    ABOVE_LEARNINGS,
    ABOVE_REPLACED,
    EARLIER,
    EVERYWHERE,
    FACTS,
    JOURNAL,
    UNDO,
    Scope,
)
from fleetlore.store.space import Space
from fleetlore.transfer import codec, lines, scripts
from fleetlore.transfer.runs import run_lines


@dataclass
class _Scan:
    """One reading of a scope, up to `stop`. Numbers from `late` on were taken during the export."""

    space: Space
    scope: Scope
    late: int | None = None
    stop: int | None = None
    first: int = 0

    async def __aiter__(self) -> AsyncIterator[lines.RecordLine]:
        start: int | None = self.first
        neighbour = -1
        while start is not None:
            page = self.last = await self.space.run(scripts.export_records(self.scope, start, self.stop))
            late = self.late = page.end if self.late is None else self.late
            start = page.following
            for exported in page.records:
                stored = exported.record
                # A restore closes the gaps between numbers, which must not make new neighbours.
                follows = stored.has("follows") and stored.number == neighbour
                neighbour = -1 if stored.entry else stored.number + 1
                yield codec.to_line(exported, follows=follows, late=stored.number >= late)


async def finish_erasures(space: Space) -> None:
    steps = {
        "rollback": undo_some,
        "forget": forget_some,
        "forget_traces": forget_traces,
        "keep": keep_some,
        "close": close_some,
    }
    for kind, step in steps.items():
        async for argument in space.rows(partial(open_tasks, kind=kind)):
            while await step(space, argument):
                pass


class Snapshot:
    """A space as it was when `take` was called, and as it changes while it is read."""

    def __init__(self, space: Space, start: scripts.Overview, policy: Policy) -> None:
        self.root = start.root
        self._space = space
        self._start = start
        self._erased = Counter(start.erased) + Counter(expired=start.unswept)
        self.header = lines.Header(
            format=lines.FORMAT,
            space=space.name,
            exported_at=moment(start.now),
            policy=policy.model_dump(mode="json", exclude_unset=True),
        )

    @classmethod
    async def take(cls, space: Space) -> "Snapshot":
        """First finishes each erasure, so that no export holds what it is about to take."""
        await finish_erasures(space)
        start = await space.run(scripts.overview())
        return cls(space, start, (await rules_of(space, start.root)).policy)

    async def everything(self) -> AsyncIterator[lines.Line]:
        """Every line between the header and the end."""
        async for left in read_tombstones(self._space):
            own_since = moment(left.own_since) if left.own_since else None
            yield lines.Tombstone(**vars(shown_tombstone(left)), own_since=own_since)
        lists = self._replaced(), self._learnings(of_teams=False), self._teams()
        for part in (
            self._people(),
            self._partitions(),
            *lists,
            self.journal(),
            self._facts(),
            run_lines(self._space),
        ):
            async for line in part:
                yield line
        for ids in _in_lines(sorted({id async for id in self._space.rows(scripts.imported_ids)})):
            yield lines.Imported(ids=ids)
        fences = sorted({row async for row in self._space.rows(scripts.read_fences)})
        for at, rows in groupby(fences, itemgetter(0)):
            for digests in _in_lines([fence for _, fence in rows]):
                yield lines.Fences(digests=digests, at=moment(at))
        yield lines.Erased(counts=dict(sorted(self._erased.items())))
        if (await self._space.run(scripts.overview())).root.epoch != self.root.epoch:
            raise NotFound("The space was dropped or replaced during the export.")

    async def journal(self) -> AsyncIterator[lines.RecordLine]:
        end = self._start.journal_end
        async for entry in _Scan(self._space, JOURNAL, stop=end):
            yield entry
        async for entry in _Scan(self._space, JOURNAL, late=end, first=end):
            if entry.created_at <= self.header.exported_at:
                yield entry

    async def _facts(self) -> AsyncIterator[lines.Line]:
        facts = _Scan(self._space, FACTS, late=self._start.facts_end)
        async for fact in facts:
            yield fact
        # A value that is superseded after this point was read above, and its successor was not.
        read_at = moment(facts.last.now)

        def has_returned(value: lines.RecordLine, after: datetime = read_at) -> bool:
            return (getattr(value, "returned_at", None) or after) > after

        earlier = _Scan(self._space, EARLIER, late=self._start.earlier_end)
        async for value in earlier:
            ended = getattr(value, "ended_at", None) or read_at
            if not value.late or ended <= read_at or has_returned(value):
                yield value
        async for fact in _Scan(self._space, FACTS, late=facts.last.end, first=facts.last.end):
            # One that returned later would displace a value that no line has as an earlier one.
            if has_returned(fact) and not has_returned(fact, moment(earlier.last.now)):
                yield fact

    async def _replaced(self) -> AsyncIterator[lines.Line]:
        async for scope, *_ in self._space.scopes(ABOVE_REPLACED):
            if scope.kind == "checkpoint":
                return
            if scope == UNDO:
                async for image in _Scan(self._space, scope):
                    yield image
            elif scope != EARLIER:
                found = {rule.id: rule async for rule in _Scan(self._space, scope)}
                for rule in sorted(found.values(), key=attrgetter("round", "position")):
                    yield rule

    async def _learnings(self, *, of_teams: bool) -> AsyncIterator[lines.Line]:
        async for scope, *_ in self._space.scopes(ABOVE_LEARNINGS):
            if scope.kind != "learning" or scope.is_past:
                return
            if bool(scope.team) != of_teams:
                continue
            scan = _Scan(self._space, scope)
            found = {learning.id: learning async for learning in scan}
            for id in filter(set(scan.last.order).__contains__, found):
                yield found[id]
            yield lines.Learnings(
                agent_id=None if scope.team else scope.owner,
                team=scope.team,
                version=scan.last.version,
                order=scan.last.order,
            )

    async def _teams(self) -> AsyncIterator[lines.Line]:
        """A rule may move to a team that has been read, so the lists are read until they stand still."""
        found: list[lines.Line] = []
        before = None
        while _versions(found) != before:
            before, found = _versions(found), [line async for line in self._learnings(of_teams=True)]
        for line in found:
            yield line

    async def _people(self) -> AsyncIterator[lines.Line]:
        async for user, consent, generation, logbook, _ in self._space.rows(
            partial(people, reach=EVERYWHERE)
        ):
            yield lines.Person(user_id=user, automatic_saving=consent, memory_generation=generation)
            async for checkpoint in _Scan(self._space, logbook):
                yield checkpoint
            async for key, arguments, id, status in self._space.rows(partial(replies, logbook=logbook)):
                yield lines.Reply(
                    user_id=user, key_digest=key, arguments_digest=arguments, id=id, status=status
                )
        async for digest, generation in self._space.rows(forgotten_people):
            yield lines.ForgottenPerson(digest=digest, memory_generation=generation)

    async def _partitions(self) -> AsyncIterator[lines.Line]:
        async for session, until in self._space.rows(closed_sessions):
            yield lines.ClosedSession(session_id=session, until=moment(until))
        async for row in read_partitions(self._space, await partition_names(self._space)):
            yield lines.Partition(
                name=row.name,
                used_at=moment(row.used),
                implicit=row.implicit,
                reopened=row.reopened,
                **row.state.fields(),
            )
            self._erased += Counter(row.uncounted)
            if counts := Counter(row.erased) + Counter(row.uncounted):
                yield lines.Erased(partition=row.name, counts=dict(sorted(counts.items())))
            if not row.state.closed:
                async for record in _Scan(self._space, row.scope):
                    yield record


def _in_lines(words: list[str]) -> list[list[str]]:
    return [words[first : first + MAX_ITEMS] for first in range(0, len(words), MAX_ITEMS)]


def _versions(found: list[lines.Line]) -> list[lines.Line]:
    return [line for line in found if isinstance(line, lines.Learnings)]
