"""Which of an agent's rules a run gets. A rule is withheld only on evidence against it."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fleetlore.memory.runs.trials import withheld_in
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.rank import query_fingerprint, verdict_weights
from fleetlore.search.rank.feedback import read_ledgers
from fleetlore.store.ledger import ONE, Verdict
from fleetlore.store.records import View
from fleetlore.store.runs import draw
from fleetlore.store.scopes import Place, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import together
from fleetlore.store.values import Escaped

_FEWEST_FAILURES = 3 * ONE
_RECENT = 20  # verdicts
_RETRIED = 0.05  # the least share of named runs that get a withheld rule


class Chosen(NamedTuple):
    shown: list[View]
    withheld: int
    on_trial: list[str] | None  # those that were left out, if any could have been


class Listed(NamedTuple):
    version: int  # of the agent's own list
    views: list[View]
    withheld: str  # as `trials.withheld_in` reads it


@script
def _read_rules(scope_ids: list[Scope], agent: Escaped, space: str) -> Listed: ...


async def read_rules(searcher: Searcher, agent: str | None) -> Listed:
    """The rules that an agent is to follow: its own, and then its teams' in each space."""
    if agent is None:
        return Listed(0, [], "0")
    reads = []
    for name, layer in searcher.layers.items():
        own = [Scope.of_learnings(agent)] * (name == searcher.space.name)
        if scopes := [*own, *map(Scope.of_team, layer.rules.teams_of(agent))]:
            reads.append(layer.space.run(_read_rules(scopes, agent, name)))
    lists, distinct = await together(reads), dict[str, View]()
    for view in (view for listed in lists for view in listed.views):
        if view.record.scope.team and not distinct.get(view.record.lookup, view).record.scope.team:
            del distinct[view.record.lookup]  # the agent's own copy could be withheld
        distinct.setdefault(view.record.lookup, view)
    return lists[0]._replace(views=[*distinct.values()])


async def failing_rules(searcher: Searcher, listed: Listed, query: str | None) -> set[str]:
    """Those that are withheld for a query or, given None, for any."""
    own, (judged_at, ids) = (
        [v for v in listed.views if v.space == searcher.space.name],
        withheld_in(listed.withheld),
    )
    failing = {r.id for r, *_ in own if r.id in ids and r.worded <= judged_at and not r.is_pinned}
    return failing | await _singled_out(searcher, own, query)


async def choose_rules(searcher: Searcher, listed: Listed, query: str) -> Chosen:
    rules, failing = listed.views, await failing_rules(searcher, listed, query)
    free = [view for view in rules if not view.record.is_pinned]
    run, trials = searcher.run, searcher.policy.rule_trials

    def is_left_out(id: str) -> bool:
        if searcher.is_held_out or not run:
            return searcher.is_held_out or id in failing
        return draw(run, id) >= max(trials, _RETRIED) if id in failing else draw(run, id) < trials

    left_out = [view.record.id for view in free if is_left_out(view.record.id)]
    is_tried = bool(free and (trials or failing or searcher.is_held_out))
    shown = [view for view in rules if view.record.id not in left_out]
    return Chosen(shown, len(failing.intersection(left_out)), left_out if is_tried else None)


async def _singled_out(searcher: Searcher, rules: Sequence[View], query: str | None) -> set[str]:
    """By recent verdicts on like queries, or on none. One that most rules of its time got is the task's."""
    counted = searcher.rules.counted
    if not any(counted(view.credit).both.bad >= _FEWEST_FAILURES for view in rules if view.credit):
        return set()
    places = [Place(view.record.scope, view.record.number) for view in rules]
    ledgers = [each.listed() for each in await searcher.space.run_for_all(read_ledgers, places)]
    judged = Counter(verdict.id for ledger in ledgers for verdict in ledger)
    written = sorted(view.record.created for view in rules)
    shared = {id for id, count in judged.items() if count > 1 and 2 * count > bisect(written, int(id, 16))}
    asked = set(query_fingerprint.of_words(query or "", searcher.analyses[0]))
    failing = set()
    for view, ledger in zip(rules, ledgers, strict=True):
        its = [v for v in ledger if v.id not in shared and verdict_weights.counts(v, searcher.rules)]
        for terms in [asked, *(_terms_of(v) for v in its if query is None and not v.good)]:
            like = [v for v in its if _is_like(v, terms)][-_RECENT:]
            good, bad = (sum(v.amount for v in like if v.good == sort) for sort in (True, False))
            if not ledger and view.credit:  # imported credit has only its totals
                good, bad, _ = counted(view.credit).plain
            if (
                not view.record.is_pinned
                and bad >= _FEWEST_FAILURES
                and (good + ONE) / (good + bad + 2 * ONE) < 1 / 3
            ):
                failing.add(view.record.id)
    return failing


def _terms_of(verdict: Verdict) -> set[bytes]:
    words = verdict.terms.partition(query_fingerprint.BAND_MARK)[0].encode()
    return {words[i : i + 4] for i in range(0, len(words), 4)}


def _is_like(verdict: Verdict, asked: set[bytes]) -> bool:
    terms = _terms_of(verdict)
    return not terms or 2 * len(terms & asked) >= len(terms)
