"""Spaces: their policy, their size, and dropping one."""

from typing import Annotated

from pydantic import BaseModel, Field

from fleetlore.contract import policy
from fleetlore.contract.arguments import IdempotencyKey, Identity
from fleetlore.contract.operation import operation
from fleetlore.contract.policy import Policy
from fleetlore.contract.records import Receipt

Graders = Annotated[list[Identity], Field(max_length=policy.MAX_GRADERS)]


class Configured(Policy, frozen=True):
    """A space's policy after a change."""

    replayed: bool = False


class Backlog(BaseModel):
    """Entries to merge and erasure tasks that are due, and how long the oldest of each has waited."""

    merges: int
    merge_age_seconds: float
    erasures: int
    erasure_age_seconds: float


class Migration(BaseModel):
    """How far workers have come in bringing a space up to date. Each step passes over its records."""

    steps_left: int
    records_done: int
    records: int


class Stats(BaseModel):
    """A space's size. `stored` is what its quota counts: merged contributions and earlier values too."""

    space: str
    records: dict[str, int] = Field(description="Live records of each kind.")
    stored: int
    learnings: dict[str, int] = Field(description="How many learnings each agent has.")
    team_learnings: dict[str, int] = Field(default_factory=dict, description="And each team.")
    erased: dict[str, int] = Field(description="Tombstones ever left, by reason.")
    backlog: Backlog
    migration: Migration | None = Field(None, description="Null unless one is under way.")


class SpaceList(BaseModel):
    """The spaces that have been written to."""

    spaces: list[str]


class Spaces:
    @operation("reader")
    def get_policy(self) -> Policy:
        """Read the space's policy."""

    @operation("admin")
    def configure(
        self,
        *,
        learnings_cap: policy.LearningsCap | None = None,
        on_cap: policy.OnCap | None = None,
        hygiene: policy.Hygiene | None = None,
        timezone: policy.Timezone | None = None,
        merge_threshold: policy.MergeThreshold | None = None,
        merge_guard: policy.MergeGuard | None = None,
        credit_requires_warrant: policy.RequiresWarrant | None = None,
        trusted_graders: Annotated[Graders, policy.GRADERS] | None = None,
        distrusted_graders: Annotated[Graders, policy.DISTRUSTED] | None = None,
        exploration: policy.Exploration | None = None,
        run_retention_days: policy.RunRetention | None = None,
        run_limit: policy.RunLimit | None = None,
        holdout: policy.Holdout | None = None,
        rule_trials: policy.RuleTrials | None = None,
        teams: policy.Teams | None = None,
        partition_max_records: policy.MaxRecords | None = None,
        partition_records_ceiling: policy.RecordsCeiling | None = None,
        closed_retention_days: policy.ClosedRetention | None = None,
        partition_ttl_seconds: policy.Lifetime | None = None,
        idempotency_window_seconds: policy.IdempotencyWindow | None = None,
        journal_retention_days: policy.RetentionDays | None = None,
        history_limit: policy.HistoryLimit | None = None,
        undo_days: policy.UndoDays | None = None,
        tombstone_limit: policy.TombstoneLimit | None = None,
        change_limit: policy.ChangeLimit | None = None,
        record_quota: policy.RecordQuota | None = None,
        semantic: policy.Semantic | None = None,
        languages: policy.Languages | None = None,
        rerank: policy.Rerank | None = None,
        secrets: policy.Secrets | None = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Configured:
        """Change the parts of the space's policy that are given."""

    @operation("reader")
    def stats(self) -> Stats:
        """Count the space's records, erasures and deferred work."""

    @operation("reader")
    def list_spaces(self) -> SpaceList:
        """List the spaces that the caller may use."""

    @operation("admin")
    def drop_space(self, *, idempotency_key: IdempotencyKey = None) -> Receipt:
        """Erase the whole space: records, policy, consent and tombstones."""
