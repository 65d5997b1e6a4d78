"""Sorts the records of a rollback's dry run by what would become of them."""

from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.contract.undoing import RollbackPlan, RolledBack
from fleetlore.memory.confirming import preview_of
from fleetlore.memory.erasure.scripts import Target
from fleetlore.memory.reading.lookup import locate
from fleetlore.memory.rollback.steps import Rollback
from fleetlore.store.records import REPLACED_ID


async def with_plan(
    found: RolledBack, rollback: Rollback, restored: list[str], targets: list[Target]
) -> RolledBack:
    # The rollback would swap the ids of a key's old text and its correction. A dry run has not swapped them,
    # so each is looked up by the other's id.
    swapped = rollback.stored_ids | {now: then for then, now in rollback.stored_ids.items()}
    ids = [swapped.get(id, id) for id in restored]
    stored = await locate(rollback.space, [each for id in ids for each in (REPLACED_ID + id, id)])
    back = [each.named for old, new in zip(stored[::2], stored[1::2], strict=True) if (each := old or new)]
    fates = {
        "returning": [record.id for record in back if record.scope.is_past],
        "uncorrected": [record.id for record in back if not record.scope.is_past],
        "erased": [swapped.get(each.id, each.id) for each in targets if not each.revision],
        "withdrawn": [swapped.get(each.id, each.id) for each in targets if each.revision],
    }
    listed = {id.removeprefix(REPLACED_ID) for each in fates.values() for id in each}
    fates["unjudged"] = [id for id in rollback.verdicts.ids if id not in listed]
    found.plan = RollbackPlan(**{fate: each[:MAX_ITEMS] for fate, each in fates.items()})
    _, latest = rollback.selection.window or (0, 0)
    found.preview = preview_of(latest, [*map(sorted, fates.values())], found.retracted, found.not_restorable)
    return found
