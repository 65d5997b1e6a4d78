"""The ways to fleetlore. Each takes an operation's name and arguments, and gives its result as data."""

import uuid
from contextlib import suppress

from fleetlore import Memory
from fleetlore.errors import FleetloreError, Unavailable


def sdk(memory):
    """One call with no key of its own: only the SDK's retries stand between it and a fault."""

    async def send(name, arguments):
        return (await getattr(memory, name)(**arguments)).model_dump(mode="json")

    return send


def jobs(queue):
    async def send(name, arguments):
        job = await queue.submit(getattr(Memory, name), **arguments)
        return (await job.result(timeout=3)).model_dump(mode="json")

    return send


def repeating(route):
    """Repeats a write under one idempotency key until it is answered, as an application should."""

    async def send(name, arguments):
        keyed = {"idempotency_key": uuid.uuid4().hex, **arguments}
        while True:
            with suppress(Unavailable):
                return await route(name, keyed)

    return send


async def in_batch(route, calls):
    """The results of `calls`, each a name and arguments, sent as one batch."""
    operations = [{"operation": name, "arguments": arguments} for name, arguments in calls]
    outcomes = (await route("batch", {"operations": operations}))["results"]
    for outcome in outcomes:
        if not outcome["ok"]:
            raise FleetloreError.from_dict(outcome["error"])
    return [outcome["result"] for outcome in outcomes]
