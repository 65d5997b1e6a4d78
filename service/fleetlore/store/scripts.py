"""Loads the Lua scripts, with their includes and the names that Python defines for them."""

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property, partial
from importlib.resources import files

from fleetlore.policy import Policy
from fleetlore.store import index, keys
from fleetlore.text import tokens

Argument = str | bytes | int
# One that is computed only when it is sent. A group's are then computed in a row, which is faster.
Lazy = Argument | partial[bytes]

_NAMES: dict[str, dict[str, object]] = {
    "Key": dict(keys.PARTS),
    "Default": Policy().model_dump(),
    "Const": {
        "FORMAT": keys.FORMAT,
        "ANALYZER": tokens.VERSION,
        "WIDE_BLOCK": index.WIDE_BLOCK,
        "NARROW_BLOCK": index.NARROW_BLOCK,
        "BUCKET_DIGITS": index.BUCKET_DIGITS,
        "SECOND": 10**6,
        "DAY": 86_400 * 10**6,
    },
}


def ready(arguments: Iterable[Lazy]) -> list[Argument]:
    return [each() if isinstance(each, partial) else each for each in arguments]


class Script:
    """`lua/<name>.lua`: one atomic step in one space."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def takes_groups(self) -> bool:
        return b"return each_write(" in self.source

    @cached_property
    def source(self) -> bytes:
        text = _strip(_without_unused(_expand(self.name, set())))
        return re.sub(r"\b(Key|Default|Const)\.(\w+)", lambda m: repr(_NAMES[m[1]][m[2]]), text).encode()

    @cached_property
    def sha(self) -> bytes:
        return hashlib.sha1(self.source, usedforsecurity=False).hexdigest().encode()


def _expand(name: str, included: set[str]) -> str:
    """A file's code, with each `-- include: a b` line replaced by the libraries not yet included.

    Defining a function takes time on every run, so a script includes late what its usual path does not need.
    """
    if name in included:
        return ""
    included.add(name)
    lines = []
    for line in files(__package__).joinpath(f"lua/{name}.lua").read_text("utf-8").splitlines():
        if line.lstrip().startswith("-- include:"):
            known = set(included) if line.startswith(" ") else included  # in a block, it lasts for that block
            lines += [_expand(f"lib/{library}", known) for library in line.split()[2:]]
        elif not line.lstrip().startswith("--"):
            lines.append(line)
    return "\n".join(lines)


def _without_unused(code: str) -> str:
    """Leaves out the functions that the script never calls."""
    for function in reversed(list(re.finditer(r"^local function (\w+)\(.*?^end$", code, re.M | re.S))):
        if not re.search(rf"(?<![\w.:']){function[1]}\b", code[function.end() :]):
            code = code[: function.start()] + code[function.end() :]
    return code


def _strip(code: str) -> str:
    return "\n".join(line.strip() for line in code.splitlines() if line)
