"""deploy/redis.acl allows each user its whole job, and little else."""

from pathlib import Path

import pytest
import redis
from arq.jobs import JobStatus

from fleetlore import Memory
from fleetlore.server.tokens import create_token, list_tokens
from fleetlore.store.address import Address
from fleetlore.upkeep.health import read_health
from fleetlore.upkeep.permissions import refused_commands
from tests.queue.rig import MARKER, Rig, eventually, follow_the_documented_recipe
from tests.servers import HOST, Server

ACL = Path(__file__).parents[2] / "deploy/redis.acl"


@pytest.fixture
def server(tmp_path):
    lines = [line + " >secret" * (" on " in line) for line in ACL.read_text().splitlines()]
    (tmp_path / "acl").write_text("\n".join([*lines, "user fleetlore-test on >secret ~* +@all", ""]))
    with Server("--aclfile", tmp_path / "acl") as started:
        yield started


def client(server, user):
    return server.client(username=f"fleetlore-{user}", password="secret")


def rig_of(server, user):
    return Rig(queue=Address.parse(f"redis://fleetlore-{user}:secret@{HOST}:{server.port}/0"))


async def erased(memory, receipt):
    async def complete():
        return (await memory.get_receipt(receipt.receipt_id)).status == "complete"

    await eventually(complete)


async def test_each_user_can_do_its_job(server):
    async with (
        rig_of(server, "server") as api,
        rig_of(server, "worker") as worker,
        rig_of(server, "producer") as producer,
    ):
        assert await refused_commands(api.store) == await refused_commands(worker.store) == []
        stock = await producer.queue._redis.enqueue_job("remember", space="acme", text="From arq")
        assert await stock.status() == JobStatus.queued
        worker.start()
        assert (await stock.result(poll_delay=0.01))["ok"]
        assert await stock.status() == JobStatus.complete
        memory = api.memory.using(agent_id="bot")
        await memory.__aenter__()
        await create_token(api.store, space="default", role="agent")
        assert len(await list_tokens(api.store)) == 1

        fact = await producer.call(Memory.remember, f"Queued {MARKER}", key="k", tags=["t"])
        await follow_the_documented_recipe(client(server, "producer"))
        await memory.credit([fact.id], "good", warrant="ci")
        await memory.append_learning(learnings=["Always page through long lists"])
        await memory.append_checkpoint("Tea", MARKER, "normal", idempotency_key="k", user_id="ann")
        await memory.batch([{"operation": "append_journal", "arguments": {"text": "Deploy finished"}}] * 2)
        await memory.remember_in_partition("run", MARKER)
        assert len((await memory.recall(MARKER, partitions=["run"], user_id="ann")).hits) == 3
        assert (await memory.get_context()).learnings

        async def merged():
            return len((await memory.list_records(kind="journal")).records) == 1

        await eventually(merged)
        await erased(memory, await memory.forget(tag="t"))
        await erased(memory, await producer.call(Memory.close_partition, "run"))
        await erased(memory, await memory.reset_memory("default"))
        await erased(memory, await memory.drop_space())
        assert (await read_health(api.store)).workers == 1
        assert (await memory.list_spaces()).spaces

        client(server, "producer").zadd("fleetlore:jobs", {"expired": 1})
        assert (await eventually(api.queue.failed))[0].job_id == "expired"
    assert client(server, "test").acl_log() == []


def test_each_user_is_refused_the_rest(server):
    nobody = ["FLUSHALL", "KEYS *", "CONFIG GET dir", "SCRIPT FLUSH", "ACL LIST", "GET other", "SET other 1"]
    nobody += ["PUBLISH a b", "FUNCTION FLUSH", "MODULE LIST", "MONITOR", "REPLICAOF NO ONE"]
    refused = {
        "server": nobody,
        "worker": [*nobody, "HGETALL fleetlore:tokens"],
        "producer": [
            *nobody,
            "GET arq:job:1",
            "SET arq:job:1 x GET",
            "SET arq:result:1 forged",
            "SET arq:in-progress:1 forged",
            "GET fleetlore:{0}:default:",
            "ZADD fleetlore:failed-jobs 1 x",
            "DEL fleetlore:jobs",
            "EVAL return 0",
            "SCAN 0",
        ],
    }
    for user, commands in refused.items():
        with client(server, user) as connection:
            for command in commands:
                with pytest.raises(redis.exceptions.NoPermissionError):
                    connection.execute_command(*command.split())


def test_as_it_is_shipped_nobody_can_log_in():
    with Server("--aclfile", ACL) as server:
        for connection in (server.client(), server.client(username="fleetlore-server", password="x")):
            with pytest.raises(redis.AuthenticationError):
                connection.get("fleetlore:tokens")
