"""`forget` and `forget-user`. At a terminal they show what would go, and ask."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from fleetlore.cli import views
from fleetlore.cli.asking import DryRun, Yes, agree, should_ask, show_touched
from fleetlore.cli.common import CLIENT_FLAGS, AsJson, IdempotencyKey, command, open_memory
from fleetlore.cli.terminal import counted, print_json
from fleetlore.errors import InvalidArgument, NotFound

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.contract.settings import Settings
    from fleetlore.models import Forgotten

Mentioning = Annotated[
    list[str] | None, typer.Option(metavar="PHRASE", help="All that holds these whole words. Repeatable.")
]


@command(CLIENT_FLAGS)
async def forget(
    settings: "Settings",
    ids: Annotated[list[str] | None, typer.Argument(help="The records to erase.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Or all with this tag.")] = None,
    by_agent: Annotated[str | None, typer.Option(help="Or all that this agent wrote.")] = None,
    mentioning: Mentioning = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    idempotency_key: IdempotencyKey = None,
    as_json: AsJson = False,
) -> None:
    """Erase records for good."""
    # A repeated --tag narrows a recall. Taking only the last one here would erase more than was meant.
    if bool(ids) + len(tag or ()) + (by_agent is not None) + bool(mentioning) != 1:
        raise InvalidArgument("Say what to erase in one way: ids, one --tag, --by-agent or --mentioning.")
    async with open_memory(settings) as memory:
        erase = partial(
            memory.forget, ids, tag=tag[0] if tag else None, agent_id=by_agent, mentioning=mentioning
        )
        preview = await _ask(memory, erase, "") if should_ask(dry_run, yes, as_json) else None
        receipt = await erase(dry_run=dry_run, preview=preview, idempotency_key=idempotency_key)
        await _show(memory, receipt, as_json)
    if receipt.missing:
        raise NotFound(f"Not in the space {settings.space!r}: {', '.join(receipt.missing)}.")


@command(tuple(flag for flag in CLIENT_FLAGS if flag != "user_id"))
async def forget_user(
    memory: "Memory",
    user: Annotated[str, typer.Argument(help="The person's user id.")],
    mentioning: Mentioning = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    idempotency_key: IdempotencyKey = None,
    as_json: AsJson = False,
) -> None:
    """Erase a person: their logbook, consent and queries, and all that mentions them."""
    erase = partial(memory.forget_user, user, mentioning)
    asks = should_ask(dry_run, yes, as_json)
    preview = await _ask(memory, erase, f"the person {user!r} and ") if asks else None
    receipt = await erase(dry_run=dry_run, preview=preview, idempotency_key=idempotency_key)
    await _show(memory, receipt, as_json)


async def _ask(memory: "Memory", erase: Callable[..., Awaitable["Forgotten"]], whom: str) -> str | None:
    preview = await erase(dry_run=True)
    await agree(memory, preview.ids, f"Erase {whom}{counted(preview.erased, 'record')} for good?")
    return preview.preview


async def _show(memory: "Memory", receipt: "Forgotten", as_json: bool) -> None:
    # It may be pending only until the private Redis has rewritten its files, which `get_receipt` waits for.
    if receipt.status == "pending" and receipt.receipt_id:
        later = await memory.get_receipt(receipt.receipt_id)
        receipt.status, receipt.erased = later.status, later.erased
    if as_json:
        print_json(receipt)
    else:
        await show_touched(memory, receipt.ids)
        views.show_receipt(receipt)
