"""`fleetlore context`, and the manual's hooks as Claude Code runs them: by a shell, with JSON on stdin."""

import fcntl
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import Server, reserved_port

MANUAL = (Path(__file__).parents[2] / "docs/context.md").read_text()
HOOKS = json.loads(re.search(r"(?s)```json\n(.*?)```", MANUAL)[1])["hooks"]
RULE, FACT = "Always page long lists", "Staging runs in Oslo 汇率"


def fire(event, **fields):
    ((hook,),) = [group["hooks"] for group in HOOKS[event]]
    done = subprocess.run(
        ["sh", "-c", hook["command"].replace("/full/path/to/fleetlore", f'"{sys.executable}" -m fleetlore')],
        input=json.dumps({"session_id": "s1", "cwd": "/", "hook_event_name": event, **fields}),
        capture_output=True,
        encoding="utf-8",
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done


def as_hook(cli, prompt, flags=""):
    return cli(f"context --hook {flags}", input=json.dumps({"prompt": prompt})).stdout


@pytest.fixture
def stocked(cli):
    cli("learnings add --agent-id claude-code", RULE)
    cli("remember", FACT)
    cli("remember", "Lunch is at noon")
    return cli


def test_it_prints_the_block(stocked):
    stocked("partitions add task", "A note")
    line = "context --agent-id claude-code --partition task"
    block = stocked(line, "where is", "staging").stdout
    assert block == stocked.json(line, "where is staging")["prompt"] + "\n"
    assert block == stocked(line, "-", input="where is staging\n").stdout
    assert [text in block for text in (RULE, FACT, "A note", "Lunch")] == [True, True, True, False]


def test_read_space_adds_spaces_and_names_them(stocked):
    stocked("remember --space company", "Staging is wiped on Sundays")
    stocked("remember --space team", "Staging needs the VPN")
    stocked("remember --space other", "Staging is off limits")
    flags = "--read-space company --read-space team"
    blocks = stocked(f"context staging {flags}").stdout, as_hook(stocked, "staging", flags)
    hits = stocked(f"recall staging {flags}").stdout
    for printed in (*blocks, hits):
        assert [text in printed for text in (FACT, "Sundays", "VPN", "limits")] == [True, True, True, False]
        assert sorted(re.findall(r"from (default|company|team)", printed)) == ["company", "team"]
    assert "'default' or 'company' or 'team'" in stocked(f"recall zebra {flags}").stderr


def test_without_hook_a_failure_has_its_exit_code(cli):
    assert "max_tokens" in cli("context --max-tokens 1", exits=2).stderr


def test_the_manuals_hooks_load_memory(stocked):
    assert RULE in fire("SessionStart", source="startup").stdout
    block = fire("UserPromptSubmit", prompt="--help $(where) is 'staging'?").stdout
    assert block.startswith("<memory>")
    assert [FACT in block, "Lunch" in block] == [True, False]


def test_a_subagent_gets_its_block_as_json(stocked):
    output = json.loads(fire("SubagentStart", agent_id="a1", agent_type="Explore").stdout)[
        "hookSpecificOutput"
    ]
    assert output["hookEventName"] == "SubagentStart"
    assert [text in output["additionalContext"] for text in (RULE, FACT)] == [True, True]


def test_a_tasks_notice_is_no_query_but_a_question_about_one_is(stocked):
    notice = "<task-notification>\n<summary>Staging is built</summary>\n</task-notification>"
    for prompt in notice, f"<system-reminder>\nNot from the user.\n{notice}\n</system-reminder>":
        assert as_hook(stocked, prompt) == ""
    assert FACT in as_hook(stocked, f"What does this mean? {notice}")


def test_the_time_limit_counts_from_the_start_of_the_process(stocked):
    slow_start = "import fleetlore; fleetlore._STARTED -= 60; from fleetlore.cli import main; main()"
    line = [sys.executable, "-c", slow_start, "context", "--hook", "--timeout", "10"]
    done = subprocess.run(line, input="{}", capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, "gave up" in done.stderr) == (0, "", True)


def test_a_prompt_that_matches_nothing_adds_nothing(stocked):
    for prompt in ("thanks", "?", ""):
        assert as_hook(stocked, prompt, "--agent-id claude-code") == ""


def test_a_huge_or_broken_prompt_is_still_a_query(stocked):
    assert FACT in as_hook(stocked, "log \ud800 line\n" * 50_000 + "Where is staging?")


def test_a_hook_stays_within_what_claude_code_passes_on(cli):
    cli("remember", "Staging is checked daily. " * 2000)
    assert 5000 < len(as_hook(cli, "staging", "--max-tokens 9000")) <= 10_000


@pytest.mark.parametrize(
    ("flags", "given"),
    [("--nonsense", "{}"), ("--timeout 99", "{}"), ("--max-tokens 1", "{}"), ("", "[1]"), ("", "{")],
)
def test_a_mistake_never_erases_the_users_prompt(cli, flags, given):
    result = cli(f"context --hook {flags}", input=given)
    assert (result.stdout, bool(result.stderr)) == ("", True)


def test_a_hook_passes_when_redis_is_down(private_cli):
    with reserved_port() as port:
        assert as_hook(private_cli, "staging", f"--timeout 0.1 --url redis://127.0.0.1:{port}") == ""


def test_a_hook_passes_when_redis_hangs(monkeypatch):
    with Server() as server:
        monkeypatch.setenv("FLEETLORE_URL", server.url)
        os.kill(server.pid, signal.SIGSTOP)
        assert fire("UserPromptSubmit", prompt="staging").stdout == ""


def test_a_hook_passes_when_the_private_redis_stays_locked(tmp_path):
    (folder := tmp_path / "data/redis").mkdir(parents=True)
    with (folder / "control.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = fire("SessionStart", source="startup")
    assert (done.stdout, "gave up" in done.stderr) == ("", True)
