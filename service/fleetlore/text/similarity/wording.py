"""A text reduced to what it says: its words, without case, width, spacing or idle punctuation."""

import re
import unicodedata

# Scripts that are written without spaces (Thai, Lao, kana, Han). Each character counts as a word.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

_LETTER = rf"[^\x00-/:-@\[-`{{-\x7f{UNSPACED}]"
_WORD = re.compile(
    rf"""
      (?: {_LETTER} | (?<![a-z0-9)%+.-]) (?: [-+]\.? | \. ) \d )    # a sign or a leading point stays
      {_LETTER}*+
      (?: (?: ' | \.(?<=\d\.)(?=\d) | ,(?<=\d,)(?=\d{{3}}(?!\d)) ) {_LETTER}++ )*+    # don't, 1.5, 1,000
      (?: [+\#]{{1,2}}+ (?![a-z0-9]) )?    # C++, C#
    | [{UNSPACED}]
    | [<>!=]= | [-=]> | <-(?!\d) | [<>%$+]
    | -(?=\ ?[$€£¥])(?<![a-z0-9]-)(?!\ \$)    # -$5
    | !(?<!\S!)(?=[a-z])    # !ready
    """,
    re.VERBOSE,
)
_FOREIGN_MARK = re.compile(r"[^\w \x00-\x7f]")
_LONG_RUN_OF_MARKS = re.compile(r"[^\w\s\x00-\x7f]{30}")
_SPACE_IN_UNSPACED = re.compile(rf" (?:(?=[{UNSPACED}])|(?<=[{UNSPACED}] ))")
_FIGURE = re.compile(r"[-+]?\.?\d(?:[.\d]*\d)?")
# Units in which case tells bits from bytes, or milli from mega.
UNIT = re.compile(r"(?i:(?:[kmgtp]i?)?b(?:ps|its?)?|m(?:[wvajlmsg]|hz|wh|ah|pa)?)\b")
_CASED = re.compile(
    rf"(?<=\d) ?{UNIT.pattern}|`[^`]++`|(?<![\w-])(?:--?|\$)[A-Za-z][\w-]*+"  # units, code, options
    r"|(?<![^\W_])(?:[^\W_]++(?=[/\\_]|\.\w)|(?:(?<=[/\\_])|(?<=\w\.))[^\W_]++)"  # parts of paths
)
_ASCII_FORMS = {
    "’": "'",
    "−": "-",
    "–": "-",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "→": "->",
    "←": "<-",
    "\ufe0e": "",
    "\ufe0f": "",
    "\u0307": "",  # emoji styles, and the dot that folding İ leaves
}


class Wording:
    """One text in the forms that comparisons need, worked out once."""

    __slots__ = ("figures", "plain", "spaced", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.spaced = _spaced(text)
        self.plain = _close_up(self.spaced)
        self.figures = tuple(set(_FIGURE.findall(self.spaced)))

    def words(self) -> list[str]:
        return self.spaced.split()

    def cased(self) -> set[str]:
        """The words whose case has a meaning, as they are written."""
        return {word.strip() for word in _CASED.findall(self.text)}

    def contains(self, other: "Wording") -> bool:
        """Whether all of `other` stands in this text, by whole words."""
        # A lone letter or character is as likely to be a piece of something else.
        return len(other.plain) > 1 and f" {other.spaced} " in f" {self.spaced} "


def normalize(text: str) -> str:
    """The text with case, width, spacing and punctuation set aside.

    Marks that carry meaning stay: signs, decimal points, C++, comparisons, currencies and emoji.
    A text of nothing but punctuation keeps it.
    """
    return _close_up(_spaced(text))


def split_words(text: str) -> list[str]:
    """The normalized words of a text, or none if it is all punctuation."""
    return _join_words(text).split()


def _spaced(text: str) -> str:
    return _join_words(text) or "".join(_fold_width(text).split())


def _join_words(text: str) -> str:
    if text.isascii():
        text = text.lower()
    else:
        text = _fold_width(text).casefold()
        text = text.translate({ord(mark): _fold_mark(mark) for mark in set(_FOREIGN_MARK.findall(text))})
    text = text.replace(" 's ", "'s ").replace("'ll ", " will ")
    return " ".join(_WORD.findall(text)).replace("'", "").replace(",", "")


def _fold_width(text: str) -> str:
    # Normalization takes quadratic time in a run of combining marks, and makes 18 letters of one ligature.
    text = _LONG_RUN_OF_MARKS.sub(r"\g<0> ", text)
    folded = unicodedata.normalize("NFKC", text)
    return folded if len(folded) <= 2 * len(text) + 100 else text


def _fold_mark(mark: str) -> str:
    if mark in _ASCII_FORMS:
        return _ASCII_FORMS[mark]
    category = unicodedata.category(mark)
    if category[0] == "S":
        return f" {mark} "
    if category[0] == "M":
        return mark
    return "" if category == "Cf" else " "


def _close_up(spaced: str) -> str:
    return spaced if spaced.isascii() else _SPACE_IN_UNSPACED.sub("", spaced)
