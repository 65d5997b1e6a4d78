import json
import subprocess
import sys
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from fleetlore import Memory, errors
from fleetlore.server import monitor
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.fake import FakeStorage
from fleetlore.upkeep.doctor import examine
from fleetlore.upkeep.health import heartbeat
from tests.servers import Server
from tests.web import serve
from tests.world import FakeWorld


@pytest.fixture(autouse=True)
def always_fresh(monkeypatch):
    monkeypatch.setattr(monitor, "_FRESH_SECONDS", 0)


async def scrape(http):
    """Each sample's value, by its name and its labels' values."""
    families = text_string_to_metric_families((await http.get("/metrics")).text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


async def test_calls_are_counted_under_labels_that_callers_cannot_invent(real_world):
    async with serve(real_world.store) as url, httpx.AsyncClient(base_url=url) as http:
        before = await scrape(http)
        await http.post("/v1/spaces/marker/remember", json={"text": "marker"})
        await http.post("/v1/spaces/marker/remember", json={})
        await http.post("/v1/spaces/marker/marker")
        await http.post("/v1/spaces/marker/stats", headers={"authorization": "Bearer marker"})
        after = await scrape(http)
    grown = {key: value - before.get(key, 0) for key, value in after.items() if value != before.get(key, 0)}
    assert {key[1:]: value for key, value in grown.items() if key[0] == "fleetlore_calls_total"} == {
        ("ok", "rest", "remember"): 1,
        ("invalid_argument", "rest", "remember"): 1,
        ("not_found", "rest", "none"): 1,
        ("unauthenticated", "rest", "none"): 1,
    }
    assert grown["fleetlore_call_seconds_count", "rest", "remember"] == 2
    assert "marker" not in str(after)


async def test_runs_outcomes_and_withheld_rules_are_each_counted_once(world):
    async with (
        serve(world.store) as url,
        httpx.AsyncClient(base_url=url) as http,
        Memory.connect(url, agent_id="marker") as memory,
    ):
        bad, _ = (await memory.append_learning(learnings=["Always guess an id", "Never skip a page"])).ids
        before = await scrape(http)
        for run in ("marker-1", "marker-1", "marker-2"):
            await memory.get_context(query="marker", run=run)
        await memory.configure(holdout=0.5)
        held_out = sum([(await memory.recall(run=f"marker-{n}")).held_out for n in range(3, 13)])
        for key in ("once", "once", None):
            await memory.report_outcome("marker-1", "good", idempotency_key=key)
        await memory.report_outcome("marker-2", 0.5)
        await memory.report_outcome("marker-2", "bad")
        for _ in range(4):
            await memory.credit([bad], "bad")
        await memory.get_context()
        after = await scrape(http)
    assert 0 < held_out < 10
    expected = {
        ("fleetlore_runs_total", "shown"): 12 - held_out,
        ("fleetlore_runs_total", "held_out"): held_out,
        ("fleetlore_outcomes_total", "added"): 2,
        ("fleetlore_outcomes_total", "replaced"): 1,
        ("fleetlore_success_total", "added"): 1.5,
        ("fleetlore_success_total", "replaced"): 0,
        ("fleetlore_rules_withheld_total",): 1,
    }
    assert {key: after[key] - before[key] for key in expected} == pytest.approx(expected)
    assert "marker" not in str(after)


async def test_stuck_work_shows_until_a_worker_has_done_it():
    async with FakeWorld() as world, serve(world.store) as url, httpx.AsyncClient(base_url=url) as http:
        for _ in range(2):
            await world.connect().append_journal("Waiting for a worker")
        await world.advance(120)
        ready, samples = await http.get("/readyz"), await scrape(http)
        assert (ready.status_code, ready.json()["status"], ready.json()["workers"]) == (200, "stuck", 0)
        assert samples["fleetlore_stuck",] == 1
        assert samples["fleetlore_merge_backlog",] == ready.json()["merges"] > 0
        assert samples["fleetlore_merge_age_seconds",] >= 120

        await heartbeat(world.store, "worker")
        await world.drain()
        samples = await scrape(http)
        assert (await http.get("/readyz")).json()["status"] == "ok"
        assert (samples["fleetlore_workers",], samples["fleetlore_merge_backlog",]) == (1, 0)


@pytest.mark.parametrize("apart", [False, True], ids=["beside the data", "on its own Redis"])
async def test_jobs_that_wait_are_counted_and_timed(apart):
    with Server() as server, server.client() as redis:
        queue, now = Address.parse(server.url), time.time() * 1000
        store = Store(FakeStorage().address if apart else queue)
        redis.zadd("fleetlore:jobs", {"old": now - 600_000, "new": now, "first": 1, "deferred": now + 10**7})
        async with serve(store, queue=queue) as url, httpx.AsyncClient(base_url=url) as http:
            ready, samples = (await http.get("/readyz")).json(), await scrape(http)
        findings = {finding.check: finding async for finding in examine(store, [], queue=queue)}
        await store.close()
    assert (ready["status"], ready["jobs"], samples["fleetlore_job_backlog",]) == ("stuck", 3, 3)
    assert 599 < ready["job_age_seconds"] <= samples["fleetlore_job_age_seconds",] < 700
    assert findings["backlog"].verdict == "fault" and "3 jobs (oldest 6" in findings["backlog"].detail


async def test_a_queue_that_is_away_shows_and_leaves_the_server_ready(monkeypatch):
    monkeypatch.setattr("fleetlore.upkeep.health._QUEUE_SECONDS", 0.05)
    with Server() as server:
        server.kill()
        store, queue = Store(FakeStorage().address), Address.parse(server.url)
        async with serve(store, queue=queue) as url, httpx.AsyncClient(base_url=url) as http:
            ready, samples = await http.get("/readyz"), await scrape(http)
        faults = [f.check async for f in examine(store, [], queue=queue) if f.verdict == "fault"]
        await store.close()
    assert (ready.status_code, ready.json()["jobs"], faults) == (200, None, ["queue"])
    assert samples["fleetlore_queue_up",] == 0 and ("fleetlore_job_backlog",) not in samples


async def test_erasures_are_summed_over_spaces_by_reason(world):
    for space in ("a", "b"):
        memory = world.connect(space=space)
        await memory.open_partition("p", max_records=1)
        saved = [await memory.remember_in_partition("p", text) for text in ("One", "Two", "Three")]
        await memory.forget([saved[-1].id])
    async with serve(world.store) as url, httpx.AsyncClient(base_url=url) as http:
        samples = await scrape(http)
    erased = {key[1]: value for key, value in samples.items() if key[0] == "fleetlore_erased_total"}
    assert erased == {"evicted": 4, "forgotten": 2}


async def test_the_server_starts_without_redis_and_recovers():
    with Server() as server:
        server.kill()
        store = Store(Address.parse(server.url), timeout=0.1)
        async with serve(store) as url, httpx.AsyncClient(base_url=url) as http:
            assert (await http.get("/healthz")).status_code == 200
            ready = await http.get("/readyz")
            assert (ready.status_code, ready.json()["code"]) == (503, "unavailable")
            assert (await scrape(http))["fleetlore_redis_up",] == 0
            memory = Memory.connect(url, timeout=0.3)
            with pytest.raises(errors.Unavailable):
                await memory.remember("Too early")
            await memory.close()

            server.start()
            async with Memory.connect(url) as memory:
                assert (await memory.remember("In time")).id
            assert (await scrape(http))["fleetlore_redis_up",] == 1
        await store.close()


NOISY_PROGRAM = """
import asyncio, logging, sys, traceback
import httpx, pydantic
from fleetlore.cli.logs import configure_logging
from fleetlore.memory.call import HANDLERS
from fleetlore.store.connection import Store
from fleetlore.store.fake import FakeStorage
from tests.web import serve

form, marker = sys.argv[1:]

async def crash(call):
    try:
        pydantic.TypeAdapter(int).validate_python(marker)
    except ValueError as error:
        raise ExceptionGroup(marker, [KeyError(marker)]) from error

async def main():
    HANDLERS["stats"] = crash
    async with serve(Store(FakeStorage().address)) as url, httpx.AsyncClient(base_url=url) as http:
        await http.post(f"/v1/spaces/{marker}/remember?{marker}", json={"text": marker})
        await http.post("/v1/spaces/a/remember", json={marker: marker})
        await http.post("/v1/spaces/a/recall", headers={"authorization": f"Bearer {marker}"})
        await http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": marker})
        await http.post("/v1/spaces/a/stats")
    try:
        await crash(None)
    except ExceptionGroup:
        logging.getLogger("uvicorn.error").error(traceback.format_exc())
    logging.getLogger("arq.worker").warning(f"job({marker})")

configure_logging("debug", json=form == "json")
asyncio.run(main())
"""


@pytest.mark.parametrize("form", ["json", "plain"])
def test_logs_tell_what_happened_without_any_text(form, pytestconfig):
    command = [sys.executable, "-c", NOISY_PROGRAM, form, "zanzibar"]
    run = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, check=True)
    assert run.stdout == ""
    assert "zanzibar" not in run.stderr
    for told in (
        "remember over rest: ok",
        "ValidationError",
        "KeyError",
        "in crash",
        "in main",
        "arq.worker",
    ):
        assert told in run.stderr
    if form == "json":
        for line in run.stderr.splitlines():
            assert json.loads(line).keys() >= {"time", "level", "logger", "message"}
