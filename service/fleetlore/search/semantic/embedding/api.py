"""A model's HTTP endpoint, and what its statuses mean."""

import json
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from fleetlore.search.semantic.embedding.source import ModelUnavailable, Throttled

SHORTEST = 64  # characters: a text that is declined at this length is not declined for its length
_DECLINED = (400, 413, 422)
_LONGEST_WAIT = 3600.0


class Declined(ModelUnavailable):
    """The endpoint will not take this request. It may take fewer texts, or shorter ones."""


class Api:
    def __init__(self, setting: str, url: str, path: str, key: str | None) -> None:
        try:
            base = httpx.URL(url)
            self._url = base.copy_with(path=base.path.rstrip("/").removesuffix(path) + path)
            self._client = httpx.Client(headers={"authorization": f"Bearer {key}"} if key else {})
        except (httpx.InvalidURL, ValueError):
            raise ModelUnavailable(f"{setting}_url or {setting}_key is malformed") from None

    def post(self, request: dict[str, Any], longest: int, deadline: float) -> Any:
        """The answer's JSON. `longest` is the length of the request's longest text."""
        reply, body = self._send(request, deadline)
        status = reply.status_code
        said = f"the endpoint answered with status {status}"
        # Some servers, such as llama.cpp's, answer 500 to a text that is too long.
        if status in _DECLINED or (status == 500 and longest > SHORTEST):
            raise Declined(said)
        if status != 200:
            wait = _retry_after(reply.headers.get("retry-after", ""))
            raise (Throttled if status == 429 or wait else ModelUnavailable)(said, wait)
        try:
            return json.loads(body)
        except ValueError:
            raise ModelUnavailable("the endpoint's answer is not JSON") from None

    def _send(self, request: dict[str, Any], deadline: float) -> tuple[httpx.Response, bytes]:
        """Checks the deadline itself, since httpx's timeout is per read and lets a slow reply go on."""
        body = bytearray()
        try:
            left = max(deadline - time.monotonic(), 0.001)
            with self._client.stream("POST", self._url, json=request, timeout=left) as reply:
                for part in reply.iter_bytes():
                    if time.monotonic() > deadline:
                        raise ModelUnavailable("the endpoint answered too slowly")
                    body += part
        except httpx.HTTPError as error:
            raise ModelUnavailable(f"the endpoint did not answer ({type(error).__name__})") from None
        return reply, bytes(body)


def _retry_after(header: str) -> float | None:
    """The header gives seconds or a date."""
    try:
        if header.replace(".", "", 1).isdecimal():
            seconds = float(header)
        else:
            then = parsedate_to_datetime(header)
            seconds = then.replace(tzinfo=then.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 1.0), _LONGEST_WAIT)
