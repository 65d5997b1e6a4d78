"""A restore in place by the real commands, which is cut short twice before it may end."""

import asyncio

from fleetlore.store.connection import MAX_TIMEOUT
from fleetlore.transfer.scripts import finish_replacing, restore_lines
from tests.behaviour.support import exists
from tests.chaos.processes import Process
from tests.chaos.proxy import Proxy
from tests.servers import HOST

_ERASED = 50


async def restore_in_place(fleet, store, memory, space, ledger):
    """Backs up a space that is at rest, erases some of it, and puts the backup in its place.

    A proxy stops each doomed try at a set step, so no kill depends on timing. Nothing here has a time limit.
    """
    memory, staged = memory.using(space=space), f"{store.keys.root(space)}staged"
    backup, log = fleet.server.folder / "backup.jsonl", fleet.server.folder / "restore.log"
    restore = "import", backup, "--replace", "--yes"

    def command(*arguments, url=fleet.redis_url):
        return Process(*arguments, log=log, url=url, space=space, timeout=MAX_TIMEOUT)

    def failure(name):
        return RuntimeError(f"{name} failed:\n{log.read_text()[-2000:]}")

    async def finish(*arguments):
        async with command(*arguments) as process:
            if await process.wait():
                raise failure(arguments[0])

    def is_second_batch(request):
        return restore_lines.sha in request and fleet.redis.hget(staged, "restoring") != b"0"

    def is_last_step(request):
        return finish_replacing.sha in request

    await finish("export", backup)
    await _erase_some(memory, ledger)
    later = (await memory.remember("Written after the backup")).id

    for victim, step in {"the command": is_second_batch, "Redis": is_last_step}.items():
        async with Proxy(fleet.server.port) as proxy:
            proxy.blocks = step
            async with command(*restore, url=f"redis://{HOST}:{proxy.port}") as process:
                while not proxy.blocked:
                    if not process.is_running:
                        raise failure("import")
                    await asyncio.sleep(0.02)
                await (fleet.kill_redis() if victim == "Redis" else process.kill())
                ledger.seen[f"kills of {victim} during a restore"] += 1
                ledger.expect(await exists(memory, later), "lost: a record, to a restore that had not ended")
                proxy.blocks = None
                # It outlives Redis and ends the restore, unless its lease runs out while Redis starts.
                if await process.wait() == 0:
                    ledger.expect(not await exists(memory, later), "lost: a restore that said it had ended")
    await finish(*restore)

    ledger.expect(not await exists(memory, later), "lost: the restore, which left a later record")
    await _follow_afresh(memory, ledger)


async def _follow_afresh(memory, ledger):
    """The feed begins again with what was restored. That of a large space keeps only the last of it."""
    page = await memory.changes(ledger.cursor)
    ledger.expect(page.truncated, "lost: the feed does not tell its readers of the restore")
    ledger.cursor, written = None, []
    while (page := await memory.changes(ledger.cursor, 1000)).changes:
        written += [each.id for each in page.changes if each.change == "written"]
        ledger.cursor = page.next_cursor
    ledger.expect(written, "lost: the feed has none of the restored records")
    ledger.expect(len(written) == len(set(written)), "applied twice: the restore of a record")
    ledger.expect(ledger.erased.isdisjoint(written), "erased and seen again: a restored record")


async def _erase_some(memory, ledger):
    """Facts by their ids, and a person's logbook."""
    kept = {ledger.popular, *(id for ids in ledger.values.values() for id in ids)}
    facts = (await memory.list_records("fact", limit=1000)).records
    ids = [fact.id for fact in facts if fact.id not in kept][::2][:_ERASED]
    ledger.expect_count((await memory.forget(ids)).erased, len(ids), "the number of facts erased")
    for user in [*ledger.generations][::2]:
        ids += [each.id for each in (await memory.list_records("checkpoint", user_id=user)).records]
        await memory.reset_memory(user)
        ledger.generations[user] += 1
    ledger.erased.update(ids)
    ledger.seen["records erased after the backup"] += len(ids)
