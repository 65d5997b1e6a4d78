"""python -m benchmarks.speed [PART ...]: run it on a machine that does nothing else."""

import argparse
import os
import platform
import subprocess
import tempfile
from pathlib import Path

import uvloop

from benchmarks.speed import (
    against,
    caching,
    deferred,
    erasing,
    fleet,
    footprint,
    jobs,
    layers,
    meaning,
    peer,
    reading,
    runs,
    scale,
    sizing,
    soak,
    stalls,
    upgrading,
    verdicts,
    web,
    writes,
)
from benchmarks.speed.harness import Report
from tests.servers import program

PARTS = {
    "writes": writes.run,
    "against": against.run,
    "jobs": jobs.run,
    "scale": scale.run,
    "sizes": reading.by_size,
    "reading": reading.run,
    "layers": layers.run,
    "runs": runs.run,
    "meaning": meaning.run,
    "caching": caching.run,
    "verdicts": verdicts.run,
    "merging": deferred.merging,
    "closing": deferred.closing,
    "web": web.run,
    "fleet": fleet.run,
    "sizing": sizing.run,
    "footprint": footprint.run,
    "stalls": stalls.run,
    "erasing": erasing.run,
    "upgrading": upgrading.run,
    "soak": soak.run,
    "peer": peer.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default {', '.join(PARTS)}")
    parser.add_argument("--plot", type=Path, help="with sizes: a PNG file to draw them in")
    parser.add_argument("--locomo", type=Path, help="locomo10.json, for real words")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep large spaces for later runs")
    arguments = parser.parse_args()
    server = subprocess.run([program(), "--version"], capture_output=True, text=True, check=True).stdout
    print(f"{server.split(' sha')[0]}, Python {platform.python_version()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        report = Report((arguments.keep or Path(folder)).absolute(), arguments.locomo)
        report.kept.mkdir(parents=True, exist_ok=True)
        for name in arguments.parts or PARTS:
            print(f"\n{name}")
            uvloop.run(PARTS[name](report))
    if arguments.plot:
        from benchmarks.speed.plot import draw

        draw(report.sizes, arguments.plot)


if __name__ == "__main__":
    main()
