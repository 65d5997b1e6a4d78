"""What makes two facts one."""

import re
from collections.abc import Mapping

import orjson

from fleetlore.contract.arguments import Value
from fleetlore.memory.records import Content
from fleetlore.store.records import digest

# Paths, options, variables, code in backticks, joined words, letters beside digits, and inner capitals.
_IDENTIFIER = re.compile(r"^[-/$`_~]|\w[_./\\:@=]+\w|[^\W\d]\d|\d[^\W\d]|[a-z][A-Z]|[A-Z]{2}[a-z]")


def fact_content(text: str, key: str | None) -> Content:
    if key is None:
        return digest("n" + _plain(text)), {"text": text}
    return digest("k" + key), {"text": text, "key": key}


def variant_of(lookup: bytes, metadata: Mapping[str, Value] | None) -> bytes | None:
    """What finds a fact without a key when the first one with its words has other metadata."""
    return digest(lookup + orjson.dumps(metadata, option=orjson.OPT_SORT_KEYS)) if metadata else None


def _plain(text: str) -> str:
    """Without its spacing, its final stop, and the case of all but identifiers."""
    words = text.rstrip().removesuffix(".").removesuffix("。").split()
    if words and (rest := " ".join(words[1:])).islower() and words[0].isalpha() and words[0][1:].islower():
        return f"{words[0].lower()} {rest}"  # a plain sentence
    return " ".join([word if word.islower() or _IDENTIFIER.search(word) else word.lower() for word in words])
