"""A span of time that a caller gave as `since` and `until`."""

from datetime import date, tzinfo
from typing import NamedTuple, Self

from fleetlore.errors import InvalidArgument
from fleetlore.store.records import end_of, start_of

EARLIEST, LATEST = -(2**53), 2**53  # Lua's numbers are exact between these


def clamped(time: int) -> int:
    return min(max(time, EARLIEST), LATEST)


class Window(NamedTuple):
    """Its first and last microsecond."""

    since: int = EARLIEST
    until: int = LATEST

    @classmethod
    def of(cls, since: date | None, until: date | None, zone: tzinfo) -> Self:
        first, last = start_of(since, zone) if since else EARLIEST, end_of(until, zone) if until else LATEST
        if since and until and last < first:
            raise InvalidArgument("until: it lies before since.")
        return cls(clamped(first), clamped(last))

    def holds(self, time: int) -> bool:
        return self.since <= time <= self.until
