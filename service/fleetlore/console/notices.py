"""What an action did. It is said once, on the next page, so it cannot outlive its truth."""

from datetime import UTC, datetime
from typing import NamedTuple

from starlette.responses import Response

from fleetlore.console.cookies import NOTICE, RECEIPTS, Cookies
from fleetlore.console.render import redirect
from fleetlore.console.visit import Visit
from fleetlore.errors import NotFound
from fleetlore.models import Receipt

_RECEIPTS_KEPT = 10


class Notice(NamedTuple):
    text: str
    receipt: Receipt | None
    link: tuple[str, str] | None  # its words and address
    is_warning: bool = False


class Begun(NamedTuple):
    """An erasure that this browser began."""

    what: str
    at: datetime
    receipt: Receipt


def done(visit: Visit, to: str, text: str, *, link: tuple[str, str] | None = None) -> Response:
    visit.cookies.set(NOTICE, visit.cookies.seal([text, None, link, False]))
    return redirect(to)


def not_done(cookies: Cookies, to: str, text: str) -> Response:
    cookies.set(NOTICE, cookies.seal([text, None, None, True]))
    return redirect(to)


def erased(
    visit: Visit, to: str, what: str, text: str, receipt_id: str, *, link: tuple[str, str] | None = None
) -> Response:
    """`what` names the erasure among this browser's latest."""
    cookies = visit.cookies
    earlier = [each for each in cookies.open(cookies.get(RECEIPTS)) or [] if each[0] != receipt_id]
    latest = [receipt_id, what, int(datetime.now(UTC).timestamp())]
    cookies.set(RECEIPTS, cookies.seal([latest, *earlier][:_RECEIPTS_KEPT]))
    cookies.set(NOTICE, cookies.seal([text, receipt_id, link, False]))
    return redirect(to)


async def read_notice(visit: Visit) -> Notice | None:
    if not isinstance(kept := visit.cookies.open(visit.cookies.get(NOTICE)), list):
        return None
    text, receipt_id, *rest = kept
    return Notice(text, await find_receipt(visit, receipt_id), *rest)


async def begun_here(visit: Visit) -> list[Begun]:
    kept = visit.cookies.open(visit.cookies.get(RECEIPTS)) or []
    return [
        Begun(what, datetime.fromtimestamp(at, UTC), receipt)
        for id, what, at in kept
        if (receipt := await find_receipt(visit, id))
    ]


async def find_receipt(visit: Visit, id: str | None) -> Receipt | None:
    try:
        return await visit.run("get_receipt", receipt_id=id) if id else None
    except NotFound:  # another space's, or past its time
        return None
