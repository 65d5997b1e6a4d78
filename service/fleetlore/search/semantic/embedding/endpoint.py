"""A model behind an OpenAI-compatible `/embeddings` endpoint."""

import time

import numpy as np

from fleetlore.search.semantic.embedding.api import SHORTEST, Api, Declined
from fleetlore.search.semantic.embedding.source import ModelUnavailable, Vectors


class Endpoint:
    is_fixed = False

    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._model, self._api = model, Api("embedding", url, "/embeddings", key)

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

    def _rows(self, texts: list[str], deadline: float) -> list[list[float]]:
        """A declined request is halved down to the text at fault, and then that text until it fits."""
        longest = max(map(len, texts))
        try:
            answer = self._api.post({"model": self._model, "input": texts}, longest, deadline)
        except Declined:
            if half := len(texts) // 2:
                return self._rows(texts[:half], deadline) + self._rows(texts[half:], deadline)
            return self._rows([texts[0][: longest // 2]], deadline) if longest > SHORTEST else [[]]
        try:
            rows = {item.get("index", i): item["embedding"] for i, item in enumerate(answer["data"])}
            return [list(rows[i]) for i in range(len(texts))]
        except (ValueError, TypeError, KeyError, AttributeError):
            raise ModelUnavailable("the endpoint did not give one vector for each text") from None
