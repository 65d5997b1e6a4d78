"""`python -m tests.chaos`: the full run. It exits with 1 if a promise was broken."""

import argparse
import asyncio
import sys

from tests.chaos.run import run

parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
parser.add_argument("--operations", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--pause", type=float, default=30, help="seconds between faults, on average")
options = parser.parse_args()

print(f"Running {options.operations:,} operations under faults, with seed {options.seed}.", flush=True)
report = asyncio.run(run(operations=options.operations, seed=options.seed, size=2, pause=options.pause))
print(f"{sum(report.operations.values()):,} operations acknowledged in {report.seconds:.0f} s")
print(f"The work that they left took {report.seconds_to_settle:.0f} s more")
print(f"The backup and the three tries to restore it took {report.seconds_to_restore:.0f} s")
figures = {"writes replayed": report.replays, "records erased": report.erased}
for name, count in (report.operations | report.seen | report.faults | figures).items():
    print(f"{count:>10,}  {name}")
print(f"{len(report.problems):,} problems", *report.problems[:30], sep="\n")
sys.exit(bool(report.problems))
