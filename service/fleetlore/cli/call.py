"""`call`: any operation, with its arguments as JSON."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli.common import CLIENT_FLAGS, command, from_stdin, open_memory
from fleetlore.cli.terminal import print_json, print_table, say
from fleetlore.errors import InvalidArgument, TooLarge

if TYPE_CHECKING:
    from fleetlore.contract.operations import Operation
    from fleetlore.contract.settings import Settings


@command(CLIENT_FLAGS)
async def call(
    settings: "Settings",
    operation: Annotated[str | None, typer.Argument(help="Leave it out to list them all.")] = None,
    arguments: Annotated[
        str, typer.Argument(callback=from_stdin, help="A JSON object, or - to read one from standard input.")
    ] = "{}",
    describe: Annotated[bool, typer.Option("--describe", help="Show its arguments; call nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print errors and lists as JSON too.")] = False,
) -> None:
    """Call any operation: JSON in, JSON out."""
    from fleetlore.contract.operations import find_operation

    if operation is None:
        _list_operations(as_json)
    elif describe:
        _describe(find_operation(operation), as_json)
    else:
        name, given = find_operation(operation).name, _parse(arguments)
        async with open_memory(settings) as memory:
            print_json(await getattr(memory, name)(**given))


def _parse(text: str) -> dict[str, Any]:
    from pydantic_core import from_json

    from fleetlore.contract.arguments import MAX_REQUEST_BYTES

    raw = text.encode(errors="surrogateescape")
    if len(raw) > MAX_REQUEST_BYTES:
        raise TooLarge("arguments: they are longer than 4 MiB.")
    example = """Give an object in single quotes, such as '{"query": "deploy"}'."""
    try:
        given = from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidArgument(f"arguments: not JSON ({error}). {example}") from None
    if not isinstance(given, dict):
        raise InvalidArgument(f"arguments: not a JSON object. {example}")
    return given


def _list_operations(as_json: bool) -> None:
    from fleetlore.contract.operations import OPERATIONS

    summaries = {name: OPERATIONS[name].description.partition("\n")[0] for name in sorted(OPERATIONS)}
    if as_json:
        print_json(summaries)
    else:
        print_table(["operation", "what it does"], summaries.items())
        say("\nSee one's arguments with: fleetlore call OPERATION --describe")


def _describe(operation: "Operation[..., Any]", as_json: bool) -> None:
    schema = operation.arguments.model_json_schema()
    if as_json:
        print_json({**schema, "description": operation.description})
        return
    say(operation.description)
    required = schema.get("required", ())
    rows = [
        [name + "*" * (name in required), _shape(field), field.get("description")]
        for name, field in schema["properties"].items()
    ]
    if rows:
        say()
        print_table(["argument (* required)", "takes", "meaning"], rows)


def _shape(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " | ".join(_shape(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"[{_shape(schema['items'])}]"
    return str(schema.get("type", "object"))
