"""The argument types that operations share, with their limits."""

import math
import re
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)
from pydantic_core import PydanticCustomError, to_json

from fleetlore.contract.errors import InvalidArgument, TooLarge

MAX_TEXT_BYTES = 64 * 1024
MAX_NAME = 200
MAX_TAGS = 64
MAX_FIELDS = 32
MAX_METADATA = 4096  # bytes, as compact JSON
MAX_ITEMS = 1000
MAX_REQUEST_BYTES = 4 * 1024 * 1024
PARTITION_TAG = "partition:"
_QUERY_END = 8000  # characters
_HUGE = 10**MAX_NAME
_GIVE_A_TIME = "give a real date or time in ISO 8601, such as 2024-03-01 or 2024-03-01T14:00Z"

Value = str | int | float | bool
VALUE_SCHEMAS = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]


def not_blank(text: str) -> str:
    if text.isspace():
        raise ValueError("it is empty")
    return text


def _fits(text: str) -> str:
    if len(text) > MAX_TEXT_BYTES // 4 and len(text.encode()) > MAX_TEXT_BYTES:
        raise PydanticCustomError("too_long", "it is longer than 64 KiB")
    return not_blank(text)


def _own_tags(tags: list[str]) -> list[str]:
    for tag in tags:
        if not_blank(tag).startswith(PARTITION_TAG):
            raise ValueError(f"only remember_in_partition sets a tag that begins with {PARTITION_TAG!r}")
    return list(dict.fromkeys(tags))


def identity(value: Any) -> Any:
    """Checks the id of an agent or a user: 7 and "7" are the same one."""
    if type(value) not in (int, str):
        raise ValueError("give text or a whole number")
    if (isinstance(value, int) and abs(value) >= _HUGE) or len(text := str(value)) > MAX_NAME:
        raise PydanticCustomError("too_long", f"it is longer than {MAX_NAME} characters")
    if not text.strip() or (not text.isascii() and re.search("[\ud800-\udfff]", text)):
        raise ValueError("it is empty or not valid Unicode")
    return value


def checked_name(what: str, value: int | str | None) -> str | None:
    """A space, agent or user that is named outside an operation's arguments, as text."""
    try:
        return None if value is None else str(identity(value))
    except ValueError as error:
        kind = TooLarge if isinstance(error, PydanticCustomError) else InvalidArgument
        raise kind(f"{what}: {error}.") from None


def as_query(task: str) -> str:
    """Any prompt as a valid query. A long one keeps its two ends, where a paste has its question."""
    if len(task) > 2 * _QUERY_END:
        task = f"{task[:_QUERY_END]} {task[-_QUERY_END:]}"
    return task.encode(errors="replace").decode()


def _time_or_day(value: Any, parse: ValidatorFunctionWrapHandler) -> date:
    # Pydantic would read 2024 and 20240301 as seconds since 1970.
    if isinstance(value, str | int | float) and re.fullmatch(r"\s*[+-]?[0-9]{0,8}(\.[0-9]*)?\s*", str(value)):
        raise ValueError(_GIVE_A_TIME)
    try:
        moment: datetime = parse(value)
    except ValidationError:
        raise ValueError(_GIVE_A_TIME) from None
    is_day = type(value) is date or (isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value))
    return moment.date() if is_day else moment


def _storable(when: date) -> date:
    if not 1700 <= when.year <= 2200:
        raise ValueError("give a time from the year 1700 to 2200")
    return when


def is_value(value: Any) -> bool:
    """Whether metadata can hold it, and give it back as it was."""
    if isinstance(value, str):
        return value.isascii() or not re.search("[\ud800-\udfff]", value)
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    return isinstance(value, float) and math.isfinite(value)


def _flat(metadata: dict[str, Any]) -> dict[str, Value]:
    if not all(map(is_value, metadata.values())):
        raise ValueError("each value must be text, a finite number of 64 bits, true or false")
    if len(to_json(metadata)) > MAX_METADATA:
        raise PydanticCustomError("too_long", "it is longer than 4 KiB as JSON")
    return metadata


Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT_BYTES), AfterValidator(_fits)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME), AfterValidator(not_blank)]
Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME)]
Ids = Annotated[list[Id], Field(max_length=MAX_ITEMS)]
Identity = Annotated[
    int | str,
    BeforeValidator(identity),
    WithJsonSchema(
        {"anyOf": [{"type": "string", "minLength": 1, "maxLength": MAX_NAME}, {"type": "integer"}]}
    ),
]
# It is left as it was given, a time or a date, until the space's zone is known.
Moment = Annotated[datetime, WrapValidator(_time_or_day), WithJsonSchema({"type": "string"})]
Kind = Literal["fact", "journal", "learning", "checkpoint", "partition"]
# A filter may name a partition's tag, which is longer than any other.
FilterTag = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME + len(PARTITION_TAG))]

Tags = Annotated[
    Annotated[list[Id], Field(max_length=MAX_TAGS), AfterValidator(_own_tags)] | None,
    Field(description="Labels to filter by later."),
]
Metadata = Annotated[
    Annotated[
        dict[Id, Annotated[Any, WithJsonSchema({"anyOf": VALUE_SCHEMAS})]],
        Field(max_length=MAX_FIELDS),
        AfterValidator(_flat),
    ]
    | None,
    Field(description="Flat fields to filter by later."),
]
OccurredAt = Annotated[
    Annotated[Moment, AfterValidator(_storable)] | None,
    Field(description="When it happened, if not now (ISO 8601)."),
]
TagFilter = Annotated[
    Annotated[list[FilterTag], Field(max_length=MAX_TAGS)] | None,
    Field(description="Only records with all these tags."),
]
Query = Annotated[
    str,
    StringConstraints(max_length=MAX_TEXT_BYTES),
    Field(description="Plain words. Empty gives the newest."),
]
PartitionNames = Annotated[
    Annotated[list[Name], Field(max_length=MAX_TAGS)] | None, Field(description="Partitions to search too.")
]
Spaces = Annotated[
    Annotated[list[Name], Field(max_length=8)] | None,
    Field(description="More spaces whose facts, journal and team rules to read too."),
]
Author = Annotated[Identity | None, Field(description="The writing agent. Default: you.")]
Owner = Annotated[Identity | None, Field(description="Whose learnings. Default: yours.")]
User = Annotated[Identity | None, Field(description="Whose logbook. Default: your user's.")]
MemoryUse = Annotated[
    Literal["enabled", "read_only", "disabled"], Field(description="What the person allows for this request.")
]
IdempotencyKey = Annotated[Id | None, Field(description="Sending it again repeats nothing.")]
NamedRun = Annotated[Identity | None, Field(description="A name for this run, for report_outcome.")]
