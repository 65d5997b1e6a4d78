"""How many non-learnings `append_learning` refuses, and how many rules. Prints totals only."""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks.common import open_bench, share
from fleetlore.errors import NotALearning


async def is_refused(memory, text):
    try:
        await memory.append_learning("bench", replace_with=[text])
    except NotALearning:
        return True
    return False


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, nargs="+", help='JSON lines of `text` and `label`: "rule" or other'
    )
    paths = parser.parse_args().data
    async with open_bench() as bench:
        memory = await bench.space()
        for path in paths:
            rules, others = [], []
            for entry in map(json.loads, path.read_bytes().splitlines()):
                (rules if entry["label"] == "rule" else others).append(
                    await is_refused(memory, entry["text"])
                )
            share(f"{path.name}, non-learnings refused", others)
            share(f"{path.name}, rules refused", rules)


if __name__ == "__main__":
    asyncio.run(main())
