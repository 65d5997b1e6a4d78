"""Reading records by id, and listing them page by page."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import BaseModel, Field, StringConstraints

from fleetlore.errors import NotFound
from fleetlore.memory import search
from fleetlore.memory.arguments import MAX_ITEMS, Id, Kind, Name, Owner, TagFilter, User
from fleetlore.memory.call import Call
from fleetlore.memory.operation import operation
from fleetlore.memory.records import Credit, Record, moment, record_fields, to_record, total_credit
from fleetlore.memory.survey import survey
from fleetlore.store.records import Stored
from fleetlore.store.scripts import Script

_GET = Script("get")
_CONTRIBUTIONS = 100

Cursor = Annotated[str, StringConstraints(max_length=2500, pattern=r"^[0-9]{1,16}:[!-~]+$")]


class Warrant(BaseModel):
    """Outside evidence that a verdict cited."""

    text: str
    at: datetime


class Contribution(BaseModel):
    """One write that a journal entry holds."""

    id: str
    text: str
    tags: list[str]
    created_at: datetime
    agent_id: str | None
    credit: Credit


class RecordDetail(Record):
    """A record, with its latest warrants and, for a journal entry, its first 100 contributions."""

    warrants: list[Warrant]
    contributions: list[Contribution] | None = None


class RecordPage(BaseModel):
    """Records, newest first. Pass `next_cursor` for more, until it is null."""

    records: list[Record]
    next_cursor: str | None


class Located(NamedTuple):
    named: Stored  # the record or contribution that the id itself names
    pending: bool


async def locate(call: Call, ids: Sequence[str]) -> list[Located | None]:
    """What each id names, where that is live and within the caller's reach."""
    found = await call.space.run(_GET, *call.caller.reach, 0, *ids) if ids else []
    return [
        Located(Stored.parse(item[0][0].decode(), *item[1][:2]), bool(item[0][5])) if item else None
        for item in found
    ]


class Listing:
    @operation("reader")
    @staticmethod
    async def get(call: Call, id: Annotated[Id, Field(description="The record's id.")]) -> RecordDetail:
        """Read one record whole, with its warrants. A merged id gives the journal entry that holds it."""
        (found,) = await call.space.run(_GET, *call.caller.reach, _CONTRIBUTIONS, id)
        if not found:
            raise NotFound("id: there is no such record. It may have been erased.")
        view, _, *parts = found
        lines = sorted(line.split(b" ", 1) for part in parts for line in part[3].splitlines())
        return RecordDetail(
            **record_fields(view),
            warrants=[Warrant(text=orjson.loads(text), at=moment(at)) for at, text in lines[-32:]],
            contributions=[_contribution(part) for part in parts] if view[0] == b"j" else None,
        )

    @operation("reader")
    @staticmethod
    async def list_records(
        call: Call,
        kind: Annotated[Kind | None, Field(description="Only this kind.")] = None,
        *,
        partition: Annotated[Name | None, Field(description="Only this partition.")] = None,
        tags: TagFilter = None,
        cursor: Annotated[Cursor | None, Field(description="The last page's next_cursor.")] = None,
        limit: Annotated[int, Field(ge=1, le=MAX_ITEMS, description="Records a page.")] = 50,
        agent_id: Owner = None,
        user_id: User = None,
        include_sensitive: Annotated[bool, Field(description="Also sensitive checkpoints.")] = False,
    ) -> RecordPage:
        """List the records that a recall would see, newest first."""
        seen = await survey(
            call,
            kinds=[kind] if kind else None,
            tags=[*(tags or ()), *([f"partition:{partition}"] if partition else ())],
            partitions=None,
            agent_id=agent_id,
            user_id=user_id,
            include_sensitive=include_sensitive,
        )
        at, _, scope = (cursor or "").partition(":")
        found = await search.newest(seen, limit + 1, (int(at), scope) if cursor else None)
        return RecordPage(
            records=[to_record(view) for _, view in found[:limit]],
            next_cursor="{}:{}".format(*found[limit - 1][0]) if len(found) > limit else None,
        )


def _contribution(part: list[Any]) -> Contribution:
    stored = Stored.parse("j", part[0], part[1])
    return Contribution(
        id=stored.id,
        text=stored.text,
        tags=stored.tags,
        created_at=moment(stored.at),
        agent_id=stored.author,
        credit=total_credit(part[2]),
    )
