"""Jobs that an agent submits once and does not wait for, so that no second copy can hide a lost one."""

from collections import deque

from fleetlore import Memory
from fleetlore.errors import FleetloreError, StaleGeneration, Unavailable


class Waiting:
    def __init__(self, queue, ledger):
        self._queue, self._ledger = queue, ledger
        self._jobs = deque()

    def __len__(self):
        return len(self._jobs)

    async def submit(self, operation, arguments, acknowledged, may_be_stale=False):
        job = await self._queue.submit(getattr(Memory, operation), **arguments)
        self._jobs.append((job, operation, acknowledged, may_be_stale))

    async def collect(self):
        """Notes the results that have come, oldest first, and gives their number."""
        before = len(self._jobs)
        while self._jobs:
            job, operation, acknowledged, may_be_stale = self._jobs[0]
            try:
                acknowledged((await job.result(timeout=0)).model_dump(mode="json"))
            except Unavailable:
                break
            except FleetloreError as error:
                is_fenced = may_be_stale and isinstance(error, StaleGeneration)
                self._ledger.expect(is_fenced, f"lost: a {operation} job ended with {error.code}")
                self._ledger.seen["jobs that an erasure overtook"] += is_fenced
            self._jobs.popleft()
        return before - len(self._jobs)
