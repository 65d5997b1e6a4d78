"""JSON Schemas small enough for a model's context, and plain enough for every vendor.

Gemini takes no `additionalProperties`, union or free-form object. OpenAI's strict mode takes no `default` or
free-form object, and makes the model send every argument, so each optional one must allow a blank.
"""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

NO_CHOICE = "none"
# Limits that are far off are left out: a refusal names them.
_FAR_OFF = 1000
# A record has over twenty fields, and four tools return records.
_INNER_FIELDS = ("id", "name", "text", "score", "mean")


def declared(arguments: type[BaseModel]) -> dict[str, Schema]:
    """Each argument's own schema. An optional one has a `default`."""
    properties = arguments.model_json_schema()["properties"]
    return {name: _resolved(schema) for name, schema in properties.items()}


def input_schema(arguments: dict[str, Schema]) -> Schema:
    """Every argument, with its description."""
    properties = {name: _argument(schema) for name, schema in arguments.items()}
    required = [name for name, schema in arguments.items() if "default" not in schema]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def output_schema(result: type[BaseModel]) -> Schema:
    """A result whose nulls are left out. Of the objects inside it, only the main fields are named."""
    full = result.model_json_schema(mode="serialization")
    definitions = full.get("$defs", {})
    properties = {name: _field(schema, definitions) for name, schema in full["properties"].items()}
    return {"type": "object", "properties": properties}


def refuses_zero(schema: Schema) -> bool:
    return bool(schema.get("minimum", 0) > 0 or schema.get("exclusiveMinimum", -1) >= 0)


def _resolved(schema: Schema) -> Schema:
    """With one `type`. Of a union, that is text: the others are still accepted."""
    schema = _without_null(schema)
    items = {"items": _resolved(schema["items"])} if "items" in schema else {}
    return {"type": "object" if "$ref" in schema else "string"} | schema | items


def _argument(schema: Schema) -> Schema:
    plain: Schema = {word: schema[word] for word in ("type", "enum", "minimum", "maximum") if word in schema}
    notes = [schema["description"]] if "description" in schema else []
    if plain.get("maximum", 0) > _FAR_OFF:
        del plain["maximum"]
    if "items" in schema:
        plain["items"] = _argument(schema["items"])
    if schema["type"] == "object":
        plain["type"] = "string"
        notes.append("As JSON text.")
    if default := schema.get("default"):
        notes.append(f"Default: {str(default).lower()}.")
    elif "default" in schema and "enum" in schema:
        plain["enum"] = [*schema["enum"], NO_CHOICE]
    elif "default" in schema and refuses_zero(schema):
        plain["minimum"] = 0
        notes.append("0 if unused.")
    return plain | ({"description": " ".join(notes)} if notes else {})


def _field(schema: Schema, definitions: Schema) -> Schema:
    schema = _without_null(schema)
    if "$ref" in schema:
        inner = definitions[schema["$ref"].rpartition("/")[2]].get("properties", {})
        fields = {name: _field(inner[name], definitions) for name in _INNER_FIELDS if name in inner}
        return {"type": "object", "properties": fields} if fields else {"type": "object"}
    if "anyOf" in schema:
        return {"anyOf": [_field(choice, definitions) for choice in schema["anyOf"]]}
    if "items" in schema:
        return {"type": "array", "items": _field(schema["items"], definitions)}
    return {"type": schema["type"]}


def _without_null(schema: Schema) -> Schema:
    if "anyOf" not in schema:
        return schema
    choices = [choice for choice in schema["anyOf"] if choice != {"type": "null"}]
    rest = {word: value for word, value in schema.items() if word != "anyOf"}
    return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | rest
