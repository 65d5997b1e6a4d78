"""Where Redis has no vector sets, a process caches one bit for each dimension of each vector.

Vectors that are near agree in most bits, so the bits choose the few records whose vectors are then read.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import Mask, Places
from fleetlore.search.index.section import places_among
from fleetlore.search.lexical.bm25 import best_of
from fleetlore.search.semantic.embedding.source import Vectors


def size_of(records: int, dimensions: int) -> int:
    return records * (-(-dimensions // 64) * 8 + 1)


class BinaryVectors:
    """One scope's bits. Each compares with `centre` and not zero, since some models' vectors lean one way."""

    def __init__(self, blocks: Sequence[int], block_size: int, centre: Vectors) -> None:
        self.blocks, self._block_size, self._centre = blocks, block_size, centre
        self._words = np.zeros((-(-len(centre) // 64), len(blocks) * block_size), np.uint64)
        self._has = np.zeros(len(blocks) * block_size, np.bool_)

    @property
    def size(self) -> int:
        return self._words.nbytes + self._has.nbytes

    def over(self, blocks: Sequence[int]) -> "BinaryVectors":
        """The same, laid out for other blocks."""
        if blocks == self.blocks:
            return self
        other, size = BinaryVectors(blocks, self._block_size, self._centre), self._block_size
        for old, new in zip(*np.intersect1d(self.blocks, blocks, return_indices=True)[1:], strict=True):
            other._words[:, new * size : (new + 1) * size] = self._words[:, old * size : (old + 1) * size]
            other._has[new * size : (new + 1) * size] = self._has[old * size : (old + 1) * size]
        return other

    def put(self, numbers: list[int], vectors: Vectors) -> None:
        places, known = self._places(numbers)
        self._words[:, places] = self._packed(vectors[known]).T
        self._has[places] = True

    def drop(self, numbers: list[int]) -> None:
        self._has[self._places(numbers)[0]] = False

    def nearest(self, vector: Vectors, count: int, mask: Mask | None) -> Places:
        differing, scratch = np.zeros(len(self._has), np.uint16), np.empty(len(self._has), np.uint64)
        for words, word in zip(self._words, self._packed(vector[None, :])[0], strict=True):
            differing += np.bitwise_count(np.bitwise_xor(words, word, out=scratch))
        alike = np.subtract(len(vector) + 1, differing, dtype=np.float32)
        alike *= self._has if mask is None else self._has & mask
        best = best_of(alike, count)
        return best[alike[best] > 0].astype(np.int32)

    def _packed(self, vectors: Vectors) -> NDArray[np.uint64]:
        bits = np.zeros((len(vectors), 64 * len(self._words)), np.bool_)
        np.greater(vectors, self._centre, out=bits[:, : len(self._centre)])
        return np.packbits(bits, axis=1).view(np.uint64)

    def _places(self, numbers: list[int]) -> tuple[NDArray[np.int64], Mask]:
        return places_among(self.blocks, self._block_size, np.array(numbers, np.int64))
