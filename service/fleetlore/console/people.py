"""People's logbooks, their consent, and resetting one."""

from typing import NamedTuple

from starlette.responses import Response

from fleetlore.console import reading
from fleetlore.console.names import paged
from fleetlore.console.notices import done, erased
from fleetlore.console.places import action, page
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted, visible
from fleetlore.contract.arguments import checked_name
from fleetlore.errors import NotFound
from fleetlore.memory.logbook import scripts
from fleetlore.store.keys import escape
from fleetlore.store.scopes import Reach, Scope


class Person(NamedTuple):
    user_id: str
    consent: str
    generation: int
    logbook: Scope
    checkpoints: int

    @property
    def is_known(self) -> bool:
        return bool(self.checkpoints or self.generation or self.consent != "unknown")


@page
async def logbooks(visit: Visit) -> Response:
    grant = visit.caller.grant
    if not (user := visit.query.get("user") or (grant and grant.user_id)):
        people = (await visit.run("list_users")).users if visit.can("list_users") else []
        return visit.show("logbooks", people=paged(visit, {each.user_id: each for each in people}))
    if (person := await meant_person(visit, user)).user_id != user:
        return redirect(visit.url("logbooks", user=person.user_id))
    sensitive = "sensitive" in visit.query
    listed = await reading.latest(visit, [person.logbook], include_sensitive=sensitive)
    return visit.show("logbook", person=person, sensitive=sensitive, page=listed)


@action
async def reset(visit: Visit) -> Response:
    visit.require("reset_memory")
    user = visit.required("user")
    if not (person := await find_person(visit, user)).is_known:
        raise NotFound(f"Nobody here has the user id “{visible(user)}”, so nothing was erased.")
    logbook = visit.url("logbooks", user=user)
    if visit.form is None:
        return visit.show("confirm/reset_memory", person=person, back=logbook)
    receipt = await visit.write("reset_memory", user_id=user)
    text = f"The reset erased {counted(receipt.erased, 'checkpoint')}."
    return erased(visit, logbook, "Reset a logbook", text, receipt.receipt_id)


@action
async def consent(visit: Visit) -> Response:
    user = visit.required("user")
    logbook = visit.url("logbooks", user=user)
    if visit.form is None:
        return redirect(logbook)
    await visit.write("set_consent", user_id=user, automatic_saving=visit.form.get("automatic_saving"))
    return done(visit, visit.back(logbook), "The choice is saved.")


async def meant_person(visit: Visit, typed: str) -> Person:
    """Spaces around an id are a slip of the hand, unless somebody has that very id."""
    person = await find_person(visit, typed)
    is_exact = person.is_known or typed == typed.strip() or visit.reach.user
    return person if is_exact else await find_person(visit, typed.strip())


async def find_person(visit: Visit, user: str) -> Person:
    only = Reach(user=escape(visit.caller.person(checked_name("user", user))))
    _, (row,) = await visit.space.run(scripts.people(b"0", only))
    return Person(*row)
