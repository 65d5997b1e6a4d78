"""Reads the index for one query, into arrays over the places of all the records that it may see."""

import asyncio
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fleetlore.store import index, keys
from fleetlore.store.space import Space
from fleetlore.text.ranking import Places, Postings

_KEYS_A_COMMAND = 512
_POSTINGS, _LEVELS = keys.PARTS["postings"].encode(), keys.PARTS["levels"].encode()


class IndexReader:
    """Lays the blocks of some scopes end to end, so that each record has one place among them all."""

    def __init__(self, space: Space, epoch: str, blocks: Iterable[tuple[str, int]]) -> None:
        self._space = space
        self._blocks = list(blocks)
        self._prefixes = [keys.block(space.root, epoch, scope, block) for scope, block in self._blocks]
        self._sizes = [index.block_size(scope) for scope, _ in self._blocks]
        self._starts = np.cumsum([0, *self._sizes])
        self._start_of = dict(zip(self._blocks, self._starts.tolist(), strict=False))
        self.size = int(self._starts[-1])

    async def read(self, terms: Sequence[str], levels: bool) -> tuple[list[Postings], NDArray[np.uint8]]:
        """Each term's postings and, if asked for, the credit level at every place."""
        buckets = [index.term_hash(term)[:2] for term in terms]
        wide = [index.is_wide(scope) for scope, _ in self._blocks]
        names = [
            prefix + part
            for prefix, is_wide in zip(self._prefixes, wide, strict=True)
            for part in (buckets if is_wide else (_POSTINGS,))
        ]
        strings = await self._get(names + ([prefix + _LEVELS for prefix in self._prefixes] if levels else []))
        rows, at = [], 0
        for is_wide in wide:
            rows.append(
                strings[at : at + len(terms)] if is_wide else [index.sift(strings[at], terms)] * len(terms)
            )
            at += len(terms) if is_wide else 1
        postings = [
            index.unpack(term, [row[i] for row in rows], self._starts[:-1]) for i, term in enumerate(terms)
        ]
        padded = b"".join(
            string.ljust(size, b"\0") for string, size in zip(strings[at:], self._sizes, strict=False)
        )
        return postings, np.frombuffer(padded, np.uint8)

    def having_all(self, postings: Sequence[Postings]) -> NDArray[np.bool_]:
        """For every place, whether its record has all these terms."""
        mask = np.ones(self.size, np.bool_)
        for term in postings:
            has = np.zeros(self.size, np.bool_)
            has[term.places] = True
            mask &= has
        return mask

    def records_at(self, places: Places) -> list[tuple[str, int]]:
        """The scope and number of the record at each place."""
        blocks = np.searchsorted(self._starts, places, side="right") - 1
        offsets = (places - self._starts[blocks]).tolist()
        return [
            (self._blocks[i][0], self._blocks[i][1] * self._sizes[i] + offset)
            for i, offset in zip(blocks.tolist(), offsets, strict=True)
        ]

    def place_of(self, scope: str, number: int) -> int | None:
        block, offset = divmod(number, index.block_size(scope))
        start: int | None = self._start_of.get((scope, block))
        return None if start is None else start + offset

    async def _get(self, names: list[bytes]) -> list[bytes]:
        store, root = self._space.store, self._space.root
        reads = [
            store.command(root, b"MGET", *names[i : i + _KEYS_A_COMMAND])
            for i in range(0, len(names), _KEYS_A_COMMAND)
        ]
        pages = [await reads[0]] if len(reads) == 1 else await asyncio.gather(*reads)
        return [string or b"" for page in pages for string in page]
