"""A backup as a file: its lines as JSON, and the closing line that shows it to be whole."""

import hashlib
from collections import Counter
from collections.abc import AsyncIterator, Hashable, Iterator
from dataclasses import dataclass
from typing import IO

import orjson
from pydantic import ValidationError

from fleetlore.contract.operation import explain
from fleetlore.contract.policy import Policy
from fleetlore.errors import InvalidArgument, UnsupportedFormat
from fleetlore.transfer import lines
from fleetlore.transfer.source import Progress, Source


class Writer:
    """Writes a backup's lines, and keeps what its closing line says of them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._hash = hashlib.sha256()
        self._counts: Counter[str] = Counter()

    def write(self, line: lines.Line) -> None:
        fields = {"type": line.type, **line.model_dump(exclude_defaults=True)}
        data = orjson.dumps(fields, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE)
        self._file.write(data)
        self._hash.update(data)
        self._counts[line.type] += 1

    def finish(self) -> None:
        self.write(lines.End(counts=dict(self._counts), sha256=self._hash.hexdigest()))


@dataclass
class Backup:
    """A backup that was read to its end and found whole."""

    source: Source
    header: lines.Header
    end: lines.End
    latest: dict[Hashable, int]  # for each id and key of a `late` record, the last line that has it
    has_statements: bool

    @property
    def records(self) -> int:
        return sum(
            n for kind, n in self.end.counts.items() if issubclass(lines.TYPES[kind], lines.RecordLine)
        )

    async def after(self, reached: int) -> AsyncIterator[tuple[int, lines.Line]]:
        """The lines after the one at position `reached`, but for records that a later line replaces."""
        for position, (number, text) in enumerate(_filled(self.source)):
            if position > reached:
                line = _parse(number, text)
                marks = _marks(line) if self.latest and isinstance(line, lines.RecordLine) else ()
                if all(self.latest.get(mark, position) <= position for mark in marks):
                    yield position, line


def check(source: Source, progress: Progress) -> Backup:
    """Reads a backup through, and refuses it unless all of it can be restored."""
    header, end, latest, has_statements = None, None, {}, False
    checksum, counts = hashlib.sha256(), Counter[str]()
    for position, (number, text) in enumerate(_filled(source)):
        line = _parse(number, text)
        if end or isinstance(line, lines.Header) != (header is None):
            raise _damaged(number, "a backup has one header, first, and one closing line, last")
        if isinstance(line, lines.End):
            end = line
            continue
        if isinstance(line, lines.Header):
            header = _check_policy(line)
        elif isinstance(line, lines.RecordLine) and line.late:
            latest.update(dict.fromkeys(_marks(line), position))
        has_statements |= bool(getattr(line, "statements", None))
        checksum.update(text.encode() + b"\n")
        counts[line.type] += 1
        if position % 1000 == 0:
            progress("Checking", source.file.tell(), source.size)
    if header is None or end is None:
        raise InvalidArgument("The backup is cut off: it has no closing line. Nothing was restored.")
    if (end.counts, end.sha256) != (counts, checksum.hexdigest()):
        raise InvalidArgument(
            "The backup is damaged or was edited: its lines do not match the counts and checksum of its "
            "closing line. Nothing was restored."
        )
    return Backup(source, header, end, latest, has_statements)


def _filled(source: Source) -> Iterator[tuple[int, str]]:
    return ((number, text) for number, line in source.lines() if (text := line.strip()))


def _marks(record: lines.RecordLine) -> list[Hashable]:
    """What no two records can share: an id, and being the current value of a key."""
    key = record.key if isinstance(record, lines.Fact | lines.PartitionRecord) else None
    return [record.id, (getattr(record, "partition", None), key)] if key else [record.id]


def _parse(number: int, text: str) -> lines.Line:
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError:
        raise _damaged(number, "it is cut off, or is not JSON in UTF-8") from None
    kind = lines.TYPES.get(str(fields.pop("type", ""))) if isinstance(fields, dict) else None
    if kind is None:
        raise _damaged(number, "its type is unknown")
    if kind is lines.Header and fields.get("format") not in range(1, lines.FORMAT + 1):
        raise UnsupportedFormat(
            f"This backup is in format {fields.get('format')!r:.20}, and this fleetlore knows formats up "
            f"to {lines.FORMAT}. Upgrade fleetlore."
        )
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise _damaged(number, explain(error, list(kind.model_fields)).message.rstrip(".")) from None


def _check_policy(header: lines.Header) -> lines.Header:
    if unknown := header.policy.keys() - Policy.model_fields.keys():
        raise UnsupportedFormat(f"This backup's policy has {min(unknown)!r:.60}. Upgrade fleetlore.")
    # Those formats list every setting, chosen or not, and `warn` was the default.
    if header.format < 3 and header.policy.get("secrets") == "warn":
        del header.policy["secrets"]
    try:
        header.policy = Policy(**header.policy).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise _damaged(1, explain(error, []).message.rstrip(".")) from None
    return header


def _damaged(number: int, why: str) -> InvalidArgument:
    return InvalidArgument(f"The backup is damaged at line {number}: {why}. Nothing was restored.")
