"""Who judged what, and taking verdicts back."""

from typing import Any

from starlette.responses import Response

from fleetlore.console import previews, reading
from fleetlore.console.fields import inclusive
from fleetlore.console.notices import done
from fleetlore.console.places import action, page
from fleetlore.console.trend import read_trend
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted


@page
async def verdicts(visit: Visit) -> Response:
    asked = _window(visit)
    listed = await visit.run(
        "list_verdicts", **inclusive(asked), cursor=visit.query.get("cursor"), limit=reading.PAGE
    )
    return visit.show(
        "verdicts",
        asked=asked,
        page=listed,
        judged=await reading.by_id(visit, [each.id for each in listed.verdicts]),
        trend=None if asked or "cursor" in visit.query else await read_trend(visit, visit.query.get("by")),
    )


@action
async def retract(visit: Visit) -> Response:
    visit.require("retract")
    which: dict[str, Any] = (
        {"verdict_ids": [id]} if (id := visit.query.get("id")) else inclusive(_window(visit))
    )
    back = visit.back(visit.url("verdicts"))
    if visit.form is None:
        if (preview := await previews.dry_run(visit, "retract", **which)) is None:
            return previews.waiting(visit, back)
        touched = await previews.touched(visit, preview.ids)
        return visit.show(
            "confirm/retract", which=_window(visit), preview=preview, touched=touched, back=back
        )
    result = await visit.write("retract", **which)
    kept = f" {counted(result.not_retractable, 'other')} could not be." if result.not_retractable else ""
    return done(visit, back, f"Retracted {counted(result.retracted, 'verdict')}.{kept}")


def _window(visit: Visit) -> dict[str, str]:
    return {name: value for name in ("grader", "since", "until") if (value := visit.query.get(name))}
