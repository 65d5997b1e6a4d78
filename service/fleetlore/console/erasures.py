"""Forgetting, and the evidence that an erasure is finished."""

from starlette.responses import Response

from fleetlore.console import previews
from fleetlore.console.notices import begun_here, done, erased
from fleetlore.console.people import is_known
from fleetlore.console.places import action, page
from fleetlore.console.records import home_of
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted
from fleetlore.contract.arguments import MAX_ITEMS
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.memory.spaces.scripts import status
from fleetlore.upkeep.health import read_health

_TOMBSTONES = 25
_KEY_IN_A_COOKIE = 400  # characters, once it is sealed
_REFRESH_SECONDS = "2"


@page
async def erasures(visit: Visit) -> Response:
    return visit.show(
        "erasures",
        due=(await visit.space.run(status())).backlog,
        health=await read_health(visit.space.store),
        begun=await begun_here(visit),
        tombstones=await visit.run("tombstones", limit=_TOMBSTONES),
    )


@page
async def receipt(visit: Visit) -> Response:
    found = await visit.run("get_receipt", receipt_id=visit.required("id"))
    if found.status == "complete":
        return visit.show("receipt", receipt=found, health=None)
    response = visit.show("receipt", receipt=found, health=await read_health(visit.space.store))
    response.headers["refresh"] = _REFRESH_SECONDS
    return response


@action
async def forget(visit: Visit) -> Response:
    visit.require("forget")
    id = visit.required("id")
    forgotten = await previews.ask_or_act(visit, "forget", visit.back(visit.url("overview")), ids=[id])
    if forgotten.preview:
        record = await visit.run("get", id=id)
        # The id of a merged contribution reaches its entry, but erases the contribution alone.
        part = next((each for each in record.contributions or () if each.id == id), None)
        values = await visit.run("history", key=record.key) if record.kind == "fact" and record.key else None
        return visit.show(
            "confirm/forget",
            record=record,
            named=record if record.id == id else part,
            preview=forgotten,
            others=len(values.records) - 1 if values else 0,
            back=visit.back(home_of(visit, record)),
        )
    back = visit.back(visit.url("overview"))
    if not forgotten.erased and forgotten.missing:
        return done(visit, back, "Nothing was erased: the record was already gone.")
    key = (visit.form or {}).get("key")
    link = ("See the key's other values", visit.url("history", q=key)) if key else None
    if key and len(key) > _KEY_IN_A_COOKIE:
        link = ("See earlier values", visit.url("facts", earlier=1))
    text = f"Forgot {counted(forgotten.erased, 'record')}."
    return erased(visit, back, "Forgot a record", text, forgotten.receipt_id, link=link)


@action
async def erase(visit: Visit) -> Response:
    """Asks whom or what to erase, and leads to the preview."""
    visit.require("forget_user")
    if visit.form is None:
        asked = visit.unsealed() if "q" in visit.query else {}
        return visit.show("erase", asked=asked)
    user, phrases = visit.form.get("user", ""), visit.form.get("phrases", "").strip()
    if user != user.strip() and not (user.strip() and await is_known(visit, user)):
        user = user.strip()
    if not (user or phrases):
        return visit.show("erase", 422, asked={}, trouble="Give a user id, phrases, or both.")
    return redirect(visit.url("purge", q=visit.seal_typed(user=user, phrases=phrases)))


@action
async def purge(visit: Visit) -> Response:
    visit.require("forget_user")
    asked, form = visit.unsealed(), visit.url("erase", q=visit.required("q"))
    user, lines = asked.get("user"), asked.get("phrases", "")
    phrases = list(filter(None, map(str.strip, lines.splitlines())))
    operation, whom = ("forget_user", {"user_id": user}) if user else ("forget", {})
    try:
        result = await previews.ask_or_act(visit, operation, form, **whom, mentioning=phrases or None)
    except (InvalidArgument, TooLarge) as error:
        return visit.show("erase", error.status, asked=asked, trouble=error.message)
    remaining = result.remaining if user else []
    with_id = visit.url("purge", q=visit.seal(user=user, phrases=f"{lines}\n{user}".strip()))
    if result.preview:
        return visit.show(
            "confirm/purge",
            user=user,
            phrases=phrases,
            preview=result,
            touched=await previews.touched(visit, result.ids),
            remaining=await previews.touched(visit, remaining),
            with_id=with_id,
            back=form,
        )
    text = f"Erased {counted(result.erased, 'record')}{' so far' * (result.status == 'pending')}."
    if remaining:
        more = " or more" * (len(remaining) == MAX_ITEMS)
        text += f" The id is still in {counted(len(remaining), 'other record')}{more}."
    what = "Erased a person" if user else "Erased a phrase"
    return erased(visit, visit.url("erasures"), what, text, result.receipt_id)
