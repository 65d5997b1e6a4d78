"""What the merge guard keeps apart and what it lets through, of the pairs that the plain 90% rule merges."""

import argparse
import asyncio
import re
from pathlib import Path

from benchmarks.common import open_bench, share

LOG_LINES = [
    "Rotated the signing certificate on the edge gateway and reloaded the listeners",
    "Nightly reconciliation found 14 unmatched payments in the Lisbon ledger",
    "Crawler paused because the vendor portal started returning captcha pages",
    "Reindexed the product catalogue after the supplier feed changed its encoding",
    "Escalated ticket 8841 to the database team since the replica is still lagging",
    "Sent the renewal reminder to every customer whose contract ends this quarter",
    "Could not reach the geocoding service, so the addresses were left unverified",
    "Archived the stale feature branches and notified their authors in the channel",
    "The translation job finished with 3 segments flagged for manual review",
    "Drained the oldest node in the cluster before applying the kernel patch",
    "Summarised the interview transcripts and filed them under the research folder",
    "Disk usage on the metrics volume dropped after the compaction completed",
]


def _in_longest_word(line, change):
    word = max(re.findall(r"[a-z]+", line), key=len)
    return line.replace(word, change(word, len(word) // 2), 1)


VARIATIONS = {
    "case": [str.lower, str.upper, str.title],
    "punctuation": [lambda s: s + ".", lambda s: s + "!!", lambda s: s.replace(" the ", ", the ", 1)],
    "a typo": [
        lambda s: _in_longest_word(s, lambda w, i: w[:i] + w[i + 1 :]),
        lambda s: _in_longest_word(s, lambda w, i: w[:i] + w[i] + w[i:]),
        lambda s: _in_longest_word(s, lambda w, i: w[:i] + w[i + 1] + w[i] + w[i + 2 :]),
    ],
    "a filler word": [
        lambda s: "Okay, " + s,
        lambda s: "Basically " + s,
        lambda s: s.replace(" the ", " ", 1),
    ],
    "a short added detail": [lambda s: s + " today", lambda s: s + " (via cron)", lambda s: s + ", see log"],
}


def read_pairs(path, label_column, same, different):
    """Each pair's id, its sentences and whether they mean the same."""
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    return [
        (int(r[0]), r[1], r[2], r[label_column] == same) for r in rows if r[label_column] in (same, different)
    ]


class Judge:
    def __init__(self, plain, guarded):
        self._plain, self._guarded = plain, guarded

    async def verdicts(self, pairs):
        """For the pairs that the plain rule merges, whether the guarded rule does."""
        return [await _merges(self._guarded, *pair) for pair in pairs if await _merges(self._plain, *pair)]


async def _merges(memory, first, second):
    written = [await memory.append_journal(text, wait=True) for text in (first, second)]
    await memory.forget([entry.id for entry in written])
    return written[1].status == "merged"


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sick", type=Path, help="a SICK file, tab-separated")
    parser.add_argument("--paws", type=Path, help="a PAWS file, tab-separated")
    options = parser.parse_args()
    sets = {
        "SICK": options.sick and read_pairs(options.sick, 4, "ENTAILMENT", "CONTRADICTION"),
        "PAWS": options.paws and read_pairs(options.paws, 3, "1", "0"),
    }
    async with open_bench() as bench:
        judge = Judge(await bench.space(merge_guard=False), await bench.space())
        for kind, changes in VARIATIONS.items():
            pairs = [(line, change(line)) for line in LOG_LINES for change in changes]
            share(f"log lines that differ in {kind}, merged", await judge.verdicts(pairs))
        for name, rows in sets.items():
            for parity, half in enumerate(("even ids", "odd ids") if rows else ()):
                for same, meaning in enumerate(("different meaning", "same meaning")):
                    pairs = [(a, b) for id, a, b, label in rows if id % 2 == parity and label == same]
                    share(f"{name}, {half}, {meaning}, merged", await judge.verdicts(pairs))


if __name__ == "__main__":
    asyncio.run(main())
