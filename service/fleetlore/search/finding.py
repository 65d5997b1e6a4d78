"""Finds the records that best answer a query, among those that a survey may see."""

from collections import Counter
from typing import NamedTuple

from fleetlore.contract.arguments import Kind
from fleetlore.contract.recall import WhyLexical
from fleetlore.search import exploring, self_praise, timing
from fleetlore.search.choosing import Match, credit_factor
from fleetlore.search.filtering import mask_for
from fleetlore.search.levels import read_levels
from fleetlore.search.matching import Matching
from fleetlore.search.newest import newest
from fleetlore.search.pool import Pool
from fleetlore.search.query import terms_of
from fleetlore.search.relevance import Relevance
from fleetlore.search.reranking import reranker
from fleetlore.search.semantic import Nearness
from fleetlore.search.superseding import Rivalry
from fleetlore.search.survey import Survey


class Found(NamedTuple):
    matches: list[Match]
    why_lexical: WhyLexical | None
    unembedded: int = 0
    reranked: bool = False


async def best(survey: Survey, query: str, k: int, of_each_kind: int = 0) -> Found:
    """The `k` best by relevance times credit, and then the best few of any kind that they crowd out."""
    if not (terms := terms_of(query, tuple(survey.analyses))):
        return await latest(survey, k, of_each_kind)
    if not survey.scopes and not survey.policy.semantic:
        return Found([], "off")
    survey.query, named = query, timing.named_in(survey, query)
    reader = await survey.reader()
    mask = await mask_for(survey, reader)  # first, so that a record which moves meanwhile is not missed
    levels = await read_levels(survey.space, reader.sections)
    matching = Matching(survey, reader)
    await matching.read(terms)
    evidence = await matching.evidence(mask, named.words if named else ())
    near = Nearness(survey, reader, mask)
    if survey.policy.semantic:
        await near.search(query, Relevance(evidence, reader))

    model = await reranker.ready_for(survey.space.store) if survey.policy.rerank else None
    size = max(k, reranker.CANDIDATES) if model else k
    least = survey.sieve.filters.min_relevance or 0
    while True:
        ranked = Relevance(evidence, reader, near.closeness)
        # A model may yet lift a record above `least`.
        pool = Pool(survey, reader, matching, near, mask, ranked, levels, size, 0 if model else least)
        top = await pool.draw_best()
        # A vector set gives its nearest records, and filters or bad credit may have ruled those out.
        if not near.horizon or sum(match.score >= near.horizon for match in top) == size:
            break
        await near.widen()

    of_named_time = await timing.favour(pool, named) if named else ()
    rivalry = Rivalry()
    if not model:
        await rivalry.draw_rivals(pool)
    await self_praise.draw_rivals(pool)
    matches = pool.best(size if model else None)
    reranked = model is not None and await model.rerank(query, matches)
    rivalry.prefer_later(matches, of_named_time)
    self_praise.bound(pool, matches)
    matches = [match for match in matches if match.relevance >= least]
    matches.sort(key=lambda match: match.score, reverse=True)
    if survey.policy.exploration:
        matches = await exploring.sometimes_reordered(pool, matches)
    matches = matches[:k]
    for kind in _crowded_out(survey, matches, k, of_each_kind):
        part = await pool.of_kind(kind, of_each_kind)
        if named:
            await timing.favour(part, named)
            survey.raced |= part.survey.raced
        matches = _joined(matches, part.best(of_each_kind))
    return Found(matches, near.why_lexical, near.unembedded, reranked)


async def latest(survey: Survey, k: int, of_each_kind: int = 0) -> Found:
    """What a recall without a word gives."""
    views = await newest(survey, k)
    matches = [Match(view, 0.0, credit_factor(view.credit, survey.rules), []) for view in views]
    for kind in _crowded_out(survey, matches, k, of_each_kind):
        matches = _joined(matches, (await latest(survey.of_kind(kind), of_each_kind)).matches)
    return Found(matches, "no_query" if survey.policy.semantic else "off")


def _crowded_out(survey: Survey, matches: list[Match], k: int, least: int) -> list[Kind]:
    if not least or len(matches) < k:
        return []
    counts = Counter(match.view.record.scope.kind for match in matches)
    return sorted({scope.id.kind for scope in survey.scopes if counts[scope.id.kind] < least})


def _joined(matches: list[Match], more: list[Match]) -> list[Match]:
    ids = {match.view.record.id for match in matches}
    return matches + [match for match in more if match.view.record.id not in ids]
