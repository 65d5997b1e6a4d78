"""A loopback stand-in for an OpenAI-compatible embeddings endpoint, and a space that uses it."""

import json
import re
import threading
import uuid
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.servers import has_vector_sets

SYNONYMS = {"automobile": "car", "sedan": "car", "physician": "doctor", "puppy": "dog", "hound": "dog"}


class Endpoint(ThreadingHTTPServer):
    """Its model adds up a random vector for each word, and gives synonyms the same one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.seed, self.width = 0, 512
        self.bias = 0.0  # some models find all texts rather alike
        self.status, self.body, self.retry_after = 200, None, None
        self.trouble = lambda texts: None  # may take its time, and give another status
        self.asked, self.open = threading.Event(), threading.Event()
        self.open.set()

    def vector(self, text):
        words = [SYNONYMS.get(word, word) for word in re.findall(r"\w+", text.lower())] or ["?"]
        return sum(map(self._word, words)) / len(words) ** 0.5 + self.bias * self._word("")

    def _word(self, word):
        return np.random.default_rng([self.seed, zlib.crc32(word.encode())]).normal(size=self.width)

    def texts(self):
        return [text for request in self.requests for text in request["input"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request | {"path": self.path, "key": self.headers["authorization"]})
        server.asked.set()
        server.open.wait()
        vectors = [server.vector(text).round(3).tolist() for text in request["input"]]
        data = [{"index": i, "embedding": vector} for i, vector in enumerate(vectors)]
        status = server.trouble(request["input"]) or server.status
        with suppress(ConnectionError):  # the client has given up
            self.send_response(400 if any("unspeakable" in text for text in request["input"]) else status)
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            self.wfile.write(server.body or json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint(monkeypatch, no_outside_settings):
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("FLEETLORE_EMBEDDING_URL", server.url)
        monkeypatch.setenv("FLEETLORE_EMBEDDING_KEY", "sk-hush")
        monkeypatch.setenv(
            "FLEETLORE_EMBEDDING_MODEL", uuid.uuid4().hex
        )  # a process keeps each model's state
        yield server
        server.open.set()
        server.shutdown()


@pytest.fixture
async def memory(endpoint, world):
    memory = world.connect(agent_id="bot")
    await memory.configure(semantic=True)
    return memory


@pytest.fixture
def vectors(world):
    """Counts the vectors in the store."""

    def count():
        return sum(
            client.hlen(key) if client.type(key) == b"hash" else client.execute_command("VCARD", key)
            for client in world.clients
            for key in client.scan_iter(f"{world.store.keys.prefix}:*:vectors", count=1000)
        )

    return count


@pytest.fixture
def has_sets(world):
    return not world.store.address.is_fake and has_vector_sets(world.clients[0])
