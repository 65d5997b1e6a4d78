"""Runs selene over every script as it is linked, since a library's names reach a file only then.

Usage: python -m tests.lint_lua
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import fleetlore.app
import fleetlore.queue.claims
import fleetlore.transfer.importing
import fleetlore.upkeep.doctor  # noqa: F401 - importing a module declares its scripts
from fleetlore.store.scripts import SCRIPTS

STANDARD = """
base: lua51
globals:
  redis: {any: true}
  KEYS: {any: true}
  ARGV: {any: true}
"""
# The linker puts several statements on a line, and an empty library in an empty block.
CONFIG = """
std = "redis"
[lints]
multiple_statements = "allow"
shadowing = "allow"
"""


def findings():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "redis.yml").write_text(STANDARD)
        (folder / "selene.toml").write_text(CONFIG)
        for number, script in enumerate(SCRIPTS):
            (folder / f"{number}.lua").write_bytes(script.source)
        run = subprocess.run(
            ["selene", "--display-style", "json", "--no-summary", "."],
            cwd=folder,
            capture_output=True,
            text=True,
        )
    if run.stderr:
        sys.exit(run.stderr)
    for found in map(json.loads, run.stdout.splitlines()):
        label = found["primary_label"]
        script = SCRIPTS[int(Path(label["filename"]).stem)]
        yield script.lines[label["span"]["start_line"]].place, found["code"], found["message"]


def main():
    linked = Counter(place for script in SCRIPTS for place in {line.place for line in script.lines})
    # A library's variable is unused only if no script that has it uses it.
    faults = [
        f"{place}: {message} [{code}]"
        for (place, code, message), count in Counter(findings()).items()
        if code != "unused_variable" or count >= linked[place]
    ]
    print("\n".join(sorted(faults)) or f"{len(SCRIPTS)} Lua scripts passed.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
