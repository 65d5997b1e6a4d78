"""The `fleetlore` command."""

import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from fleetlore import _STARTED
from fleetlore.cli import (
    call,
    context,
    daily,
    demo,
    doctor,
    forgetting,
    groups,
    jobs,
    runs,
    services,
    tokens,
    transfer,
    undoing,
)


class _Root(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0].startswith("--") and args[0] not in ("--", "--help", "--version"):
            ctx.fail("Options go after the command, as in: fleetlore recall --space team")
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_Root,
    name="fleetlore",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with `fleetlore demo`. Settings such as --url and --space go after the command.",
)
for module in (
    demo,
    services,
    daily,
    forgetting,
    context,
    runs,
    groups,
    call,
    tokens,
    jobs,
    undoing,
    transfer,
    doctor,
):
    module.register(app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"fleetlore {version('fleetlore')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Shared memory for fleets of AI agents, on one Redis."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal's encoding may lack some stored characters
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="fleetlore", obj=_STARTED)
