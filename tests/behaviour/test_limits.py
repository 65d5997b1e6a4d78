"""Each stated limit: the most is accepted, and one more is refused by name, with nothing written."""

import pytest

from fleetlore.contract.operations import OPERATIONS
from fleetlore.errors import InvalidArgument, TooLarge
from fleetlore.search.index.layout import POSTING
from fleetlore.store.scopes import NARROW_BLOCK
from tests.behaviour.support import ids, make_it_midday, write_many

KIB = 1024
NOTE = {"partition": "task", "text": "A note"}
CHECKPOINT = {"title": "Note", "body": "A note.", "sensitivity": "normal", "idempotency_key": "k"}


def letters(count):
    return "x" * count


def characters(count):
    return "🙂" * count


def names(count):
    return [f"name {n}" for n in range(count)]


# An operation, its other arguments, the limited argument, the limit, and a value of a given size.
LIMITS = [
    ("remember", {}, "text", 64 * KIB, letters),
    ("remember", {}, "text", 16 * KIB, characters),
    ("append_journal", {"wait": True}, "text", 64 * KIB, letters),
    ("remember_in_partition", NOTE, "text", 64 * KIB, letters),
    ("append_checkpoint", CHECKPOINT, "body", 64 * KIB, letters),
    ("recall", {}, "query", 64 * KIB, letters),
    ("append_learning", {}, "learnings", 2000, lambda n: [characters(n)]),
    ("append_learning", {}, "replace_with", 2000, lambda n: [letters(n)]),
    ("append_learning", {}, "learnings", 1000, lambda n: ["Always page"] * n),
    ("remember", {"text": "A fact"}, "tags", 64, names),
    ("append_journal", {"text": "Done"}, "tags", 200, lambda n: [characters(n)]),
    ("remember_in_partition", NOTE, "tags", 64, names),
    ("recall", {}, "tags", 64, names),
    ("remember", {"text": "A fact"}, "key", 200, characters),
    ("remember", {"text": "A fact"}, "idempotency_key", 200, characters),
    ("remember_in_partition", NOTE, "partition", 200, characters),
    ("remember_in_partition", NOTE, "key", 200, characters),
    ("remember_in_partition", NOTE, "session_id", 200, characters),
    ("open_partition", {}, "name", 200, characters),
    ("append_learning", {"learnings": ["Always page"]}, "agent_id", 200, characters),
    ("append_checkpoint", CHECKPOINT, "user_id", 200, characters),
    ("credit", {"outcome": "good"}, "ids", 1000, names),
    ("forget", {}, "ids", 1000, names),
    ("batch", {}, "operations", 1000, lambda n: [{"operation": "unknown"}] * n),
]


@pytest.mark.parametrize(
    ("operation", "others", "argument", "limit", "sized"),
    LIMITS,
    ids=[f"{operation}-{argument}-{limit}" for operation, _, argument, limit, _ in LIMITS],
)
async def test_a_size_limit(world, memory, operation, others, argument, limit, sized):
    call = getattr(memory, operation)
    with pytest.raises(TooLarge, match=f"^{argument}"):
        await call(**others | {argument: sized(limit + 1)})
    assert world.contents() == {}
    assert isinstance(await call(**others | {argument: sized(limit)}), OPERATIONS[operation].result)


async def test_k_is_from_1_to_100(memory):
    for k in (0, 101):
        with pytest.raises(InvalidArgument, match=r"^k:"):
            await memory.recall("note", k)
    await memory.batch([{"operation": "remember", "arguments": {"text": name}} for name in names(101)])
    assert [len((await memory.recall("name", k)).hits) for k in (None, 1, 100)] == [10, 1, 100]


@pytest.mark.parametrize("who", ["space", "agent_id", "user_id"])
async def test_a_clients_names_are_checked(world, who):
    for wrong, error in [
        (letters(201), TooLarge),
        *((v, InvalidArgument) for v in ("", " ", "\ud83d", True)),
    ]:
        with pytest.raises(error, match=who):
            world.connect().using(**{who: wrong})


async def test_no_number_of_statements_costs_one_its_tags(real_world):
    memory = real_world.connect()
    said = [{"text": "Is vegetarian", "tags": [f"user:{n}"]} for n in range(1010)]
    assert len(set(await write_many(memory, "remember", said))) == 2  # a fact holds 1,000
    for n in (0, 70, 999, 1009):
        assert [hit.tags for hit in (await memory.recall(tags=[f"user:{n}"])).hits] == [[f"user:{n}"]]


async def test_a_request_is_4_mib_at_most(world, memory):
    operations = [{"operation": "remember", "arguments": {"text": letters(64 * KIB - n)}} for n in range(65)]
    with pytest.raises(TooLarge, match="4 MiB"):
        await memory.batch(operations)
    assert world.contents() == {}


async def test_a_close_keeps_256_kib_at_most(memory):
    notes = [await memory.remember_in_partition("task", letter * 64 * KIB) for letter in "abcd"]
    notes.append(await memory.remember_in_partition("task", "e"))
    with pytest.raises(TooLarge, match="keep"):
        await memory.close_partition("task", ids(notes))
    assert (await memory.close_partition("task", ids(notes[:4]))).erased == 1


async def test_text_at_the_limit_is_searched_to_its_last_word_and_merges(real_world):
    memory = real_world.connect()
    await make_it_midday(memory)
    text = " ".join(f"w{n}" for n in range(10_000))
    written = [await memory.remember(text), await memory.remember_in_partition("task", text)]
    written.append(await memory.append_journal(text))
    assert (await memory.append_journal(text, wait=True)).status == "merged"
    assert set(ids((await memory.recall("w9999", partitions=["task"])).hits)) == set(ids(written))
    assert len((await memory.recall(text, partitions=["task"])).hits) == 3


@pytest.mark.parametrize("wrong", ["", " \n\t", "Half \ud83d", None, 7, ["text"]], ids=ascii)
async def test_empty_text_and_what_is_no_text_are_refused(world, memory, wrong):
    for operation, others, argument, value in [
        ("remember", {}, "text", wrong),
        ("remember", {"text": "A fact"}, "tags", [wrong]),
        ("append_journal", {}, "text", wrong),
        ("append_learning", {}, "learnings", [wrong]),
        ("remember_in_partition", NOTE, "text", wrong),
        ("remember_in_partition", NOTE, "partition", wrong),
        ("append_checkpoint", CHECKPOINT, "title", wrong),
        ("append_checkpoint", CHECKPOINT, "body", wrong),
    ]:
        with pytest.raises(InvalidArgument, match=f"^{argument}"):
            await getattr(memory, operation)(**others | {argument: value})
    assert world.contents() == {}


async def test_every_operation_refuses_an_unknown_argument(memory):
    for operation in OPERATIONS:
        with pytest.raises(InvalidArgument, match="colour: unknown argument"):
            await getattr(memory, operation)(colour="red")


async def test_a_block_of_the_most_varied_texts_fits_the_positions_that_a_span_can_hold(world, memory):
    text = "".join(map(chr, range(0x4E00, 0x9FFF)))
    saved = await memory.remember_in_partition("task", text, tags=names(64))
    (postings,) = next(values for key, values in world.contents().items() if key.endswith(b":0:.."))
    assert len(postings) // POSTING.itemsize * NARROW_BLOCK <= 2**24
    assert ids((await memory.recall(text[:2], tags=["name 63", "partition:task"])).hits) == [saved.id]
