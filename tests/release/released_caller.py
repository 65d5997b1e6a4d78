"""Runs under the release that its argument names, whose modules these are.

Each line of input is a call, and gets a line back.
"""

import asyncio
import json
import os
import sys
import traceback
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic_core import to_json

import fleetlore
from fleetlore import FleetloreError, Memory
from fleetlore.queue import Queue
from fleetlore.store.space import Space
from fleetlore.transfer.export import export
from fleetlore.transfer.importing import Options, import_file
from fleetlore.transfer.source import open_source

if sys.argv[1] == "1.0":
    from fleetlore.api import tokens
    from fleetlore.memory.audit import audit
    from fleetlore.operations import OPERATIONS

    from fleetlore.memory import deferred
else:
    from fleetlore.transport import tokens

    from fleetlore.client.direct import Direct
    from fleetlore.contract.caller import Caller, Grant
    from fleetlore.contract.operation import OPERATIONS
    from fleetlore.upkeep import tasks as deferred
    from fleetlore.upkeep.audit import audit
    from tests.release import todays_fleet

WHO = ("space", "agent_id", "user_id")


class Extras:
    """What the release does besides its operations."""

    def __init__(self, memory, connection):
        self._memory, self._connection = memory, connection

    @property
    def _store(self):
        return self._memory._backend.store

    async def operations(self):
        """Whether each writes, and the schema that its results must meet."""
        return {name: (each.writes, each.result.model_json_schema()) for name, each in OPERATIONS.items()}

    async def drain(self):
        await deferred.drain(self._store)

    def connect(self, **who):
        return self._memory.using(**who)

    def with_token(self, role, agent_id, user_id):
        grant = Grant("token-1", role, self._memory._space, agent_id, user_id)
        return Memory(Direct(self._store), grant.space, Caller(grant=grant))

    async def write_all_of_format_2(self):
        """These extras stand in for a test's world."""
        return (await todays_fleet.write(self)).ids

    async def leave_all_of_format_2_unfinished(self):
        return await todays_fleet.leave_unfinished(self, brief_seconds=0.01)

    async def take_steps(self, count):
        """Begins the space's deferred work, as a worker that is stopped soon after."""
        for _ in range(count):
            await deferred.work(Space(self._store, self._memory._space), 0)

    async def export(self, path):
        await export(Space(self._store, self._memory._space), Path(path))

    async def restore(self, path):
        with open_source(Path(path)) as source:
            await import_file(Space(self._store, self._memory._space), source, Options())

    async def audit(self):
        return await audit(Space(self._store, self._memory._space), mend=True)

    async def create_token(self, **grant):
        return await tokens.create_token(self._store, **grant)

    async def revoke_token(self, id):
        await tokens.revoke_token(self._store, id)

    async def submit(self, operation, /, **arguments):
        async with self._queue() as queue:
            return (await queue.submit(OPERATIONS[operation], **arguments)).id

    async def run_job(self, operation, /, **arguments):
        async with self._queue() as queue:
            return await (await queue.submit(OPERATIONS[operation], **arguments)).result(timeout=60)

    async def failed_jobs(self):
        async with self._queue() as queue:
            return await queue.failed()

    @asynccontextmanager
    async def _queue(self):
        async with Queue.connect(**self._connection) as queue:
            yield queue


async def answer(clients, variables, connection, name, arguments, keywords):
    for variable in [each for each in os.environ if each.startswith("FLEETLORE_")]:
        del os.environ[variable]
    os.environ.update(variables)
    shared = {option: value for option, value in connection.items() if option not in WHO}
    if (key := json.dumps([variables, shared])) not in clients:
        clients[key] = Memory.connect(timeout=30, **shared)
    memory = clients[key].using(**{option: connection.get(option) for option in WHO})
    function = getattr(memory if name in OPERATIONS else Extras(memory, connection), name)
    try:
        return {"result": await function(*arguments, **keywords)}
    except FleetloreError as error:
        return {"error": error.to_dict()}
    except Exception:  # noqa: BLE001
        return {"error": FleetloreError(traceback.format_exc()).to_dict()}


async def main():
    clients = {}
    print(json.dumps(fleetlore.__file__), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        sys.stdout.buffer.write(to_json(await answer(clients, *json.loads(line))) + b"\n")
        sys.stdout.flush()
    for client in clients.values():
        await client.close()


if __name__ == "__main__":
    asyncio.run(main())
