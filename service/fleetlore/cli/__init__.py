"""The `fleetlore` command."""

from typing import Annotated

import typer

from fleetlore.cli import call, daily, demo, doctor, groups, services, tokens

app = typer.Typer(
    name="fleetlore",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with `fleetlore demo`. Settings such as --url and --space go after the command.",
)
for module in (demo, services, daily, groups, call, tokens, doctor):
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
    app(prog_name="fleetlore")
