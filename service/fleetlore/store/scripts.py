"""Scripts, declared as typed stubs. A stub's parameters are the Lua's locals, and its result the reply.

The Lua is `<name>.lua`, beside the stub's module or in the `lua` folder there.
"""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache, cached_property, partial
from importlib.resources import files
from operator import attrgetter
from typing import Any, Generic, Literal, ParamSpec, TypeVar

from pydantic import TypeAdapter

from fleetlore.contract import arguments
from fleetlore.contract.policy import Policy
from fleetlore.contract.runs import MAX_RUN_TERMS, MAX_SHOWN
from fleetlore.store import formats, keys, loader, records, scopes, tenures
from fleetlore.store.conventions import USUAL
from fleetlore.store.values import Flat, codec

P = ParamSpec("P")
R = TypeVar("R")

SCRIPTS: list["Script[..., Any]"] = []

_CONSTANTS: dict[str, dict[str, object]] = {
    "Key": dict(keys.PARTS),
    "Kind": dict(scopes.KINDS),
    "Edit": {edit.name: edit.value for edit in scopes.Edit},
    "Flag": dict(records.FLAGS),
    "Default": Policy().model_dump(),
    "Const": {
        "FORMAT": formats.FORMAT,
        "STEPS": formats.STEPS,
        "ANALYZER": formats.ANALYZER,
        "WIDE_BLOCK": scopes.WIDE_BLOCK,
        "NARROW_BLOCK": scopes.NARROW_BLOCK,
        "REPLACED_ID": records.REPLACED_ID,
        "ABSENCES_KEPT": tenures.ABSENCES_KEPT,
        "MAX_RUN_TERMS": MAX_RUN_TERMS,
        "MAX_SHOWN": MAX_SHOWN,
        "UNDO": str(scopes.UNDO),
        "EDITS_KEPT": scopes.EDITS_KEPT,
        "BUCKET_DIGITS": keys.BUCKET_DIGITS,
        "BASE_KEYS": " ".join(keys.SPACE_PARTS.values()),
        "SCOPE_KEYS": " ".join(keys.SCOPE_PARTS.values()),
        **dict(zip(("LANGUAGES", "TIMEZONE"), USUAL.stored.decode().split(" "), strict=True)),
        "MAX_FIELDS": arguments.MAX_FIELDS,
        "MAX_METADATA": arguments.MAX_METADATA,
        "SECOND": 10**6,
        "DAY": 86_400 * 10**6,
    },
}
# Redis names the line after `user_script:`, and fakeredis after `"<python>"]:`.
_LINE = re.compile(r'(?:user_script|"<python>"\]):(\d+)')

_ASSUMED: partial[bytes] = partial(attrgetter("stored"))

Sort = Literal["bare", "step", "write", "grouped write"]


@cache
def decoder(kind: Any) -> Callable[[Any], Any]:
    return TypeAdapter(kind).validator.validate_python


class Script(Generic[P, R]):
    """One atomic step. Calling it gives a `Step`, for a space or a store to run."""

    def __init__(
        self, stub: Callable[P, R], sort: Sort, replays: bool = True, ends_a_restore: bool = False
    ) -> None:
        self.stub, self.sort, self._replays, self._ends_a_restore = stub, sort, replays, ends_a_restore
        self.is_write = sort in ("write", "grouped write")
        self.signature = inspect.signature(stub)
        self._codecs = {name: codec(p.annotation) for name, p in self.signature.parameters.items()}
        self._writers = [each.write for each in self._codecs.values()]
        self._is_lazy = any(each.is_lazy for each in self._codecs.values())
        SCRIPTS.append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> "Step[R]":
        values: tuple[Any, ...] = args
        if kwargs or len(args) != len(self._writers):
            bound = self.signature.bind(*args, **kwargs)
            bound.apply_defaults()
            values = tuple(bound.arguments.values())
        flat: Flat = []
        for write, value in zip(self._writers, values):  # noqa: B905 - `strict` costs a microsecond
            write(flat, value)
        if self._is_lazy:
            flat.append(_ASSUMED)
        return Step(self, flat)

    @cached_property
    def decode(self) -> Callable[[Any], R]:
        """Reads a reply. That of a write is a line of words, as Redis keeps it for a replay."""
        kind = self.signature.return_annotation
        decode = decoder(Any if kind is None else kind)
        if self.is_write:
            return lambda line: line if kind is str else decode(line.split(" "))
        return decode

    @cached_property
    def path(self) -> str:
        folder = "/".join(self.stub.__module__.split(".")[1:-1])
        beside = f"{folder}/{self.stub.__name__.lstrip('_')}.lua"
        return (
            beside if files("fleetlore").joinpath(beside).is_file() else "/lua/".join(beside.rsplit("/", 1))
        )

    @cached_property
    def lines(self) -> list[loader.Line]:
        needs = ["arguments", *["format"] * (self.sort != "bare"), *["once"] * self.is_write]
        opening = [f"local {name} = {each.lua}" for name, each in self._codecs.items()]
        if self._is_lazy:
            opening.append("local other = check_conventions(arg_text()) if other then return other end")
        if self.is_write:
            replay = ["local seen = replay() or check_fences() if seen then return seen end"] * self._replays
            opening = [
                f"return each_write({str(self._ends_a_restore).lower()}, function()",
                *opening,
                *replay,
            ]
        return loader.linked(
            [*loader.libraries([*needs, *loader.includes(self.path)], set())],
            [
                *(loader.Line(line, f"the stub of {self.path}") for line in opening),
                *loader.code(self.path),
                *[loader.Line("end)", f"the end of {self.path}")] * self.is_write,
            ],
        )

    @cached_property
    def source(self) -> bytes:
        return loader.source(self.lines, _CONSTANTS)

    @cached_property
    def sha(self) -> bytes:
        return hashlib.sha1(self.source, usedforsecurity=False).hexdigest().encode()

    def place_of(self, error: str) -> str:
        """The file and line that a Lua error is about."""
        found = _LINE.search(error)
        return self.lines[int(found[1]) - 1].place if found else self.path


class Step(Generic[R]):
    """A script with its arguments."""

    __slots__ = ("arguments", "script")

    def __init__(self, script: Script[..., R], arguments: Flat) -> None:
        self.script = script
        self.arguments = arguments


def script(stub: Callable[P, R]) -> Script[P, R]:
    """A step in a space, which must be safe to repeat."""
    return Script(stub, "step")


def bare_script(stub: Callable[P, R]) -> Script[P, R]:
    """A step that checks no space's format first."""
    return Script(stub, "bare")


def write(
    *, grouped: bool = False, replays: bool = True, ends_a_restore: bool = False
) -> Callable[[Callable[P, R]], Script[P, R]]:
    """A step that happens once for each idempotency key, and ends with `done`.

    Concurrent `grouped` ones share a run. Without `replays`, the Lua looks for an earlier reply and
    for fences itself. A space that is being restored refuses it, unless it `ends_a_restore`.
    """
    return lambda stub: Script(stub, "grouped write" if grouped else "write", replays, ends_a_restore)
