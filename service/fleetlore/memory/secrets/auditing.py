"""Finds the stored records that seem to hold a secret, such as those written under the policy `warn`."""

from collections.abc import AsyncIterator

from fleetlore.memory.erasure.warrants import read_warrants
from fleetlore.memory.facts.statements import read_statements
from fleetlore.memory.secrets.screening import findings
from fleetlore.store.space import END, Space


async def records_with_secrets(space: Space) -> AsyncIterator[str]:
    """Their ids."""
    cursor = ""
    while cursor != END:
        records, cursor = await space.walk(cursor)
        warrants = {id: [each.text for each in kept] async for id, kept in read_warrants(space, records)}
        for record in records:
            statements = (await read_statements(space, record))[1] if record.has("restated") else []
            shared = {"key": record.body.get("key"), "warrant": warrants.get(record.id)}
            if any(
                findings({"text": each.text, "tags": each.tags, "metadata": each.metadata, **shared})
                for each in statements or (record,)
            ):
                yield record.id
