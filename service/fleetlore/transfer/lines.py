"""The lines of a backup in format 3. Earlier formats lack some fields. See `docs/import-export.md`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, StringConstraints, model_validator

from fleetlore.contract.arguments import MAX_ITEMS, Id, Metadata, Name, Value
from fleetlore.contract.checkpoints import Consent, Topic
from fleetlore.contract.policy import Lifetime, MaxRecords
from fleetlore.contract.runs import MAX_RUN_TERMS, MAX_SHOWN
from fleetlore.memory.corrections.images import Aspect
from fleetlore.store.records import microseconds
from fleetlore.store.scopes import Scope

FORMAT = 3


def _storable(time: AwareDatetime) -> AwareDatetime:
    if not 0 <= microseconds(time) < 2**53:
        raise ValueError("it is out of range")
    return time


Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Time = Annotated[AwareDatetime, AfterValidator(_storable)]
AnyTime = Annotated[
    AwareDatetime, Field(ge=datetime(1699, 1, 1, tzinfo=UTC), le=datetime(2202, 1, 1, tzinfo=UTC))
]
Count = Annotated[int, Field(ge=0, lt=10**14)]
Amount = Annotated[float, Field(ge=0, le=9e9)]


class Part(BaseModel, extra="forbid"):
    """A field that has its default is left out of the file."""


class Line(Part):
    type: ClassVar[str]


class Header(Line):
    type = "fleetlore_backup"
    format: int
    space: str
    exported_at: Time
    policy: dict[str, Any]  # only the settings that were chosen


class End(Line):
    type = "end"
    counts: dict[str, int]
    sha256: str


class Verdicts(Part):
    good: Amount = 0
    bad: Amount = 0
    good_warranted: Amount = 0


class Counts(Verdicts):
    with_query: Verdicts | None = None  # a part of the whole


class Grader(Counts):
    agent_id: Name | None = None


class Verdict(Part):
    verdict_id: Annotated[str, StringConstraints(pattern=r"^[01][0-9a-f]{13}$")]
    grader: Name | None = None
    outcome: Literal["good", "bad"]
    weight: Amount = 1
    warranted: bool = False
    warrant_digest: Word | None = None
    user_digest: Word | None = None
    query_hashes: (
        Annotated[str, StringConstraints(pattern=r"^([A-Za-z0-9_-]{4}){1,64}(~[A-Za-z0-9_-]{3}){0,24}$")]
        | None
    ) = None
    query_sketch: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{88}$")] | None = None


class Warrant(Part):
    text: str
    at: Time
    grader: Name | None = None
    digest: Word | None = None
    warranted: bool = False


class Credit(Counts):
    graders: list[Grader] = Field(default_factory=list)
    warrants: list[Warrant] = Field(default_factory=list)
    cited: list[Word] = Field(default_factory=list)  # digests of the warrants that have counted
    verdicts: Annotated[list[Verdict], Field(max_length=128)] = []
    folded: Annotated[list[Verdict], Field(max_length=1000)] = []  # the verdicts before those


class RecordLine(Line):
    id: Word
    created_at: Time
    agent_id: Name | None = None
    text: Annotated[str, StringConstraints(min_length=1)]
    tags: list[str] = Field(default_factory=list)
    metadata: Metadata = None
    occurred_at: AnyTime | None = None
    asserted_at: Time | None = None  # when it was last repeated, or its job was submitted
    updated_at: Time | None = None
    updated_by: Name | None = None
    credit: Credit | None = None
    follows: bool = False  # it continues the run of the record before it, which recall weighs
    late: bool = False  # written or moved during the export: it replaces the line with its id or key


class Statement(Part):
    agent_id: Name | None = None
    alias: Word | None = None  # the id of the scratch record that it was kept from
    text: str
    tags: list[str] = Field(default_factory=list)
    metadata: Metadata = None
    created_at: Time
    first_at: Time | None = None  # format 2 has this in place of a statement for each repeat
    asserted_at: Time | None = None
    occurred_at: AnyTime
    expires_at: Time | None = None


class Stated(RecordLine):
    # It can pass the limit: when a statement goes, the longer values that it hid are shown again.
    metadata: dict[Id, Value] | None = None
    expires_at: Time | None = None
    restated_at: AnyTime | None = None
    returned_at: Time | None = None  # when an earlier value became current again
    returned_by: Name | None = None  # format 2 has this in place of the names in `away`
    # Each time that it was not current: from when, until when, who replaced it and who brought it back.
    away: Annotated[
        list[tuple[Time, Time] | tuple[Time, Time, Name | None, Name | None]], Field(max_length=16)
    ] = []
    statements: Annotated[list[Statement], Field(max_length=16_008)] = []


class Fact(Stated):
    type = "fact"
    key: Name | None = None


class EarlierValue(Stated):
    type = "earlier_value"
    key: Name
    ended_at: Time | None = None
    ended_by: Name | None = None


class JournalEntry(RecordLine):
    type = "journal"
    merged_into: Word | None = None  # an earlier line's id
    pending: bool = False  # not yet merged
    kept_from: Time | None = None  # when a merged entry's retention counts from


class Listed(Part):
    """Of an agent's list of learnings or, with `team`, of a team's."""

    agent_id: Name | None = None
    team: Name | None = None

    @model_validator(mode="after")
    def _has_owner(self) -> Self:
        if not (self.agent_id or self.team):
            raise ValueError("it needs an agent_id or a team")
        return self

    @property
    def scope(self) -> Scope:
        return Scope.of_team(self.team) if self.team else Scope.of_learnings(self.agent_id or "")


class Learning(Stated, Listed):
    type = "learning"
    pinned: bool = False


class ReplacedLearning(Stated, Listed):
    type = "replaced_learning"
    ended_at: Time
    ended_by: Name | None = None
    round: Count  # which replacement of the list dropped it
    position: Count
    pinned: bool = False
    heirs: Annotated[list[Word], Field(max_length=MAX_ITEMS)] = []  # the rules that got its credit

    @property
    def scope(self) -> Scope:
        return super().scope.of_kind("replaced")


class BeforeImage(Stated):
    type = "before_image"
    of: Word
    aspect: Aspect
    text: str
    list: Annotated[str, StringConstraints(pattern=r"^l@?[\w.~%-]+$")] | None = None
    position: Count | None = None
    pinned: bool = False
    heirs: Annotated[Sequence[Word], Field(max_length=1)] = ()
    expires_at: Time
    ended_at: Time
    ended_by: Name


class Checkpoint(Stated):
    type = "checkpoint"
    user_id: Name
    title: str
    title_prefixed: bool = False  # the server put the `log_entry` before the title
    topic: Topic
    sensitivity: Literal["public", "normal", "sensitive"]
    log_entry: Literal["decision", "status", "result"] | None = None
    token_id: str | None = None
    interface: str

    @property
    def body(self) -> str:
        return self.text[len(self.title) + 1 :]


class PartitionRecord(RecordLine):
    type = "partition_record"
    partition: Name
    key: Name | None = None


class Learnings(Line, Listed):
    type = "learnings"
    version: Count
    order: Annotated[list[Word], Field(max_length=MAX_ITEMS)]


class Person(Line):
    type = "person"
    user_id: Name
    automatic_saving: Consent
    memory_generation: Count


class ForgottenPerson(Line):
    type = "forgotten_person"
    digest: Word
    memory_generation: Count


class Reply(Line):
    type = "reply"
    user_id: Name
    key_digest: Word
    arguments_digest: Word
    id: Word
    status: Literal["saved", "already_known"]


class Partition(Line):
    type = "partition"
    name: Name
    max_records: MaxRecords
    ttl_seconds: Lifetime
    idle_timeout_seconds: Lifetime | None = None
    session_id: Name | None = None
    opened_by: Name | None = None
    opened_at: Time
    used_at: Time
    closed_at: Time | None = None
    implicit: bool = False  # a write opened it
    reopened: bool = False


class ClosedSession(Line):
    type = "closed_session"
    session_id: Name
    until: Time


class Tombstone(Line):
    type = "tombstone"
    id: Word
    reason: Word
    at: Time
    partition: Name | None = None
    agent_id: Name | None = None
    own_since: Time | None = None  # when `agent_id`, who erased the record, had written it


class Erased(Line):
    type = "erased"
    partition: Name | None = None
    counts: dict[Word, Count]


_UNDOING = r"(rollback|retract|retract-all)( -?[0-9]{1,16}){2} [A-Za-z0-9_.~%-]+|verdict [0-9a-f]{14}"


class Fences(Line):
    type = "fences"
    digests: Annotated[
        list[Annotated[str, StringConstraints(pattern=rf"^([\w:-]{{1,20}}|{_UNDOING})$")]],
        Field(max_length=MAX_ITEMS),
    ]
    at: Time


Share = Annotated[float, Field(ge=0, le=1)]
_InRun = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}(@[A-Za-z0-9_-]{8})?$")]
Shown = Annotated[list[_InRun], Field(max_length=MAX_SHOWN)]


class Report(Part):
    outcome: Share
    at: Time
    grader: Name | None = None
    marks: Literal["", "w", "t", "wt"] = ""  # w: with a warrant; t: by a trusted grader
    used: Shown = []


class Run(Line):
    type = "run"
    name_digest: Word
    at: Time
    agent_id: Name | None = None
    user_digest: Word | None = None
    query_hashes: Annotated[
        str, StringConstraints(pattern=r"^([A-Za-z0-9_~-][A-Za-z0-9_-]{3})*$", max_length=4 * MAX_RUN_TERMS)
    ] = ""
    shown: Shown = []
    left_out: Shown = []
    marks: Literal["", "h", "t", "ht", "th"] = ""  # h: held out; t: rules were on trial
    expected: Share | None = None
    predicted: Annotated[float, Field(ge=-1000, le=1000)] = 0
    reports: Annotated[list[Report], Field(max_length=2)] = []


class Withheld(Line):
    type = "withheld"
    agent_id: Name
    at: Time
    ids: Annotated[list[Word], Field(min_length=1, max_length=MAX_ITEMS)]


class Imported(Line):
    type = "imported"
    ids: Annotated[list[Word], Field(max_length=MAX_ITEMS)]


# Only a person's export has the next three.
class PersonHeader(Line):
    type = "fleetlore_person"
    space: str
    user_id: Name
    exported_at: Time


class AskedFor(Line):
    type = "verdict"
    id: Word
    grader: Name | None = None
    outcome: Literal["good", "bad"]
    weight: Amount
    at: Time
    query_hashes: str | None = None


class Mention(Line):
    type = "warrant"
    id: Word
    warrant: str
    grader: Name | None = None
    at: Time


TYPES: dict[str, type[Line]] = {
    kind.type: kind
    for kind in (*Line.__subclasses__(), *RecordLine.__subclasses__(), *Stated.__subclasses__())
    if hasattr(kind, "type") and kind not in (PersonHeader, AskedFor, Mention)
}
