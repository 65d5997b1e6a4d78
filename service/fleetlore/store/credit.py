"""A record's credit as it is stored. `lua/tallies.lua` and `lua/warrants.lua` have the layouts."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self
from urllib.parse import unquote

import orjson

from fleetlore.store.keys import escape
from fleetlore.store.ledger import ONE, Ledger
from fleetlore.store.values import Decoded

# The index holds a credited record's Beta mean as a level from 1 to 255, and 0 for no credit.
LEVEL_MEANS = [0.5, *(0.5 / 254 + (1 - 0.5 / 254) * step / 254 for step in range(255))]


class Tally(NamedTuple):
    good: int = 0
    bad: int = 0
    warranted: int = 0

    @property
    def mean(self) -> float:
        return (ONE + self.good) / (2 * ONE + self.good + self.bad)

    def plus(self, other: "Tally", sign: int = 1) -> "Tally":
        return Tally(*[max(0, mine + sign * theirs) for mine, theirs in zip(self, other, strict=True)])

    def in_verdicts(self) -> dict[str, float]:
        return {"good": self.good / ONE, "bad": self.bad / ONE, "good_warranted": self.warranted / ONE}


class Sorts(NamedTuple):
    """Verdicts without a query, and with one."""

    plain: Tally = Tally()
    asked: Tally = Tally()

    @property
    def both(self) -> Tally:
        return self.plain.plus(self.asked)


class Tallies(Decoded, bytes):
    """The totals, and each named grader's part of them."""

    @classmethod
    def of(cls, totals: Sorts, graders: Mapping[str | None, Sorts]) -> Self:
        rows = [("*", totals.both), ("?", totals.asked)]
        for name, sorts in graders.items():
            rows += [("@" + escape(name or ""), sorts.plain), ("?@" + escape(name or ""), sorts.asked)]
        return cls("".join("\n{} {} {} {}".format(who, *tally) for who, tally in rows if any(tally)).encode())

    @property
    def total(self) -> Tally:
        return Tally(*map(int, self.split(None, 4)[1:4]))

    @property
    def has_queries(self) -> bool:
        return self.find(b"\n? ") >= 0

    def totals(self) -> Sorts:
        if not self.has_queries:
            return Sorts(self.total)
        asked = Tally(*map(int, self.partition(b"\n? ")[2].split(None, 3)[:3]))
        return Sorts(self.total.plus(asked, -1), asked)

    def may_have_grader(self, agent: str | None) -> bool:
        """A quick test, before `graders` decodes them all."""
        return self.find(f"@{escape(agent or '')} ".encode()) >= 0

    def graders(self) -> dict[str | None, Sorts]:
        found: dict[str | None, Sorts] = {}
        for line in self.decode().splitlines()[1:]:
            who, *amounts = line.split()
            asked, named, name = who.partition("@")
            if named:
                grader, tally = unquote(name) or None, Tally(*map(int, amounts))
                plain, with_query = found.get(grader, Sorts())
                found[grader] = Sorts(plain, tally) if asked else Sorts(tally, with_query)
        return found


class Warrant(NamedTuple):
    at: int
    text: str
    grader: str | None = None
    digest: str = ""  # format 1 noted neither this nor the grader
    counted: bool = False


class Warrants(Decoded, bytes):
    """The latest warrants that verdicts cited."""

    @classmethod
    def of(cls, warrants: Iterable[Warrant]) -> Self:
        def head(w: Warrant) -> str:
            return f"{w.at} @{escape(w.grader or '')} {'w' * w.counted}:{w.digest}" if w.digest else str(w.at)

        return cls(b"".join(b"%b %b\n" % (head(each).encode(), orjson.dumps(each.text)) for each in warrants))

    def listed(self) -> list[Warrant]:
        return [*map(_warrant, self.decode().split("\n")[:-1])]


def _warrant(line: str) -> Warrant:
    at, rest = line.split(" ", 1)
    if not rest.startswith("@"):
        return Warrant(int(at), orjson.loads(rest))
    grader, marked, text = rest[1:].split(" ", 2)
    counted, _, digest = marked.partition(":")
    return Warrant(int(at), orjson.loads(text), unquote(grader) or None, digest, bool(counted))


class Cited(Decoded, bytes):
    """The digests of the warrants that have counted."""

    @classmethod
    def of(cls, digests: Iterable[str]) -> Self:
        return cls("".join(":" + each for each in digests).encode())

    def listed(self) -> list[str]:
        return self.decode().split(":")[1:]


class OwnCredit(NamedTuple):
    """All the credit of one record or contribution, without that of any record merged into it."""

    tallies: Tallies = Tallies()
    warrants: Warrants = Warrants()
    cited: Cited = Cited()
    verdicts: Ledger = Ledger()
