"""A three-master Cluster whose slots move and whose masters stop."""

import asyncio

import pytest

import fleetlore_workers
from fleetlore import Memory
from fleetlore.cli.runtime import open_store, queue_address
from fleetlore.contract.settings import Settings
from fleetlore.errors import InvalidArgument, RateLimited, Unauthenticated
from fleetlore.queue import Queue
from fleetlore.server import tokens
from fleetlore.store.keys import Keys, slot
from tests.faults.support import checked_load, fact_texts, frozen
from tests.servers import Cluster, Server
from tests.world import RealWorld


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        yield cluster


def slot_of(space):
    return slot(Keys("fleetlore").root(space))


async def test_tokens_are_made_limited_and_revoked(cluster):
    async with RealWorld(cluster) as world:
        secret, token = await tokens.create_token(world.store, space="*", role="reader", rate_limit=1)
        assert (await tokens.redeem(world.store, secret)).role == "reader"
        with pytest.raises(RateLimited):
            await tokens.redeem(world.store, secret)
        await tokens.revoke_token(world.store, token.id)
        with pytest.raises(Unauthenticated):
            await tokens.redeem(world.store, secret)


async def test_a_load_survives_a_slot_migration_and_a_killed_master(cluster):
    moving = slot_of("space-0")
    target = next(node for node in cluster.nodes if node is not cluster.owner(moving))
    with target.client() as client:
        client.config_set("appendfsync", "always")
        client.config_set("appendonly", "yes")
        client.config_rewrite()
    async with checked_load(cluster.url, lambda: cluster.nodes) as progress:
        await asyncio.to_thread(cluster.migrate, moving, target)
        await progress()
        assert cluster.owner(moving) is target
        target.kill()
        await asyncio.to_thread(target.start)


async def test_a_silent_first_node_does_not_hold_up_the_others_spaces(cluster):
    spaces = [f"s{n}" for n in range(24) if cluster.owner(slot_of(f"s{n}")) is not cluster.nodes[0]]
    memory = Memory.connect(cluster.url, timeout=2)
    with frozen(cluster.nodes[0]):
        saved = await asyncio.gather(*(memory.using(space=space).remember("Here") for space in spaces))
    await memory.close()
    assert {result.status for result in saved} == {"added"}


async def test_jobs_reach_a_cluster_from_a_queue_elsewhere(cluster):
    with Server() as queue_server:
        settings, stop = Settings.load(url=cluster.url, queue_url=queue_server.url), asyncio.Event()
        async with open_store(settings) as store, Queue.connect(queue_server.url, space="queued") as queue:
            worker = asyncio.create_task(fleetlore_workers.run(store, queue_address(settings, store), stop))
            await (await queue.submit(Memory.remember, text="Sent as a job")).result()
            stop.set()
            await worker
        assert not queue_server.client().keys("*queued*")
    async with Memory.connect(cluster.url, space="queued") as memory:
        assert await fact_texts(memory) == ["Sent as a job"]


async def test_a_plain_url_for_a_cluster_is_named(cluster):
    other = next(node for node in cluster.nodes if node is not cluster.owner(slot_of("default")))
    with pytest.raises(InvalidArgument, match=r"redis\+cluster://"):
        async with Memory.connect(other.url) as memory:
            await memory.remember("Lost on the way")
