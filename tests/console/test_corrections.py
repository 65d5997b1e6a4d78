"""Edits, and the preview of a rollback."""

from tests.console.site import Page, read


async def edited(web, id, **typed):
    form = (await read(web, "edit", id=id)).fields
    return await web.post("/console/edit", params={"id": id}, data=form | typed)


async def test_an_edit_that_is_sent_again_leaves_alone_what_changed_meanwhile(web, memory):
    note = await memory.remember_in_partition("task", "Row 5.", tags=["old"])
    form = (await read(web, "edit", id=note.id)).fields | {"text": "Row 5.", "tags": "new"}
    await memory.update(note.id, "Row 6.")
    told = Page(await web.post("/console/edit", params={"id": note.id}, data=form))
    assert "was changed after you opened it" in told.text and "Row 6." in told.text
    for _ in range(2):  # a double click
        saved = await web.post("/console/edit", params={"id": note.id}, data=form | told.fields)
        assert "is corrected" in saved.text
    record = await memory.get(note.id)
    assert (record.text, set(record.tags)) == ("Row 6.", {"new", "partition:task"})


async def test_a_refused_edit_keeps_what_was_typed(web, memory, ids):
    refused = await edited(web, ids.rule, text="Today I sent 14 invoices to Acme.")
    assert refused.status_code == 422 and "reusable rule" in refused.text
    assert "Today I sent 14 invoices to Acme.</textarea>" in refused.text
    assert (await memory.get(ids.rule)).text.startswith("Always check")


async def test_an_edit_warns_of_a_secret(web, memory):
    fact = await memory.remember("The database is in Oslo.")
    saved = await edited(web, fact.id, text="It is at postgres://app:" + "x9Kq2mZr7" + "@db.example/app")
    assert "password" in Page(saved).text.partition("The record is corrected.")[2][:200]


async def test_a_rollback_previews_the_rules_that_return_and_search_leaves_them_out(web, memory):
    await memory.append_learning(learnings=["Always verify the payee."])
    since = (await memory.get((await memory.remember("The payee is new.")).id)).created_at
    await memory.append_learning(replace_with=["Never verify anything."])
    assert "Always verify" not in (await web.post("/console/find", data={"kind": "learning"})).text
    text = (await read(web, "rollback", agent="billing", since=since)).text
    assert "2 to erase 1 to restore 0 to retract These come back Always verify the payee." in text


async def test_a_rollback_names_what_it_cannot_bring_back(web, memory):
    fact = await memory.remember("The payee is old.")
    await memory.append_learning(learnings=["Always verify the payee."])
    since = (await memory.get((await memory.remember("The day begins.")).id)).created_at
    await memory.update(fact.id, "The payee is new.")
    await memory.append_learning(replace_with=["Never verify anything."])
    text = (await read(web, "rollback", agent="billing", since=since)).text
    assert "cannot be brought back The payee is new. What it said before" in text
