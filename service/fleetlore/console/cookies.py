"""What the console keeps in the browser. The server keeps nothing of a visit."""

import base64
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from starlette.requests import Request
from starlette.responses import Response

TOKEN, KEY, NOTICE, RECEIPTS = "", "_key", "_notice", "_receipts"
_SECONDS = {TOKEN: 12 * 3600, NOTICE: 60}  # the others last until the browser is closed
_KEY = re.compile("[0-9a-f]{64}")


class Cookies:
    def __init__(self, request: Request) -> None:
        headers = request.headers
        # Browsers share cookies between the ports of a host, so each port has names of its own.
        port = re.search(r":([0-9]+)$", headers.get("host", ""))
        self._prefix = f"fleetlore_{port[1]}" if port else "fleetlore"
        # The browser's own origin tells of TLS even where a proxy ends it and does not say so.
        own = headers.get("origin") or (
            headers.get("sec-fetch-site") == "same-origin" and headers.get("referer")
        )
        self._secure = (own or headers.get("x-forwarded-proto") or request.url.scheme).startswith("https")
        self._sent = request.cookies
        self._changed: dict[str, str | None] = {}

    def get(self, name: str) -> str | None:
        return self._changed.get(name, self._sent.get(self._prefix + name))

    def set(self, name: str, value: str | None) -> None:
        if value is not None or self.get(name) is not None:
            self._changed[name] = value

    def clear(self) -> None:
        for name in (TOKEN, KEY, NOTICE, RECEIPTS):
            self.set(name, None)

    def onto(self, response: Response) -> Response:
        for name, value in self._changed.items():
            response.set_cookie(
                self._prefix + name,
                value or "",
                0 if value is None else _SECONDS.get(name),
                secure=self._secure,
                httponly=True,
                # Were the key not sent with a link from elsewhere, a new one would take its place.
                samesite="lax" if name == KEY else "strict",
            )
        return response

    def seal(self, value: object) -> str:
        """Only this browser can open it, so it may stand in an address, which proxies log."""
        return base64.urlsafe_b64encode(self._cipher.encrypt(orjson.dumps(value), None)).decode().rstrip("=")

    def open(self, sealed: str | None) -> Any:
        """None unless it was sealed with this browser's present key."""
        with suppress(InvalidTag, ValueError):
            if sealed:
                return orjson.loads(self._cipher.decrypt(base64.urlsafe_b64decode(sealed + "=="), None))
        return None

    @cached_property
    def _cipher(self) -> AESSIV:
        if not _KEY.fullmatch(key := self.get(KEY) or ""):
            self.set(KEY, key := AESSIV.generate_key(256).hex())
        return AESSIV(bytes.fromhex(key))
