"""`serve`, `worker` and `mcp` as processes: how they start, and how they stop."""

import json
import re
import shlex
import signal
import socket
import sys
from contextlib import nullcontext, suppress

import httpx
import pytest
from mcp import Client, StdioServerParameters

from fleetlore.cli import http
from fleetlore.server.tokens import create_token
from tests.servers import Server, reserved_port, wait_until
from tests.web import serve


def request(method, url, **options):
    return httpx.request(method, url, trust_env=False, timeout=30, **options)


def address(server):
    server.wait_for("Oslo")
    return re.search(r"Console +(\S+)/", server.stdout)[1]


def try_the_printed_call(server, token=""):
    line = re.search(r"curl .*Oslo\S*", server.stdout, re.DOTALL)[0].replace("\\\n", "")
    _, url, *options, body = shlex.split(line.replace("$FLEETLORE_TOKEN", token))
    return request("POST", url, headers=[header.split(": ") for header in options[1::2]], content=body)


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_serve_shares_the_private_redis_and_keeps_its_data(start, private_cli, tmp_path):
    server = start("serve --port 0 --space sales")
    url = address(server)
    assert "open to this machine" in server.stdout
    assert try_the_printed_call(server).json()["status"] == "added"
    for printed in re.findall(r"(?:Console|OpenAPI) +(\S+)", server.stdout):
        assert request("GET", printed).status_code == 200
    wait_until(lambda: request("GET", f"{url}/readyz").json()["workers"] == 1, "the worker")
    assert "Oslo" in private_cli("recall --space sales").stdout
    redis = re.search(r"^ +Redis +(\S+)", server.stdout, re.MULTILINE)[1]
    assert "Oslo" in private_cli(f"recall --space sales --url {redis}").stdout
    secret = private_cli("token create --space sales").stdout.strip()
    server.stop(signal.SIGINT)
    assert server.stderr == "" and not (tmp_path / "data/redis/redis.sock").exists()

    again = start(f"serve --port {httpx.URL(url).port} --space sales --no-worker")
    assert address(again) == url and "by token only" in again.stdout
    assert try_the_printed_call(again, secret).json()["status"] == "already_known"
    assert request("GET", f"{url}/readyz").json()["workers"] == 0
    again.stop(signal.SIGTERM)


def test_serve_answers_a_request_that_is_under_way_when_it_is_stopped(start, tmp_path):
    server = start("serve --port 0 --ephemeral --allow-host memory.example")
    port, body = httpx.URL(address(server)).port, b'{"text": "The last word"}'
    assert "nothing is kept" in server.stdout
    with socket.create_connection(("127.0.0.1", port), 30) as client, client.makefile("rb") as reply:
        client.sendall(
            b"POST /v1/spaces/default/remember HTTP/1.1\r\nHost: memory.example\r\nExpect: 100-continue\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        )
        assert b"100 Continue" in reply.readline()
        server.popen.terminate()
        wait_until(lambda: refuses_connections(port), "the port to close")
        client.sendall(body)
        assert b'"status":"added"' in reply.read()
    assert server.popen.wait(60) == 0
    assert not (tmp_path / "data").exists()


def test_serve_starts_while_redis_is_down_and_warns_of_eviction_later(start):
    with Server("--maxmemory-policy", "allkeys-lru") as redis:
        redis.stop()
        server = start(f"serve --port 0 --url {redis.url} --timeout 0.5 --log-json")
        assert request("GET", f"{address(server)}/healthz").status_code == 200
        assert try_the_printed_call(server).json()["code"] == "unavailable"
        server.wait_for("until Redis answers")
        redis.start()
        server.wait_for("allkeys-lru")
        assert try_the_printed_call(server).status_code == 200
        server.stop(signal.SIGTERM)
    assert "warning" in {json.loads(line)["level"] for line in server.stderr.splitlines()}


@pytest.mark.parametrize("store", ["", "--ephemeral"])
def test_serve_demands_tokens_beyond_loopback(cli, monkeypatch, store):
    class Outward:
        """Stands for a listener on every interface, which a test must not open."""

        def getsockname(self):
            return "0.0.0.0", 8765

    async def call_without_a_token(app, listener, stop):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            answers.append(await client.post("http://localhost/v1/spaces/default/stats", json={}))

    answers = []
    monkeypatch.setattr(http, "listen", lambda *_: nullcontext(Outward()))
    monkeypatch.setattr(http, "serve", call_without_a_token)
    greeting = cli(f"serve --host 0.0.0.0 --no-worker {store}").stdout
    assert [answer.status_code for answer in answers] == [401]
    assert ("FLEETLORE_TOKEN=fl_" if store else "fleetlore token create") in greeting
    assert "curl http://127.0.0.1:8765/" in greeting and "Authorization" in greeting


@pytest.mark.parametrize(
    ("flag", "variable", "status"), [("", "0", 200), ("--require-token", "0", 401), ("", "1", 401)]
)
def test_serve_can_demand_tokens_on_loopback_before_any_is_made(cli, monkeypatch, flag, variable, status):
    async def call_without_a_token(app, listener, stop):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            answers.append(await client.post("http://localhost/v1/spaces/default/stats", json={}))

    answers = []
    monkeypatch.setenv("FLEETLORE_REQUIRE_TOKEN", variable)
    monkeypatch.setattr(http, "serve", call_without_a_token)
    greeting = cli(f"serve --port 0 --no-worker {flag}").stdout
    assert [answer.status_code for answer in answers] == [status]
    assert ("by token only" in greeting) == (status == 401)


@pytest.mark.parametrize("line", ["serve --port", "worker --metrics-port"])
def test_a_busy_port_is_explained_before_anything_starts(private_cli, tmp_path, line):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = private_cli(f"{line} {port}", exits=6).stderr
    assert f"Port {port} on 127.0.0.1 is in use" in message and line.split()[1] in message
    assert not (tmp_path / "data").exists()


def test_a_worker_runs_jobs_and_a_failed_one_can_be_retried(start, cli, monkeypatch):
    def metrics():
        with suppress(httpx.TransportError):
            return request("GET", f"http://127.0.0.1:{port}/metrics").text

    with Server() as redis, reserved_port() as port, redis.client() as queue:
        monkeypatch.setenv("FLEETLORE_QUEUE_URL", redis.url)
        monkeypatch.setenv("FLEETLORE_KEY_PREFIX", prefix := f"jobs{port}")
        assert cli("jobs failed").stderr == "No failed jobs.\n"
        job = {"t": None, "f": "remember", "a": [], "k": {"text": "From a job"}, "et": queue.time()[0] * 1000}
        # As if it had died with three workers.
        queue.mset({"arq:job:one": json.dumps(job), "arq:retry:one": 100})
        queue.zadd(f"{prefix}:jobs", {"one": 1})
        worker = start(f"worker --metrics-port {port}")
        [failed] = wait_until(lambda: cli.json("jobs failed")["jobs"], "the failure")
        assert failed["can_retry"]
        assert cli("jobs failed").stdout.splitlines()[1].split()[:3] == ["one", "remember", "default"]
        assert "back in the queue" in cli("jobs retry one").stdout
        wait_until(lambda: "From a job" in cli("recall").stdout, "the retry")
        wait_until(lambda: 'code="ok",interface="queue"' in (metrics() or ""), "the metrics")
        cli("jobs retry one", exits=3)
        worker.stop(signal.SIGTERM)


async def test_mcp_works_through_a_server(real_world):
    secret, _ = await create_token(real_world.store, space="sales", role="agent")
    async with serve(real_world.store) as url:
        words = ["-m", "fleetlore", "mcp", "--url", url, "--token", secret, "--space", "sales"]
        async with Client(StdioServerParameters(command=sys.executable, args=words)) as client:
            saved = await client.call_tool("remember", {"text": "By way of HTTP"})
    assert (
        await real_world.connect(space="sales").get(saved.structured_content["id"])
    ).text == "By way of HTTP"


def test_mcp_stops_the_private_redis_at_a_signal(start, tmp_path):
    server = start("mcp")
    server.popen.stdin.write(b'{"jsonrpc": "2.0", "id": "alive", "method": "ping"}\n')
    server.popen.stdin.flush()
    server.wait_for("alive")
    assert (tmp_path / "data/redis/redis.sock").exists()
    server.stop(signal.SIGINT)
    assert server.stderr == "" and not (tmp_path / "data/redis/redis.sock").exists()


def test_an_interrupted_command_says_so_by_its_exit_code(start):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        command = start(f"stats --timeout 30 --url redis://127.0.0.1:{silent.getsockname()[1]}")
        with silent.accept()[0]:
            command.popen.terminate()
            assert command.popen.wait(60) == 130
    assert command.stderr == ""
