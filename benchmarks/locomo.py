"""Recall on LoCoMo: a space for each conversation, a record for each turn, questions of categories 1 to 4."""

import argparse
import asyncio
import json
import re
from pathlib import Path

from benchmarks.common import open_bench, share, write_all


def turns_of(conversation):
    return [
        turn for name, turns in conversation.items() if re.fullmatch(r"session_\d+", name) for turn in turns
    ]


async def ask(memory, questions, ids, mode):
    """For each question with evidence: the share of it in the top 10, and whether any is in the top 25."""
    outcomes = []
    for question in questions:
        evidence = {ids[turn] for turn in question["evidence"] if turn in ids}
        if question["category"] <= 4 and evidence:
            recalled = await memory.recall(question["question"], k=25)
            if recalled.mode != mode:
                raise SystemExit(f"Recall was {recalled.mode}: {recalled.why_lexical}")
            found = [hit.id in evidence for hit in recalled.hits]
            outcomes.append((sum(found[:10]) / len(evidence), any(found)))
    return outcomes


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="locomo10.json")
    parser.add_argument(
        "--semantic", action="store_true", help="then switch semantic recall on and ask again"
    )
    parser.add_argument("--url", help="a fleetlore server to go through (default: a Redis of its own)")
    options = parser.parse_args()
    outcomes, written = {}, 0
    async with open_bench(options.url) as bench:
        for sample in json.loads(options.data.read_bytes()):
            memory, turns = await bench.space(), turns_of(sample["conversation"])
            entries = [{"text": f"{turn['speaker']}: {turn['text']}", "merge": False} for turn in turns]
            stored = await write_all(memory, "append_journal", entries)
            ids = {turn["dia_id"]: id for turn, id in zip(turns, stored, strict=True)}
            written += len(stored)
            outcomes.setdefault("lexical", []).extend(await ask(memory, sample["qa"], ids, "lexical"))
            if options.semantic:
                await memory.configure(semantic=True)
                await bench.settle(memory)
                outcomes.setdefault("semantic", []).extend(await ask(memory, sample["qa"], ids, "semantic"))
    print(f"{written} turns")
    for mode, pairs in outcomes.items():
        share(f"{mode}, share of evidence in the top 10", [first for first, _ in pairs])
        share(f"{mode}, any evidence in the top 25", [second for _, second in pairs])


if __name__ == "__main__":
    asyncio.run(main())
