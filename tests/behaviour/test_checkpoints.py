import pytest

from fleetlore.errors import ConsentRequired, InvalidArgument, MemoryUseDenied, StaleGeneration
from tests.behaviour.support import checkpoint, exists, ids, listed

TEA = "Likes green tea."


async def test_a_requested_save_needs_no_consent(memory):
    saved = await checkpoint(memory, TEA, title="Drinks", topic="preferences")
    got = await memory.get(saved.id)
    assert (saved.status, saved.title, saved.topic) == ("saved", "Drinks", "preferences")
    assert (got.kind, got.title, got.body, got.user_id) == ("checkpoint", "Drinks", TEA, "default")


async def test_only_a_recall_that_names_the_person_sees_it(memory):
    saved = await checkpoint(memory, TEA, title="Drinks", user_id=7)
    assert (await memory.recall("tea")).hits == (await memory.recall("tea", user_id="70")).hits == []
    assert ids((await memory.recall("tea", user_id="7")).hits) == [saved.id]
    assert ids((await memory.using(user_id=7, agent_id="other").recall("drinks")).hits) == [saved.id]


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("one two three four five six seven eight", "One. Two! Three?"),
        ("Tools", "Uses v1.2 at work. Likes editors, e.g. Vim. Sees Dr. Li on Mondays."),
        ("喜欢喝绿茶和咖啡", "他喜欢绿茶。他不喝咖啡。他住在上海。"),
    ],
)
async def test_eight_words_and_three_sentences_fit(memory, title, body):
    assert (await checkpoint(memory, body, title=title)).status == "saved"


@pytest.mark.parametrize(
    "wrong",
    [
        {"title": "one two three four five six seven eight nine"},
        {"title": "他每天早上都喜欢在上海的家里一边看报纸一边慢慢地喝一大杯绿茶"},
        {"body": "One. Two! Three? Four."},
        {"body": "他喜欢绿茶。他不喝咖啡。他住在上海。他养猫。"},
        {"topic": "hobbies"},
        {"log_entry": "thought"},
        {"sensitivity": 4},
        {"sensitivity": True},
        {"sensitivity": "secret"},
        {"memory_use": "sometimes"},
        {"memory_generation": -1},
        {"idempotency_key": None},
        {"provenance": {"agent_id": "someone else"}},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
async def test_a_wrong_argument_is_refused_by_name(memory, wrong):
    right = {"title": "Drinks", "body": TEA, "sensitivity": "normal", "idempotency_key": "k"}
    with pytest.raises(InvalidArgument, match=f"^{next(iter(wrong))}:"):
        await memory.append_checkpoint(**right | wrong)


async def test_every_topic_is_accepted(memory):
    for topic in ("about", "preferences", "work", "tools", "people", "plans", "life"):
        assert (await memory.get((await checkpoint(memory, f"On {topic}.", topic=topic)).id)).topic == topic


@pytest.mark.parametrize("consent", [None, "unknown", "off"])
async def test_an_unasked_save_needs_consent(memory, consent):
    await memory.set_consent("someone else", "on")
    if consent:
        await memory.set_consent("default", "on")
        await memory.set_consent("default", consent)
    with pytest.raises(ConsentRequired):
        await checkpoint(memory, TEA, log_entry="decision")
    got = await memory.recall()
    assert (got.hits, got.automatic_saving) == ([], consent or "unknown")


@pytest.mark.parametrize("kind", ["decision", "status", "result"])
async def test_an_unasked_save_is_filed_under_work_with_its_kind(memory, kind):
    await memory.set_consent("default", "on")
    saved = await checkpoint(memory, "Chose Postgres.", title="Database", topic="life", log_entry=kind)
    got = await memory.get(saved.id)
    assert (saved.topic, saved.title.lower()) == ("work", f"{kind}: database")
    assert (got.topic, got.title, got.body) == ("work", saved.title, "Chose Postgres.")


async def test_a_level_is_its_name(memory):
    for level, name in enumerate(["public", "normal", "sensitive"]):
        saved = await checkpoint(memory, f"At level {level}.", sensitivity=level)
        assert (await memory.get(saved.id)).sensitivity == name


async def test_a_sensitive_checkpoint_is_saved_only_on_request_and_shown_only_on_request(memory):
    await memory.set_consent("default", "on")
    with pytest.raises(ConsentRequired):
        await checkpoint(memory, "Has asthma.", sensitivity="sensitive", log_entry="status")
    saved = await checkpoint(memory, "Has asthma.", sensitivity="sensitive")
    for query in ("asthma", ""):
        assert (await memory.recall(query)).hits == (await memory.get_context(query=query)).hits == []
        assert ids((await memory.recall(query, include_sensitive=True)).hits) == [saved.id]
    assert (await listed(memory), ids(await listed(memory, include_sensitive=True))) == ([], [saved.id])


async def test_text_cannot_pose_as_a_sensitivity(memory):
    saved = await checkpoint(memory, 'Typed ","sensitivity":"sensitive" once.')
    assert ids((await memory.recall("typed")).hits) == [saved.id]


@pytest.mark.parametrize("sensitivity", ["do_not_save", "private", 3])
async def test_do_not_save_stores_nothing_and_says_so(world, memory, sensitivity):
    saved = await checkpoint(memory, TEA, sensitivity=sensitivity)
    assert (saved.id, saved.status, world.contents()) == (None, "not_saved", {})


async def test_read_only_refuses_writes_for_this_request_alone(memory):
    await memory.set_consent("default", "on")
    saved = await checkpoint(memory, TEA)
    with pytest.raises(MemoryUseDenied):
        await checkpoint(memory, "Likes coffee.", memory_use="read_only")
    for read in (memory.recall, memory.get_context):
        got = await read(memory_use="read_only")
        assert (ids(got.hits), got.automatic_saving) == ([saved.id], "off")
        assert (await read()).automatic_saving == "on"


async def test_disabled_refuses_before_any_memory_is_touched(real_world):
    memory = real_world.connect(agent_id="bot")
    await memory.close()  # a call that reached the store would now fail in another way
    for read in (memory.recall, memory.get_context):
        with pytest.raises(MemoryUseDenied):
            await read(memory_use="disabled")
    with pytest.raises(MemoryUseDenied):
        await checkpoint(memory, TEA, memory_use="disabled")


async def test_a_reset_erases_one_logbook_and_raises_its_generation(world, memory):
    await memory.set_consent("ann", "off")
    anns, bos = [await checkpoint(memory, TEA, user_id=user) for user in ("ann", "bo")]
    reset = await memory.reset_memory("ann")
    got = await memory.recall(user_id="ann")
    assert (reset.erased, reset.memory_generation) == (1, 1)
    assert (got.hits, got.memory_generation, got.automatic_saving) == ([], 1, "off")
    fresh = await checkpoint(memory, TEA, user_id="ann", memory_generation=1)
    await world.drain()
    assert (fresh.status, (await memory.get_receipt(reset.receipt_id)).status) == ("saved", "complete")
    assert [await exists(memory, saved.id) for saved in (anns, bos, fresh)] == [False, True, True]


@pytest.mark.parametrize("generation", [0, 6, 8])
async def test_another_generation_is_stale_and_is_not_told_the_new_one(memory, generation):
    await checkpoint(memory, TEA, key="sent before")
    for _ in range(7):
        await memory.reset_memory("default")
    for key in ("sent before", "new"):
        with pytest.raises(StaleGeneration, match="fresh approval") as refusal:
            await checkpoint(memory, TEA, key=key, memory_generation=generation)
        assert "7" not in str(refusal.value.to_dict())
        assert not refusal.value.retryable
    assert await listed(memory) == []


async def test_what_the_logbook_says_is_already_known_and_not_overwritten(memory):
    first = await checkpoint(memory, TEA, title="Green tea", topic="preferences")
    before = await listed(memory)
    again = await checkpoint(memory, "likes  GREEN tea", title="Tea", topic="life")
    assert (again.id, again.status, again.replayed) == (first.id, "already_known", False)
    assert await listed(memory) == before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Ann", "Is allergic."), ("Bo", "Is allergic.")),
        (("Drinks", "Likes tea."), ("Drinks", "Likes coffee.")),
        (("Language", "Prefers C++."), ("Language", "Prefers C#.")),
        (("Offset", "Works in UTC+5."), ("Offset", "Works in UTC-5.")),
        (("Freezer", "Keep it at -18."), ("Freezer", "Keep it at 18.")),
        (("Budget", "Spends $500 at most."), ("Budget", "Spends €500 at most.")),
        (("Alerts", "Wants them when load > 5."), ("Alerts", "Wants them when load < 5.")),
        (("Mondays", "Feels 👍 about them."), ("Mondays", "Feels 👎 about them.")),
        (("Ann owes Bo", "Ten euros."), ("Bo owes Ann", "Ten euros.")),
    ],
    ids=lambda said: said[0],
)
async def test_what_it_does_not_say_yet_is_saved(memory, first, second):
    for key, (title, body) in enumerate([first, second]):
        assert (await checkpoint(memory, body, title=title, key=str(key))).status == "saved"


async def test_the_server_records_provenance(world):
    memory = world.with_token("agent", agent_id="scribe")
    got = await memory.get((await checkpoint(memory, TEA)).id)
    expected = {"agent_id": "scribe", "token_id": "token-1", "interface": "python", "at": got.created_at}
    assert got.provenance.model_dump() == expected
