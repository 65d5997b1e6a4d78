"""Recall: one ranked search over every kind of memory."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from fleetlore.errors import MemoryUseDenied
from fleetlore.memory import search
from fleetlore.memory.arguments import Kind, MemoryUse, Moment, Owner, PartitionNames, Query, TagFilter, User
from fleetlore.memory.call import Call
from fleetlore.memory.checkpoints import Consent
from fleetlore.memory.operation import operation
from fleetlore.memory.records import Record, ranking_mean, record_fields
from fleetlore.memory.semantic import WhyLexical
from fleetlore.memory.survey import Survey, survey
from fleetlore.text.ranking import credit_factor

_TRIES = 3


class Hit(Record):
    """A recalled record, and why it ranked: `score` is `relevance` times `credit_factor`."""

    score: float
    relevance: float
    credit_factor: float
    matched_terms: list[str]
    closeness: float | None = Field(None, description="The part of `relevance` that is due to meaning.")


class Recalled(BaseModel):
    """The best records, and what a checkpoint for this person needs to know."""

    hits: list[Hit]
    mode: Literal["lexical", "semantic"] = Field(description="By words alone, or by words and meaning.")
    why_lexical: WhyLexical | None = None
    unembedded: int = Field(0, description="About how many records in reach still wait for a vector.")
    automatic_saving: Consent
    memory_generation: int


class Recall:
    @operation("reader")
    @staticmethod
    async def recall(
        call: Call,
        query: Query = "",
        k: Annotated[int, Field(ge=1, le=100, description="How many hits.")] = 10,
        *,
        kinds: Annotated[
            Annotated[list[Kind], Field(max_length=10)] | None, Field(description="Only these kinds.")
        ] = None,
        tags: TagFilter = None,
        partitions: PartitionNames = None,
        agent_id: Owner = None,
        user_id: User = None,
        since: Annotated[Moment | None, Field(description="Written at or after (ISO 8601).")] = None,
        until: Annotated[Moment | None, Field(description="Written at or before (ISO 8601).")] = None,
        include_sensitive: Annotated[bool, Field(description="Also sensitive checkpoints.")] = False,
        memory_use: MemoryUse = "enabled",
    ) -> Recalled:
        """Search facts, the journal, your learnings, the logbook and named partitions.

        What proved right ranks higher. Keep the ids of the hits that you act on, to credit them.
        """
        if memory_use == "disabled":
            raise MemoryUseDenied("memory_use is disabled for this request. Go on without memory.")
        for _ in range(_TRIES):
            seen = await survey(
                call,
                kinds=kinds,
                tags=tags,
                partitions=partitions,
                agent_id=agent_id,
                user_id=user_id,
                include_sensitive=include_sensitive,
                since=since,
                until=until,
            )
            found = await search.best(seen, query, k) if query.strip() else await _newest(seen, k)
            if not seen.raced:  # else a record may have been missed at both its old place and its new one
                break
        return Recalled(
            hits=[
                {
                    **record_fields(match.view),
                    "score": match.score,
                    "relevance": match.relevance,
                    "credit_factor": match.factor,
                    "matched_terms": match.terms,
                    "closeness": match.closeness,
                }
                for match in found.matches
            ],
            mode="lexical" if found.why_lexical else "semantic",
            why_lexical=found.why_lexical,
            unembedded=found.unembedded,
            automatic_saving="off" if memory_use == "read_only" else seen.consent,
            memory_generation=seen.generation,
        )


async def _newest(seen: Survey, k: int) -> search.Found:
    found = await search.newest(seen, k)
    matches = [
        search.Match(view, 0.0, credit_factor(ranking_mean(view[3], seen.policy)), []) for _, view in found
    ]
    return search.Found(matches, "no_query" if seen.policy.semantic else "off")
