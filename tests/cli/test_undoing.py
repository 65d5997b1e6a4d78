"""The commands for a bad day."""

import json
import signal


def test_a_record_is_updated_and_a_key_reverted(cli):
    id = cli.json("remember 'Staging runs in Olso' --key staging --tag a")["id"]
    assert cli(f"update {id} - --no-tags", input="Staging runs in Oslo\n").stdout.startswith(f"Updated {id}.")
    assert [(hit["text"], hit["tags"]) for hit in cli.json("recall")["hits"]] == [
        ("Staging runs in Oslo", [])
    ]
    assert "Olso" in cli("revert staging").stdout
    assert "at least one" in cli(f"update {id}", exits=2).stderr


def test_a_rollback_shows_what_it_would_touch(cli):
    cli("remember good --key plan")
    cli("remember bad --key plan --agent-id eve")
    preview = cli("rollback eve --since 2020-01-01 --dry-run")
    assert preview.stdout == "Would erase 1 record, restore 1 and retract 0 verdicts or outcomes.\n"
    shown = [line if line.endswith(":") else line.split()[-1] for line in preview.stderr.splitlines()]
    assert shown == ["These would come back:", "good", "These would be erased:", "bad"]
    assert cli("rollback eve --since 2020-01-01").stdout.startswith("Erased 1 record, restored 1")
    assert [hit["text"] for hit in cli.json("recall")["hits"]] == ["good"]


def test_a_small_rollback_on_the_private_redis_leaves_nothing_to_wait_for(private_cli):
    private_cli("remember bad --agent-id eve")
    done = private_cli("rollback eve --since 2020-01-01")
    assert done.stdout == "Erased 1 record, restored 0 and retracted 0 verdicts or outcomes.\n"


def test_watch_prints_what_is_kept_and_then_what_happens(cli, start):
    first = cli.json("remember One --agent-id", "eve\x1b[2J")["id"]
    cli("remember Two --agent-id ann")
    assert cli("watch --no-follow").stdout.splitlines()[0].endswith(f"fact {first}  by eve\\x1b[2J")
    (line,) = cli("watch --no-follow --json --by-agent ann").stdout.splitlines()

    watching = start(f"watch --cursor {json.loads(line)['cursor']}")
    watching.wait_for(cli.json("remember Three")["id"])
    assert first not in watching.stdout
    watching.popen.send_signal(signal.SIGINT)
    assert watching.popen.wait(60) == 130
