"""Testing your own agent code against the real SDK and the real Lua, with no server.

pip install '/path/to/fleetlore[testing]'
pytest examples/test_with_fakeredis.py
"""

from datetime import timedelta

import pytest

from fleetlore import Memory
from fleetlore.testing import FakeFleet

pytest_plugins = ["fleetlore.testing"]  # gives the fixtures `memory` and `fleet`
pytestmark = pytest.mark.asyncio


async def report_outage(memory: Memory, service: str) -> None:
    """The code under test."""
    await memory.append_journal("The payment gateway timed out", tags=[service])
    await memory.remember_in_partition("incident", f"{service} is waiting for the gateway")


async def test_reports_of_one_outage_become_one_entry(fleet: FakeFleet, memory: Memory) -> None:
    for service in ("checkout", "refunds"):
        await report_outage(fleet.connect(agent_id=service), service)

    await fleet.drain()  # does what workers would

    [entry] = (await memory.recall("gateway")).hits
    assert sorted(entry.tags) == ["checkout", "refunds"]


async def test_incident_notes_expire(fleet: FakeFleet, memory: Memory) -> None:
    await memory.open_partition("incident", ttl_seconds=3600)
    await report_outage(memory, "checkout")
    assert (await memory.recall("waiting", partitions=["incident"])).hits

    fleet.advance(timedelta(hours=2))

    assert not (await memory.recall("waiting", partitions=["incident"])).hits
