"""A backup holds all of a space, restores to the same behaviour, and is refused unless it is whole."""

import csv
import os
import stat
import threading
from pathlib import Path

import pytest

from fleetlore import errors
from fleetlore.store.space import Space
from fleetlore.transfer import ExportFormat
from fleetlore.upkeep.audit import audit
from tests.transfer.helpers import content, dump, listed, load, read_lines, texts

ODD = 'a "quoted" line\nwith\ttabs, \u2028, \x00 and 中文 🙂'
CHECKPOINT = {"title": "Use Postgres", "body": "We chose it for billing.", "sensitivity": "normal"}


async def fill(world):
    """A space with some of everything. Gives the ids that can be read in it."""
    bot, eve = world.connect(agent_id="bot"), world.connect(agent_id="e ve:7")
    await bot.configure(timezone="Europe/Oslo", trusted_graders=["e ve:7"], journal_retention_days=400)
    facts = [await bot.remember(f"The ledger export {n} runs nightly", tags=["ops, a+b"]) for n in range(6)]
    await bot.forget([facts.pop(2).id])
    facts.append(await eve.remember(ODD, tags=[ODD]))
    facts += [await bot.remember(f"The region is {city}", key="re gion") for city in ("Oslo", "Rome", "Oslo")]

    entry = await bot.append_journal("Deployed the billing service to production", ["deploy"], wait=True)
    merged = await eve.append_journal("deployed the billing service to production!", ["again"], wait=True)
    worded = await eve.append_journal("Deployed the billing service to production today", wait=True)
    assert merged.id == worded.id == entry.id
    alone = await bot.append_journal("Deployed the billing service to production", merge=False)
    pending = await bot.append_journal("Deployed the billing service to production.")

    rules = ["Always page the ledger export", "Retry a failed export twice", "Check billing before a deploy"]
    await bot.append_learning(learnings=rules)
    learnings = await bot.append_learning(
        replace_with=[rules[2], "Never skip the checksum", rules[0].upper()]
    )
    await eve.append_learning(learnings=rules[:1])
    await eve.append_learning(replace_with=[])

    await bot.reset_memory("ann")
    await bot.set_consent("ann", "on")
    await bot.set_consent("b o", "off")
    saved = {"user_id": "ann", "memory_generation": 1}
    decision = await bot.append_checkpoint(**CHECKPOINT, **saved, idempotency_key="c1", log_entry="decision")
    secret = await bot.append_checkpoint("Allergy", "Has a nut allergy.", "sensitive", "c2", **saved)

    await eve.open_partition("task 1", 3, 5000, session_id="s1", idle_timeout_seconds=4000)
    notes = [await bot.remember_in_partition("task 1", f"Ledger note {n}", key=f"k{n}") for n in range(4)]
    kept = await bot.remember_in_partition("done", "The ledger export 0 runs nightly")
    await bot.remember_in_partition("done", "Closed scratch")
    await bot.close_partition("done", keep=[kept.id])
    await bot.remember_in_partition("ended", "Closed scratch", session_id="s2")
    await bot.close_session("s2")

    ids = [each.id for each in (*facts, entry, alone, pending, decision, secret, *notes[1:], kept)]
    ids += [*learnings.ids, worded.contribution_id]
    await eve.credit([*ids[::2], merged.contribution_id], "good", 2.5, warrant="CI run 7")
    await bot.credit([merged.contribution_id, *ids[1::3]], "bad", 0.000001)
    await world.connect().credit([facts[0].id], "good")
    return ids


def nameless(recalled):
    return recalled.model_dump(exclude={"hits": {"__all__": {"space"}}})


async def behaviour(memory, ids):
    seen = {"user_id": "ann", "partitions": ["task 1"], "include_sensitive": True}
    queries = ("", "ledger export", "billing today", "region", "中文", "nut", "checksum")
    return [
        [nameless(await memory.recall(query, 50, **seen)) for query in queries],
        nameless(await memory.recall("billing", tags=["again"])),
        [await memory.get(id) for id in ids],
        await memory.history("re gion"),
        [await memory.get_learnings(agent) for agent in ("bot", "e ve:7")],
        await memory.list_users(),
        await memory.list_partitions(),
        await memory.get_policy(),
        [await memory.tombstones(name) for name in (None, "task 1", "done")],
        (await memory.stats()).model_dump(exclude={"space", "backlog"}),
    ]


async def test_a_restored_space_exports_and_answers_the_same(world, memory, tmp_path):
    ids = await fill(world)
    first = await dump(world, tmp_path / "first")
    result = await load(world, first, "copy")
    assert (result.status, result.stored) == ("restored", result.records)
    assert content(await dump(world, tmp_path / "second", "copy")) == content(first)
    assert b"Closed scratch" not in first.read_bytes()

    copy = memory.using(space="copy")
    assert await behaviour(copy, ids) == await behaviour(memory, ids)
    await world.drain()
    assert [await copy.get(id) for id in ids] == [await memory.get(id) for id in ids]
    assert not await audit(Space(world.store, "copy"))


async def test_a_restored_space_keeps_its_promises(world, memory, tmp_path):
    ids = await fill(world)
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    copy = memory.using(space="copy", user_id="ann")

    decision = {**CHECKPOINT, "log_entry": "decision", "memory_generation": 1}
    assert (await copy.append_checkpoint(**decision, idempotency_key="c1")).replayed
    assert (await copy.append_checkpoint(**decision, idempotency_key="c9")).status == "already_known"
    with pytest.raises(errors.StaleGeneration):
        await copy.append_checkpoint(**CHECKPOINT, idempotency_key="c8")
    with pytest.raises(errors.PartitionClosed):
        await copy.remember_in_partition("done", "late")
    with pytest.raises(errors.PartitionClosed):
        await copy.open_partition("new", session_id="s2")
    assert (await copy.remember("The ledger export 0 runs nightly")).id == ids[0]
    assert (await copy.credit([ids[0]], "good", warrant="ci RUN 7")).updated[0].good_warranted == 2.5
    for space in (memory, copy):  # a contribution has cited this for its entry
        (entry,) = (await space.credit([ids[-1]], "good", warrant="CI run 7")).updated
        assert entry.good_warranted == 2.5
    assert (await copy.remember_in_partition("task 1", "New", key="k2")).evicted == []
    assert (await copy.close_session("s1")).erased == 3
    await copy.unmerge(ids[-1])
    assert (await copy.recall("today")).hits[0].id == ids[-1]

    await copy.forget(agent_id="e ve:7")
    await memory.drop_space()
    await world.drain()
    assert not world.holds("quoted")
    assert not world.holds("Ledger note")


async def test_a_backup_of_the_first_release_opens(world, memory):
    result = await load(world, Path(__file__).with_name("format-1.jsonl"))
    assert result.stored >= 20
    assert [record.text for record in (await memory.history("re gion")).records] == [
        f"The region is {city}" for city in ("Oslo", "Rome", "Oslo")
    ]
    assert (await memory.recall("billing today", kinds=["journal"])).hits[0].count == 3
    assert (await memory.get_learnings()).learnings[1].text == "Never skip the checksum"
    assert [user.automatic_saving for user in (await memory.list_users()).users] == ["on", "off"]


async def test_what_expires_stays_out_of_a_backup_and_a_restore(world, memory, tmp_path):
    await memory.open_partition("brief", ttl_seconds=1)
    await memory.open_partition("idle", idle_timeout_seconds=1)
    for name in ("brief", "idle"):
        await memory.remember_in_partition(name, "zebra")
    early = await dump(world, tmp_path / "early")
    await world.advance(1.1)
    late = await dump(world, tmp_path / "late")
    assert b"zebra" not in late.read_bytes()
    assert read_lines(late)[-2] == {"type": "erased", "counts": {"expired": 1, "idle": 1}}
    await world.drain()
    assert (await load(world, early, "copy")).stored == 0
    assert not world.holds("zebra")


async def test_the_clock_does_not_fall_behind_restored_records(world, memory, tmp_path):
    await memory.remember("first")
    world_root = Space(world.store, "default").root
    clock = int(await world.store.command(world_root, "HGET", world_root, "clock"))
    await world.store.command(world_root, "HSET", world_root, "clock", clock + 3600 * 10**6)
    await memory.remember("from a server whose clock was ahead")
    await load(world, await dump(world, tmp_path / "backup"), "copy")
    await memory.using(space="copy").remember("last")
    assert (await texts(memory.using(space="copy")))[-1] == "last"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-30], "line 5: it is cut off"),
        (lambda data: b"".join(data.splitlines(True)[:-1]), "no closing line"),
        (lambda data: b"".join(data.splitlines(True)[1:]), "one header"),
        (lambda data: data.replace(b"Oslo", b"Rome"), "checksum"),
        (lambda data: data.replace(b"Oslo", b"\xff"), "line 2"),
        (lambda data: data.replace(b'"id":"', b'"id":"a b'), "line 2: id"),
        (lambda data: data + data, "one header"),
        (lambda data: b"Warning: no terminal\n" + data, "line 1: .* not JSON"),
        (lambda data: b"```\n" + data.split(b"\n", 1)[1], "line 1: .* not JSON"),
        (lambda data: b"[\n" + b",\n".join(data.splitlines()) + b"\n]", "line 1: .* not JSON"),
        (lambda data: data.replace(b'"format":3', b'"format":4'), "format 4"),
    ],
)
async def test_a_damaged_backup_is_refused_before_any_write(world, memory, tmp_path, damage, cause):
    await memory.remember("Oslo")
    await memory.remember("Bergen")
    path = await dump(world, tmp_path / "backup")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(errors.FleetloreError, match=cause):
        await load(world, path, "copy")
    assert (await memory.list_spaces()).spaces == ["default"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
async def test_a_backup_survives_windows_and_a_pipe(world, memory, tmp_path, encoding):
    await memory.remember(ODD)
    data = (
        (await dump(world, tmp_path / "backup")).read_text("utf-8").replace("\n", "\r\n\r\n").encode(encoding)
    )
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[data])
    writer.start()
    await load(world, pipe, "copy")
    writer.join()
    assert await listed(memory.using(space="copy")) == await listed(memory)


async def test_only_a_fresh_space_takes_a_backup(world, memory, tmp_path):
    saved = await memory.remember("zebra")
    path = await dump(world, tmp_path / "backup")
    assert (await load(world, path, "copy", dry_run=True)).status == "dry_run"
    assert (await memory.list_spaces()).spaces == ["default"]
    await load(world, path, "copy")
    for space in ("default", "copy"):
        await memory.using(space=space).forget([saved.id])
    assert (await load(world, path, "copy")).status == "already_restored"
    with pytest.raises(errors.InvalidArgument, match="in use"):
        await load(world, path)
    await memory.drop_space()
    with pytest.raises(errors.InvalidArgument, match="was dropped"):
        await load(world, path)
    assert not world.holds("zebra")


async def test_an_export_is_private_and_replaces_a_file_only_when_whole(world, memory, tmp_path):
    path = tmp_path / "backup"
    path.write_text("yesterday's")
    with pytest.raises(errors.NotFound, match="empty"):
        await dump(world, path)
    await memory.batch([{"operation": "remember", "arguments": {"text": f"Fact {n}"}} for n in range(500)])

    def fail(*_):
        raise OSError(28, "No space left on device")

    with pytest.raises(errors.InvalidArgument, match="No space left"):
        await dump(world, path, progress=fail)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["yesterday's"]
    assert stat.S_IMODE((await dump(world, path)).stat().st_mode) == 0o600


async def test_no_csv_cell_is_a_formula(world, memory, tmp_path):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\u200b=1", "＝1"]
    safe = ["plain, with a comma", 'two\n"lines" 中文']
    for text in risky + safe:
        saved = await memory.remember(text, key=f"={text}", tags=["=tag"], agent_id="@bot")
    await memory.credit([saved.id], "good", 2)
    with (await dump(world, tmp_path / "t.csv", format=ExportFormat.CSV)).open(
        newline="", encoding="utf-8-sig"
    ) as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == ["'" + text for text in risky] + safe
    assert {(row["agent_id"], row["key"][:2], row["tags"]) for row in rows} == {("'@bot", "'=", '["=tag"]')}
    assert rows[-1]["good"] == "2.0"


async def test_csv_names_a_learnings_team_and_a_facts_expiry(world, memory, tmp_path):
    await memory.configure(teams={"ops": ["*"]})
    await memory.append_learning(learnings=["Always page lists"], team="ops")
    fact = await memory.get((await memory.remember("The lift is out", ttl_seconds=600)).id)
    path = await dump(world, tmp_path / "t.csv", format=ExportFormat.CSV)
    rows = {row["type"]: row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}
    assert rows["learning"]["team"] == "ops"
    assert rows["fact"]["expires_at"] == fact.model_dump(mode="json")["expires_at"]
