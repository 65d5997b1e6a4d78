"""One try of a claimed job: whether it is tried again, and the result that arq's clients read."""

import random

from arq.utils import timestamp_ms
from pydantic_core import to_json

from fleetlore.contract.arguments import MAX_NAME
from fleetlore.errors import InvalidArgument, NotFound, Unavailable
from fleetlore.queue.claims import Claimed, Ending
from fleetlore.queue.wire import ABORTED
from fleetlore.store.connection import Store
from fleetlore_workers import envelopes
from fleetlore_workers.jobs import Job
from fleetlore_workers.supervision import log

_TRIES = 10
_FIRST_BACKOFF_SECONDS, _LAST_BACKOFF_SECONDS = 1.0, 60.0
# These errors are not the job's fault, so it is kept for a retry once an operator has acted.
_WORTH_KEEPING = ("unavailable", "out_of_memory", "unsupported_format", "internal")


async def attempt(store: Store, claimed: Claimed, token: str) -> Ending:
    started, id = timestamp_ms(), claimed.id.decode(errors="backslashreplace")
    job, is_aborted = _read(claimed, id), claimed.state == b"aborted"
    if is_aborted:
        outcome = envelopes.failure(NotFound("The job was aborted.").to_dict())
    else:
        outcome = await job.run(store, id)
    error = outcome.get("error")
    if error and error["retryable"] and claimed.tries < _TRIES:
        backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** (claimed.tries - 1), _LAST_BACKOFF_SECONDS)
        due = timestamp_ms() + round(1000 * backoff * random.uniform(0.75, 1))
        return Ending(claimed.id, token, "postponed", due=due)

    # arq's result, without the arguments that it copies there. An error is a value, as JSON needs.
    result = {
        "t": claimed.tries,
        "f": job.operation,
        "a": [],
        "k": {"space": job.space},
        "et": job.enqueued_ms,
        "s": True,
        "r": outcome,
        "st": started,
        "ft": timestamp_ms(),
        "q": store.keys.jobs,
        "id": id[:MAX_NAME],
    }
    data = to_json(result | {ABORTED: True} if is_aborted else result)
    if is_aborted or not error:
        return Ending(claimed.id, token, "done", data)
    log.warning("A job failed with %s (%s).", error["code"], job.operation or "unreadable")
    if claimed.state == b"expired":
        return Ending(claimed.id, token, "expired", data)
    return Ending(claimed.id, token, "kept" if error["code"] in _WORTH_KEEPING else "refused", data)


def _read(claimed: Claimed, id: str) -> Job:
    if claimed.state == b"expired":
        return Job(fault=NotFound("The job expired before it could be done."))
    if claimed.state == b"mistyped":
        return Job(fault=InvalidArgument("The job's key is not a Redis string."))
    if id.encode() != claimed.id:
        return Job(fault=InvalidArgument("The job's id is not UTF-8."))
    job = Job.read(claimed.payload)
    if claimed.tries > _TRIES:  # the job itself may be what stops its workers, so it is not run again
        job.fault = Unavailable("The workers that took this job stopped before it was done.")
    return job
