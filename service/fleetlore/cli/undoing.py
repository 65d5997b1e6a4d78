"""For a bad day: `watch`, `update`, `revert` and `rollback`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli import views
from fleetlore.cli.asking import DryRun, Yes, confirm, should_ask, show_touched
from fleetlore.cli.common import CLIENT_FLAGS, AsJson, IdempotencyKey, Shown, command, from_stdin
from fleetlore.cli.daily import Metadata
from fleetlore.cli.terminal import counted, print_json, say, warn
from fleetlore.errors import InvalidArgument

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.models import Change, RolledBack

_time = partial(typer.Option, parser=str, metavar="TIME")
_SHOWN_OF_A_FATE = 10
_FATES = {
    "returning": "These would come back:",
    "uncorrected": "These would get back the words, labels or list that they had:",
    "erased": "These would be erased:",
    "withdrawn": "These would stay as others said them, and lose the agent's part:",
    "unjudged": "These would stay, and lose the agent's verdicts:",
}


@command(CLIENT_FLAGS)
async def watch(
    memory: "Memory",
    cursor: Annotated[str | None, typer.Option(help="Go on after it. Default: the oldest kept.")] = None,
    by_agent: Annotated[str | None, typer.Option(help="Only what this agent did.")] = None,
    follow: Annotated[bool, typer.Option(help="Wait for more, until Ctrl-C.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON lines.")] = False,
) -> None:
    """Print each change in the space, as it happens."""

    def show(change: "Change") -> None:
        if as_json and (change.change == "truncated" or by_agent in (None, change.agent_id)):
            print_json(change, indent=None)
        elif change.change == "truncated":
            warn("Some changes here are no longer kept.")
        elif by_agent in (None, change.agent_id):
            what = " ".join(filter(None, (change.kind, change.id, change.detail and f"({change.detail})")))
            by = change.agent_id and f"by {change.agent_id}"
            say("  ".join(filter(None, (f"{change.at:%Y-%m-%dT%H:%M:%SZ}", f"{change.change:<9}", what, by))))

    if follow:
        async for change in memory.follow(cursor):
            show(change)
    while (found := await memory._next_changes(cursor, wait_seconds=0))[0]:
        for change in found[0]:
            show(change)
        cursor = found[1]


@command(CLIENT_FLAGS)
async def update(
    memory: "Memory",
    id: Annotated[str, typer.Argument(help="The record's id.")],
    text: Annotated[str | None, typer.Argument(help="Its whole new text, or - for stdin.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="In place of its tags. Repeatable.")] = None,
    no_tags: Annotated[bool, typer.Option("--no-tags", help="Take its tags away.")] = False,
    metadata: Metadata = None,
    keep_credit: Annotated[bool, typer.Option("--keep-credit", help="The new text means the same.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Correct a fact, journal entry, learning or scratch record."""
    if tag and no_tags:
        raise InvalidArgument("Give --tag or --no-tags, not both.")
    saved = await memory.update(
        id,
        text and from_stdin(text),
        [] if no_tags else tag,
        metadata=metadata,
        keep_credit=keep_credit,
        idempotency_key=idempotency_key,
    )
    yield saved
    views.show_warnings(saved.warnings)
    say(f"Updated {saved.id}." + (f" Its old text is {saved.superseded}." if saved.superseded else ""))


@command(CLIENT_FLAGS)
async def revert(
    memory: "Memory",
    key: Annotated[str, typer.Argument(help="The fact's key.")],
    to: Annotated[str | None, typer.Option(help="An earlier value's id. Default: the latest.")] = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Make an earlier value of a key current again."""
    reverted = await memory.revert(key, to, idempotency_key=idempotency_key)
    yield reverted
    views.show_records([await memory.get(reverted.id)])


@command(CLIENT_FLAGS)
async def rollback(
    memory: "Memory",
    agent: Annotated[str, typer.Argument(help="The agent whose work to take back.")],
    since: Annotated[Any, _time(help="From this time or day (ISO 8601).")],
    until: Annotated[Any, _time(help="Up to this time, or through this day. Default: now.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    idempotency_key: IdempotencyKey = None,
    as_json: AsJson = False,
) -> None:
    """Take back what one agent did in a window. At a terminal it shows that, and asks."""
    preview = None
    if should_ask(dry_run, yes, as_json):
        shown = await memory.rollback(agent, since, until, dry_run=True)
        await _show_plan(memory, shown, _SHOWN_OF_A_FATE)
        await confirm(f"{_summary(shown)} Go on?")
        preview = shown.preview
    result = await memory.rollback(
        agent, since, until, dry_run=dry_run, preview=preview, idempotency_key=idempotency_key
    )
    # It may be pending only until the private Redis has rewritten its files, which `get_receipt` waits for.
    if result.status == "pending" and result.receipt_id:
        later = await memory.get_receipt(result.receipt_id)
        result = result.model_copy(update=later.model_dump(exclude={"replayed"}, exclude_none=True))
    if as_json:
        print_json(result)
        return
    if dry_run:
        await _show_plan(memory, result)
    say(_summary(result))
    if result.lost:
        say(f"Gone for good: {' '.join(result.lost[:20])}" + " and more" * (len(result.lost) > 20))
    if result.status == "pending":
        say("Workers have yet to finish it, or to clear away what it erased. To see when they have:")
        say(f"""fleetlore call get_receipt '{{"receipt_id": "{result.receipt_id}"}}'""", indent=2)


async def _show_plan(memory: "Memory", result: "RolledBack", most: int | None = None) -> None:
    for fate, heading in _FATES.items():
        if ids := getattr(result.plan, fate, None):
            say(heading, err=True)
            await show_touched(memory, ids[:most])
            if most and len(ids) > most:
                say("…and more, which --dry-run lists.", err=True)


def _summary(result: "RolledBack") -> str:
    form = (
        "Would erase {}, restore {} and retract {}."
        if result.status == "dry_run"
        else "Erased {}, restored {} and retracted {}."
    )
    retracted = f"{result.retracted:,} " + (
        "verdict or outcome" if result.retracted == 1 else "verdicts or outcomes"
    )
    done = form.format(counted(result.erased, "record"), result.restored, retracted)
    return done + (f" {result.not_restorable:,} cannot be restored." if result.not_restorable else "")
