"""The one call at the start of a run: learnings and the best hits, as data and as a block for a prompt."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetlore.contract import filters
from fleetlore.contract.arguments import (
    MemoryUse,
    NamedRun,
    Owner,
    PartitionNames,
    Query,
    Spaces,
    TagFilter,
    User,
)
from fleetlore.contract.checkpoints import Consent
from fleetlore.contract.operation import operation
from fleetlore.contract.recall import Hit, WhyLexical
from fleetlore.contract.records import Record


class Context(BaseModel):
    """What fits in `max_tokens`. `omitted` counts the records that did not, and rules that kept failing."""

    learnings: list[Record]
    learnings_version: int
    hits: list[Hit]
    standing: list[Record] = Field(
        [], description="Given whatever the query: the person's preferences, and the newest scratch notes."
    )
    mode: Literal["lexical", "semantic"]
    why_lexical: WhyLexical | None = None
    automatic_saving: Consent
    memory_generation: int
    held_out: bool = False
    omitted: int
    prompt: str


class Contexts:
    @operation("reader")
    def get_context(
        self,
        agent_id: Owner = None,
        query: Query = "",
        *,
        user_id: User = None,
        partitions: PartitionNames = None,
        spaces: Spaces = None,
        tags: TagFilter = None,
        since: filters.Since = None,
        until: filters.Until = None,
        author: filters.ByAuthor = None,
        any_tags: filters.AnyTags = None,
        not_tags: filters.NotTags = None,
        where: filters.Where = None,
        min_relevance: filters.MinRelevance = None,
        max_tokens: Annotated[
            int, Field(ge=50, le=1_000_000, description="The prompt's size, roughly.")
        ] = 2000,
        memory_use: MemoryUse = "enabled",
        run: NamedRun = None,
    ) -> Context:
        """Call this first in a run, with the task as the query: your learnings and the best memories."""
