"""Keeps a list short unattended: a rewording takes no place, and the least helpful rule gives up its own."""

import asyncio
from collections.abc import Sequence

from fleetlore.memory.learnings.scripts import get_learnings
from fleetlore.memory.runs.trials import withheld_from
from fleetlore.memory.spaces.handlers import read_rules
from fleetlore.store.lists import Rules
from fleetlore.store.records import View
from fleetlore.store.scopes import Scope
from fleetlore.store.space import Space
from fleetlore.text.similarity.candidates import DayIndex


async def curate(space: Space, scope: Scope, texts: Sequence[str]) -> tuple[int, list[str], list[str]]:
    """A list's version, the texts to append to it, and the ids of the rules that may make room for them."""
    (_, version, listed), rules = await asyncio.gather(space.run(get_learnings(scope)), read_rules(space))
    evicts = rules.policy.on_cap == "evict" and not scope.team
    evictable = await _least_helpful_first(space, scope.owner, listed, rules) if evicts else []
    return version, _as_already_worded(texts, listed, rules), evictable


def _as_already_worded(texts: Sequence[str], listed: Sequence[View], rules: Rules) -> list[str]:
    """Each text, or the rule that it only rewords, by the journal's test."""
    known = [view.record.text for view in listed]
    index = DayIndex(rules.policy.merge_threshold, True)
    for position, text in enumerate(known):
        index.add(position, text)
    return [text if (number := index.best(text)) is None else known[number] for text in texts]


async def _least_helpful_first(space: Space, agent: str, listed: Sequence[View], rules: Rules) -> list[str]:
    """The unpinned: those that trials withhold, then by their verdicts, and then the oldest."""
    _, withheld = await withheld_from(space, agent)
    free = [view for view in listed if not view.record.is_pinned]
    free.sort(key=lambda v: (v.record.id not in withheld, rules.counted(v.credit).both.mean, v.record.at))
    return [view.record.id for view in free]
