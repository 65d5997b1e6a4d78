"""Whether a text holds a phrase as whole words. It owes nothing to the analyzer, which may change."""

import html
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[\\"/bfnrt])+')
_MAY_BE_ESCAPED = re.compile(r"[\\%&]")
_LAYERS = 3  # as in a URL, in JSON that is itself a string of JSON

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul put no space after a name, so each character is a word.
_UNSPACED = (
    (0x0E00, 0x0EFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0x20000, 0x323AF),
)
# The accents of Latin, Greek and Cyrillic; the vowel points of Hebrew and Arabic; variation selectors.
_ACCENTS = ((0x0300, 0x036F), (0x0591, 0x05C7), (0x064B, 0x065F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
# Unicode takes these for letters of their own.
_STROKED = dict(zip("øłđħŧı", "oldhti", strict=True))
_ASCII = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256))


def _within(char: str, ranges: Iterable[tuple[int, int]]) -> bool:
    return any(first <= ord(char) <= last for first, last in ranges)


def _plain(char: str) -> str:
    sort = unicodedata.category(char)
    if (sort == "Cf" and char != "\u200b") or (sort == "Mn" and _within(char, _ACCENTS)):
        return ""
    if sort[0] not in "LMN":
        return " "
    return f" {char} " if _within(char, _UNSPACED) else _STROKED.get(char, char)


@lru_cache(maxsize=16_384)
def _folded(char: str) -> str:
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
    # A sign such as ™ would otherwise join the word before it.
    gap = " " * (unicodedata.category(char)[0] == "S")
    return gap + "".join(map(_plain, char if 0xAC00 <= ord(char) <= 0xD7AF else parts)) + gap


def words(text: str) -> str:
    """Its letters and digits without case or accents, with one space around each word."""
    if text.isascii():
        spaced = text.encode().translate(_ASCII).decode()
    else:
        spaced = "".join(map(_folded, unicodedata.normalize("NFC", text)))
    return f" {' '.join(spaced.split())} "


def readings(text: str) -> Iterator[str]:
    """The text as it is, and then less each layer of JSON, URL and HTML escapes."""
    yield text
    for _ in range(_LAYERS if _MAY_BE_ESCAPED.search(text) else 0):
        if (plainer := html.unescape(unquote(_ESCAPE.sub(_unescaped, text)))) == text:
            return
        yield (text := plainer)


def _unescaped(escape: re.Match[str]) -> str:
    plain: str = json.loads(f'"{escape[0]}"')
    return plain


def holds(phrases: list[str], texts: Iterable[object]) -> bool:
    """`phrases` have been through `words`. None reaches from one text into the next."""
    found = "|".join([words(reading) for text in texts for reading in readings(str(text))])
    return any(phrase in found for phrase in phrases)


def runs_of_words(text: str, lengths: Iterable[int]) -> Iterator[str]:
    """Each phrase of one of these lengths that the text holds, as `words` gives it."""
    for each in (words(reading).split() for reading in readings(text)):
        for length in lengths:
            yield from (f" {' '.join(each[i : i + length])} " for i in range(len(each) - length + 1))
