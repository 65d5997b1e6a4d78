"""Agents and teams, and their learnings."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.activity import MOST_READ, SORTS, latest_changes
from fleetlore.console.names import paged, unknown
from fleetlore.console.notices import done
from fleetlore.console.places import action, page
from fleetlore.console.records import not_a_record
from fleetlore.console.render import redirect
from fleetlore.console.runs import rules_of
from fleetlore.console.search import written_by
from fleetlore.console.verdicts import latest_verdicts
from fleetlore.console.visit import Visit
from fleetlore.contract.arguments import checked_name
from fleetlore.store.records import moment
from fleetlore.store.runs import read_run_postings, read_runs
from fleetlore.store.scopes import FACTS, JOURNAL

_LATEST = 5
_RUNS_READ = 2000
_ORDERS: dict[str, Callable[["_Listed"], Any]] = {
    "name": lambda row: 0,
    "last": lambda row: -row.last.timestamp() if row.last else 0,
    "writes": lambda row: -row.writes,
    "bad": lambda row: -row.bad,
}


@dataclass
class _Listed:
    name: str
    learnings: int = 0
    writes: int = 0
    good: int = 0
    bad: int = 0
    last: datetime | None = None


@page
async def agents(visit: Visit) -> Response:
    """No register of agents is kept, so these are the ones with learnings or in the feed."""
    found = {name: _Listed(name, count) for name, count in (await visit.run("stats")).learnings.items()}
    if visit.governs("changes"):
        async for _, noted in latest_changes(visit):
            if noted.agent:
                row = found.get(noted.agent) or found.setdefault(noted.agent, _Listed(noted.agent))
                row.last = row.last or moment(noted.at)
                row.writes += noted.change in SORTS["writes"]
                if noted.change == "verdict":
                    row.good, row.bad = row.good + (noted.detail == "good"), row.bad + (noted.detail == "bad")
    return visit.show(
        "agents",
        agents=paged(visit, found, _ORDERS.get(visit.query.get("by", ""), _ORDERS["name"])),
        changes=min(visit.rules.policy.change_limit, MOST_READ),
    )


@page
async def agent(visit: Visit) -> Response:
    name = visit.required("id")
    checked_name("id", name)
    verdicts = await latest_verdicts(visit, _LATEST, grader=name)
    listed = await visit.run("get_learnings", agent_id=name) if visit.reaches(name) else None
    written = await reading.latest(visit, [FACTS, JOURNAL], _LATEST, author=name)
    if not (
        written.records or verdicts.verdicts or (listed and listed.count) or await _has_acted(visit, name)
    ):
        raise unknown(name, "no records that you may see, and no recent verdicts, runs or changes")
    now = datetime.now(UTC)
    return visit.show(
        "agent",
        agent=name,
        teams=[await visit.run("get_learnings", team=team) for team in visit.rules.teams_of(name)],
        today=now.astimezone(visit.zone).date(),
        an_hour_ago=(now - timedelta(hours=1)).astimezone(visit.zone),
        listed=listed,
        withheld=(await rules_of(visit, [name] if listed else [])).withheld,
        written=written,
        verdicts=verdicts,
        judged=await reading.by_id(visit, [each.id for each in verdicts.verdicts]),
    )


async def _has_acted(visit: Visit, name: str) -> bool:
    """No register of agents is kept, so this looks wherever else one leaves its name."""
    if name == visit.caller.agent() or await written_by(visit, name):
        return True
    if visit.governs("changes") and name in {noted.agent async for _, noted in latest_changes(visit)}:
        return True
    first, stop, *_ = await visit.space.run(read_run_postings([]))
    runs = await visit.space.run_for_all(read_runs, [*range(max(first, stop - _RUNS_READ), stop)])
    return any(run and name in (run.agent, *(each.grader for each in run.reports)) for run in runs)


@page
async def learnings(visit: Visit) -> Response:
    if team := visit.query.get("team"):
        return visit.show("rules", listed=await visit.run("get_learnings", team=team), withheld=[])
    if name := visit.query.get("agent"):
        listed = await visit.run("get_learnings", agent_id=name)
        return visit.show("rules", listed=listed, withheld=(await rules_of(visit, [name])).withheld)
    stats = await visit.run("stats")
    return visit.show(
        "learnings",
        teams=dict.fromkeys(visit.rules.policy.teams, 0) | stats.team_learnings,
        agents=paged(visit, {name: (name, count) for name, count in stats.learnings.items()}),
    )


@action
async def pin(visit: Visit) -> Response:
    visit.require("pin_learning")
    id = visit.required("id")
    back = visit.back(visit.url("record", id=id))
    if visit.form is None:
        return redirect(back)
    result = await visit.write("pin_learning", id=id, pinned=visit.form.get("pinned"))
    return done(
        visit, back, "The rule is pinned, so every run gets it." if result.pinned else "The rule is unpinned."
    )


@action
async def share(visit: Visit) -> Response:
    visit.require("share_learning")
    id = visit.required("id")
    if visit.form is None:
        record = await visit.run("get", id=id)
        return visit.show("confirm/share", record=record, back=visit.back(visit.url("record", id=id)))
    shared = await visit.write("share_learning", id=id, team=unquote(visit.form.get("team", "")))
    to = visit.url("learnings", team=shared.team)
    back = not_a_record(visit.back(to)) or to
    return done(
        visit, back, "The learning is the team's now, with its credit.", link=("See the team's list", to)
    )
