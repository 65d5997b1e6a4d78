"""Every refusal and failure, with a code that is the same over every interface."""

from typing import Any, ClassVar


class FleetloreError(Exception):
    """The base of all errors. `message` says what to do; `details` holds data to do it with."""

    code: ClassVar[str] = "internal"
    status: ClassVar[int] = 500
    retryable: ClassVar[bool] = False

    def __init__(self, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.details = details or {}

    def to_dict(self) -> dict[str, Any]:
        """The error as JSON data. The message and details may quote stored text."""
        return {
            "code": self.code,
            "message": self.message,
            "retryable": self.retryable,
            "details": self.details,
        }

    @staticmethod
    def from_dict(data: dict[str, Any]) -> "FleetloreError":
        """The exception that `to_dict` described."""
        kinds = {kind.code: kind for kind in FleetloreError.__subclasses__()}
        return kinds.get(data["code"], FleetloreError)(data["message"], data.get("details"))


class InvalidArgument(FleetloreError):
    """An argument is missing, unknown or malformed."""

    code, status = "invalid_argument", 422


class NotALearning(FleetloreError):
    """An entry is a fact, a report or a preference, not a reusable rule."""

    code, status = "not_a_learning", 422


class SecretFound(FleetloreError):
    """The write seems to hold a key, a password or a card number, and the space's policy refuses it."""

    code, status = "secret_found", 422


class CapReached(FleetloreError):
    """The write would pass the learnings cap or the space's record quota."""

    code, status = "cap_reached", 409


class VersionConflict(FleetloreError):
    """The learnings, the record or what a dry run listed changed after it was read."""

    code, status = "version_conflict", 409


class IdempotencyConflict(FleetloreError):
    """The idempotency key was already used with other arguments."""

    code, status = "idempotency_conflict", 409


class StaleGeneration(FleetloreError):
    """The person reset their memory after this save was approved, or a later erasure overtook this job."""

    code, status = "stale_generation", 409


class PartitionClosed(FleetloreError):
    """The partition or its session is closed."""

    code, status = "partition_closed", 409


class UnsupportedFormat(FleetloreError):
    """The data was written by a newer fleetlore."""

    code, status = "unsupported_format", 409


class ConsentRequired(FleetloreError):
    """The person has not agreed to this save."""

    code, status = "consent_required", 403


class MemoryUseDenied(FleetloreError):
    """The request's `memory_use` rules this call out."""

    code, status = "memory_use_denied", 403


class Forbidden(FleetloreError):
    """The token does not allow this call."""

    code, status = "forbidden", 403


class Unauthenticated(FleetloreError):
    """The token is missing, unknown or revoked."""

    code, status = "unauthenticated", 401


class NotFound(FleetloreError):
    """There is no such record, receipt, partition or operation."""

    code, status = "not_found", 404


class TooLarge(FleetloreError):
    """An input is past a stated size limit."""

    code, status = "too_large", 413


class RateLimited(FleetloreError):
    """The token's rate limit is used up for now."""

    code, status, retryable = "rate_limited", 429, True


class Unavailable(FleetloreError):
    """Redis or the server did not answer in time. A write may or may not have happened."""

    code, status, retryable = "unavailable", 503, True


class OutOfMemory(FleetloreError):
    """Redis is full. Nothing was written."""

    code, status, retryable = "out_of_memory", 507, True
