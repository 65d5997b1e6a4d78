"""Reranking, by a loopback stand-in for a `/rerank` endpoint."""

import asyncio
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fleetlore.search.rank import reranker

WORDY, RIGHT = "Refund policy", "Our policy: a refund reaches the card within five days"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request | {"path": self.path, "key": self.headers["authorization"]})
        server.open.wait()
        scores = [server.scale["days" in text] for text in request["documents"]]
        results = [{"index": i, "relevance_score": score} for i, score in enumerate(scores)]
        self.send_response(server.status)
        self.end_headers()
        self.wfile.write(server.body or json.dumps({"results": results[::-1]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(monkeypatch, no_outside_settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body, server.scale = [], 200, None, (0.02, 0.98)
        server.open = threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("FLEETLORE_RERANK_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("FLEETLORE_RERANK_KEY", "sk-hush")
        monkeypatch.setenv("FLEETLORE_RERANK_MODEL", uuid.uuid4().hex)  # a process keeps each model's state
        yield server
        server.open.set()
        server.shutdown()


@pytest.fixture
async def memory(endpoint, real_world):
    memory = real_world.connect()
    await memory.configure(rerank=True)
    for n, text in enumerate((WORDY, RIGHT, "Lunch is at noon")):
        await memory.remember(text, agent_id=n)
    return memory


async def first(memory):
    recalled = await memory.recall("refund policy", 1)
    return recalled.hits[0].text, recalled.reranked


@pytest.mark.parametrize("scale", [(0.02, 0.98), (0, 1), (-8.5, 4.0)])
async def test_the_model_orders_more_than_k_candidates(memory, endpoint, scale):
    endpoint.scale = scale
    assert await first(memory) == (RIGHT, True)
    (request,) = endpoint.requests
    assert (request["path"], request["key"]) == ("/v1/rerank", "Bearer sk-hush")
    assert (request["query"], request["documents"]) == ("refund policy", [WORDY, RIGHT])


async def test_min_relevance_is_of_the_reranked_hits(memory):
    right, _ = (await memory.recall("refund policy")).hits
    assert (await memory.recall("refund policy", min_relevance=right.relevance - 0.01)).hits == [right]


async def test_credit_still_applies(memory):
    right, _ = (await memory.recall("refund policy")).hits
    await memory.credit([right.id], "bad", 3)
    hits = (await memory.recall("refund policy")).hits
    assert [hit.text for hit in hits] == [WORDY, RIGHT]
    assert all(0 < hit.score == hit.relevance * hit.credit_factor for hit in hits)


async def test_nothing_is_sent_unless_the_policy_asks_and_there_are_hits(memory, endpoint):
    assert not (await memory.recall("")).reranked
    assert not (await memory.recall("volcano")).reranked
    await memory.configure(rerank=False)
    assert await first(memory) == (WORDY, False)
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (500, None),
        (200, b"<html>"),
        (200, b"[]"),
        (200, b'{"results": [{"index": 0, "relevance_score": 1}]}'),
    ],
)
async def test_a_failing_model_leaves_the_order_and_is_left_alone(memory, endpoint, caplog, status, body):
    endpoint.status, endpoint.body = status, body
    assert [await first(memory), await first(memory)] == [(WORDY, False)] * 2
    assert len(endpoint.requests) == 1
    assert "not reranked" in caplog.text
    assert "refund" not in caplog.text.lower()


async def test_a_model_is_asked_again_after_its_rest(memory, endpoint, monkeypatch):
    monkeypatch.setattr(reranker, "RETRY_SECONDS", 0)
    endpoint.status = 503
    assert await first(memory) == (WORDY, False)
    endpoint.status = 200
    assert await first(memory) == (RIGHT, True)


async def test_a_slow_model_holds_up_no_other_call(memory, endpoint):
    endpoint.open.clear()
    waiting = asyncio.create_task(first(memory))
    while not endpoint.requests:
        await asyncio.sleep(0.01)
    await memory.remember("Written meanwhile")
    endpoint.open.set()
    assert await waiting == (RIGHT, True)


async def test_a_model_that_hangs_is_given_up_on(memory, endpoint, monkeypatch):
    assert await first(memory) == (RIGHT, True)
    monkeypatch.setattr(reranker, "_TIMEOUT", 0.05)
    endpoint.open.clear()
    assert await first(memory) == (WORDY, False)
