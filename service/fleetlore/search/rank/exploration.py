"""Gives a record that has not been tried for a query its chance, beside a rival that has proved itself."""

import random

from fleetlore.search.rank.candidates import Candidates
from fleetlore.search.rank.top_k import Match
from fleetlore.store.ledger import ONE

_TRIES = 3  # a record is untried until it has about this many verdicts
_RELEVANT = 0.5  # of the best record's own relevance
_CANDIDATES = 20


async def sometimes_reordered(candidates: Candidates, matches: list[Match]) -> list[Match]:
    if (
        not matches
        or random.random() >= candidates.searcher.policy.exploration
        or _is_untried(candidates, matches[0])
    ):
        return matches
    least = max(
        _RELEVANT * max(map(_own, matches)), candidates.searcher.sieve.filters.min_relevance or 0, 1e-6
    )
    rivals = await candidates.draw_relevant(least, _CANDIDATES)
    outdated = {(match.view.space, match.replaces) for match in matches}
    untried = [m for m in rivals if _is_untried(candidates, m) and m.view.identity not in outdated]
    if not untried:
        return matches
    (chosen,) = random.choices(untried, [_own(match) ** 4 for match in untried])
    chosen.explored = True
    return [chosen, *(match for match in matches if match.view.identity != chosen.view.identity)]


def _own(match: Match) -> float:
    return match.relevance - match.lesson.learned


def _is_untried(candidates: Candidates, match: Match) -> bool:
    good, bad, _ = candidates.searcher.rules_for(match.view).counted(match.view.credit).plain
    return (good + bad) / ONE + match.lesson.tried < _TRIES - 0.5
