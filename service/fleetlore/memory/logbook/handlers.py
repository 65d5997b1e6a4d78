"""Saving checkpoints, and a person's choices about them."""

from datetime import date

from fleetlore.contract.arguments import MemoryUse, User
from fleetlore.contract.checkpoints import (
    Checkpoints,
    CheckpointSaved,
    Consent,
    ConsentSet,
    ListedPerson,
    MemoryReset,
    Topic,
    UserList,
)
from fleetlore.errors import ConsentRequired, MemoryUseDenied, StaleGeneration, VersionConflict
from fleetlore.memory import fences
from fleetlore.memory.call import Call, handles
from fleetlore.memory.credit.handlers import window_of
from fleetlore.memory.logbook import scripts
from fleetlore.memory.records import Content, draft
from fleetlore.store.records import FLAGS, digest, new_id
from fleetlore.store.space import Refusal


def checkpoint_content(
    title: str, body: str, topic: str, sensitivity: str, log_entry: str | None, via: dict[str, str | None]
) -> Content:
    """The lookup is the same under any title that adds no word: "Ann: allergic" is not "Bo: allergic"."""
    said = _words(body)
    lookup = digest(" ".join([*said, "\n", *[word for word in _words(title) if word not in said]]))
    if log_entry and not title.casefold().startswith(f"{log_entry}:"):
        title = f"{log_entry.capitalize()}: {title}"
    fields = {"title": title, "topic": topic, "sensitivity": sensitivity, "log_entry": log_entry, "via": via}
    return lookup, {"text": f"{title}\n{body}", **fields}


def _words(text: str) -> list[str]:
    return [word.rstrip(".,;:!?。，；：！？") or word for word in text.casefold().split()]


@handles(Checkpoints.append_checkpoint, pipelined=True)
async def append_checkpoint(
    call: Call,
    title: str,
    body: str,
    sensitivity: str,
    topic: Topic | None,
    log_entry: str | None,
    memory_use: MemoryUse,
    memory_generation: int,
    user_id: User,
) -> CheckpointSaved:
    caller = call.caller
    if memory_use != "enabled":
        raise MemoryUseDenied(f"memory_use is {memory_use} for this request, so nothing may be saved.")
    if sensitivity == "do_not_save":
        return CheckpointSaved(id=None, status="not_saved")
    user = caller.person(user_id)
    if log_entry and sensitivity == "sensitive":
        raise ConsentRequired("Sensitive things are saved only when the person asks. Nothing was saved.")
    topic = "work" if log_entry else topic or "about"
    via = {"token_id": (caller.grant and caller.grant.token_id) or None, "interface": caller.interface}
    lookup, stored = checkpoint_content(title, body, topic, sensitivity, log_entry, via)
    new = draft((lookup, stored), caller.agent())
    try:
        id, status = await call.write(
            scripts.append_checkpoint(
                user, memory_generation, bool(log_entry), FLAGS.get(sensitivity, ""), new
            )
        )
    except Refusal as refusal:
        if refusal.reason == "generation":
            raise StaleGeneration(
                "Nothing was saved: the person's memory was reset, or memory_generation is not the "
                "current one. Do not retry. Ask them for fresh approval first."
            ) from None
        raise ConsentRequired(
            f"Nothing was saved: automatic saving is {refusal.detail(str)} for this person. "
            "Save only what they ask you to remember."
        ) from None
    return CheckpointSaved(id=id, status=status, title=stored["title"], topic=topic)


@handles(Checkpoints.set_consent)
async def set_consent(call: Call, user_id: User, automatic_saving: Consent) -> ConsentSet:
    user = call.caller.person(user_id)
    step = scripts.set_consent(user, automatic_saving, fences.of_choice(user), fences.of_consent(user))
    (generation,) = await call.write(step)
    return ConsentSet(user_id=user, automatic_saving=automatic_saving, memory_generation=generation)


@handles(Checkpoints.reset_memory)
async def reset_memory(call: Call, user_id: User, unchanged_since: date | None) -> MemoryReset:
    seen = (await window_of(call, None, unchanged_since)).until if unchanged_since else None
    try:
        generation, progress = await call.write(
            scripts.reset_memory(call.caller.person(user_id), new_id(), seen)
        )
    except Refusal:
        raise VersionConflict("Nothing was erased: a checkpoint was saved after unchanged_since.") from None
    return MemoryReset(memory_generation=generation, **progress.fields())


@handles(Checkpoints.list_users)
async def list_users(call: Call) -> UserList:
    found = {
        row.user: row async for row in call.space.rows(lambda cursor: scripts.people(cursor, call.reach))
    }
    return UserList(
        users=[
            ListedPerson(
                user_id=user, automatic_saving=consent, memory_generation=generation, checkpoints=count
            )
            for user, consent, generation, _, count in sorted(found.values())
        ]
    )
