"""`fleetlore serve` on its private Redis, with debug logs: what is erased leaves, and the rest stays."""

import asyncio
import os
import signal
from contextlib import suppress

import httpx
import pytest
import redis

from fleetlore import Memory
from fleetlore.errors import FleetloreError, NotALearning
from fleetlore.queue import Queue
from fleetlore.store.private import PrivateRedis
from tests.chaos.processes import Process
from tests.faults.support import fact_texts
from tests.queue.rig import eventually
from tests.servers import HOST, reserved_port
from tests.world import contents

MARKER = "zebrafinch"


@pytest.fixture
async def service(tmp_path):
    """The process, its URL, and the URL of its Redis. Its data and log are in `tmp_path`."""
    with reserved_port() as port, PrivateRedis(tmp_path / "data", "fleetlore") as private:
        settings = {"data_dir": tmp_path / "data", "log_level": "debug"}
        async with Process("serve", "--port", port, log=tmp_path / "serve.log", **settings) as process:
            await process.answers(port)
            yield process, f"http://{HOST}:{port}", private.url


def files_with(word, folder):
    found = []
    for path in folder.rglob("*"):
        try:
            if path.is_file() and word.encode() in path.read_bytes():
                found.append(path.name)
        except FileNotFoundError:  # a rewrite is under way, so look again
            return files_with(word, folder)
    return found


async def write_and_erase(send, name):
    """Stores the marker as text, tag and key, and erases it in each way there is."""
    marked = {"text": f"The {MARKER} sings {name}", "tags": [MARKER]}
    await send("open_partition", name=f"{name}-expiring", ttl_seconds=0.2)
    await send("open_partition", name=f"{name}-capped", max_records=1)
    for fate in ("expiring", "capped", "closed"):
        await send("remember_in_partition", partition=f"{name}-{fate}", key=MARKER, **marked)
    await send("remember_in_partition", partition=f"{name}-capped", text="Evicts it")
    await send("close_partition", name=f"{name}-closed")

    fact = await send("remember", key=MARKER, idempotency_key=f"{MARKER} {name}", **marked)
    await send("credit", ids=[fact.id], outcome="good", warrant=MARKER)
    await send("forget", ids=[fact.id])
    for _ in range(2):
        await send("append_journal", wait=True, **marked)
    await send("forget", tag=MARKER)
    await send("append_learning", agent_id="leaver", learnings=[f"Always feed the {MARKER} first"])
    await send("forget", agent_id="leaver")
    with pytest.raises(NotALearning):
        await send("append_learning", agent_id="leaver", learnings=[f"Mar 3 sweep: no new {MARKER}"])
    with pytest.raises(FleetloreError):
        await send("credit", ids=[fact.id], outcome=MARKER)

    for sensitivity in ("normal", "do_not_save"):
        note = {"title": MARKER, "body": f"Keeps a {MARKER}.", "idempotency_key": sensitivity}
        await send("append_checkpoint", sensitivity=sensitivity, user_id=name, **note)
    await send("reset_memory", user_id=name)


async def test_erased_words_are_in_no_key_value_job_result_log_or_file(service, tmp_path):
    process, url, redis_url = service
    async with Memory.connect(url, timeout=30) as memory, Queue.connect(redis_url) as queue:

        async def over_http(operation, **arguments):
            return await getattr(memory, operation)(**arguments)

        async def as_a_job(operation, **arguments):
            return await (
                await queue.using(space="jobs").submit(getattr(Memory, operation), **arguments)
            ).result()

        await memory.remember("The goldcrest stays")
        await asyncio.gather(write_and_erase(over_http, "http"), write_and_erase(as_a_job, "job"))
        assert (await memory.recall(MARKER)).hits == []

    with redis.Redis.from_url(redis_url) as client:
        with suppress(TimeoutError):
            await eventually(lambda: not files_with(MARKER, tmp_path))
        assert [key for key, values in contents([client]).items() if MARKER in str((key, values))] == []
        assert client.keys("arq:result:*")
    assert await process.stop() == 0
    assert files_with(MARKER, tmp_path) == []
    assert files_with("goldcrest", tmp_path / "data")
    assert " debug " in (tmp_path / "serve.log").read_text()


async def test_no_new_receipt_is_complete_while_the_files_cannot_be_rewritten(service, tmp_path):
    _, url, _ = service
    async with Memory.connect(url, timeout=30) as memory, httpx.AsyncClient(base_url=url) as http:

        async def erase():
            return await memory.forget([(await memory.remember(f"The {MARKER} sings")).id])

        async def statuses(*receipts):
            return [(await memory.get_receipt(receipt.receipt_id)).status for receipt in receipts]

        async def ready_says(status):
            return (await http.get("/readyz")).json()["status"] == status

        scrubbed = await erase()
        assert scrubbed.status == "pending"
        assert await statuses(scrubbed) == ["complete"] and not files_with(MARKER, tmp_path)
        obstacle = tmp_path / "data/redis/appendonlydir/appendonly.aof.3.base.rdb"
        obstacle.mkdir()
        first = await erase()
        assert await statuses(first) == ["pending"]
        await eventually(lambda: ready_says("stuck"))
        assert (await http.get("/readyz")).json()["scrub_failing"]
        second = await erase()
        assert second.status == "pending" and files_with(MARKER, tmp_path)
        assert await statuses(scrubbed, first, second) == ["complete", "pending", "pending"]

        obstacle.rmdir()
        await eventually(lambda: ready_says("ok"))
        assert await statuses(first, second) == ["complete", "complete"]
        assert not files_with(MARKER, tmp_path)


async def test_a_killed_private_redis_comes_back_with_every_acknowledged_write(service, tmp_path):
    _, url, _ = service
    texts = [f"Fact {number:02}" for number in range(90)]
    async with Memory.connect(url, timeout=30) as memory:
        writes = [asyncio.create_task(memory.remember(text)) for text in texts]
        await writes[30]
        os.kill(int((tmp_path / "data/redis/server.pid").read_text()), signal.SIGKILL)
        assert {result.status for result in await asyncio.gather(*writes)} == {"added"}
        assert await fact_texts(memory) == texts
