"""The entries of recent days, as this process has read them. Scripts check whatever is decided from them."""

import asyncio
import time
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import Value
from fleetlore.contract.policy import Policy
from fleetlore.store.records import Stored, end_of, moment, start_of
from fleetlore.store.scopes import JOURNAL
from fleetlore.store.space import Space, occurred_between
from fleetlore.text.similarity.candidates import DayIndex

# Three days are always kept. More are kept only within the two limits.
_FEWEST_DAYS, _MOST_DAYS, _MOST_ENTRIES = 3, 64, 50_000
_LONGEST_GAP = 20_000
_RECORDS_A_READ = 250
_IDLE_SECONDS = 120


class Day:
    def __init__(self, policy: Policy) -> None:
        self._index = DayIndex(policy.merge_threshold, policy.merge_guard)
        self.texts: dict[int, str] = {}
        self._metadata: dict[int, str] = {}

    def add(self, record: Stored) -> None:
        self._index.add(record.number, record.text)
        self.texts[record.number] = record.text
        if record.metadata:
            self._metadata[record.number] = _comparable(record.metadata)

    def remove(self, number: int) -> None:
        self._index.remove(number)
        self.texts.pop(number, None)
        self._metadata.pop(number, None)

    def match(self, record: Stored, has_later: bool) -> int | None:
        """The earlier entry with the same metadata that `record` repeats."""
        if not (has_later or record.metadata or self._metadata):
            return self._index.best(record.text)
        wanted = _comparable(record.metadata) if record.metadata else None
        return self._index.best(record.text, lambda n: n < record.number and self._metadata.get(n) == wanted)


def _comparable(metadata: dict[str, Value]) -> str:
    return repr(sorted(metadata.items()))  # as text, because Python takes True and 1 for equal


@dataclass
class Days:
    """Some days' entries: all those numbered below `known`, but for the `unread`."""

    policy: Policy
    revision: int
    known: int = 0
    highest: int = -1  # the highest number that any day has held
    unread: set[int] = field(default_factory=set)
    _days: dict[date, Day] = field(default_factory=dict)

    def date_of(self, record: Stored) -> date:
        return moment(record.occurred).astimezone(ZoneInfo(self.policy.timezone)).date()

    def of(self, record: Stored) -> Day:
        return self._days[self.date_of(record)]

    def add(self, records: list[Stored]) -> None:
        for record in records:
            if day := self._days.get(self.date_of(record)):
                day.add(record)
                self.highest = max(self.highest, record.number)

    async def catch_up(self, space: Space, pending: list[Stored]) -> None:
        """Reads the entries that `pending` may be merged into."""
        stop = pending[-1].number + 1
        if self._days and stop - self.known <= _LONGEST_GAP:
            self.unread.update(range(self.known, stop))
        else:
            self._days, self.unread = {}, set()
        self.known = max(self.known, stop)
        for wanted in dict.fromkeys(map(self.date_of, pending)):
            if wanted not in self._days:
                await self._list(space, wanted)
                self._days[wanted] = Day(self.policy)
            self._days[wanted] = self._days.pop(wanted)  # the least lately used come first
        self.unread -= {record.number for record in pending}
        due = sorted(number for number in self.unread if number < stop)
        self.unread.difference_update(due)
        for i in range(0, len(due), _RECORDS_A_READ):
            await asyncio.to_thread(self.add, await space.listed_at(JOURNAL, due[i : i + _RECORDS_A_READ]))

    async def _list(self, space: Space, day: date) -> None:
        zone = ZoneInfo(self.policy.timezone)
        for pages in count():
            step = occurred_between(JOURNAL, start_of(day, zone), end_of(day, zone), 0, pages, False)
            numbers, more = await space.run(step)
            self.unread.update(number for number in numbers if number < self.known)
            if not more:
                return

    def trim(self) -> None:
        while len(self._days) > _FEWEST_DAYS and (
            len(self._days) > _MOST_DAYS or sum(len(day.texts) for day in self._days.values()) > _MOST_ENTRIES
        ):
            del self._days[next(iter(self._days))]


@dataclass
class DayCache:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    basis: object = None  # all that the days depend on
    days: Days | None = None
    used: float = field(default_factory=time.monotonic)


class DayCaches(dict[str, DayCache]):
    """One for each space of a store."""

    def drop_idle(self) -> None:
        """Frees the text of spaces that have had nothing to merge for a while."""
        for name, cache in list(self.items()):
            if time.monotonic() - cache.used > _IDLE_SECONDS and not cache.lock.locked():
                del self[name]
