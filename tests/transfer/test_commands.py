"""`fleetlore export` and `fleetlore import`, as a user runs them."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from fleetlore.cli import app
from tests.transfer.helpers import read_lines, saved, texts


@pytest.fixture
def run(real_world):
    env = {"FLEETLORE_URL": real_world.url, "FLEETLORE_KEY_PREFIX": real_world.prefix}

    async def invoke(*arguments, input=None):
        return await asyncio.to_thread(CliRunner().invoke, app, list(map(str, arguments)), input, env)

    return invoke


async def test_an_export_pipes_into_an_import(real_world, run, tmp_path):
    await real_world.connect().remember("Oslo")
    exported = await run("export")
    restored = await run("import", "-", "--space", "copy", input=exported.stdout_bytes)
    assert (restored.exit_code, restored.stdout) == (0, "Restored 1 of 1 record into 'copy'.\n")
    await run("export", tmp_path / "all.csv", "--space", "copy")
    assert '"Oslo"' in (tmp_path / "all.csv").read_text("utf-8")


async def test_the_summary_names_skipped_lines_as_text(run):
    lines = '{"text": "fine"}\n{"text": "odd", "ts": "\\u001b[2J"}\n'
    shown = await run("import", "-", input=lines)
    assert shown.exit_code == 0
    assert "Added 1 journal line; 0 already there; 1 skipped." in shown.stdout
    assert "Skipped line 2: the time '\\x1b[2J' is not a date." in shown.stdout
    data = json.loads((await run("import", "-", "--json", input=lines)).stdout)
    assert (data["known"], data["skipped"][0]["line"]) == (1, 2)


async def test_the_exit_code_tells_of_a_cap_and_of_a_file_with_no_good_line(run):
    bullets = "".join(f"- Always check step {n}\n" for n in range(26))
    assert (await run("import", "-", "--agent-id", "bot", input=bullets)).exit_code == 4
    assert (await run("import", "-", input='{"text": ""}')).exit_code == 2


@pytest.mark.parametrize("command", ["export", "import"])
async def test_a_server_url_is_refused(run, command):
    refused = await run(command, "-", "--url", "http://fleetlore.invalid")
    assert refused.exit_code == 2
    assert "needs Redis itself" in refused.stderr


async def test_a_folder_is_one_command(run, tmp_path):
    home = saved(tmp_path, "- The crane is on pier 4\n", "home/MEMORY.md").parent
    saved(home, "- Swept the yard\n", "memory/2024-03-02.md")
    saved(home, "- Be kind\n", "SOUL.md")
    shown = await run("import", home)
    assert shown.exit_code == 0
    assert "Left out SOUL.md" in shown.stdout
    assert "Read 2 files. Added 1 fact, 1 journal line; 0 already there; 0 skipped." in shown.stdout
    saved(home, "- Always test\n", "lessons.md")
    again = await run("import", home, "--json")
    data = json.loads(again.stdout)
    assert (again.exit_code, data["files"]["MEMORY.md"]["known"]) == (2, 1)
    assert "--agent-id" in data["refused"]["lessons.md"]


async def test_an_export_that_is_cut_short_is_no_success(run):
    shown = await run("import", "-", input='{"count": 9, "next": "?page=2", "results": [{"memory": "Tea"}]}')
    assert (shown.exit_code, "it holds 1 of 9 records" in shown.stdout) == (2, True)


async def test_each_linked_file_has_its_summary(run, tmp_path):
    saved(tmp_path, "The kiln is hot.\n", "kiln.md")
    index = saved(tmp_path, "- [Kiln](kiln.md)\n", "MEMORY.md")
    assert "kiln.md: Read as notes. Added 1 fact" in (await run("import", index)).stdout
    assert json.loads((await run("import", index, "--json")).stdout)["linked"]["kiln.md"]["known"] == 1


async def test_a_restore_in_place_asks_first(real_world, run, tmp_path):
    memory, path = real_world.connect(), tmp_path / "backup"
    await memory.remember("Oslo")
    await run("export", path)
    await memory.remember("zebra")
    assert "Give --replace" in (await run("import", path)).stderr
    assert "Give --yes" in (await run("import", "-", "--replace", input=path.read_bytes())).stderr
    assert "is for a backup" in (await run("import", "-", "--replace", "-y", input="- Always test")).stderr
    for answer in ("", "n\n"):
        refused = await run("import", path, "--replace", input=answer)
        assert (refused.exit_code, "Replace it?" in refused.stderr) == (1, True)
    assert await texts(memory) == ["Oslo", "zebra"]
    done = await run("import", path, "--replace", input="y\n")
    assert done.stdout == "Replaced 'default' with 1 of the backup's 1 record.\n"
    assert (
        json.loads((await run("import", path, "--replace", "--yes", "--json")).stdout)["status"] == "replaced"
    )
    assert await texts(memory) == ["Oslo"]


async def test_every_space_gets_a_file_of_its_own(real_world, run, tmp_path):
    assert "no space" in (await run("export", "--all", tmp_path / "all")).stderr
    names = ["acme", "Acme", "../acme", "中" * 100, "broken"]
    for name in names:
        await real_world.connect(space=name).remember("Oslo")
    root = real_world.store.keys.root(names.pop())
    await real_world.store.command(root, "HSET", root, "restoring", 1)
    shown = await run("export", "--all", tmp_path / "all")
    assert (shown.exit_code, "Could not export 'broken'" in shown.stderr) == (1, True)
    files = {file.name.lower(): read_lines(file)[0]["space"] for file in (tmp_path / "all").iterdir()}
    assert (sorted(files.values()), files["acme.jsonl"]) == (sorted(names), "acme")
    assert "takes a folder" in (await run("export", "--all")).stderr
