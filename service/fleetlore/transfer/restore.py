"""Restores a backup into a fresh space. The space keeps how far it has come, so that it can resume."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import orjson

from fleetlore.errors import InvalidArgument
from fleetlore.memory.call import Call, Caller
from fleetlore.memory.erasure import Search
from fleetlore.memory.listing import locate
from fleetlore.memory.merging import contribution_terms
from fleetlore.memory.records import MILLION, microseconds
from fleetlore.operations import find_operation
from fleetlore.store.keys import escape
from fleetlore.store.records import new_id
from fleetlore.store.scripts import Argument, Script
from fleetlore.store.space import Refusal, Space, checked
from fleetlore.transfer import backup, codec, lines
from fleetlore.transfer.source import Progress, Source, no_progress

_BEGIN, _RESTORE = Script("transfer/restore_begin"), Script("transfer/restore")
_NOT_FRESH = {
    "used": "is in use. A restore there could bring back what it has erased, or undo withdrawn consent",
    "dropped": "was dropped. A restore there would bring back what it has erased",
    "other": "holds an unfinished restore of another backup",
}

Step = tuple[int, lines.Line, list[Argument]]  # a line's position, the line, and its name and arguments


@dataclass(frozen=True)
class Restored:
    """`stored` of the backup's `records` were written by this run. Others had expired, or were there."""

    status: Literal["restored", "resumed", "already_restored", "dry_run"]
    records: int
    stored: int = 0


async def restore(
    space: Space, source: Source, *, dry_run: bool = False, progress: Progress = no_progress
) -> Restored:
    checked_backup = backup.check(source, progress)
    checksum, records = checked_backup.end.sha256, checked_backup.records
    try:
        reached = await space.run(_BEGIN, checksum, int(dry_run))
        if reached < 0 or dry_run:
            return Restored("already_restored" if reached < 0 else "dry_run", records)
        if reached == 0:
            await find_operation("configure").run(space, Caller(), checked_backup.header.policy)
        sender = _Sender(space, checksum)
        for batch in _batches(checked_backup.after(reached)):
            await sender.send(batch)
            progress("Restoring", source.file.tell(), source.size)
    except Refusal as refusal:
        raise InvalidArgument(
            f"The space {space.name!r} {_NOT_FRESH[refusal.reason]}. Restore into a new one, with --space."
        ) from None
    return Restored("resumed" if reached else "restored", records, sender.stored)


class _Sender:
    """Sends batches, less the records that a forget by tag or agent has covered since the restore began."""

    def __init__(self, space: Space, checksum: str) -> None:
        self._space = space
        self._checksum = checksum
        self._searches = b""
        self.stored = 0

    async def send(self, batch: list[Step]) -> None:
        await self._add_merges(batch)
        while True:
            searches = [Search(**orjson.loads(search)) for search in self._searches.splitlines()]
            arguments: list[Argument] = [self._checksum, self._searches]
            for position, line, (name, *rest) in batch:
                if not any(_covers(search, line) for search in searches):
                    arguments += (position, name, len(rest), *rest)
            try:
                self.stored += checked(
                    await self._space.store.run(self._space.root, _RESTORE, arguments, True)
                )
            except Refusal as refusal:
                if refusal.reason != "searches":
                    raise
                self._searches = refusal.facts[0]
            else:
                return

    async def _add_merges(self, batch: list[Step]) -> None:
        """What a contribution lends its entry depends on the entry's text, which an earlier line gave."""
        entries = [(line, arguments) for _, line, arguments in batch if isinstance(line, lines.JournalEntry)]
        texts = {line.id: line.text for line, _ in entries}
        wanted = list({line.merged_into for line, _ in entries if line.merged_into} - texts.keys())
        found = await locate(Call(self._space, Caller(), ("", "")), wanted)
        texts |= {each.named.id: each.named.text for each in found if each}
        for line, arguments in entries:
            if entry := line.merged_into:
                arguments += (entry, *contribution_terms(codec.to_stored(line), texts.get(entry, "")))


def _covers(search: Search, line: lines.Line) -> bool:
    if not isinstance(line, lines.RecordLine):
        return False
    stored = codec.to_stored(line)
    return search.covers(stored.scope) and search.matches(stored)


def _batches(numbered: Iterable[tuple[int, lines.Line]]) -> Iterator[list[Step]]:
    batch: list[Step] = []
    weight = 0.0
    for position, line in numbered:
        arguments = _step(line)
        batch.append((position, line, arguments))
        weight += codec.weight(arguments)
        if weight >= 1 or isinstance(line, lines.End):
            yield batch
            batch, weight = [], 0


def _step(line: lines.Line) -> list[Argument]:
    """The step of `transfer/restore.lua` that takes a line, and its arguments."""
    match line:
        case lines.RecordLine():
            pending = isinstance(line, lines.JournalEntry) and line.pending
            return ["record", *codec.scope_of(line), int(line.follows), int(pending), *codec.arrival(line)]
        case lines.Person():
            return [line.type, escape(line.user_id), line.automatic_saving, line.memory_generation]
        case lines.Reply():
            reply = f"{line.arguments_digest} {line.id} {line.status}"
            return [line.type, escape(line.user_id), line.key_digest, reply]
        case lines.ClosedSession():
            return [line.type, escape(line.session_id), microseconds(line.until), new_id()]
        case lines.Partition():
            return [line.type, *_partition(line), new_id()]
        case lines.Learnings():
            return [line.type, escape(line.agent_id), line.version, *line.order]
        case lines.Tombstone():
            return [
                line.type,
                f"{line.id} {line.reason} {microseconds(line.at)} {escape(line.partition or '')}",
            ]
        case lines.Erased():
            counts = [str(part) for item in line.counts.items() for part in item]
            return [line.type, escape(line.partition or ""), *counts]
    return [line.type]


def _partition(line: lines.Partition) -> list[Argument]:
    return [
        escape(line.name),
        escape(line.opened_by or ""),
        line.max_records,
        round(line.ttl_seconds * MILLION),
        round((line.idle_timeout_seconds or 0) * MILLION) or "",
        escape(line.session_id or ""),
        int(line.implicit) or "",
        int(line.reopened) or "",
        microseconds(line.opened_at),
        microseconds(line.used_at),
        microseconds(line.closed_at) if line.closed_at else "",
    ]
