"""Reranking, by a loopback stand-in for a `/rerank` endpoint."""

import asyncio
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fleetlore.search.rank import reranker

WORDY, RIGHT = "Refund policy", "Our policy: a refund reaches the card within five days"


def scored(texts, score, field):
    return [{"index": i, field: score(text)} for i, text in enumerate(texts)][::-1]


def cohere(request, score):
    if not {"model", "query", "documents"} <= request.keys() <= {"model", "query", "documents", "top_n"}:
        return 422, {"message": "unknown field"}
    return None, {"results": scored(request["documents"], score, "relevance_score")}


def voyage(request, score):
    if not {"model", "query", "documents"} <= request.keys() <= {"model", "query", "documents", "top_k"}:
        return 400, {"detail": "Argument is not supported"}
    return None, {"object": "list", "data": scored(request["documents"], score, "relevance_score")}


def text_embeddings_inference(request, score):
    if "texts" not in request:
        return 422, {"error": "missing field `texts`"}
    if len(request["texts"]) > 32 or (max(map(len, request["texts"])) > 500 and not request.get("truncate")):
        return 413, {"error_type": "Validation"}
    return None, scored(request["texts"], score, "score")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request | {"path": self.path, "key": self.headers["authorization"]})
        server.open.wait()
        status, answer = server.answer(request, lambda text: server.scale["days" in text])
        self.send_response(server.trouble(request) or status or server.status)
        if server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        self.wfile.write(server.body or json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(monkeypatch, no_outside_settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body, server.scale = [], 200, None, (0.02, 0.98)
        server.answer, server.trouble, server.retry_after = cohere, lambda request: None, None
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


@pytest.mark.parametrize("service", [cohere, voyage, text_embeddings_inference])
async def test_each_services_shape_is_spoken(memory, endpoint, service):
    endpoint.answer = service
    assert await first(memory) == (RIGHT, True)
    asked = len(endpoint.requests)
    assert (await first(memory), len(endpoint.requests)) == ((RIGHT, True), asked + 1)
    for n in range(45):
        await memory.remember(f"Refund policy {n}" + " and so on" * 60 * (n == 0))
    assert await first(memory) == (RIGHT, True)


@pytest.mark.parametrize("status", [400, 413, 500])
async def test_records_and_queries_past_the_models_length_are_cut(memory, endpoint, status):
    def is_too_long(request):
        return len(request["query"]) + max(map(len, request.get("documents", [""]))) > 400 and status

    endpoint.trouble = is_too_long
    for n in range(40):
        await memory.remember(f"{n} " + "refund policy " * 200)
    assert await first(memory) == (RIGHT, True)
    assert len(endpoint.requests) < 10
    recalled = await memory.recall("refund policy " * 100, 1)
    assert (recalled.hits[0].text, recalled.reranked) == (RIGHT, True)


async def test_a_text_that_is_declined_costs_no_other_recall_its_reranking(memory, endpoint, caplog):
    endpoint.trouble = lambda request: "Lunch" in str(request) and 400
    assert not (await memory.recall("noon")).reranked
    assert await first(memory) == (RIGHT, True)
    assert "not reranked" in caplog.text


async def test_a_model_that_declines_everything_is_left_alone(memory, endpoint, caplog):
    endpoint.status = 400
    assert await first(memory) == (WORDY, False)
    asked = len(endpoint.requests)
    assert (await first(memory), len(endpoint.requests)) == ((WORDY, False), asked)
    assert "check rerank_model" in caplog.text


@pytest.mark.parametrize(("header", "requests"), [("600", 1), ("soon", 2)])
async def test_retry_after_sets_the_rest(memory, endpoint, monkeypatch, header, requests):
    monkeypatch.setattr(reranker, "RETRY_SECONDS", 0)
    endpoint.status, endpoint.retry_after = 429, header
    assert [await first(memory), await first(memory)] == [(WORDY, False)] * 2
    assert len(endpoint.requests) == requests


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


async def test_no_record_goes_to_the_endpoint_from_a_space_that_has_reranking_off(memory, endpoint):
    customer = memory.using(space="customer")
    await customer.remember("The refund policy of Acme is confidential")
    found = await memory.recall("refund policy", spaces=["customer"])
    assert (len(found.hits), found.reranked) == (3, False)
    assert "confidential" not in str(endpoint.requests)
    await customer.configure(rerank=True)
    assert (await memory.recall("refund policy", spaces=["customer", "empty"])).reranked


async def test_a_record_lifts_no_neighbour_in_another_space(memory):
    one, other = memory.using(space="one", agent_id="a"), memory.using(space="other", agent_id="a")
    for space, texts in ((one, (RIGHT, "Lunch is at noon")), (other, ("Tea is at four", WORDY))):
        await space.configure(rerank=True)
        for text in texts:
            await space.remember(text)
    await (whole := memory.using(space="whole")).configure(rerank=True)
    for agent, texts in enumerate(((RIGHT, "Lunch is at noon"), ("Tea is at four", WORDY))):
        for text in texts:
            await whole.remember(text, agent_id=agent)
    layered, single = await one.recall("refund policy", spaces=["other"]), await whole.recall("refund policy")
    assert layered.reranked
    assert {h.text: h.score for h in layered.hits} == pytest.approx({h.text: h.score for h in single.hits})
