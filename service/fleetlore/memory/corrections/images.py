"""Before-images: what an agent's correction or share replaced, kept so that a rollback can bring it back.

An image is a hidden record in the scope `UNDO`. It holds one aspect of a record as that was, and its tenure
ended with the change. Erasures find it like any record. It goes with its record, or after `undo_days`.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from fleetlore.memory.records import draft
from fleetlore.store.records import REPLACED_ID, Draft, Stored
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.statements import Packed, Statement, as_one, pack_statements

Aspect = Literal["text", "tags", "metadata", "contribution", "list", "pin", "credit"]


class Image(NamedTuple):
    aspect: str
    draft: Draft
    statements: list[Packed]


@script
def _read_images(id: str, first: int) -> list[Stored | None]:
    """A record's images from position `first` on, as many as fit in one reply."""


async def images_of(space: Space, id: str) -> list[Stored]:
    """A record's before-images, in the order of the changes that left them."""
    found: list[Stored | None] = []
    while page := await space.run(_read_images(id, len(found))):
        found += page
    return sorted(filter(None, found), key=lambda image: image.times["ended"])


def image_of(record: Stored, aspect: Aspect, changed: Sequence[Statement]) -> Image:
    """The image holds only `aspect`, so that erasing another aspect later leaves no copy here."""
    said = [
        each._replace(
            alias=None,
            text=each.text if aspect == "text" else "",
            tags=each.tags if aspect == "tags" else [],
            metadata=each.metadata if aspect == "metadata" else {},
        )
        for each in changed
    ]
    shown = as_one(said, record.text)
    body = {"text": shown.text, "aspect": aspect}
    new = draft((record.id.encode(), body), shown.author, shown.tags, shown.metadata)
    return Image(aspect, new, pack_statements(said, body) if record.statements else [])


def image_of_contribution(entry: Stored, part: Stored) -> Image:
    content = entry.id.encode(), {"text": part.text, "aspect": "contribution"}
    return Image(
        "contribution", draft(content, part.author, part.tags, part.metadata, id=REPLACED_ID + part.id), []
    )


def originals(image: Stored, statements: Sequence[Statement]) -> list[Statement | None]:
    """The image's copy of each statement, or None for a statement that was made after the change.

    A statement is known by its author and its time, or by being the only one that there was.
    """
    held = {(old.author, old.created): old for old in reversed(image.statements)}
    only = None if held else image.said[0]
    return [
        held.get((said.author, said.created), only) if said.created <= image.times["ended"] else None
        for said in statements
    ]
