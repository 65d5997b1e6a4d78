"""A read of several spaces: one ranking, in which each space keeps its own rules and secrets."""

import pytest

from fleetlore import Memory
from fleetlore.client.direct import Direct
from fleetlore.contract.caller import Caller, Grant
from fleetlore.errors import Forbidden, TooLarge
from tests.behaviour.support import ids
from tests.transfer.helpers import dump, load

FACTS = [
    "Refunds above 500 euros need a second approval",
    "Refunds go back to the card that paid",
    "The warehouse closes at five on Fridays",
    "Invoices are sent on the first of the month",
    "Refunds for Acme are paid by cheque",
    "Acme wants its invoices in German",
]


@pytest.fixture
def company(memory):
    return memory.using(space="company")


def holding(world, role="agent", spaces=("default",), read_spaces=(), space="default"):
    grant = Grant("token-1", role, spaces, read_spaces=read_spaces)
    return Memory(Direct(world.store), space, Caller("bot", grant=grant))


async def test_the_ranking_is_that_of_one_space_with_all_the_records(memory, company):
    whole = memory.using(space="whole")
    for number, text in enumerate(FACTS):
        for each in (whole, company if number < 4 else memory):
            await each.remember(text, agent_id=f"author-{number}")
    for query in ("refunds for Acme", "when are invoices sent", "warehose"):
        layered = (await memory.recall(query, spaces=["company", "empty", "default"])).hits
        single = (await whole.recall(query)).hits
        assert layered
        assert {h.text: h.score for h in layered} == pytest.approx({h.text: h.score for h in single})
        assert [h.space for h in layered] == ["default" if "Acme" in h.text else "company" for h in layered]
    assert [hit.text for hit in (await memory.recall(spaces=["company"], k=3)).hits] == FACTS[:2:-1]
    assert [hit.text for hit in (await memory.recall("refunds")).hits] == [FACTS[4]]


async def test_only_facts_the_journal_and_team_rules_are_shared(memory, company):
    await company.configure(teams={"all": ["*"], "sales": ["someone"]})
    shared = [(await company.remember("Tulips ship in spring")).id]
    shared += [(await company.append_journal("The tulips arrived late")).id]
    shared += (await company.append_learning(learnings=["Always water tulips"], team="all")).ids
    await company.append_learning(learnings=["Never discount tulips"], team="sales")
    await company.append_learning(learnings=["Always count tulips"])
    await company.append_checkpoint("Tulips", "Likes tulips", "normal", "k", topic="preferences")
    await company.remember_in_partition("task", "Order tulips")

    found = await memory.recall("tulips", spaces=["company"], partitions=["task"])
    assert sorted(ids(found.hits)) == sorted(shared)
    context = await memory.get_context(query="tulips", spaces=["company"], partitions=["task"])
    assert sorted(ids([*context.hits, *context.learnings, *context.standing])) == sorted(shared)
    assert context.prompt.count("from company") == 3


async def test_a_change_in_any_space_shows_in_the_next_read(world, memory, company):
    async def found():
        reads = [await memory.recall("gate code", spaces=["company"]) for _ in range(3)]
        assert reads[0] == reads[2]
        return [hit.text for hit in reads[0].hits]

    assert await found() == []
    await company.remember("The gate code is red", key="gate")
    assert await found() == ["The gate code is red"]
    await company.remember("The gate code is blue", key="gate")
    assert await found() == ["The gate code is blue"]
    await company.drop_space()
    assert await found() == []


async def test_filters_and_each_spaces_graders_apply(memory, company):
    await company.configure(distrusted_graders=["troll"])
    general = await company.remember("Parcels go by post")
    await company.remember("Parcels go by air", metadata={"customer": "globex"})
    own = await memory.remember("Parcels go by van", metadata={"customer": "acme"})
    await company.using(agent_id="troll").credit([general.id], "good", weight=10)
    await memory.using(agent_id="troll").credit([own.id], "good")
    hits = (
        await memory.recall("parcels", spaces=["company"], where={"customer": {"in": ["acme", None]}})
    ).hits
    assert [(hit.id, hit.credit_factor > 1) for hit in hits] == [(own.id, True), (general.id, False)]


async def test_a_run_teaches_its_own_space_about_anothers_records(memory, company):
    for text in ("Restart the printer when it jams", "Clean the printer when it jams"):
        await company.remember(text)
    before = ids((await company.recall("printer jams")).hits)
    for run in range(4):
        await memory.recall("printer jams", spaces=["company"], run=run)
        await memory.report_outcome(run, "good", used=[before[1]])
    assert ids((await memory.recall("printer jams", spaces=["company"])).hits) == before[::-1]
    assert ids((await company.recall("printer jams")).hits) == before
    assert (await company.impact()).runs == 0


async def test_a_run_shows_nothing_of_a_space_that_the_token_may_not_read(world, memory, company):
    theirs, ours = await company.remember("The safe is blue"), await memory.remember("The safe is open")
    wide, narrow = holding(world, read_spaces=("comp*",)), holding(world, "admin")
    await wide.recall("safe", spaces=["company"], run="r")
    await wide.report_outcome("r", "good", used=[theirs.id, ours.id, "my own words"])
    run = await wide.get_run("r")
    assert (sorted(run.shown), run.used) == (sorted([theirs.id, ours.id]), [theirs.id, ours.id])
    run = await narrow.get_run("r")
    assert (run.shown, run.used, ids((await narrow.impact()).records)) == ([ours.id],) * 3
    assert (await narrow.list_spaces()).spaces == ["default"]


async def test_impact_lists_an_added_spaces_records_for_those_who_may_read_it(world, memory, company):
    await company.configure(teams={"support": ["*"]})
    (rule,) = (await company.append_learning(learnings=["Always quote the ticket"], team="support")).ids
    theirs, ours = await company.remember("The safe is blue"), await memory.remember("The safe is open")
    for run in range(6):
        await memory.get_context(query="safe", spaces=["company"] if run % 3 == 0 else [], run=run)
        await memory.report_outcome(run, run % 3 == 0)
    found = {each.id: each for each in (await holding(world, read_spaces=("company",)).impact()).records}
    assert {id: (each.space, each.shown) for id, each in found.items()} == {
        rule: ("company", 2),
        theirs.id: ("company", 2),
        ours.id: (None, 6),
    }
    assert found[theirs.id].effect > 0
    assert ids((await holding(world).impact()).records) == [ours.id]
    await company.forget([theirs.id])
    assert {*ids((await memory.impact()).records)} == {rule, ours.id}


async def test_the_prompt_asks_for_no_credit_that_cannot_be_given(memory, company):
    await company.remember("The safe is blue")
    assert "credit" not in (await memory.get_context(query="safe", spaces=["company"])).prompt
    await memory.remember("The safe is open")
    both, own = [(await memory.get_context(query="safe", spaces=each)).prompt for each in (["company"], [])]
    assert "call credit" in both and 'Leave out the ids labelled "from"' in both and "; from company" in both
    assert "call credit" in own and "Leave out" not in own


@pytest.mark.parametrize("cites", [False, True])
async def test_outcomes_bring_a_held_out_run_no_rule_that_its_query_does_not_match(memory, company, cites):
    await company.configure(teams={"support": ["*"]})
    rules = (await company.append_learning(learnings=["Always quote the ticket number"], team="support")).ids
    await company.remember("A stuck export needs its lock cleared")
    for run in range(40):  # a run that gets the tip succeeds, and gets the rule beside it
        await memory.get_context(query="stuck export", spaces=["company"] if run % 2 else [], run=run)
        await memory.report_outcome(run, run % 2, rules if cites else None)
    await memory.configure(holdout=1)
    found = await memory.recall("stuck export", 1, spaces=["company"], run="held")
    assert (found.held_out, found.hits) == (True, [])
    assert ids((await memory.recall("ticket number", spaces=["company"], run="held")).hits) == rules


async def test_one_space_that_may_not_be_read_refuses_the_call(world, company):
    await company.remember("The safe is blue")
    reader, refusals = holding(world, spaces=("default", "other"), read_spaces=("handbook",)), set()
    assert (await reader.recall("safe", spaces=["other", "handbook"])).hits == []
    for name in ("company", "never-made"):
        for read in (reader.recall, reader.get_context):
            with pytest.raises(Forbidden) as refusal:
                await read(query="safe", spaces=["other", name], run="r")
            refusals.add(str(refusal.value))
    assert len(refusals) == 1
    assert (await reader.impact()).runs == 0


async def test_a_token_only_reads_in_a_space_that_it_may_only_read(world, company):
    fact = await company.remember("The safe is blue")
    admin = holding(world, "admin", read_spaces=("company",), space="company")
    assert ids((await admin.recall("safe")).hits) == [fact.id]
    for call in (admin.remember("It is red"), admin.forget([fact.id]), admin.recall("safe", run="r")):
        with pytest.raises(Forbidden):
            await call
    batch = await admin.batch([{"operation": "drop_space"}])
    assert batch.results[0].error["code"] == "forbidden"


async def test_a_model_adds_only_the_spaces_that_its_token_names_for_it(world, memory, company):
    await company.remember("The safe is blue")
    for host in (memory, holding(world, spaces=("*",))):
        with pytest.raises(Forbidden):
            await host._confined().recall("safe", spaces=["company"])
    for grant in ({"read_spaces": ("comp*",)}, {"spaces": ("default", "company")}):
        assert (await holding(world, **grant)._confined().recall("safe", spaces=["company"])).hits


async def test_a_model_is_told_only_of_the_spaces_that_it_may_use(world, memory, company):
    for space in ("default", "company", "globex"):
        await memory.using(space=space).remember("The safe is blue")
    assert (await memory._confined().list_spaces()).spaces == ["default"]
    host = holding(world, spaces=("*",), read_spaces=("company",))
    assert (await host._confined().list_spaces()).spaces == ["company", "default"]
    assert len((await host.list_spaces()).spaces) == 3


async def test_naming_spaces_for_a_model_leaves_it_its_own_to_write_in(memory, company):
    theirs = await company.remember("The safe is blue")
    model = memory._confined(["*", "default"])
    own = await model.remember("The safe is open")
    assert sorted(ids((await model.recall("safe", spaces=["company"])).hits)) == sorted([own.id, theirs.id])


async def test_a_space_and_its_copy_each_give_their_own_record(world, memory, tmp_path):
    fact = await memory.remember("Parcels go by post")
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    copy = memory.using(space="copy")
    await copy.update(fact.id, text="Parcels for this customer go by van")
    both = {("default", "Parcels go by post"), ("copy", "Parcels for this customer go by van")}
    for query in ("parcels", "", "parcels today"):
        for read in (copy.recall, copy.get_context):
            assert {(h.space, h.text) for h in (await read(query=query, spaces=["default"])).hits} == both


async def test_a_fact_replaces_none_of_another_space(memory, company):
    await memory.remember("Payment terms are net 60")
    old = await company.remember("Payment terms are net 14")
    new = await company.remember("Payment terms are net 30")
    newest = await memory.using(space="globex").remember("Payment terms are net 90")
    hits = (await memory.recall("payment terms", spaces=["company", "globex"])).hits
    assert newest.id in ids(hits)
    assert {hit.id: hit.replaces for hit in hits if hit.replaces} == {new.id: old.id}


async def test_each_space_keeps_its_languages_and_its_past(memory, company):
    await company.configure(languages=["de"])
    old = await company.remember("Die Rechnungen kommen monatlich", key="billing")
    own = await memory.remember("Invoices arrive monthly")
    then = (await memory.get(own.id)).created_at
    new = await company.remember("Die Rechnungen kommen täglich", key="billing")
    for as_of, theirs in ((None, new), (then, old)):
        hits = (await memory.recall("Rechnung invoice", spaces=["company"], as_of=as_of)).hits
        assert sorted(ids(hits)) == sorted([own.id, theirs.id])


async def test_a_held_out_run_gets_only_team_rules_from_any_space(memory, company):
    await memory.configure(holdout=0.5)
    await company.configure(teams={"all": ["*"]})
    rule = await company.append_learning(learnings=["Always water tulips"], team="all")
    fact = await company.remember("Tulips ship in spring")
    contexts = [await memory.get_context(query="tulips", spaces=["company"], run=run) for run in range(8)]
    seen = {(each.held_out, *ids(each.learnings), *ids(each.hits)) for each in contexts}
    assert seen == {(True, *rule.ids), (False, *rule.ids, fact.id)}


async def test_a_backup_carries_a_run_that_read_another_space(world, memory, company, tmp_path):
    fact = await company.remember("The safe is blue")
    await memory.recall("safe", spaces=["company"], run="r")
    await memory.report_outcome("r", "good", used=[fact.id])
    await load(world, backup := await dump(world, tmp_path / "backup"), "copy")
    run = await memory.using(space="copy").get_run("r")
    assert run.shown == run.used == [fact.id]
    assert "company" not in backup.read_text()


async def test_an_added_space_that_is_restored_in_place_shows_at_once(world, memory, company, tmp_path):
    kept, erased = await company.remember("The safe is blue"), await company.remember("The safe has a code")
    backup = await dump(world, tmp_path / "backup", "company")
    await company.forget([erased.id])
    later = await company.remember("The safe needs oil")
    for _ in range(3):
        hits = (await memory.recall("safe", spaces=["company"], run="r")).hits
        assert sorted(ids(hits)) == sorted([kept.id, later.id])
    await load(world, backup, "company", replace=True)
    assert ids((await memory.recall("safe", spaces=["company"])).hits) == [kept.id]
    await memory.report_outcome("r", "good", used=[kept.id, later.id])
    assert ids((await memory.get_context(query="safe", spaces=["company"])).hits) == [kept.id]


async def test_more_than_eight_are_refused(memory):
    with pytest.raises(TooLarge, match="spaces"):
        await memory.recall("x", spaces=[f"s{n}" for n in range(9)])


async def test_null_stands_for_a_field_that_is_not_set(memory):
    plain = await memory.remember("Pays by card")
    acme = await memory.remember("Pays by cheque", metadata={"customer": "acme"})
    both = await memory.remember("Pays by wire", metadata={"customer": "globex"})
    await memory.remember("Pays by wire", agent_id="another")
    for condition, expected in (
        (None, [plain, both]),
        ({"ne": None}, [acme, both]),
        ({"in": ["acme", None]}, [plain, acme, both]),
    ):
        hits = (await memory.recall("pays", where={"customer": condition})).hits
        assert sorted(ids(hits)) == sorted(ids(expected))
    (hit,) = (await memory.recall("wire", where={"customer": None})).hits
    assert hit.metadata == {}
