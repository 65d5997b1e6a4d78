"""Reading and changing a space's policy, counting its records, and dropping it."""

import asyncio
from typing import Any, get_args
from urllib.parse import unquote

import orjson

from fleetlore.contract.arguments import Kind
from fleetlore.contract.policy import Policy
from fleetlore.contract.records import Receipt
from fleetlore.contract.spaces import Configured, Migration, SpaceList, Spaces, Stats
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.spaces import scripts
from fleetlore.store import formats
from fleetlore.store.connection import Store
from fleetlore.store.lists import Rules, rules_of
from fleetlore.store.records import new_id
from fleetlore.store.root import Root, settings_for
from fleetlore.store.space import Space


async def read_policy(space: Space) -> Policy:
    return (await read_rules(space)).policy


async def read_rules(space: Space) -> Rules:
    return await rules_of(space, (await space.run(scripts.status())).root)


async def space_names(store: Store) -> list[str]:
    shards = await asyncio.gather(
        *(store.command(key, "SMEMBERS", key) for key in store.keys.of_shards("spaces"))
    )
    return sorted(unquote(name) for names in shards for name in names)


def migration_of(root: Root) -> Migration | None:
    if root.migrating is None:
        return None
    left = formats.STEPS - root.steps + (root.analyzer < formats.ANALYZER)
    return Migration(steps_left=left, records_done=min(root.migrated, root.records), records=root.records)


@handles(Spaces.get_policy)
async def get_policy(call: Call) -> Policy:
    return await read_policy(call.space)


@handles(Spaces.configure)
async def configure(call: Call, **given: Any) -> Configured:
    call.caller.require_unbound()
    changes = {name: value for name, value in given.items() if value is not None}
    for name in changes.keys() & {"trusted_graders", "distrusted_graders"}:
        changes[name] = [str(grader) for grader in changes[name]]
    step = scripts.configure(
        settings_for(changes), [*map(fences.of_setting, changes)], [*Policy.model_fields]
    )
    chosen = await call.write(step)
    return Configured(**orjson.loads(chosen), replayed=call.replayed)


@handles(Spaces.stats)
async def stats(call: Call) -> Stats:
    records: dict[str, int] = dict.fromkeys(get_args(Kind), 0)
    learnings, teams = {}, {}
    status = await call.space.run(scripts.status())
    if status.root.is_ending:
        call.space.ending_epoch = status.root.epoch
    async for scope, count, in_reach in call.space.scopes(reach=call.reach):
        if scope.is_past:
            continue
        records[scope.kind] += count
        if scope.team and count:
            teams[scope.team] = count
        elif scope.kind == "learning" and count and in_reach:
            learnings[scope.owner] = count
    return Stats(
        space=call.space.name,
        records=records,
        stored=status.root.records,
        learnings=dict(sorted(learnings.items())),
        team_learnings=dict(sorted(teams.items())),
        erased=status.erased,
        backlog=status.backlog,
        migration=migration_of(status.root),
    )


@handles(Spaces.list_spaces)
async def list_spaces(call: Call) -> SpaceList:
    names = await space_names(call.space.store)
    return SpaceList(spaces=[name for name in names if name == call.space.name or call.caller.may_add(name)])


@handles(Spaces.drop_space)
async def drop_space(call: Call) -> Receipt:
    call.caller.require_unbound()
    return (await call.write(scripts.drop_space(new_id()))).receipt()
