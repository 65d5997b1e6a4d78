"""Every Redis key name. `docs/storage.md` says what each one holds."""

import re
import zlib
from functools import lru_cache
from urllib.parse import quote

from redis.crc import key_slot

from fleetlore.errors import InvalidArgument

SHARDS = 64
BUCKET_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

# The last part of each key that scripts build. In Lua, `Key.ids` stands for "ids".
# After the root and the space's epoch:
SPACE_PARTS = {
    "ids": "ids",
    "aliases": "aliases",
    "scopes": "scopes",
    "lists": "lists",
    "verdicts": "verdicts",
    "changes": "changes",
    "work": "work",
    "to_purge": "doomed",
    "pending": "pending",
    "people": "people",
    "forgotten": "forgotten-people",
    "moved": "moved",
    "imported": "imported",
    "fences": "fences",
    "runs": "runs",
    "run_names": "run-names",
    "run_terms": "run-terms",
    "run_state": "run-state",
    "withheld": "withheld",
    "partitions": "partitions",
    "closed_sessions": "closed-sessions",
    "tombstones": "tombstones",
    "embedding": "embedding",
    "unembedded": "unembedded",
    "tally": "#tally:",  # also before a partition's name
}
# After a scope's prefix:
SCOPE_PARTS = {
    "state": "state",
    "records": "records",
    "order": "order",
    "dated": "dated",
    "expiring": "expiring",
    "lookup": "lookup",
    "blocks": "blocks",
    "credit": "credit",
    "warrants": "warrants",
    "ledgers": "ledgers",
    "asked": "asked",
    "list": "list",
    "replies": "replies",  # also after a space's root
    "vectors": "vectors",
    "edits": "edits",
}
PARTS = {
    **SPACE_PARTS,
    **SCOPE_PARTS,
    # after a shard's prefix
    "due": ".due",
    "spaces": ".spaces",
    "erasures": ".erasures",
    "erased": ".erased",
    "scrubbed": ".scrubbed",
    "unscrubbed": ".unscrubbed",
    # after a space's root, whatever its epoch
    "once": "once:",
    "reply_order": "reply-order",
    "lease": "lease",
    "staged": "staged",
    "receipt": "receipt:",
    # after the epoch, and before a name or an id
    "session": "#session:",
    "history": "#history:",
    "statements": "#statements:",
    "folded": "#folded:",
    "search": "#search:",
    "traces": "#traces:",
    "to_empty": "#to-empty:",
    "to_close": "#to-close:",
    "merged": "#group:",
    "facets": "#facets:",
    # after a scope's prefix and a block's number; a wide scope has buckets in place of `postings`
    "postings": "..",
    "levels": "levels",
    "traits": "traits",
}


@lru_cache(maxsize=4096)
def escape(name: str) -> str:
    """A name as it stands in keys and scripts: ASCII, with no space, colon, brace or glob."""
    return quote(name, safe="")


class Keys:
    """The keys under one prefix."""

    def __init__(self, prefix: str) -> None:
        if not re.fullmatch(r"[\w.:-]{1,100}", prefix, re.ASCII):
            raise InvalidArgument("key_prefix: use 1 to 100 letters, digits and the marks _ . : -")
        self.prefix = prefix
        self.shards = [f"{prefix}:{{{number}}}" for number in range(SHARDS)]
        self.tokens = f"{prefix}:tokens"
        self.workers = f"{prefix}:{{workers}}"
        # on the queue's Redis, beside arq's own keys
        self.jobs = f"{prefix}:jobs"
        self.failed_jobs = f"{prefix}:failed-jobs"

    def rate(self, token_id: str) -> str:
        return f"{self.prefix}:rate:{token_id}"

    def of_shards(self, part: str) -> list[str]:
        return [shard + PARTS[part] for shard in self.shards]

    def root(self, space: str) -> str:
        """The key of a space's settings, and the start of all its other keys."""
        return _root(self.prefix, space)


@lru_cache(maxsize=4096)
def _root(prefix: str, space: str) -> str:
    name = escape(space)
    return f"{prefix}:{{{zlib.crc32(name.encode()) % SHARDS}}}:{name}:"


def absent(root: str) -> str:
    """A key that never exists. Naming it makes Cluster refuse a script while its slot is moving."""
    return root + "absent"


def scope(root: str, epoch: int, scope_id: str) -> bytes:
    """The start of a scope's keys."""
    return f"{root}{epoch}:{scope_id}:".encode()


def block(root: str, epoch: int, scope_id: str, number: int) -> bytes:
    """The start of the index keys of one block of records."""
    return b"%b%d:" % (scope(root, epoch, scope_id), number)


@lru_cache(maxsize=4096)
def slot(key: str) -> int:
    return key_slot(key.encode())
