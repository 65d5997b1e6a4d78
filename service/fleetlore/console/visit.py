"""One admitted request: who is looking, at which space, and what they can be offered."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from starlette.responses import Response

from fleetlore.console.cookies import Cookies
from fleetlore.console.places import Detour, path_of, within
from fleetlore.console.render import redirect, render
from fleetlore.contract.caller import Caller
from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import Forbidden, InvalidArgument, NotFound, TooLarge
from fleetlore.memory import run
from fleetlore.memory.call import Call, Once
from fleetlore.memory.running import perform, prepare
from fleetlore.models import Record
from fleetlore.server.metrics import observe
from fleetlore.store.address import Address
from fleetlore.store.lists import Rules
from fleetlore.store.scopes import Reach
from fleetlore.store.space import Space
from fleetlore.store.windows import LATEST

if TYPE_CHECKING:
    from fleetlore.console.notices import Notice

_TYPED_BYTES = 1000  # nginx takes 4 KiB of headers in an answer, with the address of a redirect and cookies


@dataclass
class Visit:
    space: Space
    rules: Rules
    caller: Caller
    queue: Address | None
    address: str
    query: Mapping[str, str]
    form: Mapping[str, str] | None  # None unless the request is a POST
    referrer: str | None  # the page of the console that led here
    cookies: Cookies
    notice: "Notice | None" = None

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.rules.policy.timezone)

    @property
    def reach(self) -> Reach:
        return Call(self.space, self.caller, Once("")).reach

    async def run(self, operation: str, /, **arguments: Any) -> Any:
        with observe(operation, "console"):
            return await run(OPERATIONS[operation], self.space, self.caller, arguments)

    async def write(self, operation: str, /, **arguments: Any) -> Any:
        """Each form carries an idempotency key, so a double click acts once, and succeeds twice."""
        return await self.run(operation, **arguments, idempotency_key=(self.form or {}).get("once"))

    async def write_as_of(self, time: int, operation: str, /, **arguments: Any) -> Any:
        """As a job of that time would, but past every fence: the person asks for it now."""
        given = arguments | {"idempotency_key": (self.form or {}).get("once")}
        with observe(operation, "console"):
            call, arguments = prepare(OPERATIONS[operation], self.space, self.caller, given)
            call.once = call.once._replace(job=f"{time} {LATEST}")
            return await perform(OPERATIONS[operation], call, arguments)

    def can(self, operation: str) -> bool:
        """Whether this token may do that in this space. Every control that is offered asks here."""
        try:
            if self.caller.grant:
                OPERATIONS[operation].authorize(self.caller.grant, self.space.name)
        except Forbidden:
            return False
        return True

    def governs(self, operation: str) -> bool:
        """For what concerns the whole space."""
        return self.can(operation) and not self.caller.own_only and not self.caller.is_bound

    def can_erase(self, operation: str, *owners: str | None) -> bool:
        """For what an agent's token may do only to its own."""
        return self.can(operation) and (not self.caller.own_only or self.caller.agent() in owners)

    def can_change(self, operation: str, record: Record) -> bool:
        return self.can_erase(operation, *([] if record.team else [record.agent_id]))

    def can_retract(self, grader: str | None) -> bool:
        return self.can_erase("retract", grader) and self.reaches(grader)

    def reaches(self, agent: str | None) -> bool:
        grant = self.caller.grant
        return not (grant and grant.agent_id) or grant.agent_id == agent

    def require(self, operation: str) -> None:
        if not self.can(operation):
            raise Forbidden(
                f"This needs a token with the {OPERATIONS[operation].role} role that may write to this space."
            )

    def try_trimmed(self) -> None:
        """For when nothing was found: spaces around a typed name are then a slip of the hand."""
        trimmed = {name: text.strip() for name, text in self.query.items() if name not in ("space", "cursor")}
        if any(text != self.query[name] for name, text in trimmed.items()):
            raise Detour(redirect(self.here(**trimmed)))

    def required(self, name: str) -> str:
        if not (value := self.query.get(name)):
            raise InvalidArgument(f"The address lacks its “{name}”.")
        return value

    def seal(self, **texts: str | None) -> str:
        """Users' text, for the parameter `q` of an address."""
        return self.cookies.seal({name: text for name, text in texts.items() if text})

    def seal_typed(self, **texts: str) -> str:
        if sum(len(text.encode()) for text in texts.values()) > _TYPED_BYTES:
            raise TooLarge(f"The console takes up to {_TYPED_BYTES:,} bytes of text here. Use fewer words.")
        return self.seal(**texts)

    def unsealed(self) -> dict[str, str]:
        if not isinstance(texts := self.cookies.open(self.required("q")), dict):
            raise NotFound(
                "The words in this address can be read only by the browser that sent them, "
                "until it signs out or is closed. Enter them again."
            )
        return texts

    def url(self, page: str, /, **query: object) -> str:
        """A link that stays in this space. Names travel percent-encoded, so each arrives as it is."""
        named = {"space": self.space.name, **query}
        return f"{path_of(page)}?{urlencode({k: v for k, v in named.items() if v is not None})}"

    def here(self, **changes: object) -> str:
        named = {**self.query, "space": self.space.name, **changes}
        return f"{self.address.partition('?')[0]}?{urlencode({k: v for k, v in named.items() if v})}"

    def back(self, default: str) -> str:
        """The page that an action was begun on."""
        named = (self.form or {}).get("back") or self.query.get("back")
        return within(named) or self.referrer or default

    def show(self, template: str, /, status: int = 200, **context: Any) -> Response:
        return render(template, status, visit=self, **context)
