"""A space at a glance, and the way to the others."""

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.names import paged
from fleetlore.console.places import page
from fleetlore.console.visit import Visit
from fleetlore.store.scopes import FACTS, JOURNAL


@page
async def overview(visit: Visit) -> Response:
    return visit.show(
        "overview",
        stats=await visit.run("stats"),
        newest=(await reading.latest(visit, [FACTS, JOURNAL], 6)).records,
    )


@page
async def spaces(visit: Visit) -> Response:
    names = (await visit.run("list_spaces")).spaces
    return visit.show("spaces", names=paged(visit, {name: name for name in names}))
