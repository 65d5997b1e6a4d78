"""Tells a reusable rule from a fact, a report or a preference. When in doubt, it is a rule."""

import re
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """Why a text is not a learning, and the operation that it belongs to."""

    kind: Literal["fact", "report", "preference"]
    why: str
    use: str


_FACT = Finding("fact", "it is a fact about one company, person, deal or URL", "remember")
_REPORT = Finding("report", "it reports on one run or date", "append_journal")
_PREFERENCE = Finding("preference", "it is one person's preference", "append_checkpoint")

_RULE = re.compile(r"(?i)\b(?:always|never|should|must|when|if|before|so)\b")
_SIGNS = {
    _PREFERENCE: re.compile(r"(?i)\buser (?:likes|prefers|wants|hates)\b"),
    _REPORT: re.compile(r"(?i)^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d|\btoday\b"),
    _FACT: re.compile(r"\) is an? |^[A-Z]\w+ [A-Z]\w+ joined |^[A-Z]\w+: \d+ "),
}


def check(text: str) -> Finding | None:
    """What the text clearly is, if it is not a learning."""
    if _RULE.search(text):
        return None
    return next((finding for finding, sign in _SIGNS.items() if sign.search(text)), None)
