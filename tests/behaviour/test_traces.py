"""Gone means gone: at once for readers, and for a walk over every key and value once workers have run."""

import re
from collections import Counter

import pytest

from fleetlore.search.index import layout
from fleetlore.text.terms import analyzer
from tests.behaviour.support import (
    BRIEF,
    DAY,
    HOUR,
    KINDS,
    PAST_BRIEF,
    checkpoint,
    exists,
    listed,
    make_it_midday,
    recalled,
    write_kind,
    write_many,
)

WORD, TAG, KEY, WARRANT = MARKERS = ("zebrafinch", "quokkatag", "narwhalkey", "axolotlproof")
SECRET = f"Always feed the {WORD} first"
LINE = "The nightly backup of the billing database finished without any errors or warnings in the log file"
INDEX_KEY = re.compile(rb":\d+:(..|levels)$")
# What may outlive all records without an expiry: settings, counters, tombstones, consent and closed names.
BOOKKEEPING = re.compile(
    rb"(\.(due|spaces|erasures|erased)|:default:|:(state|scopes|work|changes|tombstones|people|partitions|closed-sessions)"
    rb"|#tally:.*|:replies)$"
)


def postings(world):
    """The index's postings and credit levels that are not zeros."""
    found = Counter()
    for key, values in world.contents().items():
        if match := INDEX_KEY.search(key):
            size = 1 if match[1] == b"levels" else layout.POSTING.itemsize
            found.update(values[0][i : i + size] for i in range(0, len(values[0]), size))
    return {posting: count for posting, count in found.items() if any(posting)}


def traces(world):
    """The markers that Redis holds, as text or as an index term."""
    parts = [part for key, values in world.contents().items() for part in (key, *values)]
    needles = {marker: marker.encode() for marker in MARKERS} | {
        f"term {term!r}": layout.term_hash(term)[2:] for term in (*analyzer.terms(WORD), "\0" + TAG)
    }
    return [name for name, needle in needles.items() if any(needle in part for part in parts)]


def lasting_keys(world):
    """The keys with no expiry."""
    pattern = f"{world.store.keys.prefix}:*"
    return [key for client in world.clients for key in client.scan_iter(pattern, 1000) if client.ttl(key) < 0]


async def praised(memory, write):
    id = (await write).id
    await memory.credit([id], "good", warrant=WARRANT)
    return id


async def note(memory, **rules):
    await memory.open_partition("task", **rules)
    return await praised(memory, memory.remember_in_partition("task", SECRET, KEY, [TAG]))


async def fact(memory):
    return await praised(memory, memory.remember(SECRET, KEY, [TAG], agent_id="leaver"))


async def contribution(memory):
    """An entry, and a secret variant that was merged into it and credited there."""
    entry = await memory.append_journal(LINE)
    merged = await memory.append_journal(f"{LINE} {WORD}", [TAG], agent_id="leaver", wait=True)
    assert merged.id == entry.id
    await memory.credit([merged.contribution_id], "good", warrant=WARRANT)
    return entry.id, merged.contribution_id


# Each of these writes a secret and has it erased. It gives the secret's id.
async def evicted(world, memory):
    id = await note(memory, max_records=1)
    await memory.remember_in_partition("task", "A later note")
    return id


async def expired(world, memory):
    id = await note(memory, ttl_seconds=BRIEF)
    await world.advance(PAST_BRIEF)
    return id


async def idle(world, memory):
    id = await note(memory, idle_timeout_seconds=4 * BRIEF)
    await world.advance(4 * PAST_BRIEF)
    return id


async def closed(world, memory):
    id = await note(memory)
    await memory.close_partition("task")
    return id


async def closed_and_reopened(world, memory):
    id = await closed(world, memory)
    await memory.open_partition("task")
    return id


async def session_closed(world, memory):
    id = await note(memory, session_id="run")
    await memory.close_session("run")
    return id


async def kept_then_forgotten(world, memory):
    id = await note(memory)
    await memory.close_partition("task", [id])
    await memory.forget([id])
    return id


async def forgotten_by_id(world, memory):
    await memory.forget([id := await fact(memory)])
    return id


async def forgotten_by_tag(world, memory):
    id = await fact(memory)
    await memory.remember("Superseded it", KEY, [TAG])
    await memory.forget(tag=TAG)
    return id


async def forgotten_by_agent(world, memory):
    id = await fact(memory)
    await memory.forget(agent_id="leaver")
    return id


async def contribution_forgotten(world, memory):
    _, id = await contribution(memory)
    await memory.forget([id])
    return id


async def entry_forgotten(world, memory):
    entry, id = await contribution(memory)
    await memory.forget([entry])
    return id


async def first_author_forgotten(world, memory):
    id = await praised(memory, memory.append_journal(f"{LINE} {WORD}", [TAG], agent_id="leaver"))
    assert (await memory.append_journal(LINE, wait=True)).id == id
    await memory.forget(agent_id="leaver")
    return id


async def past_retention(world, memory):
    _, id = await contribution(memory)
    await memory.configure(journal_retention_days=BRIEF / DAY)
    await world.advance(PAST_BRIEF)
    return id


async def learning_replaced(world, memory):
    id = await write_kind(memory, "learning", SECRET)
    await memory.credit([id], "good", warrant=WARRANT)
    await memory.configure(undo_days=0)
    for n in range(21):  # the last 20 replacements are kept for a rollback
        await memory.append_learning(replace_with=[f"Always page lists of over {n} items"])
    return id


async def learning_replaced_and_forgotten(world, memory):
    id = await write_kind(memory, "learning", SECRET)
    await memory.credit([id], "good", warrant=WARRANT, query="what is kept")
    await memory.append_learning(replace_with=["Always page long lists"])
    assert (await memory.forget([id])).missing == [id]
    return id


async def rolled_back(world, memory):
    await contribution(memory)
    id = await fact(memory)
    await memory.rollback("leaver", "2020-01-01")
    return id


async def reset(world, memory):
    id = await praised(memory, checkpoint(memory, SECRET, title=TAG, key=KEY))
    await memory.reset_memory("default")
    return id


async def space_dropped(world, memory):
    await contribution(memory)
    await note(memory)
    id = await fact(memory)
    await memory.drop_space()
    return id


ERASURES = [
    *(evicted, expired, idle, closed, closed_and_reopened, session_closed, kept_then_forgotten),
    *(forgotten_by_id, forgotten_by_tag, forgotten_by_agent, learning_replaced, reset, space_dropped),
    *(contribution_forgotten, entry_forgotten, first_author_forgotten, past_retention),
    *(learning_replaced_and_forgotten, rolled_back),
]


async def test_the_walk_finds_what_is_stored(world, memory):
    await fact(memory)
    assert len(traces(world)) == len(MARKERS) + 2
    assert (
        len(postings(world)) == len(set(analyzer.terms(f"{SECRET} {KEY} {TAG}"))) + 2
    )  # the tag and the credit level


@pytest.mark.parametrize("erasure", ERASURES)
async def test_an_erased_record_leaves_no_trace(world, memory, erasure):
    await make_it_midday(memory)
    await memory.remember("A bystander keeps the block of facts in use")
    id = await erasure(world, memory)

    assert not await exists(memory, id)
    assert (await memory.credit([id], "good")).missing == [id]
    assert await recalled(memory, WORD, partitions=["task"]) == []
    assert await recalled(memory, tags=[TAG], partitions=["task"]) == []
    await world.drain()
    assert traces(world) == []

    await memory.forget(agent_id="bot")
    await world.drain()
    assert postings(world) == {}
    assert [key for key in lasting_keys(world) if not BOOKKEEPING.search(key)] == []
    assert (await memory.stats()).stored == 0


@pytest.mark.parametrize("kind", KINDS)
async def test_a_complete_receipt_means_that_the_index_is_as_it_was(world, memory, kind):
    await write_kind(memory, kind, "Always feed the cat first")
    before = postings(world)
    id = await write_kind(memory, kind, SECRET)
    await memory.credit([id], "good", warrant=WARRANT)
    assert (await memory.forget([id])).status == "complete"
    assert (traces(world), postings(world)) == ([], before)


async def test_a_replaced_note_leaves_only_its_key(world, memory):
    await note(memory)
    await memory.remember_in_partition("task", "The new value", KEY)
    await world.drain()
    assert traces(world) == [KEY]


async def test_a_large_forget_hides_at_once_and_completes_later(world, memory):
    written = await write_many(memory, "remember", [{"text": f"{SECRET} {n}"} for n in range(150)])
    receipt = await memory.forget(written)
    assert (receipt.erased, await listed(memory), await recalled(memory, WORD)) == (150, [], [])
    assert receipt.status == ("pending" if traces(world) else "complete")
    await world.drain()
    assert ((await memory.get_receipt(receipt.receipt_id)).status, traces(world)) == ("complete", [])


async def test_a_refused_write_leaves_no_text(world, memory):
    await memory.close_partition("task")
    await checkpoint(memory, SECRET, sensitivity="do_not_save")
    refused = [
        ("remember_in_partition", {"partition": "task", "text": SECRET}),
        ("append_learning", {"learnings": [SECRET], "expected_version": 9}),
        ("append_checkpoint", {"title": TAG, "body": SECRET, "sensitivity": 1, "log_entry": "status"}),
    ]
    batch = await memory.batch([{"operation": o, "arguments": a} for o, a in refused], idempotency_key=KEY)
    assert [outcome.ok for outcome in batch.results] == [False] * 3
    assert traces(world) == []


async def test_with_no_worker_ever_redis_itself_expires_a_partition(fake_world):
    await note(fake_world.connect(), ttl_seconds=60)
    await fake_world.advance(60 + 2 * HOUR)
    assert (traces(fake_world), postings(fake_world)) == ([], {})


async def test_every_key_with_a_partitions_content_has_an_expiry(world, memory):
    await note(memory)
    lasting = set(lasting_keys(world))
    content = {
        key
        for key, values in world.contents().items()
        if INDEX_KEY.search(key) or any(marker.encode() in b"".join(values) for marker in MARKERS)
    }
    assert content
    assert content & lasting == set()


async def test_after_a_month_ended_sessions_have_left_no_key(fake_world):
    memory = fake_world.connect()

    async def keys_after(runs):
        for run in runs:
            await memory.remember_in_partition(f"{run} closed", "A note", session_id=run)
            await memory.remember_in_partition(f"{run} abandoned", "A note", session_id=f"{run} left open")
            await memory.close_session(run)
        for _ in range(2):
            await fake_world.drain()
            await fake_world.advance(40 * DAY)
        await fake_world.drain()
        return sorted(fake_world.contents())

    assert await keys_after(["a"]) == await keys_after(["b", "c", "d"])
