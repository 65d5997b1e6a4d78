"""Reading records by id, and listing them page by page."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from fleetlore.contract import filters
from fleetlore.contract.arguments import (
    MAX_ITEMS,
    Id,
    Kind,
    Name,
    Owner,
    TagFilter,
    User,
    Value,
)
from fleetlore.contract.operation import operation
from fleetlore.contract.records import Credit, Record

Cursor = Annotated[str, StringConstraints(max_length=2500, pattern=r"^[0-9]{1,16}:[!-~]+$")]


class Warrant(BaseModel):
    """Outside evidence that a verdict cited."""

    text: str
    at: datetime
    grader: str | None = None


class Contribution(BaseModel):
    """One write that a journal entry holds."""

    id: str
    text: str
    tags: list[str]
    created_at: datetime
    agent_id: str | None
    credit: Credit
    occurred_at: datetime | None = None


class Statement(BaseModel):
    """One of the ways in which a fact was stated."""

    text: str
    tags: list[str]
    metadata: dict[str, Value]
    agent_id: str | None
    created_at: datetime


class RecordDetail(Record):
    """A record, with its latest warrants and, for a journal entry, its first 100 contributions."""

    warrants: list[Warrant]
    etag: str | None = Field(None, description="It changes with the text, tags or metadata.")
    contributions: list[Contribution] | None = None
    statements: list[Statement] | None = Field(
        None, description="Of a fact stated in several ways; the first 100."
    )


class RecordPage(BaseModel):
    """Records, newest first. Pass `next_cursor` for more, until it is null."""

    records: list[Record]
    next_cursor: str | None


class Listing:
    @operation("reader")
    def get(self, id: Annotated[Id, Field(description="The record's id.")]) -> RecordDetail:
        """Read one record whole, with its warrants. A merged id gives the journal entry that holds it."""

    @operation("reader")
    def list_records(
        self,
        kind: Annotated[Kind | None, Field(description="Only this kind.")] = None,
        *,
        partition: Annotated[Name | None, Field(description="Only this partition.")] = None,
        tags: TagFilter = None,
        cursor: Annotated[Cursor | None, Field(description="The last page's next_cursor.")] = None,
        limit: Annotated[int, Field(ge=1, le=MAX_ITEMS, description="Records a page.")] = 50,
        agent_id: Owner = None,
        user_id: User = None,
        since: filters.Since = None,
        until: filters.Until = None,
        author: filters.ByAuthor = None,
        any_tags: filters.AnyTags = None,
        not_tags: filters.NotTags = None,
        where: filters.Where = None,
        include_sensitive: Annotated[bool, Field(description="Also sensitive checkpoints.")] = False,
    ) -> RecordPage:
        """List the records that a recall would see, newest first."""
