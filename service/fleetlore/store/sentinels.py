"""Finds the master that Sentinels watch."""

import asyncio
from collections.abc import Sequence
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.sentinel import MasterNotFoundError, Sentinel
from redis.exceptions import RedisError


class Sentinels(Sentinel):
    """Asks all Sentinels at once. redis-py asks in turn, so one that is silent uses up a call's time."""

    def __init__(self, nodes: Sequence[tuple[str, int]], options: dict[str, Any]) -> None:
        super().__init__(nodes, sentinel_kwargs=options)  # type: ignore[no-untyped-call]

    async def discover_master(self, service_name: str) -> tuple[str, int]:
        asking = [asyncio.create_task(self._ask(sentinel, service_name)) for sentinel in self.sentinels]
        try:
            causes = set()
            for asked in asyncio.as_completed(asking):
                if isinstance(answer := await asked, tuple):
                    return answer
                causes.add(answer)
            raise MasterNotFoundError(f"no Sentinel names a master ({'; '.join(sorted(causes))})")
        finally:
            for task in asking:
                task.cancel()

    async def _ask(self, sentinel: Redis, service: str) -> tuple[str, int] | str:
        """The master's address, or why there is none."""
        try:
            state = (await sentinel.sentinel_masters()).get(service)
        except (RedisError, OSError) as error:
            return str(error)
        if state is None:
            return "the service is unknown"
        return (state["ip"], state["port"]) if self.check_master_state(state, service) else "it is down"
