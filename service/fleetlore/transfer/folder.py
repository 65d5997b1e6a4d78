"""Finds the files of a folder that hold memory, and those that an index links to."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from fleetlore.transfer import ImportFormat
from fleetlore.transfer.readers import formats
from fleetlore.transfer.source import Source

_STORES = re.compile(r"(journal|memory|memories|mem0).*\.jsonl?", re.IGNORECASE)
_BESIDE_A_STORE = re.compile(r".+\.(partitions|tombstones|objections)\.json")


def survey(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    """The files to import, lessons first, and why each other file or folder is left out."""
    files, left_out = [], {}

    def unreadable(error: OSError) -> None:
        left_out[Path(error.filename)] = f"it cannot be read: {error.strerror}"

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        for path in (Path(parent, name) for name in [*folders]):
            if (
                path.is_symlink()
                or path.name == "node_modules"
                or re.match(r"\.(?!(learnings|cursor)$)", path.name)
            ):
                folders.remove(path.name)
                left_out[path] = "it is a hidden or linked folder, or holds packages"
        for path in (Path(parent, name) for name in names):
            if path.is_file() and _holds_memory(path):
                files.append(path)
            elif not _BESIDE_A_STORE.fullmatch(path.name):
                left_out[path] = "it is not named like memory. If it is, import it by itself"
    files.sort(key=lambda path: (formats.by_name(path) is not ImportFormat.HEADINGS, path))
    return files, dict(sorted(left_out.items()))


def linked(index: Source) -> tuple[list[Path], dict[str, str]]:
    """The Markdown files that a MEMORY.md links to in its folder or below, and why others are left out."""
    if index.path.stem.casefold() != "memory" or index.path.suffix.lower() not in formats.MARKDOWN:
        return [], {}
    blocks = MarkdownIt().parse(
        "\n".join(line.encode(errors="replace").decode() for _, line in index.lines())
    )
    links = (
        token.attrs["href"] for block in blocks for token in block.children or [] if token.type == "link_open"
    )
    home, files, left_out = index.path.parent, [], {}
    for name in (unquote(str(link).partition("#")[0]).replace("\\", "/") for link in links):
        if re.match(r"\w+:|//", name) or not name.lower().endswith(formats.MARKDOWN):
            continue
        path = home / name
        if not os.path.isfile(path):
            left_out[name] = "there is no such file"
        elif not path.resolve().is_relative_to(home.resolve()):
            left_out[name] = "it is outside this folder. Import it by itself"
        elif not path.samefile(index.path):
            files.append(home / path.resolve().relative_to(home.resolve()))
    return list(dict.fromkeys(files)), left_out


def _holds_memory(path: Path) -> bool:
    if formats.by_name(path) is ImportFormat.RULES and not path.name.startswith("._"):
        return True
    if path.name.startswith("."):
        return False
    if path.suffix.lower() in formats.MARKDOWN:
        return formats.by_name(path) is not None
    return bool(_STORES.fullmatch(path.name)) and not _BESIDE_A_STORE.fullmatch(path.name)
