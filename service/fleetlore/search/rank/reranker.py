"""Runs a process's cross-encoder off the event loop, and stops asking it for a while after it fails."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache

import numpy as np
from pydantic import SecretStr

from fleetlore.contract.settings import ModelSettings
from fleetlore.search.lexical.bm25 import NEIGHBOUR_SHARE, Scores
from fleetlore.search.rank.top_k import Match
from fleetlore.search.semantic.embedding.embedder import RETRY_SECONDS, Choice
from fleetlore.search.semantic.embedding.source import ModelUnavailable, RequestFailed
from fleetlore.store.connection import Store
from fleetlore.store.records import Stored

CANDIDATES = 50
# What one unit of the model's logit adds to relevance.
_WEIGHT, _LOWEST, _HIGHEST = 0.1, -12.0, 12.0
_TIMEOUT = 2.5
_MAX_CHARACTERS = 2000
_log = logging.getLogger("fleetlore")

# A logit for each text, given a query and some seconds. It blocks, and raises TimeoutError if it is busy.
Score = Callable[[str, list[str], float], Scores]


class Reranker:
    """One model, shared by every store and event loop in the process."""

    def __init__(self, name: str, url: SecretStr | None, key: SecretStr | None) -> None:
        self._name, self._url, self._key = name, url, key
        self._loading: Future[Score | None] | None = None
        self._lock = threading.Lock()
        self._first_tried = self._rests_until = 0.0

    async def is_ready(self) -> bool:
        """A reader waits for the model only in the first moments after the process asks for it."""
        if time.monotonic() < self._rests_until:
            return False
        loading = self._load()
        if not loading.done() and (wait := self._first_tried + _TIMEOUT - time.monotonic()) > 0:
            await asyncio.wait([asyncio.wrap_future(loading)], timeout=wait)
        return loading.done() and loading.result() is not None

    async def rerank(self, query: str, matches: list[Match]) -> bool:
        """Changes their relevance, and says whether it could."""
        loading = self._load()
        if not (matches and loading.done() and (score := loading.result())):
            return False
        texts = [_passage(match.view.record) for match in matches]
        try:
            async with asyncio.timeout(_TIMEOUT):
                logits = await asyncio.to_thread(score, query[-_MAX_CHARACTERS:], texts, _TIMEOUT)
        except TimeoutError:
            return False
        except RequestFailed as error:  # one space's text must not cost the others their reranking
            _log.warning("A recall was not reranked: %s.", error)
            return False
        except ModelUnavailable as error:
            self._fail(error)
            return False
        for match, logit in zip(matches, np.clip(logits, _LOWEST, _HIGHEST).tolist(), strict=True):
            match.relevance += _WEIGHT * (logit - _LOWEST)
        _lift_neighbours(matches)
        return True

    def _load(self) -> Future[Score | None]:
        with self._lock:
            failed = self._loading and self._loading.done() and not self._loading.result()
            if self._loading is None or (failed and time.monotonic() >= self._rests_until):
                self._first_tried = self._first_tried or time.monotonic()
                self._loading = Future()
                self._loading.set_running_or_notify_cancel()  # so that no waiter can cancel it
                # A daemon, since a download must not keep the process from ending.
                threading.Thread(target=self._prepare, args=[self._loading], daemon=True).start()
            return self._loading

    def _prepare(self, loading: Future[Score | None]) -> None:
        score = None
        try:
            score = self._open()
        except ModelUnavailable as error:
            self._fail(error)
        finally:
            if score is None:  # the model's library may raise an error of its own
                self._rests_until = time.monotonic() + RETRY_SECONDS
            loading.set_result(score)

    def _open(self) -> Score:
        if self._url:
            from fleetlore.search.semantic.reranking.endpoint import Endpoint

            key = self._key.get_secret_value() if self._key else None
            return Endpoint(self._url.get_secret_value(), self._name, key).score
        try:
            from fleetlore.search.semantic.reranking.local import CrossEncoder
        except ImportError:
            raise ModelUnavailable("install fleetlore[semantic], or set FLEETLORE_RERANK_URL") from None
        return CrossEncoder(self._name).score

    def _fail(self, error: ModelUnavailable) -> None:
        self._rests_until = time.monotonic() + (error.retry_after or RETRY_SECONDS)
        _log.warning("Recall is not reranked for now: %s.", error)


def _lift_neighbours(matches: list[Match]) -> None:
    """The model reads each record alone, so it cannot see that one answers the one before it."""
    own = {(m.view.space, m.view.record.scope, m.view.record.number): (m, m.relevance) for m in matches}
    for (space, scope, number), (later, second) in own.items():
        if later.view.record.has("follows") and (space, scope, number - 1) in own:
            earlier, first = own[space, scope, number - 1]
            earlier.relevance = max(earlier.relevance, first + NEIGHBOUR_SHARE * (second - first))
            later.relevance = max(later.relevance, second + NEIGHBOUR_SHARE * (first - second))


def _passage(record: Stored) -> str:
    key = record.body.get("key")
    return (f"{key.replace('_', ' ')}: {record.text}" if key else record.text)[:_MAX_CHARACTERS]


_shared = lru_cache(maxsize=8)(Reranker)


async def ready_for(store: Store) -> Reranker | None:
    choice = store.state(Choice)
    settings = choice.settings = choice.settings or ModelSettings.load()
    reranker = _shared(settings.rerank_model, settings.rerank_url, settings.rerank_key)
    return reranker if await reranker.is_ready() else None
