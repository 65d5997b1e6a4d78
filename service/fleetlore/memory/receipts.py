"""Receipts: what an erasure hid, and whether workers have removed its last trace."""

from collections.abc import Sequence
from typing import Any, Literal

from fleetlore.errors import NotFound
from fleetlore.memory.operation import Written
from fleetlore.store.scripts import Script
from fleetlore.store.space import Space

_GET = Script("get_receipt")


class Receipt(Written):
    """An erasure. It is `complete` when no trace of the records that it counts is left in Redis."""

    receipt_id: str
    erased: int
    status: Literal["pending", "complete"]


def receipt_fields(words: Sequence[str]) -> dict[str, Any]:
    id, erased, pending = words
    return {"receipt_id": id, "erased": int(erased), "status": "complete" if pending == "0" else "pending"}


async def read_receipt(space: Space, id: str) -> Receipt:
    if not (reply := await space.run(_GET, id)):
        raise NotFound("receipt_id: there is no such receipt. They are kept for 30 days after completion.")
    return Receipt(**receipt_fields(reply.decode().rsplit(" ", 2)))
