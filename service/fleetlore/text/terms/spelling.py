"""The other ways in which a record may have written a query's word. Nothing is stored for a typo."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from fleetlore.text.terms import words
from fleetlore.text.terms.query import Term
from fleetlore.text.terms.stemming import script_of
from fleetlore.text.terms.vocabulary import NUMBER_WORDS

_SHORTEST, _LONGEST = 4, 24
# Short words are a step from many others. These are the lengths, as typed or as meant, from which a letter
# may be wrong, and from which that may be the first: "test" must not find "text", nor "batch" find "match".
_ANY_EDIT, _ANY_LETTER = 5, 6
_LONGEST_SHORT_HASH = 12
SERIAL = re.compile(r"([a-z]{1,24})([0-9]{4,})")
_ALPHABETS = {
    "LATIN": ascii_lowercase,
    "CYRILLIC": "абвгдежзийклмнопрстуфхцчшщъыьэюяієјљњ",
    "GREEK": "αβγδεζηθικλμνξοπρστυφχψω",
}


def is_plain(term: Term) -> bool:
    """Whether it is an ordinary word, and not a number, an identifier or a part of one."""
    word = term.word.strip(words.JOINERS).removesuffix("'s")
    return (
        _SHORTEST <= len(term.part) <= _LONGEST
        and word.isalpha()
        and (word.islower() or word.istitle() or word.upper() == word.lower())
        and term.part not in NUMBER_WORDS
        and not words.HEX.fullmatch(term.part)
    )


def corrections(word: str) -> list[str]:
    """The words that one slip of the fingers makes into this one, the likeliest slips first."""
    alphabet = _ALPHABETS.get(script_of(word)) or dict.fromkeys(word)
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]

    def edited(length: int) -> list[tuple[str, str]]:
        return cuts if length >= _ANY_LETTER else cuts[1:] if length >= _ANY_EDIT else []

    return [
        *[head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]],
        *[head + tail[1:] for head, tail in cuts[1:-1] if head[-1] == tail[0]],
        *[head + tail[1:] for head, tail in edited(len(word))[:-1]],
        *[head + letter + tail for head, tail in edited(len(word) + 1) for letter in alphabet],
        *[head + letter + tail[1:] for head, tail in edited(len(word))[:-1] for letter in alphabet],
    ]


def halves(word: str) -> Iterator[tuple[str, str]]:
    """The two words that it may be made of."""
    return ((word[:i], word[i:]) for i in range(2, len(word) - 1))


def has_halves(text: str, first: str, second: str) -> bool:
    return bool(re.search(rf"\b{re.escape(first)}[ -]{re.escape(second)}(?:s|es)?\b", text))


def has_serial(text: str, label: str, number: str) -> bool:
    """Whether it has INV20413 with its label set off: INV-20413, or inv #20413."""
    return bool(re.search(rf"(?<![^\W_]){'[-_]?'.join(label)}[-_#. ]+{number}(?![^\W_])", text))


def hash_starts(digits: str) -> list[str]:
    """The terms by which a record may have a longer or a shorter form of a hash."""
    if len(digits) == words.SHORT_HASH:  # it is the hint itself
        return []
    longest = _LONGEST_SHORT_HASH if words.is_long_hash(digits) else words.SHORT_HASH
    return [digits[:length] for length in range(words.SHORT_HASH, longest + 1)]


def has_hash(text: str, digits: str) -> bool:
    """Whether it has a long hash that begins with these digits, or the beginning of this long one."""
    for other in words.HEX.findall(text):
        short, long = sorted((digits, other), key=len)
        if long.startswith(short) and words.is_long_hash(long):
            return True
    return False
