"""The document says what the server takes and gives, as closely as a typed client needs."""

import pytest
from jsonschema import Draft202012Validator

from fleetlore import errors
from fleetlore.contract.operations import OPERATIONS
from fleetlore.server.openapi import document

SCHEMAS = document()["components"]["schemas"]


def objects(schema):
    if isinstance(schema, dict):
        if schema.get("type") == "object":
            yield schema
        schema = list(schema.values())
    if isinstance(schema, list):
        for inner in schema:
            yield from objects(inner)


def test_every_object_says_what_it_holds():
    assert [each for each in objects(SCHEMAS) if not {"properties", "additionalProperties"} & set(each)] == []


@pytest.mark.parametrize(
    ("name", "arguments", "is_valid"),
    [
        ("remember", {"text": "a", "metadata": {"a": "x", "b": 2, "c": 0.5, "d": True}}, True),
        ("remember", {"text": "a", "metadata": {"a": ["x"]}}, False),
        ("remember", {"text": "a", "metadata": {"": "x"}}, False),
        (
            "recall",
            {"where": {"a": "x", "b": {"gte": 2, "lt": 3.5}, "c": {"in": [1, "y"], "ne": True}}},
            True,
        ),
        ("recall", {"where": {"a": ["x"]}}, False),
        ("recall", {"where": {"a": {}}}, False),
        ("recall", {"where": {"a": {"above": 2}}}, False),
        ("recall", {"where": {"a": {"in": "x"}}}, False),
    ],
)
def test_the_document_and_the_server_agree_on_metadata_and_where(name, arguments, is_valid):
    assert Draft202012Validator(SCHEMAS[f"{name.title()}Arguments"]).is_valid(arguments) == is_valid
    if is_valid:
        OPERATIONS[name].parse(arguments)
    else:
        with pytest.raises(errors.InvalidArgument):
            OPERATIONS[name].parse(arguments)


def test_a_default_is_optional_in_arguments_and_present_in_results():
    assert SCHEMAS["RememberArguments"]["required"] == ["text"]
    assert {"replayed", "superseded", "warnings"} < set(SCHEMAS["Remembered"]["required"])


def test_every_error_code_is_listed():
    codes = {getattr(errors, name).code for name in errors.__all__}
    assert set(SCHEMAS["Problem"]["properties"]["code"]["enum"]) == codes
