"""One scenario, with every argument of every operation, gives the same results through every interface."""

import asyncio
import json
import shlex
import sys
from contextlib import asynccontextmanager

import httpx
import pytest
from mcp import Client, StdioServerParameters
from typer.main import get_command
from typer.testing import CliRunner

import fleetlore_workers
from fleetlore import FleetloreError, Memory, SyncMemory
from fleetlore.cli import app
from fleetlore.cli.common import USE
from fleetlore.contract.operations import OPERATIONS
from fleetlore.memory import running
from fleetlore.queue import Queue
from fleetlore.server.tools.catalog import TOOLS
from tests.cli.scenario import FILTERS, Player, scenario
from tests.web import serve
from tests.world import RealWorld


def through(memory):
    async def call(name, arguments):
        return (await getattr(memory, name)(**arguments)).model_dump(mode="json")

    return call


def or_else_directly(world, offered, call):
    """MCP and the queue offer only some operations. The scenario makes its other calls through the SDK."""
    direct = through(world.connect())
    return lambda name, arguments: (call if name in offered else direct)(name, arguments)


@asynccontextmanager
async def sdk_on_redis(world):
    yield through(world.connect())


@asynccontextmanager
async def sdk_on_http(world):
    async with serve(world.store) as url, Memory.connect(url) as memory:
        yield through(memory)


@asynccontextmanager
async def sync_sdk(world):
    async def call(name, arguments):
        return (await asyncio.to_thread(getattr(memory, name), **arguments)).model_dump(mode="json")

    with SyncMemory.connect(world.url, key_prefix=world.prefix) as memory:
        yield call


@asynccontextmanager
async def rest(world):
    async def call(name, arguments):
        response = await client.post(f"{url}/v1/spaces/default/{name}", json=arguments)
        if response.is_error:
            raise FleetloreError.from_dict(response.json() | {"message": response.json()["detail"]})
        return response.json()

    async with serve(world.store) as url, httpx.AsyncClient(trust_env=False) as client:
        yield call


@asynccontextmanager
async def mcp(world, server):
    async def call(name, arguments):
        result = await client.call_tool(name, arguments)
        if result.is_error:
            code, _, message = result.content[0].text.partition(": ")
            raise FleetloreError.from_dict({"code": code, "message": message})
        return result.structured_content

    async with Client(server) as client:
        # A model sends only what the tool's schema shows it.
        listed = {
            tool.name: set(tool.input_schema["properties"]) for tool in (await client.list_tools()).tools
        }
        assert listed == {name: set(OPERATIONS[name].signature.parameters) for name in TOOLS}
        yield or_else_directly(world, listed, call)


@asynccontextmanager
async def mcp_on_http(world):
    async with serve(world.store, own_only=False) as url, mcp(world, f"{url}/mcp") as call:
        yield call


def mcp_on_stdio(world):
    words = ["-m", "fleetlore", "mcp", "--no-own-only", "--url", world.url, "--key-prefix", world.prefix]
    return mcp(world, StdioServerParameters(command=sys.executable, args=words))


@asynccontextmanager
async def queue(world):
    async def call(name, arguments):
        job = await producer.submit(OPERATIONS[name], **arguments)
        return (await job.result()).model_dump(mode="json")

    stop = asyncio.Event()
    worker = asyncio.create_task(fleetlore_workers.run(world.store, world.store.address, stop))
    try:
        async with Queue.connect(world.url, key_prefix=world.prefix) as producer:
            yield or_else_directly(world, [name for name, each in OPERATIONS.items() if each.writes], call)
    finally:
        stop.set()
        await worker


@asynccontextmanager
async def cli_call(world):
    async def call(name, arguments):
        words = [
            "call",
            name,
            json.dumps(arguments),
            "--json",
            "--url",
            world.url,
            "--key-prefix",
            world.prefix,
        ]
        result = await asyncio.to_thread(CliRunner().invoke, app, words, catch_exceptions=False)
        if result.exit_code:
            raise FleetloreError.from_dict(json.loads(result.stderr)["error"])
        return json.loads(result.stdout)

    yield call


@pytest.fixture(autouse=True)
def logs_stay_pytests(monkeypatch):
    monkeypatch.setattr("fleetlore.cli.logs.configure_logging", lambda *settings: None)


@pytest.fixture
def received(monkeypatch):
    """The calls that reach the core in this process, each as its name and its checked arguments."""
    calls, prepare = [], running.prepare

    def watching(operation, *given):
        call, arguments = prepare(operation, *given)
        calls.append(
            (operation.name, arguments | {"idempotency_key": call.key} if operation.writes else arguments)
        )
        return call, arguments

    monkeypatch.setattr(running, "prepare", watching)
    return calls


async def play(server, interface, received):
    async with RealWorld(server) as world, interface(world) as call:
        player = Player(world, call, received)
        await scenario(player)
        return player


@pytest.mark.parametrize(
    "interface", [sdk_on_http, sync_sdk, rest, mcp_on_http, mcp_on_stdio, queue, cli_call]
)
async def test_the_scenario_gives_the_same_results(redis_server, received, interface):
    expected = await play(redis_server, sdk_on_redis, received)
    # What another process receives cannot be watched. It runs the same server as `mcp_on_http`.
    player = await play(redis_server, interface, None if interface is mcp_on_stdio else received)
    if interface is queue:
        for name, outcome in expected.outcomes:
            if name == "append_checkpoint":
                outcome.pop("title", None)  # a job's result holds no text
    assert player.outcomes == expected.outcomes


async def test_the_scenario_uses_every_argument_of_every_operation(redis_server, received):
    await play(redis_server, sdk_on_redis, received)
    assert {name: used(name, received) for name in OPERATIONS} == {
        name: set(operation.signature.parameters) for name, operation in OPERATIONS.items()
    }
    assert {name for name, _ in received} == OPERATIONS.keys()


async def test_an_interface_that_drops_an_argument_is_caught(redis_server, received):
    @asynccontextmanager
    async def lossy(world):
        call = through(world.connect())
        yield lambda name, arguments: call(name, {k: v for k, v in arguments.items() if k != "warrant"})

    with pytest.raises(AssertionError, match="credit lost warrant"):
        await play(redis_server, lossy, received)


def used(name, calls):
    """The arguments of an operation that had another value than their default in some call."""
    declared = OPERATIONS[name].signature.parameters
    return {
        argument
        for called, arguments in calls
        for argument, value in arguments.items()
        if called == name and value != declared[argument].default
    }


ONCE = "--idempotency-key once"
DATED = "--occurred-at 2020-01-01 --metadata '{\"n\": 1}'"
SHORT_COMMANDS = {
    "recall": [
        "x -k 3 --kind fact --tag a --partition p --since 2020-01-01 --until 2040-01-01 --include-sensitive",
        "--as-of 2040-01-01 --author a --any-tag a --not-tag b --where '{\"n\": 1}' --min-relevance 0.1",
        "x --run r --read-space company",
    ],
    "context": ["x --max-tokens 99 --partition p --tag a --run r --read-space company"],
    "outcome": [f"r good --used id --warrant w {ONCE}"],
    "impact": ["--since 2020-01-01 --until 2021-01-01 --by-agent ann --order harm --limit 3"],
    "remember": [f"text --key k --tag a {ONCE} {DATED} --ttl-seconds 60"],
    "journal": [f"text --tag a --no-merge {ONCE} {DATED}"],
    "forget": ["id", "--tag none --dry-run", f"--by-agent ann {ONCE}", "--mentioning ann"],
    "update": [f"id text --tag a --metadata '{{}}' --keep-credit {ONCE}"],
    "revert": [f"key --to id {ONCE}"],
    "stats": [""],
    "learnings list": ["--team t"],
    "learnings add": [f"'Always page lists' --team t {ONCE}"],
    "learnings share": [f"id t {ONCE}"],
    "learnings pin": [f"id --off {ONCE}"],
    "learnings replace": ["--clear --expected-version 1"],
    "partitions list": [""],
    "partitions open": [
        f"p --max-records 2 --ttl-seconds 60 --idle-timeout-seconds 60 --session-id s {ONCE}"
    ],
    "partitions add": [f"p text --key k --tag a --session-id s {ONCE}"],
    "partitions close": [f"p --keep id {ONCE}"],
    "consent list": [""],
    "consent set": [f"ann on {ONCE}"],
    "consent reset": [f"ann {ONCE}"],
}
# These come from --agent-id and --user-id, as the caller's own.
FROM_SETTINGS = {
    "recall": {"agent_id", "user_id"},
    "get_context": {"agent_id", "user_id"},
    "remember": {"agent_id"},
    "append_journal": {"agent_id"},
    "append_learning": {"agent_id"},
    "get_learnings": {"agent_id"},
    "remember_in_partition": {"agent_id"},
}
LEFT_TO_CALL = {
    "append_learning": {"merged_from"},
    "recall": {"memory_use"},
    "get_context": {"memory_use", *FILTERS, "min_relevance"},
    "list_partitions": {"cursor", "limit"},
    "remember_in_partition": {"metadata", "occurred_at"},
    "open_partition": {"max_age_days"},
    "update": {"if_match"},
    "reset_memory": {"unchanged_since"},
    # At a terminal, the command passes that of its own dry run.
    **{name: {"preview"} for name in ("forget", "forget_user", "rollback")},
}


def test_each_short_command_exposes_its_arguments_or_leaves_them_to_call(real_world, received):
    short = {name: each for name, each in get_command(app).commands.items() if each.rich_help_panel == USE}
    paths = {
        f"{name} {inner}".strip() for name, each in short.items() for inner in getattr(each, "commands", [""])
    }
    assert paths - {"call"} == SHORT_COMMANDS.keys()

    settings = f"--url {real_world.url} --key-prefix {real_world.prefix} --agent-id bot --user-id ann"
    for path, lines in SHORT_COMMANDS.items():
        for line in lines:
            received_before = len(received)
            CliRunner().invoke(app, shlex.split(f"{path} {line} {settings}"), catch_exceptions=False)
            assert len(received) == received_before + 1, path
    for name in dict(received):
        lacking = set(OPERATIONS[name].signature.parameters) - used(name, received)
        assert lacking == FROM_SETTINGS.get(name, set()) | LEFT_TO_CALL.get(name, set()), name
