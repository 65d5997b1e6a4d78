"""The packed inverted index: how terms are written for scripts, and read back for ranking.

A posting is 8 bytes: a term's fingerprint, its frequency, the record's length, and the record's
offset in its block. Wide scopes (facts, the journal) spread a block's postings over 4,096 buckets by
term; narrow scopes keep them in one string. An erased record's postings are zeros.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2s

import numpy as np
from numpy.typing import NDArray

from fleetlore.text import tokens
from fleetlore.text.ranking import Postings

WIDE_BLOCK = 16_384
NARROW_BLOCK = 512
BUCKET_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
POSTING = np.dtype([("term", "<u4"), ("frequency", "u1"), ("length", "u1"), ("offset", "<u2")])
FOLLOWS = 0x8000  # in `offset`: the record continues the run of the one before it
_TO_DIGITS = BUCKET_DIGITS.encode() * 4

# A length is one byte: exact to 127, then in steps of 4%.
_LENGTHS = np.array([n if n < 128 else 128 * 1.04 ** (n - 128) for n in range(256)], np.float32)


def term_hash(term: str) -> bytes:
    """A term's bucket (2 digits) and fingerprint (4 bytes, never zero)."""
    digest = blake2s(term.encode(), digest_size=6).digest()
    return digest[:2].translate(_TO_DIGITS) + digest[2:].replace(b"\0\0\0\0", b"\1\0\0\0")


term_hashes = tokens.encoded_terms(term_hash)


def tag_term(tag: str) -> str:
    return "\0" + tag  # no word holds a NUL


def is_wide(scope: str) -> bool:
    return scope in ("f", "j")


def block_size(scope: str) -> int:
    return WIDE_BLOCK if is_wide(scope) else NARROW_BLOCK


@lru_cache(maxsize=4096)
def _tag_hash(tag: str) -> bytes:
    return term_hash(tag_term(tag))


def pack(hashes: list[bytes], tags: Iterable[str] = (), length: int | None = None) -> bytes:
    """8 bytes for each distinct term, then for each tag: hash, frequency and the record's length."""
    length = len(hashes) if length is None else length
    if length > 127:
        length = min(255, int(np.searchsorted(_LENGTHS, length)))
    once, repeated = bytes((1, length)), b""
    if len(set(hashes)) < len(hashes):
        single: dict[bytes, None] = {}
        counts: dict[bytes, int] = {}
        for term in hashes:
            if term in single:
                counts[term] = counts.get(term, 1) + 1
            single[term] = None
        for term, count in counts.items():
            del single[term]
            repeated += term + bytes((min(count, 255), length))
        hashes = list(single)
    return repeated + once.join([*hashes, *map(_tag_hash, tags), b""])


def sift(strings: Sequence[bytes], hashes: Sequence[bytes]) -> list[bytes]:
    """Narrow blocks without most of the postings that belong to other terms."""
    if not strings:
        return []
    wanted = np.zeros(2**16, np.bool_)
    wanted[[int.from_bytes(term[2:4], "little") for term in hashes]] = True
    return [np.frombuffer(s, "<u8")[wanted.take(np.frombuffer(s, "<u2")[::4])].tobytes() for s in strings]


def unpack(term: bytes, strings: Sequence[bytes], starts: NDArray[np.int64]) -> Postings:
    """A term's postings from one string a block. A block's records take the places from its start on."""
    found = np.frombuffer(b"".join(strings), POSTING)
    places = np.repeat(starts, [len(string) // POSTING.itemsize for string in strings])
    mine = np.flatnonzero(found["term"] == int.from_bytes(term[2:], "little"))
    found = found.view("<u8")[mine].view(POSTING)  # gathering whole words is far faster than fields
    offsets = found["offset"]
    return Postings(
        places=places[mine] + (offsets & (FOLLOWS - 1)),
        frequencies=found["frequency"].astype(np.float32),
        lengths=_LENGTHS.take(found["length"]),
        follows=offsets >= FOLLOWS,
    )
