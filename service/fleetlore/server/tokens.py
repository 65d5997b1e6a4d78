"""Tokens. Redis holds each one's SHA-256 and what it allows, never the secret."""

import hashlib
import hmac
import math
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

from pydantic import BaseModel, Field, ValidationError

from fleetlore.contract.arguments import Name, checked_name
from fleetlore.contract.caller import Grant, Role
from fleetlore.contract.operation import explain
from fleetlore.errors import NotFound, RateLimited, Unauthenticated
from fleetlore.store.connection import Store
from fleetlore.store.scripts import bare_script

_ID_LENGTH = 12
_WINDOW_MS = 60_000
_MOST_SPACES = 100


class TokenInfo(BaseModel, frozen=True):
    """All that is known of a token, its secret aside."""

    id: str
    name: Name | None
    space: Name = Field(description="A space, or a prefix followed by `*`. Calls that name none go there.")
    more_spaces: tuple[Name, ...] = Field((), max_length=_MOST_SPACES)
    read_spaces: tuple[Name, ...] = Field(
        (), max_length=_MOST_SPACES, description="Those that it may only read."
    )
    role: Role
    agent_id: str | None
    user_id: str | None
    rate_limit: int | None = Field(ge=1, le=10**9, description="Requests a minute.")
    created_at: datetime


@bare_script
def _put_token(id: str, record: str | None) -> None:
    """Stores a token, or with no record removes it."""


@bare_script
def _count_request(allowed: int, window_ms: int) -> int:
    """Counts in a window that starts with its first request. Gives milliseconds to wait, or 0."""


async def create_token(
    store: Store,
    *,
    space: str,
    role: str,
    more_spaces: Sequence[str] = (),
    read_spaces: Sequence[str] = (),
    agent_id: int | str | None = None,
    user_id: int | str | None = None,
    rate_limit: int | None = None,
    name: str | None = None,
) -> tuple[str, TokenInfo]:
    """Makes a token, and gives its secret this once. From now on the store's servers demand tokens."""
    secret = f"fl_{secrets.token_hex(24)}"
    digest = _digest(secret)
    fields = {
        "id": digest[:_ID_LENGTH],
        "name": name,
        "space": space,
        "more_spaces": more_spaces,
        "read_spaces": read_spaces,
        "role": role,
        "agent_id": checked_name("agent_id", agent_id),
        "user_id": checked_name("user_id", user_id),
        "rate_limit": rate_limit,
        "created_at": datetime.now(UTC),
    }
    try:
        info = TokenInfo.model_validate(fields)
    except ValidationError as error:
        raise explain(error, list(fields)) from None
    await store.run(
        store.keys.tokens, _put_token(info.id, f"{digest} {info.model_dump_json()}"), durable=True
    )
    return secret, info


async def list_tokens(store: Store) -> list[TokenInfo]:
    """The tokens that are in force, oldest first."""
    records = await store.command(store.keys.tokens, "HVALS", store.keys.tokens)
    return sorted((_parse(record)[1] for record in records if record), key=lambda info: info.created_at)


async def revoke_token(store: Store, id: str) -> TokenInfo:
    """Ends a token: every server refuses its next request."""
    if not (record := id.isascii() and await _read(store, id)):
        raise NotFound("There is no token with this id. `fleetlore token list` shows the ids.")
    await store.run(store.keys.tokens, _put_token(id, None), durable=True)
    return _parse(record)[1]


async def ever_issued(store: Store) -> bool:
    """Whether a token was ever made in this store, revoked since or not."""
    return bool(await store.command(store.keys.tokens, "EXISTS", store.keys.tokens))


async def redeem(store: Store, secret: str) -> Grant:
    """What a token allows at this instant. Counts one request against its rate limit."""
    digest = _digest(secret)
    record = await _read(store, digest[:_ID_LENGTH])
    if not record or not hmac.compare_digest(_parse(record)[0], digest):
        raise Unauthenticated("This token is unknown or revoked. Ask the operator for a new one.")
    _, info, grant = _parse(record)
    if info.rate_limit and (
        wait := await store.run(store.keys.rate(info.id), _count_request(info.rate_limit, _WINDOW_MS))
    ):
        seconds = math.ceil(wait / 1000)
        raise RateLimited(
            f"This token may make {info.rate_limit} requests a minute. Try again in {seconds} s.",
            {"retry_after_seconds": seconds},
        )
    return grant


def _digest(secret: str) -> str:
    # A secret is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


async def _read(store: Store, id: str) -> bytes | None:
    record: bytes | None = await store.command(store.keys.tokens, "HGET", store.keys.tokens, id)
    return record


@lru_cache(maxsize=4096)
def _parse(record: bytes) -> tuple[str, TokenInfo, Grant]:
    digest, _, fields = record.partition(b" ")
    info = TokenInfo.model_validate_json(fields)
    spaces = info.space, *info.more_spaces
    return (
        digest.decode(),
        info,
        Grant(info.id, info.role, spaces, info.agent_id, info.user_id, info.read_spaces),
    )
