"""Runs: what each was shown and how it ended, from which recall learns and memory's worth is measured."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from fleetlore.contract import filters
from fleetlore.contract.arguments import MAX_ITEMS, Id, IdempotencyKey, Identity, Kind
from fleetlore.contract.credit import OUTCOME_WORDS, Warrant
from fleetlore.contract.operation import Screened, Written, operation

MAX_SHOWN = 128
MAX_RUN_TERMS = 35  # hashes of its queries' words and best matches


def _share(value: Any) -> float:
    if isinstance(value, str):
        try:
            value = OUTCOME_WORDS.get(value.strip().lower()) if value.strip().isalpha() else float(value)
        except ValueError:
            value = None
    if isinstance(value, int | float) and 0 <= value <= 1:
        return value if isinstance(value, bool) else float(value)
    raise ValueError(f"use one of {', '.join(OUTCOME_WORDS)}, or a share from 0 to 1")


Share = Annotated[
    bool | float | str,
    BeforeValidator(_share),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "boolean"}, {"type": "number"}]}),
    Field(description='"good", "bad" or a share from 0 to 1.'),
]
RunName = Annotated[Identity, Field(description="The name that its reads gave.")]


class Reported(Screened):
    """A run's outcome, as a share."""

    outcome: float
    status: Literal["added", "replaced", "unchanged"]
    counts: bool = Field(True, description="False if the policy ignores its grader, or asks for a warrant.")


class Run(BaseModel):
    """What a run was shown and how it ended. Its name and its query are not kept."""

    at: datetime
    agent_id: str | None
    shown: list[str]
    left_out: list[str] = Field(description="Rules that a trial or the holdout kept from it.")
    held_out: bool
    outcome: float | None = Field(None, description="Of the latest report that the policy lets count.")
    used: list[str] = Field(default_factory=list)
    reported_at: datetime | None = None
    grader: str | None = None
    uncounted: int = Field(0, description="How many of its reports the policy ignores.")


class Day(BaseModel):
    """The runs that began on one day, in the space's time zone."""

    day: date
    runs: int
    reported: int
    success: float | None


class Lift(BaseModel):
    """Success with memory less success without, in a 95% interval that holds however often you look."""

    value: float
    low: float
    high: float
    held_out: int


class RecordEffect(BaseModel):
    """What showing a record adds to success: a rule's by its trials, any other's against like runs."""

    id: str
    kind: Kind
    shown: int
    effect: float | None = None
    low: float | None = None
    high: float | None = None
    space: str | None = Field(None, description="Set if the runs read it from an added space.")


class Impact(BaseModel):
    """Whether memory helps. `lift` is null until runs with and without it have been reported."""

    runs: int
    reported: int
    success: float | None
    by_day: list[Day]
    lift: Lift | None
    records: list[RecordEffect]


class Pinned(Written):
    """A learning, and whether it is now pinned."""

    id: str
    pinned: bool


class Runs:
    @operation("agent")
    def report_outcome(
        self,
        run: RunName,
        outcome: Share,
        used: Annotated[
            Annotated[list[Id], Field(max_length=MAX_SHOWN)] | None,
            Field(description="The ids that it acted on."),
        ] = None,
        warrant: Warrant = "",
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Reported:
        """Report how a named run ended. Another report replaces this one."""

    @operation("reader")
    def get_run(self, run: RunName) -> Run:
        """Read what a run was shown and how it ended.

        A token that is bound to an agent reads the runs that it began or has reported.
        """

    @operation("reader")
    def impact(
        self,
        since: filters.Since = None,
        until: filters.Until = None,
        *,
        agent_id: Annotated[Identity | None, Field(description="Only this agent's runs.")] = None,
        order: Annotated[Literal["help", "harm"], Field(description="Which records come first.")] = "help",
        limit: Annotated[int, Field(ge=0, le=MAX_ITEMS, description="How many records.")] = 20,
    ) -> Impact:
        """Measure what memory adds to runs' success, as a whole and record by record."""

    @operation("admin")
    def pin_learning(
        self,
        id: Annotated[Id, Field(description="The learning's id.")],
        pinned: Annotated[bool, Field(description="False takes the pin out.")] = True,
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Pinned:
        """Keep a rule in every prompt: it is never withheld, tried or held out. A team's rules are pinned."""
