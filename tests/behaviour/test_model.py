"""Seeded runs of `machine.py`. `make model` runs many more, with seeds of its own."""

import os

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from fleetlore.store.connection import Store
from tests.behaviour.machine import Fleet
from tests.world import FakeWorld, RealWorld

EXAMPLES = int(os.environ.get("FLEETLORE_MODEL_EXAMPLES", "0"))


def check(new_world, examples):
    options = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    options["phases"] = [Phase.generate]  # shrinking takes many minutes

    def machine():
        return Fleet(new_world())

    run_state_machine_as_test(
        machine if EXAMPLES else seed(examples)(machine),
        settings=settings(
            max_examples=EXAMPLES or examples, stateful_step_count=40, report_multiple_bugs=False, **options
        ),
    )


def test_real_redis_agrees_with_the_model(redis_server):
    check(lambda: RealWorld(redis_server), examples=20)


def test_fakeredis_agrees_with_the_model():
    check(FakeWorld, examples=5)


def test_it_still_agrees_when_every_reply_is_lost_once(redis_server, monkeypatch):
    run = Store.run

    async def run_twice(*arguments):
        await run(*arguments)
        return await run(*arguments)

    monkeypatch.setattr(Store, "run", run_twice)
    check(lambda: RealWorld(redis_server), examples=6)
