"""Postings as a process keeps them. Full blocks hardly change."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index import layout
from fleetlore.search.index.postings import NO_RUN, Codes, Places, Run, among, run_of
from fleetlore.search.index.section import Copy, Section, places_among
from fleetlore.store import keys
from fleetlore.store.scopes import Edit

# Sorting a narrow scope's postings costs about as much as reading them all this many times.
_READS_A_SORT = 2
_FEWEST_SORTED = 2
_POSTINGS = keys.PARTS["postings"].encode()
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


class _Held(NamedTuple):
    """A term's cached postings. The last block is kept apart, since only it is still growing."""

    full: Run
    last: Run


class TermCopy:
    """The cached postings of one term in a wide scope. `keys` are the blocks to read again."""

    def __init__(self, section: Section, term: bytes) -> None:
        self._section, self.term = section, term
        self._copy = copy = section.recall(term)
        self._stale: Sequence[int] = ()
        self.keys: list[bytes] = []
        self.starts: list[int] = []
        if copy and copy.stamp == section.stamp:
            return
        kept = self._kept(copy) if copy else set()
        indices = [i for i, block in enumerate(section.blocks) if block not in kept]
        self._stale = [section.blocks[i] for i in indices]
        self.keys, self.starts = (
            section.keys(self._stale, term[:2]),
            [i * section.block_size for i in indices],
        )

    def pieces(self, read: Run) -> list[Run]:
        section, copy = self._section, self._copy
        if copy and copy.stamp == section.stamp:
            held: _Held = copy.value
        else:
            held = self._renewed(read)
            section.keep(self.term, held, sum(array.nbytes for run in held for array in run))
        runs = [run for run in held if len(run.places)]
        return [Run(run.places + section.start, run.codes) for run in runs] if section.start else runs

    def _kept(self, copy: Copy) -> set[int]:
        section, since = self._section, copy.stamp
        if not (kept := set(since.blocks) - section.grown_blocks(since)):
            return kept
        kept -= section.edited_blocks(since, [Edit.gained])
        if lost := section.edits(since, Edit.lost):
            places, known = places_among(since.blocks, section.block_size, lost.numbers)
            had = [among(run.places, places.astype(np.int32))[1] for run in copy.value]
            kept -= set((lost.numbers[known][had[0] | had[1]] // section.block_size).tolist())
        return kept

    def _renewed(self, read: Run) -> _Held:
        section, copy, size = self._section, self._copy, self._section.block_size
        if copy and copy.stamp.blocks == section.blocks and self._stale in ([], [section.blocks[-1]]):
            return _Held(copy.value.full, _copied(read) if self._stale else copy.value.last)
        if len(section.blocks) == 1 and self._stale:
            return _Held(NO_RUN, _copied(read))
        if copy:
            pieces, fresh = (
                _by_block(run_of(copy.value), copy.stamp.blocks, size),
                _by_block(read, section.blocks, size),
            )
            pieces.update({block: fresh[block] for block in self._stale})
            moved = [
                (i * size - pieces[block][0], pieces[block][1]) for i, block in enumerate(section.blocks)
            ]
            read = run_of([Run(run.places + by, run.codes) if by else run for by, run in moved])
        cut = read.places.searchsorted(np.int32(section.stop - section.start - size))
        full, last = Run(read.places[:cut], read.codes[:cut]), Run(read.places[cut:], read.codes[cut:])
        return _Held(_copied(full), _copied(last))


def _copied(run: Run) -> Run:
    """A view would keep all of a query's postings in the cache."""
    return Run(run.places.copy(), run.codes.copy())


def _by_block(run: Run, blocks: Sequence[int], size: int) -> dict[int, tuple[int, Run]]:
    """Each block's start, and its part of a run."""
    ends = run.places.searchsorted(np.arange(len(blocks) + 1, dtype=np.int32) * size).tolist()
    return {
        block: (i * size, Run(run.places[ends[i] : ends[i + 1]], run.codes[ends[i] : ends[i + 1]]))
        for i, block in enumerate(blocks)
    }


class _Sorted(NamedTuple):
    """All postings of a narrow scope's full blocks, by fingerprint."""

    fingerprints: NDArray[np.uint32]
    places: Places
    codes: Codes


class ScopeCopy:
    """The cached postings of a narrow scope. `loose` blocks have no sorted copy, and are searched whole."""

    def __init__(self, section: Section) -> None:
        self._section, self.loose = section, section.blocks
        self._sorted: _Sorted | None = None
        # How far each block's cached places have shifted; very negative for a stale block.
        self._moves: Places | None = None
        self._sorts = False
        if len(section.blocks) > _FEWEST_SORTED:
            self._take_sorted()
        copy = section.recall("loose")
        self._held: dict[int, bytes] = copy.value if copy and copy.stamp == section.stamp else {}
        self.keys = section.keys([block for block in self.loose if block not in self._held], _POSTINGS)

    def _take_sorted(self) -> None:
        section = self._section
        stale = set(full := section.blocks[:-1])
        if copy := section.recall("sorted"):
            kept = set(copy.stamp.blocks[:-1]) - section.edited_blocks(copy.stamp, [Edit.gained, Edit.lost])
            stale -= kept
        section.history.waste += len(stale)
        # A process that reads once or twice never pays for the sort.
        if section.history.waste > _READS_A_SORT * len(full):
            section.history.waste, self._sorts = 0, True
        elif copy:
            self._sorted, self.loose = copy.value, (*sorted(stale), section.blocks[-1])
            if stale or copy.stamp.blocks != section.blocks:
                now, size = {block: i for i, block in enumerate(full) if block in kept}, section.block_size
                moves = [
                    (now[b] - i) * size if b in now else -(2**30) for i, b in enumerate(copy.stamp.blocks)
                ]
                self._moves = np.array(moves, np.int32)
            elif copy.stamp.position < section.stamp.position:
                self._keep(copy.value)

    def loose_strings(self, read: Mapping[bytes, bytes]) -> list[bytes]:
        """The string of each loose block, from the cache or from `read`, which answers `self.keys`."""
        section, fresh = self._section, map(read.__getitem__, self.keys)
        strings = [self._held[block] if block in self._held else next(fresh) for block in self.loose]
        if self._sorts:
            self._keep(_Sorted(*layout.by_fingerprint(strings[:-1], section.block_size)))
        if self.keys:
            last = dict(zip(self.loose[-_FEWEST_SORTED:], strings[-_FEWEST_SORTED:], strict=True))
            section.keep("loose", last, sum(map(len, last.values())))
        return strings

    def runs(self, hashes: Sequence[bytes]) -> list[Run] | None:
        """Each term's postings in the blocks that are not loose, nearly in order."""
        if not self._sorted:
            return None
        fingerprints, places, codes = self._sorted
        wanted = layout.fingerprints_of(hashes)
        bounds = zip(*(fingerprints.searchsorted(wanted, side).tolist() for side in _SIDES), strict=True)
        return [self._placed(places[first:stop], codes[first:stop]) for first, stop in bounds]

    def _placed(self, places: Places, codes: Codes) -> Run:
        if self._moves is not None and len(places):
            places = places + self._moves.take(places // self._section.block_size)
            places, codes = places[places >= 0], codes[places >= 0]
        return Run(places + self._section.start, codes)

    def _keep(self, held: _Sorted) -> None:
        self._section.keep("sorted", held, sum(part.nbytes for part in held))
