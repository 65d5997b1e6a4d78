"""The console: pages rendered on the server from the operations, with no script and no outside asset."""

from starlette.routing import BaseRoute, Route

from fleetlore.console import (  # noqa: F401 - each registers its pages
    activity,
    agents,
    corrections,
    erasures,
    jobs,
    partitions,
    people,
    records,
    runs,
    search,
    spaces,
    verdicts,
)
from fleetlore.console.door import Door
from fleetlore.console.places import ACTIONS, PAGES, path_of
from fleetlore.console.render import stylesheet
from fleetlore.server.auth import Gate
from fleetlore.store.address import Address
from fleetlore.store.connection import Store

__all__ = ["routes"]


def routes(store: Store, gate: Gate, queue: Address | None) -> list[BaseRoute]:
    """The console's routes: `/`, and the rest under `/console/`."""
    door = Door(store, gate, queue)
    return [
        *(Route(path, door.to(page)) for path, page in PAGES.items()),
        *(Route(path, door.to(action), methods=["GET", "POST"]) for path, action in ACTIONS.items()),
        Route("/console", door.to(spaces.overview)),
        Route(path_of("sign-in"), door.sign_in, methods=["POST"]),
        Route(path_of("sign-out"), door.sign_out, methods=["POST"]),
        Route(path_of("style.css"), stylesheet),
    ]
