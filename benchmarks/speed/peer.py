"""The same calls, one at a time, on inspeximus and on fleetlore, with 10,000 records kept on disk."""

import json
import os
import subprocess
import tempfile
import venv
from pathlib import Path
from statistics import median

from benchmarks.speed import corpus
from benchmarks.speed.harness import Report, bench, latencies

RELEASE, RECORDS, CALLS = "inspeximus==3.23.1", 10_000, 100


def time_peer(work: dict[str, list[str]]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python, script = f"{folder}/bin/python", Path(__file__).with_name("peer_timer.py")
        subprocess.run([python, "-m", "pip", "install", "--quiet", RELEASE], check=True, capture_output=True)
        timed = subprocess.run(
            [python, "-I", script, folder],
            input=json.dumps(work).encode(),
            env=os.environ | {"INSPEXIMUS_NO_UPDATE_CHECK": "1", "HOME": folder},
            stdout=subprocess.PIPE,
            check=True,
        )
    return {name: median(times) for name, times in json.loads(timed.stdout).items()}


async def run(report: Report) -> None:
    stored = list(corpus.texts(RECORDS, 0))
    work = {"stored": stored, "new": list(corpus.texts(CALLS, 1)), "queries": corpus.queries(stored, CALLS)}
    theirs = time_peer(work)
    async with bench() as b:
        await b.bare.config_set("appendonly", "yes")
        ids = await b.fill("remember", ({"text": text} for text in stored))
        ours = {
            "write": await latencies(b.memory.remember, work["new"]),
            "credit": await latencies(lambda id: b.memory.credit([id], "good"), ids[:CALLS]),
            "recall": await latencies(b.memory.recall, work["queries"]),
        }
    for name, least in (("write", 50), ("credit", 50), ("recall", 5)):
        detail = f"{median(ours[name]):.2f} ms against {theirs[name]:.1f}"
        report.add(
            f"{name}: times faster than inspeximus", detail, theirs[name] / median(ours[name]), least=least
        )
