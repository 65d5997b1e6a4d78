"""`outcome` and `impact`: report how a named run ended, and see what memory adds."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fleetlore.cli import impact_view
from fleetlore.cli.common import CLIENT_FLAGS, IdempotencyKey, Shown, command
from fleetlore.cli.terminal import plain, say
from fleetlore.errors import Forbidden, NotFound

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.contract.settings import Settings
    from fleetlore.models import Impact

_REPORTED = {
    "added": "Reported, as {:g}.",
    "replaced": "Reported, as {:g}, in place of an earlier report.",
    "unchanged": "Nothing changed: its outcome stands at {:g}.",
}


@command(CLIENT_FLAGS)
async def outcome(
    memory: "Memory",
    run: Annotated[str, typer.Argument(help="The name that its reads gave with --run.")],
    outcome: Annotated[str, typer.Argument(help="good, bad or a share from 0 to 1.")],
    used: Annotated[list[str] | None, typer.Option(help="An id that it acted on. Repeatable.")] = None,
    warrant: Annotated[str, typer.Option(help="Outside evidence, such as a link.")] = "",
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Report how a named run ended."""
    reported = await memory.report_outcome(run, outcome, used, warrant, idempotency_key=idempotency_key)
    yield reported
    say(_REPORTED[reported.status].format(reported.outcome))
    if not reported.counts:
        say(
            "It teaches nothing: the space's policy does not trust this grader, or wants a warrant.", err=True
        )


@command(CLIENT_FLAGS)
async def impact(
    settings: "Settings",
    memory: "Memory",
    since: Annotated[str | None, typer.Option(help="Runs from this time or day (ISO 8601).")] = None,
    until: Annotated[str | None, typer.Option(help="Up to this time, or through this day.")] = None,
    by_agent: Annotated[str | None, typer.Option(help="Only this agent's runs.")] = None,
    order: Annotated[Literal["help", "harm"], typer.Option(help="Which records come first.")] = "help",
    limit: Annotated[int, typer.Option("-k", "--limit", help="How many records.")] = 20,
) -> Shown:
    """Show whether memory helps runs succeed, and which records do."""
    window: dict[str, Any] = {"since": since, "until": until}  # the core parses these
    found = await memory.impact(agent_id=by_agent, order=order, limit=limit, **window)
    yield found
    agents = "all agents" if by_agent is None else f"agent {by_agent!r}"
    times = "".join(f", {name} {time}" for name, time in window.items() if time)
    say(plain(f"Space {settings.space!r}, {agents}{times}"), bold=True)
    if not found.reported:
        impact_view.show_lack(found, is_narrowed=bool(since or until or by_agent))
        return
    impact_view.show_impact(found, await memory.get_policy(), await _texts(memory, found), order)


async def _texts(memory: "Memory", found: "Impact") -> dict[str, str]:
    texts = {}
    for record in found.records:
        with suppress(NotFound, Forbidden):  # it has gone since, or is not this caller's to read
            home = memory.using(space=record.space) if record.space else memory
            texts[record.id] = (await home.get(record.id)).text
    return texts
