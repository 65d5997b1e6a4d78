"""The examples run as a user would run them."""

import asyncio
import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from tests.queue.rig import Rig
from tests.servers import Server

EXAMPLES = Path(__file__).parents[1] / "examples"


async def python(*arguments, **options):
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        *arguments,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        **options,
    )
    output = (await process.communicate())[0].decode()
    assert process.returncode == 0, output
    return output


async def test_the_orchestrator():
    with Server() as server:
        async with Rig(server) as rig:
            rig.start()
            output = await python(
                EXAMPLES / "orchestrator.py", env=os.environ | {"FLEETLORE_URL": server.url}
            )
    assert "Refused: " in output
    assert output.count("briefed with 1 learning(s)") == 3
    assert "3 runs reported, 67% successful" in output


@pytest.mark.parametrize("framework", ["pydantic_ai", "langchain", "openai_agents"])
async def test_an_outcome_changes_the_next_runs_ranking(framework, real_world, monkeypatch, capsys):
    monkeypatch.setenv("FLEETLORE_URL", real_world.url)
    monkeypatch.setenv("FLEETLORE_KEY_PREFIX", real_world.prefix)
    await asyncio.to_thread(runpy.run_path, str(EXAMPLES / f"with_{framework}.py"))
    assert capsys.readouterr().out.splitlines() == [
        "Best hit: A stuck export needs a restart",
        "Best hit: A stuck export is fixed by clearing its lock file",
    ]


async def test_the_fakeredis_test_passes_outside_this_project(tmp_path):
    shutil.copy(EXAMPLES / "test_with_fakeredis.py", tmp_path)
    only_asyncio = os.environ | {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "pytest_asyncio.plugin",
    }
    assert "2 passed" in await python("-m", "pytest", "-q", cwd=tmp_path, env=only_asyncio)
