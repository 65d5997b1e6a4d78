"""Takes out of a backup's lines what the space has erased since, and adds what it knows of its erasures."""

from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from fleetlore.memory import fences
from fleetlore.memory.erasure.traces.finding import read_person
from fleetlore.memory.reading.lookup import locate
from fleetlore.store.records import REPLACED_ID, Stored, moment, shown_tags
from fleetlore.store.scopes import FACTS
from fleetlore.store.space import Space
from fleetlore.transfer import codec, lines
from fleetlore.transfer.present import Present, Said, statements_of

_LINES_A_READ = 250
_LABELS = ("tags", "metadata")
_LONGEST_RESTORE = timedelta(hours=1)
_NO_QUERY = {"user_digest": None, "query_hashes": "----", "query_sketch": None}  # as in `ledger.lua`
_KINDS = {"partition_record": "partition", "earlier_value": "fact", "replaced_learning": "learning"}


@dataclass
class Sifter:
    space: Space
    present: Present
    erased: int = 0  # records that it left out
    _reset: set[str] = field(default_factory=set)  # people whose logbook is gone
    _closed: set[str] = field(default_factory=set)  # partitions
    _gone: set[str] = field(default_factory=set)  # journal entries that are left out or have other words
    _vacant: set[str] = field(default_factory=set)  # keys whose current value is left out
    # Ids and aspects that were rolled back, and whose before-images have expired. Only the space has them.
    _lapsed: set[tuple[str, str]] = field(default_factory=set)

    async def sift(
        self, numbered: AsyncIterable[tuple[int, lines.Line]]
    ) -> AsyncIterator[tuple[int, lines.Line]]:
        """The lines to restore, numbered afresh."""
        position, some = 0, list[lines.Line]()
        for position, line in enumerate(self.present.carried, 1):
            yield position, line
        async for _, line in numbered:
            some.append(line)
            if len(some) == _LINES_A_READ or isinstance(line, lines.End):
                for kept in await self._sift_some(some):
                    yield (position := position + 1), kept
                some = []

    async def _sift_some(self, some: list[lines.Line]) -> list[lines.Line]:
        ids = [line.id.removeprefix(REPLACED_ID) for line in some if isinstance(line, lines.RecordLine)]
        live = {id: each.named for id, each in zip(ids, await locate(self.space, ids), strict=True) if each}
        found: list[lines.Line | None] = []
        for line in some:
            if isinstance(line, lines.RecordLine):
                found.append(self._record(line, live.get(line.id.removeprefix(REPLACED_ID))))
            else:
                found.append(
                    await self._person(line) if isinstance(line, lines.Person) else self._other(line)
                )
        return [line for line in found if line]

    def _other(self, line: lines.Line) -> lines.Line | None:
        present = self.present
        match line:
            case lines.Partition():
                return self._partition(line)
            case lines.Run() if self._is_forgotten(line.name_digest, line.user_digest):
                return line.model_copy(update={"user_digest": None, "query_hashes": ""})
            case lines.Reply():
                is_out = line.user_id in self._reset
            case lines.ForgottenPerson():
                is_out = line.digest in present.forgotten
            case lines.Erased(partition=str(name)):
                is_out = name in self._closed
            # The space's own evidence includes that of its backups, less the names that it has erased since.
            case lines.Tombstone() | lines.Erased() | lines.ClosedSession() | lines.Fences():
                names = [getattr(line, name, None) or "" for name in ("partition", "session_id")]
                is_out = present.once_had(present.exported) or present.may_have_erased(
                    present.exported, labels=names
                )
            case _:
                is_out = False
        return None if is_out else line

    async def _person(self, line: lines.Person) -> lines.Person | None:
        """A person's present choice stands."""
        user, present = line.user_id, self.present
        now = await read_person(self.space, user)
        # Generations tell only where the space has counted them.
        if now.generation > line.memory_generation or (
            not present.once_had(present.exported)
            and present.may_have_erased(present.exported, [user], others=[fences.of_user(user)])
        ):
            self._reset.add(user)
            return None
        has_chosen = now.consent != "unknown"
        return line.model_copy(update={"automatic_saving": now.consent}) if has_chosen else line

    def _partition(self, line: lines.Partition) -> lines.Partition | None:
        """A space soon lets a closed partition's name go, so one that it lacks counts as closed."""
        now, names = self.present.partitions.get(line.name), [line.name, line.session_id or ""]
        if now and not now.closed_at and now.opened_at <= line.opened_at:
            return line.model_copy(update={"used_at": max(now.used_at, line.used_at)})
        if (
            now
            or self.present.once_had(line.opened_at)
            or self.present.may_have_erased(line.opened_at, labels=names)
        ):
            self._closed.add(line.name)
            return None
        return line

    def _record(self, line: lines.RecordLine, live: Stored | None) -> lines.RecordLine | None:
        kept = self._in_its_place(line, live)
        kept = kept and self._unerased(kept, live)
        if isinstance(line, lines.JournalEntry) and (not kept or kept.text != line.text):
            self._gone.add(line.id)
        if isinstance(line, lines.BeforeImage) and self._is_undone(line):
            has_lapsed = line.expires_at < self.present.now + _LONGEST_RESTORE
            self._lapsed.update([(line.of, line.aspect)] * has_lapsed)
        if not kept:
            self.erased += 1
            self._vacant.update([line.key] if isinstance(line, lines.Fact) and line.key else [])
        elif kept.credit:
            self._sift_credit(kept.credit)
        return kept

    def _in_its_place(self, line: lines.RecordLine, live: Stored | None) -> lines.RecordLine | None:
        """An erasure may take what holds a record, or what had replaced it, and leave the record itself."""
        match line:
            case lines.Checkpoint() if line.user_id in self._reset:
                return None
            case lines.PartitionRecord() if line.partition in self._closed:
                was_kept = live and live.scope == FACTS and live.id == line.id
                return _as(lines.Fact, line, key=None, tags=live.tags) if live and was_kept else None
            case lines.JournalEntry() if line.merged_into in self._gone:
                return line.model_copy(update={"merged_into": None, "pending": True})
            case lines.EarlierValue() if live and live.scope == FACTS and line.key in self._vacant:
                return _as(lines.Fact, line)
            case lines.ReplacedLearning() if live and REPLACED_ID + live.id == line.id:
                return _as(lines.Learning, line, id=live.id)
        return line

    def _unerased(self, line: lines.RecordLine, live: Stored | None) -> lines.RecordLine | None:
        present = self.present
        before, is_earlier = statements_of(line), isinstance(line, lines.EarlierValue)
        if is_earlier and before == [line] and present.has_rolled_back(line.updated_by, line.updated_at):
            return line  # the rollback follows it back to the first wording, and then erases it again
        # A rollback gives a key's old text the id of its correction, and erases the id that the text had.
        has_moved = is_earlier and all(map(present.holds_words, before))
        if (present.has_erased(line.id) and not has_moved) or present.has_erased(getattr(line, "of", "")):
            return None
        kept = [each for said in before if (each := self._statement(line, said, live))]
        if not kept or kept == before:
            return line if kept else None
        left = kept[0] if isinstance(kept[0], lines.RecordLine) else _with_statements(line, kept)
        if live and left.text == live.text != line.text:
            if "edited" in live.times:
                left.updated_at, left.updated_by = moment(live.worded), live.writer
            elif present.has_rolled_back(line.updated_by, line.updated_at):
                left.updated_at = left.updated_by = None
        if isinstance(left, lines.Checkpoint) and left.agent_id != line.agent_id:
            left.token_id = None  # it was the first agent's
        return left

    def _statement(self, line: lines.RecordLine, said: Said, live: Stored | None) -> Said | None:
        present = self.present
        if present.holds_labels(said):
            return said
        twin = live and _twin(said, live)
        changes: dict[str, Any] = {}
        if not (present.holds_words(said) or present.holds(line.id, said.text)):
            if not twin:
                return None if self._has_gone(line, said, live) else said
            if live and twin.text != said.text:
                is_corrected = moment(live.worded) > (line.updated_at or said.created_at)
                if is_corrected or (line.id, "text") in self._lapsed:
                    changes = {"text": twin.text} | ({"credit": None} if said is line else {})
                elif present.has_rolled_back(line.updated_by, line.updated_at):
                    pass  # the rollback takes these words again, and puts the old ones back
                elif self._has_gone(line, said, None):
                    return None
        if twin:
            changes |= {each: getattr(twin, each) for each in _LABELS if (line.id, each) in self._lapsed}
        if self._labels_have_gone(said):
            changes |= {"tags": twin.tags if twin else [], "metadata": twin and twin.metadata}
        return said.model_copy(update=changes)

    def _is_undone(self, line: lines.RecordLine) -> bool:
        """Whether it is a before-image that a rollback has used up since, and will need again."""
        return isinstance(line, lines.BeforeImage) and self.present.has_rolled_back(
            line.ended_by, line.ended_at
        )

    def _has_gone(self, line: lines.RecordLine, said: Said, live: Stored | None) -> bool:
        """Whether a statement that the space does not hold was erased, or an erasure would have taken it."""
        # Statements, before-images and a corrected entry's other wordings leave no tombstone that says so.
        is_dropped = (
            isinstance(line, lines.JournalEntry) and self.present.tombstones.get(line.id) == "replaced"
        )
        is_missed = live or (isinstance(line, lines.BeforeImage) and not self._is_undone(line))
        if is_dropped or (is_missed and self.present.once_had(said.created_at)):
            return True
        body, kind = codec.content(line)[1], _KINDS.get(line.type, line.type)
        owner = line.scope.owner if isinstance(line, lines.Listed) else getattr(line, "user_id", None)
        place, tags = (kind, body.get("partition", owner), body.get("key")), shown_tags(said.tags, body)
        others = [
            fence
            for author in {fences.ANYONE, said.agent_id, line.updated_by or said.agent_id}
            for fence in (
                fences.of_text(place, said.text, said.metadata or {}, author),
                *(fences.of_writing(author, tag) for tag in (None, *tags)),
            )
        ]
        labels = [*said.tags, *(body[name] for name in ("key", "partition") if name in body)]
        return self.present.may_have_erased(said.created_at, [said.text], labels, said.metadata, others)

    def _labels_have_gone(self, said: Said) -> bool:
        by_tag = [fences.of_writing(who, tag) for who in (fences.ANYONE, said.agent_id) for tag in said.tags]
        return self.present.may_have_erased(said.created_at, [], said.tags, said.metadata, by_tag)

    def _sift_credit(self, credit: lines.Credit) -> None:
        present = self.present
        credit.warrants = [
            each
            for each in credit.warrants
            if present.holds(each.at, each.text) or not present.may_have_erased(each.at, [each.text])
        ]
        for verdicts in (credit.verdicts, credit.folded):
            verdicts[:] = [
                each.model_copy(update=_NO_QUERY)
                if self._is_forgotten(each.verdict_id, each.user_digest)
                else each
                for each in verdicts
            ]

    def _is_forgotten(self, owner: str, user_digest: str | None) -> bool:
        """A forgotten person's digest is unknown, so any query that the space lacks may be theirs."""
        return bool(user_digest and self.present.forgotten and not self.present.holds(owner, user_digest))


def _twin(said: Said, live: Stored) -> lines.Statement | None:
    """The statement as the space has it now."""
    is_only = isinstance(said, lines.RecordLine) and not live.statements
    own = [each for each in live.said if each.author == said.agent_id]
    same = [each for each in own if is_only or moment(each.created) == said.created_at]
    return codec.statement_line(same[0]) if same else None


def _as(kind: type[lines.RecordLine], line: lines.RecordLine, **changes: Any) -> lines.RecordLine:
    return kind(**{name: value for name, value in line if name in kind.model_fields} | changes)


def _with_statements(line: lines.RecordLine, kept: list[Any]) -> lines.RecordLine:
    """A record shows its statements' labels, lives as long as the last, and has the words of one."""
    shown, ends = (
        next((each for each in kept if each.text == line.text), kept[0]),
        [each.expires_at for each in kept],
    )
    return line.model_copy(
        update={
            "statements": kept,
            "text": shown.text,
            "agent_id": shown.agent_id,
            "tags": list(dict.fromkeys(tag for each in kept for tag in each.tags)),
            "metadata": {name: value for each in kept for name, value in (each.metadata or {}).items()},
            "occurred_at": min(each.occurred_at for each in kept),
            "restated_at": max(each.occurred_at for each in kept) if len(kept) > 1 else None,
            "expires_at": None if None in ends else max(ends),
        }
    )
