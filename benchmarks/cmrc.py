"""Lexical recall in Chinese, on CMRC 2018: one agent writes all passages, and each question seeks its own."""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks.common import open_bench, share, write_all


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a CMRC 2018 file in SQuAD form")
    articles = json.loads(parser.parse_args().data.read_bytes())["data"]
    passages = [passage for article in articles for passage in article["paragraphs"]]
    async with open_bench() as bench:
        memory = await bench.space()
        ids = await write_all(memory, "remember", [{"text": passage["context"]} for passage in passages])
        outcomes = [
            [hit.id for hit in (await memory.recall(question["question"], k=1)).hits] == [id]
            for id, passage in zip(ids, passages, strict=True)
            for question in passage["qas"]
        ]
    share(f"right passage first, among {len(passages)}", outcomes)


if __name__ == "__main__":
    asyncio.run(main())
