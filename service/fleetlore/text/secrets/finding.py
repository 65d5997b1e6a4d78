"""Finds the secrets in a text, in time that is linear in its size."""

import re
import string
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from fleetlore.text.secrets.cards import card_numbers
from fleetlore.text.secrets.labels import compiled, has_label, is_stand_in, labelled
from fleetlore.text.secrets.providers import FORMS, MARKED

CARD = "card number"


class Secret(NamedTuple):
    start: int
    end: int
    sort: str


_IN_TOKEN = string.ascii_letters + string.digits + "_-+/=.:~%"
_SHORTEST_TOKEN = 16
_AS_TOKENS = bytes(ord("x" if chr(byte) in _IN_TOKEN else " ") for byte in range(256))
_AS_DIGITS = bytes(ord("x" if chr(byte) in string.digits else " ") for byte in range(256))
_A_TOKEN, _A_CARD = b"x" * _SHORTEST_TOKEN, b"x" * 13
_BETWEEN_DIGITS = b" .-?"  # the last stands for a no-break space
_TOKEN = re.compile(f"[{re.escape(_IN_TOKEN)}]{{{_SHORTEST_TOKEN},}}")

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,40}-----"
    # Or one that is cut off, and its lines as far as they go.
    r"|(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}|[A-Z][A-Za-z-]{3,12}: [\w,. -]{1,80}))+)"
    r"|Private-Lines: \d{1,3}(?:\s++[A-Za-z0-9+/=]{16,})+"  # PuTTY's
)
_URL_PASSWORDS = [
    # The second choice is a password with a bare slash, which a port and a path are not.
    r"""://[^\s/:"<>\[?，。]{0,200}+:(?!\d{2,5}[?,)，。])"""
    r"""([^\s/"<>\\]{1,256}|(?!\d+[/?#])[^\s@"<>\\]{1,128})(?<!\\)@(?=[\w\[/])(?!sha256:)""",
    r"""(?i)(?:[?&;](?:password|passwd|pwd)|; password)=([^\s&;"'<>\\]++)""",
]
_AS_MANUALS_WRITE = r"(?i)x{12}$|[_-]your[_-]"


def may_hold_secret(text: str) -> bool:
    """False for nearly all prose, in a few passes that run in C."""
    raw = text.encode("ascii", "replace")
    return (
        raw.translate(_AS_TOKENS).find(_A_TOKEN) >= 0
        or _may_hold_card(raw)
        or ("@" in text and "://" in text)
        or has_label(text.lower())
    )


def may_be_labelled(text: str) -> bool:
    """Whether some label would show it to begin with a secret."""
    return may_hold_secret(text) or any(labelled(f"password: {text[:600]}", "pass"))


def _may_hold_card(raw: bytes) -> bool:
    return raw.translate(_AS_DIGITS, _BETWEEN_DIGITS).find(_A_CARD) >= 0


def find_secrets(text: str, label: str = "") -> list[Secret]:
    """In order, and none overlapping. `label` is what the text is the value of, such as a field's name."""
    lead = f"{label}: " if label else ""
    if not may_hold_secret(lead + text):
        return []
    found: list[Secret] = []
    for start, end, sort in sorted(_candidates(lead + text), key=lambda secret: secret.start):
        start, end = start - len(lead), end - len(lead)
        if found and 0 <= start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(end, found[-1].end))
        elif start >= 0:
            found.append(Secret(start, end, sort))
    return found


def _candidates(text: str) -> Iterator[Secret]:
    """Of two that start together, the first names the sort. A plain test spares most patterns their run."""
    for token in _TOKEN.finditer(text):
        yield from _provider_keys(text, token)
    lowered = text.lower()
    if "private" in lowered:
        for found in compiled(_PRIVATE_KEY).finditer(text):
            if compiled(r"[A-Za-z0-9+/]{16}").search(found[0]):
                yield Secret(*found.span(), "private key")
    if "@" in text or "d=" in lowered:
        for pattern in _URL_PASSWORDS:
            for found in compiled(pattern).finditer(text):
                if not is_stand_in(found[1]):
                    yield Secret(*found.span(1), "password in a URL")
    yield from map(Secret._make, labelled(text, lowered))
    if _may_hold_card(text.encode("ascii", "replace")):
        for span in card_numbers(text):
            yield Secret(*span, CARD)


def _provider_keys(text: str, token: re.Match[str]) -> Iterator[Secret]:
    (forms, sorts), word = _forms(), token[0]
    for found in forms.finditer(text, *token.span()):
        if not compiled(_AS_MANUALS_WRITE).search(found[0]):
            yield Secret(*found.span(), sorts[(found.lastindex or 0) - 1])
    for sort, (mark, pattern) in MARKED.items():
        if mark in word:
            for found in compiled(pattern).finditer(text, *token.span()):
                yield Secret(*found.span(), sort)


@cache
def _forms() -> tuple[re.Pattern[str], list[str]]:
    """One pattern for all providers, and the sort for each of its groups."""
    # A key begins a word, or follows an escape. With a plain first character, `re` skips what cannot match.
    begins = r"(?:(?<![A-Za-z0-9].)|(?<=\\[nrt].)|(?<=%[0-9A-F]{2}.))"
    forms = [(sort, form) for sort, patterns in FORMS.items() for form in patterns]
    return compiled("|".join(f"{form[0]}{begins}({form[1:]})" for _, form in forms)), [s for s, _ in forms]
