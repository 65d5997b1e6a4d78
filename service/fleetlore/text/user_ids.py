"""Which user ids a label names: `ann`, `user:ann` and `/users/ann/plan` name "ann", and `ann-2` does not."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from fleetlore.contract.arguments import MAX_NAME

_PART = re.compile(r"[^:=/,;#?&\s](?:[^:=/,;#?&]*[^:=/,;#?&\s])?")
_OF_A_PERSON = re.compile(
    r"(?i)(?:user|customer|client|person|people|member|owner|account|patient|subject|u(?=id))"
    r"s?[ _.-]?(?:ids?)?\W*$"
)


def ids_named(label: object, field: str = "") -> Iterator[str]:
    """`field` is the name of the metadata that the label is the value of.

    A number or "default" could be anything, as in `floor:7`, so it counts only after a word for a person.
    """
    for text in {str(label), unquote(str(label))}:
        parts = list(_PART.finditer(text))
        for i, first in enumerate(parts):
            for last in parts[i : i + MAX_NAME]:
                if len(id := text[first.start() : last.end()]) > MAX_NAME:
                    break
                is_ambiguous = id.isdigit() or id == "default"
                before = text[max(0, first.start() - 20) : first.start()]
                if not is_ambiguous or _OF_A_PERSON.search(before) or _OF_A_PERSON.search(field):
                    yield id


def names(label: object, user: str, field: str = "") -> bool:
    text = str(label)
    return (user in text or "%" in text) and user in ids_named(text, field)
