"""Metadata in the index, by which `where` passes over records without reading them.

A field has one posting a record. Its name gives the bucket, a mark in place of the frequency, and a salt.
The fingerprint is the salt plus the value's code. Numbers' codes come first and dates' next, each in order,
and an odd one stands for several values. Any other value's code is a hash.
"""

import re
import struct
from collections.abc import Callable, Mapping
from datetime import date
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.contract.arguments import Value
from fleetlore.contract.filters import moment_in
from fleetlore.search.index.columns import Column
from fleetlore.search.index.layout import FOLLOWS, POSTING, term_hash
from fleetlore.search.index.postings import Mask
from fleetlore.store.scopes import Edit

Codes = NDArray[np.uint32]

_DATES, _HASHES = 2**31, 2**31 + 2**30
_ABSENT = _HASHES - 1
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII)
_LARGEST = 3e38


class Field(NamedTuple):
    bucket: bytes
    mark: int  # from 128, which a word's frequency seldom reaches
    salt: int


@lru_cache(maxsize=4096)
def field(name: str) -> Field:
    digest = term_hash("\1" + name)
    return Field(digest[:2], 128 | digest[2], int.from_bytes(digest[2:], "big"))


def pack_fields(metadata: Mapping[str, Value], length: bytes) -> bytes:
    """Packs each metadata field as a term, in the form that `layout.pack` gives."""
    packed = b""
    for name, value in metadata.items():
        bucket, mark, salt = field(name)
        packed += struct.pack("<2sIBc", bucket, (_code(value) + salt) % 2**32, mark, length)
    return packed


def _code(value: Value) -> int:
    if isinstance(value, str) and (day := _DATE.match(value)):
        return _DATES + 2 * int("".join(day.groups())) + (len(value) > day.end())
    if isinstance(value, str | bool):
        return _HASHES + int.from_bytes(term_hash(f"{type(value) is bool}{value}")[2:]) % 2**30
    packed = struct.pack(">f", min(max(value, -_LARGEST), _LARGEST) + 0.0)
    bits = int.from_bytes(packed)
    is_rough = struct.unpack(">f", packed)[0] != value or bits & 3 > 0
    return (bits ^ (2**32 - 1 if bits >> 31 else 2**31)) >> 2 << 1 | is_rough


def _codes(wanted: Value | None) -> list[int]:
    """The codes that may equal `wanted`, rising. A time's zone can shift its date by up to two days."""
    if wanted is None:
        return [_ABSENT]
    if not isinstance(wanted, str) or moment_in(wanted) is None:
        return [_code(wanted)]
    day = date.fromisoformat(wanted[:10]).toordinal()
    days = range(max(day - 2, 1), min(day + 2, date.max.toordinal()) + 1)
    return [_code(f"{date.fromordinal(each)}T") for each in days]


class Values(NamedTuple):
    """One field of a block's records."""

    codes: Codes  # each record's
    # A restated fact keeps the postings of the values that it had before, so it may pass any test.
    unsure: NDArray[np.intp]


def column_of(name: str) -> Column[Values]:
    bucket, mark, salt = field(name)

    def decode(string: bytes, size: int) -> Values:
        postings = np.frombuffer(string, POSTING)
        postings = postings[postings["frequency"] == mark]
        offsets, found = postings["offset"] & (FOLLOWS - 1), postings["term"] - np.uint32(salt)
        codes = np.full(size, _ABSENT, np.uint32)
        codes[offsets] = found
        return Values(codes, offsets[codes[offsets] != found].astype(np.intp))

    return Column(
        ("field", name), bucket, (Edit.gained, Edit.lost), decode, lambda v: v.codes.nbytes + v.unsure.nbytes
    )


def test_for(condition: Any) -> Callable[[Values], Mask]:
    """Which records may satisfy one field's condition of `where`."""
    first, *others = starmap(
        _test, condition.items() if isinstance(condition, dict) else [("in", [condition])]
    )

    def test(values: Values) -> Mask:
        passes = first(values.codes)
        for other in others:
            passes &= other(values.codes)
        if len(values.unsure):
            passes[values.unsure] = True
        return passes

    return test


def _test(name: str, wanted: Any) -> Callable[[Codes], Mask]:
    if name == "in":
        codes = np.array([code for each in wanted for code in _codes(each)], np.uint32)
        return lambda found: found == codes[0] if len(codes) == 1 else np.isin(found, codes)
    code = _codes(wanted)[0 if name.startswith("g") else -1]
    is_exact = code >= _ABSENT or code % 2 == 0
    if name == "ne":
        return lambda found: found != code if is_exact else np.ones(len(found), np.bool_)
    if code >= _HASHES:  # hashes have no order
        return _between(_DATES, 2**32 - 1)
    first, last = (0, _DATES - 1) if code < _DATES else (_DATES, _ABSENT - 1)
    first, last = (code & ~1, last) if name.startswith("g") else (first, code | 1)
    within, is_strict = _between(first, last), is_exact and not name.endswith("e")

    def test(found: Codes) -> Mask:
        passes = within(found) | (found >= _HASHES) if code >= _DATES else within(found)
        return passes & (found != code) if is_strict else passes

    return test


def _between(first: int, last: int) -> Callable[[Codes], Mask]:
    return lambda found: (found >= first) & (found <= last)
