"""Folds pending journal entries into earlier ones, in write order.

Any number of processes may do this at once: they come to the same decisions, and the script applies
each only if its entry is the next in line.
"""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from fleetlore.memory.journal import scripts
from fleetlore.memory.journal.days import DayCache, DayCaches, Days
from fleetlore.memory.records import terms_of
from fleetlore.search.index import layout
from fleetlore.store.conventions import Conventions
from fleetlore.store.records import MILLION, Stored
from fleetlore.store.space import Space
from fleetlore.text.similarity import folding

_BATCH = 48
_SECONDS_A_STEP = 0.1
_CLOCK_ERROR = 600 * MILLION


async def merge_some(space: Space) -> None:
    """Decides the next few pending entries."""
    caches = space.store.state(DayCaches)
    caches.drop_idle()
    cache = caches.setdefault(space.name, DayCache())
    async with cache.lock:
        cache.used, days = time.monotonic(), cache.days
        step = scripts.merge_next(_BATCH, days.revision if days else None)
        root, revision, unmerged, pending = await space.run(step)
        if not pending:
            return
        policy = root.policy
        basis = (root.epoch, root.born, policy.timezone, policy.merge_threshold, policy.merge_guard)
        if days is None or cache.basis != basis or days.revision + len(unmerged) != revision:
            days = Days(policy, revision)
        # Out of the cache until the step is over, so that a failure cannot leave them half updated.
        cache.basis, cache.days, days.revision = basis, None, revision
        days.unread.update(unmerged)
        await days.catch_up(space, pending)
        decisions = await asyncio.to_thread(_decide, days, pending)
        applied, entry_is_gone = await space.run(scripts.merge(root.epoch, revision, decisions))
        for record in pending[applied:]:
            days.of(record).remove(record.number)
            days.unread.add(record.number)
        if entry_is_gone and (gone := decisions[applied].entry) is not None:
            days.of(pending[applied]).remove(gone)
        days.trim()
        cache.days = days


def _decide(days: Days, pending: list[Stored]) -> list[scripts.Decision]:
    """For as many as there is time for. It runs in a thread: long near-copies are slow to tell apart."""
    decisions, deadline = [], time.monotonic() + _SECONDS_A_STEP
    for record in pending:
        day = days.of(record)
        # An entry is kept from its latest contribution's time on, which must not lie ahead.
        may_merge = 0 <= record.occurred <= record.created + _CLOCK_ERROR
        target = day.match(record, days.highest >= record.number) if may_merge else None
        if target is None:
            days.add([record])
            decisions.append(scripts.Decision(record.id))
        else:
            day.remove(record.number)
            terms = lent(record.text, record.tags, day.texts[target])
            decisions.append(scripts.Decision(record.id, target, terms))
        if time.monotonic() > deadline:
            break
    return decisions


def lent(text: str, tags: Sequence[str], entry_text: str) -> scripts.Lent:
    """What a contribution lends an entry: its tags' terms and, if it adds a wording, its new terms."""
    adds = folding.adds_wording(entry_text, text)
    wording = partial(_wording_terms, text, entry_text) if adds else b""
    return scripts.Lent([partial(_tag_terms, tag) for tag in tags], adds, wording)


def _tag_terms(tag: str, conventions: Conventions) -> bytes:
    return layout.pack_tag(tag, conventions.languages)


def _wording_terms(text: str, entry_text: str, conventions: Conventions) -> bytes:
    return layout.pack_wording(text, entry_text, conventions.languages)


def freed(contribution: Stored) -> scripts.Freed:
    return scripts.Freed(contribution.id, terms_of(contribution))
