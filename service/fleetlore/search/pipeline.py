"""Finds the records that best answer a query, among those that a searcher may see."""

from collections import Counter
from typing import NamedTuple

from fleetlore.contract.arguments import Kind
from fleetlore.contract.recall import WhyLexical
from fleetlore.search.index.credit_levels import read_levels
from fleetlore.search.index.masks import mask_for
from fleetlore.search.index.newest import newest
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.lexical.matching import Matching
from fleetlore.search.lexical.relevance import Relevance
from fleetlore.search.rank import exploration, reranker, self_praise, time_boost
from fleetlore.search.rank.candidates import Candidates
from fleetlore.search.rank.contradictions import Rivalry
from fleetlore.search.rank.outcomes import Outcomes
from fleetlore.search.rank.top_k import Match, credit_factor
from fleetlore.search.semantic.nearest import Nearness
from fleetlore.text.terms.query import terms_of


class Found(NamedTuple):
    matches: list[Match]
    why_lexical: WhyLexical | None
    unembedded: int = 0
    reranked: bool = False
    outcomes: Outcomes | None = None


async def best(searcher: Searcher, query: str, k: int, of_each_kind: int = 0) -> Found:
    """The `k` best by relevance times credit, and then the best few of any kind that they crowd out."""
    if not (terms := terms_of(query, tuple(searcher.analyses))):
        return await latest(searcher, k, of_each_kind)
    if not searcher.scopes and not searcher.policy.semantic:
        return Found([], "off")
    searcher.query, named = query, time_boost.named_in(searcher, query)
    reader = await searcher.reader()
    mask = await mask_for(searcher, reader)  # first, so that a record which moves meanwhile is not missed
    levels = await read_levels(searcher.space, reader.sections)
    matching = Matching(searcher, reader)
    await matching.read(terms)
    evidence = await matching.evidence(mask, named.words if named else ())
    near = Nearness(searcher, reader, mask)
    if searcher.policy.semantic:
        await near.search(query, Relevance(evidence, reader))

    model = await reranker.ready_for(searcher.space.store) if searcher.policy.rerank else None
    size = max(k, reranker.CANDIDATES) if model else k
    least = searcher.sieve.filters.min_relevance or 0
    while True:
        ranked = Relevance(evidence, reader, near.closeness)
        # A model may yet lift a record above `least`.
        candidates = Candidates(
            searcher, reader, matching, near, mask, ranked, levels, size, 0 if model else least
        )
        top = await candidates.draw_best()
        # A vector set gives its nearest records, and filters or bad credit may have ruled those out.
        if not near.horizon or sum(match.score >= near.horizon for match in top) == size:
            break
        await near.widen()

    of_named_time = await time_boost.favour(candidates, named) if named else ()
    rivalry = Rivalry()
    if not model:
        await rivalry.draw_rivals(candidates)
    await self_praise.draw_rivals(candidates)
    matches = candidates.best(size if model else None)
    reranked = model is not None and await model.rerank(query, matches)
    rivalry.prefer_later(matches, of_named_time)
    self_praise.bound(candidates, matches)
    matches = [match for match in matches if match.relevance >= least]
    matches.sort(key=lambda match: match.score, reverse=True)
    if searcher.policy.exploration:
        matches = await exploration.sometimes_reordered(candidates, matches)
    matches = matches[:k]
    for kind in _crowded_out(searcher, matches, k, of_each_kind):
        part = await candidates.of_kind(kind, of_each_kind)
        if named:
            await time_boost.favour(part, named)
            searcher.raced |= part.searcher.raced
        matches = _joined(matches, part.best(of_each_kind))
    return Found(matches, near.why_lexical, near.unembedded, reranked, candidates.outcomes)


async def latest(searcher: Searcher, k: int, of_each_kind: int = 0) -> Found:
    """What a recall without a word gives."""
    views = await newest(searcher, k)
    matches = [Match(view, 0.0, credit_factor(view.credit, searcher.rules), []) for view in views]
    for kind in _crowded_out(searcher, matches, k, of_each_kind):
        matches = _joined(matches, (await latest(searcher.of_kind(kind), of_each_kind)).matches)
    return Found(matches, "no_query" if searcher.policy.semantic else "off")


def _crowded_out(searcher: Searcher, matches: list[Match], k: int, least: int) -> list[Kind]:
    if not least or len(matches) < k:
        return []
    counts = Counter(match.view.record.scope.kind for match in matches)
    return sorted({scope.id.kind for scope in searcher.scopes if counts[scope.id.kind] < least})


def _joined(matches: list[Match], more: list[Match]) -> list[Match]:
    ids = {match.view.record.id for match in matches}
    return matches + [match for match in more if match.view.record.id not in ids]
