"""Numbers, lengths of time and names as people read them."""

import re
from datetime import UTC, datetime, tzinfo

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_UNSEEN = re.compile(
    r"^ +| +$| {2,}|[^\S ]|[\x00-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
# Errors are worded for programs. These are the console's words for what they name.
_FIELDS = {
    "id": "",
    "receipt_id": "",
    "cursor": "",
    "mentioning": "Phrases",
    "since": "From",
    "until": "",
    "where": "Metadata",
    "author": "Written by",
    "grader": "Given by",
}
_PHRASES = {
    "it lies before since": "the end lies before the start",
    "give the next_cursor of an earlier page, as it came": "this is no page of the list",
    "for closed_retention_days": "only as long as closed partitions are listed",
    "this caller is": "this token is",
    " Leave agent_id out.": "",
    " Leave user_id out.": "",
}
_FIELD = re.compile(r"(?:^|(?<=; ))([a-z_]+)(?:\.[^\s:]+)?: (.)")
_QUOTED_OR_NAME = re.compile(r"""(“.*”|`.*?`|(?<!\w)'.*?'|".*?")|\b[a-z]+(?:_[a-z]+)+\b""")


def plainly(message: str) -> str:
    """An error or a warning, with the labels of forms in place of the names of arguments."""

    def labelled(found: re.Match[str]) -> str:
        label = _FIELDS.get(found[1], found[1].capitalize().replace("_", " "))
        return f"{label}: {found[2]}" if label else found[2].upper()

    for phrase, plain in _PHRASES.items():
        message = message.replace(phrase, plain)
    return _QUOTED_OR_NAME.sub(
        lambda found: found[1] or found[0].replace("_", " "), _FIELD.sub(labelled, message)
    )


def percent(share: float) -> str:
    return f"{share:.0%}"


def points(difference: float) -> str:
    return f"{difference * 100:+z.1f}".replace("-", "−")


def number(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def counted(count: float, one: str, many: str = "") -> str:
    return f"{number(count)} {one if count == 1 else many or one + 's'}"


def duration(seconds: float, units: int = 4) -> str:
    """Exact, or cut after the largest `units`."""
    parts: list[str] = []
    for unit, length in _UNITS:
        whole, seconds = divmod(seconds, length)
        if whole or parts:
            parts.append(counted(whole, unit) if whole else "")
    parts.append(counted(seconds, "second") if seconds or not parts else "")
    return " ".join(filter(None, parts[:units]))


def waited(seconds: float) -> str:
    return duration(int(seconds), 2) if seconds >= 1 else "under a second"


def relative(moment: datetime, zone: tzinfo) -> str:
    """From now, if that is within a day. Otherwise the date and time."""
    ahead = (moment - datetime.now(UTC)).total_seconds()
    if -60 < ahead <= 1:
        return "just now"
    if abs(ahead) >= 86_400:
        return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M")
    length = duration(abs(int(ahead)), 2 if abs(ahead) >= 3600 else 1)
    return f"in {length}" if ahead > 0 else f"{length} ago"


def visible(name: str) -> str:
    """Shows what a browser would hide, since `bob ` is not `bob`."""
    return _UNSEEN.sub(lambda run: "".join("␣" if c == " " else ascii(c)[1:-1] for c in run[0]), name)
