"""Where a record's text lies besides, from which a rollback or a revert could bring it back."""

from collections.abc import Iterable

from fleetlore.memory.corrections.images import images_of
from fleetlore.memory.facts.handlers import values_of
from fleetlore.store.records import Stored
from fleetlore.store.scopes import Scope
from fleetlore.store.space import Space


async def copies_of(space: Space, records: Iterable[Stored]) -> list[Stored]:
    """The wordings that `update` moved to a key's history, a rule's replaced twins, and before-images."""
    found: list[Stored] = []
    rules: dict[Scope, set[str]] = {}
    for record in records:
        if record.scope.kind == "learning":
            for scope in {record.scope, Scope.of_learnings(record.author or "")}:  # it may have been shared
                rules.setdefault(scope.of_kind("replaced"), set()).add(record.lookup)
        elif record.scope.kind == "fact" and "key" in record.body and "edited" in record.times:
            values = [view.record for view in await values_of(space, record.body["key"])]
            found += [value for value in values if _is_old_wording(value, record)]
        if record.has("restated") and record.scope.kind == "fact":  # it may outlast some of its statements
            found += await images_of(space, record.id)
    for scope, lookups in rules.items():
        found += [rule async for page in space.scan(scope) for rule in page if rule.lookup in lookups]
    return found


def _is_old_wording(value: Stored, corrected: Stored) -> bool:
    """A correction keeps the time of the value that it corrects."""
    return value.at == corrected.at and value.scope.is_past and value.worded < corrected.worded
