"""Who judged what, and taking verdicts back."""

from typing import Any

from starlette.responses import Response

from fleetlore.console import previews, reading
from fleetlore.console.fields import inclusive
from fleetlore.console.notices import done
from fleetlore.console.places import action, page
from fleetlore.console.visit import Visit
from fleetlore.console.wording import counted
from fleetlore.contract.operations import OPERATIONS
from fleetlore.memory.credit.verdicts import log_bounds
from fleetlore.models import VerdictPage
from fleetlore.store.records import moment
from fleetlore.store.scripts import script
from fleetlore.store.windows import Window

MOST_READ = 20_000  # for one page, however rare a grader's verdicts are


@script
def _verdict_before(lowest: str, below: str, count: int) -> str | None:
    """The id that lies so far back in a range of the log, if the range has more."""


@page
async def verdicts(visit: Visit) -> Response:
    asked = _window(visit)
    listed = await latest_verdicts(visit, reading.PAGE, **inclusive(asked), cursor=visit.query.get("cursor"))
    if not listed.verdicts:
        visit.try_trimmed()
    judged = await reading.by_id(visit, [each.id for each in listed.verdicts])
    return visit.show("verdicts", asked=asked, page=listed, judged=judged)


async def latest_verdicts(visit: Visit, limit: int, **given: Any) -> VerdictPage:
    asked = OPERATIONS["list_verdicts"].parse(given)
    lowest, below = log_bounds(Window.of(asked["since"], asked["until"], visit.zone))
    last = await visit.space.run(_verdict_before(lowest, min(below, asked["cursor"] or below), MOST_READ))
    bound = {"since": moment(int(last, 16))} if last else {}
    listed: VerdictPage = await visit.run("list_verdicts", **given | bound, limit=limit)
    listed.next_cursor = listed.next_cursor or (last and f"{last} ")
    return listed


@action
async def retract(visit: Visit) -> Response:
    visit.require("retract")
    which: dict[str, Any] = (
        {"verdict_ids": [id]} if (id := visit.query.get("id")) else inclusive(_window(visit))
    )
    back = visit.back(visit.url("verdicts"))
    result = await previews.ask_or_act(visit, "retract", back, **which)
    if result.preview:
        touched = await previews.touched(visit, result.ids)
        return visit.show("confirm/retract", which=_window(visit), preview=result, touched=touched, back=back)
    kept = f" {counted(result.not_retractable, 'other')} could not be." if result.not_retractable else ""
    return done(visit, back, f"Retracted {counted(result.retracted, 'verdict')}.{kept}")


def _window(visit: Visit) -> dict[str, str]:
    return {name: value for name in ("grader", "since", "until") if (value := visit.query.get(name))}
