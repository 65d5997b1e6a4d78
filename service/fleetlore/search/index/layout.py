"""The packed inverted index: how terms are written for scripts, and read back for ranking.

A posting is 8 bytes: a term's fingerprint, its frequency, the record's length, and the record's
offset in its block. Wide scopes (facts, the journal) spread a block's postings over 4,096 buckets by
term; narrow scopes keep them in one string. An erased record's postings are zeros.
A frequency of 0 marks a hint: the record has the term only as another way to write one of its own.
64 more marks a word of the subject of a fact that states a change, or a number.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2s
from itertools import accumulate, compress, islice, pairwise
from operator import eq

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.postings import CHANGES, LENGTHS, MOST_TIMES, ONCE, Codes, Mask, Places, Postings
from fleetlore.store.keys import BUCKET_DIGITS
from fleetlore.text.terms.analyzer import ENGLISH, analyzer_for
from fleetlore.text.terms.memo import Memo

POSTING = np.dtype([("term", "<u4"), ("frequency", "u1"), ("length", "u1"), ("offset", "<u2")])
FOLLOWS = 0x8000  # in `offset`: the record continues the run of the one before it
_TO_DIGITS = BUCKET_DIGITS.encode() * 4
_HASHER = blake2s(digest_size=6)
# A span has 3 bytes for a position, and a narrow block keeps all its records' postings in one string.
_MAX_TERMS = 32_000
_SEARCHED_BYTES = 50_000  # up to so many, for all terms together, a plain search beats numpy's

# By a posting's frequency and length, as they are stored.
_FREQUENCIES = np.arange(256)
_CODES = np.add.outer(
    np.arange(1020, -1, -4), (_FREQUENCIES & MOST_TIMES) * ONCE + (_FREQUENCIES > MOST_TIMES) * CHANGES
).astype(np.uint16)


def term_hash(term: str) -> bytes:
    """A term's bucket (2 digits) and fingerprint (4 bytes, never zero)."""
    hasher = _HASHER.copy()  # quicker than making one
    hasher.update(term.encode())
    digest = hasher.digest()
    return digest[:2].translate(_TO_DIGITS) + digest[2:].replace(b"\0\0\0\0", b"\1\0\0\0")


asked_hash = Memo(term_hash).__getitem__


@lru_cache(maxsize=16)
def _encoder(languages: tuple[str, ...]) -> Callable[[str], list[bytes]]:
    return analyzer_for(languages).encoder(term_hash, lambda hint: term_hash(hint) + b"\0")


def term_hashes(text: str, languages: tuple[str, ...] = ENGLISH) -> list[bytes]:
    """The hashes of a text's terms and hints, with repeats. A hint's hash ends in a zero frequency."""
    return _encoder(languages)(text)


@lru_cache(maxsize=4096)
def _label_hashes(label: str, languages: tuple[str, ...]) -> list[bytes]:
    return list(dict.fromkeys(term_hashes(label, languages)))


@lru_cache(maxsize=4096)
def tag_hash(tag: str) -> bytes:
    return term_hash("\0" + tag)  # no word holds a NUL


def topic_tag(topic: str) -> str:
    """What a checkpoint's topic is indexed as. No tag holds a NUL."""
    return "\0" + topic


def pack(
    hashes: list[bytes], tags: Iterable[str] = (), length: int | None = None, labels: Sequence[bytes] = ()
) -> bytes:
    """8 bytes for each distinct term, then for each tag: hash, frequency and the record's length.

    `labels` are the hashes of a key's and tags' words. They add only the terms that are missing, so that a
    tag can be given later without a change to any posting.
    """
    length = len(hashes) if length is None else length
    if length > 127:
        length = min(255, int(np.searchsorted(LENGTHS, length)))
    once, terms = bytes((1, length)), dict.fromkeys(hashes)
    repeats: dict[bytes, int] = {}
    if len(terms) < len(hashes):
        ordered = sorted(hashes)
        for term in compress(ordered, map(eq, ordered, ordered[1:])):
            repeats[term] = repeats.get(term, 1) + 1
    for term in labels:
        terms[term] = None
    if len(b"".join(terms)) > 6 * len(terms):
        return _pack_with_hints(hashes, labels, length) + once.join([*map(tag_hash, tags), b""])
    packed = b""
    for term, times in repeats.items():
        del terms[term]
        packed += term + bytes((min(times, MOST_TIMES), length))
    return packed + once.join([*terms, *map(tag_hash, tags), b""])


def _pack_with_hints(hashes: list[bytes], labels: Sequence[bytes], length: int) -> bytes:
    counts: dict[bytes, int] = {}
    for term in hashes:
        counts[term[:6]] = counts.get(term[:6], 0) + (len(term) == 6)
    for term in labels:
        counts.setdefault(term[:6], len(term) == 6)
    return b"".join([term + bytes((min(times, MOST_TIMES), length)) for term, times in counts.items()])


def pack_terms(
    text: str, tags: Sequence[str], key: str | None = None, languages: tuple[str, ...] = ENGLISH
) -> bytes:
    hashes = term_hashes(text, languages)
    if len(hashes) > _MAX_TERMS:
        kept = set(islice(dict.fromkeys(hashes), _MAX_TERMS))
        hashes = [term for term in hashes if term in kept]
    labels = term_hashes(key, languages) if key else []
    for tag in tags:
        labels += _label_hashes(tag, languages)
    return pack(hashes, tags, labels=labels)


def with_subject(terms: bytes, subject: Iterable[str]) -> bytes:
    """Marks the packed terms that name the subject whose change a fact states."""
    marked, hashes = bytearray(terms), set(map(term_hash, subject))
    for at in range(0, len(terms), 8):
        marked[at + 6] |= (MOST_TIMES + 1) * (terms[at : at + 6] in hashes)
    return bytes(marked)


def pack_tag(tag: str, languages: tuple[str, ...] = ENGLISH) -> bytes:
    """The terms by which a tag alone finds a record."""
    return pack([], [tag], labels=_label_hashes(tag, languages))


def pack_wording(text: str, entry_text: str, languages: tuple[str, ...] = ENGLISH) -> bytes:
    """The terms that a contribution's wording adds to its entry's."""
    known = term_hashes(entry_text, languages)
    seen = set(known)
    return pack([term for term in term_hashes(text, languages) if term not in seen], length=len(known))


def strays(string: bytes, alive: NDArray[np.bool_]) -> list[int]:
    """The positions of the postings whose record is not among a block's `alive`."""
    postings = np.frombuffer(string, POSTING)
    found: list[int] = np.flatnonzero(
        (postings["term"] != 0) & ~alive[postings["offset"] % len(alive)]
    ).tolist()
    return found


def sift(strings: Sequence[bytes], hashes: Sequence[bytes]) -> list[bytes]:
    """Narrow blocks without most of the postings that belong to other terms."""
    if sum(map(len, strings)) * len(hashes) < _SEARCHED_BYTES:
        return [string if any(term[2:] in string for term in hashes) else b"" for string in strings]
    wanted = np.zeros(2**16, np.bool_)
    wanted[[int.from_bytes(term[2:4], "little") for term in hashes]] = True
    return [np.frombuffer(s, "<u8")[wanted.take(np.frombuffer(s, "<u2")[::4])].tobytes() for s in strings]


def fingerprints_of(hashes: Sequence[bytes]) -> NDArray[np.uint32]:
    return np.frombuffer(b"".join([term[2:] for term in hashes]), "<u4")


def unpack(hashes: Sequence[bytes], rows: Sequence[Sequence[bytes]], starts: Sequence[list[int]]) -> Postings:
    """The postings of some terms, from a row each of one string a block.

    A block's records take the places from its start on, and `starts` has rows to match.
    """
    strings = [string for row in rows for string in row]
    halves = np.frombuffer(b"".join(strings), "<u4")
    wanted = fingerprints_of(hashes)
    each = wanted if len(rows) == 1 else wanted.repeat([sum(map(len, row)) // 8 for row in rows])
    (mine,) = (halves[::2] == each).nonzero()
    ends = mine.searchsorted([end // 8 for end in accumulate(map(len, strings), initial=0)])
    places, codes = _decoded(halves[1::2][mine])
    places += np.array([start for row in starts for start in row], np.int32).repeat(ends[1:] - ends[:-1])
    bounds = ends[[*accumulate(map(len, rows), initial=0)]].tolist()
    counts = [last - first for first, last in pairwise(bounds)]
    return Postings(counts, places, codes)


def by_fingerprint(strings: Sequence[bytes], block_size: int) -> tuple[NDArray[np.uint32], Places, Codes]:
    """All postings of some narrow blocks that lie end to end."""
    halves = np.frombuffer(b"".join(strings), "<u4")
    places, codes = _decoded(halves[1::2])
    places += (np.arange(len(strings), dtype=np.int32) * block_size).repeat([len(s) // 8 for s in strings])
    keys = halves[::2].astype(np.uint64) << 32
    keys += np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    keys = keys[keys.searchsorted(np.uint64(2**32)) :]  # without the erased
    order = keys.astype(np.uint32)
    return (keys >> 32).astype(np.uint32), places[order], codes[order]


def _decoded(halves: NDArray[np.uint32]) -> tuple[Places, Codes]:
    """The offsets and codes in the second halves of some postings."""
    codes = _CODES.take(halves.astype(np.uint16))
    codes += halves >= FOLLOWS << 16
    return (halves >> 16 & (FOLLOWS - 1)).view(np.int32), codes


def count(hashes: Sequence[bytes], strings: Sequence[bytes]) -> list[int]:
    """About how many postings each of very many terms has: they are told apart by fingerprint alone."""
    fingerprints = fingerprints_of(hashes)
    posted = np.sort(np.frombuffer(b"".join(sift([b"".join(strings)], hashes)), "<u4")[::2])
    counts: list[int] = (
        posted.searchsorted(fingerprints, "right") - posted.searchsorted(fingerprints)
    ).tolist()
    return counts


def having(term: bytes, string: bytes, size: int) -> Mask:
    """For each record of a block, whether it has the term."""
    has, postings = np.zeros(size, np.bool_), np.frombuffer(string, POSTING)
    has[postings["offset"][postings["term"] == int.from_bytes(term[2:], "little")] & (FOLLOWS - 1)] = True
    return has
