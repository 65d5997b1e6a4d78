"""A space with every kind of thing that a format holds. 1.1 runs this too, but for `write_format_3`."""

from datetime import UTC, datetime
from unittest.mock import patch

from fleetlore.memory.erasure import handlers as erasure
from fleetlore.memory.rollback import handlers as rollback
from tests.release import fleet
from tests.release.fleet import NIGHTLY

RUNS = ["cited", "reported", "open"]


class AsJson:
    """Today's client with the face of `released.Client`."""

    def __init__(self, world, **who):
        self._world, self._memory = world, world.connect(**who)

    def using(self, **who):
        return AsJson(self._world, **who)

    async def drain(self):
        await self._world.drain()

    def __getattr__(self, name):
        async def call(*arguments, **keywords):
            return (await getattr(self._memory, name)(*arguments, **keywords)).model_dump(mode="json")

        return call


async def write(world):
    """The default space, with no erasure left to do."""
    written = await fleet.write_settled(AsJson(world))
    ids, admin = written.ids, world.connect()
    scout, judge, rogue = (world.connect(agent_id=agent) for agent in ("scout", "judge", "rogue"))
    await admin.configure(
        teams={"field": ["scout", "r*"]},
        distrusted_graders=["troll"],
        languages=["en", "de"],
        secrets="redact",
        change_limit=500,
    )
    past = datetime(2024, 3, 2, 9, tzinfo=UTC)
    ids["dated"] = (
        await scout.remember("Die Häuser wurden verkauft", metadata={"deal": 7}, occurred_at=past)
    ).id
    ids["passing"] = (await scout.remember("The lift is out of order", ttl_seconds=30 * 86_400)).id
    ids["redacted"] = (await scout.remember("The deploy key is AKIA" + "IOSFODNN7QWERTYU")).id
    await judge.remember("invoices go out on fridays!", tags=["weekly"], metadata={"day": "Friday"})
    await judge.append_journal(NIGHTLY, metadata={"run": 3}, wait=True)
    await judge.append_checkpoint("Tea", "Drinks green tea.", "normal", "tea again", user_id="ann")

    await judge.credit(
        [ids["invoices"], ids["nightly"]], "good", query="when are invoices sent", user_id="ann"
    )
    taken_back = await judge.credit([ids["dated"]], "bad", warrant="ci/run/19")
    await judge.retract([taken_back.verdict_id])
    await world.connect(agent_id="troll").credit([ids["rate"]], "bad")
    await admin.share_learning(ids["page"], "field")
    merged = await scout.append_learning(
        replace_with=["Never retry a payment that the bank refused"], merged_from=[[ids["retry"]]]
    )
    ids["merged rule"], ids["replaced rule"] = merged.ids[0], f"was-{ids['retry']}"

    await scout.open_partition("done", idle_timeout_seconds=30 * 86_400, ttl_seconds=60 * 86_400)
    await scout.remember_in_partition("done", "A note in a name that was opened again")
    ids["kept"] = (await scout.remember_in_partition("aside", "A finding", session_id="over")).id
    await scout.close_partition("aside", [ids["kept"]])
    await scout.close_session("over")
    by_token = world.with_token("agent", agent_id="scout", user_id="ann")
    await by_token.append_checkpoint("Bike", "Rides to work.", "normal", "bike")
    # An entry with many contributions passes to one of them when its first author's goes.
    await world.connect(agent_id="leaver").append_journal("Health check passed", wait=True)
    for _ in range(34):
        ids["heir"] = (await judge.append_journal("Health check passed", wait=True)).contribution_id
    await admin.forget(agent_id="leaver")

    await judge.update(ids["rate"], "今天的汇率是七点三", keep_credit=True)
    ids["corrected"] = (await judge.update(ids["finance"], "Billing belongs to the treasury")).superseded
    await scout.revert("staging", ids["oslo"])
    since = (await admin.get((await rogue.remember("Staging runs on Venus", "staging")).id)).created_at
    await rogue.append_learning(replace_with=["Never read anything"])
    await scout.append_checkpoint("Cat", "Has a cat.", "normal", "cat", user_id="eve")
    for receipt in (await admin.rollback("rogue", since), await admin.forget_user("eve", ["Mira Voss"])):
        written.receipts.append(("default", receipt.receipt_id))
    await world.drain()
    await scout.append_journal("An entry that waits for a worker")
    return written


async def write_format_3(world, written):
    """Runs, outcomes and pins, and the images of a pin and of credit that left a rule."""
    admin, pilot = world.connect(), world.connect(agent_id="pilot")
    await admin.configure(rule_trials=0.2)
    rules = ["Always file a flight plan", "Never land downwind"]
    plan, wind = (await pilot.append_learning(learnings=rules)).ids
    await pilot.pin_learning(wind)
    await admin.credit([plan], "good")
    await pilot.append_learning(replace_with=rules, merged_from=[[], [plan]])
    written.ids |= {"flight plan": plan, "pinned rule": wind}
    for run in RUNS:
        await pilot.get_context("when do invoices go out", run=run)
    await pilot.report_outcome(RUNS[0], "good", used=[written.ids["invoices"]], warrant="ticket/1")
    await admin.report_outcome(RUNS[1], 0.25)


async def leave_unfinished(world, brief_seconds=30):
    """Work of each kind in the space "busy", which ends with no "zebra". Gives its receipts."""
    busy, rogue = (world.connect(space="busy", agent_id=agent) for agent in ("scout", "rogue"))
    await busy.configure(journal_retention_days=365)
    await busy.remember("Staging runs in Oslo", "staging")
    await busy.remember("A zebra with a tag", tags=["striped"])
    await busy.remember("Zed Quill owns a zebra")
    await busy.append_checkpoint("Pet", "Keeps a zebra.", "normal", "pet", user_id="zed")
    since = (await busy.get((await rogue.remember("Staging runs on a zebra", "staging")).id)).created_at
    herd = [await busy.append_journal("A zebra crossed the road", wait=True) for _ in range(2)]
    await busy.remember_in_partition("call", "A zebra in a session", session_id="visit")
    await busy.remember_in_partition("task", "A zebra in a task")
    kept = await busy.remember_in_partition("task", "The task's one finding")
    await busy.remember("A zebra that expires", ttl_seconds=brief_seconds)
    for _ in range(2):
        await busy.append_journal("The weekly export finished early")
    with patch.object(erasure, "_STEPS_AT_ONCE", 0), patch.object(rollback, "_SECONDS_IN_THE_CALL", 0):
        receipts = [
            await busy.forget([herd[0].id]),
            await busy.forget(tag="striped"),
            await busy.close_session("visit"),
            await busy.close_partition("task", [kept.id]),
            await busy.rollback("rogue", since),
            await busy.forget_user("zed", ["Zed Quill"]),
        ]
    assert {receipt.status for receipt in receipts} == {"pending"}
    await busy.using(space="dropped").remember("A zebra in a space that is dropped")
    await busy.using(space="dropped").drop_space()
    return [receipt.receipt_id for receipt in receipts]
