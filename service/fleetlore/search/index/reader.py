"""Reads the index for one query, into arrays over the places of all the records that it may see."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index import cache, layout
from fleetlore.search.index.cached_postings import ScopeCopy, TermCopy
from fleetlore.search.index.postings import NO_RUN, NOWHERE, Mask, Places, Postings, Run, postings_of
from fleetlore.search.index.section import Section, read_strings
from fleetlore.store import keys
from fleetlore.store.scopes import Place, Scope
from fleetlore.store.space import Space

_POSTINGS = keys.PARTS["postings"].encode()
_MOST_KEPT = 256  # of the terms that are only counted


class IndexReader:
    def __init__(self, space: Space, sections: list[Section]) -> None:
        self.space, self.sections = space, sections
        self.size = sections[-1].stop if sections else 0
        self._starts = [section.start for section in sections]
        self._by_scope = {section.seen.id: section for section in sections}
        self._wide = [section for section in sections if section.is_wide]
        self._narrow: dict[Section, ScopeCopy] | None = None
        self._whole: dict[int, bytes] = {}  # by their starts, the narrow blocks that have been read

    def affords(self, keys: int) -> int:
        """How many terms can be looked up by reading that many keys."""
        return keys // max(sum(len(section.blocks) for section in self._wide), 1)

    async def count(self, terms: Sequence[str]) -> list[int]:
        """About how many records have each term. For thousands of terms it is far cheaper than `read`."""
        if len(terms) <= _MOST_KEPT and any(len(section.blocks) > 1 for section in self._wide):
            return (await self.read(terms)).counts
        hashes = [*map(layout.term_hash, terms)]
        buckets = {term[:2] for term in hashes}
        names = [key for bucket in buckets for s in self._wide for key in s.keys(s.blocks, bucket)]
        strings = await self._get(names)
        counts = layout.count(hashes, [*map(strings.__getitem__, names), *self._whole.values()])
        for runs in self._sorted_runs(hashes):
            counts = [count + len(run.places) for count, run in zip(counts, runs, strict=True)]
        return counts

    async def read(self, terms: Sequence[str]) -> Postings:
        """Each term's places rise."""
        hashes = [*map(layout.term_hash, terms)]
        small = [section for section in self._wide if len(section.blocks) == 1]
        large = [section for section in self._wide if len(section.blocks) > 1]
        buckets = [[key for s in small for key in s.keys(s.blocks, term[:2])] for term in hashes]
        copies = [[TermCopy(section, term) for section in large] for term in hashes]
        stale = [copy for row in copies for copy in row if copy.keys]
        strings = await self._get([key for row in (*buckets, *(copy.keys for copy in stale)) for key in row])

        loose = self._loose(hashes, small, [[strings[key] for key in row] for row in buckets])
        if not large:
            return loose
        rows = [[*map(strings.__getitem__, copy.keys)] for copy in stale]
        read = (
            layout.unpack([c.term for c in stale], rows, [c.starts for c in stale]).in_order().runs()
            if stale
            else []
        )
        renewals, starts = dict(zip(stale, read, strict=True)), [section.start for section in large]
        return postings_of(
            [
                _between(run, starts, [copy.pieces(renewals.get(copy, NO_RUN)) for copy in row])
                for run, row in zip(loose.runs(), copies, strict=True)
            ]
        )

    def _loose(self, hashes: list[bytes], small: list[Section], buckets: list[list[bytes]]) -> Postings:
        """Those of narrow scopes, and of wide ones that have a single block."""
        if not (starts := [*self._whole, *(section.start for section in small)]):
            return Postings([0] * len(hashes), *NO_RUN)
        sifted = layout.sift([*self._whole.values()], hashes)
        loose = layout.unpack(hashes, [sifted + row for row in buckets], [starts] * len(hashes))
        if others := self._sorted_runs(hashes):
            loose = postings_of([*zip(*others, loose.runs(), strict=True)])
        return loose.in_order()

    @contextmanager
    def zeros(self) -> Iterator[NDArray[np.uint16]]:
        """One for every place, to be left as they were. To clear new ones would take as long as to score."""
        key = self.space.store.state(cache.Owner).number, "zeros"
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
        """Those of the records that a mask leaves, unless they are more than `most`."""
        taken = [(section.start, mask[section.start : section.spare]) for section in self.sections]
        if sum(np.count_nonzero(part) for _, part in taken) > most:
            return None
        return np.concatenate(
            [NOWHERE, *(part.nonzero()[0] + start for start, part in taken)], dtype=np.int32
        )

    def records_at(self, places: Places) -> list[Place]:
        """The scope and number of the record at each place."""
        found = []
        for place in places.tolist():
            section = self.sections[bisect_right(self._starts, place) - 1]
            i, offset = divmod(place - section.start, section.block_size)
            found.append(Place(section.seen.id, section.blocks[i] * section.block_size + offset))
        return found

    def section_of(self, scope: Scope) -> Section:
        return self._by_scope[scope]

    def place_of(self, scope: Scope, number: int) -> int | None:
        section = self._by_scope[scope]
        block, offset = divmod(number, section.block_size)
        i = bisect_left(section.blocks, block)
        return (
            section.start + i * section.block_size + offset if section.blocks[i : i + 1] == (block,) else None
        )

    def _sorted_runs(self, hashes: Sequence[bytes]) -> list[list[Run]]:
        return [runs for copy in (self._narrow or {}).values() if (runs := copy.runs(hashes))]

    async def _get(self, names: list[bytes]) -> dict[bytes, bytes]:
        """These keys' strings. The first time, it reads the narrow blocks too."""
        if self._narrow is not None:
            return await read_strings(self.space, names)
        narrow = {section: ScopeCopy(section) for section in self.sections if not section.is_wide}
        long = [section.keys(copy.loose, _POSTINGS) for section, copy in narrow.items()]
        strings = await read_strings(self.space, names, [key for some in long for key in some])
        for (section, copy), some in zip(narrow.items(), long, strict=True):
            copy.note(whole := [strings[key] for key in some])
            for block, string in zip(copy.loose, whole, strict=True):
                self._whole[section.start + bisect_left(section.blocks, block) * section.block_size] = string
        self._narrow = narrow
        return strings


def _between(loose: Run, starts: list[int], others: list[list[Run]]) -> list[Run]:
    """The pieces of a run, with others put in at these places."""
    pieces = []
    for start, runs in zip(starts, others, strict=True):
        if len(loose.places) and (cut := int(loose.places.searchsorted(np.int32(start)))):
            pieces.append(Run(loose.places[:cut], loose.codes[:cut]))
            loose = Run(loose.places[cut:], loose.codes[cut:])
        pieces += runs
    return [*pieces, loose]
