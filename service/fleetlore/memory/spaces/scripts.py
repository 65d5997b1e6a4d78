"""The scripts that concern a whole space."""

from typing import NamedTuple

from fleetlore.contract.spaces import Backlog
from fleetlore.memory.erasure.receipts import Progress
from fleetlore.store.records import MILLION
from fleetlore.store.root import Root, Setting
from fleetlore.store.scripts import script, write
from fleetlore.store.values import Counts


class Status(NamedTuple):
    root: Root
    now: int
    erased: Counts
    merges: int
    merges_since: int
    erasures: int
    erasures_since: int

    @property
    def backlog(self) -> Backlog:
        return Backlog(
            merges=self.merges,
            merge_age_seconds=max(0, self.now - self.merges_since) / MILLION,
            erasures=self.erasures,
            erasure_age_seconds=(self.now - self.erasures_since) / MILLION,
        )


@script
def status() -> Status: ...


@write()
def configure(settings: list[Setting], fences: list[str], policy_fields: list[str]) -> str:
    """Gives all the fields that have been set, as JSON. Each setting has a fence."""


@write(ends_a_restore=True)
def drop_space(receipt: str) -> Progress:
    """Hides a whole space at once, by beginning its next epoch."""


@script
def drop_epochs(receipt: str) -> bool | None:
    """Removes some of the keys that drop_space or a restore in place hid. Says whether there are more."""


@script
def expire_replies() -> None:
    """Frees some of the replies whose idempotency window has passed."""
