"""A cross-encoder behind a `/rerank` endpoint."""

import httpx
import numpy as np

from fleetlore.search.lexical.bm25 import Scores
from fleetlore.search.semantic.embedding.source import ModelUnavailable


class Endpoint:
    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._model = model
        try:
            base = httpx.URL(url)
            self._url = base.copy_with(path=base.path.rstrip("/").removesuffix("/rerank") + "/rerank")
            self._client = httpx.Client(headers={"authorization": f"Bearer {key}"} if key else {})
        except (httpx.InvalidURL, ValueError):
            raise ModelUnavailable("rerank_url or rerank_key is malformed") from None

    def score(self, query: str, texts: list[str], timeout: float) -> Scores:
        request = {"model": self._model, "query": query, "documents": texts, "top_n": len(texts)}
        try:
            reply = self._client.post(self._url, json=request, timeout=timeout)
        except httpx.HTTPError as error:
            raise ModelUnavailable(f"the endpoint did not answer ({type(error).__name__})") from None
        if reply.status_code != 200:
            raise ModelUnavailable(f"the endpoint answered with status {reply.status_code}")
        try:
            given = {item["index"]: item["relevance_score"] for item in reply.json()["results"]}
            scores = np.array([float(given[i]) for i in range(len(texts))])
        except (ValueError, TypeError, KeyError):
            scores = np.array([np.nan])
        if not np.isfinite(scores).all():
            raise ModelUnavailable("the endpoint did not give one score for each text")
        if scores.min() >= 0 and scores.max() <= 1:  # most give a probability, and some the logit itself
            scores = np.log((scores + 1e-9) / (1 - scores + 1e-9))
        return scores.astype(np.float32)
