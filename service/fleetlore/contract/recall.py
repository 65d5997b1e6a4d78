"""Recall: one ranked search over every kind of memory."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetlore.contract import filters
from fleetlore.contract.arguments import (
    Kind,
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
from fleetlore.contract.records import Record

WhyLexical = Literal[
    "off", "no_query", "model_unavailable", "not_embedded", "other_model", "too_many_records"
]


class Hit(Record):
    """A recalled record, and why it ranked: `score` is `relevance` times `credit_factor`."""

    space: str | None = Field(None, description="The space that holds it.")
    score: float
    relevance: float
    credit_factor: float
    matched_terms: list[str]
    closeness: float | None = Field(None, description="The part of `relevance` that is due to meaning.")
    learned: float = Field(0, description="The part of `relevance` that is due to outcomes on like queries.")
    explored: bool = Field(False, description="Whether policy `exploration` put it first.")
    replaces: str | None = Field(
        None, description="The id of an earlier fact that this one seems to replace."
    )


class Recalled(BaseModel):
    """The best records, and what a checkpoint for this person needs to know."""

    hits: list[Hit]
    mode: Literal["lexical", "semantic"] = Field(description="By words alone, or by words and meaning.")
    why_lexical: WhyLexical | None = None
    unembedded: int = Field(0, description="About how many records in reach still wait for a vector.")
    reranked: bool = Field(False, description="Whether a cross-encoder ordered the hits.")
    automatic_saving: Consent
    memory_generation: int
    held_out: bool = Field(False, description="Whether policy `holdout` keeps memory from this run.")


class Recall:
    @operation("reader")
    def recall(
        self,
        query: Query = "",
        k: Annotated[int, Field(ge=1, le=100, description="How many hits.")] = 10,
        *,
        kinds: Annotated[
            Annotated[list[Kind], Field(max_length=10)] | None, Field(description="Only these kinds.")
        ] = None,
        tags: TagFilter = None,
        partitions: PartitionNames = None,
        spaces: Spaces = None,
        agent_id: Owner = None,
        user_id: User = None,
        since: filters.Since = None,
        until: filters.Until = None,
        author: filters.ByAuthor = None,
        any_tags: filters.AnyTags = None,
        not_tags: filters.NotTags = None,
        where: filters.Where = None,
        min_relevance: filters.MinRelevance = None,
        as_of: filters.AsOf = None,
        include_sensitive: Annotated[bool, Field(description="Also sensitive checkpoints.")] = False,
        memory_use: MemoryUse = "enabled",
        run: NamedRun = None,
    ) -> Recalled:
        """Search facts, the journal, your learnings, the logbook and named partitions.

        What proved right ranks higher. Keep the ids of the hits that you act on, to credit them.
        """
