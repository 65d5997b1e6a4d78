"""What a verdict keeps in place of its query's text: hashes of its terms, and a sketch of its meaning.

Each term is four characters. Stored verdicts depend on all of this, so it must not change.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from functools import cache, lru_cache
from hashlib import shake_128

import numpy as np
from numpy.typing import NDArray

from fleetlore.store.records import digest
from fleetlore.text.terms import analyzer

BAND_MARK = "~"  # it begins each term that stands for no word. In a verdict those come last.
LANDMARKS = 2
_MOST_TERMS, _MOST_CHARACTERS = 32, 4096
_BITS, _BANDS = 528, 24


@lru_cache(maxsize=8192)
def _term(word: str) -> bytes:
    return digest(word)[:4]


def of_words(query: str, languages: tuple[str, ...]) -> list[bytes]:
    """The hashes of a query's terms. A long query keeps its start and end, where its point usually is."""
    half = _MOST_CHARACTERS // 2
    terms = analyzer.query_terms(
        query if len(query) <= 2 * half else f"{query[:half]} {query[-half:]}", languages
    )
    if len(terms) > _MOST_TERMS:
        terms = terms[: _MOST_TERMS // 2] + terms[-_MOST_TERMS // 2 :]
    return list(dict.fromkeys(map(_term, terms))) or [digest(query.strip())[:4]]


def of_landmark(id: str) -> bytes:
    """A term for one of a query's best matches. Queries with the same matches are alike in any words."""
    return BAND_MARK.encode() + digest(id)[:3]


def words_in(terms: str) -> list[str]:
    """A run's terms without its landmarks."""
    return [terms[i : i + 4] for i in range(0, len(terms), 4) if terms[i] != BAND_MARK]


@lru_cache(maxsize=1024)
def of_user(user: str | None) -> bytes:
    return digest(user)[:8] if user and user != "default" else b""


@cache
def _planes(dimensions: int) -> NDArray[np.float32]:
    bits = np.unpackbits(np.frombuffer(shake_128(b"fleetlore").digest(dimensions * _BITS // 8), np.uint8))
    return bits.reshape(dimensions, _BITS).astype(np.float32) * 2 - 1


def of_meaning(vector: NDArray[np.float32]) -> bytes:
    """A sketch of a vector: its side of each fixed plane. Sketches differ in proportion to their angle."""
    return urlsafe_b64encode(np.packbits(np.einsum("i,ij->j", vector, _planes(len(vector))) > 0).tobytes())


def bands(sketch: bytes) -> list[bytes]:
    """Terms of 12 bits each, of which queries that mean the same are likely to share some."""
    return [b"%b%c%b" % (BAND_MARK.encode(), ord("A") + i, sketch[2 * i : 2 * i + 2]) for i in range(_BANDS)]


def unpacked(sketches: Sequence[str | bytes]) -> NDArray[np.uint8]:
    """A row of bytes for each sketch. An empty sketch gives a row of zeros."""
    rows = b"".join(urlsafe_b64decode(sketch) or bytes(_BITS // 8) for sketch in sketches)
    return np.frombuffer(rows, np.uint8).reshape(-1, _BITS // 8)


def cosines(rows: NDArray[np.uint8], sketch: bytes) -> NDArray[np.float32]:
    differing = np.bitwise_count(rows ^ unpacked([sketch])).sum(axis=1)
    found: NDArray[np.float32] = np.cos(differing * (np.pi / _BITS), dtype=np.float32)
    return found
