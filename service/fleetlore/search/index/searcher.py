"""What one read may see: its spaces, scopes and filters, and the fetching of its records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import PARTITION_TAG, Kind
from fleetlore.contract.caller import Caller
from fleetlore.contract.policy import Policy
from fleetlore.errors import Forbidden, InvalidArgument
from fleetlore.search.index.edit_log import MOVED
from fleetlore.search.index.filters import NO_FILTERS, Contribution, Filters, Sieve, Wanted
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.section import Section, Spot, sections_of
from fleetlore.search.index.survey import Layer, Request, Seen
from fleetlore.store import formats
from fleetlore.store.lists import Rules
from fleetlore.store.records import Stored, View
from fleetlore.store.runs import suffix_for
from fleetlore.store.scopes import EARLIER, FACTS, JOURNAL, Place, Scope
from fleetlore.store.scripts import decoder
from fleetlore.store.space import Space, together
from fleetlore.text.terms import analyzer

FETCH_LIMIT = 200  # the most places that a caller should fetch at once


class Outdated(Exception):
    """A presumed survey was wrong. The read has to begin again, with the same layers."""


class _Key(NamedTuple):
    space: str
    wanted: Wanted


@dataclass
class _Fetches:
    """All copies of a searcher share these, so that a read's stages share one round trip."""

    done: defaultdict[_Key, dict[Place, Any]] = field(default_factory=lambda: defaultdict(dict))
    expected: defaultdict[_Key, dict[Place, None]] = field(default_factory=lambda: defaultdict(dict))
    sections: list[Section] = field(default_factory=list)
    is_outdated: bool = False
    raced: bool = False  # a record left its place while it was being read


@dataclass
class Searcher:
    """The state of one read. Its policy, consent and time come from the caller's own space."""

    space: Space
    layers: dict[str, Layer]  # by their spaces' names, the caller's own first
    policy: Policy
    rules: Rules
    consent: Any
    generation: int
    scopes: list[Seen]
    sieve: Sieve
    now: int  # by Redis's clock
    # Each set of languages that records may be indexed by: the policies', and during a change earlier ones.
    analyses: tuple[tuple[str, ...], ...]
    has_topics: bool  # false while workers index a space of 1.0, or one whose languages changed
    has_outcomes: bool
    run: str | None = None  # the digest of its name
    is_held_out: bool = False
    query: str = ""
    terms: Sequence[str] = ()
    _fetches: _Fetches = field(default_factory=_Fetches)

    @property
    def raced(self) -> bool:
        """Whether a record may have been missed. A repeat's entry has its words, but may fail a filter."""
        left = [each.left for each in self._fetches.sections if each.left]
        return self._fetches.raced or any(self.sieve.wanted.is_filtered or MOVED in each for each in left)

    @property
    def is_selective(self) -> bool:
        """Whether some verdicts do not move the ranking."""
        return any(layer.rules.is_selective for layer in self.layers.values())

    def rules_for(self, view: View) -> Rules:
        """Each space says which verdicts on its records count."""
        return self.layers[view.space].rules

    def of_kind(self, kind: Kind) -> "Searcher":
        return replace(self, scopes=[scope for scope in self.scopes if scope.id.kind == kind], terms=())

    def unfiltered(self) -> "Searcher":
        return replace(self, sieve=NO_FILTERS)

    async def reader(self) -> IndexReader:
        self._fetches.sections.extend(sections := await sections_of(self.layers, self.scopes))
        return IndexReader(self.space.store, sections)

    def expect(self, spots: Iterable[Spot]) -> None:
        """Has the next fetch bring these along, since a later stage is likely to ask for them."""
        done, expected = self._fetches.done, self._fetches.expected
        for space, place in spots:
            if place not in done[key := _Key(space, self.sieve.wanted)]:
                expected[key][place] = None

    async def fetch(self, spots: Sequence[Spot]) -> list[View | None]:
        """The view at each spot, or None where there is nothing that this read may see."""
        done, wanted, views = self._fetches.done, self.sieve.wanted, list[View | None]()
        if missing := [spot for spot in spots if spot.place not in done[_Key(spot.space, wanted)]]:
            self.expect(missing)
            await self._fetch_expected()
        for space, place in spots:
            raw, vacant, *page = done[_Key(space, wanted)][place]
            if has_left := vacant is not None:
                self._fetches.raced |= vacant != self.layers[space].vacant_in(place.scope)
            view: View | None = raw and decoder(View)([*raw, space])
            if view and (not has_left or self._would_match(view.record)):
                contributions = decoder(list[Contribution])(page[0]) if page else ()
                views.append(await self.sieve.sift(self.layers[space].space, view, contributions))
            else:
                views.append(None)
        return views

    async def confirm(self) -> None:
        """Raises `Outdated` unless each survey is true. Any fetch has done this already."""
        self._fetches.expected.clear()
        await self._fetch_expected()
        for layer in self.layers.values():
            if layer.survey.root.is_ending and await layer.was_replaced():
                raise Outdated

    async def _fetch_expected(self) -> None:
        if self._fetches.is_outdated:
            raise Outdated
        asked = {key: [*places] for key, places in self._fetches.expected.items()}
        self._fetches.expected.clear()
        for name, layer in self.layers.items():
            if layer.is_presumed:
                asked.setdefault(_Key(name, self.sieve.wanted), [])
        reads = [self.layers[key.space].fetch(key.wanted, places) for key, places in asked.items()]
        for (key, places), found in zip(asked.items(), await together(reads), strict=True):
            if found is None:
                self._fetches.is_outdated = True
                raise Outdated
            self._fetches.done[key].update(zip(places, found, strict=True))

    def _would_match(self, successor: Stored) -> bool:
        """Whether a key's newest value can stand in for the one that the index gave."""
        words = " ".join([successor.text, successor.body.get("key") or "", *successor.tags])
        return not self.terms or not set(self.terms).isdisjoint(analyzer.terms(words, self.analyses[0]))


def layers_for(space: Space, caller: Caller, filters: Filters, buckets: bytes = b"") -> dict[str, Layer]:
    """Of a space that is not the caller's own, a read sees the facts, the journal and the teams' rules."""
    agent, user = caller.agent(filters.agent_id), caller.user(filters.user_id)
    if filters.scopes is not None:
        return {space.name: Layer(space, Request(user, [], False, [*filters.scopes]), None, buckets)}
    tags, kinds = filters.tags or (), set(filters.kinds or ())
    tagged = {tag.removeprefix(PARTITION_TAG) for tag in tags if tag.startswith(PARTITION_TAG)}
    named: list[str | None] = [*sorted(tagged or set(filters.partitions or ()))]
    if kinds == {"partition"} and not named:
        raise InvalidArgument("Name the partition to read. list_partitions shows them.")

    def wants(kind: Kind) -> bool:
        return (not kinds or kind in kinds) and len(tagged) <= (kind == "partition")

    wide = (JOURNAL, FACTS, EARLIER) if filters.as_of else (JOURNAL, FACTS)
    shared = [scope for scope in wide if wants(scope.kind)]
    has_rules = wants("learning") and (agent is not None or kinds == {"learning"})
    own = [*shared, Scope.of_learnings(caller.owner(filters.agent_id))] if has_rules else shared
    member = agent if wants("learning") else None
    traits = filters.need_traits
    request = Request(user, named if wants("partition") else [], wants("checkpoint"), own, traits)
    layers = {space.name: Layer(space, request, member, buckets)}
    for name in sorted(set(filters.spaces or ()) - {space.name}):
        if not caller.may_add(name):
            raise Forbidden("spaces: this caller may not read one of them. A token's --read-space allows it.")
        layers[name] = Layer(
            Space(space.store, name), Request(None, [], False, shared, traits), member, buckets
        )
        layers[name].suffix = suffix_for(name)
    return layers


async def searcher_of(layers: dict[str, Layer], filters: Filters, may_presume: bool = False) -> Searcher:
    await together([layer.open(may_presume) for layer in layers.values()])
    own, surveys = next(iter(layers.values())), [layer.survey for layer in layers.values()]
    root = own.survey.root
    # Scopes of one kind lie together, so that a kind is one range of places.
    scopes = sorted([scope for each in surveys for scope in each.scopes], key=_order_of_kinds)
    languages = [(tuple(each.root.policy.languages), *each.root.earlier_languages) for each in surveys]
    return Searcher(
        space=own.space,
        layers=layers,
        policy=own.rules.policy,
        rules=own.rules,
        consent=own.survey.consent,
        generation=own.survey.generation,
        scopes=scopes,
        sieve=Sieve.of(filters, ZoneInfo(root.policy.timezone)),
        now=own.survey.now,
        has_outcomes=root.has_outcomes,
        has_topics=root.analyzer >= formats.ANALYZER_WITH_TOPICS,
        analyses=tuple(dict.fromkeys([each for some in languages for each in some])),
    )


async def open_searcher(space: Space, caller: Caller, filters: Filters) -> Searcher:
    searcher = await searcher_of(layers_for(space, caller, filters), filters)
    if (root := searcher.layers[space.name].survey.root).is_ending:
        space.ending_epoch = root.epoch
    return searcher


def _order_of_kinds(scope: Seen) -> int:
    return ("partition", "checkpoint", "journal", "fact", "learning").index(scope.id.kind)
