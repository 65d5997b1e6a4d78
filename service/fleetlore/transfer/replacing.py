"""Restores a backup into a space that is in use.

It builds the space's next epoch out of sight, and one script makes that the space. Meanwhile it holds a lease
that keeps writes out, so that nothing is erased behind its back. `lua/staging.lua` has the layout.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from fleetlore.errors import FleetloreError, InvalidArgument, OutOfMemory, Unavailable
from fleetlore.memory.erasure.scripts import open_tasks, purge
from fleetlore.memory.migrations.running import has_todays_format
from fleetlore.memory.spaces.scripts import drop_epochs
from fleetlore.store.records import digest, microseconds, new_id
from fleetlore.store.space import Refusal, Space
from fleetlore.transfer import backup, scripts
from fleetlore.transfer.present import Present
from fleetlore.transfer.restore import Restored, start_of, write_lines
from fleetlore.transfer.sifting import Sifter
from fleetlore.transfer.snapshot import finish_erasures
from fleetlore.transfer.source import Progress, Source, no_progress

LEASE_SECONDS = 20


async def replace_space(
    space: Space, source: Source, *, dry_run: bool = False, progress: Progress = no_progress
) -> Restored:
    """Puts a backup in place of all that the space holds, less what has been erased or taken back since."""
    checked, id = backup.check(source, progress), new_id()
    own, origin = checked.header.space, (await space.run(scripts.read_lineage())).origin
    if own != space.name and origin != digest(own):
        raise InvalidArgument(
            f"This is a backup of {own!r}, so it cannot replace {space.name!r}. To restore it in place, give "
            f"--space {own}. To copy it to a new space, leave out --replace."
        )
    await _refuse_if_dropped(space, checked)
    if dry_run:
        sifter = await _sifter(space, checked, progress)
        async for _ in sifter.sift(checked.after(0)):
            pass
        return Restored("dry_run", checked.records, erased=sifter.erased)
    try:
        async with _held(space, id, checked):
            await _refuse_if_dropped(space, checked)
            sifter = await _sifter(space, checked, progress)
            stored = await write_lines(space, id, checked, sifter.sift(checked.after(0)), progress)
            staged = space.staged_by(id)
            for undoing in sifter.present.undoings:
                await undoing.repeat(staged)
                while await staged.run(purge()):
                    pass
            await space.run(scripts.finish_replacing(id), durable=True)
    except Refusal:
        raise Unavailable(
            f"This restore changed nothing: {space.name!r} was dropped meanwhile, another restore took over, "
            f"or this one stalled for {LEASE_SECONDS} seconds. Run it again."
        ) from None
    except OutOfMemory:
        raise OutOfMemory(
            f"Redis is full, and {space.name!r} is unchanged. It needs room for the old and the new."
        ) from None
    return Restored("replaced", checked.records, stored, sifter.erased)


async def _refuse_if_dropped(space: Space, checked: backup.Backup) -> None:
    if (await space.run(scripts.read_lineage())).dropped > microseconds(checked.header.exported_at):
        raise InvalidArgument(
            f"The space {space.name!r} was dropped after this backup was made, and what was erased stays "
            "erased. Restore into a new one, with --space."
        )


async def _sifter(space: Space, checked: backup.Backup, progress: Progress) -> Sifter:
    await finish_erasures(space)
    while await space.run(purge()):  # an erased entry's contributions get their tombstones only then
        pass
    return Sifter(space, await Present.read(space, checked.header, progress))


@asynccontextmanager
async def _held(space: Space, id: str, checked: backup.Backup) -> AsyncIterator[None]:
    # A migration or an erasure may have to write, which it cannot once the space is held.
    while not await has_todays_format(space):
        pass
    await finish_erasures(space)
    renewing = asyncio.create_task(_renew(space, id))
    try:
        await _free_other_epochs(space)
        while not await space.run(scripts.begin_replacing(id, start_of(checked.header), LEASE_SECONDS)):
            await _free_other_epochs(space)
        yield
    finally:
        renewing.cancel()
        with suppress(FleetloreError):  # the lease ends by itself
            await space.run(scripts.hold_space(id, 0))


async def _free_other_epochs(space: Space) -> None:
    async for argument in space.rows(partial(open_tasks, kind="drop_epochs")):
        while await space.run(drop_epochs(argument)):
            pass


async def _renew(space: Space, id: str) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 10)
        with suppress(FleetloreError):  # the restore's own next step reports it
            await space.run(scripts.hold_space(id, LEASE_SECONDS))
