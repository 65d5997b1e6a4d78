"""python -m benchmarks.speed [PART ...]: run it on a machine that does nothing else."""

import argparse
import json
import os
import platform
import subprocess
from pathlib import Path

import uvloop

from benchmarks.speed import deferred, scale, writes
from benchmarks.speed.harness import Report
from tests.servers import program

PARTS = {
    "writes": writes.run,
    "scale": scale.run,
    "merging": deferred.merging,
    "closing": deferred.closing,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    server = subprocess.run([program(), "--version"], capture_output=True, text=True, check=True).stdout
    print(f"{server.split(' sha')[0]}, Python {platform.python_version()}, {os.cpu_count()} cores")
    report = Report()
    for name in arguments.parts or PARTS:
        print(f"\n{name}")
        uvloop.run(PARTS[name](report))
    if arguments.json:
        arguments.json.write_text(json.dumps(report.rows, indent=1))


if __name__ == "__main__":
    main()
