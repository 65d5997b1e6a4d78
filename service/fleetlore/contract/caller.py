"""Who is calling, and what their token allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fleetlore.contract.errors import Forbidden, InvalidArgument

Role = Literal["reader", "agent", "admin"]
ROLES: tuple[Role, ...] = ("reader", "agent", "admin")


@dataclass(frozen=True, slots=True)
class Grant:
    """What a token allows. Each of its spaces is a name, or a prefix followed by `*`."""

    token_id: str
    role: Role
    spaces: tuple[str, ...]
    agent_id: str | None = None
    user_id: str | None = None
    read_spaces: tuple[str, ...] = ()  # in these, its role is `reader`

    def role_in(self, space: str) -> Role | None:
        """The pattern that fits it most closely decides. Of two that are alike, the reader's does."""
        own, read = _fit(space, self.spaces), _fit(space, self.read_spaces)
        return self.role if own > read else "reader" if read else None

    def covers(self, space: str) -> bool:
        """Whether it may at least read the space."""
        return self.role_in(space) is not None


def _fit(space: str, patterns: tuple[str, ...]) -> int:
    """0 if none covers the space. Its name fits best, and then the longest prefix."""
    if space in patterns and not space.endswith("*"):
        return len(space) + 2
    return max([len(p) for p in patterns if p.endswith("*") and space.startswith(p[:-1])], default=0)


@dataclass(frozen=True, slots=True)
class Caller:
    """Who calls, as their interface knows them. With no grant they are trusted."""

    agent_id: str | None = None
    user_id: str | None = None
    interface: str = "python"
    grant: Grant | None = None
    call_id: str | None = None  # the same on each retry of a remote call that has no key of its own
    queued_at: int | None = None  # for a job: when it was submitted, in microseconds
    is_confined: bool = False
    run: str | None = None  # of the reads that name none
    read_spaces: tuple[str, ...] = ()  # those that a confined caller without a token may add to a read

    def confined(self, read_spaces: Sequence[str] = ()) -> "Caller":
        """As an agent's token that is bound to whom they say they are, or to nobody if they name none."""
        grant = self.grant or Grant("", "agent", ("*",))
        role = min(grant.role, "agent", key=ROLES.index)
        grant = replace(grant, role=role, agent_id=self.agent(), user_id=self.user())
        named = self.read_spaces if self.grant else tuple(read_spaces)
        return replace(self, grant=grant, is_confined=True, read_spaces=named)

    def agent(self, named: int | str | None = None) -> str | None:
        """The agent that a call acts as."""
        return self._bind("agent", self.grant.agent_id if self.grant else None, self.agent_id, named)

    def owner(self, named: int | str | None) -> str:
        if (agent := self.agent(named)) is None:
            raise InvalidArgument("agent_id: name the agent, here or when you connect.")
        return agent

    def user(self, named: int | str | None = None) -> str | None:
        """The person whose logbook a call reaches. A call that names nobody reaches none."""
        return self._bind("user", self.grant.user_id if self.grant else None, self.user_id, named)

    def person(self, named: int | str | None) -> str:
        if (user := self.user(named)) is None:
            advice = (
                "this connection names none" if self.is_confined else "name one, here or when you connect"
            )
            raise InvalidArgument(f"user_id: each logbook belongs to one user, and {advice}.")
        return user

    @property
    def own_only(self) -> bool:
        """Whether they may erase only what they wrote or opened."""
        return self.grant is not None and self.grant.role != "admin"

    @property
    def is_bound(self) -> bool:
        """Whether their token is for one agent or one user."""
        return self.grant is not None and bool(self.grant.agent_id or self.grant.user_id)

    def within(self, space: str) -> "Caller":
        """With the role that their token has in that space."""
        if not self.grant or (role := self.grant.role_in(space)) == self.grant.role or role is None:
            return self
        return replace(self, grant=replace(self.grant, role=role))

    def may_add(self, space: str) -> bool:
        """Whether a read may add another space to their own.

        A model that is confined to one customer's space must not name the next one's, so a prefix that lets
        its host choose among spaces gives it none of them.
        """
        if self.grant is None:
            return True
        if self.is_confined:
            return space in self.grant.spaces or _fit(space, self.grant.read_spaces + self.read_spaces) > 0
        return self.grant.covers(space)

    def require_unbound(self) -> None:
        if self.is_bound:
            raise Forbidden("This concerns the whole space. Use an admin token bound to no agent or user.")

    def _bind(self, what: str, bound: str | None, usual: str | None, named: int | str | None) -> str | None:
        wanted = usual if named is None else str(named)
        if wanted is not None and bound is not None and wanted != bound:
            raise Forbidden(f"{what}_id: this caller is bound to {bound!r}. Leave {what}_id out.")
        if wanted is not None and bound is None and self.is_confined:
            raise Forbidden(
                f"{what}_id: this connection names no {what}, and may act for none. Leave it out."
            )
        return bound or wanted
