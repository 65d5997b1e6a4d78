"""Finds the best or the newest records among those that a survey may see."""

import heapq
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.memory.records import ranking_mean
from fleetlore.memory.semantic import Nearness, WhyLexical
from fleetlore.memory.survey import LATEST, Place, Survey
from fleetlore.store import index
from fleetlore.store.reading import IndexReader
from fleetlore.store.scripts import Script
from fleetlore.store.space import pairs
from fleetlore.text import ranking, tokens

_ORDER = Script("order")
_MAX_QUERY_TERMS = 256
_FETCH_LIMIT = 200
_PAGE = 2048
# The index holds a credited record's Beta mean as a level from 1 to 255, and 0 for no credit.
_FACTORS = np.array([1, *map(ranking.credit_factor, np.linspace(0.5 / 254, 1, 255))], np.float32)
_FACTORS_AT_BEST = np.array([_FACTORS[0], *[_FACTORS[-1]] * 255], np.float32)
_LEVEL_ERROR = 0.98


@dataclass
class Match:
    view: list[Any]
    relevance: float
    factor: float
    terms: list[str]
    closeness: float | None = None

    @property
    def score(self) -> float:
        return self.relevance * self.factor


class Found(NamedTuple):
    matches: list[Match]
    why_lexical: WhyLexical | None
    unembedded: int = 0


def _reader(survey: Survey) -> IndexReader:
    blocks = ((scope.id, block) for scope in survey.scopes for block in scope.blocks)
    return IndexReader(survey.space, survey.epoch, blocks)


def _id(view: list[Any]) -> bytes:
    id: bytes = view[2].partition(b" ")[0]
    return id


async def best(survey: Survey, query: str, k: int) -> Found:
    """The `k` best matches by relevance times credit."""
    terms = survey.terms = tokens.query_terms(query)[:_MAX_QUERY_TERMS]
    if not (terms and survey.scopes) and not survey.policy.semantic:
        return Found([], "off")
    reader = _reader(survey)
    found = await reader.read(terms, survey.tags)
    mask = await _in_time(survey, reader)
    if found.tagged is not None:
        mask = found.tagged if mask is None else mask & found.tagged
    near = Nearness(survey, reader, mask)
    if survey.policy.semantic:
        await near.search(query)

    records = sum(scope.records for scope in survey.scopes)
    mean_length = sum(scope.length for scope in survey.scopes) / max(records, 1)
    while True:
        ranked = ranking.Relevance(found.postings, records, mean_length, near.closeness)
        places, relevance = ranked.places, ranked.scores
        if mask is not None:
            kept = np.flatnonzero(mask[places])
            places, relevance = places[kept], relevance[kept]
        top = await _top(survey, reader, places, relevance, found.levels, k)
        # A vector set gives its nearest records, and filters or bad credit may have ruled those out.
        if not near.horizon or sum(match.score >= near.horizon for match in top.values()) == k:
            break
        await near.widen()

    for place, match in top.items():
        match.terms = [terms[number] for number in ranked.terms_at(place)]
        if near.closeness is not None:
            match.closeness = float(near.closeness[place])
    return Found(list(top.values()), near.why_lexical, near.unembedded)


async def _top(
    survey: Survey,
    reader: IndexReader,
    places: ranking.Places,
    relevance: ranking.Scores,
    levels: NDArray[np.uint8],
    k: int,
) -> dict[int, Match]:
    """The best `k` by place, best first. Fetches only the records that may be among them."""
    # Levels count every verdict. Where the policy counts only some, any credited record may be the best.
    policy = survey.policy
    selective = policy.credit_requires_warrant or policy.trusted_graders
    factors, slack = (_FACTORS_AT_BEST, 1.0) if selective else (_FACTORS, _LEVEL_ERROR)
    hopes = relevance * factors.take(levels[places])
    matches: dict[bytes, tuple[int, Match]] = {}
    for batch in ranking.best_first(hopes, k, _FETCH_LIMIT):
        if len(matches) >= k:
            to_beat = heapq.nlargest(k, ((match.score, place) for place, match in matches.values()))[-1]
            if (float(hopes[batch[0]]) * slack, int(places[batch[0]])) < to_beat:
                break
        views = await survey.fetch(reader.records_at(places[batch]))
        for view, place, score in zip(views, places[batch].tolist(), relevance[batch].tolist(), strict=True):
            if view:
                factor = ranking.credit_factor(ranking_mean(view[3], policy)) if view[3] else 1.0
                matches.setdefault(_id(view), (place, Match(view, score, factor, [])))
    return dict(heapq.nlargest(k, matches.values(), key=lambda found: (found[1].score, found[0])))


async def _in_time(survey: Survey, reader: IndexReader) -> NDArray[np.bool_] | None:
    """The places within a narrow time range. A wide one is left to `fetch`, which checks every record."""
    if (survey.since, survey.until) == (0, LATEST):
        return None
    mask = np.zeros(reader.size, np.bool_)
    for scope in survey.scopes:
        page = await _order(survey, scope.id, survey.until, _PAGE)
        if len(page) < _PAGE:
            places = [reader.place_of(scope.id, number) for _, _, number in page]
            mask[[place for place in places if place is not None]] = True
        else:
            size = index.block_size(scope.id)
            first = reader.place_of(scope.id, scope.blocks[0] * size) or 0
            mask[first : first + size * len(scope.blocks)] = True
    return mask


async def _order(survey: Survey, scope: str, until: int, count: int) -> list[tuple[int, str, int]]:
    """Time, scope and number of a scope's newest records up to `until`."""
    flat = await survey.space.run(_ORDER, scope, survey.since, until, count)
    return [(int(float(at)), scope, int(member.split()[0])) for member, at in pairs(flat)]


Position = tuple[int, str]  # a record's time and scope; times are unique within a scope


async def newest(survey: Survey, k: int, after: Position | None = None) -> list[tuple[Position, list[Any]]]:
    """The `k` newest records, or the next `k` after a position."""
    if not survey.scopes:
        return []
    after = after or (LATEST, "")
    reader = _reader(survey)
    tagged = (await reader.read([], survey.tags, levels=False)).tagged if survey.tags else None
    if tagged is not None and len(places := np.flatnonzero(tagged)) <= _FETCH_LIMIT * 5:
        return await _newest_of(survey, reader.records_at(places), k, after)

    found: list[tuple[Position, list[Any]]] = []
    for scope in survey.scopes:
        until, wanted = min(survey.until, after[0] - (scope.id >= after[1])), len(found) + k
        count = k if tagged is None else _PAGE
        while len(found) < wanted and (page := await _order(survey, scope.id, until, count)):
            numbers = [
                (scope.id, number)
                for _, _, number in page
                if tagged is None
                or ((place := reader.place_of(scope.id, number)) is not None and tagged[place])
            ]
            for i in range(0, len(numbers), step := min(k, _FETCH_LIMIT)):
                if len(found) < wanted:
                    found += await _newest_of(survey, numbers[i : i + step], k, after)
            if len(page) < count:
                break
            until = page[-1][0] - 1
    return _distinct_newest(found, k)


async def _newest_of(
    survey: Survey, places: list[Place], k: int, after: Position
) -> list[tuple[Position, list[Any]]]:
    found = []
    for i in range(0, len(places), _FETCH_LIMIT):
        for view in await survey.fetch(places[i : i + _FETCH_LIMIT]):
            if view and (position := (int(view[2].split(b" ", 2)[1]), view[0].decode())) < after:
                found.append((position, view))
    return _distinct_newest(found, k)


def _distinct_newest(found: list[tuple[Position, list[Any]]], k: int) -> list[tuple[Position, list[Any]]]:
    # A record that was merged or moved during the read can be found twice.
    return heapq.nlargest(k, {_id(item[1]): item for item in found}.values(), key=lambda item: item[0])
