"""Facts: lasting statements about things, with one current value for each key."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetlore.contract import filters
from fleetlore.contract.arguments import Author, Id, IdempotencyKey, Metadata, Name, OccurredAt, Tags, Text
from fleetlore.contract.operation import Screened, Written, operation
from fleetlore.contract.policy import Lifetime
from fleetlore.contract.records import Record


class Remembered(Screened):
    """A stored fact. `superseded` is the id of the value that its key had before."""

    id: str
    status: Literal["added", "updated", "already_known"]
    superseded: str | None = None
    current: bool = Field(True, description="False if its key has a later value, and it went to `history`.")


class Reverted(Written):
    """The value that is current again, and the one that it superseded, if the key had one."""

    id: str
    superseded: str | None = None


class History(BaseModel):
    """A key's values, newest first. Earlier ones have the status `superseded`."""

    key: str
    records: list[Record]


class Facts:
    @operation("agent")
    def remember(
        self,
        text: Annotated[Text, Field(description="The fact, complete in itself.")],
        key: Annotated[
            Name | None, Field(description="What it is the value of; replaces the last one.")
        ] = None,
        tags: Tags = None,
        *,
        metadata: Metadata = None,
        occurred_at: OccurredAt = None,
        ttl_seconds: Annotated[Lifetime | None, Field(description="It is gone after this long.")] = None,
        agent_id: Author = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Remembered:
        """Save a lasting fact about a company, person, system or other thing, for the whole fleet."""

    @operation("reader")
    def history(
        self, key: Annotated[Name, Field(description="The fact's key.")], *, as_of: filters.AsOf = None
    ) -> History:
        """Read a key's current and earlier values, newest first."""

    @operation("agent")
    def revert(
        self,
        key: Annotated[Name, Field(description="The fact's key.")],
        to: Annotated[Id | None, Field(description="An earlier value's id. Default: the latest.")] = None,
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Reverted:
        """Make an earlier value of a key current again, with its id and credit."""
