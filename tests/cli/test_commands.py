"""The short commands and `call`, as a person or a script uses them."""

import asyncio
import json
import re
import unicodedata

import pytest

from fleetlore.cli.views import show_stats
from fleetlore.contract.operations import OPERATIONS
from fleetlore.models import Stats
from tests.made_up import MadeUp
from tests.servers import Server, reserved_port
from tests.web import serve

HOSTILE = "[bold]red[/] \x1b]0;title\x07 \x1b[2J \x9b31m \r \x08 \u202eflipped 汇率"


@pytest.mark.parametrize("line", ["remember", "journal", "partitions add p"])
def test_a_secret_is_warned_of(cli, line):
    assert "(GitHub token)" in cli(line, MadeUp().github_token()).stderr


def texts(cli, line="recall"):
    return [hit["text"] for hit in cli.json(line)["hits"]]


def test_a_fact_is_saved_replaced_and_recalled(cli):
    first = cli.json("remember 'Staging runs in Oslo' --key staging")["id"]
    assert first in cli("remember 'Staging runs in Bergen' --key staging --tag a,b --agent-id ops").stdout
    assert "Already known" in cli("remember 'Staging runs in Bergen' --key staging").stdout
    heading, text = cli("recall where staging runs").stdout.splitlines()
    assert re.fullmatch(r"\w+ · fact · [-\d]+ [:\d]+ UTC · by ops · key staging · \[a,b\]", heading)
    assert text == "  Staging runs in Bergen"
    empty = cli("recall staging --tag a")
    assert (empty.stdout, empty.stderr) == ("", "Nothing found in the space 'default'.\n")


def test_a_hit_shows_when_it_occurred_its_expiry_metadata_and_team(cli):
    cli("remember Flooded --occurred-at 2024-03-02T10:00Z --ttl-seconds 600 --metadata", '{"floor": -1}')
    heading = cli("recall --until 2024-03-02").stdout.splitlines()[0]
    assert re.search(r'UTC · occurred 2024-03-02 10:00 UTC · expires .+ UTC · {"floor": -1}$', heading)
    assert "Teams" not in cli("stats").stdout
    cli("call configure", '{"teams": {"ops": ["*"]}}')
    cli("learnings add 'Always page lists' --team ops")
    assert "team ops" in cli("recall lists --agent-id ann").stdout
    assert "Teams      ops: 1" in cli("stats").stdout


def test_stats_show_a_migration(cli, capsys):
    under_way = {"migration": {"steps_left": 2, "records_done": 500, "records": 1200}}
    show_stats(Stats.model_validate(cli.json("stats") | under_way))
    assert "Migration  2 steps left, at 500 of 1,200 records" in capsys.readouterr().out


@pytest.mark.parametrize("line", ["remember x --metadata", "update id --metadata", "recall --where"])
def test_a_flag_that_takes_json_gives_an_example(cli, line):
    assert '"acme"' in cli(line, "customer=x", exits=2).stderr


def test_the_journal_says_whether_it_merged(cli):
    assert "Added" in cli("journal 'The import failed'").stdout
    assert "Merged" in cli("journal 'the import failed!'").stdout
    assert "seen 2 times" in cli("recall --kind journal").stdout


def test_learnings(cli, monkeypatch):
    assert "--agent-id" in cli("learnings", exits=2).stderr
    monkeypatch.setenv("FLEETLORE_AGENT_ID", "7")
    assert "Added 2" in cli("learnings add 'Always page lists' 'Never guess ids'").stdout
    assert "2 of 25 learnings, at version 1" in cli("learnings").stdout
    assert "version_conflict" in cli("learnings replace 'Never guess' --expected-version 0", exits=4).stderr
    assert "--clear" in cli("learnings replace", exits=2).stderr
    assert cli.json("learnings")["count"] == 2
    assert "has 0 learnings" in cli("learnings replace --clear").stdout


def test_partitions(cli):
    assert (
        "at most 1 record, each for 2 hours"
        in cli("partitions open run --max-records 1 --ttl-seconds 7200").stdout
    )
    first = cli.json("partitions add run first")["id"]
    assert f"evicted {first}" in cli("partitions add run second").stdout
    assert cli("partitions").stdout.splitlines()[1].split()[:3] == ["run", "open", "1/1"]
    assert "Erased 1 record" in cli("partitions close run").stdout
    assert "partition_closed" in cli("partitions add run third", exits=4).stderr


def test_consent_and_stats(cli):
    assert "is on for 'ann'" in cli("consent set ann on").stdout
    save = {"title": "Plan", "body": "Yearly.", "sensitivity": "normal", "idempotency_key": "1"}
    cli("call append_checkpoint --user-id ann", json.dumps(save))
    assert cli("consent").stdout.splitlines()[1].split() == ["ann", "on", "0", "1"]
    assert cli.json("recall --user-id ann")["hits"][0]["provenance"]["interface"] == "cli"
    assert "checkpoint: 1" in cli("stats").stdout
    assert "Erased 1 record" in cli("consent reset ann").stdout
    assert "checkpoint: 0" in cli("stats").stdout


def test_forget_erases_only_what_is_named(cli, monkeypatch):
    monkeypatch.setenv("FLEETLORE_AGENT_ID", "ann")
    kept = cli.json("remember one --tag a")["id"]
    cli("remember two --tag b --agent-id bob")
    for unclear in ("forget", "forget --agent-id ann", "forget --tag a --tag b", f"forget {kept} --tag b"):
        assert "in one way" in cli(unclear, exits=2).stderr
    assert cli("forget --tag a --dry-run").stdout == "Would erase 1 record.\n"
    assert texts(cli) == ["two", "one"]
    cli("forget --by-agent bob")
    assert texts(cli) == ["one"]
    partly = cli(f"forget {kept} mistyped", exits=3)
    assert "Erased 1 record" in partly.stdout and "mistyped" in partly.stderr


def test_text_and_arguments_come_from_standard_input(cli):
    cli("remember -", input="two\nlines\n")
    assert json.loads(cli("call recall -", input='{"k": 1}').stdout)["hits"][0]["text"] == "two\nlines"
    assert "not valid Unicode" in cli("remember -", input=b"\xff", exits=2).stderr
    assert "4 MiB" in cli("call recall -", input=" " * 5_000_000, exits=2).stderr


def test_stored_text_stays_text(cli):
    name = f"{HOSTILE}\nforged line"
    cli("remember", name, "--tag", name, "--key", name, "--agent-id", name)
    cli("learnings add", f"Always {HOSTILE}", "--agent-id", name)
    cli("partitions add", name, name, "--session-id", name)
    cli("consent set", name, "on")
    cli("token create --name", name)
    shown = [
        cli(line).output for line in ("recall", "partitions", "consent", "stats", "token", "recall --json")
    ]
    shown += [cli("learnings --agent-id", name).output, cli("forget", HOSTILE, exits=3).output]
    for output in shown:
        assert "[bold]red[/]" in output and "汇率" in output and "\nforged" not in output
        assert {c for c in output if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}
    assert texts(cli) == [name]


def test_call_lists_and_describes_every_operation(cli):
    assert cli.json("call").keys() == OPERATIONS.keys()
    for name, operation in OPERATIONS.items():
        described = cli(f"call {name} --describe").stdout
        assert all(f"\n{argument}" in described for argument in operation.signature.parameters)
    assert cli.json("call credit --describe")["required"] == ["ids", "outcome"]


@pytest.mark.parametrize(
    ("line", "exits", "code", "cause"),
    [
        ("call recall '{k: 1}'", 2, "invalid_argument", "not JSON"),
        ("call recall '[]'", 2, "invalid_argument", "not a JSON object"),
        ("""call recall '{"self": 1}'""", 2, "invalid_argument", "self: unknown argument"),
        ("recall --since yesterday", 2, "invalid_argument", "since"),
        ("stats --timeout 0", 2, "invalid_argument", "timeout"),
        ("stats --url localhost", 2, "invalid_argument", "redis://"),
        (f"remember x --key {'k' * 201}", 2, "too_large", "key"),
        ("call close", 3, "not_found", "close_partition"),
        ("token revoke none", 3, "not_found", "token list"),
        ("""call recall '{"memory_use": "disabled"}'""", 5, "memory_use_denied", "memory_use"),
    ],
)
def test_an_error_goes_to_stderr_with_its_exit_code(cli, line, exits, code, cause):
    result = cli(line, exits=exits)
    assert result.stdout == "" and result.stderr.startswith(f"Error ({code}): ") and cause in result.stderr
    assert json.loads(cli(line, "--json", exits=exits).stderr)["error"]["code"] == code


@pytest.mark.parametrize("url", ["redis://:hunter2@127.0.0.1:{}", "http://127.0.0.1:{}"])
def test_an_outage_names_the_address_and_no_password(cli, url):
    with reserved_port() as port:
        result = cli(f"stats --timeout 0.1 --url {url.format(port)}", exits=6)
    assert f"127.0.0.1:{port}" in result.stderr and "hunter2" not in result.stderr


def test_a_redis_that_evicts_gets_a_warning(cli):
    with Server("--maxmemory-policy", "allkeys-lru") as server:
        assert "allkeys-lru" in cli(f"stats --url {server.url}").stderr


def test_a_flag_wins_over_its_variable(cli, monkeypatch, log_settings):
    for name, value in {"SPACE": "sales", "LOG_LEVEL": "ERROR", "LOG_JSON": "1"}.items():
        monkeypatch.setenv(f"FLEETLORE_{name}", value)
    assert cli.json("stats")["space"] == "sales"
    assert cli.json("stats --space ops --log-level debug")["space"] == "ops"
    assert log_settings == [("error", True), ("debug", True)]
    assert "after the command" in cli("--space ops stats", exits=2).stderr


async def test_tokens_open_a_server_to_the_commands_that_they_allow(cli, real_world, monkeypatch):
    monkeypatch.setenv("FLEETLORE_KEY_PREFIX", real_world.prefix)

    def use(url):
        made = cli("token create --agent-id scout --name laptop")
        [secret], [info] = made.stdout.split(), cli.json("token")["tokens"]
        assert "demand a token" in made.stderr and secret not in made.stderr + cli("token list").output
        assert "token create" in cli(f"stats --url {url}", exits=5).stderr
        remote = f"--url {url} --token {secret}"
        cli(f"learnings add 'Always page lists' {remote}")
        assert (
            texts(cli, f"recall {remote}") == texts(cli, "recall --agent-id scout") == ["Always page lists"]
        )
        assert "forbidden" in cli(f"consent set ann on {remote}", exits=5).stderr
        assert "Redis itself" in cli(f"token list --url {url}", exits=2).stderr
        cli(f"token revoke {info['id']}")
        assert "revoked" in cli(f"stats {remote}", exits=5).stderr

    async with serve(real_world.store) as url:
        await asyncio.to_thread(use, url)


def test_a_token_is_bound_by_flags_alone(cli, monkeypatch):
    monkeypatch.setenv("FLEETLORE_AGENT_ID", "me")
    monkeypatch.setenv("FLEETLORE_SPACE", "sales")
    plain = cli.json("token create")
    assert (plain["role"], plain["space"], plain["agent_id"]) == ("agent", "sales", None)
    bound = cli.json("token create --role reader --space 'team-*' --user-id ann --rate-limit 9")
    assert [bound[name] for name in ("role", "space", "user_id", "rate_limit")] == [
        "reader",
        "team-*",
        "ann",
        9,
    ]


def test_a_token_takes_several_spaces_and_some_to_read(cli):
    flags = "--space acme --space 'team-*' --space acme --read-space company --read-space 'wiki-*'"
    assert "'acme', 'team-*', 'company' (to read), 'wiki-*' (to read)" in cli(f"token create {flags}").stderr
    (made,) = cli.json("token list")["tokens"]
    assert (made["space"], made["more_spaces"]) == ("acme", ["team-*"])
    assert made["read_spaces"] == ["company", "wiki-*"]
    assert "read_spaces" in cli("token create --read-space ''", exits=2).stderr


def test_call_keeps_a_long_integer_exact(cli):
    assert cli.json("call get_learnings", f'{{"agent_id": {2**70}}}')["agent_id"] == 2**70


def test_doctor_does_not_vouch_for_a_space_that_is_not_there(cli):
    cli("remember Oslo --space sales")
    assert "space sales: consistent" in cli("doctor --space sales").stdout
    mistyped = cli("doctor --space slaes")
    assert "consistent" not in mistyped.stdout and "no space 'slaes'" in mistyped.stderr
