"""Stores what a reader found. A record's id comes from its content, so a second import adds nothing."""

from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import islice

import orjson

from fleetlore import memory
from fleetlore.contract.arguments import checked_name
from fleetlore.contract.caller import Caller
from fleetlore.contract.operations import find_operation
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.memory.call import Call, Once
from fleetlore.memory.erasure.handlers import read_tombstones
from fleetlore.memory.secrets.enforcing import keep_salt, new_salt
from fleetlore.memory.spaces.scripts import status
from fleetlore.store.records import ID_DIGITS, moment, new_id
from fleetlore.store.space import Space
from fleetlore.text.hygiene import checking
from fleetlore.transfer import codec, lines, scripts
from fleetlore.transfer.options import Options, Summary
from fleetlore.transfer.readers import formats
from fleetlore.transfer.readers.entries import Entry, Found, Opening, Reading, Skipped
from fleetlore.transfer.screening import screened
from fleetlore.transfer.source import Progress

_OPERATIONS = {lines.JournalEntry: "append_journal", lines.PartitionRecord: "remember_in_partition"}
_CHUNK = 500
_LIMITS = {
    "cap": "the agent's learnings are at their cap. Raise learnings_cap, consolidate them, or use --as facts",
    "quota": "the space is at its record_quota",
    "full": "its partition is full",
}
_REFUSALS = _LIMITS | {
    "expired": "it is older than the journal's retention or its partition's TTL",
    "future": "its time is in the future. If it names no zone, give --timezone",
    "erased": "this space had it, and erased it. --again brings it back",
    "closed": "its partition is closed",
    "outdated": "its key has a later value in its partition",
}


@dataclass
class Shared:
    """What the files of one import share. Only a dry run needs `seen` and `added`."""

    erased: set[str]
    seen: set[str] = field(default_factory=set)
    added: int = 0

    @classmethod
    async def begin(cls, space: Space) -> "Shared":
        return cls({tombstone.id async for tombstone in read_tombstones(space)})


async def store_file(
    space: Space, reading: Reading, options: Options, shared: Shared, progress: Progress
) -> Summary:
    format = options.format or formats.detect(reading)
    summary, root = Summary(format, options.dry_run), (await space.run(status())).root
    root.salt = root.salt or new_salt()
    found = screened(formats.READERS[format](reading), reading, root, summary.notes)
    await _Import(space, reading, options, shared, summary, root.salt).take(found, progress)
    summary.skipped.sort(key=lambda skipped: skipped.line)
    summary.notes += [f"{note}: {count:,}" for note, count in reading.notes.items()]
    summary.unit, summary.incomplete = reading.unit, bool(reading.incomplete)
    if reading.incomplete:
        summary.notes.append(f"The export is cut short: {reading.incomplete}. Import its other pages too")
    return summary


def _derived_id(*parts: object) -> str:
    return blake2b(orjson.dumps(parts), digest_size=14).digest().translate(ID_DIGITS).decode()


def _id_of(entry: Entry, identity: Iterable[object]) -> str:
    # A value keeps its id when it is superseded.
    return _derived_id((lines.Fact if entry.kind is lines.EarlierValue else entry.kind).type, *identity)


@dataclass
class _Import:
    space: Space
    reading: Reading
    options: Options
    shared: Shared
    summary: Summary
    salt: bytes
    partitions: set[str] | None = None

    async def _identified(self, found: Iterator[Found]) -> AsyncIterator[Found]:
        """A line that the space took before it redacted secrets keeps the id that it got then."""
        while chunk := list(islice(found, _CHUNK)):
            redacted = {_id_of(e, e.unredacted): e for e in chunk if isinstance(e, Entry) and e.unredacted}
            if redacted and not self.options.dry_run:
                await self.space.run(keep_salt(self.salt))
            held = await self.space.run(scripts.held_ids([*redacted])) if redacted else []
            for id in self.shared.erased.intersection(redacted).union(held):
                redacted[id].fields.setdefault("id", id)
            await self._recognise([each for each in chunk if isinstance(each, Entry)])
            for each in chunk:
                yield each

    async def _recognise(self, entries: list[Entry]) -> None:
        """A line that the space took without its lead-in or code is not added twice, nor left unmentioned."""
        bare = [(_id_of(entry, entry.bare), entry) for entry in entries if entry.bare]
        if not bare:
            return
        own = {_id_of(entry, entry.identity) for entry in entries}
        ids = [id for old, entry in bare for id in (old, _id_of(entry, entry.identity))]
        held = set(await self.space.run(scripts.held_ids(ids)))
        for id, entry in bare:
            if id in own:
                continue
            if id in held:
                self.summary.notes.append(
                    f"Line {entry.line} is stored without its heading, lead-in or code, which may reverse it."
                    f" Forget {id}, and import with --again"
                )
            is_taken = id in held or id in self.shared.erased
            if is_taken and not self.options.again and _id_of(entry, entry.identity) not in held:
                entry.fields.setdefault("id", id)

    async def take(self, found: Iterator[Found], progress: Progress) -> None:
        batch: list[tuple[int, lines.RecordLine]] = []
        arrivals: list[scripts.Arrival] = []
        weight, source = 0.0, self.reading.source
        async for each in self._identified(found):
            if isinstance(each, Skipped):
                self.summary.skipped.append(each)
            elif isinstance(each, Opening):
                await self._open(each)
            elif record := self._admissible(each):
                arrivals.append(codec.arrival(record, timed=each.at is not None))
                batch.append((each.line, record))
                if (weight := weight + codec.weight(arrivals[-1])) >= 1:
                    await self._send(batch, arrivals)
                    progress("Importing", source.file.tell(), source.size)
                    batch, arrivals, weight = [], [], 0
        if batch:
            await self._send(batch, arrivals)

    def _admissible(self, entry: Entry) -> lines.RecordLine | None:
        try:
            record = self._validated(entry)
        except (InvalidArgument, TooLarge) as error:
            self.summary.skipped.append(Skipped(entry.line, error.message.rstrip(".")))
            return None
        if self.options.dry_run:  # otherwise Redis finds the repeats within the file
            if record.id in self.shared.seen:
                self.summary.known += 1
                return None
            self.shared.seen.add(record.id)
        return record

    def _validated(self, entry: Entry) -> lines.RecordLine:
        """The record, if the operation that writes its kind would accept it."""
        author = entry.fields.get("agent_id")
        author = self.options.agent_id if author is None else author
        fields = entry.fields | {"agent_id": checked_name("agent_id", author)}
        if entry.kind is lines.Learning:
            find_operation("append_learning").parse({"learnings": [entry.text]})
            self._check_hygiene(entry)
        else:
            given: dict[str, object] = {
                name: value for name, value in fields.items() if name in ("key", "partition")
            }
            operation = find_operation(_OPERATIONS.get(entry.kind, "remember"))
            fields["tags"] = operation.parse({"text": entry.text, "tags": entry.tags, **given})["tags"]
        if entry.at and not 1970 < entry.at.year < 2200:
            raise InvalidArgument(f"its time is in the year {entry.at.year}")
        if (occurred := entry.fields.get("occurred_at")) and not 1700 <= occurred.year <= 2200:
            raise InvalidArgument(f"its occurred_at is in the year {occurred.year}")
        id = fields.pop("id", None) or _id_of(entry, entry.identity)
        while id in self.shared.erased:
            if not self.options.again:
                raise InvalidArgument(_REFUSALS["erased"])
            id = _derived_id(id)
        return entry.kind(id=id, text=entry.text, created_at=entry.at or moment(0), **fields)

    def _check_hygiene(self, entry: Entry) -> None:
        mode = self.reading.policy.hygiene
        if mode != "off" and (finding := checking.check(entry.text)):
            if mode == "reject":
                raise InvalidArgument(f"it is not a learning: {finding.why}. Use {finding.use}")
            self.summary.notes.append(f"Line {entry.line} may not be a learning: {finding.why}")

    async def _send(self, batch: list[tuple[int, lines.RecordLine]], arrivals: list[scripts.Arrival]) -> None:
        summary = self.summary
        call = Call(self.space, Caller(), Once(new_id()))
        line_ids = [_derived_id(r.id, r.agent_id, r.tags, r.metadata) for _, r in batch]
        added = self.shared.added if summary.dry_run else None
        verdicts = await call.write(scripts.import_records(arrivals, line_ids, self.options.again, added))
        for (line, record), verdict in zip(batch, verdicts, strict=True):
            if verdict == "added":
                summary.added[record.type] += 1
                self.shared.added += 1
            elif verdict in _REFUSALS:
                summary.skipped.append(Skipped(line, _REFUSALS[verdict]))
                summary.limited |= verdict in _LIMITS
            else:
                summary.known += 1

    async def _open(self, opening: Opening) -> None:
        """Opens a partition, and closes it if it was closed. One that the space has stays as it is."""
        caller, name = Caller(opening.opener), opening.rules["name"]
        if self.partitions is None:
            listed = await memory.run(find_operation("list_partitions"), self.space, caller, {})
            self.partitions = {partition.name for partition in listed.partitions}
        if name in self.partitions:
            self.reading.notes["Partitions that the space has already, and which keep their rules"] += 1
            return
        try:
            find_operation("open_partition").parse(opening.rules)
        except (InvalidArgument, TooLarge) as error:
            self.summary.notes.append(f"Partition {name[:60]!r} is left out: {error.message}")
            return
        if not self.options.dry_run:
            await memory.run(find_operation("open_partition"), self.space, caller, opening.rules)
            if opening.closed:
                await memory.run(find_operation("close_partition"), self.space, caller, {"name": name})
