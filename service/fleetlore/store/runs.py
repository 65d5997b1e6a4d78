"""Runs: what each was shown, and its reports. `lua/runs.lua` has the layout."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import NamedTuple, Self
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from fleetlore.store.keys import PARTS, escape
from fleetlore.store.lists import Rules
from fleetlore.store.records import digest
from fleetlore.store.scopes import EVERYWHERE, Reach, Scope
from fleetlore.store.scripts import Step, script
from fleetlore.store.space import Space
from fleetlore.store.values import Decoded

WHOLE = 1000  # shares are stored in thousandths
# A run's number and line: its time, terms and shown ids, and its first report's outcome and used ids.
_REPORTED = re.compile(
    r"^([0-9]+) [^ ]+ ([0-9]+) [^ ]* [^ ]* ([^ ]*) ([^ ]*) [^ ]* [^ ]* [^ ]* [^ \n]*"
    r" ([0-9]+):[^:]*:[^:]*:[^:]*:([^ \n]*)",
    re.MULTILINE,
)


class Report(NamedTuple):
    outcome: float
    at: int
    grader: str | None
    marks: str  # 'w' if it came with a warrant, and 't' if its grader was trusted then
    used: list[str]

    def packed(self) -> str:
        grader, used = escape(self.grader or ""), ",".join(self.used)
        return f"{round(self.outcome * WHOLE)}:{self.at}:{grader}:{self.marks}:{used}"

    def counts(self, rules: Rules) -> bool:
        needs_warrant = rules.policy.credit_requires_warrant and self.outcome > 0.5
        return rules.trusts(self.grader) and ("w" in self.marks or not needs_warrant)


@dataclass(slots=True, frozen=True)
class Run(Decoded):
    name: str  # a digest
    at: int
    agent: str | None
    user: str  # this and `terms` stand for the query, as a verdict's do
    terms: str
    shown: list[str]
    left_out: list[str]
    marks: str  # 'h' if it was held out, and 't' if rules were on trial in it
    expected: float | None  # the success of like runs before it
    predicted: float  # what its records were then thought to add to that
    reports: list[Report]  # the latest, and an earlier one by another grader

    @classmethod
    def from_reply(cls, raw: bytes) -> Self:
        name, at, agent, user, terms, shown, left_out, marks, expected, predicted, *reports = (
            raw.decode().split(" ")
        )
        forecast = int(expected) / WHOLE if expected else None, int(predicted) / WHOLE
        ids = _ids(shown), _ids(left_out)
        return cls(
            name,
            int(at),
            unquote(agent) or None,
            user,
            terms,
            *ids,
            marks,
            *forecast,
            [*map(_report, reports)],
        )

    def packed(self) -> str:
        forecast = (
            "" if self.expected is None else round(self.expected * WHOLE),
            round(self.predicted * WHOLE),
        )
        head = self.name, self.at, escape(self.agent or ""), self.user, self.terms
        fields = *head, ",".join(self.shown), ",".join(self.left_out), self.marks, *forecast
        return " ".join([*map(str, fields), *(report.packed() for report in self.reports)])

    @property
    def is_held_out(self) -> bool:
        return "h" in self.marks

    @property
    def graders(self) -> list[str]:
        return [report.grader for report in self.reports if report.grader]

    def counted(self, rules: Rules) -> Report | None:
        """The latest report that the policy lets count."""
        if not rules.is_selective:
            return self.reports[0] if self.reports else None
        return next((each for each in self.reports if each.counts(rules)), None)


def draw(run: str, purpose: str) -> float:
    """A number between 0 and 1 that is the same for all of a run's reads."""
    return (int.from_bytes(sha256(f"{run} {purpose}".encode()).digest()[:6]) + 0.5) / 2**48


def suffix_for(space: str) -> str:
    """What a run adds to the id of another space's record. It holds no name that a backup could give away."""
    return "@" + digest(space)[:8].decode()


def split_name(name: str) -> tuple[str, str]:
    """The id and the suffix in a run's name for a record."""
    id, at, space = name.partition("@")
    return id, at + space


def _ids(packed: str) -> list[str]:
    return packed.split(",") if packed else []


def _report(packed: str) -> Report:
    outcome, at, grader, marks, used = packed.split(":")
    return Report(int(outcome) / WHOLE, int(at), unquote(grader) or None, marks, _ids(used))


class Postings(NamedTuple):
    """For each term, the numbers of the latest reported runs that have it, between spaces."""

    first: int
    stop: int
    oldest: int  # a run that began before this has expired, though it may still be stored
    agreement: int  # the sum of predictions times outcomes, in millionths
    spread: int  # and of predictions squared
    numbers: list[bytes | None]


class Ended(NamedTuple):
    """What ranking needs of some runs with a report that counts, by column. Ids are between commas."""

    numbers: NDArray[np.int64]
    times: NDArray[np.int64]
    terms: Sequence[str]
    shown: Sequence[str]
    outcomes: NDArray[np.float64]
    used: Sequence[str]


async def read_ended(space: Space, epoch: int, numbers: list[int], oldest: int, rules: Rules) -> Ended | None:
    """A recall reads hundreds, so this skips Lua, and decodes a `Run` only to choose among its reports."""
    lines = await space.store.command(space.root, "HMGET", f"{space.root}{epoch}:{PARTS['runs']}", *numbers)
    if rules.is_selective:
        lines = [line and _with_counted_report(Run.from_reply(line), rules) for line in lines]
    text = b"\n".join([b"%d %b" % each for each in zip(numbers, lines, strict=True) if each[1]]).decode()
    if not (rows := [row for row in _REPORTED.findall(text) if int(row[1]) > oldest]):
        return None
    found, times, terms, shown, outcomes, used = zip(*rows, strict=True)
    return Ended(_integers(found), _integers(times), terms, shown, _integers(outcomes) / WHOLE, used)


def _with_counted_report(run: Run, rules: Rules) -> bytes:
    return replace(run, reports=[report] if (report := run.counted(rules)) else []).packed().encode()


def _integers(digits: Sequence[str]) -> NDArray[np.int64]:
    return np.fromstring(" ".join(digits), np.int64, sep=" ")


class Successor(NamedTuple):
    """The record that an id leads to now."""

    id: str
    scope: Scope
    number: int
    reworded: int  # when it last got other words


@script
def read_run_postings(terms: list[bytes]) -> Postings: ...


@script
def _read_runs(numbers: str) -> list[Run | None]: ...


def read_runs(numbers: Iterable[int]) -> Step[list[Run | None]]:
    # One argument costs Redis and the client far less than hundreds.
    return _read_runs(" ".join(map(str, numbers)))


@script
def find_successors(ids: list[str], reach: Reach = EVERYWHERE) -> list[Successor | None]:
    """The record that each id leads to now, through merges, `keep` and the heirs of replaced learnings."""


async def successors_of(spaces: dict[str, Space], names: list[str], reach: Reach) -> dict[str, Successor]:
    """What runs' names for records lead to, in order, if that is in reach. `spaces` are by their suffixes."""
    asked, found = defaultdict[str, list[str]](list), dict[str, Successor]()
    for id, suffix in map(split_name, names):
        asked[suffix].append(id)
    for suffix in asked.keys() & spaces.keys():
        present = await spaces[suffix].run_for_all(partial(find_successors, reach=reach), asked[suffix])
        found |= {id + suffix: now for id, now in zip(asked[suffix], present, strict=True) if now}
    return {name: found[name] for name in names if name in found}


async def all_runs(space: Space) -> AsyncIterator[Run]:
    """Every run that has not expired, oldest first."""
    first, stop, *_ = await space.run(read_run_postings([]))
    for start in range(first, stop, 250):
        for run in filter(None, await space.run(read_runs([*range(start, min(start + 250, stop))]))):
            yield run
