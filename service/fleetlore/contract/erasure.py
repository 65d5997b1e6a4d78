"""Forgetting records, and the evidence that is left: receipts and tombstones."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from fleetlore.contract.arguments import (
    MAX_ITEMS,
    FilterTag,
    Id,
    IdempotencyKey,
    Identity,
    Ids,
    Name,
)
from fleetlore.contract.operation import Written, operation
from fleetlore.contract.records import Receipt

Mentioning = Annotated[
    list[Annotated[str, StringConstraints(min_length=1, max_length=1000)]], Field(max_length=100)
]
DryRun = Annotated[bool, Field(description="Only list them.")]
Previewed = Annotated[
    Annotated[str, StringConstraints(pattern=r"^[0-9]{1,16}\.[\w-]{16}$")] | None,
    Field(description="From a dry run: do what that listed, or nothing."),
]


class Forgotten(Written):
    """An erasure, or with `dry_run` what it would erase. `missing` lists the ids that were not found."""

    receipt_id: str | None
    erased: int
    status: Literal["pending", "complete", "dry_run"]
    missing: list[str] = Field(default_factory=list)
    ids: list[str] = Field(
        default_factory=list, description="Of a dry run: the first 1,000 that it would touch."
    )
    preview: str | None = Field(None, description="Of a dry run: pass it to the real one.")
    people: list[str] = Field(
        default_factory=list, description="Of a dry run: the first 1,000 known user ids that it would erase."
    )


class UserForgotten(Forgotten):
    """An erased person, and the generation that writes for them must name from now on."""

    memory_generation: int
    remaining: list[str] = Field(
        default_factory=list,
        description="Of a dry run, or with `preview`: the first 1,000 records that hold the id, and stay.",
    )


class Tombstone(BaseModel):
    """All that is left of an erased record."""

    id: str
    reason: str
    at: datetime
    partition: str | None = None
    agent_id: str | None = Field(None, description="The agent whose call erased it.")


class Tombstones(BaseModel):
    """The latest tombstones, newest first, and exact counts by reason."""

    tombstones: list[Tombstone]
    counts: dict[str, int]


class Erasure:
    @operation("agent")
    def forget(
        self,
        ids: Annotated[Ids | None, Field(description="These records.")] = None,
        *,
        tag: Annotated[FilterTag | None, Field(description="Or all with this tag.")] = None,
        agent_id: Annotated[Identity | None, Field(description="Or all that this agent wrote.")] = None,
        mentioning: Annotated[
            Mentioning | None, Field(description="Or all that hold one of these phrases. For an admin.")
        ] = None,
        dry_run: DryRun = False,
        preview: Previewed = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Forgotten:
        """Erase records for good. A tag or an agent takes only its own part of a shared entry or fact."""

    @operation("admin")
    def forget_user(
        self,
        user_id: Annotated[Identity, Field(description="The person to erase.")],
        mentioning: Annotated[
            Mentioning | None, Field(description="Their names, addresses and numbers, as whole words.")
        ] = None,
        *,
        dry_run: DryRun = False,
        preview: Previewed = None,
        idempotency_key: IdempotencyKey = None,
    ) -> UserForgotten:
        """Erase a person: their logbook, consent and queries in verdicts, and all that mentions them."""

    @operation("reader")
    def get_receipt(
        self, receipt_id: Annotated[Id, Field(description="From a close, forget, reset, rollback or drop.")]
    ) -> Receipt:
        """See whether an erasure's last trace is gone."""

    @operation("reader")
    def tombstones(
        self,
        partition: Annotated[Name | None, Field(description="Only this partition's.")] = None,
        *,
        limit: Annotated[int, Field(ge=1, le=MAX_ITEMS, description="How many to list.")] = MAX_ITEMS,
    ) -> Tombstones:
        """List what was erased, when and why. A close is counted at once, and listed as workers erase it."""
