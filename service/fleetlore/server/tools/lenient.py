"""Arguments as models really send them. Only a form with one possible meaning is mended."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pydantic_core import from_json

from fleetlore.errors import InvalidArgument

Mend = Callable[[Any], Any]

# `["a", "b"`, `['a']` and `[a, b]` may be broken lists. `[urgent] Call back` is plainly text.
_LIST_LIKE = re.compile(r"""\s*\[(\s*["']|.*\]\s*\Z)""", re.DOTALL)


class Lenient:
    """Mends arguments to fit a tool's schema. What it cannot mend passes, for the operation to refuse."""

    def __init__(self, properties: Mapping[str, Mapping[str, Any]]) -> None:
        self._mends = {name: _mend_for(schema) for name, schema in properties.items()}
        self._names = {_squashed(name): name for name in properties}

    def __call__(self, given: Mapping[str, Any]) -> dict[str, Any]:
        mended: dict[str, Any] = {}
        for spelling, value in given.items():
            name = spelling if spelling in self._mends else self._names.get(_squashed(spelling), spelling)
            if mend := self._mends.get(name):
                try:
                    value = mend(value)
                except ValueError as error:
                    raise InvalidArgument(f"{name}: {error}.") from None
            if mended.get(name) is None:
                mended[name] = value
            elif value is not None and value != mended[name]:
                raise InvalidArgument(f"{name}: it was given twice, with different values. Give it once.")
        return mended


def _mend_for(schema: Mapping[str, Any]) -> Mend | None:
    if "enum" in schema:
        return partial(_choice, {_squashed(choice): choice for choice in schema["enum"]} | {"null": None})
    if schema["type"] == "array":
        return partial(_list, _mend_for(schema["items"]))
    return {"integer": _number, "number": _number, "boolean": _decoded, "object": _decoded}.get(
        schema["type"]
    )


def _squashed(word: str) -> str:
    return word.strip().lower().replace("_", "")


def _decoded(value: Any) -> Any:
    """What JSON text stands for. Anything else is left as it is."""
    try:
        return from_json(value.encode(), allow_inf_nan=False) if isinstance(value, str) else value
    except ValueError:
        return value


def _choice(choices: Mapping[str, str | None], value: Any) -> Any:
    return choices.get(_squashed(value), value) if isinstance(value, str) else value


def _number(value: Any) -> Any:
    if isinstance(number := _decoded(value), bool):
        raise ValueError("give a number, not true or false")
    return number


def _list(mend_item: Mend | None, value: Any) -> Any:
    if isinstance(value, str):
        if isinstance(decoded := _decoded(value), list | None):
            value = decoded
        elif _LIST_LIKE.match(value):
            raise ValueError("this text looks like a list but is not JSON. Send a list of strings")
        else:
            value = [value]
    return [mend_item(item) for item in value] if mend_item and isinstance(value, list) else value
