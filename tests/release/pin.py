"""python -m tests.release.pin: writes format-<N>/ for today's format. Never run it once that is released.

`redis.json` is every key of a store, with bytes as Latin-1, and `backup.jsonl` is its default space's export.
`answers.json` is what was read from that space, calls with an idempotency key, a token, and the receipts of
unfinished work. Its times are in 2100, so that nothing in it expires.
"""

import asyncio
import json
import os
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from fleetlore.server import tokens
from fleetlore.store.formats import FORMAT
from tests.release import fleet, todays_fleet
from tests.semantic.conftest import Endpoint
from tests.transfer.helpers import dump
from tests.world import READERS, FakeWorld

BEGUN = datetime(2100, 1, 1, 12, 30, tzinfo=UTC)
COMMANDS = {"string": "SET", "hash": "HSET", "list": "RPUSH", "set": "SADD", "zset": "ZADD", "stream": "XADD"}


def arguments_of(client, key, kind):
    """Those of each command that writes the key again."""
    if kind == b"stream":
        return [
            [id, *(part for pair in fields.items() for part in pair)] for id, fields in client.xrange(key)
        ]
    if kind == b"zset":
        members = client.zrange(key, 0, -1, withscores=True)
        return [[part for member, score in members for part in (b"%.17g" % score, member)]]
    return [READERS[kind](client, key)]


def read_keys(world):
    (client,), prefix = world.clients, world.store.keys.prefix
    for key in sorted(client.keys(prefix + ":*")):
        kind = client.type(key)
        for arguments in arguments_of(client, key, kind) if kind != b"none" else ():  # it has just expired
            name = key.decode().removeprefix(prefix)
            yield [COMMANDS[kind.decode()], name, *(each.decode("latin-1") for each in arguments)]


def load_keys(world, folder):
    pipeline = world.clients[0].pipeline(transaction=False)
    for command, key, *arguments in json.loads((folder / "redis.json").read_text()):
        encoded = (each.encode("latin-1") for each in arguments)
        pipeline.execute_command(command, world.store.keys.prefix + key, *encoded)
    pipeline.execute()


def reads(written):
    """None of them ranks, so a later release must give the same answers."""
    return [
        *((name, {}) for name in ("get_policy", "list_partitions", "list_users", "tombstones", "changes")),
        *(("get_learnings", owner) for owner in ({}, {"agent_id": "rogue"}, {"team": "field"})),
        *(("history", {"key": key}) for key in ("staging", "owner")),
        ("list_verdicts", {}),
        *(("get_run", {"run": run}) for run in todays_fleet.RUNS),
        ("list_records", {"user_id": "ann", "include_sensitive": True}),
        ("list_records", {"partition": "ticket"}),
        ("list_records", {"author": "judge"}),
        ("list_records", {"where": {"deal": {"gte": 7}}, "until": "2024-12-31"}),
        *(("get", {"id": id}) for id in written.ids.values()),
        *(("get_receipt", {"receipt_id": id}) for _, id in written.receipts),
    ]


def write_lines(path, opening, lines, closing):
    path.write_text(opening + "\n" + ",\n".join(lines) + "\n" + closing + "\n")


async def pin(folder):
    async with FakeWorld() as world:
        await world.advance(BEGUN.timestamp() - time.time())
        await fleet.write_vectors(todays_fleet.AsJson(world))
        written, memory = await todays_fleet.write(world), world.connect(agent_id="scout")
        await todays_fleet.write_format_3(world, written)
        await world.connect(space="meaning").remember("A hound sleeps")
        secret, _ = await tokens.create_token(world.store, space="def*", role="agent", agent_id="scout")
        answers = {
            "reads": [
                [name, given, await fleet.answer(memory, name, **given)] for name, given in reads(written)
            ],
            "replays": written.replays,
            "ids": written.ids,
            "token": secret,
            "unfinished": await todays_fleet.leave_unfinished(world),
        }
        (await dump(world, folder / "backup.jsonl")).chmod(0o644)
        write_lines(folder / "redis.json", "[", map(json.dumps, read_keys(world)), "]")
        parts = (f"{json.dumps(name)}: {json.dumps(part)}" for name, part in answers.items())
        write_lines(folder / "answers.json", "{", parts, "}")


if __name__ == "__main__":
    (folder := Path(__file__).with_name(f"format-{FORMAT}")).mkdir(exist_ok=True)
    with Endpoint() as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        os.environ.update(FLEETLORE_EMBEDDING_URL=endpoint.url, FLEETLORE_EMBEDDING_MODEL="words")
        asyncio.run(pin(folder))
