"""One space's part in a read: the survey of what is open to the caller, and the fetching of its records.

A read takes two round trips. The survey brings the newest postings with it, and a fetch brings the records.
Where the last two surveys were the same, the read presumes that the next would be too, and its fetch checks
that. So a quiet space answers in one round trip, and a wrong guess costs no third.
"""

import time
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from fleetlore.search.index import cache
from fleetlore.search.index.edit_log import Turn
from fleetlore.search.index.filters import FIRST_PAGE, Wanted
from fleetlore.store.lists import Rules, likely_teams, rules_of
from fleetlore.store.root import Root
from fleetlore.store.scopes import Place, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Refusal, Space
from fleetlore.store.values import Escaped, Unescaped

_PLACES_A_FETCH = 250


class Request(NamedTuple):
    """The scopes that a read asks for."""

    user: Escaped
    partitions: list[Escaped]
    with_logbook: bool
    others: list[Scope]
    with_traits: bool = False


class Seen(NamedTuple):
    """What a survey finds of a scope."""

    id: Scope
    records: int
    length: int  # of all its records, in terms
    blocks: Annotated[tuple[int, ...], AfterValidator(lambda blocks: tuple(sorted(blocks)))]
    is_dated: bool  # whether it has records that did not occur when they were written
    name: Escaped  # of a partition
    has_queries: bool  # whether any verdict in it came with one
    next: int
    saved: int
    position: int  # of the end of its log of edits
    tail: bytes  # of that log
    space: Unescaped
    epoch: int
    turn: Turn = Turn(0, 0)  # of its survey


class Survey(NamedTuple):
    mark: bytes  # it differs from another survey's if anything else does, the time aside
    root: Root
    now: int  # by Redis's clock
    consent: str
    generation: int
    scopes: list[Seen]


class Surveyed(NamedTuple):
    survey: Survey
    strings: list[tuple[bytes, bytes]]


class Presumed(NamedTuple):
    request: Request
    mark: bytes
    now: int
    buckets: bytes


class _Last(NamedTuple):
    survey: Survey
    turn: Turn
    taken: float  # by this process's clock
    is_quiet: bool


@script
def _take_survey(request: Request, buckets: bytes, known: bytes) -> Surveyed: ...


@script
def _fetch(
    presumed: Presumed | None, epoch: int, wanted: Wanted, first_page: int, places: list[Place]
) -> list[Any]:
    """What is visible at each place, as far as fits one reply. A key's new value replaces its old."""


class Layer:
    survey: Survey
    rules: Rules

    def __init__(self, space: Space, request: Request, member: str | None, buckets: bytes) -> None:
        """The read also sees the rules of `member`'s teams. `buckets` hold the terms that it will look up."""
        self.space, self._own, self._member, self._buckets = space, request, member, buckets
        self.is_surveyed = self.is_presumed = False
        self.is_busy = False  # whether the survey differs from the one before it
        self.suffix = ""  # of its records' ids in a run
        self.strings: dict[bytes, bytes] = {}  # of the index, by their keys

    async def open(self, may_presume: bool) -> None:
        while True:
            if not self.is_surveyed:
                await self._survey(may_presume)
            self.rules = await rules_of(self.space, self.survey.root)
            if self.rules.teams_of(self._member) == self.teams:
                return
            self.is_surveyed = may_presume = False

    async def fetch(self, wanted: Wanted, places: Sequence[Place]) -> list[Any] | None:
        """None if the survey was presumed wrongly. The layer then has the true one."""
        found: list[Any] = []
        while self.is_presumed or len(found) < len(places):
            survey, page = self.survey, [*places[len(found) : len(found) + _PLACES_A_FETCH]]
            presumed = Presumed(self._request, survey.mark, survey.now, self._buckets)
            step = _fetch(presumed if self.is_presumed else None, survey.root.epoch, wanted, FIRST_PAGE, page)
            try:
                found += await self.space.run(step)
            except Refusal as refusal:
                self._take(refusal.detail(Surveyed), survey.mark)
                return None
            was_presumed, self.is_presumed = self.is_presumed, False
            if was_presumed and self._turn.reconnections != self.space.store.reconnections:
                self.is_surveyed = False
                return None
        return found

    def vacant_in(self, scope: Scope) -> int | None:
        """How many of a scope's places held no listed record at the survey."""
        return next((seen.next - seen.records for seen in self.survey.scopes if seen.id == scope), None)

    async def was_replaced(self) -> bool:
        """Whether a restore in place has switched to its copy since the survey. If so, it needs another."""
        epoch = await self.space.store.command(self.space.root, b"HGET", self.space.root, b"epoch")
        self.is_surveyed = int(epoch or 0) == self.survey.root.epoch
        return not self.is_surveyed

    async def _survey(self, may_presume: bool) -> None:
        store, own = self.space.store, self._own
        self.teams = likely_teams(self.space, self._member)
        others = [*own.others, *map(Scope.of_team, self.teams)]
        self._request = own._replace(others=others)
        asked = own.user, tuple(own.partitions), own.with_logbook, *others
        self._key = store.state(cache.Owner).number, self.space.root, asked
        last: _Last | None = cache.shared().get(self._key)
        if may_presume and last and last.is_quiet and last.turn.reconnections == store.reconnections:
            now = last.survey.now + round((time.monotonic() - last.taken) * 1e6)
            self.survey, self._turn = last.survey._replace(now=now), last.turn
            self.is_surveyed = self.is_presumed = True
        else:
            known = last.survey.mark if last else b""
            self._take(await self.space.run(_take_survey(self._request, self._buckets, known)), known)

    def _take(self, found: Surveyed, known: bytes) -> None:
        self.strings, self._turn = dict(found.strings), Turn.now(self.space.store)
        self.survey = found.survey._replace(
            scopes=[each._replace(turn=self._turn) for each in found.survey.scopes]
        )
        self.is_surveyed, self.is_presumed, self.is_busy = True, False, found.survey.mark != known
        # A query must not go to an embedding endpoint by a policy that may have been turned off.
        is_quiet = not (self.is_busy or found.survey.root.policy.semantic)
        size = len(known) + sum([len(scope.tail) + 512 for scope in found.survey.scopes])
        cache.shared().put(self._key, _Last(self.survey, self._turn, time.monotonic(), is_quiet), size)
