"""Turns a Redis URL into connections, and keeps its secrets out of every message."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from redis.asyncio import BlockingConnectionPool, Connection, ConnectionPool
from redis.asyncio.connection import AbstractConnection, parse_url
from redis.asyncio.sentinel import SentinelConnectionPool
from redis.exceptions import RedisError

from fleetlore.errors import InvalidArgument
from fleetlore.store.sentinels import Sentinels

Node = tuple[str, int]

_SCHEMES = {f"{base}{kind}" for base in ("redis", "rediss") for kind in ("", "+cluster", "+sentinel")}
_CONNECT_SECONDS = 2.0
# redis-py accepts these, but they change the replies or let a connection dial again by itself.
_UNSAFE_OPTIONS = {"decode_responses", "protocol", "retry_on_timeout", "retry_on_error"}


@dataclass(frozen=True)
class Address:
    """One Redis: a server, a Cluster, a Sentinel service, or fakeredis."""

    label: str
    options: dict[str, Any] = field(repr=False)
    cluster: tuple[Node, ...] = ()
    sentinel: Sentinels | None = field(default=None, repr=False)
    service: str = ""
    is_fake: bool = False
    prelude: bytes = b""  # Lua that runs before each script

    @classmethod
    def parse(cls, url: str) -> "Address":
        scheme, _, rest = url.strip().partition("://")
        if scheme not in _SCHEMES and scheme != "unix":
            raise InvalidArgument(
                "url: start it with redis://, rediss://, unix://, redis+cluster:// or redis+sentinel://"
            )
        try:
            return cls._parse(scheme, rest)
        except (ValueError, TypeError, RedisError):
            # The parser's own message may quote a password.
            raise InvalidArgument("url: a host, port, service name or option is malformed") from None

    @classmethod
    def _parse(cls, scheme: str, rest: str) -> "Address":
        # The last @ ends the password, so that @, / and # in it need no escape.
        login, _, rest = ("", "", rest) if rest.startswith("/") else rest.rpartition("@")
        if re.search(r"[?&](sentinel_)?password=", login):  # the rest of it would be taken for a host
            raise ValueError
        place, _, query = rest.partition("?")
        hosts, _, path = place.partition("/")
        base, _, kind = scheme.partition("+")
        service = ""
        if kind == "sentinel":
            service, _, path = path.partition("/")
        if (base != "unix" and not (hosts and (path or "0").isdigit())) or (
            kind == "sentinel" and not service
        ):
            raise ValueError
        parsed = [dict(parse_url(f"{base}://{host}/{path}?{query}")) for host in hosts.split(",")]
        if len(parsed) > 1 and not kind:
            raise ValueError
        options: dict[str, Any] = {"socket_connect_timeout": _CONNECT_SECONDS, **parsed[0]}
        username, _, password = login.partition(":")
        options |= {k: unquote(v) for k, v in {"username": username, "password": password}.items() if v}
        if base == "rediss":  # redis-py would take any host's certificate
            options.setdefault("ssl_check_hostname", options.get("ssl_cert_reqs") != "none")
        sentinel_login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
        if options.keys() & _UNSAFE_OPTIONS or (kind == "cluster" and options.get("db")):
            raise ValueError
        options["protocol"] = 2  # redis-py 8 would choose 3, whose replies have other shapes
        ConnectionPool(**options).make_connection()  # refuses an unknown option now
        label = f"{scheme}://{place}"
        if not kind:
            return cls(label, options)
        default_port = 6379 if kind == "cluster" else 26379
        nodes = tuple((str(each["host"]), int(str(each.get("port", default_port)))) for each in parsed)
        options = {name: value for name, value in options.items() if name not in ("host", "port")}
        if kind == "cluster":
            return cls(label, options, cluster=nodes)
        if options.pop("connection_class", None):
            options["ssl"] = True
        watch = {name: value for name, value in options.items() if name.startswith(("ssl", "socket_"))}
        watch |= sentinel_login
        sentinel = Sentinels(nodes, {"socket_timeout": _CONNECT_SECONDS, "protocol": 2, **watch})
        return cls(label, options, sentinel=sentinel, service=unquote(service))

    def pool(self) -> ConnectionPool:
        """A new pool for a client of its own, such as arq's. Not for a Cluster."""
        if self.sentinel:
            pool: ConnectionPool = SentinelConnectionPool(self.service, self.sentinel, **self.options)
            return pool
        return BlockingConnectionPool(**self.options)

    @cached_property
    def _maker(self) -> ConnectionPool:
        return self.pool()  # kept, since a Sentinel connection holds its pool only weakly

    def connection(self, node: Node | None) -> AbstractConnection:
        """A new connection, not yet dialled: to a Cluster's `node`, or else to the master."""
        connection: AbstractConnection
        if node is None:
            connection = self._maker.make_connection()
        else:
            options = {**self.options, "host": node[0], "port": node[1]}
            connection = options.pop("connection_class", Connection)(**options)
        connection.socket_timeout = None  # a lane has its own watchdog
        return connection

    async def release(self) -> None:
        for client in self.sentinel.sentinels if self.sentinel else ():
            await client.aclose()
