"""The filters that reads share."""

import operator
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any

from pydantic import AfterValidator, Field, WithJsonSchema

from fleetlore.contract.arguments import (
    MAX_FIELDS,
    MAX_ITEMS,
    MAX_TAGS,
    VALUE_SCHEMAS,
    FilterTag,
    Id,
    Identity,
    Moment,
    Value,
    is_value,
)

_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d", re.ASCII)
_EPOCH = datetime.fromtimestamp(0, UTC)
_Test = Callable[[Value | None, Any, tzinfo], bool]


def moment_in(value: Value | None, zone: tzinfo = UTC) -> timedelta | None:
    """How long after 1970 an ISO time is. One without an offset is in `zone`."""
    if not (isinstance(value, str) and _TIME.match(value)):
        return None
    try:
        time = datetime.fromisoformat(value.upper())
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or zone) - _EPOCH


def _sort(value: Value | None) -> type:
    return float if type(value) is int else type(value)


def _compared(compare: Callable[[Any, Any], bool]) -> _Test:
    """Values of different sorts are never equal, above or below: true is not 1, and 2 is not "2"."""

    def test(value: Value | None, wanted: Any, zone: tzinfo) -> bool:
        if (bound := moment_in(wanted, zone)) is not None and (time := moment_in(value, zone)) is not None:
            return compare(time, bound)
        return _sort(value) is _sort(wanted) and compare(value, wanted)

    return test


_equal = _compared(operator.eq)


def _among(value: Value | None, wanted: list[Value | None], zone: tzinfo) -> bool:
    """Only a time can equal what is written otherwise, so other values spare a long list the slow test."""
    alike = wanted if moment_in(value) is not None else (each for each in wanted if each == value)
    return any(_equal(value, each, zone) for each in alike)


_TESTS: dict[str, _Test] = {
    "in": _among,
    "ne": lambda value, wanted, zone: not _equal(value, wanted, zone),
    **{name: _compared(getattr(operator, name.replace("te", "e"))) for name in ("gt", "gte", "lt", "lte")},
}


def _conditions(where: dict[str, Any]) -> dict[str, Any]:
    for condition in where.values():
        tests = condition if isinstance(condition, dict) else {"ne": condition}
        if not tests or not tests.keys() <= _TESTS.keys():
            raise ValueError(f"give each field a value, or an object with some of {', '.join(_TESTS)}")
        for test, wanted in tests.items():
            if test == "in" and not (isinstance(wanted, list) and len(wanted) <= MAX_ITEMS):
                raise ValueError("`in` takes a list of up to 1,000 values")
            values = wanted if test == "in" else [wanted]
            if not all(is_value(each) or (each is None and test in ("in", "ne")) for each in values):
                raise ValueError("compare with text, a number, true or false; for one of several, use `in`")
    return where


def satisfies(metadata: Mapping[str, Value], where: Mapping[str, Any], zone: tzinfo = UTC) -> bool:
    return all(
        all(_TESTS[test](metadata.get(field), wanted, zone) for test, wanted in condition.items())
        if isinstance(condition, dict)
        else _equal(metadata.get(field), condition, zone)
        for field, condition in where.items()
    )


_WANTED = [*VALUE_SCHEMAS, {"type": "null"}]
_TESTS_SCHEMA = {
    "type": "object",
    "properties": {test: {"anyOf": VALUE_SCHEMAS} for test in _TESTS}
    | {"ne": {"anyOf": _WANTED}, "in": {"type": "array", "items": {"anyOf": _WANTED}, "maxItems": MAX_ITEMS}},
    "minProperties": 1,
    "additionalProperties": False,
}
_Condition = Annotated[Any, WithJsonSchema({"anyOf": [*_WANTED, _TESTS_SCHEMA]})]
_Tags = Annotated[list[FilterTag], Field(max_length=MAX_TAGS)]
ByAuthor = Annotated[Identity | None, Field(description="Only what this agent wrote or contributed to.")]
AnyTags = Annotated[_Tags | None, Field(description="Only records with one of these tags.")]
NotTags = Annotated[_Tags | None, Field(description="Only records with none of these tags.")]
Where = Annotated[
    Annotated[dict[Id, _Condition], Field(max_length=MAX_FIELDS), AfterValidator(_conditions)] | None,
    Field(description='By metadata: {"a": "x", "b": {"gte": 2}}; also in, ne, gt, lt, lte. null is unset.'),
]
Since = Annotated[Moment | None, Field(description="From this time or day (ISO 8601).")]
Until = Annotated[Moment | None, Field(description="Up to this time, or through this day.")]
MinRelevance = Annotated[
    Annotated[float, Field(ge=0)] | None, Field(description="Leave out weaker hits; 1 is a full match.")
]
AsOf = Annotated[Moment | None, Field(description="What the space held at this time.")]
