"""Finds the stored records that seem to hold a secret, such as those written under the policy `warn`."""

from collections.abc import AsyncIterator

from fleetlore.memory.erasure.warrants import read_warrants
from fleetlore.memory.secrets.screening import findings
from fleetlore.store.scopes import UNDO
from fleetlore.store.space import END, Space


async def records_with_secrets(space: Space) -> AsyncIterator[str]:
    """Their ids. For a text that is kept for a rollback, it is the id of the record that had it."""
    cursor = ""
    while cursor != END:
        records, cursor = await space.walk(cursor)
        warrants = {id: [each.text for each in kept] async for id, kept in read_warrants(space, records)}
        for record in records:
            shared = {"key": record.body.get("key"), "warrant": warrants.get(record.id)}
            if any(
                findings({"text": each.text, "tags": each.tags, "metadata": each.metadata, **shared})
                for each in record.said
            ):
                yield record.lookup if record.scope == UNDO else record.id
