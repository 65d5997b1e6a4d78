"""Favours the records of the time that a query names."""

import re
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
from fleetlore.text.hygiene.grammar import is_past
from fleetlore.text.terms import analyzer
from fleetlore.text.terms.vocabulary import BASE_FORMS

TIME_FACTOR = 2.5
_NO_SUBJECT = frozenset(
    analyzer.terms("""
    after agent all anyone anything back before between change cut describe done down during everyone
    everything get give go happen hit learn list new news note off out over put read recall recap remind
    review set show shut since someone something summarise summarize summary team tell until up work wrong
    """)
)
# The places in which only a verb stands: "did we ship", "who called", "what was running".
_VERB = re.compile(
    r"\b(?:i|we|you|they|he|she|who|anyone|team|agents?)(?:'\w+)? (?:(?:have|had|all|just|not) )?[a-z]+\b"
    r"|\b(?:was|were|been) [a-z]+ing\b"
)


def named_in(searcher: Searcher, query: str) -> periods.Named | None:
    return periods.named_in(
        query,
        lambda: moment(searcher.now).astimezone(ZoneInfo(searcher.policy.timezone)).replace(tzinfo=None),
    )


async def favour(candidates: Candidates, named: periods.Named) -> set[tuple[str, str]]:
    """Adds that time's best records to the candidates, with more relevance, and says which they are."""
    favoured = set()
    for start, end in named.spans:
        then = _during(candidates.searcher, start, end)
        matches = await _lift(candidates, then)
        if _asks_for_everything(candidates.searcher.query, named):
            for match in matches:  # those with the verb come before the rest of their time
                match.relevance += TIME_FACTOR
            candidates.add(matches)
            matches += await _all_of(candidates, then)
        favoured |= {match.view.identity for match in matches}
    return favoured


def _asks_for_everything(query: str, named: periods.Named) -> bool:
    """Whether it has no subject: only a time, and perhaps verbs. A lone figure is a word to search for."""
    if len(query.split()) == 1 and any(map(str.isdigit, query)):
        return False
    rest = [word.strip("?!.,") for word in _VERB.sub("", named.rest).split()]
    nouns = [word for word in rest if not (is_past(word) or word in BASE_FORMS) or word.title() in query[1:]]
    return _NO_SUBJECT.issuperset(analyzer.terms(" ".join([*nouns, "anything"])))


def _during(searcher: Searcher, start: datetime, end: datetime) -> Searcher:
    since, until = (
        microseconds(at.replace(tzinfo=ZoneInfo(searcher.policy.timezone))) for at in (start, end)
    )
    return replace(searcher, sieve=searcher.sieve.during(since, until - 1))


async def _lift(candidates: Candidates, then: Searcher) -> list[Match]:
    if then.sieve.wanted.since > then.sieve.wanted.latest:
        return []
    within = await in_time(candidates.reader, then.sieve.wanted.since, then.sieve.wanted.latest)
    return await candidates.draw_boosted(then, within, TIME_FACTOR)


async def _all_of(candidates: Candidates, then: Searcher) -> list[Match]:
    views = await newest(then, candidates.size) if then.sieve.wanted.since <= then.sieve.wanted.latest else []
    matches = [Match(view, TIME_FACTOR, credit_factor(view, then), []) for view in views]
    candidates.add(matches)
    return matches
