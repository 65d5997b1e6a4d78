"""`demo`: a small fleet uses all five kinds of memory. Every outcome shown is the store's own answer."""

import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fleetlore.cli.common import client, command
from fleetlore.cli.terminal import counted, say
from fleetlore.errors import CapReached, ConsentRequired, FleetloreError, NotALearning, PartitionClosed

if TYPE_CHECKING:
    from fleetlore.client.memory import Memory
    from fleetlore.models import Hit
    from fleetlore.store.connection import Store

_WIDTH = 96


@command(())
async def demo() -> None:
    """Watch a small fleet at work, on a throwaway store."""
    from fleetlore.cli.runtime import open_store
    from fleetlore.contract.settings import Settings
    from fleetlore.store.programs import find_server

    is_fake = find_server() is None
    with tempfile.TemporaryDirectory(prefix="fleetlore-demo-") as folder:
        # The defaults alone: no variable may point the demo at real data.
        throwaway = Settings.model_construct(data_dir=Path(folder))
        async with open_store(throwaway, ephemeral=is_fake) as store:
            where = "fakeredis, since no Redis server is installed" if is_fake else "a throwaway Redis"
            say(f"Three agents (scout, builder and helper) share one memory, on {where}.")
            fleet = client(throwaway, store, "cli")
            scout, builder, helper = (fleet.using(agent_id=name) for name in ("scout", "builder", "helper"))
            await _learnings(scout)
            await _journal(scout, builder)
            await _facts(scout, builder)
            await _checkpoints(helper.using(user_id="customer-7"))
            await _partitions(builder, store)
    say("\nNothing was kept. Next, try:", bold=True)
    say('fleetlore remember "The staging database is in Oslo"\nfleetlore recall staging', indent=2)
    say("fleetlore serve", indent=2)


async def _learnings(scout: "Memory") -> None:
    _chapter("1. Learnings: one agent's rules, capped and kept clean")
    cap = (await scout.configure(learnings_cap=2)).learnings_cap
    _act("admin", f"sets the cap to {cap} learnings an agent")
    for rule in (
        "Always page through list endpoints: they stop at 100 rows",
        "Mar 3 sweep: nothing new",
        "Retry a 429 only after the time in Retry-After",
        "Never trust a cached price that is older than a day",
    ):
        _act("scout", f'learns "{rule}"')
        with _showing(NotALearning, CapReached):
            _outcome(f"stored, {(await scout.append_learning(learnings=[rule])).count} of {cap}")


async def _journal(scout: "Memory", builder: "Memory") -> None:
    _chapter("2. Journal: repeats merge, and texts that disagree stay apart")
    for name, agent, text, tag in (
        ("scout", scout, "Nightly import timed out after 30 seconds", "import"),
        ("builder", builder, "nightly import timed out after 30 secnds!", "on-call"),
        ("builder", builder, "Nightly import timed out after 300 seconds", "import"),
    ):
        _act(name, f'logs "{text}"')
        _outcome((await agent.append_journal(text, [tag], wait=True)).status)
    _act("scout", "reads the journal")
    for entry in reversed((await scout.recall(kinds=["journal"])).hits):
        _outcome(f"{entry.count}× {entry.text} ({', '.join(entry.agents or ())}; {', '.join(entry.tags)})")


async def _facts(scout: "Memory", builder: "Memory") -> None:
    _chapter("3. Facts: recall learns from how runs ended")
    for text in (
        "Fix a stuck deploy by clearing the cache",
        "A stuck deploy often waits on an old migration lock",
    ):
        _act("scout", f'remembers "{text}"')
        await scout.remember(text)
    query = "fix stuck deploy"
    _act("builder", f'recalls "{query}"')
    first, second = _ranking((await builder.recall(query, kinds=["fact"])).hits)
    _act("builder", "tries each in three named runs, deploy-1 to deploy-6")
    tried = {f"deploy-{number}": tip.id for number, tip in enumerate([first, second] * 3, 1)}
    for run in tried:
        await builder.recall(query, kinds=["fact"], run=run)
    _act("CI", "later reports each run by its name, with the tip that it used: only the second worked")
    for run, tip in tried.items():
        await builder.using(agent_id="ci").report_outcome(run, tip == second.id, used=[tip])
    impact = await builder.impact()
    _outcome(f"{counted(impact.reported, 'run')} reported, {impact.success:.0%} successful")
    _act("scout", f'recalls "{query}"')
    _ranking((await scout.recall(query, kinds=["fact"])).hits)


async def _checkpoints(helper: "Memory") -> None:
    _chapter("4. Checkpoints: a person's logbook, under their consent")

    async def save_unasked() -> None:
        _act("helper", 'saves, unasked, "Chose the yearly plan"')
        with _showing(ConsentRequired):
            saved = await helper.append_checkpoint(
                "Billing", "Chose the yearly plan.", "normal", "billing-1", log_entry="decision"
            )
            _outcome(f'{saved.status} as "{saved.title}", under {saved.topic}')

    await save_unasked()
    _act(
        "person", f"turns automatic saving {(await helper.set_consent('customer-7', 'on')).automatic_saving}"
    )
    await save_unasked()


async def _partitions(builder: "Memory", store: "Store") -> None:
    from fleetlore.upkeep.tasks import drain

    _chapter("5. Partitions: scratch memory that goes away")
    for text in ("The test card ends in 4242", "The test account is on the trial plan"):
        _act("builder", f'notes in ticket-81 "{text}"')
        await builder.remember_in_partition("ticket-81", text)
    _act("builder", "closes ticket-81")
    receipt = await builder.close_partition("ticket-81")
    left = (await builder.recall(kinds=["partition"], partitions=["ticket-81"])).hits
    _outcome(f"{counted(receipt.erased, 'record')} erased, {len(left)} to recall; receipt {receipt.status}")
    _act("worker", "removes every trace")
    await drain(store)
    tombstones = counted(len((await builder.tombstones("ticket-81")).tombstones), "tombstone")
    _outcome(f"receipt {(await builder.get_receipt(receipt.receipt_id)).status}; {tombstones}, without text")
    _act("builder", "writes to ticket-81 too late")
    with _showing(PartitionClosed):
        _outcome(f"stored as {(await builder.remember_in_partition('ticket-81', 'One more note')).id}")


def _chapter(title: str) -> None:
    say(f"\n{title}", bold=True)


def _act(who: str, what: str) -> None:
    say(f"{who:<8} {what}", indent=2)


def _outcome(text: str, colour: str = "green") -> None:
    say(textwrap.fill(text, _WIDTH - 11, initial_indent="→ ", subsequent_indent="  "), indent=11, fg=colour)


def _ranking(hits: Sequence["Hit"]) -> Sequence["Hit"]:
    for hit in hits:
        _outcome(f"{hit.score:.2f}  {hit.text} (credit factor {hit.credit_factor:.2f})")
    return hits


@contextmanager
def _showing(*refusals: type[FleetloreError]) -> Iterator[None]:
    try:
        yield
    except refusals as error:
        _outcome(f"refused ({error.code}): {error.message}", "yellow")
