"""What holds for a person whatever the task: their newest preferences, and the newest notes about them."""

import numpy as np

from fleetlore.search.index import layout, traits
from fleetlore.search.index.columns import read_columns
from fleetlore.search.index.masks import with_tags
from fleetlore.search.index.newest import newest, position
from fleetlore.search.index.searcher import Searcher
from fleetlore.store.records import View

_STANDING = {"preferences": 20, "about": 5}  # the most checkpoints of each topic
_READ_WITHOUT_TOPICS = 1000


async def standing_in(logbook: Searcher) -> list[View]:
    if not logbook.scopes:
        return []
    views = await _by_topic(logbook) if logbook.has_topics else await newest(logbook, _READ_WITHOUT_TOPICS)
    views.sort(key=position, reverse=True)
    return [view for topic, most in _STANDING.items() for view in _of(topic, views)[:most]]


async def _by_topic(logbook: Searcher) -> list[View]:
    reader = await logbook.reader()
    masks = await with_tags(reader, [*map(layout.topic_tag, _STANDING)])
    ((blocks,),) = await read_columns(reader.space, reader.sections, [traits.TIMES])
    times, queues = np.concatenate([block.first for block in blocks]), {}
    for topic, mask in zip(_STANDING, masks, strict=True):
        (places,) = mask.nonzero()
        queues[topic] = places[times[places].argsort(kind="stable")[::-1]]
    views: list[View] = []
    wanted = dict(_STANDING)
    while len(places := np.concatenate([queues[topic][:count] for topic, count in wanted.items()])):
        views += filter(None, await logbook.fetch(reader.records_at(places.astype(np.int32))))
        for topic, count in wanted.items():  # some may have been sensitive
            queues[topic] = queues[topic][count:]
            wanted[topic] = 2 * count * (len(_of(topic, views)) < _STANDING[topic])
    return views


def _of(topic: str, views: list[View]) -> list[View]:
    return [view for view in views if view.record.body["topic"] == topic]
