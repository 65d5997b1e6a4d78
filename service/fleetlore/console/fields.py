"""Tags, conditions on metadata and times, as they are typed into a form."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import orjson

from fleetlore.contract.arguments import is_value
from fleetlore.errors import InvalidArgument

_CONDITION = re.compile(r"(.+?)\s*(!=|>=|<=|=|>|<)\s*(.*)", re.DOTALL)
_TESTS = {"=": "in", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_TO_THE_SECOND = re.compile(r"([0-9-]{10}T\d\d:\d\d)(:\d\d)?")
_ITEM = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*(?=,|$)|([^,]*)),?')


def read_tags(line: str) -> list[str]:
    """Commas part them. Double quotes keep a comma, or a space at either end."""
    items = (quoted.replace('""', '"') or bare.strip() for quoted, bare in _ITEM.findall(line))
    return list(filter(None, items))


def write_tags(tags: Iterable[str]) -> str:
    return ", ".join(tag if read_tags(tag) == [tag] and '"' not in tag else _quoted(tag) for tag in tags)


def _quoted(tag: str) -> str:
    return '"{}"'.format(tag.replace('"', '""'))


def read_where(line: str) -> dict[str, Any]:
    """`customer=acme, priority>=2`. An equals sign matches the text 2 as well as the number."""
    where: dict[str, dict[str, Any]] = {}
    for item in read_tags(line):
        if not (found := _CONDITION.fullmatch(item)):
            raise InvalidArgument("Metadata: write each condition like customer=acme or priority>=2.")
        field, sign, text = found.groups()
        tests, value = where.setdefault(field, {}), _typed(text)
        if sign == "=":
            tests.setdefault("in", []).extend([text, value])
        else:
            tests[_TESTS[sign]] = value
    return where


def _typed(text: str) -> Any:
    with suppress(orjson.JSONDecodeError):
        if is_value(value := orjson.loads(text)):
            return value
    return text


def inclusive(window: Mapping[str, str]) -> dict[str, str]:
    """Times are typed and shown to the second, so `until` takes in the whole of its second."""
    if found := _TO_THE_SECOND.fullmatch(window.get("until", "")):
        return {**window, "until": f"{found[1]}{found[2] or ':00'}.999999"}
    return dict(window)
