"""The way in: cross-site checks, signing in, and errors as pages."""

import re
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import Response

from fleetlore.console.cookies import NOTICE, TOKEN, Cookies
from fleetlore.console.notices import not_done, read_notice
from fleetlore.console.places import PAGES, Detour, View, within
from fleetlore.console.render import redirect, render
from fleetlore.console.visit import Visit
from fleetlore.contract.arguments import MAX_TEXT_BYTES, checked_name
from fleetlore.contract.caller import Caller
from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import FleetloreError, Forbidden, InvalidArgument, NotFound, TooLarge, Unauthenticated
from fleetlore.memory import run
from fleetlore.memory.spaces.handlers import read_rules
from fleetlore.server.auth import Gate
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.space import Space

_MAX_FORM_BYTES = 4 * MAX_TEXT_BYTES  # the longest text, percent-encoded, and its labels
_TOKEN = re.compile(r"[!-~]{1,200}")
_UNSAVED = "Your sign-in had run out, so what you sent was not saved. Do it again once you are signed in."


class Door:
    def __init__(self, store: Store, gate: Gate, queue: Address | None) -> None:
        self._store = store
        self._gate = gate
        self._queue = queue

    def to(self, view: View) -> Callable[[Request], Awaitable[Response]]:
        """The endpoint that gives `view` to those whom the gate admits."""

        async def endpoint(request: Request) -> Response:
            visit, cookies = None, Cookies(request)
            try:
                visit = await self._visit(request, cookies)
                visit.notice = await read_notice(visit) if visit.form is None else None
                response = await _view(view, visit)
            except Detour as detour:
                response = detour.response
            except Unauthenticated:
                is_unsaved = request.method == "POST"
                response = _sign_in_page(_address(request), is_unsaved, refused=bool(cookies.get(TOKEN)))
                cookies.set(TOKEN, None)  # a dead token would keep its holder out of an open server
            except FleetloreError as error:
                response = _error_page(error, cookies, visit)
            if visit and visit.notice:  # it stays until a page is read, not only passed through
                is_passing = response.status_code in (202, 303)
                cookies.set(NOTICE, cookies.get(NOTICE) if is_passing else None)
            return cookies.onto(response)

        return endpoint

    async def sign_in(self, request: Request) -> Response:
        cookies, back = Cookies(request), within(request.query_params.get("back"), actions=True) or "/"
        is_unsaved = "unsaved" in request.query_params
        try:
            token = (await _read_form(request)).get("token", "").strip()
            if not _TOKEN.fullmatch(token):
                return _sign_in_page(back, is_unsaved, refused=True)
            await self._admit(request, token)
        except Unauthenticated:
            return _sign_in_page(back, is_unsaved, refused=True)
        except FleetloreError as error:
            return _error_page(error, cookies)
        cookies.set(TOKEN, token)
        return cookies.onto(not_done(cookies, back, _UNSAVED) if is_unsaved else redirect(back))

    async def sign_out(self, request: Request) -> Response:
        cookies = Cookies(request)
        try:
            _require_own_page(request)
        except Forbidden as error:
            return _error_page(error, cookies)
        cookies.clear()
        return cookies.onto(redirect("/"))

    async def _visit(self, request: Request, cookies: Cookies) -> Visit:
        form = await _read_form(request) if request.method == "POST" else None
        caller = await self._admit(request, cookies.get(TOKEN))
        named = checked_name("space", request.query_params.get("space") or None)
        space = Space(self._store, named or await self._first_space(caller))
        if caller.grant:  # pages read some things past the operations
            OPERATIONS["get_policy"].authorize(caller.grant, space.name)
        is_own = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
        return Visit(
            space=space,
            rules=await read_rules(space),
            caller=caller,
            queue=self._queue,
            address=_address(request),
            query=request.query_params,
            form=form,
            referrer=within(request.headers.get("referer")) if is_own else None,
            cookies=cookies,
        )

    async def _first_space(self, caller: Caller) -> str:
        """The server's default space, unless the token is for a prefix that leaves it out."""
        default = self._gate.space({}, caller)
        if caller.grant is None or caller.grant.covers(default):
            return default
        prefix = caller.grant.spaces[0].removesuffix("*")
        listed = await run(OPERATIONS["list_spaces"], Space(self._store, prefix), caller, {})
        return next(iter(listed.spaces), prefix)

    async def _admit(self, request: Request, token: str | None) -> Caller:
        headers = dict(request.headers)
        if token:
            headers["authorization"] = f"Bearer {token}"
        return await self._gate.admit(headers, "console")


async def _view(view: View, visit: Visit) -> Response:
    try:
        return await view(visit)
    except NotFound:
        if view in PAGES.values():  # an action never guesses
            visit.try_trimmed()
        raise


def _address(request: Request) -> str:
    return f"{request.scope['path']}?{request.query_params}".removesuffix("?")


def _require_own_page(request: Request) -> None:
    """SameSite is not enough: another port is the same site, and an open server has no cookie."""
    headers = request.headers
    origin = headers.get("origin", "").partition("://")[2]
    # Browsers send Sec-Fetch-Site over TLS and to loopback. It holds even where a proxy rewrites Host.
    site = headers.get("sec-fetch-site", "same-origin" if origin == headers.get("host") else "unknown")
    if not origin or site != "same-origin":
        raise Forbidden("This form was not sent from the console's own page, so nothing was done.")


async def _read_form(request: Request) -> dict[str, str]:
    _require_own_page(request)
    if len(body := await request.body()) > _MAX_FORM_BYTES:
        raise TooLarge(f"The form is larger than {_MAX_FORM_BYTES // 1024} KiB.")
    try:
        return dict(parse_qsl(body.decode(), errors="strict", max_num_fields=20))
    except ValueError:
        raise InvalidArgument("The form is not UTF-8, or has too many fields.") from None


def _sign_in_page(back: str, is_unsaved: bool, *, refused: bool) -> Response:
    query = {"back": back} | ({"unsaved": "1"} if is_unsaved else {})
    response = render(
        "sign_in", 401, visit=None, refused=refused, query=query, unsaved=is_unsaved and _UNSAVED
    )
    response.headers["www-authenticate"] = "Bearer"
    return response


def _error_page(error: FleetloreError, cookies: Cookies, visit: Visit | None = None) -> Response:
    return render("error", error.status, visit=visit, error=error, has_token=bool(cookies.get(TOKEN)))
