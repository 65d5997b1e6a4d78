"""The two steps of a worker on arq's keys: claiming a batch of jobs, and finishing one."""

from typing import Literal, NamedTuple

from arq import constants

from fleetlore.store.scripts import bare_script


class Names(NamedTuple):
    """The keys beside the queue's own. A job's id follows each of the last four."""

    failed: str
    erasures: str | None  # the store's counter, if the queue shares its Redis
    aborts: str = constants.abort_jobs_ss
    payload: str = constants.job_key_prefix
    tries: str = constants.retry_key_prefix
    claim: str = constants.in_progress_key_prefix
    result: str = constants.result_key_prefix


class Claimed(NamedTuple):
    id: bytes
    tries: int  # this one included
    state: Literal[b"ready", b"aborted", b"expired", b"mistyped"]
    payload: bytes


class Ending(NamedTuple):
    """What becomes of a claimed job.

    | fate | its result | its payload |
    |---|---|---|
    | `done` | is written | goes |
    | `refused` | is written, and listed as a failure | goes |
    | `expired` | the same, unless it has one that says why it failed | is gone |
    | `kept` | is written, and listed as a failure | waits for `Queue.retry` |
    | `postponed` | | waits until `due` |
    """

    id: bytes
    token: str
    fate: Literal["done", "refused", "expired", "kept", "postponed"]
    result: bytes = b""
    due: int | None = None


@bare_script
def claim(names: Names, token: str, now: int, lasting: int, most: int) -> list[Claimed]:
    """Claims due jobs for `lasting` ms. Sent again with its token, it gives the jobs of the lost reply."""


@bare_script
def finish(names: Names, now: int, keep_results: int, most_failures: int, endings: list[Ending]) -> None:
    """Passes over a job whose claim has lapsed, since another worker may have it."""
