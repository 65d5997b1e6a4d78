"""A record as scripts take it and give it back. `lua/lib/records.lua` has the layout."""

import os
from binascii import b2a_base64
from collections.abc import Sequence
from functools import partial
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson

from fleetlore.store import index
from fleetlore.store.keys import escape
from fleetlore.store.scripts import Lazy

_ID_DIGITS = b"0123456789abcdefghjkmnpqrstvwxyz" * 8
_HASHER, _URL_SAFE = blake2b(digest_size=12), bytes.maketrans(b"+/", b"-_")
# A span has 3 bytes for a position, and a narrow block keeps all its records' postings in one string.
_MAX_TERMS = 32_000


def new_id() -> str:
    """70 random bits, so that no two stores or failovers give the same id."""
    return os.urandom(14).translate(_ID_DIGITS).decode()


def digest(data: str | bytes) -> bytes:
    """16 characters that stand for `data`."""
    raw = data.encode() if isinstance(data, str) else data
    hasher = _HASHER.copy()
    hasher.update(raw)
    return b2a_base64(hasher.digest(), newline=False).translate(_URL_SAFE)


def pack_terms(text: str, tags: Sequence[str]) -> bytes:
    hashes = index.term_hashes(text)
    if len(hashes) > _MAX_TERMS:
        kept = set(islice(dict.fromkeys(hashes), _MAX_TERMS))
        hashes = [term for term in hashes if term in kept]
    return index.pack(hashes, tags)


def pack_tags(tags: Sequence[str]) -> bytes:
    return b"\t".join(map(orjson.dumps, tags))


def draft(
    id: str, author: str | None, lookup: bytes, tags: Sequence[str], body: dict[str, Any]
) -> tuple[Lazy, ...]:
    """The six arguments that describe a new record. `lookup` finds it again in its scope."""
    terms = partial(pack_terms, body["text"], tags)
    return id, escape(author or ""), lookup, pack_tags(tags), orjson.dumps(body), terms


class Stored(NamedTuple):
    """One record, or one contribution to a journal entry, as Redis holds it."""

    scope: str
    number: int
    id: str
    at: int  # microseconds
    author: str | None
    entry: str | None  # the journal entry that it was merged into
    flags: str
    tags: list[str]
    body: dict[str, Any]

    @classmethod
    def parse(cls, scope: str, number: int, blob: bytes) -> "Stored":
        head, tags, body, _ = blob.split(b"\n", 3)
        id, at, author, _lookup, entry, flags, _length = head.decode().split(" ")
        return cls(
            scope,
            number,
            id,
            int(at),
            unquote(author) or None,
            entry or None,
            flags,
            orjson.loads(b"[%b]" % tags.replace(b"\t", b",")),
            orjson.loads(body),
        )

    @property
    def text(self) -> str:
        text: str = self.body["text"]
        return text
