"""What the stages of a rollback are given, and what they give."""

from dataclasses import dataclass, field

from fleetlore.memory.credit.verdicts import Retraction
from fleetlore.memory.erasure.selection import Selection
from fleetlore.store import scripts
from fleetlore.store.records import Stored
from fleetlore.store.space import Space


@dataclass
class Rollback:
    space: Space
    selection: Selection
    receipt: str  # empty in a dry run
    # The records that earlier steps would have rewritten. A real run reads them so from Redis.
    rewritten: dict[str, Stored] = field(default_factory=dict)
    # For an id that a key's value would have taken back, the one that it is still stored under.
    stored_ids: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.verdicts = Retraction(self.space, dry_run=not self.receipt, receipt=self.receipt)

    def latest(self, record: Stored) -> Stored:
        return self.rewritten.get(record.id, record)

    def has_ended(self, record: Stored) -> bool:
        """Whether the agent ended this record's tenure in the window."""
        return self.selection.covers(record.agents.get("ender"), record.times.get("ended"))


@dataclass
class Step:
    following: str | None = None  # where its stage goes on
    # Each says whether all was as it had been read. If not, the step is read again.
    writes: list[scripts.Step[bool]] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    not_restorable: int = 0  # besides those: verdicts, which have no ids any more
