"""Each record's level of credit, as a process keeps it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fleetlore.search.index.section import Copy, Section, places_among, read_strings
from fleetlore.store import keys
from fleetlore.store.scopes import Edit

_LEVELS = keys.PARTS["levels"].encode()


class Levels(NamedTuple):
    """The credit levels from place `origin` on. Both ends hold 0, which places out of range read."""

    held: NDArray[np.uint8]
    highest: int  # none is above it
    origin: int = -1

    def at(self, places: NDArray[np.integer]) -> NDArray[np.uint8]:
        indices: NDArray[np.intp] = np.subtract(places, self.origin, dtype=np.intp)
        return self.held.take(indices, mode="clip")


async def read_levels(sections: Sequence[Section]) -> Levels | None:
    """None if no record has credit. The log has each new level, so only new blocks are read."""
    copies = [section.recall("levels") for section in sections]
    missing = [_missing(section, copy) for section, copy in zip(sections, copies, strict=True)]
    strings = await read_strings(sections, [key for some in missing for key in some.values()])
    credited = [
        (section, levels)
        for section, copy, named in zip(sections, copies, missing, strict=True)
        if (levels := _present(section, copy, {block: strings[key] for block, key in named.items()})).highest
    ]
    if len(credited) < 2:
        return next((levels._replace(origin=section.start - 1) for section, levels in credited), None)
    held = np.zeros(sections[-1].stop + 2, np.uint8)
    for section, levels in credited:
        held[section.start + 1 : section.stop + 1] = levels.held[1:-1]
    return Levels(held, max(levels.highest for _, levels in credited))


def _missing(section: Section, copy: Copy | None) -> dict[int, bytes]:
    if copy and copy.stamp.blocks == section.blocks:
        return {}
    blocks = sorted(set(section.blocks).difference(copy.stamp.blocks if copy else ()))
    return dict(zip(blocks, section.keys(blocks, _LEVELS), strict=True))


def _present(section: Section, copy: Copy | None, read: Mapping[int, bytes]) -> Levels:
    levels: Levels | None = copy.value if copy else None
    size, edits = section.block_size, copy and section.edits(copy.stamp, Edit.level)
    if copy and levels and copy.stamp.blocks == section.blocks:
        if copy.stamp.position >= section.stamp.position:
            return levels
        held, highest = levels.held.copy() if edits else levels.held, levels.highest
    else:
        blocks = (
            dict(zip(copy.stamp.blocks, levels.held[1:-1].reshape(-1, size), strict=True))
            if copy and levels
            else {}
        )
        parts = [blocks[b].tobytes() if b in blocks else read[b].ljust(size, b"\0") for b in section.blocks]
        held = np.frombuffer(bytearray().join([b"\0", *parts, b"\0"]), np.uint8)
        highest = int(held.max())
    if edits:
        latest = dict(zip(edits.numbers.tolist(), edits.levels.tolist(), strict=True))
        places, known = places_among(section.blocks, size, np.array([*latest]))
        held[places + 1] = np.array([*latest.values()])[known]
        highest = max(highest, *latest.values())
    section.keep("levels", levels := Levels(held, highest), held.nbytes)
    return levels
