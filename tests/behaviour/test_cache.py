"""What a process keeps of the index, and what it leaves unscored, never changes a recall's answer."""

import asyncio
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from fleetlore import Memory
from fleetlore.contract.caller import Caller
from fleetlore.errors import FleetloreError, InvalidArgument
from fleetlore.search.index import cache
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.searcher import open_searcher
from fleetlore.search.lexical import maxscore, relevance
from fleetlore.store.scopes import Scope
from fleetlore.store.space import Space
from tests.behaviour.plain_scorer import PlainScorer
from tests.servers import Server
from tests.world import RealWorld

WORDS = [f"{letter}{letter}{n}" for n, letter in enumerate("ghjklmnpqrstvwxz", 10)]
WEIGHTS = [1 / (rank + 1) for rank in range(len(WORDS))]
MARCH = datetime(2020, 3, 1, tzinfo=UTC)
VALUES = [0, 1, 2, -2.5, 0.1, 10**9 + 1, 10**9 + 2, True, "1", "acme", "2031-03-04", "2031-03-04T10:00"]


@pytest.fixture(autouse=True)
def always_pruned(monkeypatch):
    monkeypatch.setattr(relevance, "WORTH_PRUNING", 0)
    monkeypatch.setattr(maxscore, "_SAMPLE", 1)


async def nearly_fill_blocks(world):
    """Leaves each scope's last block room for two more records, so that a few records span many blocks."""
    async for scope, *_ in Space(world.store, "default").scopes():
        prefix, size = f"{world.store.keys.root('default')}0:{scope}:", Scope(scope).block_size
        taken = int(await world.store.command(prefix, "HGET", prefix + "state", "next"))
        if (unused := -taken % size - 2) > 0:
            await world.store.command(prefix, "HINCRBY", prefix + "state", "next", unused)
            await world.store.command(prefix, "HINCRBY", prefix + "blocks", taken // size, unused << 16)


def snapshot(world):
    pattern = f"{world.store.keys.prefix}:*"
    return [{key: client.dump(key) for key in client.scan_iter(pattern, 5000)} for client in world.clients]


def go_back_to(world, saved):
    """As a failover to a replica that lags does, behind a proxy that keeps the connections open."""
    for client, later, earlier in zip(world.clients, snapshot(world), saved, strict=True):
        for key in later:
            client.delete(key)
        for key, value in earlier.items():
            if value and b":once:" not in key:
                client.restore(key, 0, value)


class Writer:
    def __init__(self, world, chance):
        self.world, self.chance, self.said, self.ids = world, chance, [], []
        self.memory = world.connect(agent_id="ann")

    async def add(self):
        chance = self.chance
        text = " ".join(chance.choices(WORDS, WEIGHTS, k=chance.randint(1, 9)))
        memory = self.memory.using(agent_id=chance.choices(["ann", "bo b", "cy"], [12, 2, 1])[0])
        labels = {
            "tags": chance.sample(["red", "blue"], chance.randint(0, 1)),
            "metadata": {"n": chance.choice(VALUES)} if chance.random() < 0.5 else None,
        }
        at = MARCH + timedelta(hours=chance.randrange(48))
        if (sort := chance.random()) < 0.15 and self.said:  # a restatement, or a contribution
            text = chance.choice(self.said)
        if chance.random() < 0.4:
            written = await memory.remember(text, **labels)
        elif sort < 0.6:
            written = await memory.append_journal(text, occurred_at=at, **labels)
        else:
            written = await memory.remember_in_partition("notes", f"{text} n{len(self.ids)}", **labels)
        self.said.append(text)
        self.ids.append(written.id)

    async def forget(self, **which):
        """A merged entry's words count towards their rarity until a worker has cleared them."""
        if (await self.memory.forget(**which)).status != "complete":
            await self.world.drain()

    async def change(self, live):
        sort, chosen = self.chance.random(), self.chance.sample(live, min(len(live), 3))
        if sort < 0.3:
            for _ in range(self.chance.randint(1, 4)):
                await self.add()
        elif sort < 0.5:
            await self.forget(ids=chosen)
        elif sort < 0.55:
            await self.forget(ids=self.ids[-3:])  # also contributions
        elif sort < 0.65:
            text = " ".join(self.chance.sample(WORDS, 3)) + f" n{self.chance.random():.6f}".replace(".", "")
            change = self.chance.choice([{"text": text}, {"tags": ["red"]}, {"metadata": {"n": 2}}])
            with suppress(FleetloreError):  # it may be gone by now
                await self.memory.update(chosen[0], **change)
        elif sort < 0.8:
            await self.memory.credit(chosen, self.chance.random() < 0.6, weight=self.chance.choice([1, 5]))
        elif sort < 0.9:
            await self.world.drain()
        else:
            await nearly_fill_blocks(self.world)


def some_filter(chance):
    since = MARCH + timedelta(hours=chance.randrange(48))
    test, value = chance.choice(["gt", "gte", "lt", "lte", "ne"]), chance.choice(VALUES)
    filters = [
        {"tags": ["red"]},
        {"not_tags": ["blue"]},
        {"author": chance.choice(["ann", "bo b", "cy"])},
        {"since": since, "until": since + timedelta(hours=chance.choice([0, 3, 30]))},
        {"where": {"n": value}},
        {"where": {"n": {test: value}}},
        {"min_relevance": 0.43},
    ]
    return chance.choice(filters) if chance.random() < 0.6 else {}


async def play(world, seed, steps):
    chance, reader = random.Random(seed), world.connect(agent_id="reader")
    writer, saved = Writer(world, chance), None
    await writer.memory.open_partition("notes", max_records=25)
    for n in range(90):
        await writer.add()
        if n % 15 == 5:
            await nearly_fill_blocks(world)
    for step in range(steps):
        plain = await PlainScorer().read(world, writer.memory, "notes")
        for _ in range(3):
            query, k = " ".join(chance.sample(WORDS[:10], chance.randint(1, 4))), chance.choice([1, 2, 5])
            filters = some_filter(chance)
            best, scores = await plain.best(writer.memory, query, k, **filters)
            hits = (await reader.recall(query, k=k, partitions=["notes"], **filters)).hits
            # Credit is first weighed by its level, which may be off by a fiftieth.
            assert [hit.score for hit in hits] == pytest.approx(best, rel=0.021), (step, query, filters)
            assert [hit.score for hit in hits] == pytest.approx([scores[hit.id] for hit in hits], rel=1e-4)
        if step == 20:
            await writer.forget(agent_id="cy")  # also statements
        if step % 12 == 4:
            saved = snapshot(world)
        elif step % 12 == 10:
            go_back_to(world, saved)
            plain = await PlainScorer().read(world, writer.memory, "notes")
        for _ in range(chance.choice([1, 1, 8])):
            meanwhile = [
                reader.recall(word, partitions=["notes"], **some_filter(chance)) for word in WORDS[:2]
            ]
            await asyncio.gather(writer.change([record.id for record in plain.records]), *meanwhile)


@pytest.mark.parametrize("seed", [1, 2])
async def test_recall_agrees_with_a_plain_scorer_while_another_client_writes(real_world, seed):
    await play(real_world, seed, 36)


async def test_it_agrees_on_fakeredis(fake_world):
    await play(fake_world, 3, 5)


async def found(memory, query, **filters):
    return [hit.text for hit in (await memory.recall(query, **filters)).hits]


async def in_full_block(world, memory, texts):
    ids = [(await memory.using(agent_id=n).remember(text)).id for n, text in enumerate(texts)]
    await nearly_fill_blocks(world)
    for n in range(3):
        await memory.remember(f"filler {n}")
    return ids


async def test_a_process_that_falls_behind_the_log_starts_afresh(world, memory):
    other = world.connect()
    ids = await in_full_block(world, other, ["walrus one", "walrus two three"])
    assert await found(memory, "walrus", k=1) == ["walrus one"]
    await other.credit([ids[1]], "good", weight=5)
    for _ in range(140):
        await other.credit([ids[0]], "good", weight=0.001)
    assert await found(memory, "walrus", k=1) == ["walrus two three"]


async def test_as_many_other_edits_after_a_failover_are_not_taken_for_the_lost_ones(world, memory):
    other = world.connect()
    ids = await in_full_block(world, other, ["walrus one", "walrus two"])
    saved = snapshot(world)
    for gone, left in zip(ids, ["walrus two", "walrus one"], strict=True):
        await other.forget(ids=[gone])
        assert await found(memory, "walrus") == [left]
        go_back_to(world, saved)
    for word in ("narwhal", "beluga"):  # new records leave no entry in the log
        await other.remember(word)
        assert await found(memory, "narwhal beluga") == [word]
        go_back_to(world, saved)


async def test_an_earlier_survey_that_is_used_late_voids_nothing(world, memory):
    space, (id,) = Space(world.store, "default"), await in_full_block(world, memory, ["walrus"])
    surveys = []
    for _ in range(3):
        surveys.append(await open_searcher(space, Caller(), Filters()))
        await memory.credit([id], "good")
    assert len({(await surveys[i].reader()).sections[0].history for i in (0, 2, 1)}) == 1


async def test_a_warm_process_reads_no_full_block_again():
    with Server() as server:
        async with RealWorld(server) as world:
            memory, client = world.connect(), world.clients[0]
            await in_full_block(world, memory, ["walrus one"])
            assert await found(memory, "walrus") == ["walrus one"]
            await memory.remember("walrus too")
            client.config_set("slowlog-log-slower-than", 0)
            assert sorted(await found(memory, "walrus")) == ["walrus one", "walrus too"]
            commands = b" ".join(entry["command"] for entry in client.slowlog_get(128))
            assert b":f:1:" in commands
            assert b":f:0:" not in commands


async def test_a_restart_from_an_old_snapshot_shows_at_once():
    with Server() as server:
        async with RealWorld(server) as world:
            memory = world.connect()
            ids = await in_full_block(world, memory, ["walrus one", "walrus two"])
            world.clients[0].save()
            await memory.forget(ids=ids[:1])
            assert await found(memory, "walrus") == ["walrus two"]
            server.kill()
            server.start()
            await world.connect().forget(ids=ids[1:])
            assert await found(memory, "walrus") == ["walrus one"]


@pytest.mark.parametrize("limit", [0, 60_000])
async def test_all_spaces_share_one_limit(world, memory, monkeypatch, limit):
    small = cache.Cache(limit)
    monkeypatch.setattr(cache, "shared", lambda: small)
    names = [f"s{n}" for n in range(6)]
    for name in names:
        await memory.using(space=name).remember(f"walrus of {name}", tags=["red"])
    for name in names * 2:
        assert await found(memory.using(space=name), "walrus", tags=["red"]) == [f"walrus of {name}"]
        assert small.size <= limit
    assert small.size >= limit / 2


def test_the_limit_is_a_setting(monkeypatch):
    monkeypatch.setenv("FLEETLORE_CACHE_MB", "1.5")
    assert cache.shared.__wrapped__().limit == 1.5 * 2**20
    monkeypatch.setenv("FLEETLORE_CACHE_MB", "lots")
    with pytest.raises(InvalidArgument, match="cache_mb"):
        Memory.connect("redis://127.0.0.1:1")
