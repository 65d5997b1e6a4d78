"""What all commands share: the settings flags, the event loop, a client or a store, and exit codes.

Every module of the CLI imports the rest of fleetlore inside its functions, so that `--help` starts fast.
"""

import asyncio
import inspect
import logging
import signal
import sys
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from fleetlore.cli.terminal import print_json, say, warn
from fleetlore.errors import FleetloreError

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.contract.caller import Caller
    from fleetlore.contract.settings import Settings
    from fleetlore.store.connection import Store

# A command yields its result. `--json` prints that and ends the command; otherwise it goes on to show it.
Shown = AsyncGenerator[object, None]
Command = Callable[..., Coroutine[Any, Any, None] | Shown]

# Headings in `fleetlore --help`.
RUN, USE, ADMINISTER = "Run", "Use", "Administer"

INTERRUPTED = 130
_EXIT_CODES = {422: 2, 413: 2, 404: 3, 409: 4, 401: 5, 403: 5, 429: 6, 503: 6, 507: 6}

_Level = Literal["debug", "info", "warning", "error"]
_flag = partial(typer.Option, rich_help_panel="Settings (or variables: --agent-id is FLEETLORE_AGENT_ID)")
_log_flag = partial(_flag, show_envvar=False, case_sensitive=False)
_FLAGS: dict[str, Any] = {
    "url": Annotated[str | None, _flag(help="Redis, or a fleetlore server. Default: the private Redis.")],
    "queue_url": Annotated[str | None, _flag(help="The Redis that holds the job queue. Default: the URL.")],
    "space": Annotated[str | None, _flag(help="The space to use. Default: default.")],
    "agent_id": Annotated[str | None, _flag(help="The agent to act as.")],
    "user_id": Annotated[str | None, _flag(help="The person whose logbook calls reach.")],
    "token": Annotated[str | None, _flag(help="The token for a fleetlore server.")],
    "data_dir": Annotated[Path | None, _flag(help="Where the private Redis keeps its data.")],
    "key_prefix": Annotated[str | None, _flag(help="The start of every key. Default: fleetlore.")],
    "timeout": Annotated[float | None, _flag(help="Seconds that a call is retried for. Default: 5.")],
    "wait_replicas": Annotated[int | None, _flag(help="Replicas that must confirm each write.")],
    "wait_fsync": Annotated[bool | None, _flag("--wait-fsync", help="Wait for the disk on each write.")],
    "log_level": Annotated[
        _Level | None,
        _log_flag(envvar="FLEETLORE_LOG_LEVEL", metavar="LEVEL", help="debug, info, warning or error."),
    ],
    "log_json": Annotated[
        bool | None, _log_flag("--log-json", envvar="FLEETLORE_LOG_JSON", help="Log JSON lines.")
    ],
}

# The flags that a command takes. Each takes the logging flags too.
STORE_FLAGS = ("url", "data_dir", "key_prefix", "timeout", "wait_replicas", "wait_fsync")
QUEUE_FLAGS = (*STORE_FLAGS, "queue_url")
CLIENT_FLAGS = (*STORE_FLAGS, "space", "agent_id", "user_id", "token")


def from_stdin(text: str) -> str:
    """An argument's text, or standard input in place of `-`."""
    if text != "-":
        return text
    return sys.stdin.buffer.read().decode(errors="surrogateescape").removesuffix("\n")


Text = Annotated[
    str,
    typer.Argument(callback=from_stdin, help="In quotes; after -- if it starts with a dash. Or - for stdin."),
]
Tags = Annotated[list[str] | None, typer.Option(help="A label to filter by later. Repeatable.")]
IdempotencyKey = Annotated[str | None, typer.Option(help="Sending it again repeats nothing.")]
RunName = Annotated[
    str | None, typer.Option(help="A name for this run, for `fleetlore outcome`. Default: FLEETLORE_RUN.")
]
ReadSpaces = Annotated[
    list[str] | None, typer.Option(help="Read this space's facts, journal and team rules too. Repeatable.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result, or the error, as JSON.")]


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["list", *args]
        return super().parse_args(ctx, args)


def group(name: str, help: str) -> typer.Typer:
    """A group of commands. Its name alone runs its `list`."""
    return typer.Typer(name=name, help=help, cls=_ListsByDefault)


def command(flags: Sequence[str], log_level: _Level = "warning") -> Callable[[Command], Callable[..., None]]:
    """Makes a Typer command of an async function. One that yields its result gets `--json`.

    A parameter `settings` gets the `Settings`, and `memory` a client. A `FleetloreError` becomes a message
    and an exit code; as JSON, with `--json`.
    """
    shared = [name for name in _FLAGS if name in flags or name.startswith("log_")]

    def decorate(function: Command) -> Callable[..., None]:
        @wraps(function)
        def run(**given: Any) -> None:
            from fleetlore.cli.logs import configure_logging
            from fleetlore.contract.settings import Settings

            chosen = {name: given.pop(name) for name in shared}
            configure_logging(chosen.pop("log_level") or log_level, bool(chosen.pop("log_json")))
            try:
                _run_to_end(_perform(function, Settings.load(**chosen), **given))
            except FleetloreError as error:
                _report(error, given.get("as_json", False))
                raise typer.Exit(_EXIT_CODES.get(error.status, 1)) from None

        added = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
        own = inspect.signature(function).parameters
        parameters = [each for name, each in own.items() if name not in ("settings", "memory")]
        if inspect.isasyncgenfunction(function):
            parameters.append(added("as_json", default=False, annotation=AsJson))
        parameters += [added(name, default=None, annotation=_FLAGS[name]) for name in shared]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


async def _perform(function: Command, settings: "Settings", **given: Any) -> None:
    wanted = inspect.signature(function).parameters
    as_json = "as_json" not in wanted and given.pop("as_json", False)
    async with AsyncExitStack() as stack:
        if "settings" in wanted:
            given["settings"] = settings
        if "memory" in wanted:
            given["memory"] = await stack.enter_async_context(open_memory(settings))
        if isinstance(work := function(**given), Coroutine):
            await work
            return
        async for result in await stack.enter_async_context(aclosing(work)):
            if as_json:
                print_json(result)
                return


def _report(error: FleetloreError, as_json: bool) -> None:
    if as_json:
        print_json({"error": error.to_dict()}, err=True)
    else:
        say(f"Error ({error.code}): {error.message}", err=True, fg="red")


def _run_to_end(work: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        loop = runner.get_loop()
        task = loop.create_task(work)
        try:
            with on_signal(loop, task.cancel):
                loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise typer.Exit(INTERRUPTED) from None
        except KeyboardInterrupt:
            logging.disable()  # every task that is cut short would report it
            raise


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


@contextmanager
def on_signal(loop: asyncio.AbstractEventLoop, stop: Callable[[], object]) -> Iterator[None]:
    """Calls `stop` at the first SIGINT or SIGTERM. Only a further Ctrl-C cuts the cleanup short."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: None)
        loop.call_soon_threadsafe(stop)

    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@asynccontextmanager
async def open_briefly(settings: "Settings") -> AsyncIterator["Store"]:
    """The store, for a command that soon ends. With no worker on the private one, it does their work."""
    from fleetlore.cli.runtime import open_store
    from fleetlore.upkeep.health import read_health
    from fleetlore.upkeep.tasks import drain

    async with open_store(settings) as store:
        yield store
        if not settings.url and not (await read_health(store)).workers:
            await drain(store)


@asynccontextmanager
async def open_memory(settings: "Settings") -> AsyncIterator["Memory"]:
    """A client of the fleetlore server, the given Redis or the private one, for a command that soon ends."""
    from fleetlore.client.direct import eviction_warning
    from fleetlore.client.memory import Memory

    if settings.is_remote:
        from fleetlore.client.remote import Remote

        memory = Memory(Remote(settings), settings.space, _caller(settings, "cli"))
        try:
            yield memory
        finally:
            await memory.close()
    else:
        async with open_briefly(settings) as store:
            if message := eviction_warning(await store.info()):
                warn(message)
            yield client(settings, store, "cli")


def client(settings: "Settings", store: "Store", interface: str) -> "Memory":
    """A client of `store`. `interface` is recorded as a checkpoint's provenance."""
    from fleetlore.client.direct import Direct
    from fleetlore.client.memory import Memory

    return Memory(Direct(store), settings.space, _caller(settings, interface))


def _caller(settings: "Settings", interface: str) -> "Caller":
    from fleetlore.contract.caller import Caller

    # The private Redis is one person's.
    return Caller(
        settings.agent_id,
        settings.user_id or (None if settings.url else "default"),
        interface,
        run=settings.run,
    )
