"""What `serve` says when it starts: its addresses, who may call, and a first call to try."""

import asyncio
import ipaddress
import socket
from urllib.parse import quote

from fleetlore.cli.runtime import data_folder
from fleetlore.cli.terminal import say
from fleetlore.contract.settings import Settings
from fleetlore.errors import FleetloreError
from fleetlore.server import tokens
from fleetlore.store.connection import Store


async def greet(
    settings: Settings, store: Store, listener: socket.socket, *, open_access: bool, has_worker: bool
) -> None:
    host, port = listener.getsockname()[:2]
    base = f"http://{_bracketed(_reachable(host))}:{port}"
    is_open = open_access and not await _has_tokens(store)
    rows = {
        "Console": f"{base}/",
        "REST": f"{base}/v1/spaces/{{space}}/{{operation}}",
        "OpenAPI": f"{base}/openapi.json",
        "MCP": f"{base}/mcp",
        **_describe(store, settings),
        "Worker": "in this process" if has_worker else "none here: run `fleetlore worker`",
        "Access": "open to this machine, until a token is made" if is_open else "by token only",
    }
    say(f"fleetlore is serving on {_bracketed(host)}:{port}. Stop it with Ctrl-C.\n", bold=True)
    for label, value in rows.items():
        say(f"{label:<9}{value}", indent=2)
    if not is_open:
        await _explain_tokens(store)
    say("\nTry:")
    say(f"curl {base}/v1/spaces/{quote(settings.space, safe='')}/remember \\", indent=2)
    if not is_open:
        say('-H "Authorization: Bearer $FLEETLORE_TOKEN" \\', indent=4)
    say("""-H 'Content-Type: application/json' -d '{"text": "Staging runs in Oslo"}'\n""", indent=4)


def _reachable(host: str) -> str:
    if not ipaddress.ip_address(host).is_unspecified:
        return host
    return "::1" if ":" in host else "127.0.0.1"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


async def _has_tokens(store: Store) -> bool:
    try:
        return await asyncio.wait_for(tokens.ever_issued(store), 0.5)
    except (FleetloreError, TimeoutError):  # a Redis that is down must not hold up the start
        return False


def _describe(store: Store, settings: Settings) -> dict[str, str]:
    if store.address.is_fake:
        return {"Store": "fakeredis, in this process: nothing is kept"}
    if settings.url:
        return {"Store": store.address.label}
    return {"Store": f"a private Redis, kept in {data_folder(settings)}", "Redis": store.address.label}


async def _explain_tokens(store: Store) -> None:
    if store.address.is_fake:
        secret, _ = await tokens.create_token(store, space="*", role="admin", name="ephemeral")
        say("\nNo other process can make a token in this store, so here is its admin token:")
        say(f"export FLEETLORE_TOKEN={secret}", indent=2)
    else:
        say("\nMake a token, with the --url, --data-dir and --space that this server has:")
        say("export FLEETLORE_TOKEN=$(fleetlore token create --role agent)", indent=2)
