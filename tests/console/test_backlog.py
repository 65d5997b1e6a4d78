"""The backlog page, and who may see and retry failed jobs."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest

import fleetlore_workers
from fleetlore import Memory
from fleetlore.app import create_app
from fleetlore.errors import Unavailable, UnsupportedFormat
from fleetlore.memory.call import HANDLERS
from fleetlore.queue import Queue
from fleetlore.store.address import Address
from tests.console.fleet import add_failures
from tests.console.site import ORIGIN, Page
from tests.servers import Server
from tests.world import RealWorld


@pytest.fixture(scope="module")
def queue_server():
    """arq does not run on a Cluster, which the shared server may be."""
    with Server() as server:
        yield server


@pytest.fixture
async def real_world(queue_server):
    async with RealWorld(queue_server) as world:
        yield world


@asynccontextmanager
async def worker(store):
    stop = asyncio.Event()
    running = asyncio.create_task(fleetlore_workers.run(store, store.address, stop))
    try:
        yield
    finally:
        stop.set()
        await running


@pytest.fixture
async def failed(real_world):
    """A failed job in the space `acme` that would succeed now. An unreadable job has failed too."""
    store, (redis,) = real_world.store, real_world.clients
    redis.hset(store.keys.root("acme"), "format", 999)
    redis.set(f"arq:job:garbled-{real_world.prefix}", "{")
    redis.zadd(store.keys.jobs, {f"garbled-{real_world.prefix}": 1})
    async with Queue(store.address, store.keys, 5) as queue:
        async with worker(store):
            job = await queue.using(space="acme").submit(Memory.remember, text="Second time lucky.")
            with pytest.raises(UnsupportedFormat):
                await job.result()
        redis.delete(store.keys.root("acme"))
        yield job


async def backlog(web, space="default"):
    return Page((await web.get("/console/backlog", params={"space": space})).raise_for_status()).text


async def test_waiting_work_and_a_missing_worker_are_shown(web, memory):
    await memory.append_journal("The export finished.")
    text = await backlog(web)
    assert "1 Entries to merge" in text and "No worker is running" in text


async def test_jobs_that_wait_in_the_queue_are_shown(web, real_world):
    async with Queue(real_world.store.address, real_world.store.keys, 5) as queue:
        for text in ("One.", "Two."):
            await queue.submit(Memory.remember, text=text)
    await asyncio.sleep(0.002)  # a job is due from the next millisecond
    assert "2 Queued jobs oldest:" in await backlog(web)


async def test_an_admin_sees_and_retries_the_jobs_of_one_space(web, real_world, failed, sign_in):
    assert "garbled" in await backlog(web) and failed.id not in await backlog(web)
    await sign_in("admin", "acme")
    text = await backlog(web, "acme")
    assert failed.id in text and "1 unsupported format" in text and "garbled" not in text
    assert "Run this job again?" in (await web.get(f"/console/retry?id={failed.id}")).text
    for said in ("queued again", "no longer waits"):  # a double click
        response = await web.post(f"/console/retry?id={failed.id}", data={"once": "1"})
        assert response.status_code == 200 and said in response.text
    async with worker(real_world.store):
        saved = await failed.result()
    assert (await real_world.connect(space="acme").get(saved.id)).text == "Second time lucky."


async def test_no_other_token_sees_or_retries_them(web, failed, sign_in):
    for role, space, bound in [
        ("agent", "acme", {}),
        ("admin", "acme", {"agent_id": "billing"}),
        ("admin", "acme", {"user_id": "user-1"}),
        ("admin", "other", {}),
    ]:
        await sign_in(role, space, **bound)
        assert failed.id not in await backlog(web, space)
        for named in (space, "acme"):
            response = await web.post("/console/retry", params={"space": named, "id": failed.id})
            assert response.status_code == (403 if named == "acme" else 404)


async def test_the_page_works_without_the_queue(real_world, tmp_path):
    down = Address.parse(f"unix://{tmp_path}/none.sock")
    for queue, cause in [(None, "no job queue"), (down, "is unavailable")]:
        app = create_app(real_world.store, open_access=True, queue=queue)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=ORIGIN) as web:
            assert cause in await backlog(web)


async def test_a_failed_job_loses_its_retry_and_then_its_place(web, real_world, failed):
    (redis,), url = real_world.clients, f"/console/retry?space=acme&id={failed.id}"
    form = Page(await web.get(url)).fields
    for key, hours, gone in [("job", 12, "Retry…"), ("result", 24, failed.id)]:
        assert gone in await backlog(web, "acme")
        assert redis.ttl(f"arq:{key}:{failed.id}") == pytest.approx(hours * 3600, abs=600)
        redis.pexpireat(f"arq:{key}:{failed.id}", 1)
        assert gone not in await backlog(web, "acme")
        assert "no longer waits" in (await web.post(url, data=form)).text
    assert (await real_world.connect(space="acme").stats()).stored == 0


async def test_a_job_that_a_worker_will_try_again_is_counted(web, real_world, monkeypatch):
    async def unavailable(call, **arguments):
        raise Unavailable("Redis is away.")

    monkeypatch.setitem(HANDLERS, "remember", unavailable)
    store = real_world.store
    async with Queue(store.address, store.keys, 5) as queue, worker(store):
        await queue.submit(Memory.remember, text="Once more.")
        async with asyncio.timeout(30):
            while "1 Jobs waiting for a retry" not in await backlog(web):
                await asyncio.sleep(0.02)
        assert "0 Jobs waiting for a retry" in await backlog(web, "other")


async def test_limits_on_what_is_read_are_owned_up_to(web, real_world, monkeypatch):
    monkeypatch.setattr("fleetlore.queue.backlog.MAX_FAILURES", 3)
    monkeypatch.setattr("fleetlore.queue.backlog._A_READ", 2)
    add_failures(real_world, "noisy", 3)
    async with Queue(real_world.store.address, real_world.store.keys, 5) as queue:
        for text in ("One.", "Two.", "Three."):
            await queue.submit(Memory.remember, text=text)
    text = await backlog(web)
    assert "2+ Queued jobs" in text and "that list is full" in text and "No failed jobs" not in text


async def test_the_result_of_a_queued_dry_run_names_nobody(real_world, memory):
    await memory.set_consent("zoe-quist", "on")
    store = real_world.store
    async with Queue(store.address, store.keys, 5) as queue, worker(store):
        job = await queue.submit(Memory.forget, mentioning=["Zoe Quist"], dry_run=True)
        assert (await job.result()).preview
    assert b"quist" not in real_world.clients[0].get(f"arq:result:{job.id}")
