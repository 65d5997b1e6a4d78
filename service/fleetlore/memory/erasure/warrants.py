"""The warrants that hold a phrase. Their text goes, and their verdicts stay."""

from collections.abc import AsyncIterator
from functools import partial
from itertools import groupby

import orjson

from fleetlore.store.credit import Warrant, Warrants
from fleetlore.store.records import Stored
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.text.phrases import holds


@script
def _read_warrants(scope_id: Scope, ids: list[str]) -> list[Warrants]:
    """The warrants of each id in turn, as many as fit in one reply."""


@script
def _drop_warrants(receipt: str, id: str, texts: list[bytes]) -> None: ...


async def read_warrants(space: Space, records: list[Stored]) -> AsyncIterator[tuple[str, list[Warrant]]]:
    """The id and the warrants of each record that has warrants."""
    for scope, run in groupby(records, lambda record: record.scope):
        ids = [record.id for record in run]
        for id, kept in zip(ids, await space.run_for_all(partial(_read_warrants, scope), ids), strict=True):
            if kept:
                yield id, kept.listed()


async def warrants_holding(
    space: Space, phrases: list[str], records: list[Stored]
) -> AsyncIterator[tuple[str, list[Warrant]]]:
    async for id, kept in read_warrants(space, records if phrases else []):
        if found := [each for each in kept if holds(phrases, [each.text])]:
            yield id, found


async def forget_warrants(space: Space, receipt: str, phrases: list[str], records: list[Stored]) -> bool:
    """Erases these records' warrants that hold a phrase. Says whether it found any."""
    had_some = False
    async for id, found in warrants_holding(space, phrases, records):
        await space.run(_drop_warrants(receipt, id, [orjson.dumps(each.text) for each in found]))
        had_some = True
    return had_some
