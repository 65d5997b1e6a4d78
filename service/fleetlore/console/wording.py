"""Numbers, lengths of time and names as people read them."""

import re
from datetime import UTC, datetime, tzinfo

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_UNSEEN = re.compile(
    r"^ +| +$| {2,}|[^\S ]|[\x00-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)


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
