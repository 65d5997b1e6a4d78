"""Holds a call to what its dry run listed. The dry run is made again, and has to come out the same."""

import orjson

from fleetlore.errors import VersionConflict
from fleetlore.memory.call import Call
from fleetlore.store.records import digest
from fleetlore.store.scripts import script, write
from fleetlore.store.space import Refusal
from fleetlore.store.windows import LATEST, clamped


@script
def read_time() -> int:
    """The time up to which the space has been written, by its own clock."""


@write()
def _replay_only() -> str:
    """Refuses, unless this call has been made before."""


def preview_of(time: int, *listed: object) -> str:
    """What a dry run gives as `preview`: the time that it looked up to, and a digest of what it found."""
    return f"{time}.{digest(orjson.dumps(listed)).decode()}"


def time_of(preview: str | None) -> int:
    return clamped(int(preview.partition(".")[0])) if preview else LATEST


async def require_same(call: Call, given: str | None, found: str | None) -> None:
    """A replay passes, though its first attempt has changed what there is to find."""
    if given and given.partition(".")[2] != (found or "").partition(".")[2]:
        try:
            await call.write(_replay_only())
        except Refusal:
            raise VersionConflict(
                "Nothing was changed: this would no longer do what its dry run listed. Make another."
            ) from None
