"""Splits a text into words, and a word into the parts that a reader would search for.

Identifiers give their parts and their whole. Scripts without spaces give their characters and
neighbouring pairs, which needs no dictionary. When a text would split otherwise, raise `formats.ANALYZER`.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from fleetlore.text.terms.memo import Memo
from fleetlore.text.terms.vocabulary import FUNCTION_CHARACTERS, NAMES

JOINERS = "_-.,'+#"
SHORT_HASH, LONG_HASH = (
    7,
    16,
)  # digits: the fewest that git shows, and the fewest of a hash that people shorten
HEX = re.compile(f"[0-9a-f]{{{SHORT_HASH},}}")

_UNSPACED_RUN = re.compile(
    "(["
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3005-\u3007\u3040-\u30ff\uac00-\ud7a3"  # kana, Hangul
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
    "]+)"
)
_CHARACTER = re.compile(r"\w\W*")  # with its combining marks
_FUNCTION_CHARACTER = re.compile(f"[{FUNCTION_CHARACTERS}]")

_MARK_PILE = re.compile(r"(?:[^\w\s]|[\uff9e\uff9f]){32}")
_ACCENT = re.compile(
    "[\u0300-\u0305\u0307-\u036f]|(?<![иИ])\u0306"  # й is a letter of its own
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670]"  # optional in Hebrew and Arabic
)
_PLAIN_LETTERS = dict(zip("øØłŁđĐðÐıæÆœŒ", [*"oOlLdDdDi", "ae", "Ae", "oe", "Oe"], strict=True))
_PLAIN_LETTER = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")
_PLAIN_MARKS = {"’": "'", "ʼ": "'", "‐": "-", "\u200b": " "} | dict.fromkeys(
    map(chr, range(0xFE00, 0xFE10)), ""
)

_UUID = re.compile(r"([0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})")
_SERIAL = re.compile(r"[0-9]{4,}|(?=[a-f]*[0-9])[0-9a-f]{6,}")
PLAIN_ID = re.compile(rf"{_SERIAL.pattern}|[a-z]+[0-9]+")
_LABELLED_SERIAL = re.compile(rf"([A-Za-z_-]+)[-_#]({_SERIAL.pattern})")
VERSIONED = re.compile(r"([^\W\d_]{3,})[0-9]{1,3}(?:\.[0-9]+)*[a-z]?")
# A capital A is a name, as in "building A", unless it opens a sentence as its article.
_ARTICLE = re.compile(r"""A(?<![\w,] A)(?<![\w/-]A)(?= ["'$]?[A-Za-z0-9])(?! (?:and|or|is|was|has|to)\b)""")
_NUMBER = re.compile(r"([a-z]*)([0-9]+(?:\.[0-9]+)*)([a-z]*)")
INITIALS = re.compile(r"[A-Za-z](?:\.[A-Za-z])+")
_LANGUAGE = re.compile(r"(?<![^\W_])([a-zA-Z](?:\+\+|#(?![0-9])))")
_THOUSANDS = re.compile(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")
_CONTRACTION = re.compile(r"(?:^[a-z]+n't|'(?:s|re|ve|ll|d|m))$", re.IGNORECASE)
_WORD_BREAK = re.compile(r"[,'+#]|(?<![0-9])\.|\.(?![0-9])|--")
_PHRASE = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+){1,2}")
_PIECE = re.compile(r"[^-_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z](?!s$)[a-z])")
_DIGIT = re.compile("[0-9]")


def split(text: str, keep_accents: bool = False) -> tuple[list[str], Sequence[str]]:
    """What stands between spaces, and the runs of scripts that have none.

    Width and punctuation go. Case stays, since it shows the parts of an identifier.
    """
    if "A " in text:
        text = _ARTICLE.sub("a", text)
    if text.isascii():
        return text.encode().translate(_ASCII_BREAKS).decode().split(), ()
    # Normalizing takes quadratic time over one pile of combining marks.
    text = _MARK_PILE.sub(r"\g<0> ", text)
    text = unicodedata.normalize("NFKC", text) if keep_accents else without_accents(text)
    pieces = _UNSPACED_RUN.split(text.translate(_FOLDED_CHARACTERS))
    return " ".join(pieces[::2]).split(), pieces[1::2]


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _PLAIN_LETTER.sub(lambda letter: _PLAIN_LETTERS[letter[0]], bare)


def _fold_character(code: int) -> str:
    character = chr(code)
    category = unicodedata.category(character)
    if character in _PLAIN_MARKS:
        return _PLAIN_MARKS[character]
    if category == "Nd":
        return str(int(character))
    if category[0] in "LMN" or character in JOINERS:
        return character
    if category == "So":  # an emoji is a word
        return f" {character} "
    return "" if category == "Cf" else " "


def characters_and_pairs(run: str) -> list[str]:
    characters = _CHARACTER.findall(run)
    return characters + _pairs(characters)


def likely_words(run: str) -> list[str]:
    """Pairs, and only the characters that stand alone: 汇率 must not find every text with 率."""
    characters = _CHARACTER.findall(run)
    if len(characters) == 1:
        return characters
    alone = [piece for piece in _FUNCTION_CHARACTER.split(run) if len(piece) == 1 and piece.isalpha()]
    return _pairs(characters) + alone


def _pairs(characters: list[str]) -> list[str]:
    return [first + second for first, second in pairwise(characters)]


def parts(word: str, stop_words: frozenset[str]) -> Sequence[str]:
    """A word's parts in lower case, not yet stemmed. Ids come first, since no cache has seen them."""
    bare = word.strip(JOINERS)
    if PLAIN_ID.fullmatch(bare):
        return (bare,)
    if word.rstrip(".,").isalnum() and (bare.islower() or (bare.isalpha() and bare.istitle())):
        return _plain_parts(bare, stop_words)
    if _UUID.fullmatch(bare):  # people quote a UUID whole or by its first group
        return (bare.lower(), bare[:8].lower())
    if labelled := _LABELLED_SERIAL.fullmatch(bare):  # the number in INV-20413 is rare enough by itself
        return (*_label_parts(labelled[1], stop_words), labelled[2])
    if INITIALS.fullmatch(bare):
        return (bare.lower(),)
    if len(pieces := _UUID.split(word)) > 1:
        return [part for piece in pieces for part in parts(piece, stop_words)]
    return _punctuated_parts(word, stop_words)


_label_parts = lru_cache(maxsize=256)(parts)


def closed_up(word: str) -> str | None:
    """A phrase with hyphens as one word: signoff for sign-off."""
    bare = word.strip(JOINERS)
    return bare.replace("-", "").casefold() if _PHRASE.fullmatch(bare) else None


def is_long_hash(part: str) -> bool:
    return len(part) >= LONG_HASH and not part.isdigit() and bool(HEX.fullmatch(part))


def _punctuated_parts(word: str, stop_words: frozenset[str]) -> list[str]:
    pieces = _LANGUAGE.split(word)
    found = [language.lower() for language in pieces[1::2]]
    for piece in pieces[::2]:
        plain = _CONTRACTION.sub("", _THOUSANDS.sub("", piece.strip(JOINERS)))
        for compound in _WORD_BREAK.split(plain):
            found += _compound_parts(compound, stop_words)
    return found


def _compound_parts(compound: str, stop_words: frozenset[str]) -> list[str]:
    """The parts of get_user, getUser or gpt-4, and the whole where it names something."""
    pieces = _PIECE.findall(compound)
    humps = [hump for piece in pieces for hump in _humps(piece)]
    found = [part for hump in humps for part in _plain_parts(hump, stop_words)]
    if len(humps) > 1 and not _is_phrase(compound, pieces):
        return [*found, "".join(humps).casefold()]
    return found + [piece.casefold() for piece in pieces if len(_humps(piece)) > 1]


def _humps(piece: str) -> list[str]:
    """The words of a camelCase name. A random id such as x7Kq2mZp has none."""
    parts = _CAMEL_HUMP.split(piece)
    return [piece] if len(piece) < 3 * len(parts) and _DIGIT.search(piece) else parts


def _is_phrase(compound: str, pieces: list[str]) -> bool:
    """Whether hyphens join ordinary words (read-only), unlike those of e-mail or utf-8."""
    return "-" in compound and len(pieces[0]) > 2 and not _DIGIT.search(compound)


def _plain_parts(word: str, stop_words: frozenset[str]) -> tuple[str, ...]:
    lower = word.casefold()
    if lower in stop_words:
        return (lower,) if word in NAMES else ()
    if not lower.isalpha() and (number := _NUMBER.fullmatch(lower)):
        return _number_parts(*number.groups())
    return (lower,)


def _number_parts(name: str, number: str, unit: str) -> tuple[str, ...]:
    """500ms is also found by 500, and v3.11.7 by 3.11.7 and 3.11. S3 stays whole."""
    if name in ("", "v") and number.count(".") == 2:
        return (number + unit, number.rpartition(".")[0])
    if name and "." in number:
        return (*(() if name == "v" else (name,)), *_number_parts("", number, unit))
    if unit and not name:
        return (number + unit, number)
    return (name + number + unit,)


_FOLDED_CHARACTERS = Memo(_fold_character)
_ASCII_BREAKS = "".join(map(_fold_character, range(128))).encode().ljust(256)
