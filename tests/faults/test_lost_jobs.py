"""Connections that are cut while jobs are being submitted, claimed and finished."""

import asyncio

from fleetlore import Memory
from fleetlore.queue import Queue
from fleetlore.store.address import Address
from tests.chaos.proxy import Proxy
from tests.queue.rig import Rig, eventually
from tests.servers import HOST, Server


async def test_a_job_is_queued_even_if_its_first_transaction_never_arrives():
    rule = "Always page through long lists"
    with Server() as server, server.client() as client:
        async with Queue.connect(server.url) as queue:
            first = await queue.submit(Memory.remember, text="Invoices go out on Fridays")
            client.client_kill_filter(_type="normal", skipme=True)
            item = {"operation": "append_learning", "arguments": {"replace_with": iter([rule])}}
            job = await queue.submit(Memory.batch, [item])
        assert client.zrange("fleetlore:jobs", 0, -1) == [first.id.encode(), job.id.encode()]
        assert rule.encode() in client.get(f"arq:job:{job.id}")


async def test_a_job_that_was_run_before_its_submitter_heard_is_not_queued_again(monkeypatch):
    with Server() as server:
        async with Rig(server) as rig:
            send = rig.queue._sender.send

            async def unheard(id, *rest):
                await send(id, *rest)
                await rig.outcome(id)
                await rig.halt()
                raise ConnectionResetError

            rig.start()
            monkeypatch.setattr(rig.queue._sender, "send", unheard)
            assert not (await rig.call(Memory.remember, "A fact")).replayed
            assert not rig.redis.exists("fleetlore:jobs")


async def test_lost_replies_to_claims_and_finishes_delay_and_repeat_no_job():
    with Server() as server:
        async with Rig(server) as rig, Proxy(server.port) as proxy:
            fact = await rig.memory.remember("A fact")
            jobs = await asyncio.gather(
                *(rig.queue.submit(Memory.credit, [fact.id], "good") for _ in range(500))
            )
            rig.address, proxy.drop_every = Address.parse(f"redis://{HOST}:{proxy.port}"), 4
            rig.start()
            await eventually(lambda: not rig.redis.exists("fleetlore:jobs"), 20)  # before any claim lapses
            await rig.halt()
            assert proxy.dropped and not rig.redis.keys("arq:[ij]*") + rig.redis.keys("arq:retry:*")
            assert not any([(await job.result()).replayed for job in jobs])
            assert (await rig.memory.get(fact.id)).credit.good == 500
