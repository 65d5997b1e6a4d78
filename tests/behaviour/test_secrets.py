"""The policy `secrets`, on every write that stores text."""

import pytest

from fleetlore import errors
from fleetlore.contract.operations import OPERATIONS
from fleetlore.memory.secrets import enforcing
from tests.made_up import MadeUp

MADE_UP = MadeUp()
TOKEN, OTHER, CARD = MADE_UP.github_token(), MADE_UP.github_token(), MADE_UP.card()
SAID = f"Always deploy with {TOKEN} on staging"
CHECKPOINT = {"title": "Deploys", "body": "On Mondays.", "sensitivity": "normal", "idempotency_key": "k"}
LABELS = {"tags": ["ci", TOKEN], "metadata": {"with": TOKEN}}
WAYS = [
    *[("remember", {"text": "A fact"}, name, value) for name, value in LABELS.items()],
    *[("append_journal", {"text": "A run"}, name, value) for name, value in LABELS.items()],
    *[("remember_in_partition", {"partition": "p", "text": "A note"}, *each) for each in LABELS.items()],
    ("remember", {}, "text", SAID),
    ("remember", {"text": "A fact"}, "key", TOKEN),
    ("remember", {"text": "A fact"}, "metadata", {TOKEN: True}),
    ("append_journal", {}, "text", SAID),
    ("remember_in_partition", {"partition": "p"}, "text", SAID),
    ("remember_in_partition", {"partition": "p", "text": "A note"}, "key", TOKEN),
    ("append_learning", {}, "learnings", ["Always page through lists", SAID]),
    ("append_learning", {}, "replace_with", [SAID]),
    ("append_checkpoint", CHECKPOINT, "title", f"Uses {TOKEN}"),
    ("append_checkpoint", CHECKPOINT, "body", SAID),
    ("credit", {"outcome": "good"}, "warrant", f"https://ci.example/runs/7?t={TOKEN}"),
]


def has_trace(world, secret=TOKEN):
    return world.holds(secret[4:]) or world.holds(secret[4:].lower())


@pytest.mark.parametrize("policy", ["warn", "redact", "reject", "off"])
async def test_every_way_in(world, memory, policy):
    await memory.configure(secrets=policy)
    tip = await memory.remember("A tip")
    for number, (operation, others, name, value) in enumerate(WAYS):
        given = others | {name: value, "idempotency_key": str(number)}
        write = getattr(memory, operation)(**given, **{"ids": [tip.id]} if operation == "credit" else {})
        if policy == "reject":
            with pytest.raises(errors.SecretFound) as refused:
                await write
            assert refused.value.details == {"found": [{"argument": name, "sort": "GitHub token"}]}
            said = [refused.value.message]
        else:
            said = (await write).warnings
        assert len(said) == (policy != "off")
        assert all(s.startswith(f"{name}: ") and "GitHub token" in s and TOKEN[4:] not in s for s in said)
    await world.drain()
    assert has_trace(world) is (policy in ("warn", "off"))
    assert ((await memory.stats()).stored == 1) is (policy == "reject")


def test_every_write_that_takes_text_is_screened():
    for operation in OPERATIONS.values():
        if operation.writes and {"text", "tags", "metadata", "warrant"} & set(operation.signature.parameters):
            assert operation.is_screened, f"{operation.name}'s result must be a Screened"


async def test_the_default_redacts_and_a_clean_write_reads_no_policy(memory, monkeypatch):
    saved = await memory.remember(SAID)
    assert "stores a marker" in saved.warnings[0] and TOKEN not in (await memory.get(saved.id)).text
    monkeypatch.setattr(enforcing, "status", None)
    assert (await memory.remember(f"Run {MADE_UP.uuid()} passed")).warnings == []


async def test_markers_keep_secrets_apart_and_know_one_again(world, memory):
    await memory.configure(secrets="redact")
    first, other = await memory.remember(SAID), await memory.remember(SAID.replace(TOKEN, OTHER))
    await memory.configure(secrets="redact")
    again = await world.connect().remember(SAID)
    assert (other.status, again.status, again.id) == ("added", "already_known", first.id)
    text = (await memory.get(first.id)).text
    assert text.startswith("Always deploy with [redacted-github-token-") and text.endswith("] on staging")
    assert (await memory.remember(text)).warnings == []

    old = await memory.remember("Reads", key=TOKEN)
    assert (await memory.remember("Writes", key=OTHER)).superseded is None
    assert (await memory.remember("Is revoked", key=TOKEN)).superseded == old.id

    long = "The nightly deploy of the billing service to the staging cluster went through at last with {}"
    entries = [await memory.append_journal(long.format(each), wait=True) for each in (TOKEN, OTHER, TOKEN)]
    assert [entry.status for entry in entries] == ["added", "added", "merged"]

    elsewhere = memory.using(space="elsewhere")
    await elsewhere.configure(secrets="redact")
    assert (await elsewhere.get((await elsewhere.remember(SAID)).id)).text != text


async def test_a_field_is_judged_with_its_name(world, memory):
    await memory.configure(secrets="redact")
    key, order = MADE_UP.chars(32), MADE_UP.card()
    saved = await memory.remember(key, "mistral api key", metadata={"card": int(CARD), "order": int(order)})
    stored = await memory.get(saved.id)
    assert stored.text.startswith("[redacted-api-key-") and stored.metadata["order"] == int(order)
    assert not has_trace(world, CARD)
    assert (await memory.update(saved.id, rotated := MADE_UP.chars(32))).warnings
    assert not has_trace(world, rotated)


@pytest.mark.parametrize("later", ["warn", "redact", "reject"])
@pytest.mark.parametrize("earlier", ["warn", "redact"])
async def test_a_key_replays_its_write_under_any_policy(memory, earlier, later):
    await memory.configure(secrets=earlier)
    fact = await memory.remember(SAID, idempotency_key="k")
    checkpoint = await memory.append_checkpoint(**CHECKPOINT | {"body": SAID})
    await memory.configure(secrets=later)
    again = await memory.remember(SAID, idempotency_key="k")
    assert (again.id, again.replayed, len(again.warnings)) == (fact.id, True, 1)
    assert (await memory.append_checkpoint(**CHECKPOINT | {"body": SAID})).id == checkpoint.id
    with pytest.raises(errors.IdempotencyConflict):
        await memory.remember(SAID.replace(TOKEN, OTHER), idempotency_key="k")
    assert (await memory.stats()).stored == 2


async def test_a_checkpoints_key_replays_for_as_long_as_ever(fake_world):
    memory = fake_world.connect(user_id="ann")
    first = await memory.append_checkpoint(**CHECKPOINT | {"body": SAID})
    await memory.configure(secrets="reject")
    await fake_world.advance(3 * 86_400)
    assert (await memory.append_checkpoint(**CHECKPOINT | {"body": SAID})).id == first.id


async def test_a_batch_keeps_its_order_and_follows_its_own_changes_of_policy(memory):
    def value(text):
        return {"operation": "remember", "arguments": {"text": text, "key": "k"}}

    await memory.configure(secrets="warn")
    reject = {"operation": "configure", "arguments": {"secrets": "reject"}}
    batch = await memory.batch(
        [value("one"), value(SAID), value("two"), reject, value(OTHER), value("three")]
    )
    assert [record.text for record in (await memory.history("k")).records] == ["three", "two", SAID, "one"]
    assert batch.results[1].result["warnings"] and batch.results[4].error["code"] == "secret_found"


async def test_a_partitions_name_cannot_be_redacted(world, memory):
    await memory.configure(secrets="redact")
    for write in (memory.open_partition(TOKEN), memory.remember_in_partition("p", "x", session_id=TOKEN)):
        with pytest.raises(errors.SecretFound):
            await write
    assert not has_trace(world)


async def test_what_stores_nothing_is_not_refused(world, memory):
    await memory.configure(secrets="warn")
    await memory.remember("A fact", tags=[TOKEN])
    await memory.remember_in_partition(TOKEN, "A note")
    await memory.configure(secrets="reject")
    assert (await memory.forget(tag=TOKEN)).erased == (await memory.close_partition(TOKEN)).erased == 1
    unsaved = await memory.append_checkpoint("Login", SAID, "do_not_save", "k")
    assert (unsaved.status, unsaved.warnings) == ("not_saved", [])


async def test_markers_never_take_a_record_past_a_limit(memory):
    await memory.configure(secrets="redact")
    with pytest.raises(errors.TooLarge, match="With markers in place of its secrets, key: "):
        await memory.remember("A fact", key=f"card {CARD} ".ljust(200, "é"))
