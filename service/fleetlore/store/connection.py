"""The way to Redis: routes each command, retries it until a deadline, and names what went wrong."""

import asyncio
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar, cast

import hiredis
from redis import exceptions

from fleetlore.contract.settings import MAX_TIMEOUT
from fleetlore.errors import FleetloreError, InvalidArgument, OutOfMemory, Unavailable
from fleetlore.store import keys
from fleetlore.store.address import Address, Node
from fleetlore.store.conventions import USUAL, Conventions
from fleetlore.store.grouping import Grouper, flatten, spread
from fleetlore.store.lane import Lane
from fleetlore.store.scripts import Script, Step, bare_script
from fleetlore.store.values import Argument, ready

T = TypeVar("T")
pack_command = cast("Callable[[tuple[Argument, ...]], bytes]", hiredis.pack_command)

_PASSING = ("TRYAGAIN", "ASK ", "CLUSTERDOWN", "BUSY ", "MASTERDOWN", "NOREPLICAS", "UNBLOCKED", "MISCONF")
_MULTI, _EXEC = pack_command(("MULTI",)), pack_command(("EXEC",))


@dataclass(frozen=True)
class Durability:
    """What a write waits for before it is acknowledged."""

    replicas: int = 0
    fsync: bool = False


@bare_script
def _read_clock() -> int: ...


class _NoScriptError(Exception):
    pass


class Store:
    """One Redis. Nothing is dialled before the first command."""

    def __init__(
        self,
        address: Address,
        *,
        key_prefix: str = "fleetlore",
        timeout: float = 5.0,
        durability: Durability | None = None,
    ) -> None:
        if not 0 < timeout <= MAX_TIMEOUT:
            raise InvalidArgument(f"timeout: give more than 0 and at most {MAX_TIMEOUT:g} seconds")
        self.address = address
        self.keys = keys.Keys(key_prefix)
        self.conventions: dict[str, Conventions] = {}  # by root, of the spaces that have had unusual ones
        self.reconnections = 0  # after each, it may be speaking to another server
        self._timeout = timeout
        self._durability = durability if durability != Durability() else None
        self._lanes: dict[tuple[Node | None, bool], Lane] = {}
        self._state: dict[type, Any] = {}
        self._nodes = list(address.cluster)
        self._owners: dict[int, Node] = {}
        self._closed = False
        self._grouper = Grouper(self._send_group)

    def state(self, kind: type[T]) -> T:
        """This store's only instance of `kind`, made on first use. Higher layers keep their state in it."""
        if kind not in self._state:
            self._state[kind] = kind()
        return cast("T", self._state[kind])

    async def command(self, key: str, *arguments: Argument) -> Any:
        """Runs a command that is safe to repeat, on the server that holds `key`."""
        return await self._send(key, pack_command(arguments))

    async def run(self, key: str, step: Step[Any], durable: bool = False) -> Any:
        """Runs a script on `key`, which is usually a space's root, and gives its reply as it came."""
        script = step.script
        if not script.is_write:
            return await self._evaluate(key, script, ready(step.arguments, self._assumed(key)), durable)
        started = asyncio.get_running_loop().time()
        if script.sort == "grouped write" and not self._durability:
            reply = await self._grouper.add(key, step)
            if not isinstance(reply, Exception):
                return reply
        arguments = flatten([step], self._assumed(key))
        return spread(await self._evaluate(key, script, arguments, durable, started), 1)[0]

    async def run_in_order(self, root: str, steps: Sequence[Step[Any]]) -> list[Any]:
        """Runs grouped writes in one round trip. One that fails has a `FleetloreError` for its reply."""
        groups = [(script, list(run)) for script, run in groupby(steps, lambda step: step.script)]
        # This SET changes nothing, but it makes every version of a full Redis refuse the whole transaction.
        commands, loaded = [_MULTI, pack_command(("SET", keys.absent(root), "", "XX"))], set()
        for script, writes in groups:
            # With the source sent first, a flushed script cache cannot make one step miss its turn.
            head = self._by_name(script) if script in loaded else self._in_full(script)
            loaded.add(script)
            commands.append(
                pack_command((*head, *self._declared(root), *flatten(writes, self._assumed(root))))
            )
        replies = await self._send(root, b"".join([*commands, _EXEC]), len(groups) + 3, True)
        return [
            self._explain(each, script) if isinstance(each, Exception) else each
            for reply, (script, writes) in zip(replies[1:], groups, strict=True)
            for each in spread(reply, len(writes))
        ]

    async def now(self, key: str) -> int:
        """The time in microseconds, as scripts see it on the server that holds `key`."""
        return int(await self.run(key, _read_clock()))

    async def info(self, key: str = "") -> dict[str, str]:
        """INFO from the server that holds `key`; nothing where it is not to be had."""
        if self.address.is_fake:
            return {}
        key = key or self.keys.shards[0]
        await self.command(key, "EXISTS", key)  # finds the server, or fails as any call would
        reply = await self._lane(key, False).request(pack_command(("INFO",)))
        lines = [] if isinstance(reply, Exception) else reply.decode(errors="replace").splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    async def close(self) -> None:
        self._closed = True
        for lane in list(self._lanes.values()):
            await lane.close()
        await self.address.release()

    async def _evaluate(
        self,
        root: str,
        script: Script[..., Any],
        arguments: Sequence[Argument],
        durable: bool,
        started: float = 0,
    ) -> Any:
        tail = (*self._declared(root), *arguments)
        try:
            return await self._send(
                root, pack_command((*self._by_name(script), *tail)), 1, durable, started, script
            )
        except _NoScriptError:
            return await self._send(
                root, pack_command((*self._in_full(script), *tail)), 1, durable, started, script
            )

    def _by_name(self, script: Script[..., Any]) -> tuple[bytes, bytes]:
        return self._in_full(script) if self.address.prelude else (b"EVALSHA", script.sha)

    def _in_full(self, script: Script[..., Any]) -> tuple[bytes, bytes]:
        return b"EVAL", self.address.prelude + script.source

    def _assumed(self, root: str) -> Conventions:
        return self.conventions.get(root, USUAL)

    def _send_group(
        self, root: str, script: Script[..., Any], writes: list[Step[Any]]
    ) -> asyncio.Future[Any]:
        lane, arguments = self._lane(root, False), flatten(writes, self._assumed(root))
        reply = lane.request(pack_command((*self._by_name(script), *self._declared(root), *arguments)))
        lane.flush()

        def learn(sent: asyncio.Future[Any]) -> None:
            if isinstance(error := sent.result(), Exception):
                self._may_pass(error, root, lane)

        reply.add_done_callback(learn)
        return reply

    def _declared(self, root: str) -> tuple[Argument, ...]:
        # A key without a hash tag, such as that of the tokens, shares its slot with no other.
        return (b"2", root, keys.absent(root)) if self._nodes and "{" in root else (b"1", root)

    def _lane(self, key: str, waits: bool) -> Lane:
        if self._closed:
            raise InvalidArgument("This client is closed. Connect again.")
        node = self._owners.get(keys.slot(key), self._nodes[0]) if self._nodes else None
        lane = self._lanes.get((node, waits))
        if lane is None or lane.failure:
            self.reconnections += lane is not None
            # A WAIT holds up its connection, so writes that wait have one apart from reads.
            lane = self._lanes[node, waits] = Lane(self.address.connection(node), self._timeout * 0.6)
        return lane

    async def _send(
        self,
        key: str,
        commands: bytes,
        count: int = 1,
        durable: bool = False,
        started: float = 0,
        script: Script[..., Any] | None = None,
    ) -> Any:
        durability = self._durability if durable else None
        loop = asyncio.get_running_loop()
        deadline, pause = (started or loop.time()) + self._timeout, 0.005
        while True:
            lane = self._lane(key, durability is not None)
            if durability:
                reply = await self._write_and_wait(lane, commands, count, durability)
            else:
                reply = await lane.request(commands, count)
            if not isinstance(reply, Exception):
                return reply
            if isinstance(reply, exceptions.NoScriptError):
                raise _NoScriptError
            if not self._may_pass(reply, key, lane) or loop.time() + pause > deadline:
                raise self._explain(reply, script)
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, 0.25)

    async def _write_and_wait(self, lane: Lane, commands: bytes, count: int, durability: Durability) -> Any:
        """A write's reply once it is as safe as was asked, or else the error."""
        wait = ("WAITAOF", 1) if durability.fsync else ("WAIT",)
        if not lane.can_wait:  # a server that cannot confirm a write must not get it
            if isinstance(trial := await lane.request(pack_command((*wait, 0, 1))), Exception):
                return _refuse_if_unable(trial, durability)
            lane.can_wait = True
        if isinstance(reply := await lane.request(commands, count), Exception):
            return reply
        milliseconds = max(1, int(self._timeout * 400))
        confirmed = await lane.barrier(pack_command((*wait, durability.replicas, milliseconds)))
        if isinstance(confirmed, Exception):
            return confirmed
        synced, replicas = confirmed if durability.fsync else (1, confirmed)
        if not synced or replicas < durability.replicas:
            return exceptions.TimeoutError("the write was made, but its replicas or disk did not confirm it")
        return reply

    def _may_pass(self, error: Exception, key: str, lane: Lane) -> bool:
        """Whether another try may succeed. Learns from the error where to send it."""
        if isinstance(error, exceptions.AuthenticationError):
            return False
        message = str(error)
        if message.startswith("MOVED ") and self._nodes:
            host, _, port = message.split()[2].rpartition(":")
            node = self._owners[keys.slot(key)] = (host or self._nodes[0][0], int(port))
            if node not in self._nodes:
                self._nodes.append(node)
            return True
        if isinstance(error, exceptions.ReadOnlyError) or "READONLY" in message or "with replica" in message:
            lane.fail(exceptions.ConnectionError("the server is a replica"))
            return True
        if isinstance(error, exceptions.ResponseError):
            return message.startswith(_PASSING)
        if self._nodes:  # any other node can say who holds the slot now, so the failed one is asked last
            self._owners.pop(keys.slot(key), None)
            failed = {node for (node, _), each in self._lanes.items() if each is lane}
            self._nodes.sort(key=failed.__contains__)
        return True

    def _explain(self, error: Exception, script: Script[..., Any] | None) -> FleetloreError:
        cause = str(error).partition(", with args")[0]  # Redis may quote the arguments
        if isinstance(error, exceptions.OutOfMemoryError) or "OOM command not allowed" in cause:
            return OutOfMemory(
                "Redis is full, and nothing was written. Close partitions, forget records or raise maxmemory."
            )
        if cause.startswith("MOVED ") and not self._nodes:
            return InvalidArgument("url: this Redis is a Cluster. Use redis+cluster://")
        if "user_script" in cause and not any(word in cause for word in ("READONLY", "ACL", "MISCONF")):
            place = f" at {script.place_of(cause)}" if script else ""
            return FleetloreError(f"A script failed{place}. Run `fleetlore doctor`. Redis said: {cause}")
        return Unavailable(f"Redis at {self.address.label} is unavailable: {cause}")


def _refuse_if_unable(error: Exception, durability: Durability) -> Exception:
    """Raises if a wait failed because this server can never do it. Any other error is given back."""
    if "unknown command" not in str(error) and "appendonly is disabled" not in str(error):
        return error
    if durability.fsync:
        need = "wait_fsync: it needs Redis 7.2 or later, or Valkey, with appendonly yes"
    else:
        need = "wait_replicas: this server has no WAIT command"
    raise InvalidArgument(f"{need}. Nothing was written.")
