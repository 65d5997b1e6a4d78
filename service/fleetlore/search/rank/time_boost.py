"""Favours the records of the time that a query names."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from fleetlore.search.index.masks import in_time
from fleetlore.search.index.newest import newest
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.rank.candidates import Candidates
from fleetlore.search.rank.top_k import Match, credit_factor
from fleetlore.store.records import microseconds, moment
from fleetlore.text import periods
from fleetlore.text.terms import analyzer

TIME_FACTOR = 2.5
_NO_SUBJECT = frozenset(
    analyzer.terms("""
    after all anything before between change done during everything go happen learn list new news note
    over show since summarize summary tell until up work
    """)
)


def named_in(searcher: Searcher, query: str) -> periods.Named | None:
    return periods.named_in(
        query,
        lambda: moment(searcher.now).astimezone(ZoneInfo(searcher.policy.timezone)).replace(tzinfo=None),
    )


async def favour(candidates: Candidates, named: periods.Named) -> set[str]:
    """Adds that time's best records to the candidates, with more relevance, and gives their ids."""
    favoured = set()
    for start, end in named.spans:
        then = _during(candidates.searcher, start, end)
        matches = await _lift(candidates, then)
        if _asks_for_everything(candidates.searcher.query, named):
            matches += await _all_of(candidates, then)
        favoured |= {match.view.record.id for match in matches}
    return favoured


def _asks_for_everything(query: str, named: periods.Named) -> bool:
    """As "What happened yesterday?" does. One word alone is a word to search for."""
    return len(query.split()) > 1 and _NO_SUBJECT.issuperset(analyzer.terms(f"{named.rest} anything"))


def _during(searcher: Searcher, start: datetime, end: datetime) -> Searcher:
    since, until = (
        microseconds(at.replace(tzinfo=ZoneInfo(searcher.policy.timezone))) for at in (start, end)
    )
    return replace(searcher, sieve=searcher.sieve.during(since, until - 1))


async def _lift(candidates: Candidates, then: Searcher) -> list[Match]:
    if then.sieve.wanted.since > then.sieve.wanted.latest:
        return []
    within = await in_time(then, candidates.reader, then.sieve.wanted.since, then.sieve.wanted.latest)
    return await candidates.draw_boosted(then, within, TIME_FACTOR)


async def _all_of(candidates: Candidates, then: Searcher) -> list[Match]:
    views = await newest(then, candidates.size) if then.sieve.wanted.since <= then.sieve.wanted.latest else []
    matches = [Match(view, TIME_FACTOR, credit_factor(view.credit, then.rules), []) for view in views]
    candidates.add(matches)
    return matches
