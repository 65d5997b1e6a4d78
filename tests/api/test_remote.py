import asyncio
import logging
import threading
import traceback
from datetime import UTC, datetime

import pytest
from starlette.responses import PlainTextResponse

from fleetlore import Memory, SyncMemory, errors
from fleetlore.app import create_app
from fleetlore.memory.call import HANDLERS
from fleetlore.server.tokens import create_token
from tests.servers import reserved_port
from tests.web import serve, serve_app

NAMES = [
    ".",
    "..",
    "a/b",
    "/",
    "a/../b",
    "%",
    "%2F",
    "a?b#c",
    "空间",
    " padded ",
    "a\r\nb: c",
    "\0",
    "😀" * 200,
]


@pytest.fixture
async def url(real_world):
    async with serve(real_world.store) as address:
        yield address


@pytest.fixture
async def remote(url):
    async with Memory.connect(url, agent_id="bot") as memory:
        yield memory


@pytest.fixture
def direct(real_world):
    return real_world.connect(agent_id="bot")


async def test_results_are_those_of_a_direct_client(remote, direct):
    fact = await remote.remember("The region is eu-west", key="region", tags=("a,b", "c"))
    await remote.append_learning(learnings=["Always page through lists."])
    await remote.append_journal("Moved the region", wait=True)
    await remote.remember_in_partition("run", "Region draft")
    note = await remote.append_checkpoint("Region", "Prefers Europe.", 1, "k", user_id="default")
    await remote.credit([fact.id], "+1", weight=0.1, warrant="ticket 1")
    reads = {
        "recall": {"query": "region", "partitions": ["run"], "since": datetime(2020, 1, 1, tzinfo=UTC)},
        "get_context": {"query": "region"},
        "get": {"id": note.id},
        "history": {"key": "region"},
        "get_learnings": {"agent_id": 10**30},
        "list_records": {"limit": 2},
        "list_partitions": {},
        "list_users": {},
        "get_policy": {},
    }
    for name, arguments in reads.items():
        assert await getattr(remote, name)(**arguments) == await getattr(direct, name)(**arguments), name


async def test_any_name_survives_the_trip(remote, direct):
    for number, name in enumerate(NAMES):
        who = {"space": name, "agent_id": name, "user_id": name}
        saved = await remote.using(**who).append_checkpoint("Note", f"Number {number}.", "normal", "k")
        record = await direct.using(space=name).get(saved.id)
        assert (record.agent_id, record.user_id) == (name, name)
    assert (await direct.list_spaces()).spaces == sorted(NAMES)


BAD_CALLS = [
    ("remember", {}),
    ("remember", {"text": "a", "txet": 1}),
    ("remember", {"text": "\ud800"}),
    ("remember", {"text": object()}),
    ("remember", {"text": "a" * 70_000}),
    ("credit", {"ids": ["a"], "outcome": float("nan")}),
    ("credit", {"ids": ["a"], "outcome": "good", "weight": float("inf")}),
    ("recall", {"k": 10**30}),
    ("get", {"id": "missing"}),
    ("append_learning", {"learnings": ["Always page."], "expected_version": 9}),
    ("append_learning", {"learnings": ["Dana Roe joined Initech"]}),
    ("batch", {"operations": 1}),
]


async def test_errors_are_those_of_a_direct_client(remote, direct):
    async def error_of(memory, name, arguments):
        with pytest.raises(errors.FleetloreError) as caught:
            await getattr(memory, name)(**arguments)
        return type(caught.value), caught.value.to_dict()

    huge = [{"operation": "remember", "arguments": {"text": "a" * 5_000_000}}]
    for name, arguments in [*BAD_CALLS, ("remember", huge[0]["arguments"]), ("batch", {"operations": huge})]:
        assert await error_of(remote, name, arguments) == await error_of(direct, name, arguments)


async def test_a_bad_item_fails_alone_and_keeps_its_place_in_a_batch(remote, direct):
    calls = [*BAD_CALLS, ("nothing", {}), ("append_journal", {"text": "Fine"})]
    items = [{"operation": name, "arguments": arguments} for name, arguments in calls]
    *failed, written = (await remote.batch(items, idempotency_key="k")).results
    assert failed == (await direct.batch(items[:-1])).results
    replayed = (await remote.batch(items, idempotency_key="k")).results[-1]
    assert replayed.result == written.result | {"replayed": True}


async def test_a_session_closes_its_partitions(remote):
    with pytest.raises(KeyError):
        async with remote.session() as session:
            saved = await session.remember_in_partition("scratch", "Draft")
            assert (await remote.get(saved.id)).text == "Draft"
            raise KeyError
    with pytest.raises(errors.NotFound):
        await remote.get(saved.id)


async def test_the_sync_client_with_a_token(url, real_world):
    secret, info = await create_token(real_world.store, space="default", role="agent", agent_id="ann")

    def work():
        with SyncMemory.connect(url, token=secret) as memory:
            with memory.session() as session:
                session.remember_in_partition("scratch", "Draft")
            with pytest.raises(errors.PartitionClosed):
                memory.remember_in_partition("scratch", "Late")
            with pytest.raises(errors.Forbidden):
                memory.drop_space()
            return memory.get(memory.append_checkpoint("Tea", "Likes tea.", "normal", "k", user_id="ann").id)

    provenance = (await asyncio.to_thread(work)).provenance
    assert (provenance.agent_id, provenance.token_id, provenance.interface) == ("ann", info.id, "rest")


async def test_many_tasks_share_a_client_until_it_is_closed(remote):
    saved = await asyncio.gather(*(remote.append_journal("Same line", merge=False) for _ in range(100)))
    assert len({each.id for each in saved}) == 100
    await remote.close()
    with pytest.raises(errors.InvalidArgument, match="closed"):
        await remote.stats()


async def test_a_write_whose_answers_are_lost_acts_once(real_world, direct):
    app, losses = create_app(real_world.store, open_access=True), ["cut", 502, 503]

    async def lossy(scope, receive, send):
        async def drop(message):
            pass

        if not losses:
            return await app(scope, receive, send)
        await app(scope, receive, drop)
        if (loss := losses.pop()) == "cut":
            return await send({"type": "http.response.start", "status": 200})
        return await PlainTextResponse("proxy", loss)(scope, receive, send)

    fact = await direct.remember("Counted")
    async with serve_app(lossy, lifespan="off") as url:
        memory = Memory.connect(url)
        credited = await memory.credit([fact.id], "good")
        losses += ["cut"]
        await memory.batch([{"operation": "credit", "arguments": {"ids": [fact.id], "outcome": 1}}] * 2)
        await memory.close()
    assert (credited.updated[0].good, credited.replayed, losses) == (1, False, [])
    assert (await direct.get(fact.id)).credit.good == 3


async def test_a_server_that_is_down_is_unavailable_and_no_secret_shows(caplog):
    caplog.set_level(logging.DEBUG)
    secret = "fl_" + "hunter2"
    with reserved_port() as port, pytest.raises(errors.Unavailable, match=str(port)) as caught:
        async with Memory.connect(f"http://127.0.0.1:{port}", token=secret, timeout=0.1):
            pass
    assert secret not in "".join(traceback.format_exception(caught.value)) + caplog.text


async def test_a_silent_server_and_a_foreign_one():
    async def other(scope, receive, send):
        if scope["path"].endswith("stats"):
            while (await receive())["type"] != "http.disconnect":
                pass
        await PlainTextResponse("Welcome")(scope, receive, send)

    async with serve_app(other, lifespan="off") as url:
        async with Memory.connect(url) as memory:
            with pytest.raises(errors.FleetloreError, match="not a fleetlore server"):
                await memory.recall()
        memory = Memory.connect(url, timeout=0.1)
        with pytest.raises(errors.Unavailable, match="no answer"):
            await memory.stats()
        await memory.close()


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "http://me:hunter2@localhost"},
        {"url": "http://localhost?token=hunter2"},
        {"url": "http://localhost:hunter2"},
        {"url": "http://"},
        {"url": "http://localhost", "token": "hunter2\nmore"},
    ],
)
def test_bad_settings_are_refused_without_their_secret(settings):
    with pytest.raises(errors.FleetloreError, match=r"^(url|token):") as caught:
        Memory.connect(**settings)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


async def test_closing_a_shared_client_lets_another_threads_call_end():
    async def unavailable(scope, receive, send):
        asked.set()
        await PlainTextResponse("", 503)(scope, receive, send)

    def call():
        try:
            memory.stats()
        except errors.Unavailable as error:
            failures.append(error)

    asked, failures = asyncio.Event(), []
    async with serve_app(unavailable, lifespan="off") as url:
        memory = SyncMemory.connect(url, timeout=0.5)
        (caller := threading.Thread(target=call, daemon=True)).start()
        await asked.wait()
        await asyncio.to_thread(memory.close)
        await asyncio.to_thread(caller.join, 5)
    assert len(failures) == 1


async def test_a_dry_run_may_outlast_the_timeout_but_not_an_outage(url, direct, monkeypatch):
    async def slowly(call, **arguments):
        await asyncio.sleep(0.3)
        return await forget(call, **arguments)

    forget = HANDLERS["forget"]
    monkeypatch.setitem(HANDLERS, "forget", slowly)
    await direct.remember("Old", tags=["old"])
    with reserved_port() as port:
        hasty, lost = (Memory.connect(each, timeout=0.1) for each in (url, f"http://127.0.0.1:{port}"))
        assert (await hasty.forget(tag="old", dry_run=True)).erased == 1
        with pytest.raises(errors.Unavailable):
            await lost.forget(tag="old", dry_run=True)
    await asyncio.gather(hasty.close(), lost.close())


async def test_waiting_readers_outlast_the_timeout_and_take_no_calls_turn(url):
    async with Memory.connect(url, timeout=1) as memory:
        waiting = [asyncio.create_task(memory.changes(wait_seconds=30)) for _ in range(20)]
        await asyncio.sleep(1.2)
        saved = await memory.remember("One")
        assert {page.changes[0].id for page in await asyncio.gather(*waiting)} == {saved.id}


async def test_a_blocking_client_follows_changes(url, direct):
    def first_two():
        with SyncMemory.connect(url) as memory:
            feed = memory.follow()
            return [next(feed).id, next(feed).id]

    early, following = await direct.remember("One"), asyncio.create_task(asyncio.to_thread(first_two))
    await asyncio.sleep(0.2)
    late = await direct.remember("Two")
    assert await following == [early.id, late.id]
