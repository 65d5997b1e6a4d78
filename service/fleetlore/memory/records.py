"""A record as callers see it, and how a script's view of one becomes that."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import unquote

import orjson
from pydantic import BaseModel, Field

from fleetlore.memory.arguments import PARTITION_TAG, Kind
from fleetlore.policy import Policy
from fleetlore.store.records import Stored
from fleetlore.store.space import pairs

MILLION = 1_000_000
KINDS: dict[str, Kind] = {
    "f": "fact",
    "e": "fact",
    "j": "journal",
    "l": "learning",
    "c": "checkpoint",
    "p": "partition",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Credit(BaseModel, frozen=True):
    """A record's track record. `mean` is that of the Beta(1+good, 1+bad) posterior."""

    good: float = 0.0
    bad: float = 0.0
    good_warranted: float = 0.0
    mean: float = 0.5


class Provenance(BaseModel):
    """How a checkpoint came to be saved."""

    agent_id: str | None
    token_id: str | None
    interface: str
    at: datetime


class Record(BaseModel):
    """One memory. The fields after `credit` belong to one kind each."""

    id: str
    kind: Kind
    text: str
    tags: list[str]
    created_at: datetime
    agent_id: str | None = None
    credit: Credit
    key: str | None = None
    status: Literal["pending", "superseded"] | None = Field(
        None, description="A journal entry not yet merged, or an earlier value of a key."
    )
    count: int = Field(1, description="How many contributions a journal entry holds.")
    last_seen_at: datetime | None = None
    agents: list[str] | None = Field(None, description="A journal entry's authors; the first 256.")
    variants: list[str] | None = Field(None, description="Merged wordings that add something; the first 32.")
    partition: str | None = None
    expires_at: datetime | None = None
    user_id: str | None = None
    title: str | None = None
    body: str | None = None
    topic: str | None = None
    sensitivity: str | None = None
    log_entry: str | None = None
    provenance: Provenance | None = None


_NO_CREDIT = Credit()


def moment(microseconds: int | str | bytes) -> datetime:
    return _EPOCH + timedelta(microseconds=int(microseconds))


def microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)


def credit_fields(good: int, bad: int, warranted: int) -> dict[str, float]:
    mean = (MILLION + good) / (2 * MILLION + good + bad)
    return {"good": good / MILLION, "bad": bad / MILLION, "good_warranted": warranted / MILLION, "mean": mean}


def total_credit(tallies: bytes) -> Credit:
    if not tallies:
        return _NO_CREDIT
    return Credit(**credit_fields(*map(int, tallies.split(None, 4)[1:4])))


def ranking_mean(tallies: bytes, policy: Policy) -> float:
    """The Beta mean of the verdicts that `policy` lets move the ranking."""
    good = bad = 0
    for line in tallies.decode().splitlines()[1 : None if policy.trusted_graders else 2]:
        who, plain, against, warranted = line.split()
        if not policy.trusted_graders or (who != "*" and unquote(who[1:]) in policy.trusted_graders):
            good += int(warranted if policy.credit_requires_warrant else plain)
            bad += int(against)
    return (MILLION + good) / (2 * MILLION + good + bad)


def tags_of(stored: Stored) -> list[str]:
    partition = stored.body.get("partition")
    return stored.tags if partition is None else [*stored.tags, PARTITION_TAG + partition]


def record_fields(view: Sequence[Any]) -> dict[str, Any]:
    """The fields of a `Record`, from a view as `lua/lib/view.lua` gives it."""
    stored = Stored.parse(view[0].decode(), view[1], view[2])
    created_at = moment(stored.at)
    fields = stored.body
    fields.update(
        id=stored.id,
        kind=KINDS[stored.scope[0]],
        tags=tags_of(stored),
        created_at=created_at,
        agent_id=stored.author,
        credit=total_credit(view[3]),
    )
    if view[4]:
        fields["expires_at"] = moment(stored.at + view[4])
    if stored.scope == "e":
        fields["status"] = "superseded"
    elif stored.scope == "j":
        fields.update(_journal_fields(stored, created_at, view))
    elif stored.scope[0] == "c":
        fields["user_id"] = unquote(stored.scope.partition(".")[2])
        fields["body"] = stored.text[len(fields["title"]) + 1 :]
        fields["provenance"] = {"agent_id": stored.author, "at": created_at, **fields.pop("via")}
    return fields


def _journal_fields(stored: Stored, created_at: datetime, view: Sequence[Any]) -> dict[str, Any]:
    authors = [stored.author] if stored.author else []
    if len(view) == 6:
        status = "pending" if view[5] else None
        return {"status": status, "last_seen_at": created_at, "agents": authors, "variants": []}
    merged, last, tags, agents, wordings = view[6:]
    return {
        "count": merged + 1,
        "last_seen_at": max(created_at, moment(int(float(last)))),
        "tags": list(dict.fromkeys(stored.tags + [orjson.loads(tag[2:]) for tag in tags])),
        "agents": list(dict.fromkeys(authors + [unquote(agent[2:]) for agent in agents])),
        "variants": [orjson.loads(body[2:])["text"] for body in wordings],
    }


def to_record(view: Sequence[Any]) -> Record:
    return Record(**record_fields(view))


def read_settings(flat: Sequence[bytes]) -> tuple[dict[str, bytes], Policy]:
    """A space's root hash, and the policy in it."""
    settings = {name.decode(): value for name, value in pairs(flat)}
    return settings, _policy(tuple(item for item in settings.items() if item[0] in _POLICY_FIELDS))


_POLICY_FIELDS = frozenset(Policy.model_fields)


@lru_cache(maxsize=256)
def _policy(chosen: tuple[tuple[str, bytes], ...]) -> Policy:
    return Policy(**{name: orjson.loads(value) for name, value in chosen})
