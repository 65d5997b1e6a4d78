"""Lists records by time."""

import heapq
from collections.abc import AsyncIterator

import numpy as np

from fleetlore.search.index.masks import mask_for
from fleetlore.search.index.postings import Mask
from fleetlore.search.index.searcher import FETCH_LIMIT, Searcher
from fleetlore.search.index.section import Section, Spot
from fleetlore.store.records import View
from fleetlore.store.scopes import Place, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import order
from fleetlore.store.windows import LATEST

_PAGE, _A_STEP, _FEW = 2048, 500, 16

Position = tuple[int, str]  # a record's time and scope; times are unique within a scope


@script
def _order_of(scope_id: Scope, numbers: str) -> bytes:
    """The time and number of each entry, between spaces. A key's new value stands in for its old one."""


def position(view: View) -> Position:
    return view.record.at, view.record.scope


def expect_newest(searcher: Searcher, k: int) -> None:
    """Prefetches each scope's last `k` records, since those are nearly always its newest."""
    for seen in searcher.scopes:
        searcher.expect(Spot(seen.space, Place(seen.id, n)) for n in range(max(seen.next - k, 0), seen.next))


async def newest(searcher: Searcher, k: int, after: Position | None = None) -> list[View]:
    """The `k` newest records, or the next `k` after a position."""
    if not searcher.scopes:
        return []
    after = after or (LATEST, "")
    reader = await searcher.reader()
    mask = await mask_for(searcher, reader)
    if mask is not None and (places := reader.places_in(mask, min(2 * k + _FEW, _PAGE))) is not None:
        return await _newest_of(searcher, reader.records_at(places), k, after)

    found: list[View] = []
    for section in reader.sections:
        scope, wanted, step = section.seen.id, len(found) + k, min(k, FETCH_LIMIT)
        async for numbers in _pages(searcher, section, mask, after[0] - (scope >= after[1]), k):
            while numbers and len(found) < wanted:
                found += await _newest_of(searcher, [*map(section.spot, numbers[:step])], k, after)
                numbers, step = numbers[step:], min(2 * step, FETCH_LIMIT)
            if len(found) >= wanted:
                break
    return _distinct_newest(found, k)


async def _pages(
    searcher: Searcher, section: Section, mask: Mask | None, until: int, k: int
) -> AsyncIterator[list[int]]:
    """The numbers that a mask leaves, newest first. Pages by time until direct look-ups are cheaper."""
    scope, since, count, kept, passed = section.seen, 0, k, 0, 0
    space, skew = section.layer.space, section.layer.survey.root.skew
    if not scope.is_dated:
        since, until = searcher.sieve.wanted.since, min(until, searcher.sieve.wanted.latest + skew)
    if mask is not None:
        kept = int(np.count_nonzero(own := mask[section.start : section.spare]))
        count = min(2 * k * scope.records // max(kept, 1), _PAGE) + 1
        if kept and until >= LATEST - 1:  # paging would first have to pass the records after the last of them
            passed = int(own[::-1].argmax())
    while mask is None or passed + count < kept:
        page = await space.run(order(scope.id, since, until, count))
        numbers = np.array([number for _, number in page], np.int64)
        if mask is not None:
            places, known = section.places_of(numbers)
            numbers = numbers[known][mask[places]]
        yield numbers.tolist()
        if len(page) < count:
            return
        until, passed, count = page[-1].at - 1, passed + count, min(2 * count, _PAGE)
    left = section.numbers_at(own.nonzero()[0].astype(np.int32) + section.start)
    steps = (" ".join(map(str, left[i : i + _A_STEP])) for i in range(0, len(left), _A_STEP))
    listed = b" ".join([await space.run(_order_of(scope.id, step)) for step in steps])
    times, numbers = np.array(listed.split(), np.int64).reshape(-1, 2).T
    newest_first = np.argsort(-times)
    yield [*dict.fromkeys(numbers[newest_first][times[newest_first] <= until].tolist())]


async def _newest_of(searcher: Searcher, spots: list[Spot], k: int, after: Position) -> list[View]:
    return _distinct_newest(
        [view for view in await searcher.fetch(spots) if view and position(view) < after], k
    )


def _distinct_newest(found: list[View], k: int) -> list[View]:
    # A record that was merged or moved during the read can be found twice.
    return heapq.nlargest(k, {view.identity: view for view in found}.values(), key=position)
