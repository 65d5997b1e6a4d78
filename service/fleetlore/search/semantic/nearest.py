"""Finds the records that are near a query in meaning, or says why it cannot."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from fleetlore.contract.recall import WhyLexical
from fleetlore.search.index import cache
from fleetlore.search.index.postings import Places, distinct
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.index.section import Section
from fleetlore.search.index.survey import Layer
from fleetlore.search.lexical import bm25
from fleetlore.search.lexical.relevance import Relevance
from fleetlore.search.semantic import binary_vectors
from fleetlore.search.semantic.binary_vectors import BinaryVectors
from fleetlore.search.semantic.embedding.embedder import Signature, embedder_of, unit
from fleetlore.search.semantic.embedding.source import ModelUnavailable, Vectors
from fleetlore.store.scopes import Edit, Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Refusal, together

# Without vector sets, a query reads all vectors of up to SCAN_LIMIT records. For up to SIGNS_LIMIT, a process
# reads them once and caches their signs.
SCAN_LIMIT, SIGNS_LIMIT = 10_000, 1_000_000
_PICK_LIMIT = 2048  # a filter that leaves no more than this is searched exactly
_FEWEST_SIGNED = 1024  # and so is a smaller scope
_BY_WORDS = 128  # the best matches by words have their closeness measured too
_PICKS_A_SCRIPT = 1024
_FIRST_COUNT, _LAST_COUNT = 256, 4096
_SIGNS_MARGIN = 2  # since they give the nearest only roughly
_TIMEOUT = 2.5

_by_number = BeforeValidator(lambda flat: (flat[::2], flat[1::2]))


class VectorState(NamedTuple):
    """Whose vectors a space holds."""

    probe: bytes
    adopted: bytes  # when the model was adopted, which shows whether it has changed since
    form: str
    waiting: int  # about how many of the scopes' records have none yet


@script
def _vector_state(scope_ids: list[Scope]) -> VectorState | None: ...


@script
def _nearest(
    model: bytes, scope_id: Scope, vector: bytes, most: int
) -> Annotated[tuple[list[int], list[float]], _by_number]:
    """Records' numbers, nearest first, and their similarities from 0 to 1."""


@script
def _read_vectors(
    model: bytes, scope_id: Scope, cursor: bytes | None, numbers: list[bytes]
) -> tuple[bytes, Annotated[tuple[list[int], list[bytes]], _by_number]]:
    """A page of a scope's vectors, or with no cursor those of some records."""


@script
def _recheck_model() -> None:
    """Asks a worker to check that the space's vectors are from its model."""


class Nearness:
    """One query's search by meaning, among the places that `mask` leaves."""

    def __init__(self, searcher: Searcher, reader: IndexReader, mask: NDArray[np.bool_] | None) -> None:
        self.why_lexical: WhyLexical | None = "off"
        self.unembedded = 0
        self.closeness: bm25.Scores | None = None  # at every place
        self.horizon = 0.0  # the most closeness that a record beyond the search so far can have
        self.asked: tuple[NDArray[np.float32], float] | None = None  # the vector, and an unrelated cosine
        self._searcher, self._reader, self._mask = searcher, reader, mask
        self._count = _FIRST_COUNT
        self._states: dict[Layer, VectorState] = {}  # of the spaces that can be searched by meaning

    async def search(self, query: str, by_words: Relevance) -> None:
        self._by_words = by_words
        try:
            embedder = embedder_of(self._searcher.space.store)
            self._vector, signature = await embedder.embed_query(query, _TIMEOUT)
        except ModelUnavailable:
            self.why_lexical = "model_unavailable"
            return
        self.asked = (self._vector, signature.unrelated) if self._vector.any() else None
        self._unrelated = signature.unrelated
        layers = [layer for layer in self._searcher.layers.values() if layer.rules.policy.semantic]
        reasons = await together([self._check(layer, signature) for layer in layers])
        if self._states:
            await self._measure()
        else:
            self.why_lexical = reasons[0]

    async def _check(self, layer: Layer, signature: Signature) -> WhyLexical | None:
        """Notes a space's vectors if they are from the query's model, or says why they are of no use."""
        scopes = [scope for scope in self._searcher.scopes if scope.space == layer.space.name]
        state = await layer.space.run(_vector_state([scope.id for scope in scopes]))
        self.unembedded += state.waiting if state else sum(scope.records for scope in scopes)
        if not state:
            return "not_embedded"
        if not signature.matches(state.probe):
            await layer.space.run(_recheck_model())
            return "other_model"
        self._states[layer] = state
        return None

    async def widen(self) -> None:
        """Looks beyond the horizon."""
        self._count *= 4
        await self._measure()

    @property
    def _sections(self) -> list[Section]:
        return [section for section in self._reader.sections if section.layer in self._states]

    async def _measure(self) -> None:
        sections, mask = self._sections, self._mask
        records = sum(section.seen.records for section in sections)
        has_sets = all(state.form == "set" for state in self._states.values())
        self.why_lexical, self.horizon = None, 0.0
        self.closeness = np.zeros(self._reader.size, np.float32)
        can_sign = (
            records <= SIGNS_LIMIT
            and 2 * binary_vectors.size_of(records, len(self._vector)) <= cache.shared().limit
        )
        most = _PICK_LIMIT if has_sets or can_sign else SCAN_LIMIT
        try:
            if not self._vector.any():
                self.why_lexical = "model_unavailable"  # it declined this query
            elif mask is not None and (few := self._reader.places_in(mask, most)) is not None:
                await self._pick(few)
            elif has_sets:
                await asyncio.gather(*(self._nearest(section) for section in sections))
            elif can_sign or records <= SCAN_LIMIT:
                signed = [s for s in sections if can_sign and s.seen.records >= _FEWEST_SIGNED]
                await asyncio.gather(*(self._by_signs(s) if s in signed else self._scan(s) for s in sections))
            else:
                self.why_lexical = "too_many_records"
        except Refusal:  # the model was changed during the read
            self.why_lexical = "not_embedded"
        if self.why_lexical:
            self.closeness, self.horizon = None, 0.0

    async def _nearest(self, section: Section) -> None:
        model, vector = self._states[section.layer].adopted, self._vector.astype("<f4").tobytes()
        numbers, similarities = await section.layer.space.run(
            _nearest(model, section.seen.id, vector, self._count)
        )
        closeness = self._note(section, numbers, 2 * np.array(similarities, np.float32) - 1)
        if len(closeness) == self._count < _LAST_COUNT:
            self.horizon = max(self.horizon, float(closeness.min()))

    async def _by_signs(self, section: Section) -> None:
        async with section.history.lock:  # so that queries which come together wait for one scan
            held = await self._present_signs(section)
        if held:
            mask = None if self._mask is None else self._mask[section.start : section.stop]
            nearest = held.nearest(self._vector, count := _SIGNS_MARGIN * self._count, mask) + section.start
            places, scores = self._by_words.leaders(_BY_WORDS, self._mask)
            best = places[bm25.best_of(scores, _BY_WORDS)]
            await self._pick(
                distinct(np.append(nearest, best[(best >= section.start) & (best < section.stop)]))
            )
            if self.closeness is not None and len(nearest) == count and self._count < _LAST_COUNT:
                self.horizon = max(self.horizon, float(self.closeness[nearest].min()))

    async def _present_signs(self, section: Section) -> BinaryVectors | None:
        """The cached signs, brought up to date. None after a full read, which has set `closeness` too."""
        name, held = ("signs", self._states[section.layer].adopted), None
        if copy := section.recall(name):
            held = copy.value.over(section.blocks)
            edited = [*section.edited(copy.stamp, [Edit.vector, Edit.lost])]
            pages = [page async for page in self._pages(section, edited)]
            if edited:
                held.drop(edited)
            for page in pages:
                held.put(*page)
        else:
            async for numbers, vectors in self._pages(section):
                self._compare(section, numbers, vectors)
                held = held or BinaryVectors(
                    section.blocks, section.block_size, vectors.sum(axis=0) / (len(vectors) + 16)
                )
                held.put(numbers, vectors)
        if held:
            section.keep(name, held, held.size)
        return held if copy else None

    async def _scan(self, section: Section) -> None:
        async for page in self._pages(section):
            self._compare(section, *page)

    async def _pick(self, places: Places) -> None:
        for section in self._sections:
            async for page in self._pages(section, section.numbers_at(places)):
                self._compare(section, *page)

    async def _pages(
        self, section: Section, wanted: list[int] | None = None
    ) -> AsyncIterator[tuple[list[int], Vectors]]:
        """The vectors of some records, or of all."""
        cursor, left = b"0" if wanted is None else None, [b"%d" % number for number in wanted or ()]
        while cursor or left:
            step, left = (
                _read_vectors(
                    self._states[section.layer].adopted, section.seen.id, cursor, left[:_PICKS_A_SCRIPT]
                ),
                left[_PICKS_A_SCRIPT:],
            )
            cursor, (numbers, found) = await section.layer.space.run(step)
            cursor = None if cursor == b"0" else cursor
            if numbers:
                yield (
                    numbers,
                    unit(
                        np.frombuffer(b"".join(found), np.int8).reshape(len(numbers), -1).astype(np.float32)
                    ),
                )

    def _compare(self, section: Section, numbers: list[int], vectors: Vectors) -> None:
        self._note(section, numbers, np.einsum("ij,j->i", vectors, self._vector))

    def _note(self, section: Section, numbers: list[int], cosines: bm25.Scores) -> bm25.Scores:
        closeness = bm25.closeness(cosines, self._unrelated)
        places, known = section.places_of(np.array(numbers, np.int64))
        if self.closeness is not None:
            self.closeness[places] = closeness[known]
        return closeness
