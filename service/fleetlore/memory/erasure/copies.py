"""Finds other copies of a record's text, from which a rollback or a revert could bring it back."""

from collections.abc import Callable, Iterable, Sequence

from fleetlore.memory.corrections.images import images_of, originals
from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.facts.handlers import values_of
from fleetlore.memory.facts.revising import revision
from fleetlore.store.records import Stored
from fleetlore.store.scopes import UNDO, Scope
from fleetlore.store.space import Space
from fleetlore.store.statements import Statement, without


async def copies_of(space: Space, records: Iterable[Stored]) -> list[Stored]:
    """The wordings that `update` moved to a key's history, and a rule's twins among replaced rules."""
    found: list[Stored] = []
    rules: dict[Scope, set[str]] = {}
    for record in records:
        if record.scope.kind == "learning" and record.scope != UNDO:
            for scope in {record.scope, Scope.of_learnings(record.author or "")}:  # it may have been shared
                rules.setdefault(scope.of_kind("replaced"), set()).add(record.lookup)
        elif record.scope.kind == "fact" and "key" in record.body and "edited" in record.times:
            values = [view.record for view in await values_of(space, record.body["key"])]
            found += [value for value in values if _is_old_wording(value, record)]
    for scope, lookups in rules.items():
        found += [rule async for page in space.scan(scope) for rule in page if rule.lookup in lookups]
    return found


async def images_without(
    space: Space,
    record: Stored,
    leaving: Sequence[Statement],
    also: Callable[[Stored], Sequence[Statement]] = lambda _: (),
) -> list[Target]:
    """Removes from a record's before-images the statements `leaving` it, and those that `also` picks."""
    staying, targets = without(record.said, leaving), []
    for image in await images_of(space, record.id) if record.scope != UNDO else ():
        if image.body["aspect"] in ("text", "tags", "metadata"):
            needed = {(old.author, old.created) for old in originals(image, staying) if old}
            kept = [old for old in without(image.said, also(image)) if (old.author, old.created) in needed]
            if len(kept) < len(image.said):
                version = image.times.get("version", 0)
                targets.append(
                    Target(image.id, version=version, revision=revision(image, kept) if kept else None)
                )
    return targets


def _is_old_wording(value: Stored, corrected: Stored) -> bool:
    """A correction keeps the time of the value that it corrects."""
    return value.at == corrected.at and value.scope.is_past and value.worded < corrected.worded
