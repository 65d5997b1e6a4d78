"""`token`: who may call a fleetlore server. These commands need Redis itself."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fleetlore.cli.common import STORE_FLAGS, AsJson, Shown, command, group, open_briefly
from fleetlore.cli.terminal import print_json, print_table, say
from fleetlore.cli.views import when

if TYPE_CHECKING:
    from fleetlore.contract.settings import Settings
    from fleetlore.server.tokens import TokenInfo

tokens = group("token", "Create, list or revoke tokens for the HTTP server.")


def _spaces(token: "TokenInfo", shown: Callable[[str], str] = str) -> str:
    read_only = (f"{shown(space)} (to read)" for space in token.read_spaces)
    return ", ".join([*map(shown, (token.space, *token.more_spaces)), *read_only])


@tokens.command()
@command(STORE_FLAGS)
async def create(
    settings: "Settings",
    role: Annotated[Literal["reader", "agent", "admin"], typer.Option(help="What it may do.")] = "agent",
    space: Annotated[
        list[str] | None,
        typer.Option(help="Its space, or a prefix and a star: 'team-*'. Repeat it for more. Default: yours."),
    ] = None,
    read_space: Annotated[
        list[str] | None, typer.Option(help="A space that it may only read. Repeat it for more.")
    ] = None,
    agent_id: Annotated[str | None, typer.Option(help="Bind it to this agent.")] = None,
    user_id: Annotated[str | None, typer.Option(help="Bind it to this person's logbook.")] = None,
    rate_limit: Annotated[int | None, typer.Option(help="Requests a minute.")] = None,
    name: Annotated[str | None, typer.Option(help="A label for `token list`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a token. Its secret alone goes to standard output, this once."""
    from fleetlore.server.tokens import create_token, ever_issued

    async with open_briefly(settings) as store:
        is_first = not await ever_issued(store)
        first, *more = dict.fromkeys(space or [settings.space])
        secret, info = await create_token(
            store,
            space=first,
            more_spaces=more,
            read_spaces=read_space or (),
            role=role,
            agent_id=agent_id,
            user_id=user_id,
            rate_limit=rate_limit,
            name=name,
        )
        if as_json:
            print_json({"token": secret, **info.model_dump(mode="json")})
        else:
            say(secret)
            say(f"Made {role} token {info.id} for {_spaces(info, repr)}. It is not shown again.", err=True)
        if is_first:
            say("From now on this store's servers demand a token, on loopback too.", err=True)


@tokens.command("list")
@command(STORE_FLAGS)
async def list_(settings: "Settings") -> Shown:
    """Show the tokens that are in force, without their secrets."""
    from fleetlore.server.tokens import list_tokens

    async with open_briefly(settings) as store:
        found = await list_tokens(store)
    yield {"tokens": found}
    if found:
        print_table(
            ["id", "name", "role", "space", "agent", "user", "a minute", "created"],
            (
                [t.id, t.name, t.role, _spaces(t), t.agent_id, t.user_id, t.rate_limit, when(t.created_at)]
                for t in found
            ),
        )
    else:
        say("No tokens. Make one with `fleetlore token create`.", err=True)


@tokens.command()
@command(STORE_FLAGS)
async def revoke(
    settings: "Settings",
    id: Annotated[str, typer.Argument(help="From `token list`.")],
) -> Shown:
    """End a token: every server refuses its next request."""
    from fleetlore.server.tokens import revoke_token

    async with open_briefly(settings) as store:
        info = await revoke_token(store, id)
    yield info
    say(f"Revoked {info.id}.")
