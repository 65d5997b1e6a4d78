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
from fleetlore.store.runs import WHOLE, Run, all_runs, draw, split_name, successors_of, suffix_for
from fleetlore.store.scopes import EVERYWHERE, Reach
from fleetlore.store.scripts import script, write
from fleetlore.store.space import Refusal, Space
from fleetlore.store.values import Escaped
from fleetlore.store.windows import Window

_JUDGED_SHARE = 1 / 20  # of reports on trials, after which the agent's rules are judged again
_UNKNOWN = "run: no read has had this name. Runs are kept for run_retention_days, and up to run_limit."
_UNSEEN = "run: this caller is bound to an agent, and no kept run that it began or reported has this name."


@write(grouped=True)
def _report_outcome(
    name: str, outcome: int, used: list[str], reach: Reach, has_warrant: bool
) -> tuple[str, int, Escaped]:
    """Gives its status, flagged if uncounted; the latest outcome; and the agent if its rules were tried."""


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
    state, _, uncounted = state.partition(",")
    if not call.replayed:
        COUNTS.add_outcome(state, stands / WHOLE)
    if agent and draw(key_of(run), "judge") < _JUDGED_SHARE:
        await judge_rules(call.space, agent)
    return Reported.model_validate({"outcome": stands / WHOLE, "status": state, "counts": not uncounted})


@handles(Runs.get_run)
async def get_run(call: Call, run: int | str) -> contract.Run:
    found, agent = await call.space.run(_get_run(key_of(run))), call.caller.agent()
    if not found or (call.reach.agent and agent not in (found.agent, *found.graders)):
        raise NotFound(_UNSEEN if call.reach.agent else _UNKNOWN)
    rules, spaces = await read_rules(call.space), await _spaces_of(call, [found])
    reach = Reach(user=call.reach.user) if agent == found.agent else call.reach

    async def readable(names: list[str]) -> list[str]:
        """A bound caller gets no erased id of another's run, since nothing says whose record it was."""
        seen = names if reach == EVERYWHERE else await successors_of(spaces, names, reach)
        return [id for id, suffix in map(split_name, seen) if suffix in spaces]

    shown = contract.Run(
        at=moment(found.at),
        agent_id=found.agent,
        shown=await readable(found.shown),
        left_out=await readable(found.left_out),
        held_out=found.is_held_out,
        uncounted=sum(not each.counts(rules) for each in found.reports),
    )
    if report := found.counted(rules):
        shown.outcome, shown.used = report.outcome, await readable(report.used)
        shown.reported_at, shown.grader = moment(report.at), report.grader
    return shown


async def _spaces_of(call: Call, runs: list[Run]) -> dict[str, Space]:
    """The spaces that these runs may have read and the caller may too, by the suffix of their records."""
    store = call.space.store
    names = await space_names(store) if any("@" in name for run in runs for name in run.shown) else ()
    return {"": call.space, **{suffix_for(n): Space(store, n) for n in names if call.caller.may_add(n)}}


@handles(Runs.impact)
async def impact(
    call: Call, since: date | None, until: date | None, agent_id: int | str | None, order: str, limit: int
) -> Impact:
    rules = await read_rules(call.space)
    window = Window.of(since, until, zone := ZoneInfo(rules.policy.timezone))
    wanted = None if agent_id is None else call.caller.agent(agent_id)
    runs = [run async for run in all_runs(call.space) if window.holds(run.at) and wanted in (None, run.agent)]
    reported = [(run, report.outcome) for run in runs if (report := run.counted(rules))]
    records = await effects_of(await _spaces_of(call, runs), reported, call.reach)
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
