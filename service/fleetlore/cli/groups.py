"""Short commands for learnings, partitions and consent."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fleetlore.cli import views
from fleetlore.cli.common import CLIENT_FLAGS, IdempotencyKey, Shown, Tags, Text, command, group
from fleetlore.cli.terminal import counted, print_table, say
from fleetlore.errors import InvalidArgument

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.contract.settings import Settings
    from fleetlore.models import LearningList, LearningsSaved

learnings = group("learnings", "List, add, replace, share or pin rules.")
partitions = group("partitions", "List, open, write to or close scratch memory.")
consent = group("consent", "List or set people's choices, or reset a logbook.")

Partition = Annotated[str, typer.Argument(help="The partition's name.")]
Session = Annotated[str | None, typer.Option(help="A session that closes it too.")]
Team = Annotated[str | None, typer.Option(help="A team's list, instead of the agent's.")]
Person = Annotated[str, typer.Argument(help="The person's user id.")]


@learnings.command("list")
@command(CLIENT_FLAGS)
async def list_learnings(settings: "Settings", memory: "Memory", team: Team = None) -> Shown:
    """Show the agent's learnings, with their credit."""
    _require_agent(settings, team)
    found = await memory.get_learnings(team=team)
    yield found
    fill = f"{found.count} of {counted(found.cap, 'learning')}"
    say(f"{_owner(found)} has {fill}, at version {found.version}.")
    if found.learnings:
        say()
        views.show_records(found.learnings)


@learnings.command("add")
@command(CLIENT_FLAGS)
async def add_learnings(
    settings: "Settings",
    memory: "Memory",
    rules: Annotated[list[str], typer.Argument(help="Reusable rules, each in quotes.")],
    team: Team = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Add rules: all of them, or none if they would pass the cap."""
    _require_agent(settings, team)
    saved = await memory.append_learning(learnings=rules, team=team, idempotency_key=idempotency_key)
    yield saved
    _show_saved(saved)


@learnings.command("replace")
@command(CLIENT_FLAGS)
async def replace_learnings(
    settings: "Settings",
    memory: "Memory",
    rules: Annotated[list[str] | None, typer.Argument(help="The whole new list, each in quotes.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Replace them with nothing.")] = False,
    expected_version: Annotated[int | None, typer.Option(help="Refuse if the list has changed.")] = None,
    team: Team = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Replace the whole list. Rules that stay keep their id and credit."""
    _require_agent(settings, team)
    if bool(rules) == clear:
        raise InvalidArgument("Give the new rules, or --clear to erase them all.")
    saved = await memory.append_learning(
        replace_with=rules or [],
        team=team,
        expected_version=expected_version,
        idempotency_key=idempotency_key,
    )
    yield saved
    _show_saved(saved)


@learnings.command("share")
@command(CLIENT_FLAGS)
async def share_learning(
    memory: "Memory",
    id: Annotated[str, typer.Argument(help="The learning's id.")],
    team: Annotated[str, typer.Argument(help="One of the policy's teams.")],
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Move a rule to a team's list, with its credit."""
    shared = await memory.share_learning(id, team, idempotency_key=idempotency_key)
    yield shared
    say(f"Shared as {shared.id}. Team {team!r} has {counted(shared.count, 'learning')}.")


@learnings.command("pin")
@command(CLIENT_FLAGS)
async def pin_learning(
    memory: "Memory",
    id: Annotated[str, typer.Argument(help="The learning's id.")],
    off: Annotated[bool, typer.Option("--off", help="Take the pin out.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Keep a rule in every prompt, whatever its outcomes."""
    rule = await memory.pin_learning(id, not off, idempotency_key=idempotency_key)
    yield rule
    say(f"{rule.id} is {'pinned' if rule.pinned else 'not pinned'}.")


def _owner(result: "LearningList | LearningsSaved") -> str:
    return f"Team {result.team!r}" if result.team else f"Agent {result.agent_id!r}"


def _require_agent(settings: "Settings", team: str | None) -> None:
    if not team and settings.agent_id is None and settings.token is None:  # a token may be bound to one
        raise InvalidArgument("Learnings belong to one agent. Name it with --agent-id or FLEETLORE_AGENT_ID.")


def _show_saved(saved: "LearningsSaved") -> None:
    total = counted(saved.count, "learning")
    say(f"Added {saved.added}. {_owner(saved)} has {total}, at version {saved.version}.")
    views.show_warnings(saved.warnings)


@partitions.command("list")
@command(CLIENT_FLAGS)
async def list_partitions(settings: "Settings", memory: "Memory") -> Shown:
    """Show open and lately closed partitions. Read one with `recall --partition`."""
    found = await memory.list_partitions()
    yield found
    if found.partitions:
        views.show_partitions(found.partitions)
    else:
        say(f"No partitions in the space {settings.space!r}.", err=True)


@partitions.command("open")
@command(CLIENT_FLAGS)
async def open_partition(
    memory: "Memory",
    name: Partition,
    max_records: Annotated[int | None, typer.Option(help="Past this, the oldest record goes.")] = None,
    ttl_seconds: Annotated[float | None, typer.Option(help="Each record's life.")] = None,
    idle_timeout_seconds: Annotated[float | None, typer.Option(help="Close when unused this long.")] = None,
    session_id: Session = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Open a partition with rules of your own, or start a closed name afresh."""
    opened = await memory.open_partition(
        name,
        max_records,
        ttl_seconds,
        session_id=session_id,
        idle_timeout_seconds=idle_timeout_seconds,
        idempotency_key=idempotency_key,
    )
    yield opened
    state = "open" if opened.created else "already open"
    records, life = counted(opened.max_records, "record"), views.duration(opened.ttl_seconds)
    say(f"Partition {name!r} is {state}. It keeps at most {records}, each for {life}.")


@partitions.command("add")
@command(CLIENT_FLAGS)
async def add_to_partition(
    memory: "Memory",
    name: Partition,
    text: Text,
    key: Annotated[str | None, typer.Option(help="Replaces the note that has this key.")] = None,
    tag: Tags = None,
    session_id: Session = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Save a scratch note. A new name opens a partition."""
    saved = await memory.remember_in_partition(
        name, text, key, tag, session_id=session_id, idempotency_key=idempotency_key
    )
    yield saved
    views.show_warnings(saved.warnings)
    evicted = f" It evicted {', '.join(saved.evicted)}." if saved.evicted else ""
    say(f"Saved as {saved.id}, until {views.when(saved.expires_at)}.{evicted}")


@partitions.command("close")
@command(CLIENT_FLAGS)
async def close_partition(
    memory: "Memory",
    name: Partition,
    keep: Annotated[list[str] | None, typer.Option(help="An id to keep as a fact. Repeatable.")] = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Erase a partition, and refuse later writes to it."""
    receipt = await memory.close_partition(name, keep, idempotency_key=idempotency_key)
    yield receipt
    views.show_receipt(receipt)


@consent.command("list")
@command(CLIENT_FLAGS)
async def list_consent(settings: "Settings", memory: "Memory") -> Shown:
    """Show everyone who has a logbook or has made a choice."""
    found = await memory.list_users()
    yield found
    if found.users:
        print_table(
            ["user", "automatic saving", "generation", "checkpoints"],
            ([u.user_id, u.automatic_saving, u.memory_generation, u.checkpoints] for u in found.users),
        )
    else:
        say(f"Nobody has a logbook or has made a choice in the space {settings.space!r}.", err=True)


@consent.command("set")
@command(CLIENT_FLAGS)
async def set_consent(
    memory: "Memory",
    user: Person,
    choice: Annotated[Literal["on", "off", "unknown"], typer.Argument(help="May agents save unasked?")],
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Record a person's own choice about automatic saving."""
    saved = await memory.set_consent(user, choice, idempotency_key=idempotency_key)
    yield saved
    say(f"Automatic saving is {saved.automatic_saving} for {saved.user_id!r}.")


@consent.command("reset")
@command(CLIENT_FLAGS)
async def reset_memory(memory: "Memory", user: Person, idempotency_key: IdempotencyKey = None) -> Shown:
    """Erase a person's logbook, and refuse every save approved before."""
    receipt = await memory.reset_memory(user, idempotency_key=idempotency_key)
    yield receipt
    views.show_receipt(receipt)
