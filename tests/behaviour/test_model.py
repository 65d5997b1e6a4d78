"""Seeded runs of `machine.py`. `make model` runs many more, split by seed over its processes."""

import math
import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from fleetlore.store.connection import Store
from tests.behaviour.machine import Fleet
from tests.world import FakeWorld, RealWorld

EXAMPLES = int(os.environ.get("FLEETLORE_MODEL_EXAMPLES", "0"))
FIRST_SEED = int(os.environ.get("FLEETLORE_MODEL_SEED", "0"))
EXAMPLES_A_SEED = 100  # a failure is then quick to repeat, and every process has work until the end
SEEDS = range(FIRST_SEED, FIRST_SEED + max(1, math.ceil(EXAMPLES / EXAMPLES_A_SEED)))


def check(new_world, number, examples):
    options = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    options["phases"] = [Phase.generate]  # shrinking takes many minutes

    def machine():
        return Fleet(new_world())

    run_state_machine_as_test(
        seed(number)(machine),
        settings=settings(
            max_examples=min(EXAMPLES, EXAMPLES_A_SEED) or examples,
            stateful_step_count=40,
            report_multiple_bugs=False,
            **options,
        ),
    )


@pytest.mark.parametrize("number", SEEDS)
def test_real_redis_agrees_with_the_model(redis_server, number):
    check(lambda: RealWorld(redis_server), number, examples=20)


@pytest.mark.parametrize("number", SEEDS)
def test_fakeredis_agrees_with_the_model(number):
    check(FakeWorld, number, examples=5)


def test_it_still_agrees_when_every_reply_is_lost_once(redis_server, monkeypatch):
    run = Store.run

    async def run_twice(*arguments):
        await run(*arguments)
        return await run(*arguments)

    monkeypatch.setattr(Store, "run", run_twice)
    check(lambda: RealWorld(redis_server), FIRST_SEED, examples=6)
