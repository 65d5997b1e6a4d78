"""Finds the commands that fleetlore needs and its Redis user may not run, without running them."""

import asyncio
import re
from typing import NamedTuple

from fleetlore.store.connection import Store
from fleetlore.store.scripts import SCRIPTS, bare_script

_OUTSIDE_SCRIPTS = {"EVAL", "EVALSHA", "EXEC", "EXISTS", "HVALS", "MGET", "MULTI"}
_VECTOR_SETS = {"VADD", "VCARD", "VEMB", "VREM", "VSIM"}  # optional: vectors can go in hashes


class Command(NamedTuple):
    name: str
    arity: int  # its words, the name included; negative for that many or more


@bare_script
def _denied_commands(commands: list[Command]) -> list[str]: ...


async def refused_commands(store: Store) -> list[str]:
    """Those that an ACL denies, and those that a server lacks."""
    if store.address.is_fake:
        return []
    # Putting every script together takes a moment, and a server calls this as it begins to serve.
    lua = await asyncio.to_thread(lambda: b"\n".join(script.source for script in SCRIPTS).decode())
    required = (_OUTSIDE_SCRIPTS | set(re.findall(r"\bcall\('([A-Z]+)'", lua))) - _VECTOR_SETS
    # A script may choose a command as it runs. The other words in capitals are options, which are unknown.
    names = sorted(required | _VECTOR_SETS | set(re.findall(r"'([A-Z]{3,})'", lua)))
    refused = set[str]()
    for shard in store.keys.shards if store.address.cluster else store.keys.shards[:1]:
        known = await _known(store, shard, names)
        step = _denied_commands(known)
        refused.update(step.script.decode(await store.run(shard, step)))
        refused.update(required - {command.name for command in known})
    return sorted(refused)


async def _known(store: Store, shard: str, names: list[str]) -> list[Command]:
    described = await store.command(shard, "COMMAND", "INFO", *names)
    return [Command(name.decode().upper(), arity) for name, arity, *_ in filter(None, described)]
