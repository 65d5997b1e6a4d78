"""`export` and `import`: memory out to files, and in from them. These commands need Redis itself."""

import dataclasses
import os
import sys
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli.asking import confirm
from fleetlore.cli.common import STORE_FLAGS, AsJson, command, open_briefly
from fleetlore.cli.terminal import counted, print_json, say
from fleetlore.errors import FleetloreError, InvalidArgument
from fleetlore.transfer import DateOrder, ExportFormat, ImportFormat, Lessons

if TYPE_CHECKING:
    from fleetlore.contract.settings import Settings
    from fleetlore.store.space import Space
    from fleetlore.transfer.options import FolderSummary, Options, Summary
    from fleetlore.transfer.restore import Restored
    from fleetlore.transfer.source import Progress, Source

_NOUNS = {"journal": "journal line", "earlier_value": "earlier value", "partition_record": "partition record"}
_UNREADABLE, _LIMITED = 2, 4  # as for invalid_argument and cap_reached


@command((*STORE_FLAGS, "space"))
async def export(
    settings: "Settings",
    file: Annotated[Path, typer.Argument(help="Where to write; - is standard output.")] = Path("-"),
    format: Annotated[
        ExportFormat | None,
        typer.Option(help="Default: csv for *.csv, journal for JOURNAL.jsonl, else backup."),
    ] = None,
    user: Annotated[str | None, typer.Option(help="Only what is held for this person.")] = None,
    mentioning: Annotated[
        list[str] | None,
        typer.Option(metavar="PHRASE", help="With --user: also all that holds it. Repeatable."),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every space, a file each. FILE is the folder.")
    ] = False,
) -> None:
    """Write the space to a backup, a spreadsheet or JOURNAL.jsonl, or one person's data to a file."""
    from fleetlore.transfer.export import export, export_person, format_for

    if mentioning and user is None:
        raise InvalidArgument("--mentioning goes with --user.")
    if every:
        if user is not None or str(file) == "-":
            raise InvalidArgument("--all takes a folder, and no --user: fleetlore export --all backups")
        raise typer.Exit(await _export_all(settings, file, format or ExportFormat.BACKUP))
    format = format or format_for(file)
    async with _open_space(settings) as space:
        if user is not None:
            count = await export_person(space, file, format, user, mentioning or [])
            say(f"Exported {counted(count, 'record')} that {space.name!r} holds about {user!r}.", err=True)
            return
        with _progress_bar(shown=str(file) != "-" or not sys.stdout.isatty()) as progress:
            count = await export(space, file, format, progress)
        say(f"Exported {counted(count, 'record')} of {space.name!r} as {format}.", err=True)


async def _export_all(settings: "Settings", folder: Path, format: ExportFormat) -> int:
    from fleetlore.transfer.export import export_all

    code = 0
    async with open_briefly(settings) as store:
        async for name, path, outcome in export_all(store, folder, format):
            if isinstance(outcome, FleetloreError):
                say(f"Could not export {name!r}: {outcome.message}", err=True, fg="red")
                code = 1
            else:
                say(f"Exported {counted(outcome, 'record')} of {name!r} to {path}.", err=True)
    return code


@command((*STORE_FLAGS, "space", "agent_id"))
async def import_(
    settings: "Settings",
    file: Annotated[Path, typer.Argument(help="The file or folder to read; - is standard input.")],
    format: Annotated[
        ImportFormat | None, typer.Option(help="Default: told from the name and contents.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    lessons: Annotated[
        Lessons | None, typer.Option("--as", help="What Markdown or strings become. Default: by the format.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="For times that name no zone. Default: the space's.")
    ] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="For dates such as 01/02/2024.")] = None,
    encoding: Annotated[str | None, typer.Option(help="For a file that is not Unicode: cp1252.")] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also bring back what was erased since an earlier import.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Restore a backup in place of what the space holds.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --replace: do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Restore a backup, or import lessons, notes, a journal, a graph, or mem0's or inspeximus's memory."""
    from fleetlore.transfer.importing import import_file, import_folder
    from fleetlore.transfer.options import Options, Summary
    from fleetlore.transfer.source import open_source

    options = Options(
        format, dry_run, settings.agent_id, lessons, timezone, date_order, again, replace, encoding
    )
    asks = replace and not (yes or dry_run)
    if asks and str(file) == "-":
        raise InvalidArgument("--replace cannot ask while the backup is on standard input. Give --yes.")
    if str(file) != "-" and os.path.isdir(file):
        async with _open_space(settings) as space:
            with _progress_bar() as progress:
                folder = await import_folder(space, file, options, progress)
        if as_json:
            print_json(
                vars(folder) | {"files": {name: _as_data(each) for name, each in folder.files.items()}}
            )
        else:
            _show_folder(folder, dry_run)
        raise typer.Exit(_exit_code(list(folder.files.values())) or (_UNREADABLE if folder.refused else 0))
    with open_source(file, encoding) as source:
        async with _open_space(settings) as space:
            if asks:
                await _ask_to_replace(space, source, options)
            with _progress_bar() as progress:
                result = await import_file(space, source, options, progress)
            if as_json:
                print_json(_as_data(result) if isinstance(result, Summary) else vars(result))
            elif isinstance(result, Summary):
                _show_summary(result)
            else:
                _show_restored(result, space.name)
    if isinstance(result, Summary):
        raise typer.Exit(_exit_code([result, *result.linked.values()]))


async def _ask_to_replace(space: "Space", source: "Source", options: "Options") -> None:
    from fleetlore.transfer.importing import import_file
    from fleetlore.transfer.restore import Restored

    with _progress_bar() as progress:
        preview = await import_file(space, source, dataclasses.replace(options, dry_run=True), progress)
    if isinstance(preview, Restored):
        _show_restored(preview, space.name, err=True)
    await confirm(f"All that was written in {space.name!r} since the backup will be lost. Replace it?")


def _exit_code(summaries: list["Summary"]) -> int:
    if any(summary.limited for summary in summaries):
        return _LIMITED
    if any(summary.incomplete for summary in summaries):
        return _UNREADABLE
    is_read = any(summary.added or summary.known for summary in summaries)
    return _UNREADABLE if not is_read and any(summary.skipped for summary in summaries) else 0


def _as_data(summary: "Summary") -> dict[str, Any]:
    linked = {name: _as_data(each) for name, each in summary.linked.items()}
    return vars(summary) | {"skipped": [skipped._asdict() for skipped in summary.skipped], "linked": linked}


@asynccontextmanager
async def _open_space(settings: "Settings") -> AsyncIterator["Space"]:
    from fleetlore.store.space import Space

    async with open_briefly(settings) as store:
        yield Space(store, settings.space)


@contextmanager
def _progress_bar(shown: bool = True) -> Iterator["Progress"]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    disable = not (shown and console.is_terminal)
    with progress.Progress(console=console, transient=True, redirect_stdout=False, disable=disable) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def _tally(summaries: list["Summary"], dry_run: bool) -> str:
    kinds: Counter[str] = sum((summary.added for summary in summaries), Counter())
    added = ", ".join(counted(count, _NOUNS.get(kind, kind)) for kind, count in kinds.items())
    known, skipped = sum(each.known for each in summaries), sum(len(each.skipped) for each in summaries)
    verb = "Would add" if dry_run else "Added"
    return f"{verb} {added or 'nothing'}; {known:,} already there; {skipped:,} skipped."


def _show_folder(folder: "FolderSummary", dry_run: bool) -> None:
    for name, summary in folder.files.items():
        _show_summary(summary, f"{name}: ")
    for name, why in folder.refused.items():
        say(f"{name}: {why}", fg="red")
    for name, why in folder.left_out.items():
        say(f"Left out {name}: {why}.", fg="yellow")
    say(f"Read {counted(len(folder.files), 'file')}. {_tally(list(folder.files.values()), dry_run)}")


def _show_summary(summary: "Summary", prefix: str = "") -> None:
    say(f"{prefix}Read as {summary.format}. {_tally([summary], summary.dry_run)}")
    for line, why in summary.skipped:
        say(f"Skipped {summary.unit} {line}: {why}.", indent=2, fg="yellow")
    for note in summary.notes:
        say(f"{note}.", indent=2)
    for name, linked in summary.linked.items():
        _show_summary(linked, f"{name}: ")


def _show_restored(result: "Restored", space: str, err: bool = False) -> None:
    records = counted(result.records, "record")
    messages = {
        "dry_run": f"The backup is whole, and its {records} can be restored into {space!r}.",
        "already_restored": f"This backup is restored in {space!r} already. Nothing was added.",
        "resumed": f"Resumed and finished the restore of {space!r}: {result.stored:,} more of {records}.",
        "restored": f"Restored {result.stored:,} of {records} into {space!r}.",
        "replaced": f"Replaced {space!r} with {result.stored:,} of the backup's {records}.",
    }
    say(messages[result.status], err=err)
    if result.erased:
        say(f"Left out, as erased since the backup: {counted(result.erased, 'record')}.", err=err)
    if result.status in ("restored", "replaced") and result.stored + result.erased < result.records:
        say("The others have expired, or were replaced while the backup was being made.")
