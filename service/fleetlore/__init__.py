"""Shared memory for fleets of AI agents, on one Redis."""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fleetlore.errors import FleetloreError

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.client.sync import SyncMemory

__all__ = ["FleetloreError", "Memory", "SyncMemory"]

_STARTED = time.monotonic()  # before any slow import, for a hook's time limit

# Imported on first use, so that `fleetlore --help` starts fast.
_LATE = {"Memory": "memory", "SyncMemory": "sync"}


if not TYPE_CHECKING:  # a type checker would take any misspelt name for an export

    def __getattr__(name: str) -> Any:
        if name not in _LATE:
            raise AttributeError(f"module 'fleetlore' has no attribute {name!r}")
        return getattr(import_module(f"fleetlore.client.{_LATE[name]}"), name)
