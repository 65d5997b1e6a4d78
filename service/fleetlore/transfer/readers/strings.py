"""A JSON list of strings. Each is a fact, or a learning if the file is named for lessons."""

from collections.abc import Iterator

from fleetlore.transfer import lines
from fleetlore.transfer.readers import markdown
from fleetlore.transfer.readers.entries import Found, Reading, Skipped
from fleetlore.transfer.readers.objects import Text, json_objects
from fleetlore.transfer.readers.parts import Part, Passage


def read(reading: Reading) -> Iterator[Found]:
    is_lessons = markdown.LESSONS.search(reading.source.path.stem)
    return markdown.records(reading, _passages(reading), lines.Learning if is_lessons else lines.Fact)


def _passages(reading: Reading) -> Iterator[Passage | Skipped]:
    for found in json_objects(reading):
        if not isinstance(found, Skipped) and isinstance(found[1], Text):
            yield Passage(found[0], [Part(found[0], "prose", found[1]["memory"].strip())], [])
        else:
            yield Skipped(found[0], "it is not a string")
