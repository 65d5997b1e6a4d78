"""Recall as `docs/recall.md` describes it, over every record and with no index."""

import math
from collections import Counter

from fleetlore.contract.filters import satisfies
from fleetlore.search.lexical.bm25 import K1, NEIGHBOUR_SHARE, B, credit_factor
from fleetlore.store.records import Stored
from fleetlore.store.space import Space
from fleetlore.store.values import pairs


class PlainScorer:
    """For records whose words are their own terms."""

    async def read(self, world, memory, partition):
        self.places = {}
        page = await memory.list_records(limit=1000)
        self.records = page.records + (await memory.list_records(partition=partition, limit=1000)).records
        base = world.store.keys.root("default") + "0:"
        async for scope, *_ in Space(world.store, "default").scopes():
            for number, blob in pairs(await world.store.command(base, "HGETALL", f"{base}{scope}:records")):
                stored = Stored.from_reply([scope.encode(), int(number), blob, b""])
                self.places[stored.id] = scope, stored.number, stored.has("follows")
        return self

    async def best(self, memory, query, k, min_relevance=0, **filters):
        """The highest scores, and every record's that the filters leave."""
        relevance = self._relevance(query.split())
        scores = {
            record.id: relevance[record.id] * credit_factor(record.credit.mean)
            for record in self.records
            if relevance[record.id] >= max(min_relevance, 1e-9) and await _fits(memory, record, **filters)
        }
        return sorted(scores.values(), reverse=True)[:k], scores

    def _relevance(self, terms):
        words = {record.id: _words(record) for record in self.records}
        mean = sum(len(record.text.split()) for record in self.records) / len(self.records)
        having = {term: sum(term in each for each in words.values()) for term in terms}
        rarity = {term: math.log(1 + (len(words) - n + 0.5) / (n + 0.5)) for term, n in having.items()}
        own = {}
        for record in self.records:
            damping = K1 * (1 - B + B * len(record.text.split()) / mean)
            gains = (rarity[t] * words[record.id][t] / (words[record.id][t] + damping) for t in terms)
            own[record.id] = sum(gains) * (K1 + 1) / sum(rarity.values())
        lifted, at = dict(own), {self.places[id][:2]: id for id in own}
        for (scope, number), id in at.items():
            before = at.get((scope, number - 1))
            if before and self.places[id][2] and own[id] and own[before]:
                for one, other in ((id, before), (before, id)):
                    lifted[one] = max(lifted[one], own[one] + NEIGHBOUR_SHARE * (own[other] - own[one]))
        return lifted


def _words(record):
    words = Counter(record.text.split())
    for variant in record.variants or ():
        words = Counter({**Counter(variant.split()), **words})
    return words


async def _fits(memory, record, tags=(), not_tags=(), where=None, author=None, since=None, until=None):
    if not set(tags) <= set(record.tags) or set(not_tags) & set(record.tags):
        return False
    if where and not satisfies(record.metadata, where):
        return False
    if not (author or since):
        return True
    detail = await memory.get(record.id)
    authors = {each.agent_id for each in (record, *(detail.contributions or ()), *(detail.statements or ()))}
    times = [each.occurred_at or each.created_at for each in detail.contributions or [record]]
    return author in authors if author else any(since <= at <= until for at in times)
