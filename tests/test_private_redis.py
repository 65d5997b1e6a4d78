"""The private Redis: sharing, crashes, scrubbing and refusals, on real servers."""

import os
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import redis

from fleetlore.errors import Unavailable
from fleetlore.store.keys import Keys
from fleetlore.store.private import PrivateRedis, find_server, install_hint
from fleetlore.store.programs import _USUAL_FOLDERS
from tests import servers

PREFIX = "fleetlore"
SECRET = "marmalade" * 20
USER = """
import sys
from pathlib import Path
from fleetlore.store.keys import Keys
from fleetlore.store.private import PrivateRedis

with PrivateRedis(Path(sys.argv[1]), "erasures") as private:
    print(private.url, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH. It holds the server under test."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "redis-server").symlink_to(servers.program())
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr("sys.prefix", str(folder))
    monkeypatch.setattr("fleetlore.store.programs._USUAL_FOLDERS", [])
    return folder


@pytest.fixture
def folder(tmp_path, programs):
    return tmp_path / "data"


@contextmanager
def joined(folder, prefix=PREFIX):
    with PrivateRedis(folder, prefix) as private, redis.Redis.from_url(private.url) as client:
        yield private, client


def another_process(folder):
    command = [sys.executable, "-c", USER, folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def answers(client):
    try:
        return client.ping()
    except redis.ConnectionError:
        return False


def kill(client):
    os.kill(client.info()["process_id"], signal.SIGKILL)
    servers.wait_until(lambda: not answers(client), "the server to die")


def erase(client, prefix=PREFIX):
    client.pipeline().delete("secret").incr(Keys(prefix).of_shards("erasures")[7]).execute()


def on_disk(folder):
    return any(SECRET.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def stand_in(path, banner):
    """A program that gives `banner` as its version and refuses to start."""
    path.unlink(missing_ok=True)
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "{banner}" || echo "No room at the inn"\n')
    path.chmod(0o755)


def test_it_is_durable_silent_and_for_its_owner_only(folder, capfd):
    with joined(folder) as (_, client):
        expected = {"port": "0", "save": "", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        assert client.config_get(*expected) == expected
        for path in (folder, folder / "redis", folder / "redis/redis.sock"):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert capfd.readouterr() == ("", "")


def test_an_existing_folder_keeps_its_permissions(folder):
    folder.mkdir()
    folder.chmod(0o755)
    with joined(folder):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o755


@pytest.mark.parametrize("name", ["a b", "%41?#'\"\\", "记忆", "line\nbreak", "deep/" * 40])
def test_data_outlasts_a_restart_in_any_folder(folder, name):
    with joined(folder / name) as (_, client):
        client.set("a", 1)
    with joined(folder / name) as (_, client):
        assert client.get("a") == b"1"


@pytest.mark.parametrize("starter_leaves_first", [True, False])
def test_the_last_user_stops_the_server(folder, starter_leaves_first):
    with another_process(folder) as starter:
        starter.stdout.readline()
        with joined(folder) as (_, client):
            if starter_leaves_first:
                starter.communicate()
            assert client.ping()
        assert (folder / "redis/redis.sock").exists() is not starter_leaves_first
    assert starter.returncode == 0
    assert not (folder / "redis/redis.sock").exists()


def test_a_killed_user_counts_as_gone(folder):
    with another_process(folder) as starter:
        starter.stdout.readline()
        with joined(folder) as (_, client):
            starter.kill()
            starter.wait()
            assert client.ping()
    assert not (folder / "redis/redis.sock").exists()


def test_users_that_come_and_go_at_once_lose_no_write(folder):
    def visit(_):
        with joined(folder) as (_, client):
            return client.incr("visits")

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(visit, range(24))) == list(range(1, 25))


def test_a_killed_server_comes_back_with_every_write(folder):
    with joined(folder) as (private, client):
        for i in range(50):
            client.rpush("list", i)
        kill(client)
        private.ensure_running()
        assert client.llen("list") == 50


def test_a_late_poll_does_not_restart_the_server(folder):
    with joined(folder) as (private, _):
        pass
    private.ensure_running()
    assert not private.scrub_if_needed()
    assert not (folder / "redis/redis.sock").exists()


def test_joining_waits_until_the_data_is_loaded(folder):
    with joined(folder) as (private, client):
        client.eval("for i = 1, 100000 do redis.call('SET', i, i) end", 0)
        kill(client)
        private.ensure_running()
        assert len(client.keys("[0-9]*")) == 100_000


@pytest.mark.parametrize("lost_bytes", [1, 20, 100])
def test_a_torn_last_write_is_dropped_whole(folder, lost_bytes):
    with joined(folder) as (_, client):
        client.set("whole", 1)
        client.pipeline().set("torn", 1).set("secret", SECRET).execute()
        [log] = folder.rglob("*.incr.aof")
        size = log.stat().st_size
    os.truncate(log, size - lost_bytes)
    with joined(folder) as (_, client):
        assert client.keys("[^f]*") == [b"whole"]


def test_scrub_takes_erased_text_off_the_disk(folder):
    with joined(folder) as (private, client):
        client.mset({"secret": SECRET, "kept": 1})
        private.scrub()
        erase(client)
        assert on_disk(folder)
        private.scrub()
        assert not on_disk(folder)
    with joined(folder) as (_, client):
        assert client.mget("secret", "kept") == [None, b"1"]


def test_scrub_does_not_trust_a_rewrite_that_began_before_the_erasure(folder):
    with joined(folder) as (private, client):
        client.set("secret", SECRET)
        client.config_set("rdb-key-save-delay", 300_000)
        client.bgrewriteaof()
        erase(client)
        client.config_set("rdb-key-save-delay", 0)
        private.scrub()
        assert not on_disk(folder)


def test_scrub_removes_what_a_killed_rewrite_left(folder):
    with joined(folder) as (private, client):
        client.set("secret", SECRET)
        client.config_set("rdb-key-save-delay", 300_000)
        client.bgrewriteaof()
        kill(client)
        private.ensure_running()
        assert list(folder.rglob("temp-*"))
        erase(client)
        private.scrub()
        assert not on_disk(folder)


def test_a_failed_scrub_is_reported_and_made_up_for(folder):
    with joined(folder) as (private, client):
        client.set("secret", SECRET)
        erase(client)
        obstacle = folder / "redis/appendonlydir/appendonly.aof.2.base.rdb"
        obstacle.mkdir()
        with pytest.raises(Unavailable, match="could not rewrite"):
            private.scrub_if_needed()
        obstacle.rmdir()
        assert on_disk(folder)
    assert not on_disk(folder)


def test_an_erasure_is_scrubbed_once_and_then_the_scrubbing_rests(folder, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    with joined(folder) as (first, client), joined(folder) as (second, _):
        client.set("secret", SECRET)
        assert not first.scrub_if_needed()
        erase(client)
        assert first.scrub_if_needed()
        assert not on_disk(folder)
        erase(client)
        assert not second.scrub_if_needed()
        now += 3600
        assert second.scrub_if_needed()
        now += 3600
        assert not first.scrub_if_needed()


@pytest.mark.parametrize("server_dies", [False, True])
def test_the_last_user_scrubs_for_everyone(folder, server_dies):
    with joined(folder), joined(folder, prefix="other") as (_, client):
        client.set("secret", SECRET)
        erase(client, "other")
        assert on_disk(folder)
        if server_dies:
            kill(client)
    assert not on_disk(folder)


def test_with_no_server_the_error_gives_the_install_line(folder, programs):
    assert find_server() == programs / "redis-server"
    (programs / "redis-server").unlink()
    assert find_server() is None
    with pytest.raises(Unavailable, match=install_hint()), joined(folder):
        pass


@pytest.mark.parametrize("place", [".venv/bin", ".servers/bin", "miniforge3/bin"])
def test_a_server_is_found_with_a_desktop_apps_bare_path(tmp_path, monkeypatch, place):
    (tmp_path / place).mkdir(parents=True)
    (program := tmp_path / place / "redis-server").symlink_to(servers.program())
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("sys.prefix", str(tmp_path / ".venv"))
    at_home = [folder for folder in _USUAL_FOLDERS if folder.startswith("~")]
    monkeypatch.setattr("fleetlore.store.programs._USUAL_FOLDERS", at_home)
    assert find_server() == program


def test_an_old_server_is_named(folder, programs):
    stand_in(programs / "redis-server", "Redis server v=6.0.16")
    assert find_server() is None
    with pytest.raises(Unavailable, match=r"Found only Redis 6\.0"), joined(folder):
        pass


def test_a_server_that_never_started_has_no_claim_on_the_folder(folder, programs):
    (programs / "redis-server").rename(programs / "valkey-server")
    stand_in(programs / "redis-server", "Redis server v=99.0.0")
    with pytest.raises(Unavailable, match="No room at the inn"), joined(folder):
        pass
    (programs / "redis-server").unlink()
    with joined(folder) as (_, client):
        assert client.ping()


def test_damaged_data_gives_the_servers_complaint_and_is_left_alone(folder):
    with joined(folder) as (_, client):
        client.set("a", 1)
    [log] = folder.rglob("*.incr.aof")
    damaged = b"rubbish\r\n" + log.read_bytes()
    log.write_bytes(damaged)
    with pytest.raises(Unavailable, match="Bad file format"), joined(folder):
        pass
    assert log.read_bytes() == damaged


@pytest.mark.parametrize("change", ["other kind", "older"])
def test_data_is_not_handed_to_a_program_that_may_not_read_it(folder, programs, change):
    with joined(folder) as (_, client):
        name, other = ("Valkey", "Redis") if "valkey_version" in client.info() else ("Redis", "Valkey")
    banner = f"{other} server v=99.0.0" if change == "other kind" else f"{name} server v=6.2.0"
    stand_in(programs / "redis-server", banner)
    with pytest.raises(Unavailable, match=f"written by {name} .* Found only"), joined(folder):
        pass


def test_the_program_that_made_the_folder_is_preferred_even_off_path(folder, tmp_path, monkeypatch):
    with joined(folder) as (_, client):
        client.set("a", 1)
    stand_in(tmp_path / "redis-server", "Redis server v=99.0.0")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    with joined(folder) as (_, client):
        assert client.get("a") == b"1"


def test_a_folder_that_cannot_be_made_is_named(folder):
    folder.write_text("a file")
    with pytest.raises(Unavailable, match="File exists"), joined(folder):
        pass


def test_a_slow_or_large_command_leaves_no_text_in_the_servers_logs(folder):
    with joined(folder) as (_, client):
        client.eval("for _ = 1, 3e6 do end", 0, SECRET * 200_000)
        assert client.slowlog_get() == []
        assert set(client.config_get("commandlog-re*-larger-than").values()) <= {"-1"}
