"""The journal: what happened. `merging` folds its near-duplicates afterwards."""

from typing import Annotated, Literal

from pydantic import Field

from fleetlore.errors import InvalidArgument, NotFound
from fleetlore.memory import merging
from fleetlore.memory.arguments import Author, Id, IdempotencyKey, Tags, Text
from fleetlore.memory.call import Call
from fleetlore.memory.listing import locate
from fleetlore.memory.operation import Written, operation
from fleetlore.store.records import draft, new_id, pack_terms
from fleetlore.store.scripts import Script
from fleetlore.store.space import Refusal

_APPEND, _UNMERGE = Script("append_journal"), Script("unmerge")
_EXTEND = Script("extend_reply")


class JournalSaved(Written):
    """A journal write. When it is `merged`, `id` is the surviving entry and `contribution_id` this write."""

    id: str
    status: Literal["pending", "added", "merged"]
    result: str
    contribution_id: str


class Unmerged(Written):
    """A contribution that is its own entry again, and the entry that it left."""

    id: str
    entry_id: str


class Journal:
    @operation("agent", pipelined=True)
    @staticmethod
    async def append_journal(
        call: Call,
        text: Annotated[Text, Field(description="What happened.")],
        tags: Tags = None,
        *,
        merge: Annotated[bool, Field(description="False always adds an entry.")] = True,
        wait: Annotated[bool, Field(description="Wait to learn whether it merged.")] = False,
        agent_id: Author = None,
        idempotency_key: IdempotencyKey = None,
    ) -> JournalSaved:
        """Log what happened in a run, for the whole fleet. Near-duplicates of the same day are merged."""
        new = draft(new_id(), call.caller.agent(agent_id), b"", tags or (), {"text": text})
        id, *settled = await call.write(_APPEND, *new, int(merge))
        if merge and not wait:
            result = f"Saved as {id}; it will be merged if it repeats one of the day's entries."
            return JournalSaved(id=id, status="pending", result=result, contribution_id=id)
        entry = settled[0] if settled else await _settle(call, id) if merge else id
        if merge and idempotency_key and not settled:
            await call.space.run(_EXTEND, *call.once, id, entry)  # so that a replay says the same
        if entry == id:
            return JournalSaved(
                id=id, status="added", result=f"Added journal entry {id}.", contribution_id=id
            )
        result = f"Merged into journal entry {entry}, which says the same."
        return JournalSaved(id=entry, status="merged", result=result, contribution_id=id)

    @operation("agent")
    @staticmethod
    async def unmerge(
        call: Call,
        id: Annotated[Id, Field(description="The merged contribution.")],
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Unmerged:
        """Make a merged contribution its own journal entry again, with its own tags and credit."""
        (found,) = await locate(call, [id])
        terms = pack_terms(found.named.text, found.named.tags) if found else b""
        try:
            (entry,) = await call.write(_UNMERGE, 0, id if found else "", terms)
        except Refusal:
            if found is None:
                raise NotFound("id: there is no such record. It may have been erased.") from None
            raise InvalidArgument(
                "id: this is not a merged contribution. `get` on an entry lists its contributions."
            ) from None
        return Unmerged(id=id, entry_id=entry)


async def _settle(call: Call, id: str) -> str:
    """Merges all that was written up to `id`, and gives the entry that holds it."""
    while True:
        (found,) = await locate(call, [id])
        if found is None or not found.pending:
            return (found and found.named.entry) or id
        await merging.merge_some(call.space)
