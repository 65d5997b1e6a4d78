"""`fleetlore mcp` as a process."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.servers import reserved_port

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Wire:
    """A client that reads every line of standard output as JSON-RPC."""

    def __init__(self, process):
        self.process = process
        self.ask("initialize", HELLO)
        self.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def ask(self, method, params):
        self.send(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}))
        while True:
            reply = json.loads(self.process.stdout.readline())
            assert reply["jsonrpc"] == "2.0"
            if reply.get("id") == method:
                return reply

    def call(self, tool, **arguments):
        return self.ask("tools/call", {"name": tool, "arguments": arguments})["result"]

    def leave(self):
        assert self.process.communicate(timeout=60)[0] == ""
        assert self.process.returncode == 0


@contextmanager
def started(stderr=None, **settings):
    env = os.environ | {f"FLEETLORE_{name.upper()}": str(value) for name, value in settings.items()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
    with subprocess.Popen([sys.executable, "-m", "fleetlore", "mcp"], env=env, text=True, **pipes) as process:
        yield Wire(process)


def test_stdout_is_json_rpc_alone_with_debug_logs_and_redis_down(tmp_path):
    log = tmp_path / "stderr"
    with (
        reserved_port() as port,
        log.open("w") as stderr,
        started(stderr, url=f"redis://127.0.0.1:{port}", timeout=0.2, log_level="debug") as server,
    ):
        server.send("zebra, which is not JSON")
        server.send('{"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": "zebra"}')
        assert "error" in server.ask("tools/call", {"name": "remember", "arguments": "zebra"})
        assert server.ask("tools/list", {})["result"]["tools"]
        result = server.call("remember", text="zebra")
        server.leave()
    assert result["isError"]
    assert result["content"][0]["text"].startswith("unavailable: ")
    assert "Redis" in log.read_text()
    assert "zebra" not in log.read_text()


@pytest.mark.parametrize("leaver", [0, 1])
def test_two_servers_share_the_private_store_and_either_may_leave(tmp_path, leaver):
    with started(data_dir=tmp_path) as first, started(data_dir=tmp_path) as second:
        servers = [first, second]
        for server, text in zip(servers, ["One", "Two"], strict=True):
            server.call("remember", text=text)
        servers.pop(leaver).leave()
        servers[0].call("remember", text="Three")
        hits = servers[0].call("recall")["structuredContent"]["hits"]
        servers[0].leave()
    assert [hit["text"] for hit in hits] == ["Three", "Two", "One"]


def test_sigterm_ends_it_while_its_input_stays_open(redis_server):
    with started(url=redis_server.url, key_prefix="sigterm") as server:
        server.process.terminate()
        assert server.process.wait(60) == 0


async def test_it_does_the_deferred_work(stdio, real_world):
    async with stdio(url=real_world.url, key_prefix=real_world.prefix) as client:
        for _ in range(2):
            await client.call_tool("append_journal", {"text": "Swept the queue"})
        memory = real_world.connect()
        async with asyncio.timeout(60):
            while len(records := (await memory.list_records()).records) > 1:
                await asyncio.sleep(0.05)
    assert records[0].count == 2
