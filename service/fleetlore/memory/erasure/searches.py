"""Forgetting what one script cannot: a search of the whole space, or of many ids, a page at a time."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

import orjson

from fleetlore.contract.caller import Caller
from fleetlore.memory.call import Call, Once
from fleetlore.memory.erasure import scripts
from fleetlore.memory.erasure.copies import copies_of
from fleetlore.memory.erasure.scripts import SearchState, Target
from fleetlore.memory.erasure.warrants import forget_warrants
from fleetlore.memory.facts.statements import Statement, read_statements, revision
from fleetlore.memory.journal import scripts as journal
from fleetlore.memory.journal.merging import freed
from fleetlore.memory.reading.lookup import locate
from fleetlore.store.records import Stored, digest, new_id, shown_tags
from fleetlore.store.scopes import Reach
from fleetlore.store.space import END, Space, cursor_at
from fleetlore.store.windows import LATEST
from fleetlore.text.phrases import holds
from fleetlore.text.user_ids import names

_ERASURES_A_STEP = 64
_FREED_AT_MOST = 32
_MOVED = "#"  # after the walk, a cursor is this and a position in the list of what has moved
_REVISED_CHARACTERS_A_STEP = 8192  # a fact that loses a statement is indexed again


@dataclass(frozen=True)
class Search:
    """What to forget. It is stored until the search ends, and has no text but its phrases and person."""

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

    @classmethod
    def load(cls, stored: bytes) -> Self:
        return cls(**orjson.loads(stored))

    def dump(self) -> bytes:
        return orjson.dumps(asdict(self))

    @property
    def reach(self) -> Reach:
        return Reach(self.agent, self.user)

    def matches(self, author: str | None, tags: list[str]) -> bool:
        return (not self.by_author or author == self.author) and self._has_tag(tags)

    def covers(self, agent: str | None, time: int | None) -> bool:
        """Whether a rollback takes back what this agent did at that time."""
        if self.window is None or time is None:
            return False
        return agent == self.author and self.window[0] <= time <= self.window[1]

    def _has_tag(self, tags: list[str]) -> bool:
        return self.tag is None or any(digest(tag).decode() == self.tag for tag in tags)

    def _is_in(self, record: Stored, text: str, tags: list[str], metadata: Mapping[str, object]) -> bool:
        if not (self.phrases or self.person):
            return True
        labels = [
            *(record.body[part] for part in ("key", "partition") if part in record.body),
            *tags,
            *metadata,
        ]
        if self.phrases and holds(self.phrases, (text, *labels, *metadata.values())):
            return True
        fields = (*(("", label) for label in labels), *metadata.items())
        return any(self.person and names(label, self.person, field) for field, label in fields)

    def is_in_name(self, name: str | None) -> bool:
        """That of a partition or a session."""
        return bool(name and (holds(self.phrases, [name]) or (self.person and names(name, self.person))))

    async def target(
        self, space: Space, record: Stored, before: int = LATEST, queued: int = LATEST
    ) -> Target | None:
        """What to take of a record, if anything that was written by that time matches."""
        if record.at > before or not self._has_tag(tags := shown_tags(record.tags, record.body)):
            return None
        if self.spares_teams and record.scope.team:
            return None
        if self.ids is not None and not self.by_author:
            return Target(record.id, whole=True)
        if record.has("restated"):
            return await self._statements(space, record, before, queued)
        if record.asserted > queued and self.ids is None:
            return None
        if self.window:
            is_its = self.covers(record.writer, record.worded)
            is_loss = "key" not in record.body and not self.covers(record.author, record.created)
            return Target(record.id, is_loss=is_loss) if is_its else None
        is_in = self._is_in(record, record.text, record.tags, record.metadata)
        is_by = self.matches(record.author, tags) or self.matches(record.writer, tags)
        return Target(record.id) if is_in and is_by else None

    async def _statements(self, space: Space, record: Stored, before: int, queued: int) -> Target | None:
        version, statements = await read_statements(space, record)
        holding = [each for each in statements if self._is_in(record, each.text, each.tags, each.metadata)]
        # Past its thousandth statement, a fact takes metadata that no statement keeps.
        if statements and not holding and self._is_in(record, "", [], record.metadata):
            is_by = self.matches(None, record.tags)
            return Target(record.id, False, version, revision(record, [], statements)) if is_by else None

        def is_by_it(said: Statement, agent: str | None, time: int) -> bool:
            is_in_time = (
                self.covers(agent, time) if self.window else said.at <= before and said.asserted <= queued
            )
            return is_in_time and self.matches(agent, said.tags)

        own = {each.field for each in holding if is_by_it(each, each.author, each.first)}
        # A correction put its writer's words into the statements that were there.
        corrected = [each for each in holding if "edited" in record.times and each.created <= record.worded]
        fields = own | {each.field for each in corrected if is_by_it(each, record.writer, record.worded)}
        gone = [each for each in statements if each.field in fields]
        kept = [each for each in statements if each.field not in fields]
        if not gone:
            return None
        is_loss = "key" not in record.body and fields != own
        return Target(record.id, False, version, revision(record, gone, kept) if kept else None, is_loss)


async def pages(space: Space, search: Search) -> AsyncIterator[list[Stored]]:
    """All that a search would look at."""
    cursor = ""
    while cursor != END:
        records, cursor = await space.walk(cursor, search.reach)
        yield records


async def forget_some(space: Space, receipt: str) -> bool:
    """Takes a search one step further. Says whether it has more to do."""
    if not (state := await space.run(scripts.forget_step(receipt))):
        return False
    if state.entry:
        await _empty_some(space, receipt, state.entry)
        page = scripts.Page(END, END, [Target(state.entry)])
    else:
        page = await _next_page(space, receipt, state)
    return bool(await space.run(scripts.forget_step(receipt, page)))


async def _next_page(space: Space, receipt: str, state: SearchState) -> scripts.Page:
    search, targets, room = Search.load(state.search), list[Target](), _REVISED_CHARACTERS_A_STEP
    found, following, is_last = await _read_page(space, search, state.cursor)
    had_warrants = await forget_warrants(space, receipt, search.phrases, [record for _, record in found])
    for cursor, record in found:
        if len(targets) >= _ERASURES_A_STEP or room <= 0:
            return scripts.Page(state.cursor, cursor, targets)
        if target := await search.target(space, record, state.before, state.queued):
            targets.append(target)
            if search.tag and record.scope.kind == "learning":  # its copies may be from before it had the tag
                targets += [Target(copy.id) for copy in await copies_of(space, [record])]
            room -= len(record.text) + len(target.revision.fields) * 8 if target.revision else 0
    # What is taken from the list of moves may move again first, which makes the list longer.
    may_grow = search.ids is None and (targets or had_warrants)
    return scripts.Page(state.cursor, END if is_last and not may_grow else following, targets)


async def _read_page(space: Space, search: Search, cursor: str) -> tuple[list[tuple[str, Stored]], str, bool]:
    """Records, each after its own cursor; the cursor that follows them; and whether nothing is there."""
    if search.ids is None and not cursor.startswith(_MOVED):
        records, following = await space.walk(cursor, search.reach)
        return [(cursor_at(each), each) for each in records], _MOVED if following == END else following, False
    first, mark = int(cursor.removeprefix(_MOVED) or 0), _MOVED * (search.ids is None)
    if search.ids is None:
        ids = await space.run(scripts.moved(first, _ERASURES_A_STEP))
    else:
        ids = search.ids[first : first + _ERASURES_A_STEP]
    located = enumerate(await locate(space, ids, search.reach), first)
    found = [(f"{mark}{i}", each.named) for i, each in located if each]
    # One that is missing may have moved again, under another id.
    return found, f"{mark}{first + len(ids)}", len(found) == len(ids) < _ERASURES_A_STEP


async def _empty_some(space: Space, receipt: str, entry_id: str) -> None:
    """Frees the contributions of an entry whose own text must go. Of many, one takes its place."""
    members, (entry,) = await space.run(journal.seal(entry_id)), await locate(space, [entry_id])
    is_large = entry and entry.view.merged and entry.view.merged.contributions > _FREED_AT_MOST
    if heir := next((m for m in members if entry and is_large and m.text == entry.named.text), None):
        await space.run(scripts.hand_over(receipt, entry_id, freed(heir)))
    elif members:
        await Call(space, Caller(), Once(new_id())).write(journal.unmerge([*map(freed, members)], True))
