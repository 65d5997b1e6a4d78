"""Bad jobs fail alone, passing faults are retried, and neither leaves text behind."""

import asyncio
import json
import logging
import pickle
from pathlib import Path

import pytest

from fleetlore import Memory, errors
from fleetlore.contract.operations import OPERATIONS
from fleetlore.memory.call import HANDLERS
from fleetlore.store.address import Address
from fleetlore.store.private import PrivateRedis
from tests.queue.rig import MARKER, Rig, eventually, payload
from tests.servers import Server, program


class Touch:
    """Unpickling this creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def nested(depth):
    return json.dumps(payload(text=MARKER, tags="@")).replace('"@"', "[" * depth + "]" * depth).encode()


def start_loudly(rig, caplog):
    """Starts a worker, with all that it would log at any level."""
    caplog.set_level(logging.DEBUG)
    rig.start()


async def test_bad_jobs_fail_alone_and_visibly(rig, tmp_path, caplog):
    good = payload(text=MARKER)
    bad = {
        "pickled": (pickle.dumps(good | {"a": [Touch(tmp_path / "unpickled")]}), "pickled"),
        "old-pickle": (pickle.dumps(Touch(tmp_path / "unpickled"), protocol=0), "not valid JSON"),
        "cut-short": (json.dumps(good).encode()[:-9], "not valid JSON"),
        "list": ([MARKER], "not a JSON object"),
        "try-as-text": (good | {"t": "1"}, "t must be"),
        "time-as-text": (good | {"et": str(good["et"])}, "et must be"),
        "microseconds": (good | {"et": good["et"] * 1000}, "et must be"),
        "no-keywords": (good | {"k": [MARKER]}, "k must be"),
        "positional": (good | {"a": [MARKER]}, "a must be"),
        "nameless": (good | {"f": [MARKER]}, "f must be"),
        "unknown": (good | {"f": MARKER}, "not named after a write"),
        "read": (payload("recall", query=MARKER), "not named after a write"),
        "space": (payload(text=MARKER, space=[MARKER]), "space: "),
        "agent": (payload("drop_space", agent_id=[MARKER]), "agent_id: "),
        "surrogate": (payload(text=MARKER + "\ud800"), "not valid JSON"),
        "huge": (payload(text=MARKER * 500_000), "4 MiB"),
        "deep": (nested(100), "32 levels"),
        "endless": (nested(500_000), "nested"),
    }
    for id, (job, _) in bad.items():
        rig.put(id, job)
    rig.put(b"\xff", good)
    rig.redis.hset("arq:job:hash", "text", MARKER)
    rig.redis.zadd("fleetlore:jobs", {"hash": 1, "expired": 1})
    causes = {id: cause for id, (_, cause) in bad.items()}
    causes |= {"\\xff": "not UTF-8", "hash": "not a Redis string", "expired": "expired"}

    start_loudly(rig, caplog)
    assert (await rig.call(Memory.remember, "A good job")).status == "added"
    await eventually(lambda: rig.redis.zcard("fleetlore:jobs") == 0)

    failed = {job.job_id: job for job in await rig.queue.failed()}
    assert failed.keys() == causes.keys()
    for id, cause in causes.items():
        assert cause in failed[id].message
        assert not failed[id].can_retry
    assert not (tmp_path / "unpickled").exists()
    assert rig.keys_holding(MARKER) == []
    assert MARKER not in caplog.text
    assert "stopped" not in caplog.text


@pytest.mark.parametrize("score", [0, "-inf"])
async def test_a_score_that_arq_would_never_run_is_run(rig, score):
    rig.put("job", payload(text="A fact"), score)
    rig.start()
    assert (await rig.outcome("job"))["ok"]


async def test_results_failures_and_logs_hold_no_text(rig, caplog):
    await rig.memory.using(space="warned").configure(hygiene="warn")
    await rig.memory.configure(learnings_cap=1)
    await rig.memory.append_learning("bot", learnings=[f"Always check {MARKER} first"])
    await rig.memory.remember(f"Stored {MARKER}", key=MARKER, tags=[MARKER])
    preference = f"User likes short replies about {MARKER}"
    checkpoint = {"title": MARKER, "body": MARKER, "sensitivity": "normal", "user_id": "ann"}
    calls = [
        (None, "remember", {"text": MARKER, "key": f"{MARKER}2", "tags": [MARKER]}),
        (None, "append_journal", {"text": MARKER, "wait": True}),
        (None, "append_checkpoint", checkpoint),
        (None, "append_checkpoint", checkpoint | {"sensitivity": "do_not_save"}),
        ("consent_required", "append_checkpoint", checkpoint | {"log_entry": "status"}),
        ("invalid_argument", "append_checkpoint", checkpoint | {"topic": MARKER}),
        ("cap_reached", "append_learning", {"agent_id": "bot", "learnings": [f"Never skip {MARKER}"]}),
        (
            "version_conflict",
            "append_learning",
            {"agent_id": "bot", "replace_with": [], "expected_version": 9},
        ),
        ("not_a_learning", "append_learning", {"agent_id": "new", "learnings": [preference]}),
        ("invalid_argument", "remember", {"text": "x", f"it's; {MARKER}": 1}),
        ("not_found", "close_partition", {"name": "p", "keep": [f'it\'s "{MARKER}"']}),
    ]
    await rig.memory.open_partition("p")
    items = [{"operation": name, "arguments": arguments} for _, name, arguments in calls]
    items += [{"operation": "recall", "arguments": {"query": MARKER}}, {"operation": MARKER}]
    for number, (_, name, arguments) in enumerate(calls):
        rig.put(str(number), payload(name, **arguments))
    rig.put("batch", payload("batch", operations=items))
    rig.put("warned", payload("append_learning", space="warned", agent_id="bot", learnings=[preference]))
    start_loudly(rig, caplog)

    codes = [code for code, *_ in calls]
    singly = [await rig.outcome(number) for number in range(len(calls))]
    *batched, read, unknown = (await rig.outcome("batch"))["result"]["results"]
    for outcomes in (singly, batched):
        assert [None if each["ok"] else each["error"]["code"] for each in outcomes] == codes
    assert singly[6]["error"]["details"] == {"version": 1, "cap": 1, "count": 1}
    assert "'preferences'" in singly[5]["error"]["message"]
    assert (read["ok"], read["result"], unknown["ok"]) == (True, None, False)
    assert (await rig.outcome("warned"))["result"]["warnings"]
    assert rig.keys_holding(MARKER), "the walk must be able to find stored text"
    assert [key for key in rig.keys_holding(MARKER) if not key.startswith(b"fleetlore:{")] == []
    assert "over queue" in caplog.text and MARKER not in caplog.text


async def test_an_error_names_each_argument_at_fault_and_no_text(rig):
    cases = [
        ({"txet": MARKER}, ["text: Field required", "txet: unknown argument"]),
        ({"text": MARKER, "tags": [MARKER, [MARKER]], "colour": 1}, ["tags.1: ", "colour: unknown"]),
        ({"text": "", f"my; {MARKER}": 1, f"{MARKER} é'": 2}, ["text: ", "(withheld): unknown argument"]),
        ({"text": "x", "metadata": {MARKER: [[]]}}, ["metadata"]),
    ]
    for number, (arguments, _) in enumerate(cases):
        rig.put(str(number), payload(**arguments))
    items = [{"operation": "remember", "arguments": arguments} for arguments, _ in cases]
    rig.put("batch", payload("batch", operations=items))
    rig.put("item", payload("batch", operations=[{"operation": "stats", "arguments": 1, MARKER: 1}]))
    rig.start()
    singly = [await rig.outcome(number) for number in range(len(cases))]
    for outcomes in (singly, (await rig.outcome("batch"))["result"]["results"]):
        for outcome, (_, named) in zip(outcomes, cases, strict=True):
            assert all(part in outcome["error"]["message"] for part in named), outcome
    assert "operations.0.arguments: " in (await rig.outcome("item"))["error"]["message"]
    assert rig.keys_holding(MARKER) == []


def test_no_write_result_has_a_text_field_that_envelopes_do_not_know():
    """A new one must be stripped in envelopes.py, or be added here as holding no users' text."""
    ids = {"id", "ids", "receipt_id", "entry_id", "contribution_id", "superseded", "evicted", "missing"}
    names = {"agent_id", "user_id", "name", "session_id", "opened_by", "trusted_graders", "timezone"}
    ids, names = (
        ids | {"verdict_id", "lost", "remaining", "preview"},
        names | {"team", "teams", "distrusted_graders"},
    )
    own_words, stripped = {"result", "warnings", "languages"}, {"title", "people"}
    found = {
        name
        for operation in OPERATIONS.values()
        for name, field in operation.result.model_fields.items()
        if operation.writes and "str" in str(field.annotation)
    }
    assert found <= ids | names | own_words | stripped


async def test_text_that_was_never_stored_leaves_the_private_files(tmp_path, monkeypatch):
    def on_disk():
        return any(MARKER.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    monkeypatch.setenv("PATH", str(Path(program()).parent))
    with PrivateRedis(tmp_path, "fleetlore") as private:
        async with Rig(queue=Address.parse(private.url)) as rig:
            job = await rig.queue.submit(
                Memory.append_checkpoint, "Secret", MARKER, "do_not_save", idempotency_key="k"
            )
            assert on_disk()
            rig.start()
            assert (await job.result()).status == "not_saved"
        assert private.scrub_if_needed()
        assert not on_disk()


@pytest.fixture
async def apart(server):
    """A rig whose data is on a second server."""
    with Server() as data:
        async with Rig(server, data=Address.parse(data.url)) as rig:
            yield rig, data


async def test_a_passing_fault_is_retried_with_backoff_and_the_job_can_expire(apart, monkeypatch):
    rig, data = apart
    monkeypatch.setattr("fleetlore_workers.attempts._FIRST_BACKOFF_SECONDS", 30)
    data.kill()
    rig.put("job", job := payload(text="A fact"))
    rig.start()
    await eventually(lambda: rig.redis.zscore("fleetlore:jobs", "job") > job["et"] + 20_000)
    assert 0 < rig.redis.ttl("arq:job:job") <= 12 * 3600
    data.start()
    rig.redis.zadd("fleetlore:jobs", {"job": 1})
    assert (await rig.outcome("job"))["ok"]
    assert await rig.queue.failed() == []


async def test_a_job_that_runs_out_of_tries_is_listed_and_can_be_retried(apart):
    rig, data = apart
    data.client().config_set("maxmemory", 1)
    rig.start()
    single = await rig.queue.submit(Memory.remember, MARKER)
    batch = await rig.queue.submit(Memory.batch, [{"operation": "remember", "arguments": {"text": "B"}}])
    for job in (single, batch):
        with pytest.raises(errors.OutOfMemory):
            await job.result()
    failed = {job.job_id: job for job in await rig.queue.failed()}[single.id]
    assert (failed.operation, failed.space, failed.tries, failed.can_retry) == (
        "remember",
        "default",
        3,
        True,
    )
    assert rig.keys_holding(MARKER) == [f"arq:job:{single.id}".encode()]
    assert 0 < rig.redis.ttl(f"arq:job:{single.id}") <= 12 * 3600

    data.client().config_set("maxmemory", 0)
    for job in (single, batch):
        await rig.queue.retry(job.id)
        await job.result()
    assert len((await rig.memory.recall()).hits) == 2
    assert await rig.queue.failed() == []
    with pytest.raises(errors.NotFound):
        await rig.queue.retry(single.id)


async def test_a_bug_fails_one_job_which_keeps_its_record_when_it_expires(rig, monkeypatch, caplog):
    async def broken(call, text, **arguments):
        raise ValueError(text)

    monkeypatch.setitem(HANDLERS, "remember", broken)
    start_loudly(rig, caplog)
    with pytest.raises(errors.FleetloreError, match="inside fleetlore"):
        await rig.call(Memory.remember, MARKER)
    assert "ValueError at" in caplog.text and MARKER not in caplog.text
    [failed] = await rig.queue.failed()
    assert failed.can_retry

    rig.redis.delete(f"arq:job:{failed.job_id}")
    rig.redis.zadd("fleetlore:jobs", {failed.job_id: 1})
    await eventually(lambda: rig.redis.zcard("fleetlore:jobs") == 0)
    assert await rig.queue.failed() == [failed.model_copy(update={"can_retry": False})]
    with pytest.raises(errors.NotFound):
        await rig.queue.retry(failed.job_id)


async def test_a_job_that_hangs_or_keeps_killing_workers_is_given_up(rig, monkeypatch):
    monkeypatch.setitem(HANDLERS, "remember", lambda call, **arguments: asyncio.Event().wait())
    monkeypatch.setattr("fleetlore_workers.jobs.JOB_SECONDS", 0.01)
    rig.redis.set("arq:retry:killer", 3)
    for id in ("killer", "hanging"):
        rig.put(id, payload(text="A fact"))
    rig.start()
    assert "stopped before" in (await rig.outcome("killer"))["error"]["message"]
    assert "took more than" in (await rig.outcome("hanging"))["error"]["message"]


async def test_failure_records_are_bounded(rig, monkeypatch):
    monkeypatch.setattr("fleetlore_workers.consumer.MAX_FAILURES", 5)
    for number in range(12):
        rig.put(str(number), b"junk")
    rig.start()
    await eventually(lambda: rig.redis.zcard("fleetlore:jobs") == 0)
    assert len(await rig.queue.failed()) == 5
    assert len(await rig.queue.failed(limit=2)) == 2
    assert all(rig.redis.ttl(key) > 0 for key in ["fleetlore:failed-jobs", *rig.redis.keys("arq:result:*")])
