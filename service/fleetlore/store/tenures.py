"""Tenures: when a record held a place, such as a key's, and whose acts began and ended that.

A record's first tenure begins with its writing, and its last ends at `ended`. Its absences lie between.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from fleetlore.store.keys import escape

ABSENCES_KEPT = 16
_ABSENCE = re.compile(r"(\d+)-(\d+):?([^:,]*):?([^,]*),")


class Absence(NamedTuple):
    """A time in which a key's value was not the current one, before it returned."""

    ended: int
    returned: int
    ender: str | None = None
    returner: str | None = None


def read_absences(packed: str) -> list[Absence]:
    return [
        Absence(int(ended), int(returned), unquote(ender) or None, unquote(returner) or None)
        for ended, returned, ender, returner in _ABSENCE.findall(packed)
    ]


def pack_absences(away: Sequence[Absence]) -> str:
    return "".join(
        f"{a.ended}-{a.returned}:{escape(a.ender or '')}:{escape(a.returner or '')}," for a in away
    )
