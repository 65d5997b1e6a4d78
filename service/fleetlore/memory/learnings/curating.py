"""Keeps a list short unattended: a rewording takes no place, and the least helpful rule gives up its own."""

from collections.abc import Sequence

from fleetlore.memory.runs.trials import withheld_from
from fleetlore.store.lists import Rules
from fleetlore.store.records import View
from fleetlore.store.space import Space
from fleetlore.text.similarity.candidates import DayIndex


def as_already_worded(texts: Sequence[str], listed: Sequence[View], rules: Rules) -> list[str]:
    """Each text, or the rule that it only rewords, by the journal's test."""
    known = [view.record.text for view in listed]
    index = DayIndex(rules.policy.merge_threshold, True)
    for position, text in enumerate(known):
        index.add(position, text)
    return [text if (number := index.best(text)) is None else known[number] for text in texts]


async def least_helpful_first(space: Space, agent: str, listed: Sequence[View], rules: Rules) -> list[str]:
    """The unpinned: those that trials withhold, then by their verdicts, and then the oldest."""
    _, withheld = await withheld_from(space, agent)
    free = [view for view in listed if not view.record.is_pinned]
    free.sort(key=lambda v: (v.record.id not in withheld, rules.counted(v.credit).both.mean, v.record.at))
    return [view.record.id for view in free]
