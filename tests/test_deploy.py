"""The files in deploy/ agree with the code: its commands, variables, paths and metrics."""

import json
import re
import shlex
from pathlib import Path

import httpx
import pytest
import typer
import yaml
from prometheus_client.parser import text_string_to_metric_families

from fleetlore import Memory, cli, errors
from fleetlore.app import create_app
from fleetlore.contract.operations import OPERATIONS
from fleetlore.contract.settings import Settings
from tests.servers import Server

DEPLOY = Path(__file__).parents[1] / "deploy"
TEXT = "\n".join(path.read_text() for path in sorted(DEPLOY.rglob("*")) if path.is_file())
CLI = typer.main.get_command(cli.app)


def containers():
    for name in ("api", "worker"):
        deployment, *_ = yaml.safe_load_all((DEPLOY / f"kubernetes/{name}.yaml").read_text())
        yield from deployment["spec"]["template"]["spec"]["containers"]


def command_lines():
    yield json.loads(re.search(r"^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.M)[1])
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    yield from (services[name]["command"] for name in ("api", "worker"))
    yield from (container["args"] for container in containers())
    for unit in sorted(DEPLOY.glob("systemd/*.service")):
        yield shlex.split(re.search(r"^ExecStart=(.*)", unit.read_text(), re.M)[1].replace("%i", "8766"))[1:]


def parse(line):
    name, *arguments = line
    return CLI.commands[name].make_context(name, arguments).params


@pytest.fixture
async def web(real_world):
    transport = httpx.ASGITransport(create_app(real_world.store, open_access=True))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client


@pytest.mark.parametrize("line", list(command_lines()), ids=" ".join)
def test_every_command_line_parses(line):
    assert parse(line)["url"] is None  # a password on a command line would show in `ps`


def test_every_variable_is_one_that_is_read():
    known = {f"FLEETLORE_{name.upper()}" for name in Settings.model_fields}
    known |= {option.envvar for option in CLI.commands["serve"].params}
    assert {"FLEETLORE_URL"} <= set(re.findall(r"FLEETLORE_[A-Z_]+", TEXT)) <= known


@pytest.mark.parametrize("container", list(containers()), ids=lambda container: container["name"])
async def test_probes_ask_where_the_process_answers(web, container):
    options = parse(container["args"])
    assert container["ports"][0]["containerPort"] == (options.get("port") or options["metrics_port"])
    for probe in ("livenessProbe", "readinessProbe"):
        assert (await web.get(container[probe]["httpGet"]["path"])).status_code == 200


def test_every_confined_process_can_write_temporary_files_and_a_model():
    assert "HF_HOME=/tmp/" in (DEPLOY / "Dockerfile").read_text()
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    assert all("/tmp" in services[name]["tmpfs"] for name in ("api", "worker"))
    assert all(
        container["volumeMounts"] == [{"name": "tmp", "mountPath": "/tmp"}] for container in containers()
    )
    for unit in DEPLOY.glob("systemd/*.service"):
        assert re.search(r"^CacheDirectory=(.+)\nEnvironment=HF_HOME=%C/\1$", unit.read_text(), re.M)


async def test_alerts_use_only_what_is_exported(web):
    (await web.post("/v1/spaces/default/stats", json={})).raise_for_status()
    families = text_string_to_metric_families((await web.get("/metrics")).text)
    labels = {sample.name: set(sample.labels) for family in families for sample in family.samples}
    values = {"code": {getattr(errors, name).code for name in errors.__all__}, "operation": set(OPERATIONS)}
    (group,) = yaml.safe_load((DEPLOY / "prometheus/alerts.yaml").read_text())["groups"]
    for rule in group["rules"]:
        selectors = re.findall(r'(fleetlore_\w+)(?:\{(\w+)[=!~]+"(.*?)"\})?', rule["expr"])
        assert selectors
        for metric, label, choices in selectors:
            assert metric in labels
            if label:
                assert label in labels[metric] and set(choices.split("|")) <= values[label]


async def test_redis_on_the_shipped_configuration_keeps_a_write_through_a_kill():
    with Server("--include", DEPLOY / "redis.conf") as server:
        async with Memory.connect(server.url) as memory:
            saved = await memory.remember("The staging database is rebuilt on Sundays.")
            server.kill()
            server.start()
            assert (await memory.get(saved.id)).text.endswith("Sundays.")
        with server.client() as redis:
            assert redis.config_get("appendfsync", "maxmemory-policy") == {
                "appendfsync": "always",
                "maxmemory-policy": "noeviction",
            }
