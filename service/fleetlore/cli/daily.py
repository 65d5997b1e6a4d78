"""Short commands for daily use. With `--json` each prints its operation's result as it is."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fleetlore.cli import views
from fleetlore.cli.common import (
    CLIENT_FLAGS,
    AsJson,
    IdempotencyKey,
    ReadSpaces,
    RunName,
    Tags,
    Text,
    command,
    open_memory,
)
from fleetlore.cli.terminal import print_json, say

if TYPE_CHECKING:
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
    as_json: AsJson = False,
) -> None:
    """Search all kinds of memory, best first."""
    filters: dict[str, Any] = {
        "kinds": kind,
        "since": since,
        "until": until,
        "as_of": as_of,
    }  # the core parses these
    async with open_memory(settings) as memory:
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
        if as_json:
            print_json(found)
            return
        views.show_records(found.hits, settings.space)
        if found.held_out:
            say("This run is held out: facts, the journal and the agent's rules were not searched.", err=True)
        elif not found.hits:
            searched = " or ".join(map(repr, dict.fromkeys([settings.space, *(read_space or ())])))
            say(f"Nothing found in the space {searched}.", err=True)


@command(CLIENT_FLAGS)
async def remember(
    settings: "Settings",
    text: Text,
    key: Annotated[str | None, typer.Option(help="Replaces the fact that has this key.")] = None,
    tag: Tags = None,
    metadata: Metadata = None,
    occurred_at: OccurredAt = None,
    ttl_seconds: Annotated[float | None, typer.Option(help="It is gone after this long.")] = None,
    idempotency_key: IdempotencyKey = None,
    as_json: AsJson = False,
) -> None:
    """Save a lasting fact, for the whole fleet."""
    async with open_memory(settings) as memory:
        saved = await memory.remember(
            text,
            key,
            tag,
            metadata=metadata,
            occurred_at=occurred_at,
            ttl_seconds=ttl_seconds,
            idempotency_key=idempotency_key,
        )
        if as_json:
            print_json(saved)
            return
        views.show_warnings(saved.warnings)
        if saved.status == "already_known":
            say(f"Already known as {saved.id}.")
        else:
            say(f"Saved as {saved.id}{f', in place of {saved.superseded}' if saved.superseded else ''}.")


@command(CLIENT_FLAGS)
async def journal(
    settings: "Settings",
    text: Text,
    tag: Tags = None,
    metadata: Metadata = None,
    occurred_at: OccurredAt = None,
    merge: Annotated[bool, typer.Option(help="Fold it into a like entry of the same day.")] = True,
    wait: Annotated[bool, typer.Option(help="Wait to hear whether it merged.")] = True,
    idempotency_key: IdempotencyKey = None,
    as_json: AsJson = False,
) -> None:
    """Log what happened. Read it with `recall --kind journal`."""
    async with open_memory(settings) as memory:
        saved = await memory.append_journal(
            text,
            tag,
            merge=merge,
            wait=wait,
            metadata=metadata,
            occurred_at=occurred_at,
            idempotency_key=idempotency_key,
        )
        if as_json:
            print_json(saved)
        else:
            views.show_warnings(saved.warnings)
            say(saved.result)


@command(CLIENT_FLAGS)
async def stats(settings: "Settings", as_json: AsJson = False) -> None:
    """Count the space's records, erasures and deferred work."""
    async with open_memory(settings) as memory:
        counts = await memory.stats()
        if as_json:
            print_json(counts)
        else:
            views.show_stats(counts)
