"""Writes a space to a file: a backup, a table for spreadsheets, or JOURNAL.jsonl."""

import codecs
import csv
import os
import re
import sys
import tempfile
import unicodedata
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO

import orjson

from fleetlore.contract.erasure import Erasure
from fleetlore.errors import FleetloreError, InvalidArgument, NotFound, Unavailable
from fleetlore.memory.erasure.traces.finding import selection_for
from fleetlore.memory.spaces.handlers import space_names
from fleetlore.store.connection import Store
from fleetlore.store.space import Space
from fleetlore.transfer import ExportFormat, backup, lines
from fleetlore.transfer.person import held_for
from fleetlore.transfer.snapshot import Snapshot
from fleetlore.transfer.source import Progress, no_progress

_COLUMNS = (
    *("id", "type", "created_at", "agent_id", "text", "tags", "key", "partition", "user_id", "sensitivity"),
    *("merged_into", "good", "bad", "good_warranted", "occurred_at", "metadata", "team", "expires_at"),
)
_IN_JOURNAL = {"created_at", "text", "tags", "id", "agent_id", "occurred_at", "metadata"}


def format_for(path: Path) -> ExportFormat:
    if path.suffix.lower() == ".csv":
        return ExportFormat.CSV
    return ExportFormat.JOURNAL if path.name.lower() == "journal.jsonl" else ExportFormat.BACKUP


async def export(
    space: Space, path: Path, format: ExportFormat = ExportFormat.BACKUP, progress: Progress = no_progress
) -> int:
    """Writes to `path`, or to standard output for `-`, and gives the number of records."""
    snapshot = await _take(space)
    found = snapshot.journal() if format is ExportFormat.JOURNAL else snapshot.everything()
    return await _write(path, format, snapshot.header, found, progress, snapshot.root.records)


async def export_all(
    store: Store, folder: Path, format: ExportFormat
) -> AsyncIterator[tuple[str, Path, int | FleetloreError]]:
    """Writes each space to a file. Gives its name, the file, and its number of records or why it failed."""
    if not (names := await space_names(store)):
        raise NotFound("There is no space to export. Check the URL and the key prefix.")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidArgument(f"Cannot make the folder {folder}: {error.strerror}.") from None
    for name in names:
        path = folder / f"{_file_name(name)}.{'csv' if format is ExportFormat.CSV else 'jsonl'}"
        try:
            yield name, path, await export(Space(store, name), path, format)
        except Unavailable:
            raise
        except FleetloreError as error:
            yield name, path, error


def _file_name(space: str) -> str:
    """One that no other space has, even where a file system ignores case."""
    plain = re.sub(r"[^a-z0-9_.-]+", "_", space.lower()).lstrip(".-")[:100]
    return plain if plain == space else f"{plain}~{sha256(space.encode()).hexdigest()[:12]}"


async def export_person(
    space: Space, path: Path, format: ExportFormat, user: str, mentioning: list[str]
) -> int:
    """As `export`, of what is held about one person."""
    if format is ExportFormat.JOURNAL:
        raise InvalidArgument("A person's export is JSON Lines or CSV. Leave --format out, or give csv.")
    Erasure.forget_user.parse({"user_id": user, "mentioning": mentioning})
    selection = selection_for(mentioning, user)
    at = (await _take(space)).header.exported_at
    header = lines.PersonHeader(space=space.name, user_id=user, exported_at=at)
    return await _write(path, format, header, held_for(space, user, selection))


async def _take(space: Space) -> Snapshot:
    snapshot = await Snapshot.take(space)
    if not snapshot.root.is_used:  # a mistyped name must not replace a good backup with an empty one
        raise NotFound(f"The space {space.name!r} is empty. Check --space and the URL.")
    if snapshot.root.is_restoring:
        raise InvalidArgument(f"The restore of {space.name!r} is unfinished. Import its backup again first.")
    return snapshot


async def _write(
    path: Path,
    format: ExportFormat,
    header: lines.Line,
    found: AsyncIterator[lines.Line],
    progress: Progress = no_progress,
    expected: int = 0,
) -> int:
    count = 0

    async def counted() -> AsyncIterator[lines.Line]:
        nonlocal count
        async for line in found:
            yield line
            if isinstance(line, lines.RecordLine) and (count := count + 1) % 500 == 0:
                progress("Exporting", count, max(count, expected))

    with _output(path) as file:
        if format is ExportFormat.BACKUP:
            await _write_backup(file, header, counted())
        else:
            await (_write_csv if format is ExportFormat.CSV else _write_journal)(file, counted())
    return count


async def _write_backup(file: IO[bytes], header: lines.Line, found: AsyncIterator[lines.Line]) -> None:
    writer = backup.Writer(file)
    writer.write(header)
    async for line in found:
        writer.write(line)
    writer.finish()


async def _write_journal(file: IO[bytes], found: AsyncIterator[lines.Line]) -> None:
    async for line in found:
        fields = line.model_dump(include=_IN_JOURNAL, exclude_none=True)
        entry = {
            "ts": fields.pop("created_at"),
            "text": fields.pop("text"),
            "tags": fields.pop("tags"),
            **fields,
        }
        file.write(orjson.dumps(entry, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE))


async def _write_csv(file: IO[bytes], found: AsyncIterator[lines.Line]) -> None:
    # Without the byte-order mark, Excel reads a legacy code page.
    table = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_ALL)
    table.writerow(_COLUMNS)
    async for line in found:
        if isinstance(line, lines.RecordLine):
            row = line.model_dump(mode="json") | vars(line.credit or lines.Verdicts())
            row.update(type=line.type, tags=orjson.dumps(line.tags).decode())
            row["metadata"] = orjson.dumps(line.metadata).decode() if line.metadata else None
            table.writerow(_inert(row.get(column)) for column in _COLUMNS)


def _inert(cell: object) -> object:
    """Puts a quote before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    first = next((char for char in cell if char.isprintable() and not char.isspace()), "")
    is_formula = unicodedata.normalize("NFKC", first) in ("=", "+", "-", "@")
    return "'" + cell if is_formula or cell.startswith(("\t", "\r", "\n")) else cell


@contextmanager
def _output(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes the name `path` once it is whole."""
    try:
        if str(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with path.open("wb") as file:
                yield file
        else:
            target = path.resolve()
            descriptor, partial = tempfile.mkstemp(".partial", f".{target.name}.", target.parent)
            try:
                with open(descriptor, "wb") as file:
                    yield file
                    file.flush()
                    os.fsync(descriptor)
                os.replace(partial, target)
            finally:
                Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidArgument(f"Cannot write {path}: {error.strerror}.") from None
