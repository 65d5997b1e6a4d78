"""Writes docs/reference.md from the table of operations."""

import re
from pathlib import Path

from fleetlore import FleetloreError, errors
from fleetlore.contract.operations import OPERATIONS
from fleetlore.contract.policy import Policy
from fleetlore.server.tools.catalog import TOOLS

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
HEAD = """# Reference

Generated from the operations by `make reference`. Each is a method of `Memory` and `SyncMemory`, a
[REST](http.md) route and a `fleetlore call`. Writes are also [jobs](queue.md), take `idempotency_key`, and
say whether they were `replayed`. A role is the least that a [token](http.md#tokens) needs. Result types are
in `fleetlore.models`, and exceptions in `fleetlore.errors`.
"""
TYPES = {"string": "text", "integer": "int", "number": "number", "boolean": "bool", "object": "object"}


def kind(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(kind(part) for part in schema["anyOf"] if part.get("type") != "null")
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if schema.get("type") == "array":
        return f"list of {kind(schema['items'])}"
    return "time" if schema.get("format") == "date-time" else TYPES[schema["type"]]


def meaning(schema):
    inner = (meaning(part) for part in schema.get("anyOf", ()))
    return schema.get("description") or next(filter(None, inner), "")


def table(schema, heading):
    rows = [f"| {heading} | type | default | meaning |", "|---|---|---|---|"]
    for name, part in schema["properties"].items():
        required = name in schema.get("required", ())
        default = "required" if required else "" if part.get("default") is None else f"`{part['default']!r}`"
        if name != "idempotency_key" or required:
            rows.append(f"| `{name}` | {kind(part)} | {default} | {meaning(part)} |")
    return "\n".join(rows) if len(rows) > 2 else ""


def fields(schema, skipped=("replayed",)):
    plain = {name: kind(part) for name, part in schema["properties"].items() if name not in skipped}
    return ", ".join(
        f"`{name}`" + ("" if what in TYPES.values() else f" ({what})") for name, what in plain.items()
    )


def one_line(text):
    return re.sub(r"(?<!\n)\n(?!\n)", " ", text)


def render():
    parts, types = [HEAD.rstrip(), " · ".join(f"[{name}](#{name})" for name in sorted(OPERATIONS))], {}
    for name, operation in sorted(OPERATIONS.items()):
        result = operation.result.model_json_schema(mode="serialization")
        types |= result.get("$defs", {})
        where = f"{'Writes' if operation.writes else 'Reads'}. Role: {operation.role}." + " MCP tool." * (
            name in TOOLS
        )
        takes = "It takes any field of the [policy](#policy)."
        parts += [
            f"## {name}",
            f"{one_line(operation.description)} {where}",
            takes if name == "configure" else table(operation.arguments.model_json_schema(), "argument"),
            "Gives the [policy](#policy)."
            if issubclass(operation.result, Policy)
            else f"Gives `{result['title']}`: {fields(result)}. {one_line(result['description'])}",
        ]
    record = types["Record"]["properties"]
    parts += ["## Types in results", "| type | fields | |\n|---|---|---|"]
    for name, schema in sorted(types.items()):
        listed = f"those of `Record`, and {fields(schema, record)}" if name == "Hit" else fields(schema)
        parts[-1] += f"\n| `{name}` | {listed} | {one_line(schema['description'])} |"
    parts += ["## Policy", table(Policy.model_json_schema(), "field"), "## Errors"]
    parts.append("| code | exception | HTTP | retryable | when |\n|---|---|---|---|---|")
    for error in sorted((getattr(errors, name) for name in errors.__all__), key=lambda e: (e.status, e.code)):
        when = (
            "A fault in fleetlore. The class is the base of all others."
            if error is FleetloreError
            else error.__doc__
        )
        parts[-1] += (
            f"\n| `{error.code}` | `{error.__name__}` | {error.status} | {'yes' * error.retryable} | {when} |"
        )
    return "\n\n".join(filter(None, parts)) + "\n"
