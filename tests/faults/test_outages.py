"""A Redis that is dead, silent or loading, and callers that give up."""

import asyncio
from contextlib import contextmanager

import pytest

from fleetlore import Memory
from fleetlore.errors import Unavailable
from tests.faults.support import fact_texts, frozen
from tests.servers import Server, wait_until


@pytest.fixture
def server():
    with Server("--enable-debug-command", "yes", durable=True) as server:
        yield server


@contextmanager
def dead(server):
    server.kill()
    yield
    server.start()


@contextmanager
def loading(server):
    with server.client() as client:
        client.execute_command("DEBUG", "POPULATE", 20_000)
        client.config_set("loading-process-events-interval-bytes", 1024)
        client.config_set("key-load-delay", 2000)
        reloading = client.connection_pool.get_connection()
        reloading.send_command("DEBUG", "RELOAD")
        wait_until(lambda: client.info("persistence")["loading"], "the server to load")
        yield
        client.config_set("key-load-delay", 0)
        reloading.read_response()


@pytest.mark.parametrize("outage", [dead, frozen, loading])
async def test_calls_fail_as_unavailable_and_the_client_recovers(server, outage):
    async with Memory.connect(server.url, timeout=30) as patient:
        await patient.remember("Before")
        hasty = Memory.connect(server.url, timeout=0.3)
        with outage(server):
            waiting = asyncio.create_task(patient.append_journal("During", merge=False))
            calls = asyncio.gather(
                hasty.recall("before"), hasty.credit(["x"], "good"), return_exceptions=True
            )
            assert [type(error) for error in await asyncio.wait_for(calls, 20)] == [Unavailable] * 2
        await hasty.close()
        entry = await waiting
        assert [record.id for record in (await patient.list_records(kind="journal")).records] == [entry.id]
        assert await fact_texts(patient) == ["Before"]


async def test_a_cancelled_caller_harms_no_other(server):
    """Large writes to a silent server fill the socket, so callers are cancelled in the middle of sending."""
    async with Memory.connect(server.url, timeout=30) as memory:
        ids = [(await memory.remember(f"Fact {number}")).id for number in range(8)]
        client = server.client()
        connections = client.info()["total_connections_received"]
        with frozen(server):
            doomed, kept = [], []
            for number in range(256):
                doomed.append(asyncio.create_task(memory.append_journal("a" + " " * 60_000, merge=False)))
                kept.append(asyncio.create_task(memory.get(ids[number % 8])))
                doomed.append(asyncio.create_task(memory.get(ids[0])))
            await asyncio.sleep(0.1)
            for task in doomed:
                task.cancel()
            await asyncio.wait(doomed)
        assert [record.text for record in await asyncio.gather(*kept)] == [
            f"Fact {n % 8}" for n in range(256)
        ]
        assert client.info()["total_connections_received"] == connections
