"""Credit: real outcomes, counted on the records that led to them."""

import math
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, WithJsonSchema

from fleetlore.contract import filters
from fleetlore.contract.arguments import (
    MAX_ITEMS,
    MAX_TEXT_BYTES,
    Id,
    IdempotencyKey,
    Identity,
    Ids,
)
from fleetlore.contract.erasure import Previewed
from fleetlore.contract.operation import Screened, Written, operation
from fleetlore.contract.records import Credit

_GOOD = ("good", "right", "correct", "true", "success", "succeeded", "pass", "passed")
_BAD = ("bad", "wrong", "failed", "false", "fail", "failure")
OUTCOME_WORDS = dict.fromkeys(_GOOD, True) | dict.fromkeys(_BAD, False)


def _verdict(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        if (word := value.strip().lower()) in OUTCOME_WORDS:
            return OUTCOME_WORDS[word]
        try:
            value = float(word)
        except ValueError:
            value = None
    if isinstance(value, int | float) and value != 0 and (isinstance(value, int) or math.isfinite(value)):
        return value > 0
    raise ValueError(
        f"use {', '.join(_GOOD)} or a number above zero; or {', '.join(_BAD)} or a number below zero"
    )


Outcome = Annotated[
    bool | str | float,
    BeforeValidator(_verdict),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "boolean"}, {"type": "number"}]}),
    Field(description='"good" or "bad".'),
]


Warrant = Annotated[
    str, StringConstraints(max_length=1000), Field(description="Outside evidence, such as a CI run's URL.")
]


class RecordCredit(Credit, frozen=True):
    """A record's counts after a verdict."""

    id: str


class Credited(Screened):
    """The records that took the verdict, and the ids that were not found in this space."""

    updated: list[RecordCredit]
    missing: list[str]
    verdict_id: str | None = Field(None, description="For `retract`. Null if no record took it.")
    counts: bool = Field(True, description="False if the policy ignores its grader, or asks for a warrant.")


class Verdict(BaseModel):
    """One verdict on one record. The verdicts of one call share their `verdict_id`."""

    verdict_id: str
    id: str
    grader: str | None
    outcome: Literal["good", "bad"]
    weight: float
    warrant: str
    at: datetime
    has_query: bool


class VerdictPage(BaseModel):
    """Verdicts, newest first. Pass `next_cursor` for more, until it is null."""

    verdicts: list[Verdict]
    next_cursor: str | None


class Retracted(Written):
    """How many verdicts were taken back. Those that are no longer kept singly count by their weight."""

    retracted: int
    not_retractable: int = Field(
        description="Ids that are not kept, or old verdicts that may lie in the window."
    )
    ids: list[str] = Field(default_factory=list, description="Of a dry run: the first 1,000 records.")
    preview: str | None = Field(None, description="Of a dry run: pass it to the real one.")


Grader = Annotated[Identity | None, Field(description="The agent that gave them.")]
Cursor = Annotated[str, StringConstraints(max_length=2500, pattern=r"^[0-9a-f]{14}[ -~]+$")]


class Crediting:
    @operation("agent")
    def credit(
        self,
        ids: Annotated[Ids, Field(min_length=1, description="The records that you acted on.")],
        outcome: Outcome,
        weight: Annotated[float, Field(ge=0, le=1000, description="How much it counts.")] = 1,
        warrant: Warrant = "",
        # None, not "", so that the digests of idempotency keys without it stay as they were.
        query: Annotated[
            Annotated[str, StringConstraints(max_length=MAX_TEXT_BYTES)] | None,
            Field(description="What you asked recall or get_context. Always give it."),
        ] = None,
        *,
        user_id: Annotated[
            Identity | None, Field(description="For whom it was asked. Default: your user.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Credited:
        """Report how acting on records really turned out, so that recall ranks by what proved right.

        With the query, it counts for tasks like that one; without, for every task.
        Give a warrant only for outside evidence that someone can check again, never for your own opinion.
        """

    @operation("reader")
    def list_verdicts(
        self,
        id: Annotated[Id | None, Field(description="Only those on this record.")] = None,
        *,
        grader: Grader = None,
        since: filters.Since = None,
        until: filters.Until = None,
        cursor: Annotated[Cursor | None, Field(description="The last page's next_cursor.")] = None,
        limit: Annotated[int, Field(ge=1, le=MAX_ITEMS, description="Verdicts a page.")] = 200,
    ) -> VerdictPage:
        """List who judged what, newest first. Each record's last 128 verdicts are kept singly."""

    @operation("agent")
    def retract(
        self,
        verdict_ids: Annotated[Ids | None, Field(description="These verdicts.")] = None,
        *,
        grader: Annotated[Identity | None, Field(description="Or those that this agent gave.")] = None,
        since: filters.Since = None,
        until: filters.Until = None,
        dry_run: Annotated[bool, Field(description="Only count them.")] = False,
        preview: Previewed = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Retracted:
        """Take verdicts back, as if they had never been given. An agent may take only its own."""
