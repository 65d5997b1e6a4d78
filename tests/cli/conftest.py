"""`cli` runs a command in this process, on a real Redis. `start` runs one as a process of its own."""

import json
import shlex
import subprocess
import sys
import uuid
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from fleetlore.cli import app
from tests.servers import wait_until


class Cli:
    def __call__(self, line, *words, input=None, exits=0):
        """Runs `line`, split as by a shell, with `words` after it as they are."""
        result = CliRunner().invoke(app, [*shlex.split(line), *words], input=input, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    def json(self, line, *words):
        return json.loads(self(line, *words, "--json").stdout)


@pytest.fixture(autouse=True)
def own_data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("FLEETLORE_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture
def log_settings(monkeypatch):
    """What commands ask of the logs, which in this process stay pytest's."""
    asked = []
    monkeypatch.setattr("fleetlore.cli.logs.configure_logging", lambda *settings: asked.append(settings))
    return asked


@pytest.fixture
def private_cli(log_settings):
    return Cli()


@pytest.fixture
def cli(private_cli, redis_server, monkeypatch):
    monkeypatch.setenv("FLEETLORE_URL", redis_server.url)
    monkeypatch.setenv("FLEETLORE_KEY_PREFIX", f"cli{uuid.uuid4().hex[:8]}")
    return private_cli


@pytest.fixture
def no_server_installed(redis_server, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    monkeypatch.setattr("fleetlore.store.programs._USUAL_FOLDERS", [])


class Process:
    def __init__(self, line, folder):
        self._out, self._err = folder / "stdout", folder / "stderr"
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [sys.executable, "-m", "fleetlore", *shlex.split(line)]
            self.popen = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=err)

    @property
    def stdout(self):
        return self._out.read_text(errors="replace")

    @property
    def stderr(self):
        return self._err.read_text()

    def wait_for(self, text):
        wait_until(lambda: text in self.stdout + self.stderr or self.popen.poll() is not None, repr(text))
        assert text in self.stdout + self.stderr, self.stderr

    def stop(self, signal):
        self.popen.send_signal(signal)
        assert self.popen.wait(60) == 0, self.stderr


@pytest.fixture
def start(tmp_path):
    def started(line):
        (folder := tmp_path / uuid.uuid4().hex).mkdir()
        process = Process(line, folder)
        stack.enter_context(process.popen)
        stack.callback(process.popen.terminate)
        return process

    with ExitStack() as stack:
        yield started
