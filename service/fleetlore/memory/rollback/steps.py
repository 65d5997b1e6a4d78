"""What the stages of a rollback are given, and what they give."""

from dataclasses import dataclass, field

from fleetlore.memory.credit.verdicts import Retraction
from fleetlore.memory.erasure.selection import Selection
from fleetlore.store import scripts
from fleetlore.store.records import Stored
from fleetlore.store.space import Space
from fleetlore.store.windows import Window


@dataclass
class Rollback:
    space: Space
    selection: Selection
    receipt: str  # empty in a dry run
    # A dry run writes nothing, so it keeps here the records that its earlier steps would have rewritten.
    rewritten: dict[str, Stored] = field(default_factory=dict)
    # Where a key's value would have taken its old id back, this maps that id to the one it is stored under.
    stored_ids: dict[str, str] = field(default_factory=dict)
    # The replaced rules that would be back in a list, where the erasure then finds them.
    relisted: set[str] = field(default_factory=set)
    # The shared rules that would have left their team's list.
    unshared: set[str] = field(default_factory=set)
    # The ids and aspects already planned. A dry run erases no images, so it would meet them again.
    planned: set[tuple[str, ...]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.verdicts = Retraction(self.space, dry_run=not self.receipt, receipt=self.receipt)
        self.window = Window(*self.selection.window or ())

    def latest(self, record: Stored) -> Stored:
        return self.rewritten.get(record.id, record)

    def has_ended(self, record: Stored) -> bool:
        """Whether the agent ended this record's tenure in the window."""
        return self.selection.covers(record.agents.get("ender"), record.times.get("ended"))


@dataclass
class Step:
    following: str | None = None  # where its stage goes on
    # Each write says whether its records were still as they had been read. If not, the step is read again.
    writes: list[scripts.Step[bool]] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    not_restorable: int = 0  # verdicts that are only counted in totals, and so have no id to list
