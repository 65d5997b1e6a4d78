"""The contract as plain Python, for `machine.py`: records as lists of statements, with no index and no Redis.

It takes ids from the store, and which record a statement joins, and checks that the contract allows that.
"""

from collections import Counter
from dataclasses import dataclass, field, replace

TEAM = "crew"
TODAY = 10**6  # later than any day that a statement is dated to


@dataclass(frozen=True)
class Said:
    agent: str | None
    serial: int
    tags: frozenset = frozenset()
    metadata: tuple = ()  # sorted pairs
    occurred: int | None = None  # a day long ago
    ends: int | None = None  # the day on which it is gone
    corrector: str | None = None
    alias: str | None = None  # the id of a twin that was pooled

    @property
    def row(self):
        """Its repeats have the same. The latest one's lifetime holds for them all."""
        return self.agent, self.tags, self.metadata

    def passes(self, tags=(), not_tags=(), author=None, where=None, day=None):
        value = dict(self.metadata).get("plan")
        return (
            self.tags >= set(tags)
            and self.tags.isdisjoint(not_tags)
            and author in (None, self.agent)
            and day in (None, self.occurred)
            and (where is None or (value != where["ne"] if isinstance(where, dict) else value == where))
        )


@dataclass
class Record:
    id: str
    kind: str
    text: str
    said: list
    owner: str | None = None  # the agent, team, person or partition whose record it is
    key: str | None = None
    day: int = 0
    verdicts: list = field(default_factory=list)  # of each, the grader and the weight, below zero if bad
    is_past: bool = False
    was_reverted_to: bool = False
    lineage: int = 0  # the wordings of one value of a key share it
    worded: int = 0
    entry: str | None = None  # the journal entry that it was merged into
    is_pinned: bool = False
    place: tuple = ()  # what orders a list of learnings
    is_reworded: bool = False
    has_lapsed: bool = False  # a statement of it has expired, and only a worker gives it a later time

    def by(self, agent):
        return [said for said in self.said if agent and said.agent == agent]

    def agrees_with(self, metadata):
        held = dict(pair for said in self.said for pair in said.metadata)
        return all(held.get(name, value) == value for name, value in metadata)

    @property
    def written(self):
        """The first and last serial that a listing may order it by. Some records keep the time of a statement
        that has left them.
        """
        first = self.said[0].serial
        return min(self.lineage, first) if self.key or self.is_reworded or self.has_lapsed else first, first

    @property
    def time(self):
        """The day that a key's value is as of."""
        return TODAY if self.was_reverted_to else max(said.occurred or TODAY for said in self.said)


def labels(said):
    return frozenset(tag for each in said for tag in each.tags), frozenset(
        p for s in said for p in s.metadata
    )


def agree(statements):
    return len(pairs := labels(statements)[1]) == len(dict(pairs))


class Model:
    def __init__(self):
        self.records = {}
        self.closed = set()
        self.generation = Counter()
        self.consent = {}
        self.runs = {}  # each one's graders and their outcomes, the latest first
        self.day = 0

    def where(self, **fields):
        return [r for r in self.records.values() if all(getattr(r, k) == v for k, v in fields.items())]

    def add(self, id, kind, text, said, **fields):
        assert id not in self.records
        self.records[id] = Record(id, kind, text, [said], day=self.day, lineage=said.serial, **fields)
        return self.records[id]

    def erase(self, records):
        """Gives their number."""
        for record in records:
            del self.records[record.id]
        for record in records:
            for orphan in self.where(entry=record.id):
                orphan.entry = None
        return len(records)

    def parts(self, record):
        return [record, *self.where(entry=record.id)]

    def current(self, key):
        return next(iter(self.where(kind="fact", key=key, is_past=False)), None)

    def make_current(self, record):
        if record.key and (current := self.current(record.key)):
            current.is_past = True
        record.is_past = False

    def remember(self, id, text, key, said):
        """Says whether the statement's record is a current one."""
        current = key and self.current(key)
        if record := self.records.get(id):
            assert record.text == text
            assert record.agrees_with(said.metadata)
            record.said.append(said)
        else:
            record = self.add(id, "fact", text, said, key=key, is_past=True)
        if current and current is not record and said.occurred and said.occurred < self.time_of(current):
            return False
        self.make_current(record)
        return True

    def time_of(self, value):
        """A correction is as recent as the wordings that it corrects."""
        wordings = self.where(key=value.key, kind="fact", lineage=value.lineage) if value.worded else [value]
        return max(each.time for each in wordings)

    def pool(self, twin, first):
        assert (twin.kind, twin.key, twin.text) == (first.kind, first.key, first.text)
        assert agree([*first.said, *twin.said])
        rows = {said.row for said in twin.said}
        together = sorted([*first.said, *twin.said], key=lambda said: said.serial)
        first.said = [replace(s, alias=s.alias or twin.id) if s.row in rows else s for s in together]
        first.verdicts, first.lineage = first.verdicts + twin.verdicts, min(first.lineage, twin.lineage)
        first.is_past &= twin.is_past
        first.was_reverted_to |= twin.was_reverted_to
        self.erase([twin])

    def rules_of(self, owner):
        return sorted(self.where(kind="learning", owner=owner), key=lambda rule: rule.place)

    def revert(self, id):
        if self.records[id].is_past:
            self.records[id].was_reverted_to = True
            self.make_current(self.records[id])

    def update(self, id, agent, serial, result, text=None, keep_credit=False, **changes):
        """`id` names a record, or a contribution that is the agent's to change."""
        record = self.records[id]
        own = (record.kind != "learning" and record.by(agent)) or record.said
        others = [said for said in record.said if said not in own]
        text = None if text == record.text else text
        members = self.where(entry=id) if text else []
        going = [each for each in members if not record.by(agent) or each.by(agent)]
        if going:
            changes.setdefault("tags", labels([said for each in (record, *going) for said in each.said])[0])
        changed = [replace(said, **changes, **({"corrector": agent} if text else {})) for said in own]
        is_apart = bool(text) or not agree([*others, *changed])
        if record.kind == "fact" and record.key and is_apart:
            self._reword_value(
                record, text or record.text, changed, agent, serial, result.superseded, keep_credit
            )
        elif others and is_apart:
            assert result.id not in self.records
            record.said = others
            part = self.add(result.id, "fact", text or record.text, changed[0])
            part.said, part.is_reworded = [replace(said, corrector=None) for said in changed], bool(text)
            return
        else:
            record.said = sorted([*others, *changed], key=lambda said: said.serial)
            record.entry = None if text else record.entry
            for each in self.where(entry=id) if "tags" in changes and not text else ():
                if not record.by(agent) or each.by(agent):
                    each.said = [replace(said, tags=said.tags & changes["tags"]) for said in each.said]
            for each in members:
                each.entry = None
            self.erase(going)
            if text:
                record.text, record.is_reworded = text, True
                record.verdicts = [v for each in (record, *going) for v in each.verdicts] * keep_credit
        assert result.id == id

    def _reword_value(self, record, text, said, agent, serial, history_id, keep_credit):
        old = self.records[history_id] = replace(record, id=history_id, is_past=True)
        tags, metadata = labels(said)
        one = replace(said[0], tags=tags, metadata=tuple(sorted(metadata)), corrector=agent)
        record.said = [replace(one, occurred=old.said[0].occurred, ends=self.end_of(said))]
        record.text, record.worded, record.was_reverted_to = text, serial, False
        record.verdicts, old.verdicts = (old.verdicts, []) if keep_credit else ([], old.verdicts)

    def end_of(self, statements):
        ends = {(said.row, said.alias): said.ends for said in statements}.values()
        return None if None in ends else max(ends)

    def withdraw(self, matches):
        """Takes out the statements that match, and gives how many records lost one."""
        touched = 0
        for record in list(self.records.values()):
            kept = [said for said in record.said if not matches(record, said)]
            touched += kept != record.said
            record.said = kept
        self.erase(self.where(said=[]))
        return touched

    def forget(self, id):
        if not (record := self.records.get(id)):
            return 0
        older = [r for r in self.where(lineage=record.lineage, is_past=True) if r.worded < record.worded]
        return self.erase([*self.parts(record), *older])

    def pass_a_day(self):
        self.day += 1
        self.erase(self.where(kind="partition"))
        ends = {(r.id, said.row, said.alias): said.ends for r in self.records.values() for said in r.said}
        for record in self.records.values():
            record.has_lapsed |= any(ends[record.id, s.row, s.alias] == self.day for s in record.said)
        self.withdraw(lambda record, said: ends[record.id, said.row, said.alias] == self.day)

    def content(self, record):
        """All that a record is but its id, and the entry that holds it."""
        good, bad = (sum(max(sign * weight, 0) for _, weight in record.verdicts) for sign in (1, -1))
        rows = frozenset(said.row for said in record.said)
        is_pinned = record.is_pinned or record.owner == TEAM
        return record.kind, record.owner, record.key, record.is_past, is_pinned, record.text, rows, good, bad
