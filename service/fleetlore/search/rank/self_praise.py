"""Keeps an author's unwarranted praise from lifting a record above a similar one that others approved."""

from fleetlore.search.index.searcher import Searcher
from fleetlore.search.lexical import bm25
from fleetlore.search.rank.candidates import Candidates
from fleetlore.search.rank.top_k import Match
from fleetlore.store.credit import Sorts, Tally

_ENOUGH_GRADERS = 3
_LIKE = 0.5  # a record is like another if it has this share of the other's relevance
_RIVALS = 32  # beyond the hits, the most that are read to find such a record
_JUST_BELOW = 0.999


async def draw_rivals(candidates: Candidates) -> None:
    """Self-praised hits may have crowded out the record that they have to stay behind."""
    searcher = candidates.searcher
    if praised := [match for match in candidates.best() if _has_own_praise(match, searcher)]:
        await candidates.draw_credited(
            _LIKE * min(match.relevance - match.lesson.learned for match in praised), _RIVALS
        )


def bound(candidates: Candidates, matches: list[Match]) -> None:
    """Lowers the credit factor of each match that only its author's praise puts ahead."""
    searcher = candidates.searcher
    if not (praised := [match for match in matches if _has_own_praise(match, searcher)]):
        return
    proven = [match for match in matches if _is_proven(match, searcher)]
    best = max(match.relevance - match.lesson.learned for match in matches)
    for match in praised if proven else ():
        least = _LIKE * (match.relevance - match.lesson.learned or best)
        passed = [each.score for each in proven if each.relevance >= least and each.score < match.score]
        if passed:
            unpraised = _unpraised(candidates, match)
            if ahead := [score for score in passed if score >= unpraised]:
                match.factor = _JUST_BELOW * min(ahead) / match.relevance


def _authors(match: Match) -> set[str | None]:
    return {match.view.record.author, match.view.record.writer}


def _own_praise(match: Match, searcher: Searcher) -> Sorts:
    """The good verdicts without a warrant that a record's trusted authors gave it."""
    graders, rules = match.view.credit.graders(), searcher.rules_for(match.view)
    own = [graders[author] for author in _authors(match) if author in graders and rules.trusts(author)]
    return Sorts(
        *(Tally(sum(each.good - each.warranted for each in sort)) for sort in zip(*own, strict=True))
    )


def _has_own_praise(match: Match, searcher: Searcher) -> bool:
    if not match.view.credit or searcher.rules_for(match.view).policy.credit_requires_warrant:
        return False
    is_graded = any(map(match.view.credit.may_have_grader, _authors(match)))
    return is_graded and _own_praise(match, searcher).both.good > 0


def _is_proven(match: Match, searcher: Searcher) -> bool:
    authors, rules = _authors(match), searcher.rules_for(match.view)
    others = [
        sorts.both
        for who, sorts in match.view.credit.graders().items()
        if who not in authors and rules.trusts(who)
    ]
    return sum(each.good > each.bad for each in others) >= _ENOUGH_GRADERS


def _unpraised(candidates: Candidates, match: Match) -> float:
    """Its score without its author's praise."""
    searcher, lesson = candidates.searcher, candidates.lesson_without(match, _authors(match))
    counted = searcher.rules_for(match.view).counted(match.view.credit)
    plain = counted.plain.plus(_own_praise(match, searcher).plain, -1)
    relevance = match.relevance - match.lesson.learned + lesson.learned
    return relevance * bm25.credit_factor(plain.mean) * lesson.factor
