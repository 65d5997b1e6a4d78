"""Long lists of names, filtered and a page at a time."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fleetlore.console.visit import Visit

ROWS = 50


class Names(NamedTuple):
    shown: list[Any]
    page: int  # from 1
    pages: int
    matching: int
    total: int


def paged(visit: Visit, by_name: Mapping[str, Any], first: Callable[[Any], Any] = lambda row: 0) -> Names:
    """In the order of `first`, and then of the names, with agent-9 before agent-10."""
    part, asked = visit.query.get("filter", "").strip().casefold(), visit.query.get("page", "")
    names = sorted((name for name in by_name if part in name.casefold()), key=_naturally)
    rows = sorted((by_name[name] for name in names), key=first)
    pages = max(1, -(-len(rows) // ROWS))
    page = min(max(int(asked[:9]), 1), pages) if asked.isdecimal() else 1
    return Names(rows[(page - 1) * ROWS : page * ROWS], page, pages, len(rows), len(by_name))


def _naturally(name: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name
