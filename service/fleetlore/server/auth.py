"""The door of every HTTP interface: turns a request's headers into a `Caller`, or refuses it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from starlette.types import Scope

from fleetlore.contract.arguments import checked_name
from fleetlore.contract.caller import Caller, Grant
from fleetlore.errors import FleetloreError, Forbidden, InvalidArgument, Unauthenticated
from fleetlore.server import tokens
from fleetlore.server.metrics import count_refusal
from fleetlore.store.connection import Store

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = frozenset({"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"})


class Gate:
    """Admits requests. `hosts` are the server's names besides loopback's.

    With `open_access`, a request needs no token until the first token is made in the store.
    Once it knows of one it stays shut, even if Redis should lose its data.
    With `own_only`, a caller of the tools is confined to their own records, unless their request opts out.
    """

    def __init__(
        self,
        store: Store,
        *,
        open_access: bool,
        hosts: Sequence[str] = (),
        default_space: str = "default",
        own_only: bool = True,
    ) -> None:
        self._store = store
        self._open = open_access
        self._own_only = own_only
        self._names = {_host_name(host) for host in hosts}.difference(_LOOPBACK)
        self._default_space = default_space

    async def admit(self, headers: Mapping[str, str], interface: str) -> Caller:
        """Who is calling. Header names are in lower case."""
        try:
            self._check_origin(headers)
            caller = Caller(
                grant=await self._grant(headers),
                agent_id=header_name(headers, "fleetlore-agent-id"),
                user_id=header_name(headers, "fleetlore-user-id"),
                run=header_name(headers, "fleetlore-run"),
                call_id=header_name(headers, "fleetlore-call-id"),
                interface=interface,
            )
            is_confined = _is_own_only(headers, usually=self._own_only and interface == "mcp")
            return caller.confined() if is_confined else caller
        except FleetloreError as error:
            count_refusal(interface, error)
            raise

    def space(self, headers: Mapping[str, str], caller: Caller) -> str:
        """The space of a request whose path names none."""
        if named := header_name(headers, "fleetlore-space"):
            return named
        if caller.grant and not (first := caller.grant.spaces[0]).endswith("*"):
            return first
        return self._default_space

    def _check_origin(self, headers: Mapping[str, str]) -> None:
        """A page on another site, or on another port of this machine, must not call through a browser."""
        if (origin := headers.get("origin")) is None:
            return
        site = origin.lower().partition("://")[2]
        if not site or (site != headers.get("host", "").lower() and _host_name(site) not in self._names):
            raise Forbidden("Origin: this server takes no requests from other sites' pages.")

    async def _grant(self, headers: Mapping[str, str]) -> Grant | None:
        if (authorization := headers.get("authorization")) is not None:
            scheme, _, secret = authorization.partition(" ")
            if scheme.lower() != "bearer":
                raise Unauthenticated("Send the token as `Authorization: Bearer <token>`.")
            grant = await tokens.redeem(self._store, secret.strip())
            self._open = False
            return grant
        if self._open and await tokens.ever_issued(self._store):
            self._open = False
        # Whoever comes through a proxy is not on this machine, though the proxy may be.
        if not self._open or not _PROXY_HEADERS.isdisjoint(headers):
            raise Unauthenticated(
                "This server needs a token, as `Authorization: Bearer <token>`. "
                "`fleetlore token create` makes one."
            )
        # A site can point its own name at 127.0.0.1, and so pass for this server's origin.
        host = _host_name(headers.get("host", ""))
        if host not in _LOOPBACK and host not in self._names:
            raise Forbidden("Host: without a token, call this server as localhost or 127.0.0.1.")
        return None


def _is_own_only(headers: Mapping[str, str], *, usually: bool) -> bool:
    if (asked := headers.get("fleetlore-own-only", str(usually)).lower()) not in ("true", "false"):
        raise InvalidArgument("Fleetlore-Own-Only: give true or false.")
    return asked == "true"


def headers_of(scope: Scope) -> dict[str, str]:
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}


def header_name(headers: Mapping[str, str], header: str) -> str | None:
    value = headers.get(header)
    return None if value is None else decode_name(header, value)


@lru_cache(maxsize=1024)
def _host_name(authority: str) -> str:
    if authority.startswith("["):
        return authority[1:].partition("]")[0].lower()
    return (authority.partition(":")[0] if authority.count(":") == 1 else authority).lower()


def decode_name(what: str, encoded: str) -> str:
    """A name from a header or a path, where it is UTF-8, percent-encoded wherever HTTP needs that."""
    try:
        name = unquote_to_bytes(encoded.encode("latin-1")).decode()
    except UnicodeError:
        raise InvalidArgument(f"{what}: give percent-encoded UTF-8.") from None
    checked_name(what, name)
    return name
