"""A read that presumes a quiet space, or that a write overtakes, still shows the space as it is."""

import pytest

from fleetlore.contract.caller import Caller
from fleetlore.search import pipeline
from fleetlore.search.index.filters import Filters
from fleetlore.search.index.searcher import open_searcher
from fleetlore.search.index.survey import Layer
from fleetlore.search.lexical.matching import Matching, Query
from fleetlore.store.space import Space
from tests.behaviour.support import BRIEF, PAST_BRIEF, checkpoint, recalled, texts
from tests.behaviour.test_cache import in_full_block
from tests.transfer.helpers import dump, load

CHANGES = {
    "policy": lambda memory, _: memory.configure(timezone="Asia/Tokyo"),
    "graders": lambda memory, _: memory.configure(distrusted_graders=["fan"]),
    "languages": lambda memory, _: memory.configure(languages=["de"]),
    "consent": lambda memory, _: memory.set_consent("default", "on"),
    "reset": lambda memory, _: memory.reset_memory("default"),
    "team joined": lambda memory, _: memory.configure(teams={"all": ["*"], "sales": ["bot"]}),
    "team left": lambda memory, _: memory.configure(teams={"all": ["someone"], "sales": ["someone"]}),
    "new rule": lambda memory, _: memory.append_learning(learnings=["Always weigh tulips"]),
    "closing": lambda memory, _: memory.close_partition("task"),
    "new partition": lambda memory, _: memory.remember_in_partition("later", "Pick tulips"),
    "verdict": lambda memory, id: memory.credit([id], "bad", query="tulips"),
    "correction": lambda memory, id: memory.update(id, text="Tulips ship in May"),
    "erasure": lambda memory, id: memory.forget([id]),
    "drop": lambda memory, _: memory.drop_space(),
}


async def stock(memory):
    await memory.configure(teams={"all": ["*"], "sales": ["someone"]})
    await memory.append_learning(learnings=["Always water tulips"], team="all")
    await memory.append_learning(learnings=["Never discount tulips"], team="sales")
    await checkpoint(memory, "Likes tulips", topic="preferences")
    await memory.remember_in_partition("task", "Order tulips")
    fact = await memory.remember("Tulips ship in spring")
    await memory.using(agent_id="fan").credit([fact.id], "good")
    return fact.id


async def recall(memory):
    found = await memory.recall("tulips", partitions=["task", "later"])
    return [(hit.text, round(hit.score, 3)) for hit in found.hits], found.automatic_saving


async def context(memory):
    return (await memory.get_context(query="tulips", partitions=["task", "later"])).prompt


@pytest.mark.parametrize("change", CHANGES)
async def test_a_quiet_reader_sees_a_change_as_a_new_one_does(real_world, change):
    writer, *readers = (real_world.connect(agent_id="bot", user_id="default") for _ in range(3))
    id, reads = await stock(writer), [*zip((recall, context), readers, strict=True)]
    for _ in range(3):
        before = [await read(reader) for read, reader in reads]
    await CHANGES[change](writer, id)
    after = [await read(reader) for read, reader in reads]
    newcomer = real_world.connect(agent_id="bot", user_id="default")
    assert after == [await read(newcomer) for read, _ in reads]
    assert after != before or change == "languages"


async def test_a_quiet_reader_sees_what_time_alone_changes(world, memory):
    await memory.remember("Tulips ship in spring")
    await memory.remember("Tulips are on offer", ttl_seconds=BRIEF)
    await memory.open_partition("task", idle_timeout_seconds=BRIEF)
    for _ in range(3):
        await recall(memory)
    await world.advance(PAST_BRIEF)
    assert await recalled(memory, "tulips", partitions=["task"]) == ["Tulips ship in spring"]


def after_the_next_survey(monkeypatch, write):
    opened = Layer.open

    async def overtaken(layer, may_presume):
        monkeypatch.setattr(Layer, "open", opened)
        await opened(layer, may_presume)
        await write()

    monkeypatch.setattr(Layer, "open", overtaken)


@pytest.mark.parametrize("filters", [{}, {"author": "0"}, {"since": "2020-01-01"}, {"not_tags": ["old"]}])
@pytest.mark.parametrize("is_in_full_block", [False, True])
async def test_a_record_that_moves_after_the_survey_is_found(
    world, memory, monkeypatch, filters, is_in_full_block
):
    writer = world.connect(agent_id="0")
    if is_in_full_block:
        (id,) = await in_full_block(world, writer, ["The gate is red"])
    else:
        id = (await writer.remember("The gate is red")).id
    after_the_next_survey(monkeypatch, lambda: writer.update(id, text="The gate is blue"))
    assert await recalled(memory, "gate", **filters) == ["The gate is blue"]


@pytest.mark.parametrize("filters", [{}, {"author": "0"}, {"tags": ["site"]}])
@pytest.mark.parametrize("read", ["recall", "list_records"])
async def test_a_record_that_moves_after_the_survey_is_listed(world, memory, monkeypatch, read, filters):
    writer = world.connect(agent_id="0")
    fact = await writer.remember("The gate is red", tags=["site"])
    after_the_next_survey(monkeypatch, lambda: writer.update(fact.id, text="The gate is blue"))
    found = await getattr(memory, read)(**filters)
    assert texts(found.hits if read == "recall" else found.records) == ["The gate is blue"]


@pytest.mark.parametrize("filters", [{}, {"author": "0"}])
async def test_what_a_later_read_has_kept_hides_no_record_that_moved(world, memory, monkeypatch, filters):
    writer = world.connect(agent_id="0")
    (id,) = await in_full_block(world, writer, ["The gate is red"])

    async def move_and_read():
        await writer.update(id, text="The gate is blue")
        assert await recalled(memory, "gate", **filters) == ["The gate is blue"]

    after_the_next_survey(monkeypatch, move_and_read)
    assert await recalled(memory, "gate", **filters) == ["The gate is blue"]


async def test_a_move_is_found_behind_more_edits_than_a_read_looks_at(world, memory, monkeypatch):
    writer = world.connect(agent_id="0")
    id, other = await in_full_block(world, writer, ["The gate is red", "Something else"])

    async def move_and_judge():
        await writer.update(id, text="The gate is blue")
        for _ in range(130):
            await writer.credit([other], "good", weight=0.001)

    after_the_next_survey(monkeypatch, move_and_judge)
    assert await recalled(memory, "gate", author="0") == ["The gate is blue"]


async def test_a_killed_restore_does_not_hold_up_reads_of_a_busy_space(world, memory, monkeypatch):
    await memory.remember("The gate is red")
    root, best, passes = world.store.keys.root("default"), pipeline.best, []
    await world.store.command(root, "HSET", root, "replacing", 1)  # its hold has lapsed

    async def busy(*arguments):
        passes.append(await best(*arguments))
        assert len(passes) == 1
        await memory.remember("Something else")
        return passes[0]

    monkeypatch.setattr(pipeline, "best", busy)
    assert await recalled(memory, "gate") == ["The gate is red"]


async def marked(world, space="default"):
    """The facts that the index marks as stating a change of the gate."""
    searcher = await open_searcher(Space(world.store, space), Caller(), Filters())
    matching = Matching(searcher, reader := await searcher.reader())
    await matching.read(Query("gate", searcher.analyses))
    return texts(view.record for view in await searcher.fetch(reader.records_at(matching.changers())))


async def test_the_mark_of_a_change_follows_a_facts_words(world, memory, tmp_path):
    plain, changed = "The gate is red", "The gate is blue now"
    fact = await memory.remember(plain, key="gate")
    assert await marked(world) == []
    await memory.update(fact.id, text=changed)
    await memory.update(fact.id, tags=["gate"])
    assert await marked(world) == [changed]
    await memory.remember(plain, key="gate")
    assert await marked(world) == []
    current = await memory.revert("gate")
    assert await marked(world) == [changed]

    vandal = memory.using(agent_id="vandal")
    for spoil in (vandal.update(current.id, text=plain), vandal.remember(plain, key="gate")):
        await spoil
        assert await marked(world) == []
        await memory.rollback(agent_id="vandal", since="2020-01-01")
        await world.drain()
        assert await marked(world) == [changed]

    note = await memory.remember_in_partition("task", kept := "The gate moved to Bergen")
    await memory.close_partition("task", keep=[note.id])
    await world.drain()
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    for space in ("default", "copy"):
        assert sorted(await marked(world, space)) == [changed, kept]
