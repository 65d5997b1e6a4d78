"""Learnings: one agent's capped list of rules for every future run."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from fleetlore.contract.arguments import MAX_ITEMS, Id, IdempotencyKey, Ids, Name, Owner, not_blank
from fleetlore.contract.operation import Screened, Written, operation
from fleetlore.contract.records import Record

MAX_RULE = 2000
Rule = Annotated[str, StringConstraints(min_length=1, max_length=MAX_RULE), AfterValidator(not_blank)]
Rules = Annotated[list[Rule], Field(max_length=MAX_ITEMS)]
Team = Annotated[Name | None, Field(description="A team's list, instead of an agent's.")]


class LearningsSaved(Screened):
    """The list after a write. `ids` has one id for each entry given; a repeat has the stored one's."""

    success: bool = True
    agent_id: int | str
    count: int
    version: int
    ids: list[str]
    added: int
    warnings: list[str]
    team: str | None = None
    evicted: list[str] = Field(default_factory=list, description="The rules that policy `on_cap` dropped.")


class LearningShared(Written):
    """A team's list after it took a rule. If it had that rule, `id` is its own, which took the credit."""

    id: str
    team: str
    count: int
    version: int


class LearningList(BaseModel):
    """One agent's learnings, or one team's, in order. A team's `agent_id` is empty."""

    agent_id: int | str
    learnings: list[Record]
    count: int
    cap: int
    version: int
    team: str | None = None


class Learnings:
    @operation("agent")
    def append_learning(
        self,
        agent_id: Owner = None,
        learnings: Annotated[Rules | None, Field(description="Rules to add.")] = None,
        *,
        replace_with: Annotated[Rules | None, Field(description="The whole new list, instead.")] = None,
        merged_from: Annotated[
            Annotated[list[Ids], Field(max_length=MAX_ITEMS)] | None,
            Field(description="For each of replace_with, the ids whose credit it inherits."),
        ] = None,
        team: Team = None,
        expected_version: Annotated[
            Annotated[int, Field(ge=0, lt=10**14)] | None, Field(description="The version that you read.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> LearningsSaved:
        """Save reusable rules for your every future run ("Page Stripe lists: they stop at 100 rows").

        Not facts about one thing (remember), reports of a run (append_journal) or a person's preferences.
        The list is capped: when it is full, consolidate it with replace_with, and pass expected_version so
        that a concurrent append is not dropped.
        """

    @operation("reader")
    def get_learnings(self, agent_id: Owner = None, *, team: Team = None) -> LearningList:
        """Read an agent's learnings, with their credit, the cap and the list's version."""

    @operation("admin")
    def share_learning(
        self,
        id: Annotated[Id, Field(description="An agent's learning, or another team's.")],
        team: Annotated[Name, Field(description="One of the policy's teams.")],
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> LearningShared:
        """Move a rule that proved itself to a team's list, with its credit, so that every member gets it."""
