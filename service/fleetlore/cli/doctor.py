"""`fleetlore doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fleetlore.cli.common import QUEUE_FLAGS, AsJson, command
from fleetlore.cli.terminal import plain, print_json, say, warn

if TYPE_CHECKING:
    from fleetlore.contract.settings import Settings

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@command((*QUEUE_FLAGS, "space"))
async def doctor(
    settings: "Settings",
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Mend the index from the records.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Skip the walk over the data.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check Redis, the workers and the data of every space, or of --space. Exits with 1 on a fault."""
    from fleetlore.cli.runtime import open_store, queue_address
    from fleetlore.memory.spaces.handlers import space_names
    from fleetlore.upkeep.doctor import examine

    findings = []
    async with open_store(settings) as store:
        chosen = await space_names(store)
        if "space" in settings.model_fields_set:
            chosen = [name for name in chosen if name == settings.space]
            if not chosen:
                warn(f"There is no space {settings.space!r} to check.")
        queue = queue_address(settings, store)
        async for finding in examine(store, [] if quick else chosen, rebuild=rebuild, queue=queue):
            findings.append(finding)
            if not as_json:
                line = f"{finding.verdict:<8} {plain(finding.check)}: {finding.detail}"
                say(line, fg=_COLOURS[finding.verdict])
    if as_json:
        print_json({"findings": findings})
    if any(finding.verdict == "fault" for finding in findings):
        raise typer.Exit(1)
