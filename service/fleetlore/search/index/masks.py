"""Narrows a read to the places that its filters may leave. `Searcher.fetch` checks each record again."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fleetlore.contract.arguments import PARTITION_TAG
from fleetlore.search.index import fields, layout, traits
from fleetlore.search.index.columns import Column, read_columns
from fleetlore.search.index.edit_log import UNKNOWN
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.postings import Mask
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.search.index.section import Section
from fleetlore.store.records import MILLION
from fleetlore.store.scopes import JOURNAL, Edit
from fleetlore.store.space import occurred_between
from fleetlore.store.windows import EARLIEST, LATEST

T = TypeVar("T")

# A merged entry is placed by its first time, and its contributions occurred on the same day.
_LONGEST_DAY = 26 * 3600 * MILLION
_FEW = 16
_READS_BEFORE_TIMES = 2  # a process that reads no more than this asks Redis for a narrow range instead


def buckets_for(filters: Filters) -> list[bytes]:
    """The index buckets that hold the tags and metadata fields which the filters name."""
    tags = [*(filters.tags or ()), *(filters.any_tags or ()), *(filters.not_tags or ())]
    return [
        *(layout.tag_hash(tag)[:2] for tag in tags),
        *(fields.field(f).bucket for f in filters.where or ()),
    ]


async def mask_for(searcher: Searcher, reader: IndexReader) -> Mask | None:
    filters, wanted = searcher.sieve.filters, searcher.sieve.wanted
    masks = await with_tags(reader, searcher.sieve.tags)
    if filters.any_tags:
        masks.append(await _with_any(reader, filters.any_tags))
    if filters.not_tags:
        masks.append(~await _with_any(reader, filters.not_tags) | await _shared(reader))
    if filters.where:
        masks += await _satisfying(reader, filters.where)
    costly = []
    if (wanted.since, wanted.latest) != (EARLIEST, LATEST):
        costly.append(partial(in_time, reader, wanted.since, wanted.latest))
    if wanted.author:
        costly.append(partial(_by_author, reader, wanted.author))
    # Redis can list a large scope's records of a short time. Among small scopes, an author leaves fewer.
    for read in costly if any(section.is_wide for section in reader.sections) else reversed(costly):
        if all(np.count_nonzero(each) > _FEW for each in masks):  # a few are fetched sooner than sifted
            masks.append(await read())
    if (as_of := wanted.as_of) is not None:
        masks.append(await _by(reader, reader.sections, traits.TIMES, lambda t: t.within(EARLIEST, as_of)))
    if not masks:
        return None
    for other in masks[1:]:
        masks[0] &= other
    for section in reader.sections:  # a record that moves during the read is let through at both its places
        masks[0][section.spare : section.stop] = True
        if section.left:
            masks[0][section.places_of(np.array([*section.left], np.int64))[0]] = True
            section.left &= {UNKNOWN}
    return masks[0]


async def with_tags(reader: IndexReader, tags: Sequence[str]) -> list[Mask]:
    """For each tag, the places that have it."""
    columns = await read_columns(reader.sections, [*map(_tag_column, tags)])
    packed = (b"".join([block for blocks in column for block in blocks]) for column in columns)
    return [np.unpackbits(np.frombuffer(bits, np.uint8)).view(np.bool_) for bits in packed]


def _tag_column(tag: str) -> Column[bytes]:
    term = layout.tag_hash(tag)

    def decode(string: bytes, size: int) -> bytes:
        return np.packbits(layout.having(term, string, size)).tobytes()

    return Column(("tag", term), term[:2], (Edit.gained, Edit.lost), decode, len)


async def _with_any(reader: IndexReader, tags: Sequence[str]) -> Mask:
    mask, *others = await with_tags(reader, tags)
    for other in others:
        mask |= other
    for section in reader.sections:
        if section.seen.name and PARTITION_TAG + section.seen.name in tags:
            mask[section.start : section.stop] = True
    return mask


async def _satisfying(reader: IndexReader, where: Mapping[str, Any]) -> list[Mask]:
    columns = await read_columns(reader.sections, [*map(fields.column_of, where)])
    pairs = zip(columns, map(fields.test_for, where.values()), strict=True)
    masks = [_mask(reader, reader.sections, column, test) for column, test in pairs]
    for mask, condition in zip(masks, where.values(), strict=True):
        tests = condition if isinstance(condition, dict) else {"in": [condition]}
        if "ne" in tests or None in tests.get("in", ()):
            mask |= await _shared(reader)
    return masks


async def _by_author(reader: IndexReader, author: str) -> Mask:
    signature = traits.signature_of(author)
    return await _by(reader, reader.sections, traits.AUTHORS, lambda a: a.including(signature))


async def _shared(reader: IndexReader) -> Mask:
    """The records with several statements. A statement may lack a label that its record is indexed by."""
    return await _by(reader, reader.sections, traits.TIMES, traits.Times.may_be_shared)


async def in_time(reader: IndexReader, since: int, until: int) -> Mask:
    listed, others = [], []
    for section in reader.sections:
        is_costly = len(section.blocks) > 2 and section.history.reads < _READS_BEFORE_TIMES
        if is_costly:
            scope = section.seen.id
            step = occurred_between(scope, since, until, _LONGEST_DAY * (scope == JOURNAL), 0, True)
            (numbers, is_wide), _ = await asyncio.gather(section.layer.space.run(step), section.note_losses())
            if not is_wide:
                listed += [place for n in numbers if (place := section.place_of(n)) is not None]
                continue
        others.append(section)
    mask = await _by(reader, others, traits.TIMES, lambda t: t.within(since, until))
    mask[listed] = True
    return mask


async def _by(
    reader: IndexReader, sections: Sequence[Section], column: Column[T], test: Callable[[T], Mask | bool]
) -> Mask:
    (values,) = await read_columns(sections, [column])
    return _mask(reader, sections, values, test)


def _mask(
    reader: IndexReader, sections: Sequence[Section], values: list[list[T]], test: Callable[[T], Mask | bool]
) -> Mask:
    mask = np.zeros(reader.size, np.bool_)
    for section, blocks in zip(sections, values, strict=True):
        rows = mask[section.start : section.stop].reshape(-1, section.block_size)
        for i, block in enumerate(blocks):
            if (passes := test(block)) is not False:
                rows[i] = passes
    return mask
