"""Peak memory of `fleetlore export` and `fleetlore import` at two sizes, and whether the copy is the same.

python -m benchmarks.transfer --records 10000 100000
"""

import argparse
import asyncio
import random
import subprocess
import sys
import tempfile
import time
from itertools import accumulate, zip_longest
from pathlib import Path

from benchmarks.common import write_all
from fleetlore import Memory
from tests.servers import Server

WORDS = [f"w{number}" for number in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
# A child's peak starts from its parent's size, so a bare interpreter runs the command and reports it.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def sentence(rng, words):
    return " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=words))


async def fill(url, records):
    """Half facts and half journal entries of 20 words and a tag; one record in 50 has credit."""
    rng = random.Random(1)
    async with Memory.connect(url, agent_id="bench", timeout=30) as memory:
        for start in range(0, records, 500):
            writes = [
                {"text": sentence(rng, 20), "tags": [f"topic-{rng.randrange(50)}"]}
                for _ in range(min(500, records - start))
            ]
            ids = await write_all(memory, "append_journal" if start % 1000 else "remember", writes)
            await memory.credit(ids[::50], "good", warrant=f"run {start}")


async def same_answers(url, queries):
    rng = random.Random(2)
    async with Memory.connect(url, timeout=30) as memory:
        copy = memory.using(space="copy")
        asked = [sentence(rng, 4) for _ in range(queries)]
        return sum([await memory.recall(query) == await copy.recall(query) for query in asked])


def measure(url, *arguments):
    """The seconds and peak megabytes of one command."""
    command = [sys.executable, "-c", "from fleetlore.cli import main; main()", *map(str, arguments)]
    started = time.monotonic()
    run = subprocess.run(
        [sys.executable, "-S", "-c", MEASURE, *command, "--url", url, "--timeout", "30"],
        capture_output=True,
        text=True,
    )
    if run.returncode:
        raise SystemExit(run.stderr)
    peak = int(run.stdout) * (1 if sys.platform == "darwin" else 1024)
    return f"{time.monotonic() - started:.1f} s, {peak / 1e6:.0f} MB"


def differing_lines(first, second):
    """The header and the closing line always differ: they hold the space's name and the checksum."""
    with first.open("rb") as one, second.open("rb") as other:
        return sum(a != b for a, b in zip_longest(one, other)) - 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs=2, default=[10_000, 100_000], metavar="N")
    print("| records | file | export | restore | lines that differ | recalls that agree |")
    print("|---|---|---|---|---|---|")
    for records in parser.parse_args().records:
        with Server() as server, tempfile.TemporaryDirectory() as folder:
            first, second = Path(folder, "first.jsonl"), Path(folder, "second.jsonl")
            asyncio.run(fill(server.url, records))
            exported = measure(server.url, "export", first)
            restored = measure(server.url, "import", first, "--space", "copy")
            measure(server.url, "export", second, "--space", "copy")
            print(
                f"| {records:,} | {first.stat().st_size / 1e6:.0f} MB | {exported} | {restored} "
                f"| {differing_lines(first, second)} | {asyncio.run(same_answers(server.url, 100))} of 100 |",
                flush=True,
            )


if __name__ == "__main__":
    main()
