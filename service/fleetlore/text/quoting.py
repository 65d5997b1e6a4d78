"""Stored text inside the block. It stays on its line and in its quotes, and is otherwise as written."""

import json
import re
import unicodedata

# What would end a line, steer a terminal, or show to a model and not to a person.
_UNSEEN = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_BRACKETS = "<＜﹤‹〈⟨〈˂"
_BRACKET = re.compile(f"[{_BRACKETS}]")
# The block's own tag, and those that hosts and models put around a prompt's parts. A closing tag with a
# foreign letter may be a look-alike.
_NAME = "(?:memory|system)"
_TAG = re.compile(
    rf"[{_BRACKETS}](?:\||{_NAME}\b|\s*{_NAME}\s*>|[\s\\]*[/⁄∕]\s*(?:{_NAME}|[a-z]*[^\0-\x7f]))"
)
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_PLAIN = re.compile(r"[\w./@#+-]+(?::[\w./@#+-]+)*")


def quoted(text: str) -> str:
    """A JSON string."""
    if text.isascii() and text.isprintable() and "<" not in text:
        return _as_json(text)
    string = _UNSEEN.sub(_escaped, _as_json(text))
    return _BRACKET.sub(_escaped, string) if _BRACKET.search(text) and _TAG.search(_as_read(text)) else string


def word(text: str) -> str:
    """A name or a label: bare if it is one plain word."""
    return text if _PLAIN.fullmatch(text) else quoted(text)


def _escaped(found: re.Match[str]) -> str:
    return r"\u003c" if found[0] == "<" else json.dumps(found[0])[1:-1]


def _as_read(text: str) -> str:
    if text.isascii():
        return text.lower()
    seen = "".join(each for each in text if unicodedata.category(each) not in ("Cf", "Mn"))
    return "".join(unicodedata.normalize("NFKC", each) for each in seen).casefold()
