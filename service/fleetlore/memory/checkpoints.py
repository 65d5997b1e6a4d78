"""Checkpoints: one person's logbook, written under their consent."""

from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, WithJsonSchema

from fleetlore.errors import ConsentRequired, MemoryUseDenied, StaleGeneration
from fleetlore.memory.arguments import Id, IdempotencyKey, MemoryUse, Name, Text, User
from fleetlore.memory.call import Call
from fleetlore.memory.operation import Written, operation
from fleetlore.memory.receipts import Receipt, receipt_fields
from fleetlore.store.keys import escape
from fleetlore.store.records import digest, draft, new_id
from fleetlore.store.scripts import Script
from fleetlore.store.space import Refusal
from fleetlore.text import prose

_APPEND, _CONSENT = Script("append_checkpoint"), Script("set_consent")
_RESET, _PEOPLE = Script("reset_memory"), Script("people")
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


class CheckpointSaved(Written):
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


def checkpoint_lookup(title: str, body: str) -> bytes:
    """The same for a body under any title that adds no word: "Ann: allergic" is not "Bo: allergic"."""
    said = _words(body)
    return digest(" ".join([*said, "\n", *[word for word in _words(title) if word not in said]]))


def _words(text: str) -> list[str]:
    return [word.rstrip(".,;:!?。，；：！？") or word for word in text.casefold().split()]


class Checkpoints:
    @operation("agent", pipelined=True)
    @staticmethod
    async def append_checkpoint(
        call: Call,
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
        user = call.caller.user(user_id)
        if memory_use != "enabled":
            raise MemoryUseDenied(f"memory_use is {memory_use} for this request, so nothing may be saved.")
        if sensitivity == "do_not_save":
            return CheckpointSaved(id=None, status="not_saved")
        if log_entry and sensitivity == "sensitive":
            raise ConsentRequired("Sensitive things are saved only when the person asks. Nothing was saved.")
        lookup = checkpoint_lookup(title, body)
        if log_entry and not title.casefold().startswith(f"{log_entry}:"):
            title = f"{log_entry.capitalize()}: {title}"
        topic = "work" if log_entry else topic or "about"
        grant = call.caller.grant
        stored = {
            "text": f"{title}\n{body}",
            "title": title,
            "topic": topic,
            "sensitivity": sensitivity,
            "log_entry": log_entry,
            "via": {"token_id": grant and grant.token_id, "interface": call.caller.interface},
        }
        new = draft(new_id(), call.caller.agent(), lookup, (), stored)
        try:
            id, status = await call.write(
                _APPEND, escape(user), memory_generation, int(bool(log_entry)), *new
            )
        except Refusal as refusal:
            if refusal.reason == "generation":
                raise StaleGeneration(
                    "Nothing was saved: the person's memory was reset, or memory_generation is not the "
                    "current one. Do not retry. Ask them for fresh approval first."
                ) from None
            raise ConsentRequired(
                f"Nothing was saved: automatic saving is {refusal.facts[0].decode()} for this person. "
                "Save only what they ask you to remember."
            ) from None
        return CheckpointSaved(id=id, status=status, title=title, topic=topic)

    @operation("admin")
    @staticmethod
    async def set_consent(
        call: Call,
        user_id: User,
        automatic_saving: Annotated[Consent, Field(description="Whether agents may save unasked.")],
        *,
        idempotency_key: IdempotencyKey = None,
    ) -> ConsentSet:
        """Record a person's own choice about automatic saving."""
        user = call.caller.user(user_id)
        (generation,) = await call.write(_CONSENT, escape(user), automatic_saving)
        return ConsentSet(user_id=user, automatic_saving=automatic_saving, memory_generation=int(generation))

    @operation("admin")
    @staticmethod
    async def reset_memory(
        call: Call, user_id: User, *, idempotency_key: IdempotencyKey = None
    ) -> MemoryReset:
        """Erase a person's logbook, and refuse every write that was approved before."""
        generation, *receipt = await call.write(_RESET, escape(call.caller.user(user_id)), new_id())
        return MemoryReset(memory_generation=int(generation), **receipt_fields(receipt))

    @operation("admin")
    @staticmethod
    async def list_users(call: Call) -> UserList:
        """List the people who have a logbook or have made a choice, with their consent."""
        found, cursor = {}, None
        while cursor != b"0":
            cursor, *page = await call.space.run(_PEOPLE, cursor or 0, call.caller.reach[1])
            for user, consent, generation, count in page:
                found[user] = ListedPerson(
                    user_id=unquote(user),
                    automatic_saving=consent.decode(),
                    memory_generation=int(generation),
                    checkpoints=count,
                )
        return UserList(users=[found[user] for user in sorted(found)])
