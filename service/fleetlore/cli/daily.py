"""Short commands for daily use. With `--json` each prints its operation's result as it is."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli import views
from fleetlore.cli.common import CLIENT_FLAGS, IdempotencyKey, ReadSpaces, RunName, Shown, Tags, Text, command
from fleetlore.cli.terminal import say

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.contract.settings import Settings


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise typer.BadParameter("""give a JSON object, such as '{"customer": "acme"}'.""") from None


Metadata = Annotated[Any, typer.Option(parser=_json, metavar="JSON", help="Flat fields to filter by later.")]
OccurredAt = Annotated[Any, typer.Option(parser=str, metavar="TIME", help="When it happened, if not now.")]


@command(CLIENT_FLAGS)
async def recall(
    settings: "Settings",
    memory: "Memory",
    query: Annotated[list[str] | None, typer.Argument(help="Plain words. None gives the newest.")] = None,
    k: Annotated[int, typer.Option("-k", "--limit", help="How many hits.")] = 10,
    kind: Annotated[
        list[str] | None, typer.Option(help="Only fact, journal, learning, checkpoint or partition.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only records with this tag. Repeatable.")] = None,
    partition: Annotated[list[str] | None, typer.Option(help="Search this partition too.")] = None,
    read_space: ReadSpaces = None,
    since: Annotated[str | None, typer.Option(help="From this time or day (ISO 8601).")] = None,
    until: Annotated[str | None, typer.Option(help="Up to this time, or through this day.")] = None,
    as_of: Annotated[str | None, typer.Option(help="What the space held at this time.")] = None,
    author: Annotated[str | None, typer.Option(help="Only what this agent wrote.")] = None,
    any_tag: Annotated[list[str] | None, typer.Option(help="Only records with one of these.")] = None,
    not_tag: Annotated[list[str] | None, typer.Option(help="No records with this tag.")] = None,
    where: Annotated[Any, typer.Option(parser=_json, metavar="JSON", help="By metadata.")] = None,
    min_relevance: Annotated[float | None, typer.Option(help="Leave out weaker hits.")] = None,
    include_sensitive: Annotated[
        bool, typer.Option("--include-sensitive", help="Also sensitive checkpoints.")
    ] = False,
    run: RunName = None,
) -> Shown:
    """Search all kinds of memory, best first."""
    # These are still text, which the operation parses.
    filters: dict[str, Any] = {"kinds": kind, "since": since, "until": until, "as_of": as_of}
    found = await memory.recall(
        " ".join(query or ()),
        k,
        tags=tag,
        partitions=partition,
        spaces=read_space,
        author=author,
        any_tags=any_tag,
        not_tags=not_tag,
        where=where,
        min_relevance=min_relevance,
        include_sensitive=include_sensitive,
        run=run,
        **filters,
    )
    yield found
    views.show_records(found.hits, settings.space)
    if found.held_out:
        say("This run is held out: facts, the journal and the agent's rules were not searched.", err=True)
    elif not found.hits:
        searched = " or ".join(map(repr, dict.fromkeys([settings.space, *(read_space or ())])))
        say(f"Nothing found in the space {searched}.", err=True)


@command(CLIENT_FLAGS)
async def remember(
    memory: "Memory",
    text: Text,
    key: Annotated[str | None, typer.Option(help="Replaces the fact that has this key.")] = None,
    tag: Tags = None,
    metadata: Metadata = None,
    occurred_at: OccurredAt = None,
    ttl_seconds: Annotated[float | None, typer.Option(help="It is gone after this long.")] = None,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Save a lasting fact, for the whole fleet."""
    saved = await memory.remember(
        text,
        key,
        tag,
        metadata=metadata,
        occurred_at=occurred_at,
        ttl_seconds=ttl_seconds,
        idempotency_key=idempotency_key,
    )
    yield saved
    views.show_warnings(saved.warnings)
    if saved.status == "already_known":
        say(f"Already known as {saved.id}.")
    else:
        say(f"Saved as {saved.id}{f', in place of {saved.superseded}' if saved.superseded else ''}.")


@command(CLIENT_FLAGS)
async def journal(
    memory: "Memory",
    text: Text,
    tag: Tags = None,
    metadata: Metadata = None,
    occurred_at: OccurredAt = None,
    merge: Annotated[bool, typer.Option(help="Fold it into a like entry of the same day.")] = True,
    wait: Annotated[bool, typer.Option(help="Wait to hear whether it merged.")] = True,
    idempotency_key: IdempotencyKey = None,
) -> Shown:
    """Log what happened. Read it with `recall --kind journal`."""
    saved = await memory.append_journal(
        text,
        tag,
        merge=merge,
        wait=wait,
        metadata=metadata,
        occurred_at=occurred_at,
        idempotency_key=idempotency_key,
    )
    yield saved
    views.show_warnings(saved.warnings)
    say(saved.result)


@command(CLIENT_FLAGS)
async def stats(memory: "Memory") -> Shown:
    """Count the space's records, erasures and deferred work."""
    counts = await memory.stats()
    yield counts
    views.show_stats(counts)
