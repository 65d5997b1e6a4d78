"""The logbook's scripts."""

from typing import NamedTuple

from fleetlore.memory.erasure.receipts import Progress
from fleetlore.store.records import Draft
from fleetlore.store.scopes import Reach, Scope
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Escaped, FirstAndRest, Unescaped


class Person(NamedTuple):
    user: Unescaped
    consent: str
    generation: int
    logbook: Scope
    checkpoints: int


class Reply(NamedTuple):
    """What a checkpoint's idempotency key answers. `key` and `arguments` are digests."""

    key: str
    arguments: str
    id: str
    status: str


@write(grouped=True, replays=False)
def append_checkpoint(
    user: Escaped, generation: int, automatic: bool, sensitivity: str, new: Draft
) -> tuple[str, str]:
    """Stores a checkpoint if its generation is current and consent allows it. Gives its id and status.

    `sensitivity` is the flag that one stored earlier gets, so that the stricter wins.
    """


@write()
def set_consent(user: Escaped, consent: str, choice_fence: str, change_fence: str) -> tuple[int]:
    """Gives the person's generation."""


@write()
def reset_memory(user: Escaped, receipt: str, unchanged_since: int | None) -> FirstAndRest[int, Progress]:
    """Erases a logbook. Gives the next generation too."""


@script
def people(cursor: bytes, reach: Reach) -> tuple[bytes, list[Person]]:
    """Those who have a logbook or have chosen."""


@script
def has_person(user: Escaped) -> bool:
    """Whether `people` lists them, as it does not once they are erased."""


@script
def forgotten_people(cursor: bytes) -> tuple[bytes, list[tuple[str, int]]]:
    """A digest of each one's id, and their generation."""


@script
def replies(cursor: bytes, logbook: Scope) -> tuple[bytes, list[Reply]]: ...
