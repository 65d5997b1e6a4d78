"""Checkpoints: one person's logbook, written under their consent."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, WithJsonSchema

from fleetlore.contract import prose
from fleetlore.contract.arguments import Id, IdempotencyKey, MemoryUse, Moment, Name, Text, User
from fleetlore.contract.operation import Screened, Written, operation
from fleetlore.contract.records import Receipt

_LEVELS = ("public", "normal", "sensitive", "do_not_save")
_SENSITIVITIES = {spelling: name for n, name in enumerate(_LEVELS) for spelling in (name, str(n))}


def _sensitivity(value: Any) -> str:
    spelling = str(value) if isinstance(value, str) or (type(value) is int and 0 <= value < 4) else ""
    if name := _SENSITIVITIES.get("do_not_save" if spelling == "private" else spelling):
        return name
    raise ValueError(f"use {', '.join(_LEVELS)}, or 0 to 3")


def _short_title(title: str) -> str:
    if (words := prose.count_words(title)) > 8:
        raise ValueError(f"it has {words} words; use 8 at most")
    return title


def _short_body(body: str) -> str:
    if body.isascii() and sum(map(body.count, ".!?")) < 3:
        return body
    if (sentences := prose.count_sentences(body)) > 3:
        raise ValueError(f"it has {sentences} sentences; use 3 at most")
    return body


Consent = Literal["on", "off", "unknown"]
Topic = Literal["about", "preferences", "work", "tools", "people", "plans", "life"]
Sensitivity = Annotated[
    str | int,
    BeforeValidator(_sensitivity),
    WithJsonSchema({"type": "string", "enum": [*_LEVELS, "private"]}),
    Field(description="sensitive: health, money, beliefs. do_not_save stores nothing."),
]


class CheckpointSaved(Screened):
    """A checkpoint. `not_saved` answers the sensitivity `do_not_save`, and has no id."""

    id: str | None
    status: Literal["saved", "already_known", "not_saved"]
    title: str | None = None
    topic: Topic | None = None


class Person(BaseModel):
    """A person's choice about automatic saving, and their logbook's generation."""

    user_id: str
    automatic_saving: Consent
    memory_generation: int


class ConsentSet(Person, Written):
    """A person's new choice."""


class ListedPerson(Person):
    """A person, and the size of their logbook."""

    checkpoints: int


class UserList(BaseModel):
    """The people who have a logbook or have made a choice."""

    users: list[ListedPerson]


class MemoryReset(Receipt):
    """An erased logbook, and the generation that writes must name from now on."""

    memory_generation: int


class Checkpoints:
    @operation("agent")
    def append_checkpoint(
        self,
        title: Annotated[Name, AfterValidator(_short_title), Field(description="8 words at most.")],
        body: Annotated[Text, AfterValidator(_short_body), Field(description="3 sentences at most.")],
        sensitivity: Sensitivity,
        idempotency_key: Annotated[Id, Field(description="New for each checkpoint; the same on a retry.")],
        *,
        topic: Annotated[Topic | None, Field(description="Where to file it. Default: about.")] = None,
        log_entry: Annotated[
            Literal["decision", "status", "result"] | None, Field(description="Set it if they did not ask.")
        ] = None,
        memory_use: MemoryUse = "enabled",
        memory_generation: Annotated[int, Field(ge=0, lt=10**14, description="As get_context gave it.")] = 0,
        user_id: User = None,
    ) -> CheckpointSaved:
        """Save to a person's logbook what they asked you to remember.

        Unasked, save only a decision, status or result of their work, with log_entry, and only while their
        automatic_saving is on. Never save anything sensitive unasked.
        """

    @operation("admin")
    def set_consent(
        self,
        user_id: User,
        automatic_saving: Annotated[Consent, Field(description="Whether agents may save unasked.")],
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> ConsentSet:
        """Record a person's own choice about automatic saving."""

    @operation("admin")
    def reset_memory(
        self,
        user_id: User,
        *,
        unchanged_since: Annotated[
            Moment | None, Field(description="Refuse if a checkpoint was saved after this time.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> MemoryReset:
        """Erase a person's logbook, and refuse every write that was approved before."""

    @operation("admin")
    def list_users(self) -> UserList:
        """List the people who have a logbook or have made a choice, with their consent."""
