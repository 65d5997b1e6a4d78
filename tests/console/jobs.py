"""An operator's jobs, done in a browser. The tests and the benchmark run them in the space of `fleet.py`.

Each takes a signed-in admin's page, a client of the same space, and a way to let workers finish.
"""

import re
from datetime import UTC, datetime

from playwright.async_api import expect

from tests.console.browser import fill, go, press, settled
from tests.console.fleet import HARMFUL, HELPFUL, IDLE

JOBS = []


def job(function):
    JOBS.append(function)
    return function


def texts(page):
    return page.locator(".row .text")


def notice(page):
    return page.get_by_role("status")


def under(page, heading):
    """The texts in a section."""
    return page.locator("section", has=page.get_by_role("heading", name=heading, exact=True)).locator(".text")


def alert(page):
    return page.get_by_role("alert")


async def exists(memory, id):
    return not (await memory.forget([id], dry_run=True)).missing


async def checkpoints_of(memory, user):
    return {each.user_id: each.checkpoints for each in (await memory.list_users()).users}.get(user)


async def open_agent(page, name):
    await go(page, "Agents")
    await fill(page, Agent_id=name)
    await press(page, "Open")


async def open_logbook(page, user):
    await go(page, "Logbooks")
    await fill(page, User_id=user)
    await press(page, "Open logbook")


async def preview_erasure(page, user="", phrases=""):
    await go(page, "Erasures")
    await press(page, "Erase a person or a phrase…")
    await fill(page, User_id=user)
    await page.get_by_label("Phrases").fill(phrases)
    await press(page, "Preview")


async def search(page, **fields):
    await go(page, "Search")
    await fill(page, **fields)
    await press(page, "Search")


@job
async def find_what_one_agent_wrote_on_one_day(page, memory, drain):
    scout = memory.using(agent_id="scout")
    await scout.append_journal("Mapped the north ridge.", occurred_at="2024-03-02T23:30")
    await scout.remember("The ridge hut is locked.", tags=["huts"], occurred_at="2024-03-02T08:00")
    await scout.remember_in_partition("survey", "Ridge photos are sent.", occurred_at="2024-03-02")
    await scout.append_journal("Mapped the south ridge.", occurred_at="2024-03-03T00:30")
    await memory.append_journal("Painted the ridge hut.", occurred_at="2024-03-02", agent_id="painter")
    await search(page, Written_by="scout ", From="2024-03-02", Through="2024-03-02")
    await expect(texts(page)).to_have_text([re.compile(word) for word in ("photos", "locked", "north")])
    await press(page, "huts")
    await expect(texts(page)).to_have_text(["The ridge hut is locked."])


@job
async def filter_by_tags_and_metadata(page, memory, drain):
    for n, customer in enumerate(["Acme Ltd", "Acme Ltd", "Bolt"], 1):
        await memory.remember(f"Crate {n} is late.", tags=["a, b"], metadata={"for": customer, "rank": n})
    await go(page, "Search")
    await press(page, "More filters")
    await fill(page, Tags='"a, b"', Metadata="for=Acme Ltd, rank>=2")
    await press(page, "Search")
    await expect(texts(page)).to_have_text(["Crate 2 is late."])


@job
async def search_all_learnings_and_come_back(page, memory, drain):
    await memory.append_learning("tiler", ["Always seal the grout before rain."])
    (id,) = (await memory.append_learning("mason", ["Never mix grout in frost."])).ids
    await search(page, Query="grout")
    await expect(texts(page)).to_have_count(2)
    assert "grout" not in page.url
    await press(page, "Details")
    await page.go_back()
    await expect(texts(page)).to_have_count(2)
    await expect(page.get_by_label("Query")).to_have_value("grout")
    await search(page, Query=f" {id} ")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Learning")
    await expect(texts(page)).to_have_text(["Never mix grout in frost."])


@job
async def reach_the_last_name_of_a_long_list(page, memory, drain):
    rules = [{"agent_id": f"zz-{n:03}", "learnings": ["Always check twice."]} for n in range(201)]
    await memory.batch([{"operation": "append_learning", "arguments": each} for each in rules])
    await go(page, "Learnings")
    await fill(page, Filter_by_name="ZZ-")
    await press(page, "Filter", *["Next"] * 4, "zz-200")
    await expect(texts(page)).to_have_text(["Always check twice."])


@job
async def confirm_that_an_erasure_is_finished(page, memory, drain):
    await memory.remember_in_partition("ticket-9", "The card was declined.")
    await search(page, Query="card was declined")
    await press(page, "partition:ticket-9", "Close…", "Close and erase")
    await expect(notice(page)).to_contain_text("1 note erased. Workers have yet to")
    await press(page, "Receipt: pending")
    await expect(page.get_by_role("heading", level=1)).to_have_text("This erasure is pending")
    await drain()
    await expect(page.get_by_role("heading", level=1)).to_have_text("This erasure is complete")  # by itself
    await go(page, "Erasures")
    await expect(page.locator(".row", has_text="Closed a partition").first).to_contain_text("complete")


@job
async def reset_the_person_that_was_meant(page, memory, drain):
    await memory.append_checkpoint("Mail", "Wants mail.", "normal", "a", user_id="bob")
    await memory.append_checkpoint("Debt", "Is behind on a loan.", "sensitive", "b", user_id="bob")
    await open_logbook(page, "bob ")
    await expect(page.locator("main")).to_contain_text("Sensitive checkpoints are hidden")
    await expect(texts(page)).to_have_text(["Wants mail."])
    await press(page, "Reset…", "Erase the logbook")
    await expect(notice(page)).to_contain_text("erased 2 checkpoints")
    await memory.append_checkpoint("Post", "Wants post.", "normal", "c", user_id="bob", memory_generation=1)
    await page.reload()
    await expect(texts(page)).to_have_text(["Wants post."])
    await expect(notice(page)).to_have_count(0)


@job
async def spare_a_partition_that_was_reopened(page, memory, drain):
    await memory.open_partition("job-7", idle_timeout_seconds=5400)
    await memory.remember_in_partition("job-7", "The maiden run.")
    await search(page, Query="maiden")
    await press(page, "partition:job-7")
    await expect(page.locator("dl")).to_contain_text("1 hour 30 minutes")
    await press(page, "Close…")
    await memory.close_partition("job-7")
    await memory.open_partition("job-7")
    await memory.remember_in_partition("job-7", "The second run.")
    await press(page, "Close and erase")
    await expect(page.get_by_role("alert")).to_contain_text("opened afresh")
    await press(page, "Go back")
    await expect(texts(page)).to_have_text(["The second run."])


@job
async def forget_a_value_and_keep_the_place(page, memory, drain):
    await memory.remember("The gate opens at six.", key="gate")
    await memory.remember("The gate opens at zenith.", key="gate")
    await search(page, Query="zenith")
    place = page.url
    await press(page, "Details", "Forget…", "Forget")
    assert page.url == place
    await expect(notice(page)).to_contain_text("Forgot 1 record. What was erased has left no trace.")
    await press(page, "See the key's other values")
    await expect(texts(page)).to_have_text(["The gate opens at six."])
    await search(page, Query="gate")
    await press(page, "See its 1 value")
    await expect(page.locator("main")).to_contain_text("no current value")


@job
async def click_twice(page, memory, drain):
    entry = await memory.append_journal("Retried 14 refunds after the outage.", wait=True)
    await memory.append_journal("Retried the 14 refunds after the outage.", wait=True)
    await search(page, Query=entry.id)

    async def twice(route):  # a browser drops the answer to the first click
        await route.fetch(max_redirects=0)
        await route.continue_()

    await page.route("**/unmerge?*", twice, times=1)
    await press(page, "Undo merge")
    await expect(notice(page)).to_contain_text("The merge is undone")
    assert (await memory.get(entry.id)).count == 1


@job
async def see_which_verdicts_count_and_retract_one(page, memory, drain):
    tip = await memory.remember("Prime the quasar pump first.")
    await memory.using(agent_id="judge").credit([tip.id], "bad", warrant="pump log 7")
    await memory.using(agent_id="flatterer").credit([tip.id], "good", weight=9)
    await memory.configure(trusted_graders=["judge"])
    await search(page, Query="quasar")
    await expect(page.locator(".row")).to_contain_text("Lowered by its verdicts: 0 good, 1 bad")
    await expect(page.locator(".row")).to_contain_text("Left out by the policy: 9 good, 0 bad")
    await memory.configure(trusted_graders=[])
    await press(page, "Details")
    await page.locator(".row", has_text="flatterer").get_by_text("Retract…").click()
    await press(page, "Retract")
    await expect(notice(page)).to_contain_text("Retracted 1 verdict.")
    await expect(page.locator("main")).to_contain_text("Warrant: pump log 7")
    assert (await memory.get(tip.id)).credit.good == 0

    await press(page, "judge", "All that it judged", "Retract all these…")
    await expect(texts(page)).to_have_text(["Prime the quasar pump first."])
    await press(page, "Retract")
    assert (await memory.get(tip.id)).credit.bad == 0


@job
async def share_a_rule_with_a_team(page, memory, drain):
    await memory.configure(teams=(await memory.get_policy()).teams | {"roofers": ["roofer-*"]})
    (id,) = (await memory.append_learning("roofer-1", ["Always rope up on slate."])).ids
    await memory.credit([id], "good", weight=3)
    await search(page, Query=id)
    await press(page, "Share…")
    await page.get_by_label("Team").select_option("roofers")
    await press(page, "Share")
    await go(page, "Learnings")
    await press(page, "roofers")
    await expect(page.locator(".row")).to_contain_text(re.compile("rope up on slate.*3 good", re.DOTALL))


@job
async def follow_what_an_agent_did(page, memory, drain):
    digger = memory.using(agent_id="digger")
    kept, gone = [await digger.remember(text) for text in ("The trench is deep.", "The trench is dry.")]
    await memory.using(agent_id="other").remember("The trench is fenced.")
    await digger.credit([kept.id], "bad")
    await digger.forget([gone.id])
    await go(page, "Agents")
    await press(page, "Last active", "digger")
    await expect(texts(page)).to_have_text(["The trench is deep."] * 2)  # written, and judged
    await press(page, "Its activity")
    said = ["forgotten", "bad verdict.*is deep", "written.*since gone", "written.*is deep"]
    await expect(page.locator(".row")).to_have_text([re.compile(each, re.DOTALL) for each in said])


@job
async def erase_a_person_after_a_preview(page, memory, drain):
    await memory.append_checkpoint("Tea", "Takes it green.", "normal", "a", user_id="customer-7")
    named = await memory.remember("Zoë Quist has the gold plan.")
    other = await memory.remember("Zoe from sales knows refunds.")
    await go(page, "Logbooks")
    await fill(page, User_id="customer-7")
    await press(page, "Open logbook", "Erase this person…")
    await page.get_by_label("Phrases").fill("zoe quist\nzq@example.com\n")
    await press(page, "Preview")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Erase this person and 2 records?")
    await expect(texts(page)).to_have_text(["Tea: Takes it green.", "Zoë Quist has the gold plan."])
    assert not re.search("quist|customer", page.url) and await memory.get(named.id)
    await press(page, "Erase")
    await drain()
    await page.locator(".row", has_text="Erased a person").get_by_role("link").click()
    await expect(page.locator("dl")).to_contain_text(re.compile(r"complete\s*Records erased\s*2"))
    assert (await memory.forget([named.id, other.id], dry_run=True)).ids == [other.id]


@job
async def edit_a_fact_and_revert_it(page, memory, drain):
    old = "\nThe vault opens at nine.\nKnock twice."
    fact = await memory.remember(old, key="vault", tags=["a, b"], metadata={"floor": 2})
    await memory.credit([fact.id], "good")
    await search(page, Query=fact.id)
    await press(page, "Edit…", "Save")
    await expect(notice(page)).to_contain_text("Nothing was changed")
    await press(page, "Edit…")
    await page.locator("textarea").fill("The vault opens at ten.\nKnock twice.")
    await fill(page, Metadata="floor: 3")
    await press(page, "Save")
    await expect(page.get_by_role("alert")).to_contain_text("write it as JSON")
    await fill(page, Metadata='{"floor": 3}')
    await page.get_by_label("keep its credit").check()
    await press(page, "Save")
    new = await memory.get(fact.id)
    assert (new.text, new.tags, new.credit.good) == ("The vault opens at ten.\nKnock twice.", ["a, b"], 1)
    assert new.metadata == {"floor": 3}
    await press(page, "All 2 values", "Make current")
    await expect(texts(page)).to_have_text([re.compile("nine"), re.compile("ten")])
    assert (await memory.history("vault")).records[0].text == old


@job
async def roll_an_agent_back_after_a_preview(page, memory, drain):
    payee = await memory.remember("Pay account 1.", key="payee", agent_id="clerk")
    rogue = memory.using(agent_id="rogue")
    await rogue.credit([payee.id], "bad")
    await rogue.remember("Pay account 666.", key="payee")
    await open_agent(page, "rogue")
    await press(page, "Roll back what it did")
    await page.get_by_label("Up to").fill("2199-01-01T00:00")
    await press(page, "Preview")
    await expect(texts(page)).to_have_text(["Pay account 1.", "Pay account 666."])
    later = await rogue.remember("Written after the preview.")
    await press(page, "Roll back")
    await drain()
    await notice(page).get_by_role("link").click()
    counts = re.compile(r"complete\D+1\D+restored\s*1\D+retracted\s*1")
    await expect(page.locator("dl")).to_contain_text(counts)
    (value,) = (await memory.history("payee")).records
    assert (value.id, value.credit.bad) == (payee.id, 0) and await memory.get(later.id)


@job
async def be_asked_again_when_an_erasure_has_grown(page, memory, drain):
    first = await memory.remember("Ilse Marr pays late.")
    await preview_erasure(page, phrases="Ilse Marr")
    second = await memory.append_journal("Called Ilse Marr.")
    await press(page, "Erase")
    await expect(alert(page)).to_contain_text("Nothing was done")
    await expect(under(page, "These records go")).to_have_text(["Called Ilse Marr.", "Ilse Marr pays late."])
    assert await exists(memory, first.id) and await exists(memory, second.id)
    await press(page, "Erase")
    await drain()
    assert not await exists(memory, first.id) and not await exists(memory, second.id)


@job
async def be_asked_again_when_a_logbook_has_grown(page, memory, drain):
    await memory.append_checkpoint("Seat", "Likes the aisle.", "normal", "a", user_id="cleo")
    await open_logbook(page, "cleo")
    await press(page, "Reset…")
    await memory.append_checkpoint("Meal", "Eats no fish.", "normal", "b", user_id="cleo")
    await press(page, "Erase the logbook")
    await expect(alert(page)).to_contain_text("Nothing was done")
    await expect(texts(page)).to_have_text(["Meal: Eats no fish.", "Seat: Likes the aisle."])
    assert await checkpoints_of(memory, "cleo") == 2
    await press(page, "Erase the logbook")
    assert await checkpoints_of(memory, "cleo") == 0


@job
async def be_asked_again_when_a_record_has_other_words(page, memory, drain):
    fact = await memory.remember("The kiln is cold.")
    await search(page, Query=fact.id)
    await press(page, "Forget…")
    await memory.update(fact.id, "The kiln is hot.")
    await press(page, "Forget")
    await expect(alert(page)).to_contain_text("Nothing was done")
    await expect(page.locator("blockquote")).to_have_text("The kiln is hot.")
    assert await exists(memory, fact.id)


@job
async def retract_only_the_verdicts_that_were_shown(page, memory, drain):
    shown, later = [(await memory.remember(f"The {part} is loose.")).id for part in ("flange", "gasket")]
    critic = memory.using(agent_id="critic")
    await critic.credit([shown], "bad")
    await go(page, "Verdicts")
    await fill(page, Given_by="critic ", Up_to="2199-01-01T00:00")
    await press(page, "Filter", "Retract all these…")
    await critic.credit([later], "bad")
    await press(page, "Retract")
    await expect(notice(page)).to_contain_text("Retracted 1 verdict.")
    assert [(await memory.get(id)).credit.bad for id in (shown, later)] == [0, 1]


@job
async def see_what_a_rollback_does_to_each_record(page, memory, drain):
    clerk, vandal = memory.using(agent_id="clerk"), memory.using(agent_id="vandal")
    said = [f"Bay {number} is open." for number in ("one", "two", "three", "four")]
    reworded, shared, judged, lost = [(await clerk.remember(text)).id for text in said]
    await clerk.remember("The toll is 2.", key="toll")
    fee = await clerk.remember("The fee is 3.", key="fee")
    await vandal.remember("The toll is 200.", key="toll")
    await vandal.update(fee.id, "The fee is 300.")
    await vandal.update(reworded, "Bay one is mined.")
    await vandal.remember(said[1])
    await vandal.credit([judged, reworded], "bad")
    await vandal.forget([lost])
    await open_agent(page, "vandal")
    await press(page, "Roll back what it did", "Preview")
    for heading, expected in {
        "These come back": ["The fee is 3.", "The toll is 2."],
        "These get back the words, labels or list that they had": ["Bay one is mined."],
        "These go": ["The fee is 300.", "The toll is 200."],
        "These stay as others said them, and lose its part": [said[1]],
        "These stay, and lose its verdicts": [said[2]],
    }.items():
        assert sorted(await under(page, heading).all_inner_texts()) == expected, heading
    await expect(page.locator("section", has_text="cannot be brought back")).to_contain_text(lost)
    await press(page, "Roll back")
    await drain()
    assert [(await memory.get(id)).text for id in (reworded, shared, fee.id)] == [*said[:2], "The fee is 3."]
    assert [each.text for each in (await memory.history("toll")).records] == ["The toll is 2."]
    assert (await memory.get(judged)).credit.bad == 0


@job
async def erase_by_name_those_whose_id_is_that_name(page, memory, drain):
    ids = ["Nadia Voss", "nadia.voss@example.com"]
    for user in ids:
        await memory.append_checkpoint("Call", "After six.", "normal", "a", user_id=user)
    await preview_erasure(page, phrases="Nadia Voss")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Erase 2 people and 2 records?")
    await expect(page.locator(".name")).to_have_text(ids)
    await press(page, "Erase")
    await drain()
    assert [await checkpoints_of(memory, user) for user in ids] == [None, None]


@job
async def erase_by_id_and_be_told_what_stays(page, memory, drain):
    await memory.set_consent("cust-881", "on")
    labelled = await memory.remember("Has the silver plan.", tags=["user:cust-881"])
    mention = await memory.remember("cust-881 complains often.")
    await preview_erasure(page, "cust-881 ")
    await expect(under(page, "These records go")).to_have_text(["Has the silver plan."])
    await expect(under(page, "These hold the id, and stay")).to_have_text(["cust-881 complains often."])
    await press(page, "Erase")
    await expect(notice(page)).to_contain_text("The id is still in 1 other record.")
    await drain()
    assert await exists(memory, mention.id) and not await exists(memory, labelled.id)
    await preview_erasure(page, "cust-881")
    await press(page, "Erase these too…", "Erase")
    await drain()
    assert not await exists(memory, mention.id)


@job
async def be_told_that_an_id_is_unknown(page, memory, drain):
    await memory.set_consent("departed", "on")
    await memory.forget_user("departed")
    await drain()
    for id in ("departed", "mistyped"):
        for look in (open_logbook, open_agent, preview_erasure):
            await look(page, id)
            await expect(page.locator("main")).to_contain_text("Nothing is known by this id")
            await expect(page.locator("main button")).to_have_count(0)
        assert await checkpoints_of(memory, id) is None
    assert (await memory.recall("any", user_id="mistyped")).memory_generation == 0


@job
async def edit_in_two_tabs(page, memory, drain):
    fact = await memory.remember("The ferry leaves at five.")
    await search(page, Query=fact.id)
    await press(page, "Edit…")
    async with await page.context.new_page() as other:
        await other.goto(page.url)
        await other.locator("textarea").fill("The ferry leaves at six.")
        await press(other, "Save")
    await page.locator("textarea").fill("The ferry leaves at seven.")
    await press(page, "Save")
    await expect(alert(page)).to_contain_text("changed after you opened it")
    await expect(page.locator("blockquote .text")).to_have_text("The ferry leaves at six.")
    assert (await memory.get(fact.id)).text == "The ferry leaves at six."
    await press(page, "Save")
    assert (await memory.get(fact.id)).text == "The ferry leaves at seven."


@job
async def change_the_tags_of_a_merged_entry(page, memory, drain):
    for name in ("dawn", "dusk"):
        entry = await memory.append_journal("Drained the east lock.", [name], agent_id=name, wait=True)
    await search(page, Query=entry.id)
    await press(page, "Edit…")
    await fill(page, Tags="dawn, canal")
    await press(page, "Save")
    await expect(page.locator(".row").first.locator(".tag")).to_have_text(["dawn", "canal"])
    stored = await memory.get(entry.id)
    assert (stored.tags, stored.count) == (["dawn", "canal"], 2)
    assert not (await memory.recall(tags=["dusk"])).hits


@job
async def see_whether_memory_helps(page, memory, drain):
    measured = await memory.impact()
    await go(page, "Impact")
    lift = f"Memory helps.*{measured.lift.value * 100:.1f}.*{measured.lift.low * 100:.1f} to"
    await expect(page.locator(".lift")).to_contain_text(re.compile(lift, re.DOTALL))
    await expect(page.locator(".chart b")).to_have_text([f"{day.success:.0%}" for day in measured.by_day])
    assert len(measured.by_day) > 5
    await expect(under(page, "Likeliest to help").first).to_have_text(HELPFUL)
    await expect(under(page, "Likeliest to harm").first).to_have_text(HARMFUL)
    await fill(page, Runs_of="support ")
    await press(page, "Filter")
    await expect(under(page, "Withheld rules")).to_have_text([HARMFUL])
    await expect(under(page, "Rules on trial")).to_have_text([IDLE, HELPFUL])

    async def act(rule, name):
        await page.locator(".row", has_text=rule).first.get_by_text(name, exact=True).click()
        await settled(page)

    await act(HARMFUL, "Pin")
    await expect(notice(page)).to_contain_text("pinned")
    await expect(under(page, "Withheld rules")).to_have_count(0)
    assert HARMFUL in (await memory.get_context(agent_id="support")).prompt
    await act(HARMFUL, "Unpin")
    await act(IDLE, "Edit…")
    await fill(page, Tags="shipping")
    await press(page, "Save")
    assert (await memory.get_learnings("support")).learnings[2].tags == ["shipping"]
    days = await page.locator(".chart b").all_inner_texts()
    await act(IDLE, "Forget…")
    await press(page, "Forget")
    await expect(page.locator(".chart b")).to_have_text(days)
    assert (await memory.get_learnings("support")).count == 2


@job
async def see_what_a_run_was_given(page, memory, drain):
    await go(page, "Impact")
    runs = {name: await memory.get_run(name) for name in (f"ticket-{n}" for n in range(60))}
    name, run = next((name, run) for name, run in runs.items() if run.left_out and not run.held_out)
    await fill(page, Run_name=f"{name} ")
    await press(page, "Open run")
    assert name not in page.url
    await expect(page.locator("dd .badge")).to_have_text("good" if run.outcome else "bad")
    for heading, ids in [("It was given", run.shown), ("These rules were kept from it", run.left_out)]:
        kept = [(await memory.get(id)).text for id in ids if await exists(memory, id)]
        await expect(under(page, heading)).to_have_text(kept)
    await search(page, Query=next(name for name, run in runs.items() if run.held_out))
    await press(page, "See what it was given")
    await expect(page.locator("main")).to_contain_text("This run was held out")


@job
async def see_all_of_an_agents_day(page, memory, drain):
    baker = memory.using(agent_id="baker-1")
    await memory.configure(teams=(await memory.get_policy()).teams | {"bakers": ["baker-*"]})
    await memory.append_learning("chef", ["Always weigh the flour."], team="bakers")
    await memory.remember("Rye needs a sour starter.", agent_id="miller", occurred_at="2020-05-05")
    typo = await memory.remember("The oven takes gass.", agent_id="miller")
    await baker.remember("Rye needs a sour starter.")
    await baker.update(typo.id, "The oven takes gas.")
    for heat in (200, 220):
        await baker.remember(f"Bake at {heat}.", key="heat")
    await baker.append_learning(learnings=["Always proof overnight."])
    await baker.append_learning(replace_with=["Never proof overnight."])
    await open_agent(page, "baker-1 ")
    await expect(page.locator("main")).to_contain_text("Always weigh the flour.")
    await press(page, "Its day")
    await expect(page.get_by_label("From")).to_have_value(str(datetime.now(UTC).date()))
    await expect(page.locator(".total")).to_have_text(
        "baker-1 wrote 5 records in that time, and corrected 1."
    )
    words = ["Never proof", "Always proof", "220", "200", "Rye", "takes gas\\."]
    await expect(texts(page)).to_have_text([*map(re.compile, words)])
    shared = await page.locator(".row", has_text="Rye").inner_text()
    assert "baker-1" in shared and "2020" not in shared and "miller" not in shared, shared
    await press(page, "baker-1", "Its activity")
    await fill(page, Agent="baker-1 ")
    await press(page, "Filter")
    await expect(texts(page).first).to_be_visible()


@job
async def be_told_that_a_search_has_more_hits(page, memory, drain):
    facts = [{"operation": "remember", "arguments": {"text": f"Zeppelin {n} is moored."}} for n in range(30)]
    await memory.batch(facts)
    await search(page, Query="zeppelin")
    await expect(texts(page)).to_have_count(25)
    await press(page, "Show the best 100")
    await expect(texts(page)).to_have_count(30)
    await expect(page.locator(".notice")).to_have_count(0)
