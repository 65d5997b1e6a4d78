"""What a job answers. Results outlive erasure, so they keep ids, numbers and our own words: no text."""

import re
from collections.abc import Iterator
from typing import Any

from fleetlore.contract.batch import BatchItem
from fleetlore.contract.operations import OPERATIONS
from fleetlore.queue.wire import WITHHELD, WITHHELD_NAMES

Envelope = dict[str, Any]

# Messages quote what they were given with repr. pydantic's list of choices is no such quotation.
_QUOTED = re.compile(r"""(Input should be [^;]*)|(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")
# What a program would call an argument. Any other key of an object may be users' text.
_ARGUMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,39}")


def success(result: dict[str, Any]) -> Envelope:
    names = {name: WITHHELD for name in WITHHELD_NAMES if result.get(name)}
    blanks = {name: blank for name, blank in (("title", None), ("people", list[str]())) if name in result}
    return {"ok": True, "result": result | names | blanks}


def failure(error: dict[str, Any], arguments: dict[str, Any] | None = None) -> Envelope:
    numbers = {name: value for name, value in error["details"].items() if isinstance(value, int | float)}
    return {"ok": False, "error": error | {"message": _message(error, arguments or {}), "details": numbers}}


def batch(result: dict[str, Any], items: list[dict[str, Any]]) -> Envelope:
    outcomes = [_item(each, item) for each, item in zip(result["results"], items, strict=True)]
    return success(result | {"results": outcomes})


def _item(outcome: dict[str, Any], item: dict[str, Any]) -> Envelope:
    if not outcome["ok"]:
        return outcome | failure(outcome["error"], item.get("arguments"))
    return outcome | (
        success(outcome["result"]) if OPERATIONS[item["operation"]].writes else {"result": None}
    )


def _message(error: dict[str, Any], arguments: dict[str, Any]) -> str:
    if error["code"] == "internal":
        return "The job failed inside fleetlore. Read the worker's log and run `fleetlore doctor`."
    message = error["message"]
    keys = {name for name in arguments if not _ARGUMENT.fullmatch(name)}
    keys |= set(_keys_within(list(arguments.values()))) - BatchItem.__annotations__.keys()
    for key in sorted(keys, key=len, reverse=True):
        if (shown := ascii(key)[1:-1][:60]) and shown in message:  # as `explain` names a place
            before = "[.]" if key not in arguments or _ARGUMENT.fullmatch(key) else "^|; |[.]"
            message = re.sub(f"({before}){re.escape(shown)}(?=[.:])", rf"\1{WITHHELD}", message)
    return _QUOTED.sub(lambda match: match[1] or WITHHELD, message)


def _keys_within(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from _keys_within(part)
