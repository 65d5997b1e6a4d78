"""Facts, the journal, and one record whole."""

from contextlib import suppress

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.notices import done
from fleetlore.console.places import action, page, path_of
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.errors import NotFound
from fleetlore.models import Record, Tombstone
from fleetlore.store.scopes import EARLIER, FACTS, JOURNAL


@page
async def facts(visit: Visit) -> Response:
    earlier = "earlier" in visit.query
    return visit.show(
        "facts", earlier=earlier, page=await reading.latest(visit, [EARLIER if earlier else FACTS])
    )


@page
async def journal(visit: Visit) -> Response:
    listed, merged = await reading.latest(visit, [JOURNAL]), {}
    for entry in listed.records:
        if entry.count > 1:
            with suppress(NotFound):  # erased since it was listed
                merged[entry.id] = (await visit.run("get", id=entry.id)).contributions
    return visit.show("journal", page=listed, merged=merged)


@page
async def record(visit: Visit) -> Response:
    id = visit.required("id")
    try:
        found = await visit.run("get", id=id)
    except NotFound:
        if tombstone := await find_tombstone(visit, id):
            return visit.show("erased", 410, tombstone=tombstone)
        raise
    keyed = found.kind == "fact" and found.key is not None
    return visit.show(
        "record",
        record=found,
        values=(await visit.run("history", key=found.key)).records if keyed else [],
        verdicts=await visit.run(
            "list_verdicts", id=id, cursor=visit.query.get("cursor"), limit=reading.PAGE
        ),
        came_from=not_a_record(visit.referrer) or home_of(visit, found),
    )


@page
async def history(visit: Visit) -> Response:
    return visit.show("history", history=await visit.run("history", key=visit.unsealed().get("key")))


@action
async def unmerge(visit: Visit) -> Response:
    id = visit.required("id")
    own_page = visit.url("record", id=id)
    if visit.form is None:
        return redirect(own_page)
    await visit.write("unmerge", id=id)
    return done(visit, visit.back(own_page), "The merge is undone.", link=("See the freed entry", own_page))


async def find_tombstone(visit: Visit, id: str) -> Tombstone | None:
    """Among the last 1,000."""
    return next((each for each in (await visit.run("tombstones")).tombstones if each.id == id), None)


def not_a_record(address: str | None) -> str | None:
    """A record's page is no place to return to once the record has gone."""
    return None if address and address.startswith(path_of("record")) else address


def home_of(visit: Visit, record: Record) -> str:
    """The list that a record is in."""
    match record.kind:
        case "learning":
            return visit.url("learnings", team=record.team, agent=None if record.team else record.agent_id)
        case "partition":
            return visit.url("partitions", name=record.partition)
        case "checkpoint":
            return visit.url("logbooks", user=record.user_id)
    return visit.url("facts" if record.kind == "fact" else "journal")
