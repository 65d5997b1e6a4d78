"""Restores a backup into a fresh space. The space keeps how far it has come, so that it can resume."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fleetlore import memory
from fleetlore.contract.caller import Caller
from fleetlore.contract.spaces import Spaces
from fleetlore.errors import InvalidArgument
from fleetlore.memory.erasure.scripts import Tombstone
from fleetlore.memory.erasure.searches import Search
from fleetlore.memory.facts.statements import as_one
from fleetlore.memory.journal.merging import lent
from fleetlore.memory.journal.scripts import NOTHING_LENT
from fleetlore.memory.logbook.scripts import Reply
from fleetlore.memory.partitions.handlers import rules_of
from fleetlore.memory.reading.lookup import locate
from fleetlore.store.records import microseconds, new_id, shown_tags
from fleetlore.store.scopes import EVERYWHERE
from fleetlore.store.space import Refusal, Space
from fleetlore.transfer import backup, codec, lines, scripts
from fleetlore.transfer.source import Progress, Source, no_progress

_NOT_FRESH = {
    "used": "is in use. A restore there could bring back what it has erased, or undo withdrawn consent",
    "dropped": "was dropped. A restore there would bring back what it has erased",
    "other": "holds an unfinished restore of another backup",
}

Batch = list[tuple[lines.Line, scripts.Line]]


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
        reached = await space.run(scripts.begin_restore(checksum, dry_run))
        if reached is None or dry_run:
            return Restored("already_restored" if reached is None else "dry_run", records)
        if reached == 0:
            await memory.run(Spaces.configure, space, Caller(), checked_backup.header.policy)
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

    async def send(self, batch: Batch) -> None:
        texts = await self._entry_texts(batch)
        while True:
            searches = [Search.load(search) for search in self._searches.splitlines()]
            completed = [_completed(line, packed, texts, searches) for line, packed in batch]
            try:
                step = scripts.restore_lines(self._checksum, self._searches, completed)
                self.stored += await self._space.run(step, durable=True)
            except Refusal as refusal:
                if refusal.reason != "searches":
                    raise
                self._searches = refusal.detail(bytes)
            else:
                return

    async def _entry_texts(self, batch: Batch) -> dict[str, str]:
        """What a contribution lends its entry depends on the entry's text, which an earlier line gave."""
        entries = [line for line, _ in batch if isinstance(line, lines.JournalEntry)]
        texts = {line.id: line.text for line in entries}
        wanted = list({line.merged_into for line in entries if line.merged_into} - texts.keys())
        return texts | {each.named.id: each.named.text for each in await locate(self._space, wanted) if each}


def _completed(
    line: lines.Line, packed: scripts.Line, texts: dict[str, str], searches: list[Search]
) -> scripts.Line:
    """With what depends on the space as it is now."""
    if not (record := packed.record) or not isinstance(line, lines.RecordLine):
        return packed
    if searches and isinstance(line, lines.Stated) and (left := _unforgotten(line, searches)):
        record = record._replace(arrival=codec.arrival(left))
    elif searches and isinstance(line, lines.Stated) and line.statements:
        record = record._replace(forgotten_by=[EVERYWHERE])
    elif searches:
        tags = shown_tags(line.tags, codec.content(line)[1])
        found = [each for each in searches if _is_by(each, line, line.agent_id, line.created_at, tags)]
        record = record._replace(forgotten_by=[each.reach for each in found])
    if record.entry:
        record = record._replace(lent=lent(line.text, line.tags, texts.get(record.entry, "")))
    return packed._replace(record=record)


def _is_by(search: Search, line: lines.RecordLine, author: str | None, at: datetime, tags: list[str]) -> bool:
    """Whether it matches the author of what was said then, or whoever has corrected that since."""
    is_corrected = line.updated_at is not None and at <= line.updated_at
    return search.matches(author, tags) or (is_corrected and search.matches(line.updated_by, tags))


def _unforgotten(fact: lines.Stated, searches: list[Search]) -> lines.Stated | None:
    """A fact with only those of its statements that no search matches, if there are any."""
    kept = [
        each
        for each in fact.statements
        if not any(_is_by(search, fact, each.agent_id, each.created_at, each.tags) for search in searches)
    ]
    if not kept:
        return None
    shown = codec.statement_line(as_one([*map(codec.statement, kept)], fact.text))
    fields = shown.model_dump(include={"agent_id", "text", "tags", "metadata", "expires_at"})
    return fact.model_copy(update=fields | {"statements": kept})


def _batches(numbered: Iterable[tuple[int, lines.Line]]) -> Iterator[Batch]:
    batch: Batch = []
    weight = 0.0
    for position, line in numbered:
        packed = _packed(position, line)
        batch.append((line, packed))
        weight += codec.weight(packed)
        if weight >= 1 or packed.is_last:
            yield batch
            batch, weight = [], 0


def _packed(position: int, line: lines.Line) -> scripts.Line:
    match line:
        case lines.RecordLine():
            pending, entry = getattr(line, "pending", False), getattr(line, "merged_into", None)
            record = scripts.RecordLine(codec.arrival(line), line.follows, pending, [], entry, NOTHING_LENT)
            return scripts.Line(position, record=record)
        case lines.Person():
            person = scripts.PersonLine(line.user_id, line.automatic_saving, line.memory_generation)
            return scripts.Line(position, person=person)
        case lines.ForgottenPerson():
            return scripts.Line(
                position, forgotten=scripts.ForgottenLine(line.digest, line.memory_generation)
            )
        case lines.Reply():
            reply = Reply(line.key_digest, line.arguments_digest, line.id, line.status)
            return scripts.Line(position, reply=scripts.ReplyLine(line.user_id, reply))
        case lines.ClosedSession():
            session = scripts.SessionLine(line.session_id, microseconds(line.until), new_id())
            return scripts.Line(position, closed_session=session)
        case lines.Partition():
            return scripts.Line(position, partition=_partition(line))
        case lines.Learnings():
            learnings = scripts.LearningsLine(line.scope, line.version, line.order)
            return scripts.Line(position, learnings=learnings)
        case lines.Tombstone():
            at, own_since = microseconds(line.at), microseconds(line.own_since) if line.own_since else 0
            tombstone = Tombstone(line.id, line.reason, at, line.partition, line.agent_id, own_since)
            return scripts.Line(position, tombstone=tombstone)
        case lines.Erased():
            reasons = [scripts.Erased(*item) for item in line.counts.items()]
            return scripts.Line(position, erased=scripts.ErasedLine(line.partition, reasons))
        case lines.Fences():
            return scripts.Line(position, fences=scripts.FencesLine(line.digests, microseconds(line.at)))
        case lines.Imported():
            return scripts.Line(position, imported=line.ids or None)
    return scripts.Line(position, is_last=True)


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
