"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face hub."""

from collections.abc import Callable

import numpy as np
import orjson
from numpy.typing import NDArray

from fleetlore.search.semantic.embedding.network import POOLING, Network, Tokens, in_runs
from fleetlore.search.semantic.embedding.source import ModelUnavailable, Vectors

_POOLED = "sentence_embedding"  # the output of a graph that does its own pooling

# Each takes the states of one text's tokens. In this order, sentence-transformers joins those that are set.
_MODES: dict[str, Callable[[Vectors], NDArray[np.floating]]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, axis=0, weights=range(1, len(states) + 1)),
    "lasttoken": lambda states: states[-1],
}


class LocalModel:
    is_fixed = True

    def __init__(self, name: str) -> None:
        self._network = network = Network(name)
        self._output = _POOLED if _POOLED in network.outputs else None
        try:
            file = network.folder / POOLING
            self._modes = [
                _MODES[mode] for mode in _modes(orjson.loads(file.read_bytes()) if file.is_file() else {})
            ]
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise ModelUnavailable(f"the {POOLING} of {name} names no known pooling") from None

    def embed(self, texts: list[str], timeout: float) -> Vectors:
        return in_runs(self._run, [self._network.tokens(text) for text in texts])

    def _run(self, texts: list[Tokens]) -> Vectors:
        states = self._network.run(texts, self._output)
        if states.ndim != 3:
            return states
        pooled = [
            np.concatenate([mode(row[: len(text.ids)]) for mode in self._modes])
            for row, text in zip(states, texts, strict=True)
        ]
        return np.asarray(pooled, np.float32)


def _modes(settings: dict[str, str | list[str]]) -> list[str]:
    """The pooling modes. A model's settings either name them, or have a switch for each."""
    if named := settings.get("pooling_mode"):
        return [named] if isinstance(named, str) else named
    switches = ((mode, f"pooling_mode_{mode}{end}") for mode in _MODES for end in ("", "_token", "_tokens"))
    return [mode for mode, switch in switches if settings.get(switch)] or ["mean"]
