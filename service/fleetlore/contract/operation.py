"""Declares an operation once. Its signature is its schema, over every interface."""

import inspect
import json
from collections.abc import Callable, Coroutine, Mapping
from functools import cached_property, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, Self, TypeVar, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from fleetlore.contract.caller import ROLES, Grant, Role
from fleetlore.contract.errors import FleetloreError, Forbidden, InvalidArgument, NotFound, TooLarge

P = ParamSpec("P")
R = TypeVar("R", bound=BaseModel)
Declaration = Callable[Concatenate[Any, P], R]

OPERATIONS: dict[str, "Operation[..., Any]"] = {}


class Written(BaseModel):
    """The result of a write. `replayed` says that its idempotency key had been used, and nothing changed."""

    replayed: bool = False


class Screened(Written):
    """The result of a write that stores text. Giving one is what has an operation screened for secrets."""

    warnings: list[str] = Field(default_factory=list)


class _Async(Protocol):
    def _invoke(
        self, operation: "Operation[..., R]", arguments: dict[str, Any]
    ) -> Coroutine[Any, Any, R]: ...


class _Sync(Protocol):
    def _invoke_blocking(self, operation: "Operation[..., R]", arguments: dict[str, Any]) -> R: ...


class Operation(Generic[P, R]):
    """One operation: its arguments, result and access rule. On a client it is a method."""

    def __init__(self, declaration: Declaration[P, R], role: Role) -> None:
        self.declaration = declaration
        self.name = declaration.__name__
        self.description = inspect.getdoc(declaration) or ""
        self.role = role
        signature = inspect.signature(declaration)
        self.signature = signature.replace(parameters=list(signature.parameters.values())[1:])
        self.result: type[R] = signature.return_annotation
        self.writes = "idempotency_key" in signature.parameters
        self.is_screened = issubclass(self.result, Screened)
        parameters = self.signature.parameters.values()
        self._positional = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]
        self._optional = {p.name for p in parameters if p.default is not p.empty}

    @cached_property
    def arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (p.annotation, ... if p.default is p.empty else p.default)
            for name, p in self.signature.parameters.items()
        }
        title = self.name.title().replace("_", "") + "Arguments"
        return create_model(title, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)

    def parse(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every argument, validated. None stands for an argument that was left out."""
        named = {k: v for k, v in given.items() if v is not None or k not in self._optional}
        try:
            parsed: BaseModel = self.arguments.__pydantic_validator__.validate_python(named)
        except ValidationError as error:
            raise explain(error, list(self.signature.parameters)) from None
        if bool in map(type, named.values()):  # pydantic would take true for 1
            for name, value in named.items():
                if type(value) is bool and type(getattr(parsed, name)) is not bool:
                    raise InvalidArgument(f"{name}: give a number, not true or false.")
        return vars(parsed)

    def authorize(self, grant: Grant, space: str) -> None:
        if (role := grant.role_in(space)) is None:
            names = grant.spaces + grant.read_spaces
            raise Forbidden(
                f"This token is for the space{'s' * (len(names) > 1)} {', '.join(map(repr, names))}."
            )
        if ROLES.index(role) < ROLES.index(self.role):
            here = " in this space" * (role != grant.role)
            raise Forbidden(f"{self.name} needs the {self.role} role, and this token's is {role}{here}.")

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: _Async, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, client: _Sync, owner: type) -> Callable[P, R]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self

        def blocking(*args: Any, **kwargs: Any) -> Any:
            return client._invoke_blocking(self, self.by_name(args, kwargs))

        async def awaitable(*args: Any, **kwargs: Any) -> Any:
            return await client._invoke(self, self.by_name(args, kwargs) if args else kwargs)

        method: Any = wraps(self.declaration)(awaitable if hasattr(client, "_invoke") else blocking)
        method.__signature__ = self.signature
        vars(client)[self.name] = method
        return method

    def by_name(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        count = len(args) + len(kwargs)
        kwargs.update(zip(self._positional, args))  # noqa: B905 - `strict` costs a microsecond a call
        if len(kwargs) < count:
            raise TypeError(f"{self.name}() got too many arguments, or one of them twice")
        return kwargs


def operation(role: Role) -> Callable[[Declaration[P, R]], Operation[P, R]]:
    """Declares an operation that tokens from `role` up may call. One that takes `idempotency_key` writes."""

    def declare(declaration: Declaration[P, R]) -> Operation[P, R]:
        declared: Operation[P, R] = Operation(declaration, role)
        OPERATIONS[declared.name] = declared
        return declared

    return declare


def loose_json(arguments: object) -> bytes:
    """Arguments that may not have been validated, as JSON: a lone surrogate or any object passes."""
    try:
        return json.dumps(arguments, default=repr, skipkeys=True).encode()
    except (RecursionError, ValueError):
        raise InvalidArgument("The arguments are nested too deeply, or hold too large a number.") from None


def find_operation(name: str) -> "Operation[..., Any]":
    if name not in OPERATIONS:
        raise NotFound(f"There is no operation {name[:60]!r}. Use one of: {', '.join(sorted(OPERATIONS))}.")
    return OPERATIONS[name]


def explain(error: ValidationError, known: list[str]) -> FleetloreError:
    """Names each bad argument and why, without quoting its value."""
    problems = error.errors(include_url=False, include_input=False, include_context=False)[:10]
    lines = []
    for problem in problems:
        where = ".".join(ascii(str(part))[1:-1][:60] for part in problem["loc"])
        why = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            why = "unknown argument" + (f" (known: {', '.join(known)})" if len(problem["loc"]) == 1 else "")
        elif problem["type"] == "string_unicode":
            why = "it is not valid Unicode (a lone surrogate?)"
        elif problem["type"] == "string_pattern_mismatch" and where == "cursor":
            why = "give the next_cursor of an earlier page, as it came"
        elif problem["type"] == "string_pattern_mismatch" and "languages" in problem["loc"]:
            why = "give a code of two small letters, such as en"
        lines.append(f"{where or 'arguments'}: {why}")
    too_large = any(problem["type"] in ("too_long", "string_too_long") for problem in problems)
    return (TooLarge if too_large else InvalidArgument)("; ".join(lines) + ".")
