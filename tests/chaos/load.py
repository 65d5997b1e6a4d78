"""Agents in several spaces, with a ledger for each space."""

import asyncio
from collections import Counter
from functools import partial
from itertools import cycle
from random import Random

from fleetlore.errors import FleetloreError
from fleetlore.store.space import Space
from fleetlore.upkeep import tasks
from tests.chaos.agent import TEXT, Agent
from tests.chaos.ledger import Ledger
from tests.chaos.waiting import Waiting
from tests.world import contents


class Load:
    """`routes_for(space, agent)` gives an agent's routes, among them `direct`. With a `queue`, jobs wait."""

    def __init__(self, routes_for, *, seed, agents, spaces, queue=None):
        self.ledgers = {f"space-{number}": Ledger() for number in range(spaces)}
        self._agents, self._routes_for = {}, routes_for
        for number in range(agents):
            space, name = f"space-{number % spaces}", f"agent-{number}"
            ledger = self.ledgers[space]
            waiting = queue and Waiting(queue.using(space=space, agent_id=name), ledger)
            self._agents[
                Agent(name, Random(f"{seed} {name}"), partial(routes_for, space), ledger, waiting)
            ] = ledger

    @property
    def operations(self):
        """How many were acknowledged, by route."""
        return sum((agent.operations for agent in self._agents), Counter())

    async def set_up(self, memory, store=None):
        """With a `store`, an agent that waits for a receipt does the work: there are no workers."""
        for space, ledger in self.ledgers.items():
            if store:
                ledger.work = partial(tasks.work, Space(store, space), 1)
            await ledger.set_up(memory.using(space=space))

    async def run(self, stop):
        async def work(agent, ledger):
            try:
                while not stop.is_set():
                    await agent.step()
            except FleetloreError as error:
                ledger.problems.append(f"a call failed: {error.code}: {error.message}")
                stop.set()

        async def follow(space, ledger):
            for name, route in cycle(self._routes_for(space, "watcher").items()):
                if stop.is_set():
                    return
                if name in ("direct", "http"):
                    ledger.follow(
                        await route("changes", {"cursor": ledger.cursor, "limit": 1000, "wait_seconds": 0.5})
                    )
                    await asyncio.sleep(0.1)

        followers = (follow(*pair) for pair in self.ledgers.items())
        await asyncio.gather(*followers, *(work(*pair) for pair in self._agents.items()))

    async def until(self, operations, stop):
        """Waits for so many more operations, unless the load stops first."""
        target = self.operations.total() + operations
        while self.operations.total() < target and not stop.is_set():
            await asyncio.sleep(0.05)

    async def problems(self, memory, clients, spaces=None):
        """All that contradicts the ledgers. Deferred work must be done; `clients` reach every server."""
        for agent in self._agents:
            await agent.finish()
        parts = (part for key, values in contents(clients).items() for part in [key, *values] if part)
        stored = set(TEXT.findall(b" ".join(parts).decode("latin-1")))
        for space in spaces or self.ledgers:
            ledger = self.ledgers[space]
            await ledger.check(memory.using(space=space))
            traces = stored & ledger.erased_texts()
            ledger.expect(not traces, f"erased and still in Redis: {sorted(traces)[:5]}")
        return [problem for ledger in self.ledgers.values() for problem in ledger.problems]
