"""LangGraph's filters on JSON values, and the metadata and `where` that narrow a search before they run.

A text is filed under its dotted path, and whatever can be read as a number under "#" and its path. A `where`
may keep too much but never too little: `has` has the last word.
"""

import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import to_json

from fleetlore.contract.arguments import MAX_FIELDS, MAX_METADATA, MAX_NAME, Value, is_value
from fleetlore.errors import InvalidArgument
from fleetlore.text.secrets.finding import find_secrets

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_FILED = 80  # characters of a text


def has(value: Any, wanted: Mapping[str, Any]) -> bool:
    return isinstance(value, dict) and all(_matches(_at(value, path), part) for path, part in wanted.items())


def metadata_of(value: dict[str, Any]) -> dict[str, Value] | None:
    """None if metadata cannot stand for the value."""
    metadata: dict[str, Value] = {}
    for names, leaf in _leaves(value):
        path, number = ".".join(names), _number(leaf)
        is_ambiguous = any(not name or "." in name or "#" in name for name in names)
        if is_ambiguous or len(path) >= MAX_NAME or not math.isfinite(number or 0):
            return None
        if not is_value(path + leaf[:_FILED] if isinstance(leaf, str) else path):  # a lone surrogate
            return None
        if isinstance(leaf, str):
            # Screening would not know the start of a secret whose end has been cut off.
            if len(leaf) > _FILED and any(s.start < _FILED < s.end for s in find_secrets(leaf, path)):
                return None
            metadata[path] = leaf[:_FILED]
        if number is not None:
            metadata["#" + path] = number
    return metadata if len(metadata) <= MAX_FIELDS and len(to_json(metadata)) <= MAX_METADATA else None


def where_of(wanted: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a filter that metadata can answer. It refuses a bad filter, whatever is stored."""
    where: dict[str, dict[str, Any]] = {}
    for path, name, operand in _conditions(wanted):
        _check(name, operand)
        field, filed = (path if isinstance(operand, str) else "#" + path), _filed(name, operand)
        is_field = is_value(path) and 0 < len(path) < MAX_NAME and "#" not in path
        if is_field and is_value(filed) and len(where) < MAX_FIELDS:
            where.setdefault(field, {}).update({"in": [filed]} if name == "$eq" else {name[1:]: filed})
    return where


def _filed(name: str, operand: Any) -> Value | None:
    """What to compare metadata with, if that can lose no match."""
    number = _number(operand)
    if not isinstance(operand, str):  # the text "5" is also filed as 5, so $ne cannot use metadata
        return number if name != "$ne" and math.isfinite(number or 0) else None
    is_exact = len(operand) < _FILED and (name == "$ne" or number is None)
    return operand[:_FILED] if name == "$eq" or is_exact else None


def _leaves(value: dict[str, Any], *above: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, part in value.items():
        yield from (
            _leaves(part, *above, name) if isinstance(part, dict) and part else [((*above, name), part)]
        )


def _conditions(wanted: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, str, Any]]:
    for path, part in wanted.items():
        if not isinstance(part, dict):
            yield above + path, "$eq", part
        elif _is_operators(part):
            yield from ((above + path, name, operand) for name, operand in part.items())
        else:
            yield from _conditions(part, f"{above}{path}.")


def _at(value: Any, path: str) -> Any:
    """A field of that very name, or else what its dots lead to."""
    while isinstance(value, dict) and path not in value and "." in path:
        name, _, path = path.partition(".")
        value = value.get(name)
    return value.get(path) if isinstance(value, dict) else None


def _is_operators(wanted: dict[str, Any]) -> bool:
    return any(name.startswith("$") for name in wanted)


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if _is_operators(wanted):
            return all(_compares(value, name, operand) for name, operand in wanted.items())
        return has(value, wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _check(name: str, operand: Any) -> None:
    if name not in _EQUALITIES | _ORDERINGS:
        known = ", ".join([*_EQUALITIES, *_ORDERINGS])
        raise InvalidArgument(f"filter: there is no operator {name!r}. Use one of: {known}.")
    if name in _ORDERINGS and not isinstance(operand, str) and _number(operand) is None:
        raise InvalidArgument(f"filter: {name} takes a number or text.")


def _compares(value: Any, name: str, operand: Any) -> bool:
    """An ordering is of numbers where both sides can be read as such, and else of texts."""
    _check(name, operand)
    if name in _EQUALITIES:
        return bool(_EQUALITIES[name](value, operand))
    if (number := _number(value)) is not None and (bound := _number(operand)) is not None:
        return bool(_ORDERINGS[name](number, bound))
    return isinstance(value, str) and isinstance(operand, str) and _ORDERINGS[name](value, operand)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
