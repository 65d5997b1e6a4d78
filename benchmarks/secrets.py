"""How many made-up secrets screening finds, how many harmless texts it flags, and what it costs."""

import argparse
import json
import time
import timeit
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.common import share
from benchmarks.locomo import turns_of
from fleetlore.contract.facts import Facts
from fleetlore.memory.secrets.screening import findings
from fleetlore.text.secrets.finding import find_secrets
from tests.made_up import MadeUp

PROSE = "The nightly export for billing failed on 3 March, because its lock file was not cleared by the job."
# Each begins a match again and again, and never ends one.
AWKWARD = [
    "a",
    "4",
    "4111 ",
    "eyJa-",
    "sk-",
    "SG.",
    "://a:",
    "://a:b/",
    "bearer ",
    "api_key=",
    "?pwd",
    "@",
    "1:A",
]
AWKWARD += [
    f"-----BEGIN {'PRIVATE'} KEY-----",
    "secret=Abc.",
    "x.ey",
    "-us",
    "curl ",
    "mysql ",
    "password='",
    "A_KEY=",
]


def seconds(work, number):
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=9)) / number


def flagged(name, texts):
    found = [text for text in texts if find_secrets(text)]
    print(f"{name}, flagged: {len(found)} of {len(texts):,}", *found[:20], sep="\n  ")


def measure_finding(made_up):
    outcomes, missed = [], Counter()
    for _ in range(200):
        for name, text, secret in made_up.secrets():
            outcomes.append(any(secret in text[found.start : found.end] for found in find_secrets(text)))
            missed[name] += not outcomes[-1]
    share(f"secrets in {len(missed)} forms, found whole", outcomes)
    print(f"  missed: {dict(+missed) or 'none'}")


def measure_false_alarms(made_up, locomo, nl2bash):
    if nl2bash:
        data = json.loads(nl2bash.read_bytes())
        flagged("nl2bash's requests", [task["query"] for task in data["tasks"]])
        flagged("nl2bash's tools", [tool["text"] for tool in data["memories"]])
    if locomo:
        samples = json.loads(locomo.read_bytes())
        flagged(
            "LoCoMo's turns", [turn["text"] for each in samples for _, turn in turns_of(each["conversation"])]
        )
    texts = defaultdict(list)
    for _ in range(20_000):
        for name, text in made_up.look_alikes().items():
            texts[name].append(text)
        texts["16 digits with no word beside them"].append(made_up.digits(16))
    for name, some in texts.items():
        flagged(name, some)


def measure_cost(made_up):
    for name, text in {"prose": PROSE, "a UUID and prose": f"{made_up.uuid()} {PROSE}"[:100]}.items():
        arguments = Facts.remember.parse({"text": text})
        print(f"100 characters of {name}: {seconds(lambda a=arguments: findings(a), 5000) * 1e6:.1f} µs")
    costs = {}
    for piece in [*AWKWARD, f"{made_up.card()} "]:
        small, large = ("@ " + (piece * size)[:size] for size in (8192, 65_536))
        costs[piece] = [seconds(lambda text=text: find_secrets(text), 1) for text in (small, large)]
    growth, slowest = max(b / a for a, b in costs.values()), max(b for _, b in costs.values())
    print(f"awkward texts: 8 times the size takes {growth:.1f} times as long at most")
    print(f"  the slowest of 64 KiB: {slowest * 1000:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, nargs="?", help="locomo10.json, for its turns")
    parser.add_argument("nl2bash", type=Path, nargs="?", help="nl2bash.json, for its requests and tools")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    made_up = MadeUp(options.seed)
    measure_finding(made_up)
    measure_false_alarms(made_up, options.locomo, options.nl2bash)
    measure_cost(made_up)


if __name__ == "__main__":
    main()
