"""What a process keeps of the index, for all its clients and spaces, within one limit.

It makes a read faster and decides nothing: each record is fetched from Redis, which says whether it is alive
and visible. `edit_log.py` keeps the copies true.
"""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Hashable
from functools import cache
from itertools import count
from typing import Any

from fleetlore.contract.settings import ProcessSettings

Key = tuple[Hashable, ...]  # it begins with its owner's number

_OVERHEAD = 1024  # of an item's key, wrappers and arrays' heads


class Cache:
    """The items that were used least recently make room for new ones."""

    def __init__(self, limit: int) -> None:
        self.limit, self.size = limit, 0
        self._items: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self.departed: list[int] = []  # owners whose items are of no more use

    def get(self, key: Key) -> Any:
        with self._lock:
            if (item := self._items.get(key)) is None:
                return None
            self._items.move_to_end(key)
            return item[0]

    def put(self, key: Key, value: object, size: int) -> None:
        with self._lock:
            while self.departed:
                owner = self.departed.pop()
                self.size -= sum(self._items.pop(each)[1] for each in [*self._items] if each[0] == owner)
            self.size -= self._items.pop(key, (None, 0))[1]
            if (size := size + _OVERHEAD) <= self.limit:
                self._items[key] = value, size
                self.size += size
            while self.size > self.limit:
                self.size -= self._items.popitem(last=False)[1][1]


@cache
def shared() -> Cache:
    return Cache(int(ProcessSettings.load().cache_mb * 2**20))


class Owner:
    """Identifies one store in the cache's keys, so that its items can be dropped when the store is."""

    _numbers = count()

    def __init__(self) -> None:
        self.number = next(self._numbers)
        weakref.finalize(self, shared().departed.append, self.number)
