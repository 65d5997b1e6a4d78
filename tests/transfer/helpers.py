"""Short ways to export, import and compare spaces."""

import json

from fleetlore.store.space import Space
from fleetlore.transfer import ExportFormat
from fleetlore.transfer.export import export
from fleetlore.transfer.importing import import_file
from fleetlore.transfer.options import Options
from fleetlore.transfer.source import no_progress, open_source


async def dump(world, path, space="default", format=ExportFormat.BACKUP, progress=no_progress):
    await export(Space(world.store, space), path, format, progress)
    return path


async def load(world, path, space="default", progress=no_progress, encoding=None, **options):
    with open_source(path, encoding) as source:
        return await import_file(Space(world.store, space), source, Options(**options), progress)


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def content(path):
    """A backup, less the space's name and the time of the export."""
    header, *lines, end = read_lines(path)
    return header["policy"], lines, end["counts"]


def write_lines(path, *objects):
    path.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in objects), "utf-8")
    return path


async def listed(memory, kind=None, **filters):
    """Records, oldest first."""
    return (await memory.list_records(kind, limit=1000, **filters)).records[::-1]


async def texts(memory, kind=None, **filters):
    return [record.text for record in await listed(memory, kind, **filters)]


def reasons(summary):
    return dict(summary.skipped)


def saved(folder, text, name="file", encoding="utf-8"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name
