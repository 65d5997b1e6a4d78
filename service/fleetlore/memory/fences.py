"""Keeps a waiting job from undoing an erasure, a correction or a choice that came after its submission.

Such a call raises fences: digests of what it took or decided, with its time. A job's write is held back
while the space has a fence that is newer than the job, until the job has been checked against them all.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Literal

import orjson

from fleetlore.contract.arguments import PARTITION_TAG
from fleetlore.contract.caller import Caller
from fleetlore.errors import StaleGeneration
from fleetlore.store.keys import escape
from fleetlore.store.records import Stored, digest
from fleetlore.store.scopes import Scope
from fleetlore.store.scripts import script
from fleetlore.store.space import Space
from fleetlore.store.windows import Window
from fleetlore.text.phrases import runs_of_words, words
from fleetlore.text.user_ids import ids_named

ANYONE = ""  # in place of an author; None is the author of what has none
_A_READ = 1000
_NAMES = ("key", "partition", "name", "session_id")
_KINDS = {
    "remember": "fact",
    "append_journal": "journal",
    "remember_in_partition": "partition",
    "append_learning": "learning",
    "append_checkpoint": "checkpoint",
}


def _fence(*parts: object) -> str:
    return "-" + digest(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS))[:11].decode()


def of_phrase(phrase: str) -> str:
    """It begins with the number of words, so that a job knows which runs of its own to try."""
    return f"{phrase.count(' ') - 1}:{_fence(phrase)}"


def of_writing(author: str | None = ANYONE, tag: str | None = None) -> str:
    return _fence("writing", author, tag)


def of_acts(agent: str | None) -> str:
    return _fence("acts", agent)


def of_user(user: str) -> str:
    return _fence("user", user)


def of_choice(user: str) -> str:
    return _fence("choice", user)


def of_consent(user: str) -> str:
    """Unlike that of a choice, it is raised only by a change."""
    return _fence("consent", user)


def of_setting(name: str) -> str:
    return _fence("setting", name)


def of_pin(id: str) -> str:
    return _fence("pin", id)


def of_verdicts(grader: str | None) -> str:
    return _fence("verdicts", grader)


def of_undoing(kind: Literal["rollback", "retract", "retract-all"], agent: str, window: Window) -> str:
    """No job looks for it. It is no digest, since a restore in place must read it to do the same again."""
    return f"{kind} {window.since} {window.until} {escape(agent)}"


def of_retracted(verdict_id: str) -> str:
    """As `of_undoing`, for one verdict."""
    return f"verdict {verdict_id}"


def of_list(scope: Scope) -> str:
    return _fence("list", scope)


def of_correction(id: str, arguments: Mapping[str, Any]) -> list[str]:
    return [
        _fence("correction", id, part) for part in ("text", "tags", "metadata") if arguments[part] is not None
    ]


def of_record(record: Stored, author: str | None = ANYONE) -> list[str]:
    """Those of the writes that would have repeated it."""
    owner = record.scope.owner if record.scope.kind in ("learning", "checkpoint") else None
    place = record.scope.kind, record.body.get("partition", owner), record.body.get("key")
    return [of_text(place, record.text, metadata, author) for metadata in (record.metadata, {})]


def of_text(place: object, text: str, metadata: Mapping[str, object], author: str | None) -> str:
    return _fence("text", place, words(text), metadata, author)


def overtaken() -> StaleGeneration:
    return StaleGeneration(
        "Nothing was saved: this job would undo an erasure, a correction or a choice that came after it was "
        "submitted. Do not submit it again unless it is still wanted."
    )


@script
def _latest_fence(fences: list[str]) -> int:
    """The time of the latest of these, or of any that the space no longer keeps."""


async def check(
    space: Space, caller: Caller, operation: str, given: Mapping[str, Any], lengths: list[int]
) -> None:
    """Raises if a fence that is newer than the job stands in its way."""
    fences = iter({*_in_the_way(caller, operation, given, lengths)})
    while some := list(islice(fences, _A_READ)):
        if await space.run(_latest_fence(some)) > (caller.queued_at or 0):
            raise overtaken()


def _in_the_way(
    caller: Caller, operation: str, given: Mapping[str, Any], lengths: list[int]
) -> Iterator[str]:
    agent = caller.agent(given.get("agent_id") if operation in _KINDS else None)
    yield of_acts(agent)
    if operation in ("credit", "report_outcome"):
        yield of_verdicts(agent)
    if operation == "pin_learning":
        yield of_pin(given["id"])
    if operation not in (*_KINDS, "update", "credit", "open_partition", "set_consent"):
        return
    is_personal = operation in ("append_checkpoint", "set_consent") or given.get("query")
    user = caller.user(given["user_id"]) if is_personal else None
    texts, metadata, tags = _texts(given), given.get("metadata") or {}, [*(given.get("tags") or ())]
    labels = [*tags, *(given[name] for name in _NAMES if given.get(name)), *metadata]
    for text in (*texts, *labels, *metadata.values(), given.get("warrant", ""), user or ""):
        yield from map(of_phrase, runs_of_words(str(text), lengths))
    for field, label in (*(("", label) for label in labels), *metadata.items()):
        yield from map(of_user, ids_named(label, field))
    if user:
        yield of_user(user)
        yield from [of_choice(user)] * (operation == "set_consent")
        yield from [of_consent(user)] * bool(given.get("log_entry"))
    if operation == "update":
        yield from of_correction(given["id"], given)
    if kind := _KINDS.get(operation):
        owner = given.get("partition") or user
        if kind == "learning":
            scope = Scope.of_team(given["team"]) if given["team"] else Scope.of_learnings(agent or "")
            owner = scope.owner
            yield of_list(scope)
        tags += [PARTITION_TAG + given["partition"]] if kind == "partition" else []
        for author in (ANYONE, agent):
            yield from (of_writing(author, tag) for tag in (None, *tags))
            yield from (of_text((kind, owner, given.get("key")), text, metadata, author) for text in texts)


def _texts(given: Mapping[str, Any]) -> Iterable[str]:
    if "body" in given:
        return [f"{given['title']}\n{given['body']}"]
    return given.get("learnings") or given.get("replace_with") or [*filter(None, [given.get("text")])]
