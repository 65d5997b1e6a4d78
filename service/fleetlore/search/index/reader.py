"""Reads the index for one query, into arrays over the places of all the records that it may see."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index import cache, layout
from fleetlore.search.index.cached_postings import ScopeCopy, TermCopy
from fleetlore.search.index.postings import NO_RUN, NOWHERE, Mask, Places, Postings, Run, postings_of
from fleetlore.search.index.section import Section, Spot, read_strings
from fleetlore.store.connection import Store
from fleetlore.store.scopes import Scope

_MOST_KEPT = 256  # of the terms that are only counted


class IndexReader:
    def __init__(self, store: Store, sections: list[Section]) -> None:
        self._store, self.sections = store, sections
        self.size = sections[-1].stop if sections else 0
        self._starts = [section.start for section in sections]
        self._by_scope = {(section.seen.space, section.seen.id): section for section in sections}
        self._wide = [section for section in sections if section.is_wide]
        # A busy scope's only block has changed by the next read, so a copy of it would be wasted.
        self._uncached = [each for each in self._wide if each.layer.is_busy and len(each.blocks) == 1]
        self._cached = [each for each in self._wide if each not in self._uncached]
        self._narrow: dict[Section, ScopeCopy] | None = None
        self._whole: dict[int, bytes] = {}  # by their starts, the narrow blocks that have been read

    def affords(self, keys: int) -> int:
        """How many terms can be looked up by reading that many keys."""
        return keys // max(sum(len(section.blocks) for section in self._wide), 1)

    async def count(self, terms: Mapping[str, bytes]) -> dict[str, int]:
        """About how many records have each term, given its hash. For thousands it is cheaper than `read`."""
        if len(terms) <= _MOST_KEPT and any(len(section.blocks) > 1 for section in self._wide):
            return dict(zip(terms, (await self.read([*terms])).counts, strict=True))
        hashes = [*terms.values()]
        buckets = {term[:2] for term in hashes}
        blocks = [key for section in self._wide for key in section.keys(section.blocks, b"")]
        names = [block + bucket for block in blocks for bucket in buckets]
        strings = await self._get(names, exact=False)
        counts = layout.count(hashes, [*map(strings.__getitem__, names), *self._whole.values()])
        for runs in self._sorted_runs(hashes):
            counts = [count + len(run.places) for count, run in zip(counts, runs, strict=True)]
        return dict(zip(terms, counts, strict=True))

    async def read(self, terms: Sequence[str]) -> Postings:
        """The postings of each term, by rising place."""
        hashes = [*map(layout.asked_hash, terms)]
        copies = [[TermCopy(section, term) for section in self._cached] for term in hashes]
        stale = [copy for row in copies for copy in row if copy.keys]
        blocks = [key for section in self._uncached for key in section.keys(section.blocks, b"")]
        names = [[block + term[:2] for block in blocks] for term in hashes]
        strings = await self._get([*chain(*names, *[copy.keys for copy in stale])])
        loose = self._loose(hashes, [[*map(strings.__getitem__, row)] for row in names])
        if not self._cached:
            return loose
        renewals: dict[TermCopy, Run] = {}
        if stale:
            rows = [[*map(strings.__getitem__, copy.keys)] for copy in stale]
            read = layout.unpack([copy.term for copy in stale], rows, [copy.starts for copy in stale])
            renewals = dict(zip(stale, read.in_order().runs(), strict=True))
        starts = [section.start for section in self._cached]
        return postings_of(
            [
                _between(run, starts, [copy.pieces(renewals.get(copy, NO_RUN)) for copy in row])
                for run, row in zip(loose.runs(), copies, strict=True)
            ]
        )

    def _loose(self, hashes: list[bytes], buckets: list[list[bytes]]) -> Postings:
        """The postings that no `TermCopy` has. Each term has a bucket for each uncached scope."""
        found, sifted = self._sorted_runs(hashes), layout.sift([*self._whole.values()], hashes)
        if self._uncached or any(sifted):
            starts = [*self._whole, *[section.start for section in self._uncached]]
            read = layout.unpack(hashes, [sifted + row for row in buckets], [starts] * len(hashes))
            if not found:
                return read.in_order()
            found.append(read.runs())
        return (
            postings_of([*zip(*found, strict=True)]).in_order()
            if found
            else Postings([0] * len(hashes), *NO_RUN)
        )

    def keep(self, name: Hashable, value: object, size: int) -> None:
        """Caches what was worked out from all the sections, unless it is unlikely to last."""
        if not any(section.layer.is_busy for section in self.sections):
            for section in self.sections:
                section.keep((name, *self._by_scope), value, size)

    def recall(self, name: Hashable) -> Any:
        """What `keep` was given, if no section has changed since."""
        value = None
        for section in self.sections:
            if not (copy := section.recall((name, *self._by_scope))) or copy.stamp != section.stamp:
                return None
            value = copy.value
        return value

    @contextmanager
    def zeros(self) -> Iterator[NDArray[np.uint16]]:
        """Lends a zero for each place, since a new array costs as much as scoring. Leave them all zero."""
        key = self._store.state(cache.Owner).number, "zeros"
        zeros = cache.shared().get(key)
        if zeros is None or len(zeros) < self.size:
            zeros = np.zeros(self.size, np.uint16)
            cache.shared().put(key, zeros, zeros.nbytes)
        try:
            yield zeros[: self.size]
        except BaseException:
            zeros[:] = 0
            raise

    def seams(self) -> Places:
        """The first places of the blocks whose predecessors are gone."""
        seams = [
            section.start + i * section.block_size
            for section in self.sections
            if section.blocks[-1] >= len(section.blocks)
            for i, (before, block) in enumerate(pairwise((-1, *section.blocks)))
            if block != before + 1
        ]
        return np.array(seams, np.int32) if seams else NOWHERE

    def places_in(self, mask: Mask, most: int) -> Places | None:
        """The places that a mask leaves, or None if there are more than `most`."""
        taken = [(section.start, mask[section.start : section.spare]) for section in self.sections]
        if sum(np.count_nonzero(part) for _, part in taken) > most:
            return None
        return np.concatenate(
            [NOWHERE, *(part.nonzero()[0] + start for start, part in taken)], dtype=np.int32
        )

    def section_at(self, place: int) -> Section:
        return self.sections[bisect_right(self._starts, place) - 1]

    def records_at(self, places: Places) -> list[Spot]:
        found = []
        for place in places.tolist():
            section = self.section_at(place)
            i, offset = divmod(place - section.start, section.block_size)
            found.append(section.spot(section.blocks[i] * section.block_size + offset))
        return found

    def place_of(self, space: str, scope: Scope, number: int) -> int | None:
        section = self._by_scope.get((space, scope))
        return section.place_of(number) if section else None

    def _sorted_runs(self, hashes: Sequence[bytes]) -> list[list[Run]]:
        return [runs for copy in (self._narrow or {}).values() if (runs := copy.runs(hashes))]

    async def _get(self, names: list[bytes], *, exact: bool = True) -> dict[bytes, bytes]:
        """These keys' strings. The first time, it reads the narrow blocks too."""
        if self._narrow is not None:
            return await read_strings(self.sections, names, exact=exact)
        narrow = {section: ScopeCopy(section) for section in self.sections if not section.is_wide}
        strings = await read_strings(self.sections, names, [key for c in narrow.values() for key in c.keys])
        for section, copy in narrow.items():
            for block, string in zip(copy.loose, copy.loose_strings(strings), strict=True):
                self._whole[section.start + bisect_left(section.blocks, block) * section.block_size] = string
        self._narrow = narrow
        return strings


def _between(loose: Run, starts: list[int], others: list[list[Run]]) -> list[Run]:
    """Cuts `loose` at each of `starts`, and puts the matching runs of `others` in between."""
    pieces = []
    for start, runs in zip(starts, others, strict=True):
        if len(loose.places) and (cut := int(loose.places.searchsorted(np.int32(start)))):
            pieces.append(Run(loose.places[:cut], loose.codes[:cut]))
            loose = Run(loose.places[cut:], loose.codes[cut:])
        pieces += runs
    return [*pieces, loose]
