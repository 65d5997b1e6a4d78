"""A record's latest verdicts, one to a line. `lua/ledger.lua` has the layout."""

from collections.abc import Iterable
from typing import NamedTuple, Self
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from fleetlore.store.keys import escape
from fleetlore.store.values import Decoded

ONE = 1_000_000  # a verdict of weight 1
_ID_LENGTH = 14
_WHOLE = {b"+": ONE, b"-": -ONE}


def verdict_id(at: int) -> str:
    """A verdict's id is its time, so that ids sort by it."""
    return f"{max(at, 0):0{_ID_LENGTH}x}"


class Verdict(NamedTuple):
    id: str
    grader: str | None
    good: bool
    amount: int
    counted: bool  # whether it raised `good_warranted`
    warrant: str  # a digest
    user: str  # a digest of the person for whom the query was asked
    terms: str  # what stands for the query: see `search/rank/query_fingerprint.py`
    sketch: str

    @property
    def at(self) -> int:
        return int(self.id, 16)


class Ledger(Decoded, bytes):
    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Self:
        return cls("".join(map(_line, verdicts)).encode())

    def listed(self) -> list[Verdict]:
        return [*map(_verdict, self.decode().split("\n")[1:])]

    def queries(self) -> tuple[list[int], list[bytes], list[bytes]]:
        """The verdicts' amounts, below zero for bad ones, their terms and their sketches."""
        fields = self.replace(b"\n", b" ").split(b" ")
        return [_WHOLE.get(amount) or int(amount) for amount in fields[4::8]], fields[7::8], fields[8::8]


def _line(v: Verdict) -> str:
    amount = ("+" if v.good else "-") + (str(v.amount) if v.amount != ONE else "")
    warrant = "w" * v.counted + (v.warrant and ":" + v.warrant)
    return f"\n{v.id} {escape(v.grader or '')}  {amount} {warrant} {v.user} {v.terms} {v.sketch}"


def _verdict(line: str) -> Verdict:
    id, grader, _, amount, warrant, user, terms, sketch = line.split(" ")
    counted, _, digest = warrant.partition(":")
    weight = int(amount[1:] or ONE)
    return Verdict(
        id, unquote(grader) or None, amount[0] == "+", weight, bool(counted), digest, user, terms, sketch
    )


class Logged(Decoded, str):
    """A member of the space's log: one verdict on one record."""

    __slots__ = ()

    @classmethod
    def from_reply(cls, raw: bytes) -> Self:
        return cls(raw.decode())

    @property
    def grader(self) -> str | None:
        return unquote(self.partition(" ")[2]) or None


def read_asked(postings: bytes) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The numbers of the records that proved right for a term, and how often."""
    rows = np.frombuffer(postings, np.uint8).reshape(-1, 6)
    return (rows[:, :5] & 127).astype(np.int64) @ 128 ** np.arange(5), rows[:, 5]
