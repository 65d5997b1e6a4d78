"""What one read may see: its scopes, filters and the space's state, and the fetching of its records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import PARTITION_TAG, Kind
from fleetlore.contract.caller import Caller
from fleetlore.contract.filters import satisfies
from fleetlore.contract.policy import Policy
from fleetlore.errors import InvalidArgument
from fleetlore.search import analyzer
from fleetlore.search.edits import Turn
from fleetlore.search.reader import IndexReader
from fleetlore.search.section import Seen, sections_of
from fleetlore.store import formats
from fleetlore.store.lists import Rules, likely_teams, rules_of
from fleetlore.store.records import Stored, View, end_of, shown_tags
from fleetlore.store.root import Root
from fleetlore.store.scopes import EARLIER, FACTS, JOURNAL, Place, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped
from fleetlore.store.windows import EARLIEST, LATEST, Window, clamped

_TAGS_SHOWN = 256  # of those that an entry's contributions lend it; the index has all


class Filters(NamedTuple):
    kinds: Sequence[Kind] | None = None
    tags: Sequence[str] | None = None
    partitions: Sequence[str] | None = None
    agent_id: int | str | None = None
    user_id: int | str | None = None
    include_sensitive: bool = False
    since: date | None = None
    until: date | None = None
    author: int | str | None = None
    any_tags: Sequence[str] | None = None
    not_tags: Sequence[str] | None = None
    where: Mapping[str, Any] | None = None
    min_relevance: float | None = None
    as_of: date | None = None
    scopes: Sequence[Scope] | None = None  # exactly these, for a caller that has checked its reach


class Wanted(NamedTuple):
    """The filters that `fetch` applies in Redis."""

    since: int
    latest: int
    as_of: int | None
    author: Escaped


@script
def _survey(
    user: Escaped, partitions: list[Escaped], with_logbook: bool, others: list[Scope]
) -> tuple[Root, int, str, int, list[Seen]]:
    """The time, the user's consent and generation, and the scopes that are open and hold something."""


@script
def _fetch(epoch: int, wanted: Wanted, places: list[Place]) -> list[tuple[View | None, bool]]:
    """What is visible at the first places, and whether its record has left. A key's new value stands in."""


@dataclass
class Survey:
    space: Space
    epoch: int
    policy: Policy
    rules: Rules
    consent: Any
    generation: int
    scopes: list[Seen]
    turn: Turn
    tags: list[str]
    filters: Filters
    wanted: Wanted
    skew: int
    now: int  # by Redis's clock
    # Each set of languages that records may be indexed by: the policy's, and during a change earlier ones.
    analyses: list[tuple[str, ...]]
    has_traits: bool  # they are whole once a space of format 1 is migrated
    has_topics: bool  # and these once it is indexed again
    query: str = ""
    terms: Sequence[str] = ()
    raced: bool = False  # a record left its place while it was being read

    def of_kind(self, kind: Kind) -> "Survey":
        return replace(self, scopes=[scope for scope in self.scopes if scope.id.kind == kind], terms=())

    def unfiltered(self) -> "Survey":
        return replace(self, tags=[], filters=Filters(), wanted=Wanted(EARLIEST, LATEST, None, None))

    async def reader(self) -> IndexReader:
        return IndexReader(self.space, await sections_of(self.space, self.epoch, self.scopes, self.turn))

    async def fetch(self, places: list[Place]) -> list[View | None]:
        """The view at each place, or None where there is nothing that this read may see."""
        views = []
        for view, left in await self.space.run_for_all(partial(_fetch, self.epoch, self.wanted), places):
            self.raced |= left
            fits = view and self._admits(view) and (not left or self._would_match(view.record))
            views.append(view if fits else None)
        return views

    def _would_match(self, successor: Stored) -> bool:
        """Whether a key's newest value can stand in for the one that the index gave."""
        words = " ".join([successor.text, successor.body.get("key") or "", *successor.tags])
        return not self.terms or not set(self.terms).isdisjoint(analyzer.terms(words, self.analyses[0]))

    def _has_tags(self, view: View) -> bool:
        lent, any_tags = view.merged.tags if view.merged else [], self.filters.any_tags
        tags = {*shown_tags(view.record.tags, view.record.body), *lent}
        has_wanted = tags.issuperset(self.tags) and not (any_tags and tags.isdisjoint(any_tags))
        return (has_wanted or len(lent) >= _TAGS_SHOWN) and tags.isdisjoint(self.filters.not_tags or ())

    def _admits(self, view: View) -> bool:
        record = view.record
        if (self.tags or self.filters.any_tags or self.filters.not_tags) and not self._has_tags(view):
            return False
        if self.filters.where and not satisfies(record.metadata, self.filters.where):
            return False
        return self.filters.include_sensitive or record.body.get("sensitivity") != "sensitive"


async def survey(space: Space, caller: Caller, filters: Filters) -> Survey:
    agent, user = caller.agent(filters.agent_id), caller.user(filters.user_id)
    tags, kinds = filters.tags or (), set(filters.kinds or ())
    tagged = {tag.removeprefix(PARTITION_TAG) for tag in tags if tag.startswith(PARTITION_TAG)}
    named: list[str | None] = [*sorted(tagged or set(filters.partitions or ()))]
    if kinds == {"partition"} and not named:
        raise InvalidArgument("Name the partition to read. list_partitions shows them.")

    def wants(kind: Kind) -> bool:
        return (not kinds or kind in kinds) and len(tagged) <= (kind == "partition")

    shared = (JOURNAL, FACTS, EARLIER) if filters.as_of else (JOURNAL, FACTS)
    others = [scope for scope in shared if wants(scope.kind)]
    if wants("learning") and (agent is not None or kinds == {"learning"}):
        others.append(Scope.of_learnings(caller.owner(filters.agent_id)))
    member = agent if wants("learning") else None
    teams, assumed = likely_teams(space, member), None
    while teams != assumed:
        seen = [*others, *map(Scope.of_team, assumed := teams)]
        step = _survey(user, named if wants("partition") else [], wants("checkpoint"), seen)
        if filters.scopes is not None:
            step = _survey(user, [], False, [*filters.scopes])
        root, now, consent, generation, scopes = await space.run(step)
        turn = Turn.now(space.store)
        rules = await rules_of(space, root)
        teams = rules.teams_of(member)
    return Survey(
        space=space,
        epoch=root.epoch,
        policy=rules.policy,
        rules=rules,
        consent=consent,
        generation=generation,
        scopes=scopes,
        turn=turn,
        tags=[tag for tag in dict.fromkeys(tags) if not tag.startswith(PARTITION_TAG)],
        filters=filters,
        wanted=_wanted(filters, ZoneInfo(root.policy.timezone)),
        skew=root.skew,
        now=now,
        has_topics=root.analyzer >= formats.ANALYZER,
        has_traits=root.steps >= formats.STEPS,
        analyses=list(dict.fromkeys([tuple(root.policy.languages), *root.earlier_languages])),
    )


def _wanted(filters: Filters, zone: ZoneInfo) -> Wanted:
    return Wanted(
        *Window.of(filters.since, filters.until, zone),
        clamped(end_of(filters.as_of, zone)) if filters.as_of else None,
        None if filters.author is None else str(filters.author),
    )
