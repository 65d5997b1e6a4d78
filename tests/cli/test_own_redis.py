"""The commands of docs/own-redis.md move every space off the private Redis."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.servers import Server

ROOT = Path(__file__).parents[2]
SPACES = ("default", "Acme/Zoë & Co")  # the second cannot be a file's name


def test_the_guides_commands_move_every_space(private_cli, tmp_path, monkeypatch):
    ids = {
        space: private_cli.json("remember 'Staging runs in Oslo' --space", space)["id"] for space in SPACES
    }
    private_cli("context staging --run ticket-812")
    steps = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/own-redis.md").read_text(), re.M | re.S)
    program = f'fleetlore() {{ {shlex.quote(sys.executable)} -m fleetlore "$@"; }}\n'

    with Server("--include", ROOT / "deploy/redis.conf") as server:
        environment = os.environ | {"NEW_URL": server.url}
        subprocess.run(["bash", "-ec", program + "".join(steps)], cwd=tmp_path, env=environment, check=True)

        monkeypatch.setenv("FLEETLORE_URL", server.url)
        for space, id in ids.items():
            assert [hit["id"] for hit in private_cli.json("recall staging --space", space)["hits"]] == [id]
        assert private_cli.json("outcome ticket-812 good")["status"] == "added"
        assert "scout" in private_cli("token list").stdout


def test_erasures_complete_on_a_redis_that_loaded_the_private_ones_files(private_cli, tmp_path, monkeypatch):
    early, late = (private_cli.json("remember", text)["id"] for text in ("Oslo is up", "Riga is down"))
    private_cli("forget", early)
    (files,) = tmp_path.rglob("appendonlydir")
    with Server("--appendonly", "yes") as server:
        server.kill()
        shutil.rmtree(server.folder / files.name)
        shutil.copytree(files, server.folder / files.name)
        server.start()
        monkeypatch.setenv("FLEETLORE_URL", server.url)
        receipt = private_cli.json("forget", late)
    assert (receipt["erased"], receipt["status"]) == (1, "complete")
