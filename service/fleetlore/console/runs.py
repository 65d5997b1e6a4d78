"""Whether memory helps, and what one run was given."""

import asyncio
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from starlette.responses import Response

from fleetlore.console import previews, reading
from fleetlore.console.places import action, page
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted
from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.errors import InvalidArgument, NotFound, TooLarge
from fleetlore.memory.context.rules import failing_rules, read_rules
from fleetlore.memory.runs.impact import in_order
from fleetlore.models import Day, Impact, Run
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.searcher import open_searcher
from fleetlore.store.scopes import ABOVE_LEARNINGS

_DAYS = 31
_BEST = 5
_MOST_LISTS, _LISTS_AT_ONCE = 1000, 16


class Rules(NamedTuple):
    """The ids of some agents' unpinned rules."""

    withheld: list[str]
    given: list[str]


@page
async def impact(visit: Visit) -> Response:
    asked = {name: text for name in ("agent", "since", "until") if (text := visit.query.get(name))}
    helping, harming, rules, is_cut = await previews.patiently(
        visit, partial(_measure, visit, **asked), visit.url("overview")
    )
    if not helping.runs:
        visit.try_trimmed()
    effects = {each.id: each for each in harming.records}
    places = {id: place for place, id in enumerate(effects)}
    on_trial = sorted(rules.given, key=lambda id: places.get(id, MAX_ITEMS))
    most = MAX_ITEMS if "agent" in asked else 2 * _BEST
    lists = {
        "help": [each.id for each in helping.records if (each.effect or 0) > 0][:_BEST],
        "harm": [each.id for each in harming.records if (each.effect or 0) < 0][:_BEST],
        "withheld": rules.withheld[: max(most, reading.PAGE)],
        "trial": on_trial[:most] if visit.rules.policy.rule_trials else [],
    }
    return visit.show(
        "impact",
        asked=asked,
        impact=helping,
        days=_without_gaps(helping.by_day),
        lists=lists,
        rules=rules,
        is_cut=is_cut,
        effects=effects | {each.id: each for each in helping.records},
        found=await reading.by_id(visit, [id for ids in lists.values() for id in ids]),
    )


async def _measure(
    visit: Visit, agent: str | None = None, **window: str
) -> tuple[Impact, Impact, Rules, bool]:
    """Also says whether there are more agents than it has read the rules of."""
    measure = partial(visit.run, "impact", agent_id=agent, **window, limit=MAX_ITEMS)
    helping = await measure(order="help")
    if len(helping.records) < MAX_ITEMS:
        harming = helping.model_copy(update={"records": in_order(helping.records, "harm")})
    else:
        harming = await measure(order="harm")
    only = visit.caller.agent(agent)
    agents = [only] if only else await _agents_with_rules(visit)
    return helping, harming, await rules_of(visit, agents[:_MOST_LISTS]), len(agents) > _MOST_LISTS


async def _agents_with_rules(visit: Visit) -> list[str]:
    agents = list[str]()
    async for scope, count, in_reach in visit.space.scopes(ABOVE_LEARNINGS, visit.reach):
        if scope.kind != "learning" or scope.is_past or len(agents) > _MOST_LISTS:
            break
        agents += [scope.owner] if count and in_reach and not scope.team else []
    return sorted(agents)


async def rules_of(visit: Visit, agents: list[str]) -> Rules:
    searcher, rules = await open_searcher(visit.space, visit.caller, Filters(scopes=[])), Rules([], [])

    async def read(agent: str) -> None:
        listed = await read_rules(searcher, agent)
        failing = await failing_rules(searcher, listed, None)
        for record in (view.record for view in listed.views if not view.record.is_pinned):
            (rules.withheld if record.id in failing else rules.given).append(record.id)

    for i in range(0, len(agents), _LISTS_AT_ONCE):
        await asyncio.gather(*map(read, agents[i : i + _LISTS_AT_ONCE]))
    return rules


def _without_gaps(days: list[Day]) -> list[Day]:
    """The last month of them. A day without runs keeps its place, or the chart would hide a pause."""
    known = {each.day: each for each in days}
    span = min((days[-1].day - days[0].day).days + 1, _DAYS) if days else 0
    dates = (days[-1].day - timedelta(days=back) for back in reversed(range(span)))
    return [known.get(day) or Day(day=day, runs=0, reported=0, success=None) for day in dates]


@action
async def open_run(visit: Visit) -> Response:
    """A run's name is the caller's text, so it is sealed before it stands in an address."""
    if not (name := (visit.form or {}).get("name", "")).strip():
        return redirect(visit.url("impact"))
    return redirect(
        visit.url("run", q=visit.seal_typed(name=name if await find_run(visit, name) else name.strip()))
    )


@page
async def run(visit: Visit) -> Response:
    name, policy = visit.unsealed().get("name", ""), visit.rules.policy
    if not (found := await find_run(visit, name)):
        raise NotFound(
            f"No run is known by this name. The last {counted(policy.run_limit, 'run')} are kept, "
            f"for {counted(policy.run_retention_days, 'day')}."
        )
    held = await reading.by_id(visit, [*found.shown, *found.left_out, *found.used])
    return visit.show("run", name=name, run=found, held=held)


async def find_run(visit: Visit, name: str) -> Run | None:
    try:
        found: Run = await visit.run("get_run", run=name)
    except (InvalidArgument, NotFound, TooLarge):
        return None
    return found
