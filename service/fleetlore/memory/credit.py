"""Credit: real outcomes, counted on the records that led to them."""

import math
from typing import Annotated, Any

import orjson
from pydantic import BeforeValidator, Field, StringConstraints, WithJsonSchema

from fleetlore.memory.arguments import IdempotencyKey, Ids
from fleetlore.memory.call import Call
from fleetlore.memory.operation import Written, operation
from fleetlore.memory.records import MILLION, Credit, credit_fields
from fleetlore.store.keys import escape
from fleetlore.store.records import digest
from fleetlore.store.scripts import Script

_CREDIT = Script("credit")
_WORDS = dict.fromkeys(("good", "right", "correct", "true"), True) | dict.fromkeys(
    ("bad", "wrong", "failed", "false"), False
)


def _verdict(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        if (word := value.strip().lower()) in _WORDS:
            return _WORDS[word]
        try:
            value = float(word)
        except ValueError:
            value = None
    if isinstance(value, int | float) and value != 0 and (isinstance(value, int) or math.isfinite(value)):
        return value > 0
    raise ValueError(
        "use good, right, correct, true or a number above zero; "
        "or bad, wrong, failed, false or a number below zero"
    )


Outcome = Annotated[
    bool | str | float,
    BeforeValidator(_verdict),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "boolean"}, {"type": "number"}]}),
    Field(description='"good" or "bad".'),
]


class RecordCredit(Credit, frozen=True):
    """A record's counts after a verdict."""

    id: str


class Credited(Written):
    """The records that took the verdict, and the ids that were not found."""

    updated: list[RecordCredit]
    missing: list[str]


def warrant_digest(warrant: str) -> bytes:
    return b":" + digest(warrant.strip().casefold())[:10]


class Crediting:
    @operation("agent", pipelined=True)
    @staticmethod
    async def credit(
        call: Call,
        ids: Annotated[Ids, Field(min_length=1, description="The records that you acted on.")],
        outcome: Outcome,
        weight: Annotated[float, Field(ge=0, le=1000, description="How much it counts.")] = 1,
        warrant: Annotated[
            str,
            StringConstraints(max_length=1000),
            Field(description="Outside evidence, such as a CI run's URL."),
        ] = "",
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> Credited:
        """Report how acting on records really turned out, so that recall ranks by what proved right.

        Give a warrant only for outside evidence that someone can check again, never for your own opinion.
        """
        ids, amount, warrant = list(dict.fromkeys(ids)), round(weight * MILLION), warrant.strip()
        cited = (warrant_digest(warrant), warrant.lower(), orjson.dumps(warrant)) if warrant else ("", "", "")
        grader = escape(call.caller.agent() or "")
        counts = (amount, 0) if outcome else (0, amount)
        updated, missing = [], []
        words = await call.write(_CREDIT, grader, *counts, *cited, *call.caller.reach, *ids)
        for id, word in zip(ids, words, strict=True):
            if not word:
                missing.append(id)
            elif word != "-":
                entry, good, bad, warranted = word.split(",")
                updated.append({"id": entry, **credit_fields(int(good), int(bad), int(warranted))})
        return Credited(updated=updated, missing=missing)
