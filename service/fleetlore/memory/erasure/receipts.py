"""Receipts: what an erasure hid, and whether workers have removed its last trace."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from math import inf
from typing import Any, NamedTuple

from fleetlore.contract.records import Receipt
from fleetlore.errors import NotFound
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Words

# Takes a receipt's work one step further, and says whether there is more.
Stepper = Callable[[Space, str], Awaitable[bool]]

_SCRUB_SECONDS = 2


class Progress(NamedTuple):
    receipt_id: str
    erased: int
    pending: int  # pieces of work, or -1 while only the private Redis's files are left

    def fields(self) -> dict[str, Any]:
        status = "pending" if self.pending else "complete"
        return {"receipt_id": self.receipt_id, "erased": self.erased, "status": status}

    def receipt(self) -> Receipt:
        return Receipt(**self.fields())


class Undone(NamedTuple):
    """The fields that only a rollback's receipt has."""

    restored: int
    retracted: int
    not_restorable: int
    ids: str  # between commas
    lost: str

    def counts(self) -> dict[str, Any]:
        return {name: count for name, count in self._asdict().items() if isinstance(count, int)}


@script
def read_undone(receipt: str) -> Undone | None: ...


@script
def _get_receipt(receipt: str) -> Words[Progress] | None: ...


async def step_until(deadline: float, step: Stepper, space: Space, receipt: str, most: float = inf) -> None:
    """Does what fits in a call. Workers finish the rest."""
    while most > 0 and time.monotonic() < deadline and await step(space, receipt):
        most -= 1


async def read_progress(space: Space, id: str) -> Progress:
    if not (progress := await space.run(_get_receipt(id))):
        raise NotFound("receipt_id: there is no such receipt. They are kept for closed_retention_days.")
    return progress


async def read_scrubbed(space: Space, id: str) -> Progress:
    """As `read_progress`, after the moment that the private Redis takes to rewrite its files."""
    deadline = time.monotonic() + _SCRUB_SECONDS
    while (progress := await read_progress(space, id)).pending < 0 and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    return progress
