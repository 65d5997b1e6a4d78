"""Puts a script together from Lua files, and remembers where each of its lines came from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

_SHARED = "store/lua"
_INCLUDE = "-- include:"
_LOCAL = re.compile(r"local (function )?(\w+(?:, \w+)*)")


class Line(NamedTuple):
    code: str
    place: str  # file:number


@cache
def read(path: str) -> str:
    return files("fleetlore").joinpath(path).read_text("utf-8")


def libraries(names: Sequence[str], included: set[str]) -> Iterator[Line]:
    """The code of each library not yet included, after its own includes. Bare names are in `store/lua`."""
    for name in names:
        path = f"{name}.lua" if "/" in name else f"{_SHARED}/{name}.lua"
        if path not in included:
            included.add(path)
            yield from libraries(includes(path), included)
            yield from code(path)


def includes(path: str) -> list[str]:
    lines = read(path).splitlines()
    return [name for line in lines if line.startswith(_INCLUDE) for name in line.split()[2:]]


def code(path: str) -> list[Line]:
    numbered = enumerate(read(path).splitlines(), 1)
    return [Line(line, f"{path}:{n}") for n, line in numbered if line and not line.lstrip().startswith("--")]


def linked(libraries: Sequence[Line], script: Sequence[Line]) -> list[Line]:
    """The script after as much of its libraries as it uses. Redis defines each function on every run.

    A library is a block that shows only what later files name, since Lua allows 200 locals at a time.
    """
    kept, named = list(script), _names(script)
    for path, lines in groupby(reversed(libraries), lambda line: line.place.partition(":")[0]):
        outside, shown, body = set(named), list[str](), list[Line]()
        for first, *rest in reversed(list(_blocks([*lines][::-1]))):
            declared = _LOCAL.match(first.code)
            names = declared[2].split(", ") if declared else []
            if declared and declared[1] and declared[2] not in named:
                continue
            named |= _names([first, *rest])
            if declared and outside.intersection(names):
                shown += names
                is_bare = declared.end() == len(first.code)
                first = first._replace(code="" if is_bare else first.code.removeprefix("local "))
            body[:0] = [first, *rest]
        opening = f"local {', '.join(shown)} do" if shown else "do"
        kept[:0] = [Line(opening, f"{path}:1"), *body, Line("end", f"{path}:1")]
    return kept


def _names(lines: Sequence[Line]) -> set[str]:
    # One dot or a colon begins a field's name. Two dots join strings.
    return {name for line in lines for name in re.findall(r"(?<![\w:])(?<![^.]\.)\w+", line.code)}


def _blocks(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Each outermost function, and each other line by itself."""
    block: list[Line] = []
    for line in lines:
        block.append(line)
        if not block[0].code.startswith("local function ") or line.code == "end":
            yield block
            block = []
    if block:
        raise SyntaxError(f"{block[0].place}: end this function with `end` on a line of its own")


def source(lines: Sequence[Line], constants: Mapping[str, Mapping[str, object]]) -> bytes:
    """The script as it is sent, with each `Table.name` of `constants` filled in."""

    def fill(line: Line) -> str:
        try:
            return pattern.sub(lambda found: repr(constants[found[1]][found[2]]), line.code.strip())
        except KeyError as error:
            raise SyntaxError(f"{line.place}: there is no constant {error}") from None

    pattern = re.compile(rf"\b({'|'.join(constants)})\.(\w+)")
    return "\n".join(map(fill, lines)).encode()
