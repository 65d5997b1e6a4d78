"""What an import is asked to do, and what it reports."""

from collections import Counter
from dataclasses import dataclass, field

from fleetlore.transfer import DateOrder, ImportFormat, Lessons
from fleetlore.transfer.readers.entries import Skipped


@dataclass(frozen=True)
class Options:
    """`again` also imports what the space has erased since an earlier import.

    `replace` restores a backup into a space that is in use.
    """

    format: ImportFormat | None = None
    dry_run: bool = False
    agent_id: str | None = None
    lessons: Lessons | None = None
    timezone: str | None = None
    date_order: DateOrder | None = None
    again: bool = False
    replace: bool = False
    encoding: str | None = None  # of the files in a folder, and of those that an index links to


@dataclass
class Summary:
    """What an import did, or with `dry_run` would do. `known` counts records that were there already."""

    format: ImportFormat
    dry_run: bool
    added: Counter[str] = field(default_factory=Counter)
    known: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    limited: bool = False  # whether a cap or the quota kept a line out
    unit: str = "line"  # what `Skipped.line` counts
    incomplete: bool = False  # whether the file is only a part of an export, or a linked file was refused
    linked: dict[str, "Summary"] = field(default_factory=dict)  # of the files that an index links to


@dataclass
class FolderSummary:
    """By path within the folder: what was imported, why a file was `refused`, and why one was not tried."""

    files: dict[str, Summary] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
