"""Fixtures: `world` is an empty store, once on real Redis and once on fakeredis."""

import os

import pytest

from tests.servers import Cluster, Server
from tests.world import FakeWorld, RealWorld


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in os.environ:
        if name.startswith("FLEETLORE_") and not name.startswith("FLEETLORE_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def redis_server():
    """One server for the whole run. Tests keep apart by key prefix."""
    with Cluster() if os.environ.get("FLEETLORE_TEST_CLUSTER") else Server() as server:
        yield server


@pytest.fixture
async def real_world(redis_server):
    async with RealWorld(redis_server) as world:
        yield world


@pytest.fixture(params=["redis", "fakeredis"])
async def world(request, redis_server):
    async with RealWorld(redis_server) if request.param == "redis" else FakeWorld() as world:
        yield world


@pytest.fixture
def memory(world):
    return world.connect(agent_id="bot", user_id="default")
