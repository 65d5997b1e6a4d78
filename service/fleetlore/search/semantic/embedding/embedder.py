"""Runs a process's model off the event loop.

A request that fails may be one space's fault. The model is left alone only if it then fails the probes too.
"""

import asyncio
import logging
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pydantic import SecretStr

from fleetlore.contract.settings import ModelSettings
from fleetlore.search.semantic.embedding.source import (
    Model,
    ModelUnavailable,
    RequestFailed,
    Throttled,
    Vectors,
)
from fleetlore.store.connection import Store

RETRY_SECONDS = 30.0
_LOAD_TIMEOUT = 10.0
_MAX_CHARACTERS = 2000
_SAME_MODEL = 0.995
# The first sentence's vector tells models apart. Together they show how alike a model finds unrelated texts.
_PROBES = [
    "The night train to the coast leaves from platform 4.",
    "Whisk two eggs with sugar until pale.",
    "Interest rates stayed flat this quarter.",
    "Why does the compiler reject this function?",
    "She plays the cello in a small orchestra.",
    "Glaciers carve deep valleys over centuries.",
    "The court dismissed the appeal.",
    "Take one tablet daily for high blood pressure.",
]
_log = logging.getLogger("fleetlore")


def quantize(vector: Vectors) -> bytes:
    """One byte a dimension. Only the direction is kept."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Signature:
    """What a model makes of the probes. It knows a model by its answers, whatever its name."""

    probe: Vectors
    unrelated: float  # the usual cosine of two unrelated texts

    def matches(self, quantized: bytes) -> bool:
        other = unit(np.frombuffer(quantized, np.int8).astype(np.float32))
        return other.shape == self.probe.shape and float(other @ self.probe) >= _SAME_MODEL


def _sign(model: Model, timeout: float = _LOAD_TIMEOUT) -> Signature:
    probes = unit(model.embed(_PROBES, timeout))
    if not probes.any(axis=1).all():
        raise ModelUnavailable("the model gave an empty vector")
    return Signature(probes[0], float((probes @ probes.T)[np.triu_indices(len(probes), 1)].mean()))


class Embedder:
    """One model, shared by every store and event loop in the process."""

    def __init__(self, name: str, url: SecretStr | None, key: SecretStr | None) -> None:
        self._name, self._url, self._key = name, url, key
        self._model: Model | None = None
        self._signature: Signature | None = None  # None until the model has answered, and after it fails
        self._loading: Future[None] | None = None
        self._lock = threading.Lock()
        self._first_tried = self._failed = self._quiet_until = 0.0

    async def embed_query(self, text: str, timeout: float) -> tuple[Vectors, Signature]:
        """A reader waits for the model only in the first moments after the process asks for it."""
        loading = self._load()
        await _wait(loading, self._first_tried + timeout - time.monotonic())
        vectors, signature = await asyncio.to_thread(self._embed, [text], timeout)
        return vectors[0], signature

    async def embed_records(self, texts: list[str], timeout: float) -> tuple[Vectors, Signature]:
        await _wait(self._load(), timeout)
        return await asyncio.to_thread(self._embed, texts, timeout)

    def _embed(self, texts: list[str], timeout: float) -> tuple[Vectors, Signature]:
        model, signature = self._model, self._signature
        if (wait := self._quiet_until - time.monotonic()) > 0:
            raise ModelUnavailable("the endpoint asked for a pause", wait)
        if model is None or signature is None:
            raise ModelUnavailable("the model is not ready")
        texts = [text[:_MAX_CHARACTERS] for text in texts]
        probes = [] if model.is_fixed and texts else _PROBES[:1]
        try:
            vectors = unit(model.embed([*probes, *texts], timeout))
        except ModelUnavailable as error:
            if error.retry_after:
                self._pause(error, error.retry_after)
                raise
            with self._lock:
                self._begin_probing(min(timeout, _LOAD_TIMEOUT))
            if isinstance(error, Throttled):
                raise
            raise RequestFailed(str(error)) from None
        return vectors[len(probes) :], self._confirm(model, signature, vectors[0]) if probes else signature

    def _confirm(self, model: Model, signature: Signature, probe: Vectors) -> Signature:
        """The signature of the model that gave `probe`."""
        try:
            if not probe.any() or not signature.matches(quantize(probe)):
                signature = self._signature = _sign(model)
                if not probe.any() or not signature.matches(quantize(probe)):
                    raise ModelUnavailable("the model's answers keep changing")
        except ModelUnavailable as error:
            self._fail(error)
            raise
        return signature

    def _load(self) -> Future[None]:
        with self._lock:
            rests_until = (
                self._quiet_until if self._quiet_until > self._failed else self._failed + RETRY_SECONDS
            )
            if self._loading is None or (self._signature is None and time.monotonic() >= rests_until):
                return self._begin_probing(_LOAD_TIMEOUT)
            return self._loading

    def _begin_probing(self, timeout: float) -> Future[None]:
        """Needs the lock."""
        if self._loading is None or self._loading.done():
            self._first_tried = self._first_tried or time.monotonic()
            self._loading = Future()
            self._loading.set_running_or_notify_cancel()  # so that no waiter can cancel it
            # A daemon, since a download must not keep the process from ending.
            threading.Thread(target=self._prepare, args=[self._loading, timeout], daemon=True).start()
        return self._loading

    def _prepare(self, loading: Future[None], timeout: float) -> None:
        self._failed = time.monotonic()  # in case the model's library raises an error of its own
        try:
            self._model = self._model or self._open()
            self._signature = _sign(self._model, timeout)
        except ModelUnavailable as error:
            self._fail(error)
        finally:
            loading.set_result(None)

    def _open(self) -> Model:
        if self._url:
            from fleetlore.search.semantic.embedding.endpoint import Endpoint

            key = self._key.get_secret_value() if self._key else None
            return Endpoint(self._url.get_secret_value(), self._name, key)
        try:
            from fleetlore.search.semantic.embedding.local import LocalModel
        except ImportError:
            raise ModelUnavailable("install fleetlore[semantic], or set FLEETLORE_EMBEDDING_URL") from None
        return LocalModel(self._name)

    def _fail(self, error: ModelUnavailable) -> None:
        self._signature, self._failed = None, time.monotonic()
        self._pause(error, error.retry_after or 0)

    def _pause(self, error: ModelUnavailable, seconds: float) -> None:
        """The time that an endpoint asks for takes the place of the usual rest."""
        if seconds:
            self._quiet_until = time.monotonic() + seconds
        _log.warning("Recall is lexical for now: %s.", error)


async def _wait(loading: Future[None], seconds: float) -> None:
    if seconds > 0 and not loading.done():
        await asyncio.wait([asyncio.wrap_future(loading)], timeout=seconds)


_shared = lru_cache(maxsize=8)(Embedder)


class Choice:
    """The settings that name a store's model, where they are not the environment's."""

    settings: ModelSettings | None = None


def embedder_of(store: Store) -> Embedder:
    choice = store.state(Choice)
    settings = choice.settings = choice.settings or ModelSettings.load()
    return _shared(settings.embedding_model, settings.embedding_url, settings.embedding_key)
