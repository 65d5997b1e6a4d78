"""Judges rules by the runs that they were left out of."""

from collections.abc import Sequence

from fleetlore.memory.runs.intervals import Estimate, contrast
from fleetlore.memory.spaces.handlers import read_rules
from fleetlore.store.keys import escape
from fleetlore.store.runs import Run, find_successors, read_run_postings, read_runs
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped

_RECENT = 1000  # trials of one rule that count
# How many standard errors below zero a rule's effect must be. The first bar is high because rules are judged
# many times, and a low one would be crossed by chance.
_TO_WITHHOLD, _TO_STAY_WITHHELD = 3.5, 1.0


@script
def _read_withheld(agent: Escaped) -> str | None: ...


@script
def _save_withheld(agent: Escaped, ids: list[str]) -> None: ...


async def withheld_from(space: Space, agent: str) -> tuple[int, list[str]]:
    return withheld_in(await space.run(_read_withheld(agent)))


def withheld_in(stored: str | None) -> tuple[int, list[str]]:
    """When the agent's rules were last judged, and those that did worse than runs without them."""
    at, *ids = (stored or "0").split()
    return int(at), ids


def effect_of_rule(id: str, trials: Sequence[tuple[Run, float]], reworded: int) -> Estimate | None:
    its = [
        (run, outcome)
        for run, outcome in trials
        if run.at >= reworded and (id in run.shown or id in run.left_out)
    ]
    return contrast(
        [outcome for _, outcome in its[-_RECENT:]], [id in run.shown for run, _ in its[-_RECENT:]]
    )


async def judge_rules(space: Space, agent: str) -> None:
    rules = await read_rules(space)
    (numbers,) = (await space.run(read_run_postings([b"@" + escape(agent).encode()]))).numbers
    runs = await space.run_for_all(read_runs, sorted(map(int, (numbers or b"").split())))
    trials = [(run, report.outcome) for run in runs if run and (report := run.counted(rules))]
    ids = list({id for run, _ in trials for id in run.left_out})
    _, before = await withheld_from(space, agent)
    failing = [
        id
        for id, rule in zip(ids, await space.run_for_all(find_successors, ids), strict=True)
        if rule and (effect := effect_of_rule(id, trials, rule.reworded))
        if effect.value < -effect.error * (_TO_STAY_WITHHELD if id in before else _TO_WITHHOLD)
    ]
    await space.run(_save_withheld(agent, failing))
