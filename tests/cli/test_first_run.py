"""What a new user meets: help, the demo, and the private Redis or its absence."""

import re
import subprocess
import sys
from importlib.metadata import version

from fleetlore.store.programs import install_hint

HEAVY = {"arq", "fakeredis", "httpx", "mcp", "numpy", "pydantic", "rapidfuzz", "redis", "starlette"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fleetlore", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "Usage" in run.stdout and "typer" in imported
    assert imported & HEAVY == set()


def test_version(private_cli):
    assert private_cli("--version").stdout == f"fleetlore {version('fleetlore')}\n"


def check_demo(output):
    refusals = re.findall(r"refused \((\w+)\)", output)
    assert refusals == ["not_a_learning", "cap_reached", "consent_required", "partition_closed"]
    assert re.findall(r"→ (added|merged)", output) == ["added", "merged", "added"]
    first, second, *afterwards = re.findall(r"→ \d\.\d\d  (.*) \(", output)
    assert afterwards == [second, first]
    assert "6 runs reported, 50% successful" in output
    assert "→ saved as" in output
    assert "2 records erased, 0 to recall" in output and "receipt complete" in output


def test_the_demo_shows_all_five_kinds_and_touches_no_real_store(cli, tmp_path):
    output = cli("demo").stdout
    check_demo(output)
    assert "a throwaway Redis" in output
    assert cli.json("call list_spaces")["spaces"] == [] and not (tmp_path / "data").exists()


def test_the_demo_needs_no_server(private_cli, no_server_installed):
    output = private_cli("demo").stdout
    check_demo(output)
    assert "fakeredis" in output


def test_without_a_server_the_install_line_is_given(private_cli, no_server_installed):
    assert install_hint() in private_cli("stats", exits=6).stderr
    refused = private_cli("serve --port 0", exits=6)
    assert refused.stdout == "" and install_hint() in refused.stderr and "--ephemeral" in refused.stderr


def test_a_command_on_the_private_redis_finishes_its_deferred_work_and_stops_it(private_cli, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())

    private_cli("partitions add run zebrafinch")
    assert b"zebrafinch" in on_disk()
    assert private_cli.json("partitions close run")["status"] == "pending"
    assert b"zebrafinch" not in on_disk()
    assert not (tmp_path / "data/redis/redis.sock").exists()


def test_a_terminal_that_lacks_a_character_gets_an_escape(cli, start, monkeypatch):
    cli("remember -- '-5 汇率'")
    monkeypatch.setenv("PYTHONIOENCODING", "cp437")
    command = start("recall")
    assert command.popen.wait(60) == 0
    assert "-5 \\u6c47\\u7387" in command.stdout
