"""Remembering facts, and reading and reverting to a key's earlier values."""

from datetime import date
from functools import partial
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import Author, Metadata
from fleetlore.contract.facts import Facts, History, Remembered, Reverted
from fleetlore.errors import NotFound
from fleetlore.memory.call import Call, handles
from fleetlore.memory.facts.identity import fact_content, variant_of
from fleetlore.memory.records import draft, redraft, to_record
from fleetlore.memory.spaces.handlers import read_policy
from fleetlore.store.conventions import Conventions
from fleetlore.store.records import MILLION, Draft, Stored, View, end_of
from fleetlore.store.scripts import script, write
from fleetlore.store.space import Refusal, Space
from fleetlore.store.values import Lazy


@write(grouped=True)
def _remember(new: Draft, variant: bytes | None) -> tuple[str, str, str]:
    """For a fact without a key. It is a script apart, so that the commonest write links no erasing code."""


@write(grouped=True)
def _remember_value(new: Draft, occurred_by: Lazy) -> tuple[str, str, str]:
    """Gives the fact's id, its status, and the id of the value that it superseded.

    `occurred_by` is the last moment of `occurred_at`, so that today's date does not make a value late.
    """


@write()
def _revert(value: Draft | None) -> tuple[str, str]:
    """Gives the id of the value, and of the one that it superseded. Refuses unless it is as it was read."""


@script
def _read_history(lookup: bytes, with_statements: bool) -> list[View]:
    """A key's current value, if it has one, and then its earlier ones, newest first."""


@handles(Facts.remember, pipelined=True)
async def remember(
    call: Call,
    text: str,
    key: str | None,
    tags: list[str] | None,
    metadata: Metadata,
    occurred_at: date | None,
    ttl_seconds: float | None,
    agent_id: Author,
) -> Remembered:
    ttl = round(ttl_seconds * MILLION) if ttl_seconds else None
    new = draft(fact_content(text, key), call.caller.agent(agent_id), tags, metadata, occurred_at, ttl)
    if key:
        step = _remember_value(new, partial(_last_moment, occurred_at) if occurred_at else b"")
    else:
        step = _remember(new, variant_of(new.lookup, metadata))
    id, status, superseded = await call.write(step)
    if status == "earlier":
        return Remembered(id=id, status="added", current=False)
    return Remembered(id=id, status=status, superseded=superseded or None)


def _last_moment(when: date, conventions: Conventions) -> bytes:
    return b"%d" % end_of(when, conventions.zone)


@handles(Facts.history)
async def history(call: Call, key: str, as_of: date | None) -> History:
    views = await values_of(call.space, key)
    if as_of:
        then = end_of(as_of, ZoneInfo((await read_policy(call.space)).timezone))
        views = [view for view in views if view.record.worded <= then]
        views.sort(key=lambda view: _held_since(view.record, then), reverse=True)
    return History(key=key, records=[to_record(view) for view in views])


def _held_since(value: Stored, then: int) -> int:
    """When it had last become the current one, by that time."""
    return max(
        [
            value.times.get("edited", min(value.created, value.asserted, value.occurred)),
            *(absence.returned for absence in value.away if absence.returned <= then),
        ]
    )


async def values_of(space: Space, key: str, with_statements: bool = False) -> list[View]:
    return await space.run(_read_history(fact_content("", key)[0], with_statements))


@handles(Facts.revert)
async def revert(call: Call, key: str, to: str | None) -> Reverted:
    while True:
        values = [view.record for view in await values_of(call.space, key)]
        value = next((each for each in values if (each.id == to if to else each.scope.is_past)), None)
        try:  # the script runs even if no value was found, since this may be a replay
            id, superseded = await call.write(_revert(redraft(value) if value else None))
        except Refusal:
            if value is None:
                raise NotFound(
                    "to: this key has no value with that id." if to else "key: it has no earlier value."
                ) from None
        else:
            return Reverted(id=id, superseded=superseded or None)
