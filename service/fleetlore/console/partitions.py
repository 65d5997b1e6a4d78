"""Partitions, and closing one."""

from typing import NamedTuple

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.names import paged
from fleetlore.console.notices import erased, find_receipt
from fleetlore.console.places import action, page
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted
from fleetlore.contract.arguments import checked_name
from fleetlore.errors import NotFound, PartitionClosed
from fleetlore.memory.partitions.handlers import read_partitions, to_listed
from fleetlore.models import ListedPartition
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script

_REOPENED = "This partition was closed and opened afresh since you were asked, so nothing was erased."


class Opening(NamedTuple):
    partition: ListedPartition
    scope: Scope
    opened: int


@script
def _receipt_of(scope_id: Scope) -> str | None:
    """That of the erasure that closed a scope."""


@page
async def partitions(visit: Visit) -> Response:
    if name := visit.query.get("name"):
        found = await find_partition(visit, name)
        return visit.show(
            "partition",
            partition=found.partition,
            receipt=await find_receipt(visit, await visit.space.run(_receipt_of(found.scope))),
            page=await reading.latest(visit, [found.scope]),
        )
    listed = (await visit.run("list_partitions")).partitions
    open_first = paged(visit, {each.name: each for each in listed}, lambda each: each.status != "open")
    return visit.show("partitions", partitions=open_first)


@action
async def close(visit: Visit) -> Response:
    visit.require("close_partition")
    name = visit.required("name")
    found, back = await find_partition(visit, name), visit.back(visit.url("partitions", name=name))
    if visit.form is None:
        return visit.show(
            "confirm/close_partition", partition=found.partition, opened=found.opened, back=back
        )
    if visit.form.get("opened", str(found.opened)) != str(found.opened):
        raise PartitionClosed(_REOPENED)
    try:  # like a job that was queued then, it is refused by any later opening
        receipt = await visit.write_as_of(found.opened, "close_partition", name=name)
    except PartitionClosed:
        raise PartitionClosed(_REOPENED) from None
    text = f"The partition is closed, and {counted(receipt.erased, 'note')} erased."
    return erased(visit, back, "Closed a partition", text, receipt.receipt_id)


async def find_partition(visit: Visit, name: str) -> Opening:
    checked_name("name", name)
    async for row in read_partitions(visit.space, [name]):
        return Opening(to_listed(row), row.scope, row.state.opened)
    days = counted(visit.rules.policy.closed_retention_days, "day")
    raise NotFound(f"There is no such partition. A closed one is listed for {days}.")
