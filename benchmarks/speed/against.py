"""python -m benchmarks.speed.against COMMIT: this checkout's writes and `fleet` beside those of a commit.

Each runs in a process of its own, on a Redis of its own, and the two take short turns.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import astuple
from pathlib import Path
from statistics import median

import uvloop

from benchmarks.speed import corpus, spaces
from benchmarks.speed.harness import Rate, Report, bench, facts, write_calls
from benchmarks.speed.sides import RELEASE, checkout

ROUNDS, CALLS = 15, 1000


def take_turn(name: str, rate: Rate | None = None) -> None:
    """Reports a rate, and waits while the other takes its turn."""
    print(json.dumps([name, rate and astuple(rate)]), flush=True)
    input()


async def contend(locomo: Path | None) -> None:
    words = spaces.words_of(Report(locomo=locomo))
    async with bench() as b:
        await b.fill("remember_in_partition", ({"partition": "full"} | fact for fact in facts(1000, 0)))
        take_turn("")
        for turn in range(ROUNDS):
            for kind, (name, call) in enumerate((await write_calls(b, turn)).items()):
                texts = words.texts((100 * turn + kind) * CALLS, CALLS)
                if name in ("append_learning", "append_checkpoint"):  # a rule or a note is one plain sentence
                    texts = corpus.texts(CALLS, 100 * turn + kind + 1)
                take_turn(name, await b.rate(call, list(enumerate(texts))))


def start(env: dict[str, str], locomo: Path | None) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    command = [sys.executable, "-m", __spec__.name, *(["--locomo", str(locomo)] if locomo else ())]
    return subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe)


async def run(report: Report) -> None:
    compare(report, RELEASE)


def compare(report: Report, commit: str) -> None:
    rates: defaultdict[str, list[tuple[Rate, Rate]]] = defaultdict(list)
    with ExitStack() as stack:
        envs = [stack.enter_context(checkout(each)) for each in (None, commit)]
        sides = [stack.enter_context(start(env, report.locomo)) for env in envs]
        lines = [side.stdout.readline() for side in sides]
        while all(lines):
            (name, ours), (_, theirs) = map(json.loads, lines)
            if name:
                rates[name].append((Rate(*ours), Rate(*theirs)))
            for i, side in enumerate(sides):
                side.stdin.write(b"\n")
                side.stdin.flush()
                lines[i] = side.stdout.readline()
    for name, turns in rates.items():
        detail = "{:,.0f}/s against {:,.0f}".format(*(median(t[i].per_second for t in turns) for i in (0, 1)))
        report.add(
            f"{name}: time / {commit}",
            detail,
            median(b.per_second / a.per_second for a, b in turns),
            most=0.65,
        )
        detail = "{:.0f} µs against {:.0f}".format(*(median(t[i].redis_us for t in turns) for i in (0, 1)))
        report.add(
            f"{name}: Redis CPU / {commit}",
            detail,
            median(a.redis_us / b.redis_us for a, b in turns),
            most=0.5,
        )
    ours, theirs = (fleet_rate(each, report.locomo) for each in (None, commit))
    report.add(
        f"fleet: time a call / {commit}", f"{ours:,.0f}/s against {theirs:,.0f}", theirs / ours, most=0.33
    )


def fleet_rate(commit: str | None, locomo: Path | None) -> float:
    with checkout(commit) as env:
        command = [sys.executable, "-m", "benchmarks.speed.fleet", *([str(locomo)] if locomo else ())]
        said = subprocess.check_output(command, env=env, text=True)
    print(said, end="")
    return float(said.split()[0].replace(",", ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", help="without it, be one of the two sides")
    parser.add_argument("--locomo", type=Path, help="locomo10.json, for real words")
    given = parser.parse_args()
    compare(Report(locomo=given.locomo), given.commit) if given.commit else uvloop.run(contend(given.locomo))
