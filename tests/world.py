"""One face for a store under test, whether it is real Redis or fakeredis."""

import asyncio
import re
import uuid

from fleetlore import Memory
from fleetlore.client.direct import Direct
from fleetlore.contract.caller import Caller, Grant
from fleetlore.memory.spaces.handlers import space_names
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.testing import FakeFleet
from fleetlore.upkeep import tasks

READERS = {
    b"string": lambda client, key: [client.get(key)],
    b"hash": lambda client, key: [part for item in client.hgetall(key).items() for part in item],
    b"list": lambda client, key: client.lrange(key, 0, -1),
    b"set": lambda client, key: list(client.smembers(key)),
    b"zset": lambda client, key: client.zrange(key, 0, -1),
    b"stream": lambda client, key: [part for _, fields in client.xrange(key) for part in fields.values()],
    b"vectorset": lambda client, key: client.execute_command("VRANDMEMBER", key, 2**31 - 1),
    b"none": lambda client, key: [],
}


def contents(clients, pattern="*"):
    """Every key with all its values."""
    return {
        key: READERS[client.type(key)](client, key)
        for client in clients
        for key in client.scan_iter(pattern, count=1000)
    }


class World:
    def with_token(self, role, *, agent_id=None, user_id=None, space="default"):
        """A client with the rights of a token."""
        grant = Grant("token-1", role, (space,), agent_id, user_id)
        return Memory(Direct(self.store), "default", Caller(grant=grant))

    async def drain(self):
        await tasks.drain(self.store)

    def contents(self):
        return contents(self.clients, f"{self.store.keys.prefix}:*")

    async def unowned_keys(self):
        """The keys that a drop of every space leaves: it finds them only through their owners."""
        for name in await space_names(self.store):
            await Memory(Direct(self.store), name, Caller()).drop_space()
        await self.drain()
        keys = (
            key for client in self.clients for key in client.scan_iter(f"{self.store.keys.prefix}:*", 5000)
        )
        return [key for key in keys if re.search(rb"\}:[^:]+:\d+:(?!work$)", key)]

    def holds(self, word):
        """Whether any key or value has this word."""
        return any(
            word.encode() in part for key, values in self.contents().items() for part in [key, *values]
        )


class RealWorld(World):
    def __init__(self, server):
        self.url = server.url
        self.prefix = f"t{uuid.uuid4().hex[:8]}"
        self.store = Store(Address.parse(self.url), key_prefix=self.prefix)
        self.clients = [node.client() for node in getattr(server, "nodes", [server])]
        self._opened = []

    def connect(self, **who):
        """A client with a connection of its own."""
        self._opened.append(Memory.connect(self.url, key_prefix=self.prefix, **who))
        return self._opened[-1]

    async def advance(self, seconds):
        await asyncio.sleep(seconds)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exception):
        for memory in [*self._opened, self.store]:
            await memory.close()
        for client in self.clients:
            with client.pipeline(transaction=False) as pipeline:
                for key in client.scan_iter(f"{self.prefix}:*", count=5000):
                    pipeline.unlink(key)
                pipeline.execute()
            client.close()


class FakeWorld(World):
    def __init__(self):
        self._fleet = FakeFleet()
        self.store = self._fleet._store
        self.connect = self._fleet.connect
        self.clients = [self._fleet._server.client]

    async def advance(self, seconds):
        self._fleet.advance(seconds)

    async def __aenter__(self):
        await self._fleet.__aenter__()
        return self

    async def __aexit__(self, *exception):
        await self._fleet.__aexit__(*exception)
