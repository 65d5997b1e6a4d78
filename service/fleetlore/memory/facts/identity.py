"""What makes two facts one."""

import re
from collections.abc import Mapping
from itertools import compress, count
from operator import ne

import orjson

from fleetlore.contract.arguments import Value
from fleetlore.memory.records import Content, FactBody
from fleetlore.store.records import digest
from fleetlore.text.similarity.wording import UNIT
from fleetlore.text.terms.memo import Memo

# Paths, options, variables, code in backticks, joined words, letters beside digits, and inner capitals.
_IDENTIFIER = re.compile(r"^[-/$`_~]|\w[_./\\:@=]+\w|[^\W\d]\d|\d[^\W\d]|[a-z][A-Z]|[A-Z]{2}[a-z]")
_FOLDED = Memo[str, str](
    lambda word: word if word.islower() or _IDENTIFIER.search(word) else word.lower(), 50_000
)


def fact_content(text: str, key: str | None) -> Content:
    if key is None:
        return digest("n" + _plain(text)), FactBody(text=text)
    return digest("k" + key), FactBody(text=text, key=key)


def variant_of(lookup: bytes, metadata: Mapping[str, Value] | None) -> bytes | None:
    """What finds a fact without a key when the first one with its words has other metadata."""
    return digest(lookup + orjson.dumps(metadata, option=orjson.OPT_SORT_KEYS)) if metadata else None


def lookup_in_format_2(text: str) -> bytes:
    """Format 2 ignored the case of units, so 5 MB and 5 Mb had one lookup."""
    return digest("n" + _plain(text, with_units=False))


def _plain(text: str, with_units: bool = True) -> str:
    """Without its spacing, its final stop, and the case of all but identifiers and units."""
    words = text.rstrip().removesuffix(".").removesuffix("。").split()
    plain = [*map(_FOLDED.__getitem__, words)]
    for at in compress(count(), map(ne, words, plain)) if with_units else ():
        if at and words[at - 1][-1].isdigit() and UNIT.match(words[at]):
            plain[at] = words[at]
    return " ".join(plain)
