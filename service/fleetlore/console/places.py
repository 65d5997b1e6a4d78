"""The console's addresses. A page only reads; an action asks on a GET, and acts on a POST."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from starlette.responses import Response

if TYPE_CHECKING:
    from fleetlore.console.visit import Visit

View = Callable[["Visit"], Awaitable[Response]]

PAGES: dict[str, View] = {}
ACTIONS: dict[str, View] = {}


class Detour(Exception):
    """Ends a view early, with this in place of its page."""

    def __init__(self, response: Response) -> None:
        self.response = response


def path_of(name: str) -> str:
    return "/" if name == "overview" else f"/console/{name.replace('_', '-')}"


def page(view: View) -> View:
    PAGES[path_of(view.__name__)] = view
    return view


def action(view: View) -> View:
    ACTIONS[path_of(view.__name__)] = view
    return view


def within(address: str | None, *, actions: bool = False) -> str | None:
    """An address's path and query, if they are a page's. So no redirect can lead to another site."""
    try:
        parts = urlsplit(address or "")
    except ValueError:
        return None
    if parts.path not in PAGES and not (actions and parts.path in ACTIONS):
        return None
    return f"{parts.path}?{parts.query}" if parts.query else parts.path
