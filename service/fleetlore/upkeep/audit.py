"""Checks a space's invariants while it is in use, and mends what can be rebuilt from the records."""

from collections import Counter
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from fleetlore.memory.indexing import Indexed, analyzed
from fleetlore.search.index import layout
from fleetlore.store import keys
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space

_BUCKETS = ["".join(pair) for pair in product(keys.BUCKET_DIGITS, repeat=2)]


class Suspect(NamedTuple):
    bucket: str
    position: int


@script
def _check_records(mend: bool, scope_id: Scope, records: list[Indexed]) -> list[str]:
    """That records can be found: by id, in order, by their lookup, and by exactly their terms."""


@script
def _check_postings(mend: bool, scope_id: Scope, block: int, suspects: list[Suspect]) -> list[str]:
    """Postings that seem to have no record."""


@script
def _check_vectors(mend: bool, scope_id: Scope, numbers: list[int]) -> tuple[list[str], int, int, int]:
    """That vectors have records. Gives how many of these have one, how many in all, and the next number."""


@script
def _check_scope(mend: bool, scope_id: Scope, first: int) -> tuple[list[str], bool]:
    """A page of a scope's order, and with the last its count and cap. Says whether there are more."""


@script
def _check_verdicts(mend: bool, after: str) -> tuple[list[str], str | None]:
    """That a page of the log has its verdicts. Gives where to go on."""


@script
def _check_space(mend: bool) -> list[str]:
    """That the space's deferred work will be found, and its count of records."""


@script
def _read_blocks(scope_id: Scope) -> tuple[int, list[int]]:
    """The space's epoch, and the scope's live blocks."""


async def audit(space: Space, *, mend: bool = False) -> Counter[str]:
    """How often each kind of fault was found."""
    faults: list[str] = []
    async for scope, *_ in space.scopes():
        indexed: set[int] = set()
        async for page in space.scan(scope):
            indexed.update(record.number for record in page if record.entry is None)
            async for part in analyzed(space, page):
                faults += await space.run(_check_records(mend, scope, part))
        faults += await _stray_postings(space, scope, indexed, mend)
        faults += await _stray_vectors(space, scope, indexed, mend)
        first, more = 0, True
        while more:
            found, more = await space.run(_check_scope(mend, scope, first))
            faults, first = faults + found, first + 256 - (len(found) if mend and more else 0)
    after: str | None = ""
    while after is not None:
        found, after = await space.run(_check_verdicts(mend, after))
        faults += found
    return Counter(faults + await space.run(_check_space(mend)))


async def _stray_postings(space: Space, scope: Scope, indexed: set[int], mend: bool) -> list[str]:
    epoch, blocks = await space.run(_read_blocks(scope))
    size, faults = scope.block_size, []
    buckets = _BUCKETS if scope.is_wide else [keys.PARTS["postings"]]
    for block in blocks:
        prefix = keys.block(space.root, epoch, scope, block)
        alive = np.array([block * size + offset in indexed for offset in range(size)])
        for i in range(0, len(buckets), 512):
            names = buckets[i : i + 512]
            strings = await space.store.command(
                space.root, "MGET", *(prefix + name.encode() for name in names)
            )
            filled = ((name, string) for name, string in zip(names, strings, strict=True) if string)
            suspects = [Suspect(name, at) for name, string in filled for at in layout.strays(string, alive)]
            for j in range(0, len(suspects), 500):
                faults += await space.run(_check_postings(mend, scope, block, suspects[j : j + 500]))
    return faults


async def _stray_vectors(space: Space, scope: Scope, indexed: set[int], mend: bool) -> list[str]:
    """Looks under the numbers of dead records only while the living do not account for every vector."""
    faults, _, unseen, stop = await space.run(_check_vectors(mend, scope, []))
    numbers = chain(indexed, (number for number in range(stop) if number not in indexed))
    while unseen > 0 and (page := list(islice(numbers, 256))):
        found, held, *_ = await space.run(_check_vectors(mend, scope, page))
        faults, unseen = faults + found, unseen - held
    return faults
