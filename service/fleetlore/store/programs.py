"""The Redis and Valkey programs on this machine, and which of them may open a data folder."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from fleetlore.errors import Unavailable

_OLDEST_VERSION = (7, 0)

_INSTALL_LINES = {
    "darwin": "brew install redis",
    "debian": "sudo apt-get install redis-server",
    "fedora": "sudo dnf install valkey",
    "arch": "sudo pacman -S valkey",
    "alpine": "sudo apk add valkey",
}
_INSTALL_ANYWHERE = "conda install -c conda-forge redis-server"

# Desktop apps start their servers with a bare PATH, so the package managers' folders are searched after it.
_USUAL_FOLDERS = [
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/local/bin",
    *(f"{home}/{conda}/bin" for home in ("~", "/opt") for conda in ("miniconda3", "anaconda3", "miniforge3")),
    "~/micromamba/bin",
]


class Program(BaseModel):
    """A server program. `version` leaves out the patch level, which never changes the file format."""

    path: str
    name: str
    version: tuple[int, int]

    @classmethod
    def at(cls, path: str) -> Self | None:
        """The program at `path`, if it runs. Its banner names it: Valkey installs as redis-server too."""
        try:
            run = subprocess.run(
                [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        if not (found := re.search(rb"v=(\d+)\.(\d+)", run.stdout)):
            return None
        name = "Redis" if run.stdout.startswith(b"Redis") else "Valkey"
        return cls(path=os.path.abspath(path), name=name, version=(int(found[1]), int(found[2])))

    def can_open(self, maker: Self | None = None) -> bool:
        """Whether this program can serve the data that `maker` wrote, or else an empty folder."""
        if maker is None:
            return self.version >= _OLDEST_VERSION
        return self.name == maker.name and self.version >= maker.version

    def __str__(self) -> str:
        return f"{self.name} {self.version[0]}.{self.version[1]} ({self.path})"


def find_server() -> Path | None:
    """The first redis-server or valkey-server on PATH, or in a usual folder, that is new enough."""
    return next((Path(found.path) for found in _installed() if found.can_open()), None)


def install_hint() -> str:
    """The command that installs a server on this system."""
    systems: list[str] = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((_INSTALL_LINES[name] for name in systems if name in _INSTALL_LINES), _INSTALL_ANYWHERE)


def choose(folder: Path, maker: Program | None) -> Program:
    """The program to open `folder` with. `maker` wrote the data in it, if there is any."""
    unfit = []
    for found in _installed(first=maker):
        if found.can_open(maker):
            return found
        unfit.append(str(found))
    seen = f"Found only {', '.join(dict.fromkeys(unfit))}." if unfit else "Found no server on PATH."
    if maker:
        raise Unavailable(
            f"The data in {folder} was written by {maker} and needs that {maker.name} version or a newer "
            f"one. {seen} Put a matching server on PATH, or choose another FLEETLORE_DATA_DIR."
        )
    raise Unavailable(
        f"fleetlore needs Redis 7.0 or newer, or Valkey. {seen} "
        f"Set FLEETLORE_URL to a running one, or install one: {install_hint()}"
    )


def _installed(first: Program | None = None) -> Iterator[Program]:
    prefix = Path(sys.prefix)
    folders = [*os.get_exec_path(), str(prefix / "bin")]  # a conda environment has its programs there
    if prefix.name == ".venv":
        folders.append(str(prefix.parent / ".servers" / "bin"))  # where `make` puts one
    paths = [
        shutil.which(name, path=os.path.expanduser(folder))
        for folder in dict.fromkeys([*folders, *_USUAL_FOLDERS])
        for name in ("redis-server", "valkey-server")
    ]
    for path in [first.path, *paths] if first else paths:
        if path and (program := Program.at(path)):
            yield program
