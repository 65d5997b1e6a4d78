"""What every reader takes and gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from fleetlore.contract.policy import Policy
from fleetlore.transfer import Lessons, lines
from fleetlore.transfer.readers.times import Clock
from fleetlore.transfer.source import Source


class Unreadable(ValueError):
    """A line cannot be imported. The message says why."""


class Skipped(NamedTuple):
    """A line that was not imported. In a store or a JSON document, `line` counts records."""

    line: int
    why: str


@dataclass
class Entry:
    """A record as a file gives it. Entries of one `kind` with equal `identity` are the same record."""

    line: int
    kind: type[lines.RecordLine]
    identity: Sequence[object]
    text: str
    tags: list[str] = field(default_factory=list)
    at: datetime | None = None
    fields: dict[str, Any] = field(default_factory=dict)  # the other fields of its `kind`
    unredacted: Sequence[object] | None = None  # the identity that it has where secrets are not redacted
    bare: Sequence[object] | None = None  # the identity that it has without its lead-in and its code


@dataclass
class Opening:
    """A partition that the entries after it need, with the arguments of `open_partition`."""

    rules: dict[str, Any]
    opener: str | None
    closed: bool


Found = Entry | Opening | Skipped


@dataclass
class Reading:
    """A file, and how to read it. `notes` counts what the user should know besides the skipped lines."""

    source: Source
    policy: Policy
    clock: Clock
    lessons: Lessons | None
    agent_id: str | None
    notes: Counter[str] = field(default_factory=Counter)
    unit: str = "line"  # what `Skipped.line` counts
    incomplete: str | None = None  # why the file is only a part of an export

    def date(self, entry: Entry, written: object) -> bool:
        """Gives an entry its time, and tells whether that could be read. The entry is good without it."""
        try:
            time = self.clock.place(self.clock.read(written))
        except ValueError as error:
            self.notes[f"Records that get the present time, since {error}"] += 1
            return False
        if not 1700 <= time.year <= 2200:
            self.notes[f"Records that get the present time, since theirs is in the year {time.year}"] += 1
            return False
        if time.year > 1970 and time <= datetime.now(UTC):
            entry.at = time
        else:  # it cannot be the time of writing, so it is kept as the time that the record is about
            entry.fields["occurred_at"] = time
        return True


def tags_of(value: object) -> list[str]:
    """Tags from a list, or from text with commas between them."""
    if isinstance(value, str):
        value = [tag.strip() for tag in value.split(",")]
    if not isinstance(value, list):
        value = [value]
    if not all(tag is None or type(tag) in (str, int) for tag in value):
        raise Unreadable("its tags are not text")
    return [str(tag) for tag in value if tag is not None and str(tag).strip()]
