"""Reporting a run's outcome, reading it back, and measuring what memory adds."""

from datetime import date
from statistics import fmean
from zoneinfo import ZoneInfo

from fleetlore.contract import runs as contract
from fleetlore.contract.runs import Impact, Pinned, Reported, Runs
from fleetlore.errors import InvalidArgument, NotFound
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.runs.counts import COUNTS
from fleetlore.memory.runs.impact import by_day, effects_of, in_order, lift_of
from fleetlore.memory.runs.noting import key_of
from fleetlore.memory.runs.trials import judge_rules
from fleetlore.memory.spaces.handlers import read_rules, space_names
from fleetlore.store.records import moment
from fleetlore.store.runs import WHOLE, Run, all_runs, draw, suffix_for
from fleetlore.store.scopes import Reach
from fleetlore.store.scripts import script, write
from fleetlore.store.space import Refusal
from fleetlore.store.values import Escaped
from fleetlore.store.windows import Window

_JUDGED_SHARE = 1 / 20  # of reports on trials, after which the agent's rules are judged again
_UNKNOWN = "run: no read has had this name. Runs are kept for run_retention_days, and up to run_limit."


@write(grouped=True)
def _report_outcome(
    name: str, outcome: int, used: list[str], reach: Reach, has_warrant: bool
) -> tuple[str, int, Escaped]:
    """Gives its status, the outcome that stands, and the agent if its rules were on trial."""


@script
def _get_run(name: str) -> Run | None: ...


@write()
def _pin_learning(id: str, pinned: bool, reach: Reach, fence: str) -> str: ...


@handles(Runs.report_outcome)
async def report_outcome(
    call: Call, run: int | str, outcome: float, used: list[str] | None, warrant: str
) -> Reported:
    ids = list(dict.fromkeys(used or ()))
    try:
        state, stands, agent = await call.write(
            _report_outcome(key_of(run), round(outcome * WHOLE), ids, call.reach, bool(warrant.strip()))
        )
    except Refusal:
        raise NotFound(_UNKNOWN) from None
    if not call.replayed:
        COUNTS.add_outcome(state, stands / WHOLE)
    if agent and draw(key_of(run), "judge") < _JUDGED_SHARE:
        await judge_rules(call.space, agent)
    return Reported.model_validate({"outcome": stands / WHOLE, "status": state})


@handles(Runs.get_run)
async def get_run(call: Call, run: int | str) -> contract.Run:
    found = await call.space.run(_get_run(key_of(run)))
    if not found or (call.reach.agent and call.caller.agent() != found.agent):
        raise NotFound(_UNKNOWN)
    shown = contract.Run(
        at=moment(found.at),
        agent_id=found.agent,
        shown=await _readable(call, found.shown),
        left_out=found.left_out,
        held_out=found.is_held_out,
    )
    if report := found.counted(await read_rules(call.space)) or next(iter(found.reports), None):
        shown.outcome, shown.used = report.outcome, await _readable(call, report.used)
        shown.reported_at, shown.grader = moment(report.at), report.grader
    return shown


async def _readable(call: Call, names: list[str]) -> list[str]:
    """The ids of a run's records, without those of the spaces that the caller may not read."""
    spaces = await space_names(call.space.store) if any("@" in name for name in names) else ()
    suffixes = {"", *(suffix_for(space) for space in spaces if call.caller.may_add(space))}
    return [id for id, at, digest in (name.partition("@") for name in names) if at + digest in suffixes]


@handles(Runs.impact)
async def impact(
    call: Call, since: date | None, until: date | None, agent_id: int | str | None, order: str, limit: int
) -> Impact:
    rules = await read_rules(call.space)
    window = Window.of(since, until, zone := ZoneInfo(rules.policy.timezone))
    wanted = None if agent_id is None else call.caller.agent(agent_id)
    runs = [run async for run in all_runs(call.space) if window.holds(run.at) and wanted in (None, run.agent)]
    reported = [(run, report.outcome) for run in runs if (report := run.counted(rules))]
    records = await effects_of(call.space, reported, call.reach)
    return Impact(
        runs=len(runs),
        reported=len(reported),
        success=fmean(outcome for _, outcome in reported) if reported else None,
        by_day=by_day(runs, reported, zone),
        lift=lift_of(reported),
        records=in_order(records, order)[:limit],
    )


@handles(Runs.pin_learning)
async def pin_learning(call: Call, id: str, pinned: bool) -> Pinned:
    try:
        step = _pin_learning(id, pinned, call.reach, fences.of_pin(id))
        return Pinned(id=await call.write(step), pinned=pinned)
    except Refusal as refusal:
        if refusal.reason == "team":
            raise InvalidArgument("pinned: a team's rules are always pinned.") from None
        raise NotFound("id: there is no such learning. It may have been erased.") from None
