"""The script loader, and the way that typed values travel to Lua and back."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest

import fleetlore
import fleetlore.cli.services
import fleetlore.console
import fleetlore.queue.claims
import fleetlore.server.tokens
import fleetlore.transfer.importing
import fleetlore.upkeep.doctor
from fleetlore.contract.caller import Caller
from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import FleetloreError
from fleetlore.memory.call import HANDLERS, Call, Once
from fleetlore.store import loader, scripts
from fleetlore.store.space import Space
from fleetlore.store.values import Escaped

PACKAGE = Path(fleetlore.__file__).parent


@pytest.fixture
def lua(monkeypatch):
    """Declares a script from a stub and its code. Keywords are libraries."""
    files, read = {}, loader.read
    monkeypatch.setattr(loader, "read", lambda path: files[path] if path in files else read(path))
    monkeypatch.setattr(scripts, "SCRIPTS", [])

    def declare(code, stub=None, sort="step", **libraries):
        def plain() -> bytes | None: ...

        files.update({f"store/lua/{name}.lua": text for name, text in libraries.items()} | {"try.lua": code})
        script = scripts.Script(stub or plain, sort)
        script.path = "try.lua"
        return script

    return declare


@pytest.fixture
def space(world):
    return Space(world.store, "default")


class Inner(NamedTuple):
    name: Escaped
    numbers: list[int]


class Outer(NamedTuple):
    text: str
    flag: bool
    maybe: int | None
    inner: Inner | None


@pytest.mark.parametrize(
    "value",
    [
        Outer("a b\n", True, 2**52, Inner("Å: {x}", [0, -3])),
        Outer("", False, None, None),
        Outer("0", False, 0, Inner(None, [])),
    ],
)
async def test_values_come_back_as_they_went(lua, space, value):
    def echo(before: int, given: list[Outer], after: str) -> tuple[int, list[Outer], str]: ...

    code = """
local echoed = {}
for i, it in ipairs(given) do
  local inner = it.inner and { it.inner.name, it.inner.numbers }
  echoed[i] = { it.text, bit_of(it.flag), it.maybe or false, inner or false }
end
return { before + 1, echoed, after }"""
    assert await space.run(lua(code, echo)(1, [value] * 2, after="end")) == (2, [value] * 2, "end")


def test_a_call_that_does_not_fit_the_stub_is_refused(lua):
    def stub(one: int, two: int) -> None: ...

    with pytest.raises(TypeError, match="two"):
        lua("", stub)(1)


@pytest.mark.parametrize(
    "use", ["'a'..f(1)", "'a' .. f(1)", "(f)(1)", "select(2, pcall(f, 1))", "({ g = f }).g(1)", "g()"]
)
async def test_a_function_is_kept_however_it_is_named(lua, space, use):
    library = "local function f(n)\n  return 'f' .. n\nend\nlocal function g()\n  return 'g'..f(1)\nend"
    assert (await space.run(lua(f"-- include: fg\nreturn {use}", fg=library)())).endswith(b"f1")


def test_a_function_that_nothing_calls_is_left_out(lua):
    library = "local function inner()\n  return 'needle'\nend\nlocal function outer()\n  return inner()\nend"
    script = lua("-- include: lib\n-- outer()\nlocal t = { }\nreturn t.outer or t:inner()", lib=library)
    assert b"needle" not in script.source


async def test_a_library_comes_once_and_before_those_that_need_it(lua, space):
    script = lua(
        "-- include: second first\nreturn trail",
        first="local trail = 'first'",
        second="-- include: first\ntrail = trail .. ' second'",
    )
    assert await space.run(script()) == b"first second"


def test_a_misspelt_constant_is_named_with_its_place(lua):
    with pytest.raises(SyntaxError, match=r"try\.lua:2: .*'idz'"):
        _ = lua("-- a comment\nreturn Key.idz").source


@pytest.mark.parametrize("sort", ["step", "grouped write"])
async def test_an_error_names_its_file_and_line(lua, space, sort):
    library = "-- A comment.\n\nlocal function broken()\n  return nil .. 'x'\nend"
    step = lua("-- include: lib\nreturn broken() .. ''", sort=sort, lib=library)()
    with pytest.raises(FleetloreError, match=r"store/lua/lib\.lua:4\b"):
        await (space.run(step) if sort == "step" else Call(space, Caller(), Once("key")).write(step))


async def test_a_command_that_fails_names_its_file_and_line(real_world):
    await real_world.store.command("", "SET", real_world.store.keys.root("default") + "0:ids", "not a hash")
    with pytest.raises(FleetloreError, match=r"store/lua/records\.lua:\d+"):
        await real_world.connect().get("anything")


def test_every_lua_file_is_part_of_a_script():
    used = {line.place.partition(":")[0] for script in scripts.SCRIPTS for line in script.lines}
    assert {str(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.lua")} <= used


def test_only_the_loaders_library_reads_argv():
    assert [path.name for path in PACKAGE.rglob("*.lua") if "ARGV" in path.read_text()] == ["arguments.lua"]


def test_no_argument_hides_a_librarys_name():
    for script in scripts.SCRIPTS:
        shared = loader.libraries(loader.includes(script.path), set())
        declared = (re.match(r"local (?:function )?([\w, ]+)", line.code) for line in shared)
        names = {name.strip() for found in declared if found for name in found[1].split(",")}
        assert not names & script.signature.parameters.keys(), script.path


async def test_redis_compiles_every_script(real_world):
    for script in scripts.SCRIPTS:
        assert await real_world.store.command("", "SCRIPT", "LOAD", script.source) == script.sha


async def test_libraries_may_have_more_locals_than_one_function_can(lua, space):
    def library(name):
        steps = "".join(
            f"local function {name}{i + 1}()\n  return {name}{i}() + 1\nend\n" for i in range(150)
        )
        return f"local start\nlocal function {name}0()\n  return start or 0\nend\n{steps}"

    script = lua(
        "-- include: a b\nstart = 1\nreturn tostring(a150() + b150())", a=library("a"), b=library("b")
    )
    assert await space.run(script()) == b"301"


def test_every_operation_has_a_handler():
    assert HANDLERS.keys() == OPERATIONS.keys()
