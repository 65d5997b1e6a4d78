"""Runs a client's calls in this process, against Redis."""

import warnings
from collections.abc import Coroutine
from typing import Any

from fleetlore import memory
from fleetlore.contract.caller import Caller
from fleetlore.contract.operation import Operation, R
from fleetlore.contract.settings import Settings
from fleetlore.search.semantic.embedding.embedder import Choice
from fleetlore.store.address import Address
from fleetlore.store.connection import Durability, Store
from fleetlore.store.space import Space


def store_at(address: Address, settings: Settings) -> Store:
    durability = Durability(settings.wait_replicas, settings.wait_fsync)
    store = Store(address, key_prefix=settings.key_prefix, timeout=settings.timeout, durability=durability)
    store.state(Choice).settings = settings
    return store


class Direct:
    """The `Backend` for a Redis URL."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def invoke(
        self, operation: Operation[..., R], space: str, caller: Caller, given: dict[str, Any]
    ) -> Coroutine[Any, Any, R]:
        return memory.run(operation, Space(self.store, space), caller, given)

    async def open(self) -> None:
        if message := eviction_warning(await self.store.info()):
            warnings.warn(message, stacklevel=3)

    async def close(self) -> None:
        await self.store.close()


def eviction_warning(info: dict[str, str]) -> str | None:
    policy = info.get("maxmemory_policy", "noeviction")
    if policy == "noeviction":
        return None
    return f"This Redis may evict keys ({policy}) and so lose memories. Set maxmemory-policy noeviction."
