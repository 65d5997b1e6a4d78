"""Folds pending journal entries into earlier ones, in write order.

Any number of processes may do this at once: they come to the same decisions, and the script applies
each only if its entry is the next in line.
"""

import asyncio
import time
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import takewhile
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfo

from fleetlore.memory.records import microseconds, moment, read_settings
from fleetlore.policy import Policy
from fleetlore.store import index
from fleetlore.store.connection import Store
from fleetlore.store.records import Stored, new_id, pack_terms
from fleetlore.store.scripts import Argument, Script
from fleetlore.store.space import Space, parse_all
from fleetlore.text import similarity
from fleetlore.text.candidates import DayIndex

_NEXT, _MERGE, _ORDER = Script("merge_next"), Script("merge"), Script("order")
_SEAL, _UNMERGE = Script("seal"), Script("unmerge")
_BATCH = 48
_DAYS_KEPT = 3
_IDLE_SECONDS = 120


@dataclass
class _Day:
    """The entries of one day that are numbered below `known`."""

    index: DayIndex
    known: int
    texts: dict[int, str] = field(default_factory=dict)

    def add(self, record: Stored) -> None:
        self.index.add(record.number, record.text)
        self.texts[record.number] = record.text

    def remove(self, number: int) -> None:
        self.index.remove(number)
        self.texts.pop(number, None)


@dataclass
class _Cache:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    basis: object = None
    days: dict[date, _Day] = field(default_factory=dict)
    used: float = field(default_factory=time.monotonic)


_caches: WeakKeyDictionary[Store, dict[str, _Cache]] = WeakKeyDictionary()


def drop_idle_caches(store: Store) -> None:
    """Frees the text of spaces that have had nothing to merge for a while."""
    caches = _caches.get(store, {})
    for name, cache in list(caches.items()):
        if time.monotonic() - cache.used > _IDLE_SECONDS and not cache.lock.locked():
            del caches[name]


async def merge_some(space: Space) -> None:
    """Decides the next few pending entries."""
    drop_idle_caches(space.store)
    cache = _caches.setdefault(space.store, {}).setdefault(space.name, _Cache())
    async with cache.lock:
        cache.used = time.monotonic()
        flat, revision, found = await space.run(_NEXT, _BATCH)
        if not (pending := parse_all("j", found)):
            return
        settings, policy = read_settings(flat)
        epoch, zone = settings.get("epoch", b"0"), ZoneInfo(policy.timezone)
        basis = (epoch, settings.get("born"), revision, zone, policy.merge_threshold, policy.merge_guard)
        if cache.basis != basis:
            cache.basis, cache.days = basis, {}
        today = moment(pending[0].at).astimezone(zone).date()
        span = range(_midnight(today, zone), _midnight(today + timedelta(days=1), zone))
        # Out of the cache until the step is over, so that a failure cannot leave it half updated.
        day = cache.days.pop(today, None)
        day = await _catch_up(space, day, policy, span, pending[0].number)
        # Where clocks go back across midnight, the first entry itself may lie outside its day's span.
        same_day = [pending[0], *takewhile(lambda record: record.at in span, pending[1:])]
        await _decide(space, day, span, same_day, epoch, revision)
        cache.days = dict([*cache.days.items(), (today, day)][-_DAYS_KEPT:])


def _midnight(day: date, zone: ZoneInfo) -> int:
    return microseconds(datetime(day.year, day.month, day.day, tzinfo=zone))


async def _catch_up(space: Space, day: _Day | None, policy: Policy, span: range, number: int) -> _Day:
    """The day's entries from before `number`."""
    if day is None or day.known > number:
        first = min(number, await _first_number(space, span))
        day = _Day(DayIndex(policy.merge_threshold, policy.merge_guard), first)
    await _read(space, day, span, number)
    return day


async def _first_number(space: Space, span: range) -> int:
    """The lowest number among the day's entries. Imports make it differ from the earliest one's."""
    first, latest = 2**53, span.stop - 1
    while page := await space.run(_ORDER, "j", span.start, latest, 2000):
        first = min(first, *(int(member.split()[0]) for member in page[::2]))
        latest = int(float(page[-1])) - 1
    return first


async def _read(space: Space, day: _Day, span: range, stop: int) -> None:
    if day.known < stop:
        async for records in space.scan("j", day.known, stop):
            for record in records:
                if record.entry is None and record.at in span:
                    day.add(record)
    day.known = stop


async def _decide(
    space: Space, day: _Day, span: range, pending: list[Stored], epoch: bytes, revision: int
) -> None:
    decisions: list[Argument] = []
    targets = []
    for record in pending:
        await _read(space, day, span, record.number)  # entries written with merge=false lie between
        targets.append(target := day.index.best(record.text))
        day.known = record.number + 1
        if target is None:
            day.add(record)
            decisions += (record.id, "", "", 0, "")
        else:
            decisions += (record.id, target, *contribution_terms(record, day.texts[target]))
    applied, stopped = await space.run(_MERGE, epoch, revision, *decisions)
    if applied < len(pending):
        day.known = pending[applied].number
        for number in [number for number in day.texts if number >= day.known]:
            day.remove(number)
        if stopped == b"target" and (gone := targets[applied]) is not None:
            day.remove(gone)


def contribution_terms(record: Stored, entry_text: str) -> tuple[bytes, int, bytes]:
    """What `record` lends an entry: its tags' terms, whether it adds a wording, and its new terms."""
    tags = index.pack([], record.tags)
    if not similarity.adds_wording(entry_text, record.text):
        return tags, 0, b""
    known = index.term_hashes(entry_text)
    seen = set(known)
    return (
        tags,
        1,
        index.pack([t for t in index.term_hashes(record.text) if t not in seen], length=len(known)),
    )


async def release_contributions(space: Space, entry_id: str) -> None:
    """Empties an entry whose own text is to be forgotten. Its contributions will merge with each other."""
    while members := parse_all("j", await space.run(_SEAL, entry_id)):
        terms = [part for m in members for part in (m.id, pack_terms(m.text, m.tags))]
        await space.run(_UNMERGE, new_id(), "", 1, *terms)
