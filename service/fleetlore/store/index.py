"""The packed inverted index: how terms are written for scripts, and read back for ranking.

A posting is 8 bytes: a term's fingerprint, its frequency, the record's length, and the record's
offset in its block. Wide scopes (facts, the journal) spread a block's postings over 4,096 buckets by
term; narrow scopes keep them in one string. An erased record's postings are zeros.
"""

from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2s

import numpy as np
from numpy.typing import NDArray

from fleetlore.text.ranking import Postings

WIDE_BLOCK = 16_384
NARROW_BLOCK = 512
BUCKET_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
POSTING = np.dtype([("term", "<u4"), ("frequency", "u1"), ("length", "u1"), ("offset", "<u2")])
FOLLOWS = 0x8000  # in `offset`: the record continues the run of the one before it

# A length is one byte: exact to 127, then in steps of 4%.
_LENGTHS = np.array([n if n < 128 else 128 * 1.04 ** (n - 128) for n in range(256)], np.float32)


class _Hashes(dict[str, bytes]):
    """A term's bucket (2 bytes) and fingerprint (4 bytes, never zero), cached."""

    def __missing__(self, term: str) -> bytes:
        if len(self) > 100_000:
            self.clear()
        digest = blake2s(term.encode(), digest_size=6).digest()
        value = self[term] = urlsafe_b64encode(digest[:2])[:2] + (
            digest[2:] if any(digest[2:]) else b"\1\0\0\0"
        )
        return value


term_hash = _Hashes().__getitem__


def tag_term(tag: str) -> str:
    return "\0" + tag  # no word holds a NUL


def is_wide(scope: str) -> bool:
    return scope in ("f", "j")


def block_size(scope: str) -> int:
    return WIDE_BLOCK if is_wide(scope) else NARROW_BLOCK


def pack(terms: Sequence[str], tags: Iterable[str] = (), length: int | None = None) -> bytes:
    """8 bytes for each distinct term, then for each tag: hash, frequency and the record's length."""
    length = len(terms) if length is None else length
    if length > 127:
        length = min(255, int(np.searchsorted(_LENGTHS, length)))
    once = bytes((1, length))
    if len(set(terms)) == len(terms):
        packed = once.join(map(term_hash, terms)) + once if terms else b""
    else:
        packed = b"".join([term_hash(t) + bytes((min(n, 255), length)) for t, n in Counter(terms).items()])
    for tag in tags:
        packed += term_hash(tag_term(tag)) + once
    return packed


def fingerprint(term: str) -> int:
    return int.from_bytes(term_hash(term)[2:], "little")


def sift(data: bytes, terms: Iterable[str]) -> bytes:
    """The postings in `data` that belong to `terms`."""
    postings = np.frombuffer(data, POSTING)
    return postings[np.isin(postings["term"], [fingerprint(term) for term in terms])].tobytes()


def unpack(term: str, strings: Sequence[bytes], starts: NDArray[np.int64]) -> Postings:
    """A term's postings from one string a block. A block's records take the places from its start on."""
    found = np.frombuffer(b"".join(strings), POSTING)
    places = np.repeat(starts, [len(string) // POSTING.itemsize for string in strings])
    mine = np.flatnonzero(found["term"] == fingerprint(term))
    found = found.view("<u8")[mine].view(POSTING)  # gathering whole words is far faster than fields
    offsets = found["offset"]
    return Postings(
        places=places[mine] + (offsets & (FOLLOWS - 1)),
        frequencies=found["frequency"].astype(np.float32),
        lengths=_LENGTHS.take(found["length"]),
        follows=offsets >= FOLLOWS,
    )
