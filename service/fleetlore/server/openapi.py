"""The OpenAPI document, built from the table of operations."""

from collections import defaultdict
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, models_json_schema

from fleetlore.contract.arguments import MAX_NAME
from fleetlore.contract.operations import OPERATIONS, Operation
from fleetlore.errors import FleetloreError
from fleetlore.server.problems import MEDIA_TYPE, Problem

_Schemas = dict[tuple[Any, JsonSchemaMode], dict[str, Any]]

_NAME = {"type": "string", "minLength": 1, "maxLength": MAX_NAME}
_ENCODED_NAME = {"type": "string", "pattern": "^[!-~]([ -~]*[!-~])?$"}
_HEADERS = {
    "Fleetlore-Agent-Id": "The calling agent, percent-encoded.",
    "Fleetlore-Run": "The run that a read belongs to, unless it names one, percent-encoded.",
    "Fleetlore-User-Id": "The person whose logbook the call reaches, percent-encoded.",
}
_WRITE_HEADERS = {
    "Idempotency-Key": "Stands for the argument idempotency_key, percent-encoded.",
    "Fleetlore-Call-Id": "A random id for a write without a key. Retries with it act once, for a minute.",
}


class _WholeResults(GenerateJsonSchema):
    """The server sends every field of a result, so typed clients need not test for those with a default."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return self.mode == "serialization" or super().field_is_required(field, total)


def document() -> dict[str, Any]:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Problem, "serialization")]
    for operation in OPERATIONS.values():
        models += [(operation.arguments, "validation"), (operation.result, "serialization")]
    schemas, definitions = models_json_schema(
        models, ref_template="#/components/schemas/{model}", schema_generator=_WholeResults
    )
    codes = [FleetloreError.code, *(kind.code for kind in FleetloreError.__subclasses__())]
    definitions["$defs"]["Problem"]["properties"]["code"]["enum"] = codes
    errors = _errors(schemas[Problem, "serialization"])
    refusals = {status: {"$ref": f"#/components/responses/{status}"} for status in errors}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "fleetlore",
            "summary": "Shared memory for fleets of AI agents.",
            "version": version("fleetlore"),
        },
        "security": [{"token": []}, {}],
        "paths": {
            f"/v1/spaces/{{space}}/{name}": {"post": _describe(operation, schemas, refusals)}
            for name, operation in sorted(OPERATIONS.items())
        },
        "components": {
            "schemas": definitions["$defs"],
            "responses": errors,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation[..., Any], schemas: _Schemas, refusals: dict[str, Any]) -> dict[str, Any]:
    headers = _HEADERS | _WRITE_HEADERS if operation.writes else _HEADERS
    arguments, result = schemas[operation.arguments, "validation"], schemas[operation.result, "serialization"]
    return {
        "operationId": operation.name,
        "summary": operation.description.partition("\n")[0],
        "description": f"{operation.description}\n\nA token needs at least the {operation.role} role.",
        "tags": [operation.declaration.__module__.rpartition(".")[2]],
        "parameters": [
            {"name": "space", "in": "path", "required": True, "schema": _NAME, "example": "default"},
            *(
                {"name": name, "in": "header", "description": text, "schema": _ENCODED_NAME}
                for name, text in headers.items()
            ),
        ],
        "requestBody": {
            "required": any(field.is_required() for field in operation.arguments.model_fields.values()),
            "content": {"application/json": {"schema": arguments}},
        },
        "responses": {
            "200": {"description": "The result.", "content": {"application/json": {"schema": result}}},
            **refusals,
        },
    }


def _errors(schema: dict[str, Any]) -> dict[str, Any]:
    lines = defaultdict(list)
    for kind in FleetloreError.__subclasses__():
        lines[str(kind.status)].append(f"`{kind.code}`: {kind.__doc__}")
    return {
        status: {"description": "\n\n".join(codes), "content": {MEDIA_TYPE: {"schema": schema}}}
        for status, codes in sorted(lines.items())
    }
