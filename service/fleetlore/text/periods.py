"""Finds the times that a query names: "yesterday", "last week", "in March 2031"."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_UNITS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_PARTS = {
    "month": f"(?P<month>{'|'.join([*_MONTHS.split(), *_MONTH_NUMBERS, 'sept'])})\\.?",
    "day": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "year": r"(?P<year>(?:19|2[01])\d\d)",
    "weekday": f"(?P<weekday>{_WEEKDAYS.replace(' ', '|')})",
    "count": f"(?P<count>\\d\\d?\\d?|an?|(?:a )?few|(?:a )?couple of|{_COUNTS.replace(' ', '|')})",
    "unit": f"(?P<unit>{'|'.join(_UNITS)})",
    "days": r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?:[-–]| (?:to|and|through) )(?P<until>\d\d?)(?:st|nd|rd|th)?",
}
# Most queries name no time, and one quick look settles that.
_CLUE = re.compile(
    rf"\b(?:(?:19|2[01])\d\d|{'|'.join(_MONTH_NUMBERS)}|last|past|this|previous|ago)|day\b|day'|tonight"
)
_LEAD = re.compile(r"\b(since|after|before|until|between|from) (?:the )?$")
_LINK = re.compile(r",? ?(?:and|to|until|through|-|–) ?")
_END = re.compile(r",? (?:and |but )?(?:until|before) (?:the )?")
_MOST, _LONGEST_QUERY = 3, 2000

Span = tuple[datetime, datetime]  # on the space's clock; the end is left out
_Fields = dict[str, str]


class Named(NamedTuple):
    spans: list[Span]
    words: frozenset[str]  # those that name them
    rest: str  # of the query


def named_in(query: str, now: Callable[[], datetime]) -> Named | None:
    """`now` gives the time on the space's clock, without a zone."""
    half = _LONGEST_QUERY // 2
    text = query.lower() if len(query) <= _LONGEST_QUERY else f"{query[:half]} | {query[-half:]}".lower()
    if not _CLUE.search(text):
        return None
    text = rest = " ".join(text.split())
    found: list[tuple[int, int, Span]] = []
    for pattern, read in _PHRASES:
        for phrase in pattern.finditer(rest):
            start, end = phrase.span()
            rest = rest[:start] + "|" * (end - start) + rest[end:]
            try:
                found.append((start, end, read({k: v for k, v in phrase.groupdict().items() if v}, now())))
            except ValueError:  # 31 February
                continue
    if not found:
        return None
    words = frozenset(word for start, end, _ in found for word in re.findall(r"\w+", text[start:end]))
    return Named(_spans(text, sorted(found), now())[:_MOST], words, rest)


def _spans(text: str, found: list[tuple[int, int, Span]], now: datetime) -> list[Span]:
    """Heeds the words around the phrases: "since May", "between May and July"."""
    spans: list[Span] = []
    before, led_by = slice(0), ""  # the last phrase, and the word that led to it
    for start, end, (first, last) in found:
        lead = match[1] if (match := _LEAD.search(text, max(start - 16, 0), start)) else ""
        if led_by in ("between", "from") and _LINK.fullmatch(text, before.stop, start):
            first, last = _joined(spans.pop(), (first, last), text[before])
        elif lead in ("since", "after"):
            first, last = first if lead == "since" or last - first <= timedelta(1) else last, max(now, last)
        elif lead in ("before", "until"):
            first, last = (
                datetime(1970, 1, 2),
                last if lead == "until" or last - first <= timedelta(1) else first,
            )
            if led_by in ("since", "after") and _END.fullmatch(text, before.stop, start):
                first, last = _joined(spans.pop(), (last, last), text[before])
        before, led_by = slice(start, end), lead
        spans.append((first, last))
    return spans


def _joined(one: Span, other: Span, phrase: str) -> Span:
    """From the first, which `phrase` names, to the second."""
    if one[0] < other[1]:
        return one[0], other[1]
    if re.search(_PARTS["month"], phrase):  # in "between May and July 2031", the second gives it its year
        is_leap_day = (one[0].month, one[0].day) == (2, 29)
        return _latest(one[0] - timedelta(is_leap_day), other[1]), other[1]
    return other[0], one[1]


def _latest(day: datetime, limit: datetime) -> datetime:
    """That day of the year, as it last came by `limit`."""
    return day.replace(year=limit.year - ((day.month, day.day) > (limit.month, limit.day)))


def _whole(unit: str, within: datetime) -> Span:
    """The day, week, month, quarter or year that a time is in."""
    day = datetime.combine(within, time())
    start = {
        "minute": within.replace(second=0, microsecond=0),
        "hour": within.replace(minute=0, second=0, microsecond=0),
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "quarter": day.replace(month=day.month - (day.month - 1) % 3, day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
    return start, start + _UNITS[unit]


def _count(fields: _Fields) -> int:
    count = fields.get("count", "a")
    if count in _COUNTS.split():
        return _COUNTS.split().index(count) + 1
    return int(count) if count.isdigit() else 3 if "few" in count else 2 if "couple" in count else 1


def _dated(fields: _Fields, now: datetime) -> Span:
    """Without a year, the latest that has begun."""
    unit = next(name for name in ("day", "month", "quarter", "year") if name in fields)
    month = fields.get("month", str(3 * int(fields.get("quarter", 1)) - 2))
    number, day = int(month) if month.isdigit() else _MONTH_NUMBERS[month[:3]], int(fields.get("day", 1))
    if "year" in fields or "last_year" in fields:
        return _whole(unit, datetime(int(fields.get("year", now.year - 1)), number, day))
    limit = now - _UNITS["month"] if "last" in fields else now
    return _whole(unit, _latest(datetime.combine(date(2000, number, day), time()), limit))


def _days(fields: _Fields, now: datetime) -> Span:
    """In "March 3 and 2 others", the second number is no day."""
    start, end = _dated(fields, now)
    return start, max(end, start.replace(day=int(fields["until"])) + timedelta(1))


def _rolling(fields: _Fields, now: datetime) -> Span:
    start = now - _UNITS[fields["unit"]] * _count(fields)
    return start if fields["unit"] in ("minute", "hour") else _whole("day", start)[0], now + _UNITS["minute"]


def _ago(fields: _Fields, now: datetime) -> Span:
    unit = fields["unit"]
    then = now - _UNITS[unit] * _count(fields)
    return (then - _UNITS[unit], then + _UNITS[unit]) if unit in ("minute", "hour") else _whole(unit, then)


def _weekday(fields: _Fields, now: datetime) -> Span:
    back = (now.weekday() - _WEEKDAYS.split().index(fields["weekday"])) % 7
    return _whole("day", now - timedelta(back or 7 * ("last" in fields)))


def _weekend(fields: _Fields, now: datetime) -> Span:
    monday = _whole("week", now)[1 if now.weekday() >= 5 and "last" not in fields else 0]
    return monday - timedelta(2), monday


def _last_night(fields: _Fields, now: datetime) -> Span:
    midnight = _whole("day", now)[0]
    return midnight - timedelta(hours=7), midnight + timedelta(hours=7)


def _after(words: str) -> str:
    return "(?:{})".format("|".join(rf"(?<=\b{word} )" for word in words.split()))


# The longer phrases come first, and take their words from the shorter.
_READERS: dict[str, Callable[[_Fields, datetime], Span]] = {
    r"{year}[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d)(?:t[\d:.+z-]+)?)?": _dated,
    "{month} {days}(?:,? {year})?": _days,
    "{day} (?:of )?{month},? ?{year}": _dated,
    "{month} {day},? {year}": _dated,
    "{month},? (?:of )?{year}": _dated,
    "q(?P<quarter>[1-4]),? (?:of )?{year}": _dated,
    "{month}(?: {day})?,? (?:of )?(?P<last_year>last) year": _dated,
    "(?P<last_year>last) year,? in {month}": _dated,
    "{month} {day}": _dated,
    "(?:(?<=\\bon )|(?!\\d+ may \\w)){day} (?:of )?{month}": _dated,
    "(?P<last>last) {month}": _dated,
    _after("in since until during between early late") + "{month}": _dated,
    _after("of from to and after before") + r"(?!(?:may|mar|jan)\b){month}": _dated,
    _after("in since during before after")
    + "{year}(?! (?:ms|(?:milli)?seconds|bytes|tokens|rows)\\b)": _dated,
    "(?:the )?day before yesterday": lambda _, now: _whole("day", now - timedelta(2)),
    "yesterday": lambda _, now: _whole("day", now - timedelta(1)),
    "today|tonight|this (?:morning|afternoon|evening)": lambda _, now: _whole("day", now),
    "last night": _last_night,
    "(?:(?P<last>last)|this|over the|at the) weekend": _weekend,
    "(?:last|past|previous) {count} {unit}s?(?! of [|\\d])": _rolling,
    "(?:the last|past) {unit}(?! of)": _rolling,
    "last (?P<unit>hour)": _rolling,
    "(?:last|previous) (?P<unit>week|month|quarter|year)(?! of)": _ago,
    "{count} {unit}s? ago": _ago,
    "this {unit}": lambda fields, now: _whole(fields["unit"], now),
    "(?:(?P<last>last) |this |on |(?<=since )){weekday}(?!,? (?:the )?[|])": _weekday,
}
_PHRASES = [
    (re.compile(rf"(?<![\w/.:-])(?:{phrase.format(**_PARTS)})(?![\w/-]|[.:]\d)"), read)
    for phrase, read in _READERS.items()
]
