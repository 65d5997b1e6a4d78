"""A fleet for the console to show: many agents, a support desk's runs over some days, and failed jobs."""

import random
import time
from dataclasses import replace

import orjson

from fleetlore.store.runs import Run

HELPFUL = "Always check an order's status before you promise a refund."
HARMFUL = "Always close a ticket once the customer stops replying."
IDLE = "Never quote a delivery date without the carrier's estimate."
FIXES = {
    "the export is stuck": "A stuck export is fixed by clearing its lock file.",
    "the invoice has the wrong currency": "An invoice takes its currency from the billing address.",
    "the password reset mail never came": "Password reset mail is held for an hour after a bounce.",
}
_DAY = 86_400_000_000


async def add_agents(memory, count):
    rules = [{"agent_id": f"agent-{n}", "learnings": [f"Always sweep aisle {n} last."]} for n in range(count)]
    await memory.batch([{"operation": "append_learning", "arguments": each} for each in rules])


async def add_runs(world, memory, count, days):
    """Memory lifts success, one rule helps and one harms. The runs are then spread over the last days."""
    rng, desk = random.Random(1), memory.using(agent_id="support")
    await memory.configure(holdout=0.2, rule_trials=0.3)
    await desk.append_learning(learnings=[HELPFUL, HARMFUL, IDLE])
    for fix in FIXES.values():
        await desk.remember(fix)
    for n in range(count):
        context = await desk.get_context(query=rng.choice([*FIXES]), run=f"ticket-{n}")
        chance = (
            0.15
            if context.held_out
            else 0.55 + 0.4 * (HELPFUL in context.prompt) - 0.5 * (HARMFUL in context.prompt)
        )
        await desk.report_outcome(f"ticket-{n}", rng.random() < chance)
    (redis,) = world.clients
    (key,) = redis.scan_iter(f"{world.store.keys.root('default')}0:runs", count=10_000)
    for number, line in redis.hgetall(key).items():
        run = Run.from_reply(line)
        at = run.at - (days - 1 - int(number) * days // count) * _DAY
        redis.hset(key, number, replace(run, at=at).packed())


def add_failures(world, space, count, code="not_found"):
    """As a worker leaves them."""
    now, error = int(time.time() * 1000), {"code": code, "message": "It was refused."}
    with world.clients[0].pipeline(transaction=False) as pipeline:
        for id in (f"{space}-{code}-{n}" for n in range(count)):
            result = {"id": id, "f": "credit", "k": {"space": space}, "t": 1, "ft": now}
            pipeline.set(
                f"arq:result:{id}", orjson.dumps(result | {"r": {"ok": False, "error": error}}), ex=86_400
            )
            pipeline.zadd(world.store.keys.failed_jobs, {id: now})
        pipeline.execute()
