"""Turns templates into responses, with the headers that keep a page from being misused."""

import secrets
import shlex
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from fleetlore.console import fields, wording

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    # Under `no-referrer` a browser would send the console's own forms with `Origin: null`.
    "referrer-policy": "same-origin",
    # Erased text must not live on in a browser's cache.
    "cache-control": "no-store",
}
_STYLE = files(__package__).joinpath("style.css").read_bytes()


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    number=wording.number,
    percent=wording.percent,
    points=wording.points,
    plainly=wording.plainly,
    counted=wording.counted,
    duration=wording.duration,
    waited=wording.waited,
    relative=wording.relative,
    visible=wording.visible,
    shell=shlex.quote,
    tags=fields.write_tags,
)
_templates.globals.update(once=lambda: secrets.token_hex(16))


def render(template: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(_templates.get_template(f"{template}.html").render(context), status, _HEADERS)


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303, _HEADERS)


async def stylesheet(request: Request) -> Response:
    return Response(_STYLE, media_type="text/css", headers=_HEADERS | {"cache-control": "max-age=300"})
