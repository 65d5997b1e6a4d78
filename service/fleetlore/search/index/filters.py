"""A read's filters. A record passes if a statement passes them all, and shows only such ones' labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import PARTITION_TAG, Kind, Value
from fleetlore.contract.filters import satisfies
from fleetlore.store.labels import read_labels
from fleetlore.store.records import View, end_of, shown_tags
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped
from fleetlore.store.windows import EARLIEST, LATEST, Window, clamped

FIRST_PAGE, _PAGE = 32, 256  # of an entry's contributions


class Filters(NamedTuple):
    """A read's filters, as its caller gave them."""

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
    spaces: Sequence[str] | None = None
    scopes: Sequence[Scope] | None = None  # exactly these, for a caller that has checked its reach

    @property
    def need_traits(self) -> bool:
        """Whether their mask is made from the records' times or authors."""
        return bool(self.author is not None or self.since or self.until or self.as_of or self.not_tags)


class Wanted(NamedTuple):
    """The filters that Redis applies, and whether there are any that statements have to pass."""

    since: int = EARLIEST
    latest: int = LATEST
    as_of: int | None = None
    author: Escaped = None
    is_filtered: bool = False


class Contribution(NamedTuple):
    author: Escaped
    labels: bytes
    occurred: int
    created: int


@script
def _read_contributions(id: str, wanted: Wanted, first: int, most: int) -> list[Contribution]: ...


@dataclass(frozen=True)
class Sieve:
    filters: Filters
    tags: list[str]  # without those that name a partition, which choose the scopes
    wanted: Wanted
    hides_labels: bool  # whether a hit omits the labels of its statements that fail the filters
    zone: tzinfo = UTC

    @classmethod
    def of(cls, filters: Filters, zone: ZoneInfo) -> "Sieve":
        tags = [tag for tag in dict.fromkeys(filters.tags or ()) if not tag.startswith(PARTITION_TAG)]
        wanted = Wanted(
            *Window.of(filters.since, filters.until, zone),
            clamped(end_of(filters.as_of, zone)) if filters.as_of else None,
            None if filters.author is None else str(filters.author),
        )
        is_filtered = any((tags, filters.any_tags, filters.not_tags, filters.where, wanted != Wanted()))
        return cls(filters, tags, wanted._replace(is_filtered=is_filtered), is_filtered, zone)

    def during(self, since: int, latest: int) -> "Sieve":
        """Narrows to a time named in the query's text. That is no filter, so it hides no more labels."""
        since, latest = max(since, self.wanted.since), min(latest, self.wanted.latest)
        return replace(self, wanted=self.wanted._replace(since=since, latest=latest, is_filtered=True))

    async def sift(self, space: Space, view: View, contributions: Sequence[Contribution]) -> View | None:
        """The view as this read shows it, or None if it fails. `contributions` are an entry's first page."""
        record = view.record
        if record.body.get("sensitivity") == "sensitive" and not self.filters.include_sensitive:
            return None
        if not self.wanted.is_filtered:
            return view
        shown = await self._sift_entry(space, view, contributions) if view.merged else self._sift_record(view)
        return shown and (shown if self.hides_labels else view)

    def _sift_record(self, view: View) -> View | None:
        record = view.record
        if not record.statements:  # Redis has tested its author and its times
            return view if self._has_labels(shown_tags(record.tags, record.body), record.metadata) else None
        passing = [
            said
            for said in record.statements
            if self._has_origin(said.author, said.occurred, said.created)
            and self._has_labels(said.tags, said.metadata)
        ]
        # Its author stays, so that no filter lifts the bound on self-praise.
        return (
            view._replace(record=replace(record.showing(passing), author=record.author)) if passing else None
        )

    async def _sift_entry(self, space: Space, view: View, page: Sequence[Contribution]) -> View | None:
        record = view.record
        own = Contribution(record.author, record.labels, record.occurred, record.created)
        passing, first, most = self._tags_of([own, *page]), 0, FIRST_PAGE
        while not passing and len(page) == most:
            first, most = first + most, _PAGE
            page = await space.run(_read_contributions(record.id, self.wanted, first, most))
            passing = self._tags_of(page)
        if not (passing and view.merged):
            return None
        tags = list(dict.fromkeys(tag for each in passing for tag in each))
        return view._replace(record=replace(record, tags=tags), merged=view.merged._replace(tags=[]))

    def _tags_of(self, contributions: Sequence[Contribution]) -> list[list[str]]:
        """The tags of each contribution that passes the filters."""
        labels = (
            read_labels(c.labels) for c in contributions if self._has_origin(c.author, c.occurred, c.created)
        )
        return [tags for tags, metadata in labels if self._has_labels(tags, metadata)]

    def _has_origin(self, author: str | None, occurred: int, created: int) -> bool:
        wanted = self.wanted
        is_in_time = wanted.since <= occurred <= wanted.latest and (
            wanted.as_of is None or created <= wanted.as_of
        )
        return is_in_time and wanted.author in (None, author)

    def _has_labels(self, tags: Sequence[str], metadata: Mapping[str, Value]) -> bool:
        filters, held = self.filters, set(tags)
        return (
            held.issuperset(self.tags)
            and not (filters.any_tags and held.isdisjoint(filters.any_tags))
            and held.isdisjoint(filters.not_tags or ())
            and (not filters.where or satisfies(metadata, filters.where, self.zone))
        )


NO_FILTERS = Sieve(Filters(), [], Wanted(), False)
