"""Favours the records of the time that a query names."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from fleetlore.search import analyzer, periods
from fleetlore.search.choosing import Match, credit_factor
from fleetlore.search.filtering import in_time
from fleetlore.search.newest import newest
from fleetlore.search.pool import Pool
from fleetlore.search.survey import Survey
from fleetlore.store.records import microseconds, moment

TIME_FACTOR = 2.5
_NO_SUBJECT = frozenset(
    analyzer.terms("""
    after all anything before between change done during everything go happen learn list new news note
    over show since summarize summary tell until up work
    """)
)


def named_in(survey: Survey, query: str) -> periods.Named | None:
    return periods.named_in(
        query, lambda: moment(survey.now).astimezone(ZoneInfo(survey.policy.timezone)).replace(tzinfo=None)
    )


async def favour(pool: Pool, named: periods.Named) -> set[str]:
    """Adds that time's best records to the pool, with more relevance, and gives their ids."""
    favoured = set()
    for start, end in named.spans:
        then = _during(pool.survey, start, end)
        matches = await _lift(pool, then)
        if _asks_for_everything(pool.survey.query, named):
            matches += await _all_of(pool, then)
        favoured |= {match.view.record.id for match in matches}
    return favoured


def _asks_for_everything(query: str, named: periods.Named) -> bool:
    """As "What happened yesterday?" does. One word alone is a word to search for."""
    return len(query.split()) > 1 and _NO_SUBJECT.issuperset(analyzer.terms(f"{named.rest} anything"))


def _during(survey: Survey, start: datetime, end: datetime) -> Survey:
    since, until = (microseconds(at.replace(tzinfo=ZoneInfo(survey.policy.timezone))) for at in (start, end))
    return replace(survey, sieve=survey.sieve.during(since, until - 1))


async def _lift(pool: Pool, then: Survey) -> list[Match]:
    if then.sieve.wanted.since > then.sieve.wanted.latest:
        return []
    within = await in_time(then, pool.reader, then.sieve.wanted.since, then.sieve.wanted.latest)
    return await pool.draw_boosted(then, within, TIME_FACTOR)


async def _all_of(pool: Pool, then: Survey) -> list[Match]:
    views = await newest(then, pool.size) if then.sieve.wanted.since <= then.sieve.wanted.latest else []
    matches = [Match(view, TIME_FACTOR, credit_factor(view.credit, then.rules), []) for view in views]
    pool.add(matches)
    return matches
