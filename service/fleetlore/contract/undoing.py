"""Correcting a record, and taking back what an agent did."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetlore.contract import filters
from fleetlore.contract.arguments import Id, IdempotencyKey, Identity, Metadata, Moment, Tags, Text
from fleetlore.contract.erasure import Previewed
from fleetlore.contract.operation import Screened, Written, operation


class Updated(Screened):
    """A corrected record. `superseded` is the id under which a key's old text went to its history."""

    id: str
    superseded: str | None = None


class RollbackPlan(BaseModel):
    """The first 1,000 records that would meet each fate, by the ids that they have now."""

    returning: list[str] = Field(description="Earlier values and replaced learnings that come back.")
    uncorrected: list[str] = Field(description="They get back their earlier words, labels or list.")
    erased: list[str]
    withdrawn: list[str] = Field(description="They lose the agent's statements, and keep others'.")
    unjudged: list[str] = Field(description="They lose only its verdicts.")


class RolledBack(Written):
    """A rollback so far, or with `dry_run` what it would do. `get_receipt` follows one that is pending."""

    receipt_id: str | None
    status: Literal["pending", "complete", "dry_run"]
    erased: int = Field(description="The agent's records and statements.")
    restored: int = Field(description="Records that it had replaced, corrected or shared.")
    retracted: int = Field(description="Its verdicts and outcomes.")
    not_restorable: int = Field(
        description="What it erased or replaced for good, and verdicts not kept singly."
    )
    ids: list[str] = Field(description="The first 1,000 records that it touched.")
    lost: list[str] = Field(default_factory=list, description="The first 1,000 that cannot return.")
    plan: RollbackPlan | None = Field(None, description="Of a dry run.")
    preview: str | None = Field(None, description="Of a dry run: pass it to the real one.")


class Undoing:
    @operation("agent")
    def update(
        self,
        id: Annotated[Id, Field(description="The record's id.")],
        text: Annotated[Text | None, Field(description="Its whole new text.")] = None,
        tags: Annotated[Tags, Field(description="In place of its tags.")] = None,
        *,
        metadata: Annotated[Metadata, Field(description="In place of its metadata.")] = None,
        keep_credit: Annotated[bool, Field(description="The new text means the same.")] = False,
        if_match: Annotated[Id | None, Field(description="The etag that get gave.")] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Updated:
        """Correct a fact, journal entry, learning or scratch note. New text starts its credit afresh."""

    @operation("admin")
    def rollback(
        self,
        agent_id: Annotated[Identity, Field(description="The agent whose work to take back.")],
        since: Annotated[Moment, Field(description="From this time or day (ISO 8601).")],
        until: filters.Until = None,
        *,
        dry_run: Annotated[bool, Field(description="Only list what it would touch.")] = False,
        preview: Previewed = None,
        idempotency_key: IdempotencyKey = None,
    ) -> RolledBack:
        """Take back what one agent did in a window: its writes go, what they replaced returns, and its
        verdicts are retracted.
        """
