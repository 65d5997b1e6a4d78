"""The console on a Cluster, through a Sentinel failover, and with recall by meaning."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest

from fleetlore import Memory
from fleetlore.app import create_app
from fleetlore.console import previews
from fleetlore.store.connection import MAX_TIMEOUT
from tests.console.site import ORIGIN, Page, crawl, offered, seed
from tests.faults.support import store_at
from tests.semantic.conftest import endpoint  # noqa: F401 - a fixture
from tests.servers import Cluster, Sentinels


@asynccontextmanager
async def console(url):
    async with store_at(url) as store, Memory.connect(url, agent_id="billing", timeout=MAX_TIMEOUT) as memory:
        transport = httpx.ASGITransport(create_app(store, open_access=True, queue=store.address))
        async with httpx.AsyncClient(
            transport=transport, base_url=ORIGIN, headers={"origin": ORIGIN}, follow_redirects=True
        ) as web:
            yield web, memory


@pytest.mark.parametrize("servers", [Cluster, Sentinels])
async def test_pages_and_a_confirmation_work_on_several_servers(servers, monkeypatch):
    monkeypatch.setattr(previews, "_WAIT_SECONDS", 60)
    with servers() as running:
        async with console(running.url) as (web, memory):
            await seed(memory)
            await memory.recall("refund", run="ticket-1")
            await memory.report_outcome("ticket-1", "good")
            asked = await web.post("/console/erase", data={"phrases": "outage"})
            if servers is Sentinels:  # between the preview and its confirmation
                with (master := running.master()).client() as client:
                    client.set("mark", 1)
                    client.wait(1, 10_000)
                master.kill()
                await asyncio.to_thread(running.master)
            assert "Erased 2 records" in Page(await web.post(asked.url, data=Page(asked).fields)).text
            assert not (await memory.recall("outage")).hits
            pages = await crawl(web, one_of_each=True)
    assert offered(pages) >= {"rollback", "forget"}
    assert "100% Success" in pages["/console/impact?space=default"].text
    jobs = "No failed jobs" if servers is Sentinels else "does not run on a Cluster"
    assert jobs in pages["/console/backlog?space=default"].text


async def test_a_search_finds_by_meaning_and_says_when_it_cannot(web, real_world, memory, endpoint):  # noqa: F811
    await memory.configure(semantic=True)
    await memory.remember("The automobile is parked outside.")
    await real_world.drain()
    found = Page(await web.post("/console/find", data={"query": "sedan"})).text
    assert "The automobile is parked" in found and "from meaning" in found and "words alone" not in found
    endpoint.status = 500
    found = Page(await web.post("/console/find", data={"query": "parked"})).text
    assert "The automobile is parked" in found and "words alone" in found
