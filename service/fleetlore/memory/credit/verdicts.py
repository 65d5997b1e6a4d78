"""Finding verdicts in the space's log, and taking them back."""

import math
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.memory.credit import scripts
from fleetlore.memory.runs.scripts import retract_outcomes
from fleetlore.store.ledger import ONE, Logged, verdict_id
from fleetlore.store.scopes import EVERYWHERE, Reach
from fleetlore.store.space import Space
from fleetlore.store.windows import Window

_PAGE = 200


def log_bounds(window: Window) -> tuple[str, str]:
    """The lowest member of the log that lies in a window, and the first that lies after it."""
    return verdict_id(window.since), verdict_id(window.until + 1)


async def read_log(
    space: Space, lowest: str, below: str | None, grader: scripts.Grader | None = None
) -> AsyncIterator[list[Logged]]:
    while below:
        members, below = await space.run(scripts.read_log(lowest, below, grader, _PAGE))
        yield members


@dataclass
class Retraction:
    space: Space
    dry_run: bool
    reach: Reach = EVERYWHERE
    receipt: str | None = None  # a rollback's, which counts them too
    submitted: int | None = None  # when, if it is a job: later verdicts stay
    retracted: int = 0
    not_retractable: int = 0
    ids: dict[str, None] = field(default_factory=dict)  # the records that a dry run would touch

    async def in_reach(self, members: list[Logged]) -> list[Logged]:
        """Drops what the caller may not see, but keeps verdicts on replaced learnings, which may return."""
        if self.reach == EVERYWHERE:
            return members
        reached, held = [
            await self.space.run_for_all(partial(scripts.read_verdicts, reach), members)
            for reach in (self.reach, EVERYWHERE)
        ]
        return [member for member, own, each in zip(members, reached, held, strict=True) if own or not each]

    async def take(self, members: list[Logged]) -> None:
        if self.dry_run:
            found = await self.space.run_for_all(partial(scripts.read_verdicts, EVERYWHERE), members)
            self._note([each.id for each in found if each])
            self.retracted += sum(each.copies for each in found if each)
        else:
            self.retracted += sum(
                await self.space.run_for_all(partial(scripts.retract, self.receipt, self.submitted), members)
            )

    async def take_by(self, grader: str | None, window: Window, *, with_totals: bool) -> None:
        await self.take_totals(grader, window, with_totals=with_totals)
        await self.take_outcomes(grader, window)
        async for members in read_log(self.space, *log_bounds(window), scripts.Grader(grader)):
            await self.take(await self.in_reach(members))

    async def take_outcomes(self, grader: str | None, window: Window) -> None:
        window = window._replace(until=min(window.until, self.submitted or window.until))
        first: int | None = 0
        while first is not None:
            count, first = await self.space.run(
                retract_outcomes(grader, *window, not self.dry_run, self.receipt, first)
            )
            self.retracted += count

    async def take_totals(self, grader: str | None, window: Window, *, with_totals: bool) -> None:
        """Takes the verdicts that the log no longer lists. Those that are left only in a record's totals have
        no times, so they go all together or not at all.
        """
        step = partial(scripts.retract_totals, grader, *window, with_totals and not self.dry_run)
        async for scope, _, is_in_reach in self.space.scopes(reach=self.reach):
            if not is_in_reach:
                continue
            graded = partial(scripts.graded_by, scope_id=scope, grader=grader)
            ids = list({id: None async for id in self.space.rows(graded)})
            weights = await self.space.run_for_all(step, ids)
            await self._take_folded(grader, window, ids, are_counted=not scope.is_replaced)
            count = sum(math.ceil(weight / ONE) for weight in weights if not scope.is_replaced)
            if with_totals:
                self._note([id for id, weight in zip(ids, weights, strict=True) if weight])
                self.retracted += count
            else:
                self.not_retractable += count

    async def _take_folded(
        self, grader: str | None, window: Window, ids: list[str], are_counted: bool
    ) -> None:
        step = partial(
            scripts.retract_folded, grader, *window, not self.dry_run, self.receipt, self.submitted
        )
        while ids:
            found = list(zip(ids, await self.space.run_for_all(step, ids), strict=True))
            if are_counted:
                self._note([id for id, (count, _) in found if count])
                self.retracted += sum(count for _, (count, _) in found)
            ids = [id for id, (_, is_all) in found if not is_all]

    def _note(self, ids: list[str]) -> None:
        for id in ids if self.dry_run else ():
            if len(self.ids) < MAX_ITEMS:
                self.ids[id] = None
