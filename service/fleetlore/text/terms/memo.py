"""Remembers what was worked out for a word."""

import re
from collections.abc import Callable
from typing import TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_LONGEST_WORD = 64
_DIGIT = re.compile("[0-9]")


class Memo(dict[_Key, _Value]):
    """A bounded memo with the speed of a dict. It starts afresh when full; common words soon return."""

    def __init__(self, compute: Callable[[_Key], _Value], most: int = 10_000) -> None:
        self._compute, self._most = compute, most

    def __missing__(self, key: _Key) -> _Value:
        value = self._compute(key)
        if len(self) >= self._most:
            self.clear()
        # A longer word with a digit is most likely an id, which will not come again.
        if (
            not isinstance(key, str)
            or len(key) <= 6
            or (len(key) <= _LONGEST_WORD and not _DIGIT.search(key))
        ):
            self[key] = value
        return value
