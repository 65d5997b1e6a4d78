"""The rollbacks and retractions since a backup, which a restore in place repeats before it switches."""

from datetime import datetime
from typing import NamedTuple, Self
from urllib.parse import unquote

from fleetlore.memory.credit.verdicts import Retraction, read_log
from fleetlore.memory.rollback.handlers import roll_back_again
from fleetlore.store.records import microseconds
from fleetlore.store.space import Space
from fleetlore.store.windows import Window


class Undoing(NamedTuple):
    kind: str
    subject: str  # an agent, or a verdict's id
    window: Window

    @classmethod
    def read(cls, fence: str, at: datetime) -> Self:
        """From `fences.of_undoing` or `fences.of_retracted`. It took nothing that came after it."""
        kind, *times, subject = fence.split(" ")
        window = Window(*map(int, times))
        return cls(kind, unquote(subject), window._replace(until=min(window.until, microseconds(at))))

    def rolls_back(self, agent: str | None, at: datetime) -> bool:
        return self.kind == "rollback" and agent == self.subject and self.window.holds(microseconds(at))

    async def repeat(self, space: Space) -> None:
        retraction = Retraction(space, dry_run=False)
        if self.kind == "rollback":
            await roll_back_again(space, self.subject, self.window)
        elif self.kind == "verdict":
            async for members in read_log(space, self.subject, self.subject + "~"):
                await retraction.take(members)
        else:
            await retraction.take_by(self.subject, self.window, with_totals=self.kind == "retract-all")
