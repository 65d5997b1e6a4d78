"""Enqueues jobs as arq does, but in one round trip, on a connection that concurrent callers share."""

from arq.constants import expires_extra_ms, job_key_prefix
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import ReadOnlyError

from fleetlore.store.address import Address
from fleetlore.store.connection import pack_command
from fleetlore.store.lane import Lane


class Sender:
    def __init__(self, address: Address, queue_name: str, timeout: float) -> None:
        self._address = address
        self._queue_name = queue_name
        self._timeout = timeout
        self._lane: Lane | None = None

    async def send(self, id: str, job: bytes, due: int) -> None:
        """Tries once, and raises redis-py's errors. It uses no script, which a producer may not run."""
        if (lane := self._lane) is None or lane.failure:
            lane = self._lane = Lane(self._address.connection(None), self._timeout * 0.6)
        commands = [
            pack_command(("MULTI",)),
            pack_command(("PSETEX", job_key_prefix + id, expires_extra_ms, job)),
            pack_command(("ZADD", self._queue_name, due, id)),
            pack_command(("EXEC",)),
        ]
        reply = await lane.request(b"".join(commands), len(commands))
        if isinstance(reply, ReadOnlyError):
            lane.fail(RedisConnectionError("the server is a replica"))
        for part in reply if isinstance(reply, list) else [reply]:
            if isinstance(part, Exception):
                raise part

    async def close(self) -> None:
        if self._lane:
            await self._lane.close()
