"""What a space holds and has erased, by which a restore in place judges a backup's lines.

What the space still holds has not been erased. For anything else, its tombstones and fences tell. Both are
bounded, so where they no longer reach back to the backup, all that the space once had counts as erased.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Self

from fleetlore.contract.arguments import Value
from fleetlore.memory import fences
from fleetlore.store.records import REPLACED_ID, digest, microseconds
from fleetlore.store.space import Space
from fleetlore.store.windows import LATEST
from fleetlore.text.phrases import runs_of_words
from fleetlore.text.user_ids import ids_named
from fleetlore.transfer import lines, scripts
from fleetlore.transfer.snapshot import Snapshot
from fleetlore.transfer.source import Progress
from fleetlore.transfer.undoings import Undoing

Said = lines.Statement | lines.RecordLine
# The reasons of erasures that someone asked for. What a limit or a newer value pushed out may come back.
_FINAL = ("forgotten", "reset", "closed", "idle")


class Present:
    """Of texts it keeps only hashes, so that it fits in memory."""

    def __init__(self, exported: datetime, known_until: int) -> None:
        self.exported = exported  # when the backup was made
        self.carried: list[lines.Line] = []  # what the restored space must go on knowing
        self.tombstones: dict[str, str] = {}  # reasons, by id
        self.forgotten: set[str] = set()
        self.partitions: dict[str, lines.Partition] = {}
        self.undoings: list[Undoing] = []  # since the backup, oldest first
        self.now = exported
        self.has_gaps = False
        self._known_until = known_until
        self._fences: dict[str, datetime] = {}
        self._phrase_lengths: set[int] = set()
        self._labels: dict[int, int] = {}  # by statement
        self._parts: set[int] = set()

    @classmethod
    async def read(cls, space: Space, backup: lines.Header, progress: Progress) -> Self:
        lineage, exported = await space.run(scripts.read_lineage()), microseconds(backup.exported_at)
        is_own = backup.space == space.name and lineage.born <= exported
        known_until = lineage.origin_at if lineage.origin == digest(backup.space) else 0
        present, snapshot = (
            cls(backup.exported_at, LATEST if is_own else known_until),
            await Snapshot.take(space),
        )
        count, present.now = 0, snapshot.header.exported_at
        async for line in snapshot.everything():
            present._note(line)
            if (count := count + 1) % 500 == 0:
                progress("Comparing", count, max(count, snapshot.root.records))
        present.has_gaps = lineage.unfenced > exported or present._lacks_tombstones()
        return present

    def _note(self, line: lines.Line) -> None:
        match line:
            case lines.RecordLine():
                self._note_record(line)
                return
            case lines.Run():
                self._parts.add(hash((line.name_digest, line.user_digest)))
                return
            case lines.Tombstone():
                if self.tombstones.get(line.id) not in _FINAL:
                    self.tombstones[line.id] = line.reason
            case lines.ForgottenPerson():
                if line.digest in self.forgotten:  # a scan may give it twice
                    return
                self.forgotten.add(line.digest)
            case lines.Fences():
                self._fences |= dict.fromkeys(line.digests, line.at)
                self._phrase_lengths |= {int(each.partition(":")[0]) for each in line.digests if ":" in each}
                if line.at >= self.exported:
                    self.undoings += [Undoing.read(each, line.at) for each in line.digests if " " in each]
            case lines.Partition():
                self.partitions[line.name] = line
                if not line.closed_at:
                    return
            case lines.Erased(partition=str(name)) if not self.partitions[name].closed_at:
                return
            case lines.Reply() | lines.Learnings() | lines.Withheld() | lines.Imported():
                return
        self.carried.append(line)

    def _note_record(self, line: lines.RecordLine) -> None:
        for said in statements_of(line):
            self._labels[_words_of(said)] = _labels_of(said)
            if isinstance(line, lines.BeforeImage):
                self._parts |= {hash((id, said.text)) for id in (line.of, line.id.removeprefix(REPLACED_ID))}
        if credit := line.credit:
            self._parts |= {hash((each.at, each.text)) for each in credit.warrants}
            asked = (each for each in (*credit.verdicts, *credit.folded) if each.user_digest)
            self._parts |= {hash((each.verdict_id, each.user_digest)) for each in asked}

    def _lacks_tombstones(self) -> bool:
        kept = [line for line in self.carried if isinstance(line, lines.Tombstone)]
        (erased,) = (line for line in self.carried if isinstance(line, lines.Erased) and not line.partition)
        has_lost_some = erased.counts.get("forgotten", 0) > Counter(each.reason for each in kept)["forgotten"]
        return has_lost_some and all(each.at > self.exported for each in kept)

    def once_had(self, written: datetime) -> bool:
        """Whether it had what the backup has of that time: the backup is its own, or was restored in it."""
        return microseconds(written) <= self._known_until

    def has_erased(self, id: str) -> bool:
        return self.tombstones.get(id) in _FINAL

    def has_rolled_back(self, agent: str | None, at: datetime | None) -> bool:
        return at is not None and any(each.rolls_back(agent, at) for each in self.undoings)

    def holds(self, owner: object, part: str | None) -> bool:
        """A warrant by its time, a person's query by its verdict or run, or an old text by its record."""
        return hash((owner, part)) in self._parts

    def holds_words(self, said: Said) -> bool:
        return _words_of(said) in self._labels

    def holds_labels(self, said: Said) -> bool:
        return self._labels.get(_words_of(said)) == _labels_of(said)

    def may_have_erased(
        self,
        written: datetime,
        texts: Sequence[str] = (),
        labels: Sequence[str] = (),
        metadata: Mapping[str, Value] | None = None,
        others: Iterable[str] = (),
    ) -> bool:
        """Whether a later erasure would take these: by phrase, by person, or with one of `others` fences."""
        if self.has_gaps and self.once_had(written):
            return True
        if not self._fences:
            return False
        metadata, found = metadata or {}, [*others]
        for text in (*texts, *labels, *metadata, *metadata.values()) if self._phrase_lengths else ():
            found += map(fences.of_phrase, runs_of_words(str(text), self._phrase_lengths))
        for field, label in (*(("", label) for label in (*labels, *metadata)), *metadata.items()):
            found += map(fences.of_user, ids_named(label, field))
        return any(self._fences[fence] >= written for fence in found if fence in self._fences)


def statements_of(line: lines.RecordLine) -> Sequence[Said]:
    """Most records have one, which they hold themselves."""
    return getattr(line, "statements", None) or [line]


def _words_of(said: Said) -> int:
    return hash((said.agent_id, said.created_at, said.text))


def _labels_of(said: Said) -> int:
    return hash((frozenset(said.tags), frozenset((said.metadata or {}).items())))
