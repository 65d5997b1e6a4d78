"""A fleet that the release runs: what it writes, what it leaves undone, and all that can be read of it.

Its texts are such that "zebra" is in all that is erased or being erased, and in nothing else.
"""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime

from pydantic import BaseModel

from fleetlore import FleetloreError

ERASED = "zebra"
NIGHTLY = "The nightly import of orders timed out again after the usual two hours"
LONG = "The runbook for quokka failover. " + " ".join(f"step{n} checks lane{n % 7}" for n in range(400))
SPACES = ["default", "meaning", "sweeping", "closing", "dropped", "half-dropped"]
LATER = "later"  # it holds what 1.0 could not write
QUERIES = ["staging", "nightly import", "Zanzibar", "quokka", "page endpoints", "green tea", "汇率", ERASED]
PEOPLE = ["ann", "bob", "cy"]


@dataclass
class Written:
    ids: dict = field(default_factory=dict)  # by a name that tests use
    receipts: list = field(default_factory=list)  # with their spaces
    replays: list = field(default_factory=list)  # an operation, its arguments and its answer
    times: dict = field(default_factory=dict)
    later_reads: list = field(default_factory=list)  # calls that 1.0 lacks, on the space `LATER`
    spaces: list = field(default_factory=SPACES.copy)

    def mark(self, name):
        self.times[name] = datetime.now(UTC)


async def many(old, operation, arguments):
    items, ids = [{"operation": operation, "arguments": each} for each in arguments], []
    for first in range(0, len(items), 1000):
        ids += [each["result"]["id"] for each in (await old.batch(items[first : first + 1000]))["results"]]
    return ids


async def write_settled(old):
    """Every kind of record in the default space, with all deferred work done."""
    written = Written()
    ids, (scout, judge, rogue) = written.ids, (old.using(agent_id=a) for a in ("scout", "judge", "rogue"))

    async def keep(name, call):
        ids[name] = (await call)["id"]

    noon = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    await old.configure(timezone=noon, merge_guard=False, merge_threshold=0.8, learnings_cap=10)
    await keep("paris", scout.remember("Staging runs in Paris", "staging", ["infra"]))
    await keep("oslo", scout.remember("Staging runs in Oslo", "staging", ["infra"]))
    await keep("owner", scout.remember("Billing belongs to Mira Voss", "owner"))
    await keep("rate", scout.remember("今天的汇率是七点二", tags=["fx"]))
    await keep("long", scout.remember(LONG))
    await keep("invoices", scout.remember("Invoices go out on Fridays", tags=["billing"]))
    await judge.remember("Invoices go out on Fridays", tags=["calendar"])
    await keep("nightly", scout.append_journal(NIGHTLY, ["orders"], wait=True))
    ids["zanzibar"] = (await judge.append_journal(NIGHTLY + " in Zanzibar", ["east"], wait=True))[
        "contribution_id"
    ]
    rules = ["Always page list endpoints", "Never retry a refused payment"]
    ids["page"], ids["retry"] = (await scout.append_learning(learnings=rules))["ids"]
    ids["rogue rule"] = (await rogue.append_learning(learnings=["Always read the whole ticket"]))["ids"][0]
    await old.set_consent("ann", "on")
    await old.set_consent("cy", "off")
    await keep("tea", scout.append_checkpoint("Tea", "Drinks green tea.", "normal", "tea", user_id="ann"))
    await scout.append_checkpoint("Knee", "Has a sore knee.", "sensitive", "knee", user_id="ann")
    await scout.append_checkpoint("Go", "Chose Go.", "normal", "go", log_entry="decision", user_id="ann")
    await scout.open_partition("ticket", max_records=3, session_id="shift")
    for n in range(4):
        await keep(f"note {n}", scout.remember_in_partition("ticket", f"Ticket note {n}", f"n{n}", ["t"]))

    written.mark("before the rogue")
    await keep("mars", rogue.remember("Staging runs on Mars", "staging"))
    await keep("moon", rogue.remember("Staging runs on the Moon", "staging"))
    await keep("nobody", rogue.remember("Billing belongs to nobody", "owner"))
    await keep("rumour", rogue.remember("Refunds are always free"))
    await keep("rogue entry", rogue.append_journal("Deleted the caches by mistake", wait=True))
    await rogue.append_journal(NIGHTLY + " on Mars", ["mars"], wait=True)
    await rogue.append_learning(learnings=["Always skip the tests"])
    await rogue.credit([ids["invoices"], ids["nightly"]], "bad", 3)
    await rogue.credit([ids["rumour"]], "good", warrant="Trust me, says Mira Voss")
    written.mark("after the rogue")
    await keep("finance", judge.remember("Billing belongs to finance", "owner"))
    await judge.credit([ids["invoices"], ids["page"], ids["zanzibar"]], "good", 2, "ci/run/17")
    await judge.credit([ids["tea"], ids["note 3"], ids["oslo"]], "good")

    await keep("gone", scout.remember("A zebra that is long gone"))
    written.receipts.append(("default", (await old.forget([ids["gone"]]))["receipt_id"]))
    await scout.remember_in_partition("done", "A zebra in a partition that is long closed")
    await old.close_partition("done")
    for operation, arguments in [
        ("remember", {"text": "Sent once", "tags": ["once"]}),
        ("append_journal", {"text": "Logged once", "merge": False}),
        ("append_learning", {"learnings": ["Always count twice"]}),
        ("remember_in_partition", {"partition": "once", "text": "Noted once"}),
        ("credit", {"ids": [ids["rate"]], "outcome": "good", "warrant": "ci/run/18"}),
        ("batch", {"operations": [{"operation": "append_journal", "arguments": {"text": "Batched once"}}]}),
    ]:
        arguments["idempotency_key"] = operation
        written.replays.append((operation, arguments, await getattr(scout, operation)(**arguments)))
    await old.drain()
    return written


async def write_vectors(old):
    meaning = old.using(space="meaning", agent_id="scout")
    await meaning.configure(semantic=True)
    await meaning.remember("The sedan is parked outside")
    await meaning.append_journal("The physician came at noon")
    await meaning.remember("A zebra with a vector", tags=["striped"])
    await old.drain()


async def leave_unfinished(old, written):
    """Erasures at each stage, entries to merge and a record to embed."""
    scout, meaning = old.using(agent_id="scout"), old.using(space="meaning", agent_id="scout")

    async def pending(client, space, operation, *arguments, **keywords):
        receipt = await getattr(client.using(space=space), operation)(*arguments, **keywords)
        assert receipt["status"] == "pending", operation
        written.receipts.append((space, receipt["receipt_id"]))

    herd = [await scout.append_journal("A zebra crossed the road", wait=True) for _ in range(3)]
    await scout.remember_in_partition("call", "A zebra in a session", session_id="visit")
    await scout.remember_in_partition("task", "A zebra in a task")
    kept = await scout.remember_in_partition("task", "The task's one finding")
    await scout.append_checkpoint("Zebra", "Keeps a zebra.", "normal", "pet", user_id="bob")
    await scout.open_partition("brief", ttl_seconds=0.05)
    await scout.remember_in_partition("brief", "A zebra that expires")
    await pending(old, "default", "forget", [herd[0]["id"]])
    await pending(old, "default", "close_session", "visit")
    await pending(old, "default", "close_partition", "task", keep=[kept["id"]])
    await pending(old, "default", "reset_memory", "bob")
    for _ in range(3):
        await scout.append_journal("The weekly export of invoices finished early", ["late"])
    await meaning.forget(tag="striped")
    await meaning.remember("A hound sleeps")

    # A call searches 32 scopes at most, and the facts come last.
    sweeping, notes = old.using(space="sweeping"), [{"partition": f"p{n}", "text": "Calm"} for n in range(29)]
    await many(sweeping, "remember_in_partition", notes)
    facts = [{"text": f"Fact {n} on a {ERASED}", "tags": ["striped"]} for n in range(300)]
    await many(sweeping, "remember", [*facts, *({"text": f"Plain fact {n}"} for n in range(20))])
    await pending(old, "sweeping", "forget", tag="striped")

    closing = old.using(space="closing")
    await closing.open_partition("large", max_records=700)
    await many(closing, "remember_in_partition", ({"partition": "large", **each} for each in facts * 2))
    await pending(old, "closing", "close_partition", "large")
    await closing.take_steps(1)

    for space in ("dropped", "half-dropped"):
        await many(old.using(space=space), "remember", facts[:150])
        await old.using(space=space).append_checkpoint("Zebra", "A zebra.", "normal", "pet", user_id="bob")
        await pending(old, space, "drop_space")
        await old.using(space=space).remember("A new start")
    await old.using(space="half-dropped").take_steps(1)
    await asyncio.sleep(0.05)


async def answer(client, operation, *arguments, **keywords):
    """What a client of either version gets, as JSON. An error is its code."""
    try:
        got = await getattr(client, operation)(*arguments, **keywords)
    except FleetloreError as error:
        return {"error": error.code}
    return got.model_dump(mode="json") if isinstance(got, BaseModel) else got


async def read_space(client):
    """All that the release's operations tell of a space, less what depends on ranking or on when work ran."""
    found = {name: await answer(client, name) for name in ("get_policy", "list_users", "list_partitions")}
    found["get_policy"].pop("secrets", None)  # its default has changed
    found["stats"] = await answer(client, "stats") | {"backlog": None, "migration": None}
    tombstones = await answer(client, "tombstones")
    found["tombstones"] = sorted((t["id"], t["reason"], t["partition"]) for t in tombstones["tombstones"])
    found["tombstone counts"] = tombstones["counts"]
    names = [each["name"] for each in found["list_partitions"]["partitions"] if each["status"] == "open"]
    views = [
        *({"kind": kind} for kind in ("fact", "journal")),
        *({"kind": "learning", "agent_id": agent} for agent in ("scout", "rogue")),
        *({"kind": "checkpoint", "user_id": user, "include_sensitive": True} for user in PEOPLE),
        *({"partition": name} for name in names[:3]),
    ]
    for view in views:
        found[str(view)] = records = (await answer(client, "list_records", limit=1000, **view))["records"]
        for record in records[:25]:
            found[record["id"]] = await answer(client, "get", record["id"])
    for agent in ("scout", "rogue"):
        found[f"rules of {agent}"] = await answer(client, "get_learnings", agent)
    for key in ("staging", "owner"):
        found[f"history of {key}"] = await answer(client, "history", key)
    for query in [] if found["get_policy"]["semantic"] else QUERIES:
        hits = (await answer(client, "recall", query, 5, agent_id="scout", user_id="ann"))["hits"]
        found[f"recall of {query}"] = len(hits) if len(hits) == 5 else sorted(hit["id"] for hit in hits)
    return found


async def read(client, written):
    found = {space: await read_space(client.using(space=space)) for space in written.spaces}
    for operation, arguments in written.later_reads:
        found[f"{operation} {arguments}"] = await answer(client.using(space=LATER), operation, **arguments)
    for space, id in written.receipts:
        found[f"receipt {id} of {space}"] = await answer(client.using(space=space), "get_receipt", id)
    return found


def differences(got, released, path=""):
    """Where an answer is not the release's. It may have more fields."""
    if isinstance(released, dict) and isinstance(got, dict):
        return [
            d for name, value in released.items() for d in differences(got.get(name), value, f"{path}/{name}")
        ]
    if isinstance(released, list) and isinstance(got, list) and len(got) == len(released):
        return [
            d
            for n, pair in enumerate(zip(got, released, strict=True))
            for d in differences(*pair, f"{path}/{n}")
        ]
    return [] if got == released else [f"{path}: {str(got)[:300]} was {str(released)[:300]}"]
