"""Naming a run, reporting it and reading `impact`, at the command line."""

import re

import pytest

from fleetlore import SyncMemory

TIP = "A stuck export is fixed by clearing its lock file"


def test_a_named_read_is_reported_by_its_name(cli):
    tip = cli.json("remember", TIP)["id"]
    cli("recall stuck export --run one")
    assert cli("outcome one good --used", tip).stdout == "Reported, as 1.\n"
    assert "Nothing changed" in cli("outcome one good --used", tip).stdout
    assert "as 0.25, in place of" in cli("outcome one 0.25").stdout
    run = cli.json("""call get_run '{"run": "one"}'""")
    assert (run["shown"], run["outcome"]) == ([tip], 0.25)
    assert "no read has had this name" in cli("outcome two good", exits=3).stderr
    assert "a share from 0 to 1" in cli("outcome one splendid", exits=2).stderr


def test_only_a_run_without_a_name_is_asked_for_credit(cli, monkeypatch):
    cli("remember", TIP)
    assert "call credit" in cli("context stuck export").stdout
    named = cli("context stuck export --run one").stdout
    assert TIP in named and "credit" not in named
    monkeypatch.setenv("FLEETLORE_RUN", "two")
    assert "credit" not in cli("context stuck export").stdout
    assert cli.json("impact")["runs"] == 2


def test_a_held_out_run_is_not_told_that_nothing_matched(cli):
    cli("remember", TIP)
    cli("""call configure '{"holdout": 0.5}'""")
    run = next(str(n) for n in range(30) if cli.json(f"recall export --run {n}")["held_out"])
    block, found = cli("context export --run", run).stdout, cli("recall export --run", run)
    assert "were not searched" in block and "No record matched" not in block and TIP not in block
    assert "held out" in found.stderr and "Nothing found" not in found.stderr


def test_impact_says_what_is_missing_at_each_step(cli):
    assert "--run ticket-812" in cli("impact").stdout
    cli("remember", f"{TIP}\x1b[2J")
    cli("learnings add 'Always page through lists' --agent-id ann")
    cli("context stuck export --run one --agent-id ann")
    assert "1 named run, but no outcome" in cli("impact").stdout
    assert "for that agent or time" in cli("impact --by-agent bo").stdout
    cli("outcome one good")
    shown = cli("impact").stdout
    assert "1 run, 1 reported. Success: 100.0%." in shown and f"{TIP}\\x1b[2J" in shown
    settings = re.findall(r"fleetlore (call configure .*)", shown)
    assert len(settings) == 2
    for line in settings:
        cli(line)
    shown = cli("impact").stdout
    assert "holds out 10%" in shown and "configure" not in shown


@pytest.mark.parametrize(
    ("succeeds", "verdict"),
    [
        (lambda held_out: not held_out, "Memory helps.\nLift: +100.0 points"),
        (lambda held_out: held_out, "Memory harms.\nLift: -100.0 points"),
        (lambda held_out: True, "not clear yet.\nLift: +0.0 points"),
    ],
    ids=["helps", "harms", "neither"],
)
def test_impact_gives_a_verdict_only_where_the_interval_does(cli, succeeds, verdict):
    with SyncMemory.connect() as memory:
        memory.remember(TIP)
        memory.configure(holdout=0.5)
        for run in range(60):
            memory.report_outcome(run, succeeds(memory.recall("stuck export", run=run).held_out))
    assert verdict in cli("impact").stdout


def test_a_rule_is_pinned_and_unpinned(cli):
    (rule,) = cli.json("learnings add 'Always page through lists' --agent-id ann")["ids"]
    assert cli("learnings pin", rule).stdout == f"{rule} is pinned.\n"
    assert "pinned" in cli("learnings --agent-id ann").stdout
    assert cli("learnings pin --off", rule).stdout == f"{rule} is not pinned.\n"
    assert "pinned" not in cli("learnings --agent-id ann").stdout


def test_a_report_that_the_policy_ignores_says_so(cli):
    cli("recall export --run one")
    assert cli("outcome one good").stderr == ""
    cli("""call configure '{"trusted_graders": ["helpdesk"]}'""")
    assert "teaches nothing" in cli("outcome one bad").stderr


def test_impact_shows_the_text_of_an_added_spaces_record(cli):
    cli("remember --space company", TIP)
    for n in range(4):
        cli(f"recall export --run {n}" + " --read-space company" * (n % 2))
        cli(f"outcome {n} {n % 2}")
    assert "A stuck export" in cli("impact").stdout
