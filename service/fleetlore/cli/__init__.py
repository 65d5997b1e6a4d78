"""The `fleetlore` command."""

import io
import sys
from collections.abc import Callable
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
from fleetlore.cli.common import ADMINISTER, RUN, USE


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
_COMMANDS: dict[str, list[Callable[..., None]]] = {
    RUN: [demo.demo, services.serve, services.worker, services.mcp],
    USE: [
        daily.recall,
        daily.remember,
        daily.journal,
        daily.stats,
        forgetting.forget,
        context.context,
        runs.outcome,
        runs.impact,
        call.call,
        undoing.update,
        undoing.revert,
    ],
    ADMINISTER: [
        forgetting.forget_user,
        undoing.watch,
        undoing.rollback,
        transfer.export,
        transfer.import_,
        doctor.doctor,
    ],
}
_GROUPS = {USE: [groups.learnings, groups.partitions, groups.consent], ADMINISTER: [tokens.tokens, jobs.jobs]}

for panel, commands in _COMMANDS.items():
    for each in commands:
        name = each.__name__.rstrip("_").replace("_", "-")
        app.command(name, cls=context.HookNeverFails if name == "context" else None, rich_help_panel=panel)(
            each
        )
    for group in _GROUPS.get(panel, ()):
        app.add_typer(group, rich_help_panel=panel)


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
