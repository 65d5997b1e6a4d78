"""One record as a line of the block: its labels in brackets, then its text in quotes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from fleetlore.contract.arguments import Value
from fleetlore.contract.records import Record
from fleetlore.store.credit import Tally
from fleetlore.text.excerpts import GAP, excerpt, held
from fleetlore.text.quoting import quoted, word

_WORDINGS = 3
_LONGEST_LABEL = 80
_LABELS = 200  # characters, for the tags and again for the metadata
_CHARACTERS = 4  # to a token


def tokens(line: str) -> int:
    """An estimate, with the line's end: four ASCII characters, or one of any other, make a token."""
    plain = len(line if line.isascii() else line.encode("ascii", "ignore"))
    return plain // _CHARACTERS + 1 + len(line) - plain


@dataclass(eq=False)
class Line:
    record: Record
    occurred: datetime
    verdicts: Tally  # those that the policy counts
    terms: Collection[str]  # what to keep when there is no room for all
    zone: ZoneInfo
    replaced_by: str | None = None
    space: str | None = None  # if it is not the caller's own

    def __post_init__(self) -> None:
        self._labels = "; ".join(self._each_label())
        self.whole = f"- [{self._labels}] {quoted(self.record.text)}"
        for other in self._matching_first(self.record.variants)[:_WORDINGS] if self.record.variants else ():
            self.whole += f" or {quoted(other)}"
        self.cost = tokens(self.whole)

    def within(self, room: int, least: int) -> str | None:
        """The line in `room` tokens, unless that leaves under `least` of them for an excerpt."""
        if self.cost <= room:
            return self.whole
        if self.record.kind == "learning":  # half a rule may say the opposite
            return None
        text = self._best_wording
        if tokens(line := f"- [{self._labels}] {quoted(text)}") <= room:
            return line
        head = f"- [{self._labels}; excerpt] "
        if (room := room - tokens(head)) < least:
            return None
        limit = len(text) * room // tokens(quoted(text))
        while (cost := tokens(cut := quoted(excerpt(text, self.terms, limit)))) > room:
            limit = limit * room // cost - 1
        return head + cut

    @cached_property
    def _best_wording(self) -> str:
        return self._matching_first([self.record.text, *(self.record.variants or ())])[0]

    def _matching_first(self, texts: list[str]) -> list[str]:
        return sorted(texts, key=lambda text: -len(held(text, self.terms))) if len(texts) > 1 else texts

    def _each_label(self) -> Iterator[str]:
        record = self.record
        is_event = record.kind in ("journal", "partition")
        yield record.id
        if record.kind != "learning":
            yield self._time(self.occurred) if is_event else str(self.occurred.astimezone(self.zone).date())
        if self.space:
            yield f"from {_short(self.space)}"
        if record.team:
            yield f"team {_short(record.team)}"
        if record.partition:
            yield f"in {_short(record.partition)}"
        if record.count > 1:
            yield f"seen {record.count} times"
        elif is_event and record.agent_id:
            yield f"by {_short(record.agent_id)}"
        if record.key:
            yield f"key {word(record.key)}"
        if record.tags and (tags := [_short(t) for t in record.tags if t != f"partition:{record.partition}"]):
            yield f"tags {self._some(tags)}"
        if record.metadata:
            yield self._some([f"{_short(name)}: {_value(value)}" for name, value in record.metadata.items()])
        if record.expires_at and record.kind == "fact":
            yield f"expires {self._time(record.expires_at)}"
        if self.replaced_by:
            yield f"seems replaced by {self.replaced_by}"
        if self.verdicts.good or self.verdicts.bad:
            yield "{good:g} good, {bad:g} bad".format(**self.verdicts.in_verdicts())

    def _time(self, moment: datetime) -> str:
        """Midnight stands for a day that was given without a time."""
        at = moment.astimezone(self.zone)
        return f"{at.date()} {at:%H:%M}".removesuffix(" 00:00")

    def _some(self, labels: list[str]) -> str:
        """All, or else those that matched and then the first."""
        if sum(map(len, labels)) <= _LABELS:
            return ", ".join(labels)
        shown: list[str] = []
        for label in self._matching_first(labels):
            if not shown or sum(map(len, shown)) + len(label) <= _LABELS:
                shown.append(label)
        return ", ".join(shown) + (f" and {more} more" if (more := len(labels) - len(shown)) else "")


def _value(value: Value) -> str:
    return _short(value) if isinstance(value, str) else str(value).lower()


def _short(label: str) -> str:
    return word(label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + GAP)
