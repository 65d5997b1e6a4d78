"""Long lists of names, filtered and a page at a time."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fleetlore.console.visit import Visit
from fleetlore.console.wording import visible
from fleetlore.errors import NotFound

ROWS = 50


class Names(NamedTuple):
    shown: list[Any]
    page: int  # from 1
    pages: int
    matching: int
    total: int


def paged(visit: Visit, by_name: Mapping[str, Any], first: Callable[[Any], Any] = lambda row: 0) -> Names:
    """In the order of `first`, and then of the names, with agent-9 before agent-10."""
    part = visit.query.get("filter", "").strip().casefold()
    names = sorted((name for name in by_name if part in name.casefold()), key=_naturally)
    rows = sorted((by_name[name] for name in names), key=first)
    pages = pages_for(len(rows))
    page = min(asked_page(visit), pages)
    return Names(rows[(page - 1) * ROWS : page * ROWS], page, pages, len(rows), len(by_name))


def asked_page(visit: Visit) -> int:
    asked = visit.query.get("page", "")
    return max(int(asked[:9]), 1) if asked.isdecimal() else 1


def pages_for(rows: int) -> int:
    return max(1, -(-rows // ROWS))


def unknown(name: str, lacking: str) -> NotFound:
    return NotFound(
        f"Nothing is known by this id: “{visible(name)}” has {lacking}. "
        "It may have been erased. An id must match exactly, letter case too."
    )


def _naturally(name: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name
