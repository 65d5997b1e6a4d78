"""Runs, between Redis and a backup's lines."""

from collections.abc import AsyncIterator

from fleetlore.memory.runs.trials import withheld_from
from fleetlore.store.records import microseconds, moment
from fleetlore.store.runs import Report, Run, all_runs
from fleetlore.store.space import Space
from fleetlore.transfer import lines


async def run_lines(space: Space) -> AsyncIterator[lines.Line]:
    tried = set()
    async for run in all_runs(space):
        tried |= {run.agent} if run.agent and run.left_out else set()
        yield lines.Run(
            name_digest=run.name,
            at=moment(run.at),
            agent_id=run.agent,
            user_digest=run.user or None,
            query_hashes=run.terms,
            shown=run.shown,
            left_out=run.left_out,
            marks=run.marks,
            expected=run.expected,
            predicted=run.predicted,
            reports=[each._asdict() | {"at": moment(each.at)} for each in run.reports],
        )
    for agent in sorted(tried):
        at, ids = await withheld_from(space, agent)
        if ids:
            yield lines.Withheld(agent_id=agent, at=moment(at), ids=ids)


def packed(line: lines.Run) -> str:
    reports = [Report(r.outcome, microseconds(r.at), r.grader, r.marks, r.used) for r in line.reports]
    head = line.name_digest, microseconds(line.at), line.agent_id, line.user_digest or "", line.query_hashes
    return Run(*head, line.shown, line.left_out, line.marks, line.expected, line.predicted, reports).packed()
