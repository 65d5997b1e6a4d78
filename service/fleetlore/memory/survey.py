"""What one read may see: its scopes, filters and the space's state, and the fetching of its records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from fleetlore.errors import InvalidArgument
from fleetlore.memory.arguments import PARTITION_TAG, Kind
from fleetlore.memory.call import Call
from fleetlore.memory.records import microseconds, read_settings
from fleetlore.policy import Policy
from fleetlore.store.keys import escape
from fleetlore.store.records import Stored
from fleetlore.store.scripts import Script
from fleetlore.store.space import Space
from fleetlore.text import tokens

_SURVEY, _FETCH = Script("survey"), Script("fetch")
LATEST = 2**53

Place = tuple[str, int]  # a scope, and a record's number in it


class Scope(NamedTuple):
    id: str
    records: int
    length: int
    blocks: list[int]


@dataclass
class Survey:
    space: Space
    epoch: str
    policy: Policy
    consent: Any
    generation: int
    scopes: list[Scope]
    tags: list[str]
    since: int
    until: int
    include_sensitive: bool
    terms: Sequence[str] = ()
    raced: bool = False  # a record left its place while it was being read

    async def fetch(self, places: Sequence[Place]) -> list[list[Any] | None]:
        """The view at each place, or None where there is nothing that this read may see."""
        flat = [part for place in places for part in place]
        views = await self.space.run(_FETCH, self.epoch, self.since, self.until, *flat)
        for i, (view, (scope, number)) in enumerate(zip(views, places, strict=True)):
            if view == 1 or (view and scope != "j" and view[1] != number):
                self.raced = True
                if view != 1 and not self._would_match(Stored.parse(scope, view[1], view[2])):
                    views[i] = None
        return [view if type(view) is list and self._admits(view) else None for view in views]

    def _would_match(self, successor: Stored) -> bool:
        """Whether a key's newest value can stand in for the one that the index gave."""
        has_terms = not self.terms or not set(self.terms).isdisjoint(tokens.terms(successor.text))
        return has_terms and set(self.tags) <= set(successor.tags)

    def _admits(self, view: list[Any]) -> bool:
        # JSON escapes quotes in text, so only the field itself can match.
        return self.include_sensitive or view[0][:1] != b"c" or b'","sensitivity":"sensitive"' not in view[2]


async def survey(
    call: Call,
    *,
    kinds: Sequence[Kind] | None,
    tags: Sequence[str] | None,
    partitions: Sequence[str] | None,
    agent_id: int | str | None,
    user_id: int | str | None,
    include_sensitive: bool,
    since: datetime | None = None,
    until: datetime | None = None,
) -> Survey:
    agent, user = call.caller.agent(agent_id), call.caller.user(user_id)
    tagged = {tag.removeprefix(PARTITION_TAG) for tag in tags or () if tag.startswith(PARTITION_TAG)}
    named = sorted(tagged or set(partitions or ()))
    if kinds and set(kinds) == {"partition"} and not named:
        raise InvalidArgument("Name the partition to read. list_partitions shows them.")
    scopes: dict[Kind, list[str]] = {"partition": ["p" + escape(name) for name in named if len(tagged) < 2]}
    if not tagged:
        scopes |= {"checkpoint": ["c"], "journal": ["j"], "fact": ["f"]}
        if agent is not None or (kinds and set(kinds) == {"learning"}):
            scopes["learning"] = ["l" + escape(call.caller.owner(agent_id))]
    wanted = [scope for kind, ids in scopes.items() if not kinds or kind in kinds for scope in ids]
    flat, consent, generation, *found = await call.space.run(_SURVEY, escape(user), *wanted)
    settings, policy = read_settings(flat)
    return Survey(
        space=call.space,
        epoch=settings.get("epoch", b"0").decode(),
        policy=policy,
        consent=consent.decode(),
        generation=int(generation),
        scopes=[
            Scope(id.decode(), count, length, sorted(map(int, blocks))) for id, count, length, blocks in found
        ],
        tags=[tag for tag in dict.fromkeys(tags or ()) if not tag.startswith(PARTITION_TAG)],
        since=max(0, microseconds(since)) if since else 0,
        until=min(LATEST, microseconds(until)) if until else LATEST,
        include_sensitive=include_sensitive,
    )
