"""A space's policy: what can be set, and the defaults."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, Field

from fleetlore.contract.arguments import MAX_ITEMS, Name
from fleetlore.contract.languages import Language


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("give an IANA time zone, such as Europe/Oslo") from None
    return name


LearningsCap = Annotated[int, Field(ge=1, le=1000, description="Most learnings an agent may keep.")]
OnCap = Annotated[
    Literal["refuse", "evict"],
    Field(description="Whether a full list refuses a rule, or drops its least helpful one."),
]
Hygiene = Annotated[
    Literal["reject", "warn", "off"], Field(description="What happens to a learning that is not a rule.")
]
Secrets = Annotated[
    Literal["warn", "redact", "reject", "off"],
    Field(description="What happens to a write that holds a key, a password or a card number."),
]
Timezone = Annotated[
    str, Field(max_length=200, description="Where the journal's days begin."), AfterValidator(_known_zone)
]
MergeThreshold = Annotated[float, Field(ge=0.5, le=1, description="How alike entries must be to merge.")]
MergeGuard = Annotated[bool, Field(description="Keep entries that disagree apart, however alike.")]
RequiresWarrant = Annotated[bool, Field(description="Rank on warranted good verdicts only.")]
GRADERS = Field(description="If any, only these agents' verdicts move the ranking.")
DISTRUSTED = Field(description="Agents whose verdicts, earlier ones included, move no ranking.")
MAX_GRADERS = 10_000
Exploration = Annotated[
    float, Field(ge=0, le=1, description="The share of recalls that put a relevant, untried record first.")
]
Teams = Annotated[
    dict[Name, Annotated[list[Name], Field(max_length=MAX_ITEMS)]],
    Field(max_length=100, description="Each team's name, and patterns of its agents' ids with * and ?."),
]
MaxRecords = Annotated[
    int, Field(ge=1, le=1_000_000, description="Most records in a partition; then the oldest is evicted.")
]
RecordsCeiling = Annotated[
    int, Field(ge=1, le=1_000_000, description="The highest max_records that a partition may be opened with.")
]
ClosedRetention = Annotated[
    float,
    Field(ge=1e-6, le=366, description="Days that closed partitions, sessions and receipts are remembered."),
]
Lifetime = Annotated[
    float, Field(ge=0.001, le=10 * 366 * 86_400, description="Seconds that a partition keeps each record.")
]
IdempotencyWindow = Annotated[
    int, Field(ge=1, le=366 * 86_400, description="Seconds that an idempotency key is remembered.")
]
RetentionDays = Annotated[
    float, Field(ge=0, le=36_600, description="Days that journal entries are kept; 0 keeps them for good.")
]
HistoryLimit = Annotated[int, Field(ge=0, le=1000, description="Earlier values kept for each fact key.")]
UndoDays = Annotated[
    float, Field(ge=0, le=366, description="Days that what an agent overwrote is kept for a rollback.")
]
RunRetention = Annotated[float, Field(ge=1e-6, le=366, description="Days that a run is kept.")]
RunLimit = Annotated[int, Field(ge=1, le=10_000_000, description="Runs kept, newest first.")]
Holdout = Annotated[
    float,
    Field(ge=0, le=1, description="The share of named runs that get no facts, entries or unpinned rules."),
]
RuleTrials = Annotated[
    float, Field(ge=0, le=0.5, description="The share of named runs that each unpinned rule is left out of.")
]
TombstoneLimit = Annotated[int, Field(ge=1, le=100_000, description="Tombstones kept, newest first.")]
ChangeLimit = Annotated[int, Field(ge=0, le=100_000, description="Changes kept in the feed; 0 turns it off.")]
RecordQuota = Annotated[
    int, Field(ge=0, le=10**12, description="Most records in the space; 0 sets no limit.")
]
Semantic = Annotated[
    bool, Field(description="Recall by meaning too, with the model that the operator's settings name.")
]

Languages = Annotated[
    list[Language],
    Field(
        min_length=1,
        max_length=8,
        description="ISO 639-1 codes of the languages to stem and drop stop words in.",
    ),
    AfterValidator(lambda codes: list(dict.fromkeys(codes))),
]
Rerank = Annotated[
    bool, Field(description="Order the best hits with the cross-encoder that the operator's settings name.")
]


class Policy(BaseModel, frozen=True):
    """The rules of one space."""

    learnings_cap: LearningsCap = 25
    on_cap: OnCap = "refuse"
    hygiene: Hygiene = "reject"
    timezone: Timezone = "UTC"
    merge_threshold: MergeThreshold = 0.9
    merge_guard: MergeGuard = True
    credit_requires_warrant: RequiresWarrant = False
    trusted_graders: Annotated[list[str], GRADERS] = []
    distrusted_graders: Annotated[list[str], DISTRUSTED] = []
    exploration: Exploration = 0
    run_retention_days: RunRetention = 30
    run_limit: RunLimit = 100_000
    holdout: Holdout = 0
    rule_trials: RuleTrials = 0
    teams: Teams = {}
    partition_max_records: MaxRecords = 1000
    partition_records_ceiling: RecordsCeiling = 1_000_000
    closed_retention_days: ClosedRetention = 30
    partition_ttl_seconds: Lifetime = 604_800
    idempotency_window_seconds: IdempotencyWindow = 86_400
    journal_retention_days: RetentionDays = 0
    history_limit: HistoryLimit = 100
    undo_days: UndoDays = 7
    tombstone_limit: TombstoneLimit = 10_000
    change_limit: ChangeLimit = 10_000
    record_quota: RecordQuota = 0
    semantic: Semantic = False
    languages: Languages = ["en"]
    rerank: Rerank = False
    secrets: Secrets = "redact"
