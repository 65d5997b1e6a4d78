"""Editing a record, reverting a key, and rolling an agent back."""

import re
from collections.abc import Mapping
from typing import Any

import orjson
from starlette.responses import Response

from fleetlore.console import fields, previews, reading
from fleetlore.console.notices import done, erased
from fleetlore.console.places import action
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted, plainly
from fleetlore.contract.arguments import PARTITION_TAG
from fleetlore.errors import InvalidArgument, NotALearning, SecretFound, TooLarge, VersionConflict
from fleetlore.store.records import REPLACED_ID, digest

_EDITED = ("text", "tags", "metadata")


@action
async def edit(visit: Visit) -> Response:
    visit.require("update")
    id = visit.required("id")
    back = visit.back(visit.url("record", id=id))
    if visit.form is None:
        record = await visit.run("get", id=id)
        if record.id != id:  # a contribution's id has led to its entry
            return redirect(visit.url("edit", id=record.id))
        typed = {
            "text": record.text,
            "tags": fields.write_tags(tag for tag in record.tags if not tag.startswith(PARTITION_TAG)),
            "metadata": orjson.dumps(record.metadata).decode() if record.metadata else "",
        }
        typed |= {f"{name}_was": _mark(name, typed[name]) for name in _EDITED} | {"etag": record.etag}
        return visit.show("edit", record=record, typed=typed, back=back)
    options = {"keep_credit": "keep_credit" in visit.form, "if_match": visit.form.get("etag")}
    try:  # a refusal shows the form again, so that nothing typed is lost
        if not (changes := _changes(visit.form)):
            return done(visit, back, "Nothing was changed.")
        updated = await visit.write("update", id=id, **changes, **options)
    except VersionConflict:
        record = await visit.run("get", id=id)
        typed = {**visit.form, "etag": record.etag}
        return visit.show("edit", 409, record=record, typed=typed, back=back, is_overtaken=True)
    except (InvalidArgument, NotALearning, SecretFound, TooLarge) as error:
        record = await visit.run("get", id=id)
        return visit.show(
            "edit", error.status, record=record, typed=visit.form, back=back, trouble=error.message
        )
    text = " ".join(["The record is corrected.", *map(plainly, updated.warnings[:3])])
    return done(visit, back if updated.id == id else visit.url("record", id=updated.id), text)


def _changes(form: Mapping[str, str]) -> dict[str, Any]:
    """Only what the person changed, so that the rest keeps what others have written meanwhile."""
    typed = {name: form.get(name, "") for name in _EDITED}
    changes: dict[str, Any] = {
        name: text for name, text in typed.items() if _mark(name, text) != form.get(f"{name}_was")
    }
    if "text" in changes:
        changes["text"] = typed["text"].replace("\r\n", "\n")
    if "tags" in changes:
        changes["tags"] = fields.read_tags(typed["tags"])
    if "metadata" in changes:
        try:
            changes["metadata"] = orjson.loads(typed["metadata"].strip() or "{}")
        except orjson.JSONDecodeError:
            raise InvalidArgument('Metadata: write it as JSON, such as {"plan": "gold"}.') from None
    return changes


def _mark(name: str, text: str) -> str:
    """A digest that is the same after a browser has changed the line ends of a field, and its NULs."""
    text = re.sub(r"\r\n?|\n", "\n" if name == "text" else "", text)
    return digest(text.replace("\0", "\ufffd")).decode()


@action
async def revert(visit: Visit) -> Response:
    visit.require("revert")
    id = visit.required("id")
    own_page = visit.url("record", id=id)
    if visit.form is None:
        return redirect(own_page)
    await visit.write("revert", key=(await visit.run("get", id=id)).key, to=id)
    return done(visit, visit.back(own_page), "The earlier value is the current one again.")


@action
async def rollback(visit: Visit) -> Response:
    visit.require("rollback")
    agent = visit.required("agent")
    back = visit.url("agent", id=agent)
    window = {"since": visit.required("since"), "until": visit.query.get("until", "")}
    asked = {name: time for name, time in fields.inclusive(window).items() if time}
    result = await previews.ask_or_act(visit, "rollback", back, agent_id=agent, **asked)
    if not result.preview:
        text = (
            f"The rollback has erased {counted(result.erased, 'record')}, restored {result.restored:,} "
            f"and retracted {counted(result.retracted, 'verdict')}{' so far' * (result.status == 'pending')}."
        )
        return erased(visit, back, "Rolled an agent back", text, result.receipt_id)
    return visit.show(
        "confirm/rollback",
        agent=agent,
        window={name: re.sub(r"\.\d+.*", "", time).replace("T", " ") for name, time in window.items()},
        preview=result,
        first={fate: await previews.touched(visit, ids) for fate, ids in result.plan},
        replaced=REPLACED_ID,
        lost=await reading.by_id(
            visit, [each for id in result.lost[: reading.PAGE] for each in (id, REPLACED_ID + id)]
        ),
        back=back,
    )
