"""Who is calling, what they may reach, and how their write is made to happen once."""

from dataclasses import dataclass
from typing import Any, Literal

from fleetlore.errors import CapReached, Forbidden, IdempotencyConflict, InvalidArgument
from fleetlore.store.keys import escape
from fleetlore.store.scripts import Argument, Lazy, Script
from fleetlore.store.space import Refusal, Space, checked

Role = Literal["reader", "agent", "admin"]
ROLES: tuple[Role, ...] = ("reader", "agent", "admin")


@dataclass(frozen=True, slots=True)
class Grant:
    """What a token allows. `space` is a name, or a prefix followed by `*`."""

    token_id: str
    role: Role
    space: str
    agent_id: str | None = None
    user_id: str | None = None

    def covers(self, space: str) -> bool:
        return space.startswith(self.space[:-1]) if self.space.endswith("*") else space == self.space


@dataclass(frozen=True, slots=True)
class Caller:
    """Who calls, as their interface knows them. With no grant they are trusted."""

    agent_id: str | None = None
    user_id: str | None = None
    interface: str = "python"
    grant: Grant | None = None
    call_id: str | None = None  # the same on each retry of a remote call that has no key of its own
    queued_at: int | None = None  # for a job: when it was submitted, in microseconds

    def agent(self, named: int | str | None = None) -> str | None:
        """The agent that a call acts as."""
        bound = self.grant.agent_id if self.grant else None
        return _bind(bound, self.agent_id if named is None else str(named), "agent_id")

    def owner(self, named: int | str | None) -> str:
        if (agent := self.agent(named)) is None:
            raise InvalidArgument("agent_id: name the agent, here or when you connect.")
        return agent

    def user(self, named: int | str | None = None) -> str:
        """The person whose logbook a call reaches."""
        bound = self.grant.user_id if self.grant else None
        return _bind(bound, self.user_id if named is None else str(named), "user_id") or "default"

    @property
    def reach(self) -> tuple[str, str]:
        """The agent and user that the token is bound to, as scripts take them."""
        if self.grant is None:
            return "", ""
        return escape(self.grant.agent_id or ""), escape(self.grant.user_id or "")

    @property
    def own_only(self) -> bool:
        """Whether they may erase only what they wrote or opened."""
        return self.grant is not None and self.grant.role != "admin"

    def require_unbound(self) -> None:
        if any(self.reach):
            raise Forbidden("This concerns the whole space. Use an admin token bound to no agent or user.")


def _bind(bound: str | None, named: str | None, argument: str) -> str | None:
    if bound is not None and named is not None and named != bound:
        raise Forbidden(f"{argument}: this token is bound to {bound!r}. Leave {argument} out.")
    return bound or named


class Call:
    """One run of one operation."""

    __slots__ = ("caller", "once", "replayed", "space")

    def __init__(self, space: Space, caller: Caller, once: tuple[Argument, Argument]) -> None:
        self.space = space
        self.caller = caller
        self.once = once
        self.replayed = False

    async def write(self, script: Script, *arguments: Lazy) -> list[str]:
        """Runs the operation's write, at most once, and gives the words of its reply."""
        try:
            reply = checked(await self._send(script, (*self.once, *arguments)))
        except Refusal as refusal:
            if refusal.reason == "idempotency":
                raise IdempotencyConflict(
                    "This idempotency_key was used with other arguments. Use a new key for a new write."
                ) from None
            if refusal.reason == "quota":
                raise CapReached(
                    "The space holds as many records as its record_quota allows. Forget some, or raise it."
                ) from None
            raise
        self.replayed = reply[:1] == b"=" and self.once[1] != ""
        words: list[str] = reply[1:].decode().split(" ")
        return words

    def _send(self, script: Script, arguments: tuple[Lazy, ...]) -> Any:
        return self.space.store.run(self.space.root, script, arguments, True)
