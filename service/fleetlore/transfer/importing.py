"""Imports a file with those that it links to, or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter, ValidationError

from fleetlore.contract.policy import Timezone
from fleetlore.errors import InvalidArgument, OutOfMemory, Unavailable
from fleetlore.memory.spaces.handlers import read_policy
from fleetlore.store.space import Space
from fleetlore.transfer import ImportFormat, Lessons, folder
from fleetlore.transfer.options import FolderSummary, Options, Summary
from fleetlore.transfer.readers import formats
from fleetlore.transfer.readers.entries import Reading
from fleetlore.transfer.readers.times import Clock
from fleetlore.transfer.replacing import replace_space
from fleetlore.transfer.restore import Restored, restore
from fleetlore.transfer.source import Progress, Source, no_progress, open_source
from fleetlore.transfer.storing import Shared, store_file


async def import_file(
    space: Space, source: Source, options: Options, progress: Progress = no_progress
) -> Summary | Restored:
    reading = await _reading(space, source, options)
    is_backup = options.format is ImportFormat.BACKUP if options.format else formats.is_backup(reading)
    if is_backup:
        _check_kind(ImportFormat.BACKUP, options)
    if options.replace:
        if not is_backup:
            raise InvalidArgument("--replace is for a backup. Other files only add to a space.")
        if options.again:
            raise InvalidArgument("--again does not go with --replace. What was erased stays erased.")
        return await replace_space(space, source, dry_run=options.dry_run, progress=progress)
    with _resumable():
        if is_backup:
            return await restore(space, source, dry_run=options.dry_run, progress=progress)
        format, shared = options.format or formats.detect(reading), await Shared.begin(space)
        _check_kind(format, options)
        summary = await store_file(space, reading, replace(options, format=format), shared, progress)
        members = _Members(space, source.path.parent, options, shared, progress)
        for file in _linked(source, summary):
            await members.take(file, is_linked=True)
        rest = members.summary
        summary.linked = rest.files
        summary.notes += [
            f"The link to {name} is left out: {why.rstrip('.')}" for name, why in rest.refused.items()
        ]
        summary.incomplete |= bool(rest.refused)
        return summary


def _check_kind(format: ImportFormat, options: Options) -> None:
    if _ignores_kind(format, options):
        raise InvalidArgument(
            f"--as is for Markdown and lists of strings, and this file's format is {format}."
        )


def _ignores_kind(format: ImportFormat, options: Options) -> bool:
    if format in (ImportFormat.MCP, ImportFormat.MEM0, ImportFormat.INSPEXIMUS):
        return options.lessons is Lessons.LEARNINGS
    return options.lessons is not None and format in (ImportFormat.BACKUP, ImportFormat.JOURNAL)


def _linked(index: Source, summary: Summary) -> list[Path]:
    files, left_out = folder.linked(index)
    summary.notes += [f"The link to {name} is left out: {why}" for name, why in left_out.items()]
    return files


async def import_folder(
    space: Space, path: Path, options: Options, progress: Progress = no_progress
) -> FolderSummary:
    if options.format is ImportFormat.BACKUP or options.replace:
        raise InvalidArgument(f"{path} is a folder, and a backup is one file.")
    files, left_out = folder.survey(path)
    if not files:
        raise InvalidArgument(
            f"{path} has no MEMORY.md, daily notes, lessons, rules or other file named like memory."
        )
    with _resumable():
        members = _Members(space, path, options, await Shared.begin(space), progress)
        linked = []
        for file in files:
            if formats.by_name(file) is ImportFormat.RULES and not (options.agent_id or options.lessons):
                left_out[file] = "its rules need --agent-id, or --as facts"
            else:
                linked += await members.take(file)
        for file in dict.fromkeys(linked):
            if file not in files:
                left_out.pop(file, None)
                await members.take(file, is_linked=True)
    members.summary.left_out = {str(each.relative_to(path)): why for each, why in left_out.items()}
    return members.summary


@dataclass
class _Members:
    """Imports files of one folder. One that is refused does not stop the rest."""

    space: Space
    home: Path
    options: Options
    shared: Shared
    progress: Progress
    summary: FolderSummary = field(default_factory=FolderSummary)

    async def take(self, file: Path, *, is_linked: bool = False) -> list[Path]:
        """Gives the files that it links to. A linked file holds notes, unless its name says otherwise."""
        name, options = str(file.relative_to(self.home)), self.options
        if is_linked and not options.format and formats.by_name(file) is None:
            options = replace(options, format=ImportFormat.NOTES)
        try:
            with open_source(file, options.encoding) as source:
                reading = await _reading(self.space, source, options)
                if formats.is_backup(reading):
                    raise InvalidArgument("It is a backup. Restore it by itself.")
                summary = await store_file(self.space, reading, options, self.shared, self.progress)
                if _ignores_kind(summary.format, options):
                    summary.notes.append("--as does not apply to this format")
                self.summary.files[name] = summary
                return [] if is_linked else _linked(source, summary)
        except InvalidArgument as error:
            self.summary.refused[name] = error.message
            return []


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except (OutOfMemory, Unavailable) as error:
        raise type(error)(
            f"The import stopped, perhaps part way; run it again to go on. At its last step: {error.message}"
        ) from None


async def _reading(space: Space, source: Source, options: Options) -> Reading:
    policy = await read_policy(space)
    clock = Clock(_zone(options.timezone or policy.timezone), options.date_order)
    return Reading(source, policy, clock, options.lessons, options.agent_id)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(TypeAdapter(Timezone).validate_python(name))
    except ValidationError:
        raise InvalidArgument("--timezone: give an IANA time zone, such as Europe/Oslo.") from None
