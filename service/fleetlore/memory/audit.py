"""Checks a space's invariants while it is in use, and mends what can be rebuilt from the records."""

from collections import Counter
from itertools import product

import numpy as np

from fleetlore.memory.merging import contribution_terms
from fleetlore.store import index, keys
from fleetlore.store.records import Stored, pack_tags, pack_terms
from fleetlore.store.scripts import Argument, Script
from fleetlore.store.space import Space

_RECORDS, _SCOPE, _SPACE = Script("audit/records"), Script("audit/scope"), Script("audit/space")
_BLOCKS, _POSTINGS, _GET = Script("audit/blocks"), Script("audit/postings"), Script("get")
_BUCKETS = ["".join(pair) for pair in product(index.BUCKET_DIGITS, repeat=2)]
_RECORDS_A_STEP = 64


async def audit(space: Space, *, mend: bool = False) -> Counter[str]:
    """How often each kind of fault was found."""
    faults: list[bytes] = []
    async for scope, _ in space.scopes():
        indexed: set[int] = set()
        async for page in space.scan(scope):
            indexed.update(record.number for record in page if record.entry is None)
            for i in range(0, len(page), _RECORDS_A_STEP):
                expected = await _expectations(space, page[i : i + _RECORDS_A_STEP])
                faults += await space.run(_RECORDS, int(mend), scope, *expected)
        faults += await _stray_postings(space, scope, indexed, mend)
        first, more = 0, True
        while more:
            found, more = await space.run(_SCOPE, int(mend), scope, first)
            faults, first = faults + found, first + 256 - (len(found) if mend and more else 0)
    faults += await space.run(_SPACE, int(mend))
    return Counter(fault.decode() for fault in faults)


async def _expectations(space: Space, records: list[Stored]) -> list[Argument]:
    """For each record, the terms that today's analyzer gives it."""
    ids = list({record.entry for record in records if record.entry})
    found = await space.run(_GET, "", "", 0, *ids) if ids else []
    entries = {id: Stored.parse("j", *item[1][:2]).text for id, item in zip(ids, found, strict=True) if item}
    arguments: list[Argument] = []
    for record in records:
        if record.entry:
            terms, _, wording = contribution_terms(record, entries.get(record.entry, ""))
        else:
            terms, wording = b"" if record.scope == "e" else pack_terms(record.text, record.tags), b""
        arguments += (record.number, pack_tags(record.tags), record.entry or "", terms, wording)
    return arguments


async def _stray_postings(space: Space, scope: str, indexed: set[int], mend: bool) -> list[bytes]:
    epoch, blocks = await space.run(_BLOCKS, scope)
    size, faults = index.block_size(scope), []
    buckets = _BUCKETS if index.is_wide(scope) else [keys.PARTS["postings"]]
    for block in map(int, blocks):
        prefix = keys.block(space.root, epoch.decode(), scope, block)
        alive = np.array([block * size + offset in indexed for offset in range(size)])
        for i in range(0, len(buckets), 512):
            names = buckets[i : i + 512]
            strings = await space.store.command(
                space.root, "MGET", *(prefix + name.encode() for name in names)
            )
            suspects: list[Argument] = []
            for name, string in zip(names, strings, strict=True):
                if string:
                    postings = np.frombuffer(string, index.POSTING)
                    stray = (postings["term"] != 0) & ~alive[postings["offset"] % size]
                    suspects += (part for at in np.flatnonzero(stray).tolist() for part in (name, at))
            for j in range(0, len(suspects), 1000):
                faults += await space.run(_POSTINGS, int(mend), scope, block, *suspects[j : j + 1000])
    return faults
