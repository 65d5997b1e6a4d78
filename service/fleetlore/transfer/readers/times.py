"""Reads times as people and programs write them, and refuses to guess."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from fleetlore.transfer import DateOrder

_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?")
_COMPACT = re.compile(r"(19|20)\d{6}(\d{4}(\d\d)?)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_CHINESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日")
# dateutil reads GMT+2 as POSIX does, two hours west. JavaScript adds the zone's name in brackets.
_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\([A-Za-z ]+\)$")
_TWO_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))


@dataclass(frozen=True)
class Clock:
    """`zone` is for times that name none."""

    zone: ZoneInfo
    order: DateOrder | None = None

    def read(self, value: object) -> datetime:
        """The time as written, perhaps without a zone. A `ValueError` says what is wrong with it."""
        text = str(value).strip()
        try:
            if _COMPACT.fullmatch(text):
                return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
            if _NUMBER.fullmatch(text):
                return _from_epoch(float(text))
            with suppress(ValueError):
                return datetime.fromisoformat(text)
            return self._spelled(text)
        except (ValueError, OverflowError) as error:
            why = error if isinstance(error, _Unclear) else "is not a date"
            raise ValueError(f"the time {text[:60]!r} {why}") from None

    def place(self, written: datetime) -> datetime:
        return written if written.tzinfo else written.replace(tzinfo=self.zone)

    def _spelled(self, text: str) -> datetime:
        text = _YEAR_LAST.sub(self._year_first, _CHINESE.sub(r"\1-\2-\3 ", _NOISE.sub(" ", text)))
        one, other = (parser.parse(text, default=default, tzinfos=_zone) for default in _TWO_DEFAULTS)
        if one != other or str(one.year) not in text:
            raise _Unclear("needs a day, a month and a year of four digits")
        return one

    def _year_first(self, date: re.Match[str]) -> str:
        first, second, year = int(date[1]), int(date[3]), date[4]
        if self.order is None and (len(year) == 2 or (first != second and max(first, second) <= 12)):
            raise _Unclear("can be read in two ways. Give --date-order dmy or mdy")
        day_first = self.order is DateOrder.DMY if self.order else first > 12
        day, month = (first, second) if day_first else (second, first)
        if month > 12:
            raise ValueError
        return f"{year if len(year) == 4 else '20' + year}-{month:02}-{day:02}"


class _Unclear(ValueError):
    pass


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is None and name:
        raise _Unclear("names its zone by an abbreviation. Write an offset, such as +01:00")
    return None if offset is None else timezone(timedelta(seconds=offset))


def _from_epoch(number: float) -> datetime:
    """Seconds, milliseconds, microseconds or nanoseconds: from 1973 on, their ranges do not overlap."""
    for unit in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / unit < 1e11:
            return datetime.fromtimestamp(number / unit, UTC)
    raise _Unclear("is not a time since the epoch")
