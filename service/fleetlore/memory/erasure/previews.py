"""Dry runs: how many records an erasure would take, and the first ids that it would touch."""

from dataclasses import dataclass, field
from typing import Any

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.memory.erasure.selection import Selection
from fleetlore.memory.erasure.traces.finding import named_partitions, named_people, queries_of, read_person
from fleetlore.memory.erasure.warrants import warrants_holding
from fleetlore.store.scopes import UNDO, Scope
from fleetlore.store.space import Space


@dataclass
class Preview:
    space: Space
    erased: int = 0
    _taken: dict[str, None] = field(default_factory=dict)
    _touched: dict[str, None] = field(
        default_factory=dict
    )  # replaced already, or losing a warrant or a query
    _whole: set[Scope] = field(default_factory=set)

    def fields(self) -> dict[str, Any]:
        ids = list(self._taken | self._touched)[:MAX_ITEMS]
        return {"receipt_id": None, "erased": self.erased, "status": "dry_run", "ids": ids}

    async def add_person(self, user: str) -> int:
        """Gives their present generation."""
        person = await read_person(self.space, user)
        await self._add_scope(person.logbook)
        async for id, _ in queries_of(self.space, user):
            _note(self._touched, id)
        return person.generation

    async def add_selection(self, selection: Selection) -> None:
        for person in await named_people(self.space, selection):
            await self.add_person(person.user)
        for partition in await named_partitions(self.space, selection):
            await self._add_scope(partition.scope)
        async for records in selection.pages(self.space):
            for record in records:
                if record.scope in self._whole or not selection.statements_in(record):
                    continue
                if record.scope.is_replaced:
                    _note(self._touched, record.lookup if record.scope == UNDO else record.id)
                else:
                    self._take(record.id)
            async for id, _ in warrants_holding(self.space, selection.phrases, records):
                _note(self._touched, id)

    async def _add_scope(self, scope: Scope) -> None:
        self._whole.add(scope)
        async for records in self.space.scan(scope):
            for record in records:
                self._take(record.id)

    def _take(self, id: str) -> None:
        self.erased += 1
        _note(self._taken, id)


def _note(ids: dict[str, None], id: str) -> None:
    if len(ids) < MAX_ITEMS:
        ids[id] = None
