"""Finds the records that best answer a query, among those that a searcher may see."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from fleetlore.contract.arguments import Kind
from fleetlore.contract.caller import Caller
from fleetlore.contract.recall import WhyLexical
from fleetlore.search.index.credit_levels import read_levels
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.masks import buckets_for, mask_for
from fleetlore.search.index.newest import newest
from fleetlore.search.index.searcher import Outdated, Searcher, layers_for, searcher_of
from fleetlore.search.lexical.matching import Matching, Query
from fleetlore.search.lexical.relevance import Relevance
from fleetlore.search.rank import exploration, reranker, self_praise, time_boost
from fleetlore.search.rank.candidates import Candidates
from fleetlore.search.rank.contradictions import Rivalry
from fleetlore.search.rank.outcomes import Outcomes
from fleetlore.search.rank.top_k import Match, credit_factor
from fleetlore.search.semantic.nearest import Nearness
from fleetlore.store.conventions import USUAL, conventions_of
from fleetlore.store.space import Space

T = TypeVar("T")

_TRIES = 3
_MOST_BUCKETS = 64  # that a survey brings


class Found(NamedTuple):
    matches: list[Match]
    why_lexical: WhyLexical | None
    unembedded: int = 0
    reranked: bool = False
    outcomes: Outcomes | None = None


async def search(
    space: Space, caller: Caller, filters: Filters, text: str, read: Callable[[Searcher, Query], Awaitable[T]]
) -> T:
    """Calls `read`, and calls it again if its survey was out of date or a record moved meanwhile."""
    query = Query(text, (space.store.conventions.get(space.root, USUAL).languages,))
    buckets = b"".join(dict.fromkeys([*query.buckets(), *buckets_for(filters)][:_MOST_BUCKETS]))
    layers, tries = layers_for(space, caller, filters, buckets), 0
    while True:
        searcher = await searcher_of(layers, filters, may_presume=not tries)
        tries += 1
        if searcher.analyses != query.analyses:
            query, space.store.conventions[space.root] = (
                Query(text, searcher.analyses),
                conventions_of(searcher.policy),
            )
        try:
            result = await read(searcher, query)
            await searcher.confirm()
        except Outdated:
            continue
        if not searcher.raced or tries > _TRIES:
            return result
        for layer in layers.values():  # a record may have been missed at both its old place and its new one
            layer.is_surveyed = False


async def best(searcher: Searcher, query: Query, k: int, of_each_kind: int = 0) -> Found:
    """The `k` best by relevance times credit, and then the best few of any kind that they crowd out."""
    least = searcher.sieve.filters.min_relevance or 0
    if not query.terms:
        found = await latest(searcher, k, of_each_kind)
        return found._replace(matches=[]) if least else found
    if not searcher.scopes and not searcher.policy.semantic:
        return Found([], "off")
    searcher.query, named = query.text, time_boost.named_in(searcher, query.text)
    reader = await searcher.reader()
    mask = await mask_for(searcher, reader)  # first, so that a record which moves meanwhile is not missed
    levels = await read_levels(reader.sections)
    matching = Matching(searcher, reader)
    await matching.read(query)
    evidence = await matching.evidence(mask, named.words if named else ())
    near = Nearness(searcher, reader, mask)
    if searcher.policy.semantic:
        await near.search(query.text, Relevance(evidence, reader))

    # The model may be an endpoint, which gets a space's records only if that space allows it.
    reranks = searcher.policy.rerank and all(each.layer.rules.policy.rerank for each in reader.sections)
    model = await reranker.ready_for(searcher.space.store) if reranks else None
    size = max(k, reranker.CANDIDATES) if model else k
    rivalry = Rivalry()
    while True:
        ranked = Relevance(evidence, reader, near.closeness)
        # A model may yet lift a record above `least`.
        candidates = Candidates(
            searcher, reader, matching, near, mask, ranked, levels, size, 0 if model else least
        )
        await candidates.learn(k)
        if not model:
            rivalry.expect_rivals(candidates)
        parts = _expect_crowded_out(candidates, k, of_each_kind)
        top = await candidates.draw_best()
        # A vector set gives its nearest records, and filters or bad credit may have ruled those out.
        if not near.horizon or sum(match.score >= near.horizon for match in top) == size:
            break
        await near.widen()

    of_named_time = await time_boost.favour(candidates, named) if named else ()
    await rivalry.draw_rivals(candidates)
    await self_praise.draw_rivals(candidates)
    matches = candidates.best(size if model else None)
    reranked = model is not None and await model.rerank(query.text, matches)
    rivalry.prefer_later(matches, of_named_time)
    self_praise.bound(candidates, matches)
    matches = [match for match in matches if match.relevance >= least]
    matches.sort(key=lambda match: match.score, reverse=True)
    if searcher.policy.exploration:
        matches = await exploration.sometimes_reordered(candidates, matches)
    matches = matches[:k]
    for kind in _crowded_out(searcher, _kinds(matches), k, of_each_kind):
        part = parts.get(kind) or candidates.of_kind(kind, of_each_kind)
        await part.draw_best()
        if named:
            await time_boost.favour(part, named)
        matches = _joined(matches, [match for match in part.best(of_each_kind) if match.relevance >= least])
    outcomes = await candidates.outcomes() if searcher.run else None
    return Found(matches, near.why_lexical, near.unembedded, reranked, outcomes)


async def latest(searcher: Searcher, k: int, of_each_kind: int = 0) -> Found:
    """What a recall without a word gives."""
    views = await newest(searcher, k)
    matches = [Match(view, 0.0, credit_factor(view, searcher), []) for view in views]
    for kind in _crowded_out(searcher, _kinds(matches), k, of_each_kind):
        matches = _joined(matches, (await latest(searcher.of_kind(kind), of_each_kind)).matches)
    return Found(matches, "no_query" if searcher.policy.semantic else "off")


def _expect_crowded_out(candidates: Candidates, k: int, least: int) -> dict[Kind, Candidates]:
    """The candidates of each kind that the best will probably crowd out. They are fetched with the best."""
    searcher, reader = candidates.searcher, candidates.reader
    if not least or len({scope.id.kind for scope in searcher.scopes}) < 2:
        return {}
    kinds = [reader.section_at(place).seen.id.kind for place in candidates.likely(k).tolist()]
    parts = {kind: candidates.of_kind(kind, least) for kind in _crowded_out(searcher, kinds, k, least)}
    for part in parts.values():
        searcher.expect(reader.records_at(part.likely(least)))
    return parts


def _crowded_out(searcher: Searcher, kinds: list[Kind], k: int, least: int) -> list[Kind]:
    """The kinds with fewer than `least` hits in a full result. `kinds` has the kind of each hit."""
    if not least or len(kinds) < k:
        return []
    return sorted({scope.id.kind for scope in searcher.scopes if kinds.count(scope.id.kind) < least})


def _kinds(matches: list[Match]) -> list[Kind]:
    return [match.view.record.scope.kind for match in matches]


def _joined(matches: list[Match], more: list[Match]) -> list[Match]:
    ids = {match.view.identity for match in matches}
    return matches + [match for match in more if match.view.identity not in ids]
