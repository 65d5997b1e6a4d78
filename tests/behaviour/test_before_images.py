"""What is kept for a rollback, where it meets erasures, lifetimes and tokens."""

import pytest

from fleetlore.errors import Forbidden, NotFound
from tests.behaviour.support import BRIEF, PAST_BRIEF, exists, listed, make_it_midday, texts

OLD, LONG_AGO = "The zebrafinch is fed at six", "2020-01-01"


@pytest.fixture
def agents(world):
    return [world.connect(agent_id=name) for name in (None, "ann", "bo", "eve")]


async def test_a_tag_is_forgotten_from_the_labels_that_a_shared_fact_had(world, agents):
    operator, ann, bo, _ = agents
    id = (await ann.remember(OLD, tags=["quokka"])).id
    await bo.remember(OLD)
    await ann.update(id, tags=["other"])
    assert (await operator.forget(tag="quokka")).status == "complete"
    assert (world.holds("quokka"), await exists(operator, id)) == (False, True)


async def test_erasing_one_image_leaves_the_others(agents):
    operator, ann, _, eve = agents
    id = (await ann.remember(OLD, tags=["x"])).id
    await ann.update(id, tags=["y"])
    await eve.update(id, "Wrong")
    await operator.forget(tag="x")
    await operator.rollback("eve", LONG_AGO)
    assert (await operator.get(id)).text == OLD


async def test_a_forgotten_statement_takes_its_old_words_along(world, agents):
    operator, ann, bo, eve = agents
    await eve.update((await ann.remember(OLD, tags=["x"])).id, "In Oslo")
    await bo.remember("In Oslo")
    await operator.forget(tag="x")
    assert not world.holds("zebrafinch")
    await operator.rollback("eve", LONG_AGO)
    assert texts(await listed(operator)) == ["In Oslo"]


async def test_a_statement_that_leaves_a_fact_leaves_no_old_labels_there(world, agents):
    operator, ann, bo, _ = agents
    id = (await ann.remember(OLD, metadata={"name": "quokka"})).id
    await bo.remember(OLD)
    await ann.update(id, metadata={"name": "other"})
    await operator.forget([(await ann.update(id, "New words")).id])
    assert not world.holds("quokka")


async def test_no_read_gives_an_image(world, agents):
    operator, ann, bo, eve = agents
    await make_it_midday(operator)
    entry, repeat = [await each.append_journal(OLD, wait=True) for each in (ann, bo)]
    await eve.update(entry.id, "All is fine")
    image = f"was-{repeat.contribution_id}"
    with pytest.raises(NotFound):
        await operator.get(image)
    assert (await operator.credit([image], "good")).missing == [image]


async def test_a_statement_that_has_expired_gives_no_right_to_correct(world, agents):
    _, ann, bo, _ = agents
    for first in (True, False):
        said = [ann.remember(f"{OLD} {first}"), bo.remember(f"{OLD} {first}", ttl_seconds=BRIEF)]
        id, _ = [(await each).id for each in (said if first else said[::-1])]
        await world.advance(PAST_BRIEF)
        with pytest.raises(Forbidden):
            await world.with_token("agent", agent_id="bo").update(id, "Other words")


async def test_a_rollback_parts_statements_whose_metadata_then_disagree(agents):
    operator, ann, bo, eve = agents
    await eve.update(
        (await ann.remember(OLD, metadata={"customer": "acme"})).id, metadata={"customer": "globex"}
    )
    await bo.remember(OLD, metadata={"customer": "globex"})
    await operator.rollback("eve", LONG_AGO)
    assert [(r.agent_id, r.metadata["customer"]) for r in await listed(operator)] == [
        ("bo", "globex"),
        ("ann", "acme"),
    ]


async def test_a_keys_new_text_has_the_lifetime_of_the_statement_that_was_corrected(agents):
    _, ann, bo, _ = agents
    id = (await ann.remember("Oslo", "office")).id
    await bo.remember("Oslo", "office", ttl_seconds=600)
    await bo.update(id, "Bergen")
    assert (await ann.get(id)).expires_at
