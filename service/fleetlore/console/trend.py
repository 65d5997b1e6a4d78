"""Good and bad verdicts over time. Its cost does not grow with their number, since it samples."""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from fleetlore.console.visit import Visit
from fleetlore.memory.credit.scripts import read_verdicts
from fleetlore.store.ledger import Logged, verdict_id
from fleetlore.store.records import microseconds
from fleetlore.store.scopes import EVERYWHERE
from fleetlore.store.scripts import script

SAMPLE = 200
_BARS = 12
_UNITS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}


class Bar(NamedTuple):
    start: datetime
    end: datetime  # its last moment
    verdicts: int
    share: float  # of good ones


class Trend(NamedTuple):
    unit: str
    bars: list[Bar]

    @property
    def is_sampled(self) -> bool:
        return any(bar.verdicts > SAMPLE for bar in self.bars)


@script
def _sample_verdicts(lowest: str, below: str, most: int) -> tuple[int, list[Logged]]:
    """How many lie in a range of the log, and some of them at even distances."""


async def read_trend(visit: Visit, unit: str | None = None) -> Trend | None:
    """By default in days; in hours if those show every verdict, and in weeks if days show none."""
    if not (total := await _count(visit, None)):
        return None
    if unit not in _UNITS:
        hours, days = [await _count(visit, _starts(visit, each)[0]) for each in ("hour", "day")]
        unit = "hour" if hours == total else "day" if days else "week"
    return Trend(unit, await asyncio.gather(*(_bar(visit, *ends) for ends in pairwise(_starts(visit, unit)))))


def _starts(visit: Visit, unit: str) -> list[datetime]:
    start = datetime.now(visit.zone).replace(minute=0, second=0, microsecond=0)
    # Days follow the wall clock, and hours do not.
    start = start.astimezone(UTC) if unit == "hour" else start.replace(hour=0)
    start -= timedelta(days=start.weekday() * (unit == "week"))
    return [(start + (n - _BARS + 1) * _UNITS[unit]).astimezone(UTC) for n in range(_BARS + 1)]


async def _count(visit: Visit, since: datetime | None) -> int:
    return (await visit.space.run(_sample_verdicts(verdict_id(microseconds(since) if since else 0), "~", 0)))[
        0
    ]


async def _bar(visit: Visit, start: datetime, following: datetime) -> Bar:
    lowest, below = verdict_id(microseconds(start)), verdict_id(microseconds(following))
    count, members = await visit.space.run(_sample_verdicts(lowest, below, SAMPLE))
    read = await visit.space.run_for_all(partial(read_verdicts, EVERYWHERE), members)
    goods = [each.line.listed()[0].good for each in read if each]
    end = following - timedelta(microseconds=1)
    return Bar(
        start.astimezone(visit.zone),
        end.astimezone(visit.zone),
        count if goods else 0,
        sum(goods) / max(len(goods), 1),
    )
