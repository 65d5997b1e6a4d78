"""A cross-encoder in ONNX form, from a folder or the Hugging Face hub."""

import threading
import time

import numpy as np

from fleetlore.search.lexical.bm25 import Scores
from fleetlore.search.semantic.embedding.network import Network, Tokens, in_runs
from fleetlore.search.semantic.embedding.source import ModelUnavailable


class CrossEncoder:
    def __init__(self, name: str) -> None:
        self._network = Network(name)
        self._turn = threading.Lock()  # one run takes every core, so two at once would both be late

    def score(self, query: str, texts: list[str], timeout: float) -> Scores:
        deadline = time.monotonic() + timeout

        def run(pairs: list[Tokens]) -> Scores:
            if time.monotonic() > deadline:
                raise TimeoutError
            logits = self._network.run(pairs)
            if logits.shape[1:] not in ((), (1,), (2,)) or not np.isfinite(logits).all():
                raise ModelUnavailable("the model is not a cross-encoder")
            return logits[:, 1] - logits[:, 0] if logits.shape[1:] == (2,) else logits.reshape(-1)

        if not self._turn.acquire(timeout=timeout / 2):
            raise TimeoutError
        try:
            return in_runs(run, [self._network.tokens((query, text)) for text in texts])
        finally:
            self._turn.release()
