"""A connection that is cut while a job is being submitted."""

from redis.asyncio.client import Pipeline

from fleetlore import Memory
from fleetlore.queue import Queue
from tests.servers import Server


async def test_a_job_is_queued_even_if_its_first_transaction_never_arrives(monkeypatch):
    execute = Pipeline.execute
    with Server() as server, server.client() as client:

        async def cut_once(pipeline):
            monkeypatch.undo()
            client.client_kill_filter(_type="normal", skipme=True)
            return await execute(pipeline)

        monkeypatch.setattr(Pipeline, "execute", cut_once)
        async with Queue.connect(server.url) as queue:
            job = await queue.submit(Memory.remember, text="Invoices go out on Fridays")
        assert client.zrange("fleetlore:jobs", 0, -1) == [job.id.encode()]
