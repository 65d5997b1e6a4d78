"""Restores a backup into a fresh space. The space keeps how far it has come, so that it can resume.

Until the last line is in, the space refuses every write but `drop_space`.
"""

from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass
from typing import Literal

from fleetlore.errors import InvalidArgument
from fleetlore.memory.journal.merging import lent
from fleetlore.memory.journal.scripts import NOTHING_LENT
from fleetlore.memory.partitions.handlers import rules_of
from fleetlore.store.keys import escape
from fleetlore.store.records import digest, microseconds, new_id
from fleetlore.store.root import settings_for
from fleetlore.store.space import Refusal, Space
from fleetlore.store.values import Argument
from fleetlore.transfer import backup, codec, lines, runs, scripts
from fleetlore.transfer.source import Progress, Source, no_progress

_USE_REPLACE = "Give --replace, or restore into a new one with --space"
_NOT_FRESH = {
    "used": f"is in use. {_USE_REPLACE}",
    "other": f"holds an unfinished restore of another backup. {_USE_REPLACE}",
    "dropped": "was dropped, and what was erased stays erased. Restore into a new one, with --space",
    "ended": "was dropped or replaced during this restore",
}

Batch = list[tuple[lines.Line, scripts.Line]]


@dataclass(frozen=True)
class Restored:
    """`stored` of the backup's `records` were written by this run, and `erased` stayed out as erased since.

    Others had expired, or were there.
    """

    status: Literal["restored", "resumed", "already_restored", "replaced", "dry_run"]
    records: int
    stored: int = 0
    erased: int = 0


async def restore(
    space: Space, source: Source, *, dry_run: bool = False, progress: Progress = no_progress
) -> Restored:
    checked = backup.check(source, progress)
    checksum, records = checked.end.sha256, checked.records
    try:
        reached = await space.run(scripts.begin_restore(checksum, start_of(checked.header), dry_run))
        if reached is None or dry_run:
            return Restored("already_restored" if reached is None else "dry_run", records)
        stored = await write_lines(space, checksum, checked, checked.after(reached), progress)
    except Refusal as refusal:
        raise InvalidArgument(f"The space {space.name!r} {_NOT_FRESH[refusal.reason]}.") from None
    return Restored("resumed" if reached else "restored", records, stored)


def start_of(header: lines.Header) -> scripts.Start:
    return scripts.Start(settings_for(header.policy), digest(header.space), microseconds(header.exported_at))


async def write_lines(
    space: Space,
    id: str,
    checked: backup.Backup,
    numbered: AsyncIterable[tuple[int, lines.Line]],
    progress: Progress,
) -> int:
    """Gives how many records it stored."""
    stored, is_older = 0, checked.header.format < lines.FORMAT and checked.has_statements
    async for batch in _batches(numbered):
        texts = await _entry_texts(space, [line for line, _ in batch if isinstance(line, lines.JournalEntry)])
        packed = [_with_lent(line, each, texts) for line, each in batch]
        stored += await space.run(scripts.restore_lines(id, is_older, packed), durable=True)
        progress("Restoring", checked.source.file.tell(), checked.source.size)
    return stored


async def _entry_texts(space: Space, entries: list[lines.JournalEntry]) -> dict[str, str]:
    """What a contribution lends its entry depends on the entry's text, which an earlier line gave."""
    texts = {line.id: line.text for line in entries}
    wanted = list({line.merged_into for line in entries if line.merged_into} - texts.keys())
    found = await space.run_for_all(scripts.restored_entries, wanted)
    return texts | {each.id: each.text for each in found if each}


def _with_lent(line: lines.Line, packed: scripts.Line, texts: dict[str, str]) -> scripts.Line:
    if not (isinstance(line, lines.JournalEntry) and line.merged_into and packed.record):
        return packed
    lends = lent(line.text, line.tags, texts.get(line.merged_into, ""))
    return packed._replace(record=packed.record._replace(lent=lends))


async def _batches(numbered: AsyncIterable[tuple[int, lines.Line]]) -> AsyncIterator[Batch]:
    batch: Batch = []
    weight = 0.0
    async for position, line in numbered:
        packed = _packed(position, line)
        batch.append((line, packed))
        weight += codec.weight(packed)
        if weight >= 1 or isinstance(line, lines.End):
            yield batch
            batch, weight = [], 0


def _packed(position: int, line: lines.Line) -> scripts.Line:
    record = _record(line) if isinstance(line, lines.RecordLine) else None
    partition = _partition(line) if isinstance(line, lines.Partition) else None
    return scripts.Line(position, line.type, _words(line), record, partition)


def _words(line: lines.Line) -> list[Argument]:
    """The arguments of its step in `restore_lines.lua`."""
    match line:
        case lines.Person():
            return [escape(line.user_id), line.automatic_saving, line.memory_generation]
        case lines.ForgottenPerson():
            return [line.digest, line.memory_generation]
        case lines.Reply():
            return [escape(line.user_id), line.key_digest, f"{line.arguments_digest} {line.id} {line.status}"]
        case lines.ClosedSession():
            return [escape(line.session_id), new_id(), microseconds(line.until)]
        case lines.Learnings():
            return [line.scope, line.version, *line.order]
        case lines.Tombstone():
            at, own_since = microseconds(line.at), microseconds(line.own_since) if line.own_since else 0
            partition, agent = escape(line.partition or ""), escape(line.agent_id or "")
            return [line.id, line.reason, at, partition, agent, own_since]
        case lines.Erased():
            return [escape(line.partition or ""), *(word for count in line.counts.items() for word in count)]
        case lines.Fences():
            return [microseconds(line.at), *line.digests]
        case lines.Run():
            return [runs.packed(line)]
        case lines.Withheld():
            return [escape(line.agent_id), microseconds(line.at), *line.ids]
        case lines.Imported():
            return [*line.ids]
    return []


def _record(line: lines.RecordLine) -> scripts.RecordLine:
    pinned, pending = getattr(line, "pinned", False), getattr(line, "pending", False)
    entry = getattr(line, "merged_into", None)
    return scripts.RecordLine(codec.arrival(line), line.follows, pinned, pending, entry, NOTHING_LENT)


def _partition(line: lines.Partition) -> scripts.PartitionLine:
    return scripts.PartitionLine(
        line.name,
        rules_of(
            line.opened_by, line.max_records, line.ttl_seconds, line.idle_timeout_seconds, line.session_id
        ),
        line.implicit,
        line.reopened,
        microseconds(line.opened_at),
        microseconds(line.used_at),
        microseconds(line.closed_at) if line.closed_at else None,
        new_id(),
    )
