"""Runs an operation: checks its access and arguments, and calls its handler."""

import os
from collections.abc import Coroutine, Mapping
from typing import Any

import orjson

from fleetlore.contract.caller import Caller
from fleetlore.contract.operation import Operation, R, Written, loose_json
from fleetlore.memory.call import Call, Once
from fleetlore.memory.secrets.enforcing import enforce, needs_label
from fleetlore.memory.secrets.screening import findings
from fleetlore.memory.spaces.scripts import status
from fleetlore.store.keys import escape
from fleetlore.store.records import digest
from fleetlore.store.space import Space

# In all others, `agent_id` says who acts.
_AIMED_AT_AN_AGENT = ("forget", "rollback")


def run(
    operation: Operation[..., R], space: Space, caller: Caller, given: Mapping[str, Any]
) -> Coroutine[Any, Any, R]:
    return perform(operation, *prepare(operation, space, caller, given))


async def perform(operation: Operation[..., R], call: Call, arguments: dict[str, Any]) -> R:
    is_doubted = call.secrets or needs_label(operation, arguments)
    result: R = await (
        enforce(operation, call, arguments) if is_doubted else call.handle(operation.name, arguments)
    )
    if call.space.ending_epoch is not None and not operation.writes and await _was_replaced(call.space):
        return await perform(operation, call, arguments)
    if call.replayed and isinstance(result, Written):
        result.replayed = True
    return result


async def _was_replaced(space: Space) -> bool:
    """If so, a read of several steps may have seen parts of both the old space and the new one."""
    epoch, space.ending_epoch = space.ending_epoch, None
    return (await space.run(status())).root.epoch != epoch


def prepare(
    operation: Operation[..., Any], space: Space, caller: Caller, given: Mapping[str, Any]
) -> tuple[Call, dict[str, Any]]:
    """Checks access and arguments, without touching Redis."""
    if caller.grant:
        operation.authorize(caller.grant, space.name)
        caller = caller.within(space.name)
    arguments = operation.parse(given)
    once = _once(operation, caller, arguments) if operation.writes else Once("")
    call = Call(space, caller, once, arguments.pop("idempotency_key", None))
    if operation.is_screened:
        call.secrets = findings(arguments)
    return call, arguments


def _once(operation: Operation[..., Any], caller: Caller, arguments: dict[str, Any]) -> Once:
    key, names_actor = arguments["idempotency_key"], operation.name not in _AIMED_AT_AN_AGENT
    agent = caller.agent(arguments.get("agent_id") if names_actor else None)
    actor, job = escape(agent or ""), f"{caller.queued_at} {caller.queued_at}" if caller.queued_at else ""
    if key is None and caller.call_id is None:
        return Once(os.urandom(10).hex(), "", actor, job)
    # An argument that defaults to None leaves the digests of earlier releases as they were.
    given = {name: value for name, value in arguments.items() if value is not None}
    if names_actor:
        given.pop("agent_id", None)
    user = caller.user(given.pop("user_id", None)) or "default"  # keys that are stored already were made so
    scope = orjson.dumps([operation.name, agent, user, key, None if key else caller.call_id])
    # Only the key's own digest is stored, so the key salts the digest of the arguments.
    whole = digest(scope + _serialized(given))
    return Once(whole, "", actor, job) if key is None else Once(digest(scope), whole, actor, job)


def _serialized(arguments: object) -> bytes:
    try:
        return orjson.dumps(arguments, default=repr, option=orjson.OPT_SORT_KEYS)
    except TypeError:  # a batch's items are not validated yet, and may hold anything
        return loose_json(arguments)
