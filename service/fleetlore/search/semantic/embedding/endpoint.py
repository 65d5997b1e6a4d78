"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

import json
import time

import httpx
import numpy as np

from fleetlore.search.semantic.embedding.source import ModelUnavailable, Throttled, Vectors

_DECLINED = (400, 413, 422)


class Endpoint:
    is_fixed = False

    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._model = model
        try:
            base = httpx.URL(url)
            self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/embeddings") + "/embeddings")
            self._client = httpx.Client(headers={"authorization": f"Bearer {key}"} if key else {})
        except (httpx.InvalidURL, ValueError):
            raise ModelUnavailable("embedding_url or embedding_key is malformed") from None

    def embed(self, texts: list[str], timeout: float) -> Vectors:
        rows = self._rows(texts, time.monotonic() + timeout)
        if not (width := max(map(len, rows))):
            raise ModelUnavailable("the endpoint declined every text; check embedding_model")
        try:
            vectors = np.array([row or [0] * width for row in rows], np.float32)
        except (ValueError, TypeError):
            vectors = np.empty(0, np.float32)
        if vectors.shape != (len(texts), width) or not np.isfinite(vectors).all():
            raise ModelUnavailable("the endpoint did not give one vector for each text")
        return vectors

    def _post(self, texts: list[str], deadline: float) -> tuple[int, bytes]:
        """httpx's timeout bounds each read, and so not a reply that trickles."""
        asked, body = {"model": self._model, "input": texts}, bytearray()
        try:
            left = max(deadline - time.monotonic(), 0.001)
            with self._client.stream("POST", self._url, json=asked, timeout=left) as reply:
                for part in reply.iter_bytes():
                    if time.monotonic() > deadline:
                        raise ModelUnavailable("the endpoint answered too slowly")
                    body += part
        except httpx.HTTPError as error:
            raise ModelUnavailable(f"the endpoint did not answer ({type(error).__name__})") from None
        return reply.status_code, bytes(body)

    def _rows(self, texts: list[str], deadline: float) -> list[list[float]]:
        status, body = self._post(texts, deadline)
        if status in _DECLINED:  # one text that it will never take must not hold up the rest
            half = len(texts) // 2
            return self._rows(texts[:half], deadline) + self._rows(texts[half:], deadline) if half else [[]]
        if status != httpx.codes.OK:
            kind = Throttled if status == httpx.codes.TOO_MANY_REQUESTS else ModelUnavailable
            raise kind(f"the endpoint answered with status {status}")
        try:
            rows = {
                item.get("index", i): item["embedding"] for i, item in enumerate(json.loads(body)["data"])
            }
            return [list(rows[i]) for i in range(len(texts))]
        except (ValueError, TypeError, KeyError, AttributeError):
            raise ModelUnavailable("the endpoint did not give one vector for each text") from None
