"""Facts: lasting statements about things, with one current value for each key."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetlore.errors import TooLarge
from fleetlore.memory.arguments import MAX_TAGS, Author, IdempotencyKey, Name, Tags, Text
from fleetlore.memory.call import Call
from fleetlore.memory.operation import Written, operation
from fleetlore.memory.records import Record, to_record
from fleetlore.store.records import digest, draft, new_id
from fleetlore.store.scripts import Script
from fleetlore.store.space import Refusal

_REMEMBER, _HISTORY = Script("remember"), Script("history")


class Remembered(Written):
    """A stored fact. `superseded` is the id of the value that its key had before."""

    id: str
    status: Literal["added", "updated", "already_known"]
    superseded: str | None = None


class History(BaseModel):
    """A key's values, newest first. Earlier ones have the status `superseded`."""

    key: str
    records: list[Record]


def fact_lookup(text: str, key: str | None) -> bytes:
    return digest("t" + text if key is None else "k" + key)


class Facts:
    @operation("agent", pipelined=True)
    @staticmethod
    async def remember(
        call: Call,
        text: Annotated[Text, Field(description="The fact, complete in itself.")],
        key: Annotated[
            Name | None, Field(description="What it is the value of; replaces the last one.")
        ] = None,
        tags: Tags = None,
        *,
        agent_id: Author = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Remembered:
        """Save a lasting fact about a company, person, system or other thing, for the whole fleet."""
        body = {"text": text} if key is None else {"text": text, "key": key}
        new = draft(new_id(), call.caller.agent(agent_id), fact_lookup(text, key), tags or (), body)
        try:
            id, status, superseded = await call.write(_REMEMBER, *new)
        except Refusal:
            raise TooLarge(
                f"tags: this fact is stored already, and would get more than {MAX_TAGS}."
            ) from None
        return Remembered(id=id, status=status, superseded=superseded or None)

    @operation("reader")
    @staticmethod
    async def history(call: Call, key: Annotated[Name, Field(description="The fact's key.")]) -> History:
        """Read a key's current and earlier values, newest first."""
        current, earlier = await call.space.run(_HISTORY, fact_lookup("", key))
        return History(key=key, records=[to_record(view) for view in [current, *earlier] if view])
