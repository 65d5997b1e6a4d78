"""Dry runs: how many records an erasure would take, the first that it would touch, and what it leaves."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.memory.confirming import preview_of
from fleetlore.memory.erasure.selection import Selection, texts_of
from fleetlore.memory.erasure.traces.finding import named_partitions, named_people, queries_of, read_person
from fleetlore.memory.erasure.warrants import warrants_holding
from fleetlore.memory.logbook.scripts import Person, has_person
from fleetlore.search.rank.query_fingerprint import of_user
from fleetlore.store.records import Stored, digest
from fleetlore.store.runs import all_runs
from fleetlore.store.scopes import UNDO, Scope
from fleetlore.store.space import Space
from fleetlore.store.statements import without
from fleetlore.text.phrases import holds, words


@dataclass
class Preview:
    space: Space
    selection: Selection
    erased: int = 0
    generation: int = 0  # of the selection's person
    remaining: list[str] = field(default_factory=list)
    _taken: dict[str, None] = field(default_factory=dict)
    # The ids of records that `erased` does not count: they are replaced, or only lose a warrant or a query.
    _touched: dict[str, None] = field(default_factory=dict)
    _people: dict[str, None] = field(default_factory=dict)
    _whole: set[Scope] = field(default_factory=set)
    _sum: int = 0  # of a digest for each thing found, so that their order does not matter

    @classmethod
    async def of(cls, space: Space, selection: Selection) -> Self:
        preview = cls(space, selection)
        if selection.person:
            person = await read_person(space, selection.person)
            preview.generation = person.generation
            await preview._add_person(person)
        for person in await named_people(space, selection):
            await preview._add_person(person)
        await preview._add_records()
        return preview

    @property
    def mark(self) -> str:
        return preview_of(self.selection.before, str(self._sum), sorted(self._people))

    def fields(self) -> dict[str, Any]:
        return {
            "receipt_id": None,
            "erased": self.erased,
            "status": "dry_run",
            "ids": list(self._taken | self._touched)[:MAX_ITEMS],
            "people": list(self._people)[:MAX_ITEMS],
            "preview": self.mark,
        }

    async def _add_person(self, person: Person) -> None:
        await self._add_scope(person.logbook)
        asked = [id async for id, _ in queries_of(self.space, person.user)]
        for id in asked:
            self._note(self._touched, id)
        is_listed = await self.space.run(has_person(person.user))
        if is_listed or asked or await _has_runs(self.space, person.user):
            self._people[person.user] = None

    async def _add_records(self) -> None:
        selection, user = self.selection, self.selection.person
        by_id = replace(selection, phrases=[])
        sought = [phrase for phrase in [words(user or "")] if not phrase.isspace()]
        for partition in await named_partitions(self.space, selection):
            await self._add_scope(partition.scope)
        if user and await named_partitions(self.space, by_id):
            self._people[user] = None
        async for page in selection.pages(self.space):
            for record in (each for each in page if each.scope not in self._whole):
                taken = selection.statements_in(record)
                if taken and record.scope.is_replaced:
                    self._note(self._touched, record.lookup if record.scope == UNDO else record.id)
                elif taken:
                    self._take(record)
                if user and taken and by_id.statements_in(record):
                    self._people[user] = None
                if sought and len(self.remaining) < MAX_ITEMS:
                    left = without(record.said, taken)
                    if any(holds(sought, texts_of(record, said)) for said in left):
                        self.remaining.append(record.id)
            async for id, _ in warrants_holding(self.space, selection.phrases, page):
                self._note(self._touched, id)

    async def _add_scope(self, scope: Scope) -> None:
        self._whole.add(scope)
        async for records in self.space.scan(scope):
            for record in records:
                self._take(record)

    def _take(self, record: Stored) -> None:
        self.erased += 1
        self._note(self._taken, record.id, record.text)

    def _note(self, ids: dict[str, None], id: str, text: str = "") -> None:
        self._sum += int.from_bytes(digest(f"{id} {text}"))
        if len(ids) < MAX_ITEMS:
            ids[id] = None


async def _has_runs(space: Space, user: str) -> bool:
    wanted = of_user(user).decode()
    async for run in all_runs(space):
        if run.user == wanted:
            return True
    return False
