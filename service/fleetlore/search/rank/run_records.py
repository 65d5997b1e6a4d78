"""Finds the records that runs named. Like runs name the same few, so their places are cached."""

from collections import defaultdict
from typing import NamedTuple

from fleetlore.search.index.reader import IndexReader
from fleetlore.search.index.section import Section
from fleetlore.search.index.survey import Layer
from fleetlore.store.runs import find_successors, split_name
from fleetlore.store.scopes import Edit
from fleetlore.store.space import together

_MOST_KEPT, _BYTES_EACH = 20_000, 240

_Known = dict[str, tuple[int, int]]  # by name, a record's number and when it last got new text


class Present(NamedTuple):
    place: int
    reworded: int
    name: str  # which a run would give it now


async def find_present(reader: IndexReader, names: list[str]) -> dict[str, Present]:
    """Skips the records that this read does not see."""
    known, present = {section: _known_in(section) for section in reader.sections}, dict[str, Present]()
    for section, records in known.items():
        for name in records.keys() & names:
            number, reworded = records[name]
            if (place := section.place_of(number)) is not None:
                present[name] = Present(place, reworded, name)

    layers, asked = {each.layer.suffix: each.layer for each in known}, defaultdict[Layer, list[str]](list)
    for id, suffix in (split_name(name) for name in names if name not in present):
        if suffix in layers:
            asked[layers[suffix]].append(id)
    replies = await together([layer.space.run(find_successors(ids)) for layer, ids in asked.items()])
    for (layer, ids), successors in zip(asked.items(), replies, strict=True):
        for id, now in zip(ids, successors, strict=True):
            if now and (place := reader.place_of(layer.space.name, now.scope, now.number)) is not None:
                present[id + layer.suffix] = Present(place, now.reworded, now.id + layer.suffix)
                if now.id == id:  # a merge can be undone without a trace in the entry's scope
                    known[reader.section_at(place)][id + layer.suffix] = now.number, now.reworded
    for section, records in known.items():
        if records:
            section.keep(("run records", section.layer.suffix), records, _BYTES_EACH * len(records))
    return present


def _known_in(section: Section) -> _Known:
    """The log of edits notes a loss whenever a number stops standing for one id and text."""
    if not (copy := section.recall(("run records", section.layer.suffix))) or len(copy.value) > _MOST_KEPT:
        return {}
    known: _Known = copy.value
    if left := section.edited(copy.stamp, [Edit.lost]):
        return {name: record for name, record in known.items() if record[0] not in left}
    return known
