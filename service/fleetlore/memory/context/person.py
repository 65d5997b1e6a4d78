"""What holds for a person whatever the task: their newest preferences, and the newest notes about them."""

from typing import Self

import numpy as np

from fleetlore.search.index import layout, traits
from fleetlore.search.index.columns import read_columns
from fleetlore.search.index.masks import with_tags
from fleetlore.search.index.newest import newest, position
from fleetlore.search.index.postings import Places
from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.searcher import Searcher
from fleetlore.store.records import View

_STANDING = {"preferences": 20, "about": 5}  # the most checkpoints of each topic
_READ_WITHOUT_TOPICS = 1000


class Standing:
    """It is made before the search, so that its records are fetched with the hits."""

    def __init__(self, logbook: Searcher, reader: IndexReader, queues: dict[str, Places]) -> None:
        self._logbook, self._reader, self._queues = logbook, reader, queues

    @classmethod
    async def expected(cls, logbook: Searcher) -> Self:
        reader, queues = await logbook.reader(), {}
        if logbook.scopes and logbook.has_topics:
            masks = await with_tags(reader, [*map(layout.topic_tag, _STANDING)])
            ((blocks,),) = await read_columns(reader.sections, [traits.TIMES])
            times = np.concatenate([block.first for block in blocks])
            for (topic, most), mask in zip(_STANDING.items(), masks, strict=True):
                (places,) = mask.nonzero()
                queues[topic] = places[times[places].argsort(kind="stable")[::-1]].astype(np.int32)
                logbook.expect(reader.records_at(queues[topic][:most]))
        return cls(logbook, reader, queues)

    async def views(self) -> list[View]:
        views = [] if self._logbook.has_topics else await newest(self._logbook, _READ_WITHOUT_TOPICS)
        for topic, queue in self._queues.items():
            count = _STANDING[topic]
            while len(queue) and len(_of(topic, views)) < _STANDING[topic]:  # some may be sensitive
                views += filter(None, await self._logbook.fetch(self._reader.records_at(queue[:count])))
                queue, count = queue[count:], 2 * count
        views.sort(key=position, reverse=True)
        return [view for topic, most in _STANDING.items() for view in _of(topic, views)[:most]]


def _of(topic: str, views: list[View]) -> list[View]:
    return [view for view in views if view.record.body["topic"] == topic]
