"""A Redis of each test's own, since arq's keys have no prefix and many tests break the server."""

import pytest

from tests.queue.rig import Rig
from tests.servers import Server


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture
async def rig(server):
    async with Rig(server) as made:
        yield made


@pytest.fixture
def quick_sweeps(monkeypatch):
    monkeypatch.setattr("fleetlore_workers.sweep.SWEEP_SECONDS", 0.05)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("fleetlore_workers.consumer._REDIS_SECONDS", 1)
    monkeypatch.setattr("fleetlore_workers.consumer._RESTART_SECONDS", 0.05)
    monkeypatch.setattr("fleetlore_workers.attempts._FIRST_BACKOFF_SECONDS", 0.02)
    monkeypatch.setattr("fleetlore_workers.attempts._TRIES", 3)
