"""A server under caps on memory and CPU time refuses what is past a limit, and digests what is at one."""

import json
import resource
from contextlib import suppress
from itertools import cycle, islice, product
from string import ascii_lowercase

import httpx
import pytest

from fleetlore import Memory
from fleetlore.errors import NotALearning
from tests.chaos.processes import Process
from tests.queue.rig import eventually
from tests.servers import HOST, Server, reserved_port

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")

KIB, MIB = 2**10, 2**20
EXTRA_BYTES, EXTRA_CPU_SECONDS = 512 * MIB, 20

PAST_A_LIMIT = [
    ("remember", {"text": "a" * (64 * KIB + 1)}),
    ("remember", {"text": "é" * (32 * KIB + 1)}),
    ("remember", {"text": "a" * 4 * MIB}),
    ("remember", {"text": "a", "tags": [f"t{n}" for n in range(65)]}),
    ("remember", {"text": "a", "tags": ["t"] * 700_000}),
    ("remember", {"text": "a", "tags": ["t" * 201]}),
    ("remember", {"text": "a", "key": "k" * 201}),
    ("append_learning", {"agent_id": 1, "learnings": ["a" * 2001]}),
    ("open_partition", {"name": "n" * 201}),
    ("credit", {"outcome": "good", "ids": ["a"] * 1001}),
    ("batch", {"operations": [{"operation": "stats"}] * 1001}),
    ("batch", {"operations": [{}] * 900_000}),
    ("recall", {"query": "a" * (64 * KIB + 1)}),
    ("recall", {"k": 101}),
]
MALFORMED = [
    b"[" * (4 * MIB),
    b'{"text":' * 400_000 + b"1" + b"}" * 400_000,
    b'{"text":"a","tags":' + b"[" * 900 + b"]" * 900 + b"}",
    b'{"text":' + b"9" * (3 * MIB) + b"}",
]
AWKWARD = [
    "a",
    "a ",
    "1.",
    "a-",
    "Mr. A ",
    "not 3 to B, ",
    "https://a.b/",
    "部署没有完成",
    "e\u0301\u0301",
    " ".join(map("".join, product(ascii_lowercase, repeat=3))),
]


def repeated(pattern, size):
    return "".join(islice(cycle(pattern), size)).encode()[:size].decode(errors="ignore")


def cap(pid):
    """Allows a running process a fixed amount more than it has used. Past that, it fails or is killed."""
    with open(f"/proc/{pid}/stat") as file:
        fields = file.read().rpartition(")")[2].split()
    seconds, size = (int(fields[11]) + int(fields[12])) // 100, int(fields[20])
    resource.prlimit(pid, resource.RLIMIT_CPU, (seconds + EXTRA_CPU_SECONDS,) * 2)
    resource.prlimit(pid, resource.RLIMIT_AS, (size + EXTRA_BYTES,) * 2)


@pytest.fixture
async def url(tmp_path):
    with Server() as server, reserved_port() as port:
        async with Process("serve", "--port", port, log=tmp_path / "serve.log", url=server.url) as process:
            await process.answers(port)
            cap(process.pid)
            yield f"http://{HOST}:{port}"
            assert await process.stop() == 0
        assert "MemoryError" not in (tmp_path / "serve.log").read_text()


async def test_each_limit_is_refused(url):
    async def endless():
        while True:
            yield b" " * 64 * KIB

    headers = {"content-type": "application/json"}
    async with httpx.AsyncClient(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
        for operation, arguments in PAST_A_LIMIT:
            refusal = (
                await http.post(f"/v1/spaces/default/{operation}", content=json.dumps(arguments))
            ).json()
            assert refusal["code"] in ("too_large", "invalid_argument"), operation
            assert "4 MiB" in refusal["detail"] or list(arguments)[-1] in refusal["detail"]
        for body, path in product(MALFORMED, ("/v1/spaces/default/remember", "/mcp")):
            accept = {"accept": "application/json, text/event-stream"}
            assert (await http.post(path, content=body, headers=accept)).status_code in (400, 422)
        with suppress(httpx.NetworkError):  # httpx may meet the hang-up before it reads the answer
            assert (await http.post("/v1/spaces/default/remember", content=endless())).status_code == 413
        assert (await http.post("/v1/spaces/default/stats", content="{}")).json()["stored"] == 0


async def test_text_at_the_limit_is_indexed_merged_and_judged(url):
    async with Memory.connect(url, timeout=30, agent_id="bot") as memory:
        for pattern in AWKWARD:
            text = repeated(pattern, 64 * KIB)
            for wording in (
                text,
                text[:-9] + " and so",
                text[: len(text) // 2] + text[len(text) // 2 + 1 :],
                text,
            ):
                await memory.append_journal(wording)
            await memory.recall(text)
            with suppress(NotALearning):
                await memory.append_learning(replace_with=[repeated(pattern, 2000)])

        async def merged():
            return (await memory.stats()).backlog.merges == 0

        await eventually(merged, 120)
        entries = (await memory.list_records(kind="journal", limit=100)).records
        assert sum(entry.count for entry in entries) == 4 * len(AWKWARD)
        assert len(entries) <= 3 * len(AWKWARD)
