"""Each release writes a store and stops half way through its work. Today's code takes over."""

import asyncio
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import NamedTuple

import httpx
import pytest
import redis

from fleetlore import Memory
from fleetlore.queue import deserialize
from fleetlore.store.address import Address
from fleetlore.store.connection import Store
from fleetlore.store.private import PrivateRedis
from fleetlore.store.space import Space
from fleetlore.upkeep import tasks
from fleetlore.upkeep.audit import audit
from tests.queue.rig import eventually
from tests.release import copies, fleet
from tests.release.conftest import thorough
from tests.release.fleet import ERASED, LATER, answer, differences
from tests.release.released import COMMITS, REPOSITORY
from tests.servers import Cluster, Server, reserved_port
from tests.world import World

pytestmark = pytest.mark.parametrize("release", COMMITS, indirect=True)

GRANTS = [
    {"space": "*", "role": "admin"},
    {"space": "default", "role": "reader"},
    {"space": "default", "role": "agent", "agent_id": "rogue"},
    {"space": "def*", "role": "agent", "agent_id": "scout", "user_id": "ann"},
    {"space": "meaning", "role": "admin"},
    {"space": "*", "role": "admin", "name": "revoked"},
]


class Place(World):
    """A store with the default key prefix."""

    def __init__(self, url, clients):
        self.url, self.clients, self.store = url, clients, Store(Address.parse(url), timeout=30)
        self.memory = Memory.connect(url, timeout=30)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exception):
        await self.memory.close()
        await self.store.close()


class Left(NamedTuple):
    """What the release wrote; its answers then, and once it has finished its work on a copy."""

    written: fleet.Written
    unfinished: dict
    finished: dict


async def run_the_release(release, place):
    old = release.connect(place.url)
    written = await fleet.write_settled(old)
    await fleet.write_vectors(old)
    if is_later := release.version != "1.0":
        ids = await old.using(space=LATER).write_all_of_format_2()
        written.spaces += [LATER, "busy"]
        written.later_reads = [
            *(("get", {"id": id}) for id in ids.values()),
            ("get_learnings", {"team": "field"}),
            ("list_verdicts", {}),
        ]
    await fleet.leave_unfinished(old, written)
    if is_later:
        written.receipts += [("busy", id) for id in await old.leave_all_of_format_2_unfinished()]
    copies.restore(place.clients, "copy", copies.dump(place.clients, "fleetlore"))
    copy = release.connect(place.url, key_prefix="copy")
    unfinished = await fleet.read(copy, written)
    await copy.drain()
    left = Left(written, unfinished, await fleet.read(copy, written))
    for client in place.clients:
        pipeline = client.pipeline(transaction=False)
        for key in client.keys("copy:*"):
            pipeline.unlink(key)
        pipeline.execute()
    assert differences(left.finished, left.unfinished)
    assert place.holds(ERASED)
    return left


def assert_same(got, released):
    found = differences(got, released)
    assert not found, "\n".join(found)


async def assert_finished(place, left, endpoint):
    """The same answers as the release's, with nothing left to do and no trace of what was erased."""
    assert_same(await fleet.read(place.memory, left.written), left.finished)
    assert not place.holds(ERASED)
    for space in left.written.spaces:
        assert (await place.memory.using(space=space).stats()).migration is None
        assert not await audit(Space(place.store, space))
    for query, word in (("automobile", "sedan"), ("doctor", "physician"), ("puppy", "hound")):
        recalled = await place.memory.using(space="meaning").recall(query)
        assert recalled.mode == "semantic"
        assert word in recalled.hits[0].text
    assert sum("sedan" in text for text in endpoint.texts()) == 1, "a vector was made again"
    for operation, arguments, first in left.written.replays:
        again = await answer(place.memory.using(agent_id="scout"), operation, **arguments)
        assert [each for each in differences(again, first) if "/replayed: True" not in each] == []
    assert differences(await fleet.read_space(place.memory), left.finished["default"]) == []


async def leave_jobs(old, producer):
    """A job of each kind of write waits in the queue, each on what is stored. Gives their ids."""
    await old.remember("Replaced by a job", "motto")
    judged, doomed = [(await old.remember(text))["id"] for text in ("Judged by a job", "Erased by a job")]
    await old.remember_in_partition("ending", "Closed by a job")
    note = {"title": "Job", "body": "Came by the queue.", "sensitivity": "normal", "user_id": "ann"}
    jobs = [
        ("remember", {"text": "Came by the queue", "key": "motto"}),
        ("append_journal", {"text": "Logged by a job"}),
        ("append_learning", {"agent_id": "producer", "learnings": ["Always queue a write"]}),
        ("remember_in_partition", {"partition": "open", "text": "Noted by a job"}),
        ("append_checkpoint", note | {"idempotency_key": "note"}),
        ("credit", {"ids": [judged], "outcome": "good"}),
        ("forget", {"ids": [doomed]}),
        ("close_partition", {"name": "ending"}),
    ]
    return [await producer.submit(operation, **arguments) for operation, arguments in jobs]


async def assert_jobs_get_done(place, queue, jobs):
    with redis.Redis.from_url(queue) as client:
        for job in jobs:
            outcome = deserialize(await eventually(lambda job=job: client.get(f"arq:result:{job}"), 90))["r"]
            assert "result" in outcome, outcome
    memory = place.memory.using(space="queued", agent_id="producer", user_id="ann")
    hits = (await memory.recall("", 20, partitions=["open", "ending"])).hits
    assert {hit.text: hit.credit.good for hit in hits} == {
        "Came by the queue": 0,
        "Logged by a job": 0,
        "Always queue a write": 0,
        "Noted by a job": 0,
        "Job\nCame by the queue.": 0,
        "Judged by a job": 1,
    }
    assert len(hits) == 6


async def assert_erasable(place):
    for agent in ("scout", "judge", "rogue"):
        for space in ("default", "meaning", LATER, "busy"):
            await place.memory.using(space=space).forget(agent_id=agent)
    await place.drain()
    words = [
        "Staging",
        "nightly",
        "quokka",
        "Always page",
        "green tea",
        "Ticket",
        "ci/run",
        "sedan",
        ":vectors",
    ]
    assert [*filter(place.holds, words)] == []
    assert await place.unowned_keys() == []


async def make_tokens(old):
    tokens = [await old.create_token(**grant) for grant in GRANTS]
    await old.revoke_token(tokens[-1][1]["id"])
    return [secret for secret, _ in tokens]


async def access(release, url, secrets, ids):
    """What each token may do, by calls that change nothing."""
    calls = [
        ("list_spaces", {}),
        ("list_users", {}),
        ("get_learnings", {"agent_id": "scout"}),
        ("list_records", {"kind": "checkpoint", "user_id": "ann", "include_sensitive": True}),
        ("list_records", {"kind": "checkpoint", "user_id": "cy"}),
        ("forget", {"agent_id": "judge", "dry_run": True}),
        *(("get", {"id": ids[name]}) for name in ("oslo", "page", "rogue rule", "tea", "note 3")),
        *(("forget", {"ids": [ids[name]], "dry_run": True}) for name in ("rumour", "rate", "page", "tea")),
    ]
    found = []
    for secret in [*secrets, None]:
        client = release.connect(url, token=secret)
        found.append([await answer(client, operation, **arguments) for operation, arguments in calls])
    return found


@contextmanager
def todays(*command):
    with subprocess.Popen([sys.executable, "-m", "fleetlore", *map(str, command)]) as process:
        try:
            yield process
        finally:
            process.terminate()


async def is_ready(url):
    try:
        async with httpx.AsyncClient(trust_env=False) as client:
            return (await client.get(f"{url}/readyz")).is_success
    except httpx.TransportError:
        return False


@asynccontextmanager
async def serving(running, *options):
    with reserved_port() as port, running("serve", "--port", port, "--log-level", "warning", *options):
        await eventually(lambda: is_ready(f"http://127.0.0.1:{port}"), 90)
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(params=["private", *(pytest.param(each, marks=thorough) for each in ("redis", "cluster"))])
def reach(request, tmp_path, monkeypatch, no_outside_settings):
    """Sets a store's variables. Gives a way to reach it and its queue."""
    monkeypatch.setenv("FLEETLORE_DATA_DIR", str(tmp_path))

    @asynccontextmanager
    async def private():
        with PrivateRedis(tmp_path, "fleetlore") as server, redis.Redis.from_url(server.url) as client:
            async with Place(server.url, [client]) as place:
                yield place, server.url

    @asynccontextmanager
    async def given():
        async with Place(server.url, [node.client() for node in getattr(server, "nodes", [server])]) as place:
            yield place, queue.url

    if request.param == "private":
        yield private
        return
    with ExitStack() as stack:
        queue = stack.enter_context(Server())
        server = stack.enter_context(Cluster()) if request.param == "cluster" else queue
        monkeypatch.setenv("FLEETLORE_URL", server.url)
        monkeypatch.setenv("FLEETLORE_QUEUE_URL", queue.url)
        yield given


@pytest.mark.timeout(400)
async def test_a_fleet_is_upgraded(release, endpoint, reach, tmp_path):
    async with serving(release.running, "--no-worker") as url, reach() as (place, queue):
        left, old = await run_the_release(release, place), release.connect(place.url)
        secrets = [] if place.store.address.cluster else await make_tokens(old)  # it cannot, on a Cluster
        producer = release.connect(queue, space="queued", agent_id="producer")
        jobs = await leave_jobs(old.using(space="queued"), producer)
        allowed = await access(release, url, secrets, left.written.ids)
        assert len({str(each) for each in allowed}) == max(len(secrets), 1)

    async with reach() as (place, queue):
        assert_same(await fleet.read(place.memory, left.written), left.unfinished)
        async with serving(todays) as url:
            assert differences(await access(release, url, secrets, left.written.ids), allowed) == []
            await assert_jobs_get_done(place, queue, jobs)
            await eventually(lambda: is_idle(place), 90)
            await fleet.read(place.memory, left.written)  # its receipts wait for the private Redis's scrub
        await assert_finished(place, left, endpoint)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if ERASED.encode() in path.read_bytes()]
    async with reach() as (place, _):
        await assert_erasable(place)


async def is_idle(place):
    meaning = place.memory.using(space="meaning")
    return not await tasks.due_spaces(place.store) and not (await meaning.recall("dog")).unembedded


@thorough
@pytest.mark.timeout(400)
async def test_workers_and_redis_are_killed_on_the_way(release, endpoint, monkeypatch):
    with Server(durable=True) as server:
        async with Place(server.url, [server.client()]) as place:
            left, large = await run_the_release(release, place), place.memory.using(space="large")
            facts = ({"text": f"Fact {n} about café {n}"} for n in range(1500))
            ids = await fleet.many(release.connect(place.url, space="large"), "remember", facts)
            producer = release.connect(place.url, space="queued", agent_id="producer")
            jobs = await leave_jobs(release.connect(place.url, space="queued"), producer)
            for space in left.written.spaces:  # as `doctor` does, which begins their migrations
                await place.memory.using(space=space).stats()
            command = ["-m", "tests.release.dying_workers", server.url]
            options = {"cwd": REPOSITORY, "stdout": subprocess.PIPE}
            with subprocess.Popen([sys.executable, *command], **options) as workers:
                try:
                    for steps_left in (2, 1):
                        await eventually(lambda n=steps_left: is_within_step(large, n), 120)
                        server.kill()
                        server.start()
                    deaths = await asyncio.to_thread(workers.stdout.read)
                    assert workers.wait() == 0
                finally:
                    workers.kill()
            assert int(deaths) > 20
            await asyncio.sleep(0.1)  # the last to die may have claimed the embedding
            monkeypatch.setenv("FLEETLORE_URL", server.url)
            with todays("worker"):
                await assert_jobs_get_done(place, server.url, jobs)
                await eventually(lambda: is_idle(place), 90)
            await assert_finished(place, left, endpoint)
            assert (await large.stats()).stored == len(ids)
            assert (await large.recall("cafe 1499")).hits[0].id == ids[-1]
            assert not await audit(Space(place.store, "large"))
            await assert_erasable(place)


async def is_within_step(memory, steps_left):
    migration = (await memory.stats()).migration
    assert migration, "it ended before Redis could be killed"
    return migration.steps_left <= steps_left and migration.records_done
