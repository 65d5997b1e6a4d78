"""A released fleetlore, taken from this repository's history and run in processes of its own.

with unpacked("1.0") as release:
    old = release.connect(url, agent_id="scout")
    saved = await old.remember("Staging runs in Oslo")  # the result's JSON, or today's error of that code
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from fleetlore import FleetloreError

COMMITS = {"1.0": "5bd9445", "1.1": "5dcd04c"}
REPOSITORY = Path(__file__).parents[2]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def is_in_history(version):
    try:
        asked = subprocess.run(
            ["git", "cat-file", "-e", COMMITS[version]], cwd=REPOSITORY, capture_output=True
        )
    except FileNotFoundError:
        return False
    return asked.returncode == 0


@contextmanager
def unpacked(version):
    archive = subprocess.check_output(
        ["git", "archive", COMMITS[version], "service", "workers"], cwd=REPOSITORY
    )
    with tempfile.TemporaryDirectory(prefix="fleetlore-release-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        release = Release(version, Path(folder))
        with release.python(
            Path(__file__).with_name("released_caller.py"), version, **PIPES
        ) as release.caller:
            source = Path(json.loads(release.caller.stdout.readline()))
            assert source.is_relative_to(folder), f"{source} was imported instead of the release"
            yield release


class Release:
    def __init__(self, version, folder):
        self.version = version
        self._path = os.pathsep.join(map(str, (folder / "service", folder / "workers", REPOSITORY)))

    def python(self, *arguments, **options):
        """Starts a Python that has the release for its fleetlore. `options` are those of `Popen`."""
        environment = os.environ | {"PYTHONPATH": self._path}
        return subprocess.Popen([sys.executable, "-P", *map(str, arguments)], env=environment, **options)

    @contextmanager
    def running(self, *command, **options):
        """A command of the release's that runs until the block ends."""
        with self.python("-m", "fleetlore", *command, **options) as process:
            try:
                yield process
            finally:
                process.terminate()

    def connect(self, url, **options):
        """A client of the release's. `options` are those of `Memory.connect`."""
        return Client(self, {"url": url, **options})

    def ask(self, connection, name, arguments, keywords):
        variables = {name: value for name, value in os.environ.items() if name.startswith("FLEETLORE_")}
        self.caller.stdin.write(
            json.dumps([variables, connection, name, arguments, keywords]).encode() + b"\n"
        )
        self.caller.stdin.flush()
        answer = json.loads(self.caller.stdout.readline())
        if "error" in answer:
            raise FleetloreError.from_dict(answer["error"])
        return answer["result"]


class Client:
    """Has the release's operations, and the functions of `released_caller`. Make one call at a time."""

    def __init__(self, release, connection):
        self._release, self._connection = release, connection

    def using(self, **who):
        return Client(self._release, self._connection | who)

    def __getattr__(self, name):
        return partial(self._call, name)

    async def _call(self, name, /, *arguments, **keywords):
        return await asyncio.to_thread(self._release.ask, self._connection, name, arguments, keywords)
