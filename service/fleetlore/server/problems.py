"""Errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field
from starlette.responses import Response

from fleetlore.errors import FleetloreError

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    """A refusal or a failure."""

    type: str = Field(description="`urn:fleetlore:error:` and the code.")
    title: str
    status: int
    detail: str = Field(description="What went wrong, and what to do.")
    code: str = Field(description="Stable, and the same over every interface.")
    retryable: bool = Field(description="Whether the same request may succeed later.")
    details: dict[str, Any] = Field(description="Data to act on, such as the present learnings.")


def problem(error: FleetloreError, status: int | None = None) -> Response:
    """The response for an error. `status` is for the few cases that HTTP has a closer one for."""
    status = status or error.status
    document = Problem(
        type=f"urn:fleetlore:error:{error.code}",
        title=error.code.replace("_", " ").capitalize(),
        status=status,
        detail=error.message,
        code=error.code,
        retryable=error.retryable,
        details=error.details,
    )
    response = Response(document.model_dump_json(), status, media_type=MEDIA_TYPE)
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["www-authenticate"] = 'Bearer realm="fleetlore"'
    if error.retryable:
        response.headers["retry-after"] = str(error.details.get("retry_after_seconds", 1))
    return response
