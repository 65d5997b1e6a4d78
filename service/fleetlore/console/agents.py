"""Agents and teams, and their learnings."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.activity import MOST_READ, SORTS, latest_changes
from fleetlore.console.names import paged
from fleetlore.console.notices import done
from fleetlore.console.places import action, page
from fleetlore.console.records import not_a_record
from fleetlore.console.visit import Visit
from fleetlore.contract.arguments import checked_name
from fleetlore.store.records import moment
from fleetlore.store.scopes import FACTS, JOURNAL

_LATEST = 5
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
    if visit.governs:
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
    verdicts = (await visit.run("list_verdicts", grader=name, limit=_LATEST)).verdicts
    return visit.show(
        "agent",
        agent=name,
        teams=visit.rules.teams_of(name),
        an_hour_ago=(datetime.now(UTC) - timedelta(hours=1)).astimezone(visit.zone),
        listed=await visit.run("get_learnings", agent_id=name) if visit.reaches(name) else None,
        written=await reading.latest(visit, [FACTS, JOURNAL], _LATEST, author=name),
        verdicts=verdicts,
        judged=await reading.by_id(visit, [each.id for each in verdicts]),
    )


@page
async def learnings(visit: Visit) -> Response:
    if team := visit.query.get("team"):
        return visit.show("rules", listed=await visit.run("get_learnings", team=team))
    if name := visit.query.get("agent"):
        return visit.show("rules", listed=await visit.run("get_learnings", agent_id=name))
    stats = await visit.run("stats")
    return visit.show(
        "learnings",
        teams=dict.fromkeys(visit.rules.policy.teams, 0) | stats.team_learnings,
        agents=paged(visit, {name: (name, count) for name, count in stats.learnings.items()}),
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
