"""What one read may see: its scopes, filters and the space's state, and the fetching of its records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import PARTITION_TAG, Kind
from fleetlore.contract.caller import Caller
from fleetlore.contract.policy import Policy
from fleetlore.errors import InvalidArgument
from fleetlore.search.index.edit_log import Turn
from fleetlore.search.index.filters import FIRST_PAGE, NO_FILTERS, Contribution, Filters, Sieve, Wanted
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.section import Seen, sections_of
from fleetlore.store import formats
from fleetlore.store.lists import Rules, likely_teams, rules_of
from fleetlore.store.records import Stored, View
from fleetlore.store.root import Root
from fleetlore.store.scopes import EARLIER, FACTS, JOURNAL, Place, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped
from fleetlore.text.terms import analyzer

FETCH_LIMIT = 200  # the most places that a caller should fetch at once


class Fetched(NamedTuple):
    view: View | None
    has_left: bool  # its record has left that place
    contributions: Sequence[Contribution] = ()


@script
def _open_searcher(
    user: Escaped, partitions: list[Escaped], with_logbook: bool, others: list[Scope]
) -> tuple[Root, int, str, int, list[Seen]]:
    """The time, the user's consent and generation, and the scopes that are open and hold something."""


@script
def _fetch(epoch: int, wanted: Wanted, first_page: int, places: list[Place]) -> list[Fetched]:
    """What is visible at the first places. A key's new value stands in."""


@dataclass
class Searcher:
    space: Space
    epoch: int
    policy: Policy
    rules: Rules
    consent: Any
    generation: int
    scopes: list[Seen]
    turn: Turn
    sieve: Sieve
    skew: int
    now: int  # by Redis's clock
    # Each set of languages that records may be indexed by: the policy's, and during a change earlier ones.
    analyses: list[tuple[str, ...]]
    has_topics: bool  # false while workers index a space of 1.0, or one whose languages changed
    has_outcomes: bool
    run: str | None = None  # the digest of its name
    is_held_out: bool = False
    query: str = ""
    terms: Sequence[str] = ()
    raced: bool = False  # a record left its place while it was being read

    def of_kind(self, kind: Kind) -> "Searcher":
        return replace(self, scopes=[scope for scope in self.scopes if scope.id.kind == kind], terms=())

    def unfiltered(self) -> "Searcher":
        return replace(self, sieve=NO_FILTERS)

    async def reader(self) -> IndexReader:
        return IndexReader(self.space, await sections_of(self.space, self.epoch, self.scopes, self.turn))

    async def fetch(self, places: list[Place]) -> list[View | None]:
        """The view at each place, or None where there is nothing that this read may see."""
        views, step = [], partial(_fetch, self.epoch, self.sieve.wanted, FIRST_PAGE)
        for view, has_left, contributions in await self.space.run_for_all(step, places):
            self.raced |= has_left
            fits = view and (not has_left or self._would_match(view.record))
            views.append(await self.sieve.sift(self.space, view, contributions) if view and fits else None)
        return views

    def _would_match(self, successor: Stored) -> bool:
        """Whether a key's newest value can stand in for the one that the index gave."""
        words = " ".join([successor.text, successor.body.get("key") or "", *successor.tags])
        return not self.terms or not set(self.terms).isdisjoint(analyzer.terms(words, self.analyses[0]))


async def open_searcher(space: Space, caller: Caller, filters: Filters) -> Searcher:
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
        step = _open_searcher(user, named if wants("partition") else [], wants("checkpoint"), seen)
        if filters.scopes is not None:
            step = _open_searcher(user, [], False, [*filters.scopes])
        root, now, consent, generation, scopes = await space.run(step)
        turn = Turn.now(space.store)
        if root.is_ending:
            space.ending_epoch = root.epoch
        rules = await rules_of(space, root)
        teams = rules.teams_of(member)
    return Searcher(
        space=space,
        epoch=root.epoch,
        policy=rules.policy,
        rules=rules,
        consent=consent,
        generation=generation,
        scopes=scopes,
        turn=turn,
        sieve=Sieve.of(filters, ZoneInfo(root.policy.timezone)),
        skew=root.skew,
        now=now,
        has_outcomes=root.has_outcomes,
        has_topics=root.analyzer >= formats.ANALYZER_WITH_TOPICS,
        analyses=list(dict.fromkeys([tuple(root.policy.languages), *root.earlier_languages])),
    )
