"""What was stored in format 2 or later opens, whole. `pin.py` wrote each folder, and they never change."""

import json
import re
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from fleetlore.server import tokens
from fleetlore.store.space import Space
from fleetlore.upkeep.audit import audit
from tests.behaviour.support import listed, recalled
from tests.release import pin
from tests.release.fleet import ERASED, LONG, NIGHTLY, answer, differences
from tests.transfer.helpers import content, dump, load
from tests.world import FakeWorld

FILTERS = {"author", "tags", "any_tags", "not_tags", "where", "since", "until"}
NOT_IN_BACKUPS = {"changes", "get_receipt"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-[2-9]")), ids=lambda folder: folder.name)
def files(request):
    return request.param


@pytest.fixture
def answers(files):
    return json.loads((files / "answers.json").read_text())


@asynccontextmanager
async def soon_after():
    async with FakeWorld() as world:
        await world.advance(pin.BEGUN.timestamp() + 600 - time.time())
        yield world


@pytest.fixture(params=["keys", "backup"])
def source(request):
    return request.param


@pytest.fixture
async def pinned(source, files, real_world):
    """A restore takes no time from the future, so it needs a clock that can be set."""
    if source == "keys":
        pin.load_keys(real_world, files)
        yield real_world
    else:
        async with soon_after() as world:
            await load(world, files / "backup.jsonl")
            yield world


async def test_it_reads_as_it_did(pinned, source, files, answers, tmp_path):
    memory = pinned.connect(agent_id="scout")
    for operation, arguments, released in answers["reads"]:
        if source == "keys" or operation not in NOT_IN_BACKUPS:
            got = await answer(memory, operation, **arguments)
            # A filtered read now shows the tags of only the statements that passed.
            found = [
                each
                for each in differences(got, released)
                if not (FILTERS & arguments.keys() and "/tags" in each)
            ]
            assert found == [], (operation, arguments)
    if source == "backup":
        again, released = content(await dump(pinned, tmp_path / "again")), content(files / "backup.jsonl")
        # Format 3 names the agent in each absence.
        assert [
            each
            for each in differences(list(again), list(released))
            if not re.search("/(away|returned_by)", each)
        ] == []
        assert [line["away"][-1][3] for line in again[1] if "away" in line] == ["scout"]
    for query, text in (("quokka", LONG), ("Zanzibar", NIGHTLY), ("Haus", "Die Häuser wurden verkauft")):
        assert await recalled(memory, query) == [text]
    assert (await memory.recall("when are invoices sent")).hits[0].learned > 0
    assert not await audit(Space(pinned.store, "default"))


@pytest.mark.parametrize("source", ["keys"])
async def test_it_takes_writes_and_is_erased_without_a_trace(pinned, answers):
    memory = pinned.connect(agent_id="scout")
    assert (await memory.remember("Invoices go out on Fridays.")).id == answers["ids"]["invoices"]
    assert (await memory.revert("staging", answers["ids"]["paris"])).superseded == answers["ids"]["oslo"]
    assert (await memory.retract(grader="rogue")).retracted > 0
    assert (await memory.get(answers["ids"]["invoices"])).credit.bad == 0
    for agent in ("scout", "judge", "rogue", "pilot"):
        await memory.forget(agent_id=agent)
    await pinned.drain()
    assert (await memory.stats()).stored == 0
    assert [*filter(pinned.holds, ["quokka", "nightly", "ci/run", "Always", "refused", "green tea"])] == []
    assert [
        key for key in await pinned.unowned_keys() if b":dropped:" not in key
    ] == []  # that is due in 2100


async def test_its_token_and_idempotency_keys_hold(real_world, files, answers):
    pin.load_keys(real_world, files)
    grant = await tokens.redeem(real_world.store, answers["token"])
    assert (grant.role, *grant.spaces, grant.agent_id) == ("agent", "def*", "scout")
    for operation, arguments, first in answers["replays"]:
        again = await answer(real_world.connect(agent_id="scout"), operation, **arguments)
        assert {each.rpartition("/")[2] for each in differences(again, first)} == {"replayed: True was False"}


async def test_its_deferred_work_gets_done(endpoint, files, answers):
    async with soon_after() as world:
        pin.load_keys(world, files)
        await world.drain()
        busy, meaning = world.connect(space="busy"), world.connect(space="meaning")
        assert {(await busy.get_receipt(id)).status for id in answers["unfinished"]} == {"complete"}
        left = await listed(busy)
        assert sorted((each.text, each.count) for each in left) == [
            ("Staging runs in Oslo", 1),
            ("The task's one finding", 1),
            ("The weekly export finished early", 2),
        ]
        assert not await audit(Space(world.store, "busy"))
        assert await recalled(meaning, "automobile") == ["The sedan is parked outside"]
        assert await recalled(meaning, "puppy") == ["A hound sleeps"]
        assert not any("sedan" in text for text in endpoint.texts())
        await meaning.forget(tag="striped")
        assert not world.holds(ERASED)
        assert not world.holds(":dropped:0:")
