"""What a model sends for an optional argument that it does not need. Taken at its word, it does harm:
unrelated facts would replace each other under the key "null", and "N/A" would count as a warrant.
"""

from collections.abc import Mapping
from typing import Any

from fleetlore.contract.operation import Operation
from fleetlore.server.tools.schemas import Schema, refuses_zero

_PLACEHOLDERS = {"null", "none", "undefined", "n/a", "not applicable"}
_ALSO_NAMES = {"nil", "-"}  # someone may have these for an id
# One of each group is to be given. Sent alone, an empty list is meant: it can clear all learnings, or tags.
_RIVALS = {
    "append_learning": ("learnings", "replace_with"),
    "update": ("text", "tags", "metadata"),
    "forget": ("ids", "tag", "agent_id", "mentioning"),
}


def without_blanks(
    operation: Operation[..., Any], schemas: Mapping[str, Schema], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments, with None for each blank."""
    rivals = [name for name in _RIVALS.get(operation.name, ()) if given.get(name) is not None]
    meant = {*rivals} if len(rivals) == 1 and given[rivals[0]] in ([], [""], {}) else set()
    if not operation.writes:
        meant.add("query")  # "null" is a word to search for
    blank = {
        name
        for name, value in given.items()
        if name not in meant and "default" in schemas.get(name, ()) and _is_blank(name, schemas[name], value)
    }
    # 0 is a real version, unless it comes with an append from a model that fills in every argument.
    if "replace_with" in blank and given.get("expected_version") == 0:
        blank.add("expected_version")
    return {name: None if name in blank else value for name, value in given.items()}


def _is_blank(name: str, schema: Schema, value: Any) -> bool:
    if isinstance(value, str):
        word = value.strip().strip("\"'<>()").lower()
        if "enum" in schema and schema["default"]:  # memory_use="none" must not come to mean enabled
            return not word
        return not word or word in _PLACEHOLDERS or (word in _ALSO_NAMES and not name.endswith("_id"))
    if isinstance(value, list):
        return schema["type"] == "array" and all(
            isinstance(item, str | None) and _is_blank(name, schema, item or "") for item in value
        )
    if isinstance(value, dict):
        return not value
    is_unset_amount = schema["type"] == "number" and schema["default"] is None
    return type(value) in (int, float) and value == 0 and (refuses_zero(schema) or is_unset_amount)
