"""A cross-encoder behind a `/rerank` endpoint."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from fleetlore.search.lexical.bm25 import Scores
from fleetlore.search.semantic.embedding.api import SHORTEST, Api, Declined
from fleetlore.search.semantic.embedding.source import ModelUnavailable, RequestFailed

Form = Callable[[str, str, list[str]], dict[str, Any]]


def _cohere(model: str, query: str, texts: list[str]) -> dict[str, Any]:
    """Jina, Voyage and vLLM take this form too. It sends no limit, since each names that differently."""
    return {"model": model, "query": query, "documents": texts}


def _text_embeddings_inference(model: str, query: str, texts: list[str]) -> dict[str, Any]:
    return {"query": query, "texts": texts, "truncate": True}


class Endpoint:
    def __init__(self, url: str, model: str, key: str | None) -> None:
        self._model, self._api = model, Api("rerank", url, "/rerank", key)
        self._form: Form = _cohere

    def score(self, query: str, texts: list[str], timeout: float) -> Scores:
        deadline, form = time.monotonic() + timeout, self._form
        try:
            scores = self._ask(form, query, texts, deadline)
        except Declined:
            self._form = found = self._find_form(deadline)
            scores = (self._in_parts if found is form else self._scores)(query, texts, deadline)
        logits = np.array(scores)
        if logits.min() >= 0 and logits.max() <= 1:  # most give a probability, and some the logit itself
            logits = np.log((logits + 1e-9) / (1 - logits + 1e-9))
        return logits.astype(np.float32)

    def _find_form(self, deadline: float) -> Form:
        """A short fixed text tells a wrong form or model from a request that is too large."""
        for form in dict.fromkeys([self._form, _cohere, _text_embeddings_inference]):
            with suppress(Declined):
                self._ask(form, "trains", ["The night train leaves from platform 4."], deadline)
                return form
        raise ModelUnavailable("the endpoint declined every request; check rerank_model")

    def _scores(self, query: str, texts: list[str], deadline: float) -> list[float]:
        try:
            return self._ask(self._form, query, texts, deadline)
        except Declined:
            return self._in_parts(query, texts, deadline)

    def _in_parts(self, query: str, texts: list[str], deadline: float) -> list[float]:
        """Retries a declined request: in halves if its longest text passes alone, else with shorter texts."""
        longest, half = max(texts, key=len), len(texts) // 2
        if half:
            with suppress(Declined):
                self._ask(self._form, query, [longest], deadline)
                return self._scores(query, texts[:half], deadline) + self._scores(
                    query, texts[half:], deadline
                )
        if (size := max(len(query), len(longest))) <= SHORTEST:
            raise RequestFailed("the endpoint declined a text")
        return self._scores(query[-(size // 2) :], [text[: size // 2] for text in texts], deadline)

    def _ask(self, form: Form, query: str, texts: list[str], deadline: float) -> list[float]:
        answer = self._api.post(form(self._model, query, texts), max(map(len, [query, *texts])), deadline)
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            items = answer if isinstance(answer, list) else answer.get("results") or answer["data"]
            given = {item["index"]: item.get("relevance_score", item.get("score")) for item in items}
            if np.isfinite(scores := [float(given[i]) for i in range(len(texts))]).all():
                return scores
        raise ModelUnavailable("the endpoint did not give one score for each text")
