"""Small marks that tell things apart, or must not: versions, serials, letters, units and offsets."""

import pytest

from fleetlore.memory.facts import handlers
from fleetlore.memory.facts.identity import lookup_in_format_2
from fleetlore.memory.migrations import to_format_3
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import listed, recalled


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("oauth", "Partners sign in by OAuth2.0", "Staff sign in by SAML2"),
        ("python", "The hook needs python3", "The hook needs perl5"),
        ("sha", "Digests are sha256.", "Digests are md5"),
        ("ORD77120", "Refunded ORD-77120", "Refunded RMA-77120"),
        ("ord77120", "Refunded ord #77120", "Sold 77120 units"),
        ("ORD-77120", "Refunded ORD77120", "Refunded ORD77121"),
    ],
)
async def test_a_name_is_found_however_its_number_is_joined_to_it(memory, query, wanted, other):
    for text in (wanted, other):
        await memory.remember(text, agent_id=text)
    assert await recalled(memory, query) == [wanted]


async def test_the_name_itself_comes_before_a_version_of_it(memory):
    texts = ["The hook is written in plain Python", "python3"]
    for n, text in enumerate(texts):
        await memory.remember(text, agent_id=n)
    assert await recalled(memory, "python") == texts


@pytest.mark.parametrize("query", ["gate A", "Where is gate a?"])
async def test_a_letter_is_a_name(memory, query):
    for n, text in enumerate(["Gate A takes the lorries and the vans", "Gate C is shut", "A gate"]):
        await memory.remember(text, agent_id=n)
    assert (await recalled(memory, query))[0].startswith("Gate A")


async def test_a_units_case_tells_facts_apart(memory):
    texts = ["The link carries 40 GB", "The link carries 40 Gb", "the LINK carries 40 GB."]
    assert [(await memory.remember(text)).status for text in texts] == ["added", "added", "already_known"]


async def test_facts_that_format_2_stored_get_their_units_case_back(world, memory, monkeypatch):
    texts = ["The link carries 40 GB", "The link carries 40 Gb", "The disk holds 2 TB"]
    with monkeypatch.context() as older:
        older.setattr(handlers, "fact_content", lambda text, _: (lookup_in_format_2(text), {"text": text}))
        for n, text in enumerate(texts):
            await memory.remember(text, agent_id=n)
    assert len(await listed(memory)) == 2
    space, cursor = Space(world.store, "default"), ""
    while not await to_format_3.migrate(space, (await space.walk(cursor))[0]):
        pass
    assert sorted(hit.text for hit in await listed(memory)) == sorted(texts)
    assert {(await memory.remember(text)).status for text in texts} == {"already_known"}
    assert not await audit(space)


async def test_where_compares_times_as_moments(memory):
    await memory.configure(timezone="Asia/Tokyo")
    times = {
        "west": "2031-06-09T23:30:00-11:00",
        "east": "2031-06-11T00:30:00+14:00",  # the same moment
        "local": "2031-06-10T19:00",  # half an hour before it
        "later": "2031-06-10T10:30:00.5Z",
        "broken": "2031-06-01T99:00",
    }
    for text, due in times.items():
        await memory.remember(text, metadata={"due": due})
    for bound in (times["west"], times["east"], "2031-06-10T10:30Z", "2031-06-10 19:30"):
        for condition, wanted in [
            (bound, {"west", "east"}),
            ({"in": [bound]}, {"west", "east"}),
            ({"ne": bound}, {"local", "later", "broken"}),
            ({"gt": bound}, {"later"}),
            ({"gte": bound}, {"west", "east", "later"}),
            ({"lt": bound}, {"local", "broken"}),
            ({"lte": bound}, {"west", "east", "local", "broken"}),
        ]:
            assert set(await recalled(memory, "*", where={"due": condition})) == wanted, condition
