"""A record, and an erasure's receipt, as callers see them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from fleetlore.contract.arguments import (
    Kind,
    Value,
)
from fleetlore.contract.operation import Written


class Credit(BaseModel, frozen=True):
    """A record's track record. `mean` is that of the Beta(1+good, 1+bad) posterior."""

    good: float = 0.0
    bad: float = 0.0
    good_warranted: float = 0.0
    mean: float = 0.5


class Provenance(BaseModel):
    """How a checkpoint came to be saved."""

    agent_id: str | None
    token_id: str | None
    interface: str
    at: datetime


class Record(BaseModel):
    """One memory. The fields after `updated_by` belong to some kinds only."""

    id: str
    kind: Kind
    text: str
    tags: list[str]
    created_at: datetime
    agent_id: str | None = None
    credit: Credit
    metadata: dict[str, Value] = Field(default_factory=dict)
    occurred_at: datetime | None = Field(None, description="When it happened, if its writer said.")
    updated_at: datetime | None = Field(None, description="When `update` gave it its text.")
    updated_by: str | None = None
    key: str | None = None
    restated_at: datetime | None = Field(None, description="When a fact was last stated again.")
    status: Literal["pending", "superseded"] | None = Field(
        None, description="A journal entry not yet merged, or a key's or a list's earlier value."
    )
    count: int = Field(1, description="How many contributions a journal entry holds.")
    last_seen_at: datetime | None = None
    agents: list[str] | None = Field(None, description="A journal entry's authors; the first 256.")
    variants: list[str] | None = Field(None, description="Merged wordings that add something; the first 32.")
    team: str | None = Field(None, description="Whose learning it is, if not one agent's.")
    pinned: bool | None = Field(None, description="Of a learning: whether it is in every prompt.")
    partition: str | None = None
    expires_at: datetime | None = None
    user_id: str | None = None
    title: str | None = None
    body: str | None = None
    topic: str | None = None
    sensitivity: str | None = None
    log_entry: str | None = None
    provenance: Provenance | None = None


class Receipt(Written):
    """An erasure. It is `complete` when no trace of the records that it counts is left in Redis."""

    receipt_id: str
    erased: int
    status: Literal["pending", "complete"]
    restored: int | None = Field(None, description="This and the next two: of a rollback.")
    retracted: int | None = None
    not_restorable: int | None = None
