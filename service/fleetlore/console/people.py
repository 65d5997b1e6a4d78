"""People's logbooks, their consent, and resetting one."""

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.names import paged, unknown
from fleetlore.console.notices import done, erased, not_done
from fleetlore.console.places import action, page
from fleetlore.console.previews import CHANGED
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted
from fleetlore.contract.arguments import checked_name
from fleetlore.errors import VersionConflict
from fleetlore.memory.erasure.traces.finding import read_person
from fleetlore.memory.logbook.scripts import Person, has_person
from fleetlore.memory.rollback.handlers import present
from fleetlore.store.records import moment


@page
async def logbooks(visit: Visit) -> Response:
    grant = visit.caller.grant
    if not (user := visit.query.get("user") or (grant and grant.user_id)):
        people = (await visit.run("list_users")).users if visit.can("list_users") else []
        return visit.show("logbooks", people=paged(visit, {each.user_id: each for each in people}))
    person, sensitive = await find_person(visit, user), "sensitive" in visit.query
    listed = await reading.latest(visit, [person.logbook], include_sensitive=sensitive)
    return visit.show("logbook", person=person, sensitive=sensitive, page=listed)


@action
async def reset(visit: Visit) -> Response:
    visit.require("reset_memory")
    seen, user = moment(await visit.space.run(present())), visit.required("user")
    person, logbook = await find_person(visit, user), visit.url("logbooks", user=user)
    if visit.form is None:
        going = (await reading.latest(visit, [person.logbook], include_sensitive=True)).records
        return visit.show("confirm/reset_memory", person=person, going=going, seen=seen, back=logbook)
    try:
        receipt = await visit.write("reset_memory", user_id=user, unchanged_since=visit.form.get("seen"))
    except VersionConflict:
        return not_done(visit.cookies, visit.here(), CHANGED)
    text = f"The reset erased {counted(receipt.erased, 'checkpoint')}."
    return erased(visit, logbook, "Reset a logbook", text, receipt.receipt_id)


@action
async def consent(visit: Visit) -> Response:
    visit.require("set_consent")
    user = (await find_person(visit, visit.required("user"))).user
    logbook = visit.url("logbooks", user=user)
    if visit.form is None:
        return redirect(logbook)
    await visit.write("set_consent", user_id=user, automatic_saving=visit.form.get("automatic_saving"))
    return done(visit, visit.back(logbook), "The choice is saved.")


async def is_known(visit: Visit, user: str) -> bool:
    return await visit.space.run(has_person(visit.caller.person(checked_name("user", user))))


async def find_person(visit: Visit, user: str) -> Person:
    """The id that a token is bound to is no slip of the hand, so it need not be known yet."""
    if not (await is_known(visit, user) or visit.reach.user):
        raise unknown(user, "no logbook, and no choice about saving")
    return await read_person(visit.space, user)
