"""Which statements an erasure, a rollback or a person's export takes. A dry run asks the same question."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

import orjson

from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.facts.revising import revision
from fleetlore.store.records import Stored, digest, shown_tags
from fleetlore.store.scopes import Reach
from fleetlore.store.space import END, Space
from fleetlore.store.statements import Statement, without
from fleetlore.store.windows import LATEST
from fleetlore.text.phrases import holds
from fleetlore.text.user_ids import names


@dataclass(frozen=True)
class Selection:
    """A selection is stored until its erasure ends, so it keeps a tag only as a digest."""

    tag: str | None  # a digest
    by_author: bool
    author: str | None
    agent: str
    user: str
    ids: list[str] | None = None  # where to look, in place of everywhere
    spares_teams: bool = False
    phrases: list[str] = field(default_factory=list)  # as `phrases.words` gives them
    window: Sequence[int] | None = None  # a rollback's first and last time
    person: str | None = None  # a user id to look for in labels and names
    before: int = LATEST  # later statements are spared, since no dry run has listed them

    @classmethod
    def load(cls, stored: bytes) -> Self:
        return cls(**orjson.loads(stored))

    def dump(self) -> bytes:
        return orjson.dumps(asdict(self))

    @property
    def reach(self) -> Reach:
        return Reach(self.agent, self.user)

    async def pages(self, space: Space) -> AsyncIterator[list[Stored]]:
        """All the records that it could take something of."""
        cursor = ""
        while cursor != END:
            records, cursor = await space.walk(cursor, self.reach)
            yield records

    def covers(self, agent: str | None, time: int | None) -> bool:
        """Whether a rollback takes back what this agent did at that time."""
        if self.window is None or time is None:
            return False
        return agent == self.author and self.window[0] <= time <= self.window[1]

    def is_in_name(self, name: str | None) -> bool:
        """Whether the name of a partition or a session holds one of the phrases, or names the person."""
        return bool(name and (holds(self.phrases, [name]) or (self.person and names(name, self.person))))

    def statements_in(self, record: Stored, before: int = LATEST, queued: int = LATEST) -> list[Statement]:
        """The selected statements. Those written after `before` or submitted after `queued` stay."""
        if self.spares_teams and record.scope.team:
            return []
        return [
            said
            for said in record.said
            if said.at <= min(before, self.before)
            and (said.asserted <= queued or self.ids is not None)
            and self._is_by(record, said)
            and self._is_in(record, said)
        ]

    def target(self, record: Stored, taken: Sequence[Statement] | None = None) -> Target | None:
        """What a script has to do to a record, if anything. `taken` are its `statements_in`."""
        taken = self.statements_in(record) if taken is None else taken
        if self.ids is not None and not self.by_author:
            return Target(record.id, whole=True)
        if not taken:
            return None
        kept = without(record.said, taken)
        is_corrected = self.window and not all(self.covers(said.author, said.created) for said in taken)
        return Target(
            record.id,
            version=record.times.get("version", 0),
            revision=revision(record, kept) if kept else None,
            is_loss=bool(is_corrected) and "key" not in record.body,
        )

    def takes_whole(self, record: Stored) -> bool:
        return len(self.statements_in(record)) == len(record.said)

    def _is_by(self, record: Stored, said: Statement) -> bool:
        if not self.by_author:
            return True
        acts = [(said.author, said.created)]
        if "edited" in record.times and said.created <= record.worded:  # a correction reworded it
            # A rollback of its author spares a lone statement that another agent has reworded.
            acts = [(record.writer, record.worded), *(acts if record.statements or not self.window else ())]
        return any(self.covers(agent, time) if self.window else agent == self.author for agent, time in acts)

    def _is_in(self, record: Stored, said: Statement) -> bool:
        if self.tag and not any(
            digest(tag).decode() == self.tag for tag in shown_tags(said.tags, record.body)
        ):
            return False
        if not (self.phrases or self.person):
            return True
        if self.phrases and holds(self.phrases, texts_of(record, said)):
            return True
        fields = (*(("", label) for label in _labels_of(record, said)), *said.metadata.items())
        return any(self.person and names(label, self.person, field) for field, label in fields)


def texts_of(record: Stored, said: Statement) -> list[object]:
    """The parts of a statement that are searched for a phrase."""
    return [said.text, *_labels_of(record, said), *said.metadata.values()]


def _labels_of(record: Stored, said: Statement) -> list[str]:
    places = [record.body[part] for part in ("key", "partition") if part in record.body]
    return [*places, *said.tags, *said.metadata]
